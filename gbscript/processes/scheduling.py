"""Requests to the kernel's scheduler. The kernel may refuse any of them, and gbscript still works."""

from __future__ import annotations

import contextlib
import ctypes
import os
import platform
import struct
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

NO_PRIORITY = "GBSCRIPT_NO_PRIORITY"
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274, "riscv64": 274}
_KEEP_POLICY = 0x08
_SHORTEST_TURN_NS = 100_000
_PR_SET_TIMERSLACK = 29


def shorten_turns(pid: int) -> None:
    """Asks for short scheduler turns, with which a process runs sooner after waking on Linux 6.12 and later.

    A key passes through the dispatcher, the X server and the game, and waits at each if the cores are busy.
    """
    if (number := _SCHED_SETATTR.get(platform.machine())) and struct.calcsize("P") == 8:
        with contextlib.suppress(OSError):
            nice = os.getpriority(os.PRIO_PROCESS, pid)
            attributes = struct.pack("=IIQiIQQQ", 48, os.SCHED_OTHER, _KEEP_POLICY, nice, 0, _SHORTEST_TURN_NS, 0, 0)
            ctypes.CDLL(None).syscall(number, pid, attributes, 0)


def wake_promptly() -> bool:
    """Asks for exact timers and real-time priority for this process, and returns whether it got the priority."""
    ctypes.CDLL(None).prctl(_PR_SET_TIMERSLACK, ctypes.c_ulong(1), 0, 0, 0)
    shorten_turns(os.getpid())
    if os.environ.get(NO_PRIORITY):
        return False
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    except OSError:
        return False
    return True


@contextlib.contextmanager
def on_one_core(pids: Sequence[int]) -> Iterator[None]:
    """Gives the processes one core, and keeps the calling thread and its new threads off that core.

    A message between them then waits neither for a sleeping core to wake nor for our own vision work.
    """
    cores = os.sched_getaffinity(0)
    if not pids or len(cores) < 2:
        yield
        return
    theirs = {sorted(cores)[pids[0] % len(cores)]}  # by process id, so that runs side by side spread out
    _confine(pids, theirs)
    _confine([0], cores - theirs)
    try:
        yield
    finally:
        _confine([*pids, 0], cores)


@contextlib.contextmanager
def on_this_core(threads: Callable[[], Iterable[int]]) -> Iterator[None]:
    """Has threads that take turns with the calling one share its core, so that no turn waits for a core to wake."""
    cores = os.sched_getaffinity(0)
    _confine([0, *threads()], {ctypes.CDLL(None).sched_getcpu()})
    try:
        yield
    finally:
        _confine([0, *threads()], cores)


def _confine(pids: Sequence[int], cores: set[int]) -> None:
    for pid in pids:
        with contextlib.suppress(OSError):
            os.sched_setaffinity(pid, cores)


def give_way() -> None:
    """Lowers the calling thread's priority, for work that can wait."""
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)

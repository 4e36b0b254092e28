"""The parent of one program: adopts all that the program starts, writes down how they end, and ends them with the run.

It is started with the descriptors of a channel and of the file of ends. When the channel closes, which the kernel
sees to however the run dies, it ends its descendants. It exits when none is left. To start quickly, it imports the
standard library alone.
"""

from __future__ import annotations

import _thread
import contextlib
import ctypes
import marshal
import os
import signal
import sys
import time

GRACE_SECONDS = 1.0
"""The time between SIGTERM and SIGKILL."""
FAULT_SIGNALS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
_KILL_SECONDS = 3.0
"""How long a killed process may take to go, as one that waits for a disk does."""
_PR_SET_CHILD_SUBREAPER = 36


def parent_of(pid: int) -> int | None:
    """Returns a process's parent, or None if the process has ended."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    # A process whose first thread has ended shows as a zombie while its other threads run.
    return None if not fields or (fields[0] in b"ZX" and fields[17] == b"1") else int(fields[1])


def descendants(root: int) -> list[int]:
    parents = {int(name): parent_of(int(name)) for name in os.listdir("/proc") if name.isdigit()}
    family = [root]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return family[1:]


def send_to_all(pids: list[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def kill_descendants(root: int) -> None:
    give_up = time.monotonic() + _KILL_SECONDS
    while (alive := descendants(root)) and time.monotonic() < give_up:
        send_to_all(alive, signal.SIGKILL)
        time.sleep(0.001)


def _end_with_the_run(channel: int, found: _thread.LockType) -> None:
    found.acquire()
    with contextlib.suppress(OSError):
        os.read(channel, 1)
    send_to_all(descendants(os.getpid()), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    while True:
        kill_descendants(os.getpid())
        time.sleep(0.01)


def main(channel: int, ends: int, held: int) -> None:
    """Starts the program that the channel names. `held` only stays open for as long as the keeper lives."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    for descriptor in (channel, ends, held):
        os.set_inheritable(descriptor, False)
    with open(channel, "rb", closefd=False) as orders:
        file, command, environment, passed = marshal.load(orders)
    # The thread takes a process id. Started later, it would race with the program's own threads and children.
    (found := _thread.allocate_lock()).acquire()
    _thread.start_new_thread(_end_with_the_run, (channel, found))
    try:
        first = os.posix_spawn(file, command, environment, setsid=True, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except (OSError, ValueError) as error:
        os.write(channel, str(getattr(error, "strerror", error)).encode())
        return
    for descriptor in (0, *passed):
        os.close(descriptor)
    with contextlib.suppress(ConnectionError):
        os.write(channel, b"%d %d" % (os.getpid(), first))
        os.read(channel, 1)  # until gbscript has found the program, which must not be reaped before
    found.release()
    with contextlib.suppress(ChildProcessError):
        while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT):
            code = ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
            if ended.si_pid == first or -code in FAULT_SIGNALS:
                with contextlib.suppress(OSError):
                    os.write(ends, b"%s %d\n" % (b"first" if ended.si_pid == first else b"other", code))
            os.waitpid(ended.si_pid, 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:4]))

"""Says why a program cannot be kept on the virtual clock."""

from __future__ import annotations

import contextlib
import mmap
import os
import platform
import re
import stat
import struct
from pathlib import Path

from gbscript.errors import InvalidInput
from gbscript.game_time.shared_state import SharedState

_ELF, _GO = b"\x7fELF", b"\xff Go buildinf:"
_PT_INTERP = 3
_TIMED_CALLS = {  # name: its numbers on x86-64 and on newer architectures, and which of its arguments is the timeout
    "nanosleep": (35, 101, 0),
    "clock_nanosleep": (230, 115, 2),
    "futex": (202, 98, 3),
    "futex_waitv": (449, 449, 3),
    "poll": (7, None, 2),
    "ppoll": (271, 73, 2),
    "select": (23, None, 4),
    "pselect6": (270, 72, 4),
    "epoll_wait": (232, None, 3),
    "epoll_pwait": (281, 22, 3),
    "epoll_pwait2": (441, 441, 3),
    "rt_sigtimedwait": (128, 137, 2),
    "semtimedop": (220, 192, 3),
    "mq_timedsend": (242, 182, 4),
    "mq_timedreceive": (243, 183, 4),
    "recvmmsg": (299, 243, 4),
    "io_getevents": (208, 4, 4),
}
_CALL_NAMES = {row[platform.machine() != "x86_64"]: name for name, row in _TIMED_CALLS.items()}
_IN_MILLISECONDS = ("poll", "epoll_wait", "epoll_pwait")
"""These take a number, which is negative for no timeout. The others take a pointer."""
_INT_SIGN = 1 << 31


def refusal(name: str, reason: str) -> InvalidInput:
    hint = "to leave it on real time, give its `launch` the argument `clock: real`"
    return InvalidInput(f"{name} cannot run on the virtual clock: {reason}", hint)


def fault_of_file(path: Path) -> str | None:
    """Returns why an executable file cannot be controlled, if the file shows why."""
    try:
        if path.stat().st_mode & stat.S_ISUID:
            return "it is setuid, so the loader would not preload the clock's library"
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            if data[:4] != _ELF:
                return None
            if data[4] != 2:
                return "it is a 32-bit program, and the clock's library is built for 64 bits"
            if data.find(_GO) >= 0:
                return "it is written in Go, which asks the kernel for the time and not the C library"
            start, size, count = struct.unpack_from("=32xQ14xHH", data)
            if all(struct.unpack_from("=I", data, start + size * index)[0] != _PT_INTERP for index in range(count)):
                return "it is statically linked, so no library can be preloaded into it"
    except (OSError, ValueError, IndexError, struct.error):
        pass  # starting the file will tell what is wrong with it
    return None


def fault_of_process(pid: int, library: Path) -> str | None:
    """Returns why a running process is not under control, or None if it is or has ended."""
    try:
        mapped = Path(f"/proc/{pid}/maps").read_bytes()
    except PermissionError:
        return "it hides its memory map, so nothing shows that the clock's library is loaded"
    except OSError:
        return None
    fault = fault_of_file(Path(f"/proc/{pid}/exe"))
    if not mapped or os.fsencode(library.name) in mapped:
        return fault if fault and "in Go" in fault else None
    return fault or "it was started without the clock's library, as happens when a wrapper replaces LD_PRELOAD"


def fault_of_thread(thread: int, state: SharedState) -> str | None:
    """Returns why a thread that is in none of the library's waits is on real time, or None if it has no timeout."""
    try:
        number, *words = _read(f"/proc/{thread}/syscall").split()
        name = _CALL_NAMES[int(number)]
        *arguments, _, address = (int(word, 16) for word in words)
    except (OSError, ValueError, KeyError):
        return None
    timeout = arguments[_TIMED_CALLS[name][2]]
    if timeout & _INT_SIGN if name in _IN_MILLISECONDS else not timeout:
        return None
    if state.out_of_slots:
        return f"more than {len(state.slots)} threads wait at once"
    if name in ("poll", "ppoll") and _lies_in_libc(thread, address):
        return None  # the resolver waits for the network, which is on real time anyway
    return f"it waits by asking the kernel directly ({name}), and not through the clock's library"


def fault_of_timers(pid: int) -> str | None:
    """Returns why a process has a timer on real time. The library leaves the kernel's timers unset."""
    with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as files:
        for file in files:
            with contextlib.suppress(OSError):
                is_timer = os.readlink(file) == "anon_inode:[timerfd]"
                if is_timer and b"it_value: (0, 0)" not in _read(f"/proc/{pid}/fdinfo/{file.name}"):
                    return "it sets a timer by asking the kernel directly, and not through the clock's library"
    return None


def _lies_in_libc(thread: int, address: int) -> bool:
    with contextlib.suppress(OSError):
        spans = re.findall(rb"^(\w+)-(\w+) .*/libc[.-][^/]*$", Path(f"/proc/{thread}/maps").read_bytes(), re.MULTILINE)
        return any(int(start, 16) <= address < int(end, 16) for start, end in spans)
    return True  # it has ended


def _read(path: str) -> bytes:
    """Reads a small file, in a third of the time that `open` takes."""
    file = os.open(path, os.O_RDONLY)
    try:
        return os.read(file, 1024)
    finally:
        os.close(file)


def process_name(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()
    except OSError:
        return f"process {pid}"

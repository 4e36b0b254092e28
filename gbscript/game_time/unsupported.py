"""Says why a program cannot be kept on the virtual clock."""

from __future__ import annotations

import mmap
import os
import platform
import stat
import struct
from pathlib import Path

from gbscript.errors import InvalidInput

_ELF, _GO = b"\x7fELF", b"\xff Go buildinf:"
_PT_INTERP = 3
_SLEEP_CALLS = {"x86_64": (b"35", b"230")}.get(platform.machine(), (b"101", b"115"))
"""The numbers of nanosleep and clock_nanosleep. Newer architectures share theirs."""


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


def sleeps_on_real_time(thread: int) -> bool:
    """Tells whether a thread that has no deadline in game time is in one of the kernel's sleeps."""
    try:
        return Path(f"/proc/{thread}/syscall").read_bytes().split(b" ")[0] in _SLEEP_CALLS
    except OSError:
        return False


def process_name(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()
    except OSError:
        return f"process {pid}"

"""Looks at the input that waits, unread, in a program's connection to the X server."""

from __future__ import annotations

import contextlib
import ctypes
import os
import socket
import struct
from pathlib import Path

_PIDFD_GETFD = 438
"""The system call's number, which is the same on every architecture."""
_EVENT_BYTES, _MOST_BYTES = 32, 1 << 16
_INPUT_EVENTS = (2, 3, 4, 5, 6, 35)
"""The codes of keys, buttons and motion, and of the generic event in which XInput 2 sends them."""


def peer_pid(connection: socket.socket) -> int:
    """Returns the process at the other end of a socket, or 0 if that is on another machine or in another container."""
    return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])


def oldest_unread_input(pid: int, server: int) -> bytes | None:
    """Returns the first input event that a process has not read, if there is one and the kernel lets it be seen."""
    with contextlib.suppress(OSError), open(os.pidfd_open(pid), "rb") as process:
        for entry in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if os.readlink(entry).startswith("socket:") and (event := _peek(process.fileno(), entry, server)):
                    return event
    return None


def _peek(process: int, entry: Path, server: int) -> bytes | None:
    if (copy := ctypes.CDLL(None).syscall(_PIDFD_GETFD, process, int(entry.name), 0)) < 0:
        return None
    with socket.socket(fileno=copy) as connection:
        if peer_pid(connection) != server:
            return None
        data = connection.recv(_MOST_BYTES, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    events = (data[start : start + _EVENT_BYTES] for start in range(0, len(data), _EVENT_BYTES))
    return next((event for event in events if event[0] in _INPUT_EVENTS), None)

"""Pixels from the screen, through shared memory."""

from __future__ import annotations

import ctypes
import mmap
import socket
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from Xlib import X

from gbscript.clock import Clock
from gbscript.errors import MachineError, StepFailure
from gbscript.geometry import Box, Image
from gbscript.x11.connection import Connection, server_alive
from gbscript.x11.xtest import ERROR, PACKET, RawConnection

_SECONDS_A_PIXEL = 2e-9
_PIXEL_BYTES, _ALL_PLANES, _CLOSE_ON_EXEC = 4, 0xFFFFFFFF, 1
_ATTACH, _GET_SHARED = struct.Struct("=BBHI4x"), struct.Struct("=BBHIhhHHIB3xI4x")
"""MIT-SHM's AttachFd and GetImage."""
_GET_IMAGE = struct.Struct("=BBHIhhHHI")

# Its worker threads would take cores from the game, for pictures too small to gain from them.
cv2.setNumThreads(0)


@dataclass(frozen=True)
class Frame:
    pixels: Image
    box: Box
    """The frame's place on the screen."""
    offset: tuple[int, int]
    """The place of the frame's top left pixel in the current window."""
    asked: float
    time: float
    """The server copied the pixels between `asked` and `time`, on the session's clock."""
    covered: str | None = None
    """Names another program's window that hides a part of the frame. That part is blank, and proves no absence."""


class ScreenGrabber:
    """Captures parts of the screen, from any thread.

    The server copies the pixels into memory that it shares with gbscript, where they are converted with no further
    copy. A server on another machine sends them through the connection instead.
    """

    @server_alive()
    def __init__(self, connection: Connection, screen: Box, clock: Clock) -> None:
        name, depth = connection.address.name, connection.screen.root_depth
        if depth not in (24, 32):
            raise MachineError(f"display {name} has a colour depth of {depth} bits; gbscript needs 24")
        self._screen, self._clock, self._root = screen, clock, connection.root.id
        self.make_way: Callable[[float], None] = lambda seconds: None
        """Called before each capture with how long it may keep the server busy."""
        self._raw, self._lock = RawConnection(connection.address), threading.Lock()
        self._opcode, self._segment = connection.opcode("MIT-SHM"), self._raw.new_id()
        self._shared = self._share_memory()

    def _share_memory(self) -> mmap.mmap | None:
        """Returns memory that is large enough for the screen, if the server can write to it."""
        if self._opcode is None or self._raw.socket.family != socket.AF_UNIX:
            return None
        # The Pythons of conda-forge are built without `os.memfd_create`.
        if (descriptor := ctypes.CDLL(None).memfd_create(b"gbscript-capture", _CLOSE_ON_EXEC)) < 0:
            return None
        with open(descriptor, "rb+") as file:
            file.truncate(self._screen.w * self._screen.h * _PIXEL_BYTES)
            socket.send_fds(self._raw.socket, [_ATTACH.pack(self._opcode, 6, 3, self._segment)], [file.fileno()])
            return mmap.mmap(file.fileno(), 0) if self._raw.succeeded() else None

    @server_alive()
    def capture(self, box: Box, origin: tuple[int, int] = (0, 0)) -> Frame:
        """Captures the part of `box` that is on the screen. `origin` is the window's corner on the screen."""
        shown = box.intersection(self._screen)
        if shown is None:
            region = list(box.moved(-origin[0], -origin[1]))
            raise StepFailure(f"the region {region} is off the {self._screen.w}x{self._screen.h} screen")
        if self._shared:
            request = _GET_SHARED.pack(self._opcode, 4, 8, self._root, *shown, _ALL_PLANES, X.ZPixmap, self._segment)
        else:
            request = _GET_IMAGE.pack(73, X.ZPixmap, 5, self._root, *shown, _ALL_PLANES)
        self.make_way(shown.w * shown.h * _SECONDS_A_PIXEL)
        with self._lock:
            asked, [reply], taken = self._clock.now(), self._raw.ask(request, 1), self._clock.now()
            if reply[0] == ERROR:
                raise StepFailure(f"the screen cannot be captured: it is no longer {self._screen.w}x{self._screen.h}")
            raw = np.ndarray((shown.h, shown.w, _PIXEL_BYTES), np.uint8, self._shared or reply[PACKET:])
            pixels = np.asarray(cv2.cvtColor(raw, cv2.COLOR_BGRA2RGB), np.uint8)
        return Frame(pixels, shown, (shown.x - origin[0], shown.y - origin[1]), asked, taken)

    def close(self) -> None:
        self._raw.socket.close()
        self._shared = None

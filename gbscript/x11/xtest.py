"""XTest requests encoded ahead of time, and a socket that sends them as they are."""

from __future__ import annotations

import functools
import socket
import sys
import threading
from typing import NamedTuple

from Xlib import X
from Xlib.ext.xtest import FakeInput
from Xlib.protocol import request

from gbscript.errors import MachineError
from gbscript.x11.connection import Address, Connection

PACKET = 32
"""Bytes in every event and error, and in the header of a reply."""
ERROR, REPLY = 0, 1
_SENT = 0x80
"""The flag in the type of an event that a client has sent."""
_BUTTONS = 256
PAD_CONTROLS = 512
"""The number of the first control that is a gamepad's."""
_RELATIVE = 1
GRAB: bytes = request.GrabServer._request.to_binary()
UNGRAB: bytes = request.UngrabServer._request.to_binary()
_ASK_FOCUS: bytes = request.GetInputFocus._request.to_binary()


class Stroke(NamedTuple):
    """One XTest request, with its effect on the key or button whose number is `control`."""

    request: bytes
    change: int = 0
    """1 for down, -1 for up, 0 for pointer motion."""
    control: int = 0
    release: bytes = b""
    shared: bool = False
    """True for a modifier, which stays down when pressed again; any other control is released and pressed anew."""
    level: float | None = None
    """For a control of a gamepad, which takes no request, where it is put."""


class Encoder:
    def __init__(self, connection: Connection) -> None:
        opcode = connection.opcode("XTEST")
        if opcode is None:
            raise MachineError("this X server has no XTEST extension")
        self._opcode = opcode
        self._root = int(connection.root.id)

    def key(self, keycode: int, down: bool, shared: bool = False) -> Stroke:
        return _switch(self._opcode, X.KeyPress, keycode, keycode, down, shared)

    def button(self, number: int, down: bool) -> Stroke:
        return _switch(self._opcode, X.ButtonPress, number, _BUTTONS + number, down, False)

    def move_by(self, dx: int, dy: int) -> Stroke:
        return Stroke(_fake(self._opcode, X.MotionNotify, _RELATIVE, X.NONE, dx, dy))

    def move(self, x: int, y: int) -> Stroke:
        return Stroke(_fake(self._opcode, X.MotionNotify, 0, self._root, x, y))


@functools.cache
def _switch(opcode: int, press: int, detail: int, control: int, down: bool, shared: bool) -> Stroke:
    release = _fake(opcode, press + 1, detail)
    if down:
        return Stroke(_fake(opcode, press, detail), 1, control, release, shared)
    return Stroke(release, -1, control)


def _fake(opcode: int, kind: int, detail: int, root: int = X.NONE, x: int = 0, y: int = 0) -> bytes:
    fields = {"event_type": kind, "detail": detail, "time": X.CurrentTime, "root": root, "x": x, "y": y}
    return bytes(FakeInput._request.to_binary(opcode=opcode, **fields))


class RawConnection:
    """A connection that python-xlib opens and then leaves alone, so that sending costs one system call."""

    def __init__(self, address: Address) -> None:
        self._connection = Connection(address)
        self.xkb_opcode = self._connection.use_xkb()  # a stroke may set Caps Lock or Num Lock
        self.socket: socket.socket = self._connection.socket
        self.socket.setblocking(True)
        self.send = self.socket.sendall
        self.events_seen = 0
        self._owed = 0
        self._lock = threading.Lock()

    def new_id(self) -> int:
        return int(self._connection.allocate_resource_id())

    def receive(self) -> bytes:
        """Returns the server's next event, error or whole reply."""
        packet = self._read(PACKET)
        more = 4 * int.from_bytes(packet[4:8], sys.byteorder) if packet[0] == REPLY else 0
        return packet + self._read(more) if more else packet

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:  # a signal can cut a long reply short
            if not (part := self.socket.recv(size - len(data), socket.MSG_WAITALL)):
                raise ConnectionResetError
            data += part
        return data

    def receive_any(self, *kinds: int) -> bytes:
        while (packet := self.receive())[0] not in kinds:
            self.events_seen += packet[0] & ~_SENT != X.ClientMessage  # such as the answer to a ping
        return packet

    def ask(self, requests: bytes, count: int) -> list[bytes]:
        """Sends `count` requests at once, from any thread, and returns the reply or the error of each."""
        with self._lock:
            self.send(requests)
            self._owed += count  # Ctrl-C may have left the answers to an earlier call unread
            answers = []
            while self._owed:
                answers.append(self.receive_any(ERROR, REPLY))
                self._owed -= 1
        return answers[-count:]

    def succeeded(self) -> bool:
        """Waits until the server has done the last request, which has no reply, and tells whether it did not fail."""
        if failed := self.ask(_ASK_FOCUS, 1)[0][0] == ERROR:
            self.receive_any(REPLY)
        return not failed

    def sync(self, first: bytes = b"") -> int:
        """Sends `first`, waits until the server has done everything, and gives the window with the focus."""
        self.send(first + _ASK_FOCUS)
        return int.from_bytes(self.receive_any(REPLY)[8:12], sys.byteorder)

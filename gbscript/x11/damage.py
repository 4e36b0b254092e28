"""Hearing from the X server that something has been drawn, so that a loop need not capture to find out."""

from __future__ import annotations

import select
import socket
import struct
import threading

from gbscript.errors import MachineError
from gbscript.x11.connection import Address, Connection, server_alive

_QUERY_VERSION = struct.Struct("=BBHII")
_CREATE = struct.Struct("=BBHIIB3x")
_SUBTRACT = struct.Struct("=BBHI8x")
_GET_INPUT_FOCUS = struct.pack("=BxH", 43, 1)
_REPORT_NON_EMPTY = 3
"""The server sends one event at the first drawing, and no more until the damage is subtracted."""
_PACKET_BYTES = 32
_REPLY = 1
_FIRST_EXTENSION_EVENT = 64


class ScreenDamage(threading.Event):
    """A flag that the X server sets whenever anything is drawn on the screen. It starts out set.

    The flag reads its own connection and needs no thread, so `is_set` knows of all that the server has drawn so far.
    """

    @server_alive()
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._connection = Connection(address)
        if (opcode := self._connection.opcode("DAMAGE")) is None:
            self._connection.disconnect()
            raise MachineError(f"display {address.name} has no DAMAGE extension")
        damage = self._connection.allocate_resource_id()
        self._subtract = _SUBTRACT.pack(opcode, 3, 4, damage)
        self._socket = self._connection.socket
        self._socket.setblocking(True)
        self._socket.sendall(_QUERY_VERSION.pack(opcode, 0, 3, 1, 1))
        self._await_reply()
        self._socket.sendall(_CREATE.pack(opcode, 1, 4, damage, self._connection.root.id, _REPORT_NON_EMPTY))
        self.is_set()  # reads the report of the whole screen that a new damage begins with, which `clear` must not find
        self.set()

    @server_alive()
    def is_set(self) -> bool:
        if not super().is_set():
            self._socket.sendall(_GET_INPUT_FOCUS)
            self._await_reply()
        return super().is_set()

    @server_alive()
    def wait(self, timeout: float | None = None) -> bool:
        if not super().is_set() and select.select([self._socket], [], [], timeout)[0]:
            self._read_packet()
        return super().is_set()

    @server_alive()
    def clear(self) -> None:
        """Forgets what has been drawn so far. A capture after this call misses nothing."""
        super().clear()
        self._socket.sendall(self._subtract + _GET_INPUT_FOCUS)
        self._await_reply()

    def _await_reply(self) -> None:
        while self._read_packet() != _REPLY:
            pass

    def _read_packet(self) -> int:
        if len(packet := self._socket.recv(_PACKET_BYTES, socket.MSG_WAITALL)) < _PACKET_BYTES:
            raise ConnectionResetError
        if packet[0] >= _FIRST_EXTENSION_EVENT:  # DAMAGE is the only extension that this connection listens to
            self.set()
        return int(packet[0])

    def close(self) -> None:
        self._socket.close()

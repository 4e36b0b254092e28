"""What a program has done with the pointer, found out without sending the program any event."""

from __future__ import annotations

import struct

from Xlib import X, error

from gbscript.x11.connection import Connection, ExtensionRequest, server_alive

_QUERY_VERSION, _GET_CURSOR_IMAGE = 0, 4
"""Requests of XFIXES."""
_PIXELS_START = 24


class Cursor:
    @server_alive()
    def __init__(self, connection: Connection) -> None:
        self._connection, self._opcode = connection, connection.opcode("XFIXES")
        ExtensionRequest(display=connection, opcode=self._opcode, minor=_QUERY_VERSION, body=struct.pack("=II", 2, 0))
        self._unmapped = connection.root.create_window(0, 0, 1, 1, 0, 0, X.InputOnly)

    @server_alive()
    def is_hidden(self) -> bool:
        try:
            image = ExtensionRequest(display=self._connection, opcode=self._opcode, minor=_GET_CURSOR_IMAGE, body=b"")
        except error.XError:
            return False
        return not any(image.body[_PIXELS_START:])

    @server_alive()
    def is_grabbed(self) -> bool:
        """Tells whether a program has grabbed the pointer, as every program does while a button is down in it."""
        # A grab for an unmapped window always fails, and the server names another program's grab as the first reason.
        status = self._unmapped.grab_pointer(False, 0, X.GrabModeAsync, X.GrabModeAsync, X.NONE, X.NONE, X.CurrentTime)
        return bool(status == X.AlreadyGrabbed)

"""Granting programs' requests to fill the screen, which is otherwise a window manager's job."""

from __future__ import annotations

import contextlib
import socket
import threading
from typing import Any

from Xlib import X, Xatom, error

from gbscript.x11.connection import Address, Connection

_REMOVE, _ADD, _TOGGLE = 0, 1, 2


class FullscreenService:
    """A thread that resizes windows which ask for `_NET_WM_STATE_FULLSCREEN`, while no window manager runs."""

    def __init__(self, address: Address) -> None:
        self._connection = Connection(address)
        self._state, self._fullscreen = map(self._connection.get_atom, ("_NET_WM_STATE", "_NET_WM_STATE_FULLSCREEN"))
        self._windowed: dict[int, dict[str, int]] = {}
        """The geometry to which each fullscreen window will return."""
        self._connection.root.change_attributes(event_mask=X.SubstructureNotifyMask)
        self._connection.focus()
        self.thread = threading.Thread(target=self._serve, name="gbscript-fullscreen", daemon=True)
        self.thread.start()

    def _serve(self) -> None:
        with contextlib.suppress(error.ConnectionClosedError, OSError):
            while True:
                with contextlib.suppress(error.XError):  # the window has closed
                    self._handle(self._connection.next_event())

    def _handle(self, event: Any) -> None:
        if event.type == X.DestroyNotify:
            self._windowed.pop(event.window.id, None)
        elif event.type == X.MapNotify and self._fullscreen in self._states(event.window):
            self._change(event.window, True)
        elif event.type == X.ClientMessage and event.client_type == self._state:
            action, *states = event.data[1][:3]
            if self._fullscreen in states:
                self._change(
                    event.window, action == _ADD or (action == _TOGGLE and event.window.id not in self._windowed)
                )

    def _states(self, window: Any) -> set[int]:
        found = window.get_full_property(self._state, Xatom.ATOM)
        return set(found.value if found else ())

    def _change(self, window: Any, fill: bool) -> None:
        if self._connection.managed():
            return
        states = self._states(window) - {self._fullscreen} | ({self._fullscreen} if fill else set())
        window.change_property(self._state, Xatom.ATOM, 32, sorted(states))
        if fill:
            now, screen = window.get_geometry(), self._connection.screen
            fields = ("x", "y", "width", "height", "border_width")
            self._windowed.setdefault(window.id, {field: getattr(now, field) for field in fields})
            window.configure(x=0, y=0, width=screen.width_in_pixels, height=screen.height_in_pixels, border_width=0)
        elif window.id in self._windowed:
            window.configure(**self._windowed.pop(window.id))
        self._connection.flush()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.socket.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self._connection.disconnect()

"""What programs and scripts can leave behind in an X server."""

from __future__ import annotations

from typing import Any

from Xlib import X
from Xlib.protocol import request

from gbscript.x11.connection import server_alive
from gbscript.x11.desktop import Desktop
from gbscript.x11.layout import Xkb


class ServerState:
    """A new display's state, against which the display is checked before another session gets it."""

    @server_alive()
    def __init__(self, desktop: Desktop) -> None:
        self._desktop, self._connection = desktop, desktop.connection
        self._xkb = Xkb(desktop.windows.raw)
        pointer = self._connection.root.query_pointer()
        self._pointer = pointer.root_x, pointer.root_y
        self._settings, self._contents = self._read_settings(), self._read_contents()

    @server_alive()
    def restore(self, windows_stay: bool) -> bool:
        """Puts the pointer and the focus back, and returns whether all else is as it was."""
        self._connection.root.warp_pointer(*self._pointer)
        if not windows_stay:
            self._desktop.forget_windows()
            request.SetInputFocus(
                display=self._connection, revert_to=X.RevertToPointerRoot, focus=X.PointerRoot, time=0
            )
        return self._read_settings() == self._settings and (windows_stay or self._read_contents() == self._contents)

    def _read_settings(self) -> list[Any]:
        connection, root = self._connection, self._connection.root
        keyboard, size = request.GetKeyboardControl(display=connection), root.get_geometry()
        keys_down, buttons = request.QueryKeymap(display=connection), request.GetPointerMapping(display=connection)
        properties = {atom: root.get_full_property(atom, X.AnyPropertyType) for atom in root.list_properties()}
        return [
            self._xkb.read(),  # the same Layout object for as long as the keymap is the same
            (keyboard.global_auto_repeat, keyboard.auto_repeats, keys_down.map),
            (root.query_pointer().mask, buttons.map, size.width, size.height),
            {atom: found and found.value for atom, found in properties.items()},
        ]

    def _read_contents(self) -> list[Any]:
        windows = [child.id for child in self._connection.root.query_tree().children]
        return [windows, self._desktop.capture(screen=True).pixels.tobytes()]

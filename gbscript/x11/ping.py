"""Asking a program whether it has read its events, by the _NET_WM_PING that GTK, Qt, SDL and Tk answer."""

from __future__ import annotations

from Xlib import X, Xatom, error
from Xlib.protocol import event

from gbscript.x11.connection import Address, Connection, server_alive


class Pinger:
    """Pings windows over its own connection, since answers come to the root window among other events."""

    def __init__(self, address: Address) -> None:
        self._connection = Connection(address)
        self._protocols, self._ping = map(self._connection.get_atom, ("WM_PROTOCOLS", "_NET_WM_PING"))
        # Qt answers with the second mask, and other toolkits with the first.
        self._connection.root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)
        self._sent = 0
        self._awaited: tuple[int, int] | None = None

    @server_alive()
    def ask(self, window_id: int) -> bool:
        """Sends a ping, which joins the window's queue behind all input so far. Tells whether it takes pings."""
        window, self._awaited = self._connection.window(window_id), None
        try:
            offered = window.get_property(self._protocols, Xatom.ATOM, 0, 32)
        except error.XError:  # it has closed
            return False
        if offered and self._ping in offered.value:
            self._sent += 1
            self._awaited = self._ping, self._sent
            data = 32, [*self._awaited, window_id, 0, 0]
            window.send_event(event.ClientMessage(window=window, client_type=self._protocols, data=data))
            self._connection.flush()
        return self._awaited is not None

    @server_alive()
    def answered(self) -> bool:
        """Returns whether the last ping was answered, or True if the window does not take pings."""
        if self._awaited:
            self._connection.focus()  # an answer that the server holds is then here, which keeps runs repeatable
        while self._connection.pending_events():
            received = self._connection.next_event()
            if received.type == X.ClientMessage and tuple(received.data[1][:2]) == self._awaited:
                self._awaited = None
        return self._awaited is None

    def close(self) -> None:
        self._connection.disconnect()

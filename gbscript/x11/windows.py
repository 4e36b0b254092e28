"""Finding, locating, focusing and stacking windows, with or without a window manager."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from Xlib import X, Xatom, Xutil, error
from Xlib.ext import res
from Xlib.protocol import event

from gbscript.geometry import Box
from gbscript.x11.connection import Connection, server_alive
from gbscript.x11.titles import decode_compound_text
from gbscript.x11.xtest import ERROR, RawConnection

_FRAME_DEPTH = 3
"""How far below the root a window manager may bury a program's window."""
_FROM_A_PAGER = 2
_LARGEST_SIDE = 32767
_SELECT_EVENTS = struct.Struct("=BxHIII")
_LOCATE = struct.Struct("=BxHI BxHI BxHII4x")
_CHANGE_ATTRIBUTES, _GET_ATTRIBUTES, _GET_GEOMETRY, _TRANSLATE = 2, 3, 14, 40
_CLASS_AND_STATE, _SIZE, _CORNER = struct.Struct("=12xH12xB"), struct.Struct("=16xHH"), struct.Struct("=12xhh")


@dataclass(frozen=True)
class Window:
    id: int
    title: str
    classes: tuple[str, ...]
    pid: int | None
    box: Box
    """The content on the screen, without border or decorations."""
    outer: Box
    """The window on the screen, with border and decorations."""
    top: int
    """The child of the root that holds the window: a window manager's frame, or the window itself."""
    client: int
    """The connection that made the window."""
    popup: bool
    """Whether the window bypasses the window manager, as menus and tooltips do."""
    transient_for: int | None
    dialog: bool
    modal: bool | None
    """None if the toolkit does not say. Those that take pings (GTK, Qt, SDL) mark a modal window; Tk does neither."""

    @property
    def description(self) -> str:
        return f"the window '{self.title}'" if self.title else "an untitled window"

    def fields(self) -> dict[str, Any]:
        """Returns the window as a script sees it."""
        return {"title": self.title, "id": self.id} | self.box._asdict()

    def same_program(self, other: Window) -> bool:
        return self.client == other.client or (self.pid is not None and self.pid == other.pid)


class Windows:
    """Lists a display's windows, and acts on them by id."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._root = connection.root
        self._resources = connection.opcode("X-Resource")
        self.raw = RawConnection(connection.address)
        """Carries the questions that every capture and key has to ask."""
        self.raw.send(
            _SELECT_EVENTS.pack(_CHANGE_ATTRIBUTES, 4, self._root.id, X.CWEventMask, X.SubstructureNotifyMask)
        )

    @property
    def changes(self) -> int:
        """A count that grows when any window opens, closes, moves or is restacked. `locate` brings it up to date."""
        return self.raw.events_seen

    def locate(self, window: int) -> Box | None:
        """Returns the window's box on the screen, or None once the window is closed or hidden.

        Every capture and key needs this, so it takes one raw round trip; python-xlib is three times slower.
        """
        requests = _GET_ATTRIBUTES, 2, window, _GET_GEOMETRY, 2, window, _TRANSLATE, 4, window, self._root.id
        attributes, geometry, corner = self.raw.ask(_LOCATE.pack(*requests), 3)
        if ERROR in (attributes[0], geometry[0], corner[0]):
            return None
        kind, state = _CLASS_AND_STATE.unpack_from(attributes)
        if state != X.IsViewable or kind == X.InputOnly:
            return None
        return Box(*_CORNER.unpack_from(corner), *_SIZE.unpack_from(geometry))

    def visible(self) -> list[Window]:
        """Returns the programs' windows that are on screen, the topmost first."""
        return list(self.from_the_top())

    def from_the_top(self) -> Iterator[Window]:
        for top in reversed(self._children(self._root)):
            yield from self._within(top, top, 1)

    def _within(self, window: Any, top: Any, depth: int) -> Iterator[Window]:
        if (box := self.locate(window.id)) is None:
            return
        with contextlib.suppress(error.XError):  # the window closed while we asked
            title = self._text(window, "_NET_WM_NAME") or self._text(window, "WM_NAME")
            classes = tuple(filter(None, self._text(window, "WM_CLASS").split("\0")))
            named = title or classes
            children = [] if named or depth == _FRAME_DEPTH else reversed(self._children(window))
            inner = [found for child in children for found in self._within(child, top, depth + 1)]
            yield from inner
            if (named or (depth == 1 and not inner)) and box.w * box.h > 1:
                yield self._describe(window, top, title, classes, box)

    def _describe(self, window: Any, top: Any, title: str, classes: tuple[str, ...], box: Box) -> Window:
        frame = top.get_geometry()
        modal = self._lists(window, "_NET_WM_STATE", "_NET_WM_STATE_MODAL")
        return Window(
            window.id,
            title,
            classes,
            self._pid(window),
            box,
            outer=Box(frame.x, frame.y, frame.width + 2 * frame.border_width, frame.height + 2 * frame.border_width),
            top=top.id,
            client=window.id & ~self._connection.info.resource_id_mask,
            popup=bool(window.get_attributes().override_redirect),
            transient_for=next(iter(self._numbers(window, "WM_TRANSIENT_FOR")), None),
            dialog=self._lists(window, "_NET_WM_WINDOW_TYPE", "_NET_WM_WINDOW_TYPE_DIALOG"),
            modal=modal if modal or self._lists(window, "WM_PROTOCOLS", "_NET_WM_PING") else None,
        )

    def _children(self, window: Any) -> list[Any]:
        try:
            return list(window.query_tree().children)
        except error.XError:
            return []

    def _property(self, window: Any, name: str) -> Any:
        try:
            return window.get_property(self._connection.get_atom(name), X.AnyPropertyType, 0, 1024)
        except error.BadWindow:
            return None

    def _numbers(self, window: Any, name: str) -> list[int]:
        found = self._property(window, name)
        return list(found.value) if found and found.format == 32 else []

    def _lists(self, window: Any, name: str, atom: str) -> bool:
        return self._connection.get_atom(atom) in self._numbers(window, name)

    def _text(self, window: Any, name: str) -> str:
        found = self._property(window, name)
        if not found or found.format != 8:
            return ""
        if found.property_type == self._connection.get_atom("COMPOUND_TEXT"):
            return decode_compound_text(bytes(found.value))
        return bytes(found.value).decode("latin-1" if found.property_type == Xatom.STRING else "utf-8", "replace")

    def _pid(self, window: Any) -> int | None:
        if self._resources is not None:
            spec = {"client": window.id, "mask": res.LocalClientPIDMask}
            for client in res.QueryClientIds(display=self._connection, opcode=self._resources, specs=[spec]).ids:
                if client.value:
                    return int(client.value[0])
        return next(iter(self._numbers(window, "_NET_WM_PID")), None)

    def family(self, window_id: int) -> frozenset[int]:
        """Returns the window and its descendants, since toolkits pass the focus on to a child."""
        children = self._children(self._connection.window(window_id))
        return frozenset([window_id]).union(*(self.family(child.id) for child in children))

    def has_focus(self, window_id: int) -> bool:
        focus = self._connection.focus()
        return focus == window_id or focus in self.family(window_id)

    def focus(self, window_id: int, wait_until: Callable[[Callable[[], bool]], bool] | None = None) -> None:
        """Gives a window the keyboard. A window manager also raises the window.

        A window that takes the focus itself gets the time that `wait_until` allows to do so.
        """
        window = self._connection.window(window_id)
        offered = self._takes_focus_itself(window)
        if self._connection.managed():
            activate = event.ClientMessage(
                window=window,
                client_type=self._connection.get_atom("_NET_ACTIVE_WINDOW"),
                data=(32, [_FROM_A_PAGER, X.CurrentTime, 0, 0, 0]),
            )
            self._root.send_event(activate, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        elif offered:
            self._send_protocol(window, "WM_TAKE_FOCUS")
        if not (offered and wait_until and wait_until(lambda: self.has_focus(window_id))):
            window.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._connection.focus()

    def _takes_focus_itself(self, window: Any) -> bool:
        """Returns whether the window ignores keys until a window manager offers it the focus, as Java's do."""
        flags, wants_input, *_ = *self._numbers(window, "WM_HINTS"), 0, 0
        return (
            bool(flags & Xutil.InputHint) and not wants_input and self._lists(window, "WM_PROTOCOLS", "WM_TAKE_FOCUS")
        )

    def _send_protocol(self, window: Any, name: str) -> bool:
        """Sends one of a window manager's messages, and returns False if the window does not take it."""
        protocols, message = map(self._connection.get_atom, ("WM_PROTOCOLS", name))
        if taken := message in self._numbers(window, "WM_PROTOCOLS"):
            data = 32, [message, X.CurrentTime, 0, 0, 0]
            window.send_event(event.ClientMessage(window=window, client_type=protocols, data=data))
        return taken

    def configure(self, window_id: int, **changes: int) -> None:
        """Asks for a new place, size or position in the stack. A window manager answers later, or refuses."""
        self._connection.window(window_id).configure(**changes)
        self._connection.focus()

    def repaint(self, box: Box) -> None:
        """Blackens a part of the screen and makes the programs there draw that part again.

        A window without a background, such as SDL's, otherwise keeps the pixels of whatever last covered it.
        """
        black = self._connection.screen.black_pixel
        curtain = self._root.create_window(*box, 0, X.CopyFromParent, background_pixel=black, override_redirect=True)
        curtain.map()
        curtain.destroy()
        self._connection.focus()

    @server_alive()
    def size_limits(self, window_id: int) -> tuple[list[int], list[int]]:
        """Returns the least and the greatest width and height that the window's program allows."""
        flags, *hints = self._numbers(self._connection.window(window_id), "WM_NORMAL_HINTS") or [0]
        least = hints[4:6] if flags & Xutil.PMinSize else [1, 1]
        return least, hints[6:8] if flags & Xutil.PMaxSize else [_LARGEST_SIDE] * 2

    @server_alive()
    def ask_to_close(self, window_id: int) -> bool:
        """Asks a window to close. If it takes no such request, disconnects its program instead and returns False."""
        window = self._connection.window(window_id)
        if not (asked := self._send_protocol(window, "WM_DELETE_WINDOW")):
            window.kill_client()
        self._connection.focus()
        return asked

    @server_alive()
    def resize(self, window: Window, width: int, height: int) -> None:
        """Asks for a new size, and for a place where that size fits the screen."""
        screen = self._connection.screen
        past_right = max(0, window.box.x + width - screen.width_in_pixels)
        past_bottom = max(0, window.box.y + height - screen.height_in_pixels)
        frame = self._connection.window(window.top).get_geometry()
        place = {"x": frame.x - past_right, "y": frame.y - past_bottom} if past_right or past_bottom else {}
        self.configure(window.id, width=width, height=height, **place)

    def manager_answers(self) -> Iterator[bool]:
        """Yields False until a window manager has shown a test window; managers claim the screen before that."""
        while not self._connection.managed():
            yield False
        trial = self._root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        while self.locate(trial.id) is None:
            trial.map()
            self._connection.focus()
            yield False
        trial.destroy()
        self._connection.focus()
        yield True

    def close(self) -> None:
        self.raw.socket.close()

"""A display as steps see it: its windows, the current window, and pictures relative to the current window."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

from Xlib import X

from gbscript.clock import Clock
from gbscript.errors import StepFailure, WindowGone
from gbscript.geometry import Box
from gbscript.x11.capture import Frame, ScreenGrabber
from gbscript.x11.connection import Address, Connection, server_alive
from gbscript.x11.input_sync import ReactionWaiter, wait_until
from gbscript.x11.view import View
from gbscript.x11.windows import Window, Windows

_NEW_WINDOW_SECONDS, _REPLACEMENT_SECONDS = 2.0, 0.3
"""SDL and others destroy their first window and map another, so a window this new is waited for this long."""
_MANAGER_SECONDS = 1.0
"""How long a window manager may take to raise a window, or a program to take the focus."""
_ANSWER_SECONDS = 0.5
"""How long a program that reads its events may take over a ping: a frame of the slowest game."""


class Desktop:
    """Tracks a display's current window. On a `private` display, that window is kept on top and in focus.

    Every wait for a program goes through `clock`, since a program on a virtual clock stands still otherwise.
    """

    def __init__(self, address: Address, private: bool, clock: Clock | None = None) -> None:
        self.address = address
        self.private = private
        self._clock = clock or Clock()
        self.connection = Connection(address)
        screen = self.connection.screen
        self.screen = Box(0, 0, screen.width_in_pixels, screen.height_in_pixels)
        try:
            self.grabber = ScreenGrabber(self.connection, self.screen, self._clock)
        except BaseException:
            self.connection.disconnect()
            raise
        self.windows = Windows(self.connection)
        self.current: Window | None = None
        self.chosen_at = 0.0
        self._wanted: Callable[[Window], bool] = bool
        self._reaction = ReactionWaiter(address, self.windows, self._clock)
        self._view: View | None = None
        self._view_key: object = None
        self._always_on_top: set[int] = set()
        self.ever_chosen: dict[int, int | None] = {}
        """The process of each window that has been current, by the window's id."""
        self.keeps_frames = False
        self.frame_before_input: Frame | None = None
        """With `keeps_frames`, what showed when input was last about to be sent."""

    @server_alive()
    def visible(self) -> list[Window]:
        return self.windows.visible()

    @server_alive()
    def choose(self, window: Window, wanted: Callable[[Window], bool]) -> bool:
        """Makes the window current, and returns whether it took the focus. `wanted` recognises a replacement."""
        if self.current is None or self.current.id != window.id:
            self.frame_before_input = None
        self.current, self._wanted, self.chosen_at = window, wanted, self._clock.now()
        before = self._view_of(window)
        self.ever_chosen[window.id] = window.pid
        dialogs = [other for other in before.attached if self._seems_modal(other)]
        for raised in (window, *dialogs, *(other for other in before.attached if other.popup)):
            self.windows.configure(raised.id, stack_mode=X.Above)
        target = dialogs[-1] if dialogs else window
        self._focus(target.id)
        self._clock.settle()
        self._finish_uncovering(before)
        return self.windows.has_focus(target.id)

    def _focus(self, window_id: int) -> None:
        self.windows.focus(window_id, lambda taken: wait_until(self._clock, taken, _MANAGER_SECONDS))

    def forget_windows(self) -> None:
        """Makes no window current, and forgets all earlier ones, whose ids the server will give out again."""
        self.current = self._view = self.frame_before_input = None
        self._always_on_top.clear()
        self.ever_chosen.clear()

    def _seems_modal(self, dialog: Window) -> bool:
        """Guesses where the toolkit does not say. A script that turns from a dialog to its parent knows better."""
        if dialog.modal is not None or dialog.popup or dialog.id in self.ever_chosen:
            return bool(dialog.modal)
        return dialog.dialog or self.windows.has_focus(dialog.id)

    @contextlib.contextmanager
    def keeping_current(self) -> Iterator[None]:
        """Puts back the current window, and the frame before the last input, after the block."""
        window, wanted, chosen_at, frame = self.current, self._wanted, self.chosen_at, self.frame_before_input
        yield
        if self._wanted is not wanted:
            if window and self.windows.locate(window.id):
                self.choose(window, wanted)
            self.current, self._wanted, self.chosen_at = window, wanted, chosen_at
        self.frame_before_input = frame

    @server_alive()
    def area(self, patient: bool = True) -> Box:
        """Returns the current window's box on the screen, or the whole screen while no window is current.

        If `patient`, it waits a moment for another window in place of a new one that has closed.
        """
        if (last := self.current) is None:
            return self.screen
        if box := self.windows.locate(last.id):
            if box != last.box:
                self.current = replace(last, box=box)
            return box

        def replacement() -> Window | None:
            return next((w for w in self.windows.visible() if w.pid == last.pid and self._wanted(w)), None)

        is_new = self._clock.now() < self.chosen_at + _NEW_WINDOW_SECONDS
        wait_until(self._clock, replacement, _REPLACEMENT_SECONDS * (patient and is_new))
        if (window := replacement()) is None:
            raise WindowGone(last.title, last.pid)
        self.choose(window, self._wanted)
        return window.box

    def _view_of(self, window: Window) -> View:
        """Returns the window's view, which is worked out again only after some window has changed."""
        key = window, self.windows.changes
        if self._view is None or key != self._view_key:
            above = list(itertools.takewhile(lambda other: other.top != window.top, self.windows.from_the_top()))
            self._view, self._view_key = View(window, above), key
        return self._view

    @server_alive()
    def view(self, patient: bool = True) -> View | None:
        """Returns what lies over the current window, having lowered other programs' windows on a private display."""
        self.area(patient)
        if self.current is None:
            return None
        view = self._view_of(self.current)
        covers = [cover for cover in view.covers if cover.id not in self._always_on_top]
        if not (self.private and covers):
            return view
        for cover in covers:
            if cover.id == cover.top:
                self.windows.configure(cover.id, sibling=view.window.top, stack_mode=X.Below)
        if self.connection.managed():
            self._focus(view.window.id)
        self._finish_uncovering(view)
        self.area()
        return self._view_of(self.current)

    def _finish_uncovering(self, before: View) -> None:
        """Waits until the windows that covered the current one are below it, and its program has drawn again."""
        movable = {cover.id for cover in before.covers} - self._always_on_top

        def remaining() -> set[int]:
            self.windows.locate(before.window.id)
            return movable & {cover.id for cover in self._view_of(before.window).covers}

        if not movable:
            return
        if not wait_until(self._clock, lambda: not remaining(), _MANAGER_SECONDS):
            self._always_on_top |= remaining()
        for cover, part in itertools.product(before.covers, before.parts):
            if cover.id not in self._always_on_top and (hidden := cover.outer.intersection(part)):
                self.windows.repaint(hidden)
        self.catch_up()

    @server_alive()
    def catch_up(self) -> bool:
        """Waits until the current window's program has reacted to all input; returns False if it does not answer."""
        return self.current is None or self._reaction.wait(self.current)

    @server_alive()
    def answers(self) -> bool:
        """Returns whether the current window's program is reading its events, as far as a ping can tell."""
        return self.current is None or self._reaction.answers(self.current, _ANSWER_SECONDS)

    @server_alive()
    def prepare_for_input(self) -> None:
        """Lets the program catch up if a dialog is open, which the last input may be closing, and keeps the frame."""
        if (view := self.view()) and any(taker != view.window and not taker.popup for taker in view.key_takers()):
            self.catch_up()
        if self.keeps_frames:
            self.frame_before_input = self.capture(popups=True)

    @server_alive()
    def claim_input(self, patient: bool = True) -> frozenset[int]:
        """Focuses the current window on a private display; on a shared one, returns the windows that may get input.

        A modal dialog gets the keys in the window's place. `patient` is as for `area`.
        """
        if (view := self.view(patient)) is None:
            return frozenset()
        takers = view.key_takers()
        if not self.private:
            return frozenset().union(*(self.windows.family(taker.id) for taker in takers))
        if not any(self.windows.has_focus(taker.id) for taker in takers):
            self._focus(takers[0].id)
        return frozenset()

    @server_alive()
    def focused_program(self) -> range:
        """Returns every id that a window of the focused program can have; none while no window is current."""
        mask = self.connection.info.resource_id_mask
        first = self.connection.focus() & ~mask
        return range(first, first + mask + 1) if self.current and first else range(0)

    @server_alive()
    def check_click(self, point: tuple[int, int] | None) -> None:
        """Fails if a click at a point of the screen, by default the pointer's, would reach another program."""
        if self.current is None:
            return
        if point is None:
            pointer = self.connection.root.query_pointer()
            point = pointer.root_x, pointer.root_y
        view, spot = self._view_of(self.current), Box(*point, 1, 1)
        if not view.covers and any(map(spot.intersection, view.parts)):
            return
        top = next((other for other in self.windows.from_the_top() if other.outer.intersection(spot)), None)
        if top and top not in view.attached and not top.same_program(view.window):
            where = list(spot.moved(-view.window.box.x, -view.window.box.y)[:2])
            message = f"a click at {where} would land on {top.description} of another program"
            raise StepFailure(message, "to act on that window, make it current with wait_for_window")

    @server_alive()
    def capture(self, region: Box | None = None, *, screen: bool = False, popups: bool = False) -> Frame:
        """Captures the current window or, with `screen`, the screen; or a region of either.

        With `popups`, the frame grows to hold the window's menus and dialogs, so its offset may be negative.
        """
        if screen or self.current is None:
            return self._grab(region, self.screen, self.screen, "screen")
        # Looking at the stack after the capture, not before, also catches a window that opened in between.
        if (view := self._view) and view.window == self.current and not view.covers and self._holds(view, region):
            frame = self._grab_view(view, region, popups)
            if self.windows.locate(view.window.id) == view.window.box and self._view_of(view.window) is view:
                return view.masked(frame)
        view = self.view()
        assert view
        frame = view.masked(self._grab_view(view, region, popups))
        self.windows.locate(view.window.id)
        after = self._view_of(view.window)
        return after.masked(frame) if after is not view and after.covers else frame

    @server_alive()
    def glance(self, is_launched: Callable[[int | None], object]) -> Frame | None:
        """Captures the current window, or else a launched program's, if one shows. It raises and awaits nothing."""
        box = self.windows.locate(self.current.id) if self.current else None
        window = self.current if box else next((window for window in self.visible() if is_launched(window.pid)), None)
        box = box or (window.box if window else None)
        if not (window and box and box.intersection(self.screen)):
            return None
        frame = self.grabber.capture(box, (box.x, box.y))
        if not self.private:  # what covers the window is the user's own business
            frame = self._view_of(replace(window, box=box)).masked(frame)
        return frame if self.windows.locate(window.id) == box else None

    @server_alive()
    def capture_other(self, window: Window) -> Frame:
        """Captures a window that is not current. If others cover it, it is raised and asked to draw again."""
        if any(other.outer.intersection(window.box) for other in self._view_of(window).above):
            self.windows.configure(window.id, stack_mode=X.Above)
            self.windows.repaint(window.box)
            self._reaction.wait(window)
        return self.grabber.capture(window.box, (window.box.x, window.box.y))

    def attached_at(self, point: tuple[int, int]) -> list[Window]:
        """Returns the menus and dialogs that lay over a point of the current window when it was last captured."""
        if (view := self._view) is None:
            return []
        spot = Box(*point, 1, 1).moved(*view.window.box[:2])
        return [window for window in view.attached if window.box.intersection(spot)]

    def _holds(self, view: View, region: Box | None) -> bool:
        box = region.moved(*view.window.box[:2]).intersection(view.window.box) if region else view.window.box
        return bool(box and box.intersection(self.screen))

    def _grab_view(self, view: View, region: Box | None, popups: bool) -> Frame:
        return self._grab(region, view.window.box, view.extent if popups else view.window.box, "window")

    def _grab(self, region: Box | None, area: Box, bounds: Box, noun: str) -> Frame:
        box = region.moved(area.x, area.y).intersection(bounds) if region else bounds
        if box is None:
            raise StepFailure(f"the region {list(region or area)} lies outside the {area.w}x{area.h} {noun}")
        return self.grabber.capture(box, (area.x, area.y))

    def close(self) -> None:
        self._reaction.close()
        self.grabber.close()
        self.windows.close()
        self.connection.disconnect()

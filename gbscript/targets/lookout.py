"""Looking for a target now and then, beside other work that must not be held up."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from gbscript.geometry import WindowImage
from gbscript.step_api.context import Context
from gbscript.targets.text_finder import TextFinder
from gbscript.targets.wait import Finder, Sighting

_TEXT_REST_SECONDS = 0.1
"""The least pause between readings of text, which cost many frames each."""
_WINDOW_AND_LOG_REST_SECONDS = 0.01


class Lookout:
    """Judges one target when a look is due. After each look it rests for at least as long as the look took.

    Inside a frame loop on the real clock, text is read in a thread, since a reading would stall the loop. A lookout in
    the `background` of a whole run always reads so, and never waits for the program.
    """

    def __init__(self, ctx: Context, finder: Finder, background: bool = False) -> None:
        self.finder = finder
        self._ctx, self._background = ctx, background
        self._due = -math.inf
        self._least_rest = 0 if finder.needs_view else _WINDOW_AND_LOG_REST_SECONDS
        if isinstance(finder, TextFinder):
            self._least_rest = _TEXT_REST_SECONDS
        self._thread = ThreadPoolExecutor(1, "gbscript-text")
        self._threads_finder: TextFinder | None = None
        self._reading: Future[Sighting] | None = None
        self._began = 0.0
        self._closed = False

    def look_now(self, view: Callable[[], WindowImage]) -> Sighting | None:
        """Returns the sighting if the target holds."""
        began = self._ctx.clock.now()
        sighting = self.finder.look(self._vetted(view()) if self.finder.needs_view else None, self._keep_going)
        self._rest(began)
        return sighting if self.finder.holds(sighting) else None

    def look_if_due(self, view: Callable[[], WindowImage]) -> Sighting | None:
        """Returns a sighting in which the target holds. One from the thread is of an earlier view."""
        clock = self._ctx.clock
        if self._reading and self._reading.done():
            reading, self._reading = self._reading, None
            self._rest(self._began)
            return sighting if self.finder.holds(sighting := reading.result()) else None
        if self._reading or clock.now() < self._due:
            return None
        hurried = clock.runs_while_we_work and (self._background or self._ctx.reactions.steering)
        if not (isinstance(self.finder, TextFinder) and hurried):
            return self.look_now(view)
        self._began = clock.now()
        self._reading = self._thread.submit(self._read, self.finder, self._vetted(view()))
        return None

    def postpone(self, seconds: float) -> None:
        """Drops any reading in progress, and makes the next look due after this long."""
        self._reading, self._due = None, self._ctx.clock.now() + seconds

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(cancel_futures=True)
        if self._threads_finder:
            self._threads_finder.reader.close()

    def _vetted(self, view: WindowImage) -> WindowImage | None:
        return view if self._background else self.finder.vetted(view)

    def _keep_going(self) -> bool:
        if not self._background:
            self._ctx.sleep(0)
        return True

    def _rest(self, began: float) -> None:
        now = self._ctx.clock.now()
        self._due = now + max(now - began, self._least_rest)

    def _read(self, finder: TextFinder, view: WindowImage | None) -> Sighting:
        if self._threads_finder is None:  # a reader serves one thread
            reader = finder.open_reader()
            self._threads_finder = copy.copy(finder)
            self._threads_finder.reader = reader
        return self._threads_finder.look(view, lambda: not self._closed)

"""Timelines: their clock and their keys."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from threading import Event as Flag
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from gbscript.step_api.arguments import Duration, Key, Offset, Phrase, ProgramId
from gbscript.step_api.base import ClockStep, TimeZero, Waiting
from gbscript.step_api.context import Context
from gbscript.steps.keys import Press
from gbscript.targets.log_search import LogSearch
from gbscript.timeline.events import DEFAULT_HOLD, key_press

if TYPE_CHECKING:
    from gbscript.timeline.playback import Playback

_LEADS = 2.5
"""Multiples of the clock's lead in which the dispatcher hears of the start key and of time zero."""


class PressAt(Press):
    """Presses a key at a moment of a timeline."""

    at: Duration
    """When it goes down."""
    hold: Duration = DEFAULT_HOLD
    """How long it stays down. It goes up sooner if it is due again."""


class StartClock(ClockStep, Waiting):
    """Fixes time zero for the timeline that follows it. With no arguments, that is now.

    Gives `zero`, on the session's clock, and `input_latency_ms`.
    """

    press: Key | None = None
    """A key to send. Time zero is the instant it goes down, unless another argument says otherwise."""
    log: Phrase | None = None
    """Time zero is the instant a line with this text appears in the program's output."""
    of: ProgramId | None = None
    """The program for `log`; by default the latest."""
    offset: Offset = 0.0
    """Added to time zero. It may be negative."""
    max_skipped: Annotated[int, Field(ge=0)] = 0
    """How many presses, moves and screenshots may be skipped for being late."""

    @contextlib.contextmanager
    def start(self, ctx: Context) -> Iterator[TimeZero]:
        with contextlib.ExitStack() as stack:
            lead = _LEADS * ctx.clock.lead
            key = stack.enter_context(ctx.controls.sending(key_press(self.press), lead)) if self.press else None
            zero = self.find_zero(ctx, key, lead)
            zero.measured.update(zero=zero.instant, input_latency_ms=round(ctx.controls.latency * 1000, 3))
            zero.max_skipped = self.max_skipped
            yield zero

    def find_zero(self, ctx: Context, key: Playback | None, lead: float) -> TimeZero:
        """Returns time zero, once any start `key` is on its way. A subclass may know another way to find it."""
        if self.log:
            return TimeZero(self._line_appears(ctx, self.log) + self.offset)
        return self._from_key(ctx, key) if key else TimeZero(ctx.clock.now() + lead + self.offset)

    def _from_key(self, ctx: Context, key: Playback) -> TimeZero:
        def follow(playback: Playback, stop: Flag) -> None:
            while not (down := key.outcomes.get(key.events[0])) and not stop.is_set():
                ctx.clock.sleep(0.002, until=stop)
            if down and down.sent and down.sent > 0.001:
                playback.move_zero(down.zero + down.sent + self.offset)

        return TimeZero(key.zero + self.offset, follow=follow)

    def _line_appears(self, ctx: Context, text: str) -> float:
        search = LogSearch(ctx, self.of, None, new=True)
        began = ctx.clock.now()
        search.wait_for(text, self.timeout, every=0.0005)
        if search.tries > 1:
            return ctx.clock.now()
        # It was there already, so the best that is known is when the log was last written.
        return min(began, ctx.clock.now() - ctx.clock.age_of(search.path))

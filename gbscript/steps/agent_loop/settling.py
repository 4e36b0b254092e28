"""Knowing from the window alone that a program has finished drawing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gbscript.geometry import Image
from gbscript.step_api.arguments import Duration, Region
from gbscript.step_api.base import Arguments
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll, program_on_screen
from gbscript.targets.stillness import await_stillness

if TYPE_CHECKING:
    from gbscript.x11.capture import Frame
    from gbscript.x11.ping import Pinger

_LOOK_EVERY = 0.008
_LONGEST_GAP = 0.025
"""The most that one look adds to the quiet time. A longer gap may be a stall, in which nothing could move."""
_HINT = "watch a part of it with `settle: {region: ...}`, or wait in `observe` and give `settle: false`"


class Settle(Arguments):
    """Waits for the picture to change and then to stop. Time counts only while the program answers pings."""

    react: Duration = 0.5
    """How long the picture may stay the same before the action is taken to have changed nothing."""
    still: Duration = 0.1
    """How long it must stay the same once it has changed."""
    region: Region | None = None
    """The part to watch, to leave out a clock or an animation; by default the whole window."""
    timeout: Duration = 10.0
    """How long to wait in all."""

    def wait(self, ctx: Context, pinger: Pinger, before: Image | None) -> None:
        """Waits for the picture to rest. `before` is the region before the action, or None as the program starts."""
        wait = Poll(ctx, self.timeout, program_on_screen(ctx), _LOOK_EVERY)
        frames = self._frames_while_answering(ctx, wait, pinger)
        await_stillness(
            ctx, wait, frames, self.still, before=before, react=self.react, longest_gap=_LONGEST_GAP, hint=_HINT
        )

    def _frames_while_answering(self, ctx: Context, wait: Poll, pinger: Pinger) -> Iterator[Frame]:
        _ping(ctx, pinger)
        for _ in wait:
            answering = pinger.answered()
            frame = ctx.desktop.capture(self.region)
            if answering:
                yield frame
                _ping(ctx, pinger)
            elif wait.last_try:
                ctx.show(frame.pixels)
                raise wait.failure("the picture to be still", "the program is not reading its events", _HINT)


def _ping(ctx: Context, pinger: Pinger) -> None:
    if window := ctx.desktop.current:
        pinger.ask(window.id)

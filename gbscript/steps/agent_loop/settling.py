"""Knowing from the window alone that a program has finished drawing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gbscript.geometry import Image
from gbscript.language.durations import show_duration
from gbscript.step_api.arguments import Duration, Region
from gbscript.step_api.base import Arguments
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll, program_on_screen

if TYPE_CHECKING:
    from gbscript.x11.ping import Pinger

_LOOK_EVERY = 0.008
_LONGEST_CREDIT = 0.025
"""The most that one look adds to the quiet time. A longer gap may be a stall, in which nothing could move."""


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
        needed = max(self.react, self.still)
        last, quiet, looked, answering = before, 0.0, 0.0, True
        self._ask(ctx, pinger)
        for _ in wait:
            answering = pinger.answered()
            pixels = ctx.desktop.capture(self.region).pixels
            if not answering:
                continue
            if last is None or pixels.shape != last.shape or (pixels != last).any():
                last, quiet = pixels, 0.0
                needed = needed if before is None else self.still
            else:
                quiet += min(wait.elapsed - looked, _LONGEST_CREDIT)
                if quiet >= needed:
                    return
            looked = wait.elapsed
            self._ask(ctx, pinger)
        ctx.show(pixels)
        raise wait.failure(
            f"the picture to be still for {show_duration(needed)}",
            None if answering else "the program is not reading its events",
            "watch a part of it with `settle: {region: ...}`, or wait in `observe` and give `settle: false`",
        )

    @staticmethod
    def _ask(ctx: Context, pinger: Pinger) -> None:
        if window := ctx.desktop.current:
            pinger.ask(window.id)

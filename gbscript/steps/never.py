"""A script's top-level `never`."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from gbscript.errors import Fault, StepFailure
from gbscript.geometry import WindowImage
from gbscript.step_api.base import Step
from gbscript.step_api.context import Context
from gbscript.targets.arguments import Target, prepare_targets
from gbscript.targets.lookout import Lookout
from gbscript.targets.wait import RegionOutside, Sighting, show_view


class Never(Step):
    """Targets that are looked for throughout the run. One that holds is a fault."""

    is_section = True

    targets: list[Target]
    """The targets."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx, *(targets if isinstance(targets := arguments.get("targets"), list) else ()))

    def run(self, ctx: Context) -> None:
        for target in self.targets:
            ctx.monitor(repr(target), _NeverMonitor(ctx, target))


class _NeverMonitor:
    """Looks without touching the game: it raises no window, waits for nothing, and sees what covers the window."""

    interval = 0.02

    def __init__(self, ctx: Context, target: Target) -> None:
        self._ctx, self._target = ctx, target
        self._lookout: Lookout | None = None
        self._armed = not target.gone
        """A thing cannot be gone before it was there."""
        self._reported = False

    def look(self, last: bool = False) -> None:
        if self._reported or (self._target.exit and not self._ctx.programs.latest):
            return
        lookout = self._lookout = self._lookout or Lookout(self._ctx, self._target.finder(self._ctx), background=True)
        with contextlib.suppress(_NothingShows, RegionOutside):
            if not self._armed:
                self._armed = bool(lookout.finder.look(self._view() if lookout.finder.needs_view else None).finds)
            elif sighting := (lookout.look_now if last else lookout.look_if_due)(self._view):
                self._reported = True
                raise self._fault(lookout, sighting)

    def look_last(self) -> None:
        if self._lookout and self._lookout.finder.lag:
            self._ctx.sleep(self._lookout.finder.lag)
        self.look(last=True)

    def close(self) -> None:
        if self._lookout:
            self._lookout.close()

    def _view(self) -> WindowImage:
        if (frame := self._ctx.desktop.glance(self._ctx.programs.owner)) is None:
            raise _NothingShows
        return WindowImage(frame.pixels, frame.offset, self._ctx.clock.now())

    def _fault(self, lookout: Lookout, sighting: Sighting) -> Fault:
        finder = lookout.finder
        if sighting.view:
            show_view(self._ctx, sighting.view, finder.marks(sighting))
        what = f"{finder.wanted} {'is gone' if finder.gone else 'is there'}"
        found = f": {sighting.finds[0].label}" if sighting.finds else ""
        return Fault("never", f"never {finder.describe()}", f"{what}, which `never` forbids{found}")


class _NothingShows(StepFailure):
    def __init__(self) -> None:
        super().__init__("no window shows")

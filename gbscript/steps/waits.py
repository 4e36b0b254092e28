"""The steps that wait for a target, look for one, and watch for one."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field, model_validator

from gbscript.errors import WindowGone
from gbscript.geometry import WindowImage
from gbscript.language.values import Matches
from gbscript.step_api.arguments import Duration, OutputPath, Steps
from gbscript.step_api.base import Step, Waiting
from gbscript.step_api.context import Context
from gbscript.targets.arguments import KINDS, Target, named_targets, prepare_targets
from gbscript.targets.lookout import Lookout
from gbscript.targets.polling import Poll
from gbscript.targets.screen_finder import MOST_FINDS
from gbscript.targets.wait import Find, RegionOutside, Sighting, await_any, capture_view, current_view, show_view

_DISMISSAL_SECONDS = 1.0
"""After a watch's steps, its target has this long to go before it counts as staying."""


class WaitFor(Target, Waiting):
    """Waits for a target, or for whichever of several comes first.

    Gives the fields of the find and, with `any`, the `name` of the target that won.
    """

    one_of = (*KINDS, "any")
    exclusive = (one_of,)

    any_: Annotated[dict[str, Target], Field(min_length=1)] | None = Field(None, alias="any")
    """Targets by name, all judged on the same frame. Of two that hold at once, the one written first wins."""
    stable: Duration = 0.0
    """How long the target must hold without a break. The default timeout grows by this much."""
    save: OutputPath | None = None
    """Keeps the very frame in which the target held."""

    @model_validator(mode="after")
    def _can_pass(self) -> WaitFor:
        if self.any_ and (stray := sorted(self.model_fields_set & set(Target.model_fields))):
            raise ValueError(f"{stray[0]} belongs inside each target of `any`")
        if "timeout" not in self.model_fields_set:
            self.timeout += self.stable
        elif self.stable > self.timeout:
            raise ValueError("stable is longer than the timeout, so the wait could never pass")
        return self

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx, arguments, *named_targets(arguments.get("any")))

    def run(self, ctx: Context) -> dict[str, Any]:
        finders = {name: target.finder(ctx) for name, target in (self.any_ or {"": self}).items()}
        name, fields = await_any(ctx, finders, self.timeout, self.stable, self.save)
        if not self.any_:
            return fields
        ctx.note(f"{name} came first: {finders[name].describe()}")
        return fields | {"name": name}


class Look(Target, Step):
    """Looks for a target once, and passes whether or not it is there.

    Gives every match in reading order, each with the fields of a find. The list has the fields of its first match.
    With `gone`, the list has one empty match if the thing is not there.
    """

    keeps_frame = True

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx, arguments)

    def run(self, ctx: Context) -> Matches:
        finder = self.finder(ctx)
        if finder.lag and not ctx.reactions.steering:
            ctx.sleep(finder.lag)
        try:
            view = current_view(ctx) if finder.needs_view else None
        except WindowGone as gone:
            ctx.warn(f"look found nothing, because {gone.message}")
            return Matches()
        sighting = finder.look(finder.vetted(view), Poll(ctx, math.inf, None).keep_going, every=True)
        if view:
            show_view(ctx, view, finder.marks(sighting))
        if len(sighting.finds) == MOST_FINDS:
            ctx.warn(f"look stopped at {MOST_FINDS} matches of {finder.wanted}")
        if sighting.doubt and not sighting.finds:
            ctx.warn(f"look could not tell whether {finder.wanted} is there: {sighting.doubt}")
        if not finder.holds(sighting):
            ctx.note("it is still there" if self.gone and sighting.finds else "nothing found")
            return Matches()
        fields = finder.accept(sighting)
        ctx.note("it is gone" if self.gone else f"{len(sighting.finds)} found")
        return Matches([fields] if self.gone else [find.fields for find in _in_reading_order(sighting.finds)])


def _in_reading_order(finds: list[Find]) -> Iterable[Find]:
    """Sorts finds into rows from the top, and each row from the left. A find joins a row if its centre lies in it."""
    placed = sorted(((find.box, find) for find in finds if find.box), key=lambda pair: pair[0].centre[1])
    keyed, row, bottom = [], 0, -math.inf
    for box, find in placed:
        if box.centre[1] >= bottom:
            row, bottom = row + 1, box.y + box.h
        keyed.append(((row, box.x), find))
    return [find for _, find in sorted(keyed, key=lambda pair: pair[0])] or finds


class Watch(Step):
    """Runs steps, and deals with an interruption whenever one comes.

    The watch looks between steps, during waits and after its last step, and never inside a timeline. Gives `times`:
    how often `do` ran.
    """

    loops = True

    when: Target
    """The interruption."""
    do: Steps
    """What deals with the interruption. Afterwards the current window is what it was before."""
    steps: Steps
    """The steps to watch over."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx, arguments.get("when"))

    def run(self, ctx: Context) -> dict[str, Any]:
        finder = self.when.finder(ctx)
        with contextlib.closing(Lookout(ctx, finder)) as lookout:
            watcher = _Watcher(ctx, lookout, self.do)
            with ctx.reactions.watching(watcher.run_if_needed):
                try:
                    ctx.run_steps(self.steps)
                    ctx.reactions.run_watches(at_once=True)  # for what came during the last step
                finally:
                    ctx.note(f"dealt with {finder.describe()} {watcher.times} time{'s' * (watcher.times != 1)}")
        return {"times": watcher.times}


class _Watcher:
    """An open watch."""

    def __init__(self, ctx: Context, lookout: Lookout, do: Steps) -> None:
        self.times = 0
        self._ctx, self._lookout, self._firing = ctx, lookout, ctx.bind_steps(do, "when")
        self._staying_until: float | None = None
        """Set while the target has stayed in spite of `do`, which then does not run again before this instant."""

    def run_if_needed(self, at_once: bool) -> bool:
        ctx, finder = self._ctx, self._lookout.finder
        if self._staying_until is not None and ctx.clock.now() < self._staying_until:
            return False
        # A reading from the thread is old by the time it comes, so the frame of the moment has the last word.
        if not (at_once or self._seen(self._lookout.look_if_due)):
            return False
        if not (sighting := self._seen(self._lookout.look_now)):
            self._staying_until = None
            return False
        self.times += 1
        finder.accept(sighting)
        with self._firing(f"{finder.describe()} (time {self.times})") as run_do:
            if sighting.view:
                show_view(ctx, sighting.view, finder.marks(sighting))
            with ctx.reactions.steering_paused(), ctx.desktop.keeping_current():
                run_do()
        if finder.forget() or self._goes():
            self._staying_until = None
        else:
            self._staying_until = ctx.clock.now() + _DISMISSAL_SECONDS
        self._lookout.postpone(0)
        return True

    def _goes(self) -> bool:
        """Waits for the target to go, so that a program that is slow to redraw is not answered twice."""
        patience = _DISMISSAL_SECONDS if self._staying_until is None else 0
        return any(not self._seen(self._lookout.look_now) for _ in Poll(self._ctx, patience, None))

    def _seen(self, look: Callable[[Callable[[], WindowImage]], Sighting | None]) -> Sighting | None:
        try:
            return look(lambda: capture_view(self._ctx))
        except WindowGone:
            return None
        except RegionOutside as outside:  # the region may be meant for another of the script's windows
            self._ctx.warn(f"a watch could not look: {outside.message}")
            return None

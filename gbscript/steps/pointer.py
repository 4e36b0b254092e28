"""The steps that move the pointer and click. In a timeline, their targets are found before it begins."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from gbscript.step_api.arguments import Duration, Point
from gbscript.step_api.base import Arguments, Timeable, Waiting
from gbscript.step_api.context import Context
from gbscript.steps.gestures import Button, Count, relative_moves
from gbscript.targets.arguments import VISIBLE_KINDS, VisibleTarget, prepare_targets
from gbscript.targets.wait import await_target
from gbscript.timeline.events import BUTTONS, DEFAULT_HOLD, Event, button_press


class _AtPoint(Arguments):
    point: Point | None = None
    """`[x, y]` in the window, or the result of a find."""


class _Aimed(VisibleTarget, _AtPoint, Timeable, Waiting):
    one_of: ClassVar[tuple[str, ...]] = ()
    exclusive: ClassVar[tuple[tuple[str, ...], ...]] = (("point", *VISIBLE_KINDS),)

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        if any(kind in arguments for kind in VISIBLE_KINDS):
            prepare_targets(ctx, arguments)

    def must_look(self) -> bool:
        return self.point is None and any(getattr(self, kind) for kind in VISIBLE_KINDS)

    def aim(self, ctx: Context) -> None:
        found = await_target(ctx, self.finder(ctx), self.timeout)
        self.point = found["x"], found["y"]

    def events(self) -> list[Event]:
        return [Event(0, "move", point=self.point)] if self.point else []


class Move(_Aimed):
    """Moves the pointer to a point or a target, or by a distance."""

    one_of = ("point", *VISIBLE_KINDS, "by")
    exclusive = (one_of, ("point", *VISIBLE_KINDS, "duration"))

    by: Point | None = None
    """`[dx, dy]` from wherever the pointer is, as a mouse reports motion. For games that grab the pointer."""
    duration: Duration = 0.0
    """How long the motion `by` takes."""

    def events(self) -> list[Event]:
        return relative_moves(self.by, self.duration) if self.by else super().events()


class Click(_Aimed):
    """Clicks a point or a target or, with neither, where the pointer is.

    The step waits for its target. In a timeline, the target is found before the timeline begins.
    """

    button: Button = "left"
    """Which button."""
    count: Count = 1
    """2 for a double click."""
    hold: Duration = DEFAULT_HOLD
    """How long the button stays down."""

    def events(self) -> list[Event]:
        starts = (click * 2 * self.hold for click in range(self.count))
        return super().events() + [e for at in starts for e in button_press(BUTTONS[self.button], at, self.hold)]

"""Dragging, scrolling and relative motion."""

from __future__ import annotations

import itertools
from typing import Annotated, Literal

from pydantic import Field

from gbscript.step_api.arguments import Duration, Point
from gbscript.step_api.base import Timeable
from gbscript.timeline.events import BUTTONS, DEFAULT_HOLD, WHEEL, Event, button_press

Button = Literal["left", "middle", "right", "back", "forward"]
Count = Annotated[int, Field(ge=1, le=1000)]
_MOTION_STEP = 0.01
"""Seconds from one motion to the next, about as a mouse reports them."""
_DRAG_THRESHOLD = 4
"""Pixels within which toolkits take a drag for a click."""

Waypoint = tuple[float, tuple[int, int]]
"""Seconds and pixels from the start of a motion."""


def _share_of(distance: tuple[int, int], duration: float, share: float) -> Waypoint:
    return duration * share, (round(distance[0] * share), round(distance[1] * share))


def _line(distance: tuple[int, int], duration: float, least_steps: int = 1) -> list[Waypoint]:
    """Returns even steps along a straight line, each at least a pixel long, without the starting point."""
    count = max(least_steps, min(round(duration / _MOTION_STEP), max(map(abs, distance))))
    return [_share_of(distance, duration, step / count) for step in range(1, count + 1)]


def relative_moves(distance: tuple[int, int], duration: float) -> list[Event]:
    """Returns relative motions that add up to exactly `distance`."""
    path = itertools.pairwise([(0.0, (0, 0)), *_line(distance, duration)])
    return [Event(at, "move", by=(x - last_x, y - last_y)) for (_, (last_x, last_y)), (at, (x, y)) in path]


class Drag(Timeable):
    """Presses a button at one point, moves in a straight line, and lets go at another."""

    from_: Point = Field(alias="from")
    """Where it starts."""
    to: Point
    """Where it ends."""
    duration: Duration = 0.3
    """How long the motion takes."""
    button: Button = "left"
    """Which button."""

    def events(self) -> list[Event]:
        (x, y), (end_x, end_y) = self.from_, self.to
        distance = end_x - x, end_y - y
        path, length = _line(distance, self.duration), max(map(abs, distance))
        if length > max(_DRAG_THRESHOLD, len(path)):
            # A drag starts at one motion, enters its target at a later one, and is accepted at the one after that.
            path = _line(distance, self.duration, least_steps=2)
            path.insert(-1, _share_of(distance, self.duration, 1 - 1 / length))
        moves = [Event(at, "move", point=(x + dx, y + dy)) for at, (dx, dy) in [(0, (0, 0)), *path]]
        # A game that polls must see the pointer arrive before the button goes up.
        down, up = button_press(BUTTONS[self.button], 0, self.duration + DEFAULT_HOLD)
        # Drag and drop is a conversation: a program that lags behind ignores motion and the release until it is ready.
        for event in (*moves[1:][-2:], up):
            event.after_reaction = True
        return [moves[0], down, *moves[1:], up]


class Scroll(Timeable):
    """Turns the wheel."""

    direction: Literal["up", "down", "left", "right"] = "down"
    """Which way."""
    count: Count = 1
    """How many notches."""
    point: Point | None = None
    """Where; by default where the pointer is."""

    def events(self) -> list[Event]:
        events = [Event(0, "move", point=self.point)] if self.point else []
        for notch in range(self.count):
            events += button_press(WHEEL[self.direction], notch * 2 * _MOTION_STEP, hold=0)
        return events

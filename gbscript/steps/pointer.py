"""The pointer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from gbscript.steps import finding
from gbscript.steps.arguments import Duration, InputPath, Phrase, Point, Region
from gbscript.steps.base import Timeable, Waiting
from gbscript.steps.context import Context
from gbscript.timeline.events import BUTTONS, DEFAULT_HOLD, Event, button_press

Button = Literal["left", "middle", "right"]
Count = Annotated[int, Field(ge=1, le=1000)]
_WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
_MOTION_STEP = 0.01


class _Aimed(Timeable, Waiting):
    exclusive = (("point", "text", "image"),)

    point: Point | None = None
    """`[x, y]` in the window, or the result of a find."""
    text: Phrase | None = None
    """Text to wait for and aim at. In a timeline, it is found before the timeline begins."""
    image: InputPath | None = None
    """A picture to wait for and aim at, likewise."""
    region: Region | None = None
    """Where to look for either."""
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.9
    """The least score that counts for a picture."""
    language: Phrase = "eng"
    """Tesseract's name for the text's language."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        if "text" in arguments:
            finding.prepare_ocr(ctx, arguments)
        if "image" in arguments:
            finding.prepare_image_search()

    def must_look(self) -> bool:
        return self.point is None and bool(self.text or self.image)

    def aim(self, ctx: Context) -> None:
        watching = finding.watch(ctx, self.timeout, self.region)
        if self.image:
            found = finding.find_image(ctx, self.image, watching, self.threshold)
        else:
            found = finding.find_text(ctx, self.text or "", watching, self.language)
        self.point = found["x"], found["y"]

    def events(self) -> list[Event]:
        return [Event(0, "move", point=self.point)] if self.point else []


class Move(_Aimed):
    """Moves the pointer to a point, a text or a picture."""

    one_of = ("point", "text", "image")


class Click(_Aimed):
    """Clicks a point, a text or a picture or, with none of them, where the pointer is."""

    button: Button = "left"
    """Which button."""
    count: Count = 1
    """2 for a double click."""
    hold: Duration = DEFAULT_HOLD
    """How long the button stays down."""

    def events(self) -> list[Event]:
        starts = (click * 2 * self.hold for click in range(self.count))
        return super().events() + [e for at in starts for e in button_press(BUTTONS[self.button], at, self.hold)]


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
        count = max(1, min(round(self.duration / _MOTION_STEP), max(abs(end_x - x), abs(end_y - y))))
        moves = [
            Event(
                self.duration * share,
                "move",
                point=(round(x + (end_x - x) * share), round(y + (end_y - y) * share)),
            )
            for share in (step / count for step in range(count + 1))
        ]
        # A game that polls must see the pointer arrive before the button goes up.
        down, up = button_press(BUTTONS[self.button], 0, self.duration + DEFAULT_HOLD)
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
            events += button_press(_WHEEL[self.direction], notch * 2 * _MOTION_STEP, hold=0)
        return events

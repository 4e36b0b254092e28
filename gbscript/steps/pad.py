"""The gamepads."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field, model_validator

from gbscript.errors import InvalidInput
from gbscript.language.values import as_text, brief
from gbscript.pads.layout import ANALOG, MOST_PADS, button_name, pad_name
from gbscript.step_api.arguments import Duration, Kind, Places
from gbscript.step_api.base import Timeable
from gbscript.timeline.events import DEFAULT_HOLD, Event, key_press


def _buttons(value: Any, _: object) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.strip().lower().removeprefix("pad:") for name in as_text(value).split("+")))
    for name in names:
        button_name(0, name)
    return names


def _index(value: Any, places: Places | None) -> int:
    if as_text(value) not in map(str, range(MOST_PADS)):
        raise InvalidInput(f"a gamepad's index is a whole number from 0 to {MOST_PADS - 1}, not {brief(value)}")
    if places:
        places.devices.require_pad(int(value))
    return int(value)


Buttons = Annotated[tuple[str, ...], Kind("button", _buttons)]
Index = Annotated[int, Kind("whole number", _index), Field(validate_default=True)]
Stick = Annotated[list[Annotated[float, Field(ge=-1, le=1)]], Field(min_length=2, max_length=2)]
Trigger = Annotated[float, Field(ge=0, le=1)]


class Pad(Timeable):
    """Presses a button of a gamepad, or moves its sticks and triggers, which stay until they are set again."""

    one_of = ("button", *ANALOG)

    button: Buttons | None = None
    """A button by SDL's name, such as `a`, `start` or `dpup`, or several, as in `a+b`."""
    hold: Duration = DEFAULT_HOLD
    """How long the button stays down."""
    left_stick: Stick | None = None
    """`[x, y]`, each from -1 to 1. `[1, 0]` is right, and `[0, -1]` is up."""
    right_stick: Stick | None = None
    """The same for the right stick."""
    left_trigger: Trigger | None = None
    """From 0, at rest, to 1."""
    right_trigger: Trigger | None = None
    """The same for the right trigger."""
    index: Index = 0
    """Which pad, counted from 0."""

    @model_validator(mode="after")
    def _holds_a_button(self) -> Pad:
        if "hold" in self.model_fields_set and "button" not in self.model_fields_set:
            raise ValueError("hold goes with button; a stick or a trigger stays until it is set again")
        return self

    def events(self) -> list[Event]:
        levels = {name: level for name in ANALOG if (level := getattr(self, name)) is not None}
        moves = [
            Event(0, "axis", pad_name(self.index, name), levels=tuple(level) if isinstance(level, list) else (level,))
            for name, level in levels.items()
        ]
        return moves + key_press([pad_name(self.index, name) for name in self.button or ()], hold=self.hold)

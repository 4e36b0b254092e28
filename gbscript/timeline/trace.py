"""The inputs that were sent, in a form that does not depend on the steps that sent them."""

from __future__ import annotations

from typing import Any, NamedTuple

from gbscript.errors import InvalidInput
from gbscript.pads.layout import ANALOG, split_name
from gbscript.timeline.events import BUTTONS, WHEEL, Event

_BUTTON_NUMBERS = BUTTONS | {f"wheel_{direction}": number for direction, number in WHEEL.items()}
BUTTON_NAMES = {number: name for name, number in _BUTTON_NUMBERS.items()}


class Input(NamedTuple):
    """One change of one control.

    | `device` | `control` | `value` |
    |---|---|---|
    | `key` | a key's name, or that of a gamepad's button: `pad:a` | whether it is down |
    | `text` | the key of a character that is typed, whatever Caps Lock says | whether it is down |
    | `button` | `left`, `right`, `wheel_up` and so on | whether it is down |
    | `pointer` | `to` a point of the current window, or `by` a distance | `(x, y)` |
    | `axis` | a stick or a trigger: `pad:left_stick`, `pad1:right_trigger` | `(x, y)` or `(level,)` |
    """

    at: float
    """Seconds of the world's time, in whole microseconds."""
    device: str
    control: str
    value: Any


Trace = tuple[Input, ...]


def input_of(event: Event, at: float) -> Input:
    """Returns the input that an event is, when it is sent at `at`."""
    at, down = round(at, 6), event.action.endswith("_down")
    if event.key and event.levels:
        return Input(at, "axis", event.key, event.levels)
    if event.key:
        return Input(at, "text" if event.typed else "key", event.key, down)
    if event.button:
        return Input(at, "button", BUTTON_NAMES.get(event.button, str(event.button)), down)
    return Input(at, "pointer", "by" if event.by else "to", event.by or event.point)


def event_of(input_: Input) -> Event:
    at, device, control, value = input_
    way = "down" if value else "up"
    if device in ("key", "text"):
        return Event(at, f"key_{way}", control, typed=device == "text")
    if device == "button" and (control in _BUTTON_NUMBERS or control.isdigit()):
        return Event(at, f"button_{way}", button=_BUTTON_NUMBERS.get(control) or int(control))
    if device == "axis" and (split_name(control) or (0, ""))[1] in ANALOG:
        return Event(at, "axis", control, levels=tuple(value))
    if device == "pointer" and control in ("to", "by"):
        place = int(value[0]), int(value[1])
        return Event(at, "move", point=place) if control == "to" else Event(at, "move", by=place)
    raise InvalidInput(f"there is no input '{control}' on a device '{device}'")

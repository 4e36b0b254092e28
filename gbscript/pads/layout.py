"""The controls of an Xbox 360 pad, and their names in scripts, events and traces: `pad:a`, `pad1:left_stick`."""

from __future__ import annotations

import re

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import did_you_mean

MOST_PADS = 4
FACE_BUTTONS = (
    "a",
    "b",
    "x",
    "y",
    "leftshoulder",
    "rightshoulder",
    "back",
    "start",
    "guide",
    "leftstick",
    "rightstick",
)
AXES = ("leftx", "lefty", "lefttrigger", "rightx", "righty", "righttrigger", "hatx", "haty")
CHANNELS = (*FACE_BUTTONS, *AXES)
"""What a program reads of a pad, in the order of Linux's joystick interface. preload/pads.h repeats it."""
_WAYS = {"left": ("x", -1), "right": ("x", 1), "up": ("y", -1), "down": ("y", 1)}
BUTTONS = {
    **{name: (name, 1) for name in (*FACE_BUTTONS, "lefttrigger", "righttrigger")},
    **{
        prefix + way: (part + axis, sign)
        for prefix, part in (("dp", "hat"), ("leftstick_", "left"), ("rightstick_", "right"))
        for way, (axis, sign) in _WAYS.items()
    },
}
"""What can be held like a key, each with the channel that it pushes to the end, and the direction."""
ANALOG = {
    "left_stick": ("leftx", "lefty"),
    "right_stick": ("rightx", "righty"),
    "left_trigger": ("lefttrigger",),
    "right_trigger": ("righttrigger",),
}
"""What stays where it is put, each with its channels."""
_NAME = re.compile(r"pad([0-9]?):(.*)", re.IGNORECASE)


def pad_name(index: int, control: str) -> str:
    return f"pad{index or ''}:{control}"


def split_name(name: str) -> tuple[int, str] | None:
    """Returns the index of the pad and its control, or None if the name is not that of a pad's control."""
    return (int(match[1] or 0), match[2].lower()) if (match := _NAME.fullmatch(name)) else None


def button_name(index: int, button: str) -> str:
    """Returns the name of a button as a key, or raises if there is no such button."""
    if index >= MOST_PADS:
        raise InvalidInput(f"there can be no gamepad {index}", f"there are at most {MOST_PADS}, counted from 0")
    if button not in BUTTONS:
        hint = did_you_mean(button, BUTTONS) or f"its buttons are {', '.join(BUTTONS)}"
        raise InvalidInput(f"a gamepad has no button '{button}'", hint)
    return pad_name(index, button)

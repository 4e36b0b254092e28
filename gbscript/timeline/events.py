"""What a timeline is made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gbscript.language.diagnostics import Position

DEFAULT_HOLD = 0.04
"""Longer than a frame at 30 fps, so that a game that polls the keyboard sees the key."""
LONG_PAST = 0.1
"""Seconds after its moment at which an event is skipped rather than sent."""
BUTTONS = {"left": 1, "middle": 2, "right": 3, "back": 8, "forward": 9}
WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
RELEASES = ("key_up", "button_up")
INPUTS = ("key_down", "button_down", "move", "axis", *RELEASES)


@dataclass(slots=True, eq=False)
class Event:
    """What is to happen at a moment. What came of it is in the `outcomes` of its playback."""

    at: float
    """Seconds from time zero."""
    action: str
    key: str | None = None
    """A key, or a control of a gamepad."""
    button: int | None = None
    point: tuple[int, int] | None = None
    """Relative to the current window."""
    release: Event | None = None
    """For a key or button going down, the event that lets it go."""
    typed: bool = False
    """Part of a text, which must come out as written whatever Caps Lock says."""
    secret: bool = False
    by: tuple[int, int] | None = None
    """For a move with no point, the distance from wherever the pointer is."""
    levels: tuple[float, ...] = ()
    """Where a stick or a trigger is put."""
    after_reaction: bool = False
    """Outside a timeline, the event waits until the program has reacted to the events before it."""
    details: dict[str, Any] | None = None
    position: Position | None = None

    def describe(self) -> dict[str, Any]:
        """Returns the event as plans and records show it."""
        shown: dict[str, Any] = {"at_ms": milliseconds(self.at), "action": self.action}
        if self.key is not None:
            shown["key"] = "***" if self.secret else self.key
        if self.button is not None:
            shown["button"] = self.button
        if self.point is not None:
            shown["x"], shown["y"] = self.point
        if self.by is not None:
            shown["dx"], shown["dy"] = self.by
        if self.levels:
            shown["to"] = list(self.levels)
        if self.details:
            shown.update(self.details)
        if self.position:
            shown["line"] = self.position.line
        return shown


@dataclass(slots=True, eq=False, kw_only=True)
class Task(Event):
    """An event that is no input, such as a screenshot. The runtime calls `run` with the context when it is due."""

    run: Callable[[Any], None]


@dataclass(slots=True, eq=False, kw_only=True)
class Check(Task):
    """A task that can fail. It is recorded as a step of its own, and a timeline that skips it fails."""


def milliseconds(seconds: float) -> float:
    rounded = round(seconds * 1000, 3)
    return int(rounded) if rounded.is_integer() else rounded


def key_press(keys: Sequence[str], at: float = 0.0, hold: float = DEFAULT_HOLD) -> list[Event]:
    """Returns the events of a key or a chord: down in order, and up in reverse."""
    ups = [Event(at + hold, "key_up", key) for key in keys]
    return [Event(at, "key_down", up.key, release=up) for up in ups] + ups[::-1]


def button_press(button: int, at: float = 0.0, hold: float = DEFAULT_HOLD) -> list[Event]:
    up = Event(at + hold, "button_up", button=button)
    return [Event(at, "button_down", button=button, release=up), up]

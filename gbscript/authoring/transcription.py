"""From recorded input to the timed steps that play it again."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gbscript.errors import InvalidInput
from gbscript.runtime.script_writer import step_line
from gbscript.timeline.events import BUTTONS
from gbscript.x11.keysyms import name_of, parse_chord

if TYPE_CHECKING:
    from gbscript.x11.recording import Input

_LONGEST_LEAD_IN_MS = 1000
_MOTION_EVERY_MS = 50
_REST_MS = 25
"""A pointer that stays this long has come to rest, and that point is kept."""
_BEND_PX = 3
_CHORD_MS = 2
"""Keys this close together, both down and up, make one step."""
_TIE_MS = 0.01
"""The server's clock counts whole milliseconds. Events that share one are set this far apart, to keep their order."""
_MODIFIERS = {"Control_L": "ctrl", "Shift_L": "shift", "Alt_L": "alt", "Super_L": "super", "ISO_Level3_Shift": "altgr"}
_SHORT_NAMES = _MODIFIERS | {"Return": "enter", "Escape": "esc", "+": "plus"}
_BUTTON_NAMES = {number: name for name, number in BUTTONS.items()}
_WHEEL = {4: "up", 5: "down", 6: "left", 7: "right"}


@dataclass
class _Gesture:
    """A move, or keys or a button from down to up."""

    first: Input
    began: float
    ended: float
    keys: list[str] = field(default_factory=list)
    places: tuple[int, int] = (0, 0)
    """Where its last press and its first release stand among all events."""


@dataclass
class Transcription:
    steps: list[str]
    left_out: list[str]
    """The keys and buttons that no step can press."""


def transcribe(inputs: Sequence[Input]) -> Transcription:
    ordered = sorted(inputs, key=lambda event: event.ms)
    left_out = {_description(event) for event in ordered if not _playable(event)}
    gestures = _gestures(list(_thinned([event for event in ordered if _playable(event)])))
    return Transcription(list(_steps(_with_chords(gestures))), sorted(left_out))


def _key_name(keysym: int) -> str | None:
    name = name_of(keysym) or ""
    try:
        parse_chord(name)
    except InvalidInput:
        return None
    return _SHORT_NAMES.get(name, name)


def _playable(event: Input) -> bool:
    if event.action.startswith("key"):
        return _key_name(event.keysym) is not None
    return event.action == "move" or event.code in _BUTTON_NAMES or event.code in _WHEEL


def _description(event: Input) -> str:
    return f"{'keycode' if event.action.startswith('key') else 'button'} {event.code}"


def _thinned(inputs: list[Input]) -> Iterator[Input]:
    """Keeps of the pointer's motion its rests, its bends, and a point now and then in between."""
    kept: Input | None = None
    passed: list[Input] = []
    for event, following in itertools.zip_longest(inputs, inputs[1:]):
        if event.action != "move":
            yield event
        elif following and following.action == "button_down" and following.ms - event.ms <= _CHORD_MS:
            kept, passed = event, []  # the click's own point says it
        elif kept and following and _passes_through(kept, [*passed, event], following):
            passed.append(event)
        else:
            kept, passed = event, []
            yield event


def _passes_through(start: Input, passed: list[Input], end: Input) -> bool:
    """Returns whether the pointer goes from start to end soon, straight, and with no rest at the last of `passed`."""
    if end.action != "move" or end.ms - passed[-1].ms >= _REST_MS or passed[-1].ms - start.ms >= _MOTION_EVERY_MS:
        return False
    return all(_distance(event.point, start.point, end.point) <= _BEND_PX for event in passed)


def _distance(point: tuple[int, int], start: tuple[int, int], end: tuple[int, int]) -> float:
    """Returns the distance from a point to the segment between two others."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    along = ((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy or 1)
    share = min(1, max(0, along))
    return math.dist(point, (start[0] + share * dx, start[1] + share * dy))


def _gestures(inputs: list[Input]) -> list[_Gesture]:
    gestures: list[_Gesture] = []
    held: dict[tuple[str, int], _Gesture] = {}
    skipped = max(0, inputs[0].ms - _LONGEST_LEAD_IN_MS) if inputs else 0
    now = -math.inf
    for place, event in enumerate(inputs):
        now = max(event.ms - skipped, now + _TIE_MS)
        device, _, way = event.action.partition("_")
        if way == "up":
            gesture = held.pop((device, event.code))
            gesture.ended, gesture.places = now, (gesture.places[0], place)
        else:
            keys = [_key_name(event.keysym) or ""] if device == "key" else []
            gestures.append(_Gesture(event, now, now, keys, (place, place)))
            if way == "down":
                held[device, event.code] = gestures[-1]
    for gesture in held.values():  # the server went away under them
        gesture.ended = now
    return gestures


def _with_chords(gestures: list[_Gesture]) -> list[_Gesture]:
    """Merges into chords the keys that went down in order and up in reverse, as a chord's keys do."""
    merged: list[_Gesture] = []
    for inner in gestures:
        outer = merged[-1] if merged else inner
        nested = outer.keys and inner.keys and inner.places == (outer.places[0] + 1, outer.places[1] - 1)
        if nested and max(inner.began - outer.began, outer.ended - inner.ended) < _CHORD_MS + 0.5:
            outer.keys, outer.places = outer.keys + inner.keys, inner.places
        else:
            merged.append(inner)
    return merged


def _steps(gestures: list[_Gesture]) -> Iterator[str]:
    modifiers: list[_Gesture] = []
    for gesture in gestures:
        modifiers = [held for held in modifiers if held.ended > gesture.began]
        name, arguments = _step(gesture)
        line = step_line(name, {"at": _duration(gesture.began)} | arguments)
        if gesture.keys and set(gesture.keys) <= set(_MODIFIERS.values()):
            modifiers.append(gesture)
        elif modifiers and name != "move":
            # A hand presses a chord's keys one after another, and each keeps its own moment.
            line += "  # " + "+".join(key for part in (*modifiers, gesture) for key in part.keys or [name])
        yield line


def _step(gesture: _Gesture) -> tuple[str, dict[str, Any]]:
    first, hold = gesture.first, {"hold": _duration(gesture.ended - gesture.began)}
    if gesture.keys:
        return "press_at", {"key": "+".join(gesture.keys)} | hold
    if first.action == "move":
        return "move", {"point": first.point}
    if first.code in _WHEEL:
        return "scroll", {"direction": _WHEEL[first.code], "point": first.point}
    button = {} if first.code == BUTTONS["left"] else {"button": _BUTTON_NAMES[first.code]}
    return "click", {"point": first.point, **button, **hold}


def _duration(ms: float) -> str:
    return f"{ms:.2f}".rstrip("0").rstrip(".") + "ms"

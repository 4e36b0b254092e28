"""From recorded input to the timed steps that play it again."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gbscript.errors import InvalidInput
from gbscript.results.record import Entry
from gbscript.runtime.script_writer import actions_of, joined_actions, step_line, timeline_of
from gbscript.timeline import trace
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


@dataclass
class Transcription:
    steps: list[str]
    left_out: list[str]
    """The keys and buttons that no step can press."""


def transcribe(inputs: Sequence[Input]) -> Transcription:
    ordered = sorted(inputs, key=lambda event: event.ms)
    left_out = {_description(event) for event in ordered if not _playable(event)}
    sent = list(_trace(list(_thinned([event for event in ordered if _playable(event)]))))
    actions = joined_actions(actions_of(sent, sent[-1].at if sent else 0))
    return Transcription(list(_lines(_with_chords(actions))), sorted(left_out))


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
    return event.action == "move" or event.code in trace.BUTTON_NAMES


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


def _trace(inputs: list[Input]) -> Iterator[trace.Input]:
    """Yields the inputs with a short lead-in, each at a moment of its own. A click has a move to its point."""
    skipped = max(0, inputs[0].ms - _LONGEST_LEAD_IN_MS) if inputs else 0
    now = -math.inf
    for event in inputs:
        now = max(event.ms - skipped, now + _TIE_MS)
        device, _, way = event.action.partition("_")
        if event.action in ("move", "button_down"):
            yield trace.Input(now / 1000, "pointer", "to", event.point)
        if way:
            control = _key_name(event.keysym) or "" if device == "key" else trace.BUTTON_NAMES[event.code]
            yield trace.Input(now / 1000, device, control, way == "down")


def _with_chords(actions: list[Entry]) -> list[Entry]:
    """Merges into chords the keys that went down in order and up in reverse, with nothing in between."""
    moments = sorted({action[end] for action in actions for end in ("at_ms", "end_ms")})
    following = dict(itertools.pairwise(moments))
    merged = actions[:1]
    for outer, inner in itertools.pairwise(actions):
        chord = merged[-1]
        nested = following.get(outer["at_ms"]) == inner["at_ms"] and following.get(inner["end_ms"]) == outer["end_ms"]
        close = max(inner["at_ms"] - chord["at_ms"], chord["end_ms"] - inner["end_ms"]) < _CHORD_MS + 0.5
        if nested and close and outer["step"] == inner["step"] == "press_at":
            merged[-1] = chord | {"arguments": {"key": f"{chord['arguments']['key']}+{inner['arguments']['key']}"}}
        else:
            merged.append(inner)
    return merged


def _lines(actions: list[Entry]) -> Iterator[str]:
    """Yields each action's step. A hand presses a chord's keys one after another, so a comment names the chord."""
    modifiers: list[Entry] = []
    for action in actions:
        modifiers = [held for held in modifiers if held["end_ms"] > action["at_ms"]]
        line = step_line(*next(timeline_of([action], 0, action["end_ms"])))
        key = action["arguments"].get("key", action["step"])
        if set(key.split("+")) <= set(_MODIFIERS.values()):
            modifiers.append(action)
        elif modifiers and key != "move":
            line += "  # " + "+".join([*(held["arguments"]["key"] for held in modifiers), key])
        yield line

"""A failed run's last frames, each with the inputs that followed it."""

from __future__ import annotations

import bisect
from typing import NamedTuple

from gbscript.report.rolls import input_in_words
from gbscript.results.record import Entry


class Sent(NamedTuple):
    at_ms: float
    what: str
    line: int | None


class Moment(NamedTuple):
    frame: Entry
    """With the pointer's way as a path."""
    held: list[str]
    """What was down when the frame was taken."""
    inputs: list[Sent]


def sent_inputs(inputs: list[Entry]) -> list[Sent]:
    """Returns the inputs in words. Of moves that follow each other, only the last is kept."""
    following = [*inputs[1:], {"action": None}]
    return [
        Sent(row["at_ms"], input_in_words(row), row.get("line"))
        for row, after in zip(inputs, following, strict=False)
        if not row["action"] == after["action"] == "move"
    ]


def moments_of(last_seconds: Entry) -> list[Moment]:
    frames, inputs = last_seconds["frames"], last_seconds["inputs"]
    cuts = [bisect.bisect_left(inputs, frame["at_ms"], key=lambda row: row["at_ms"]) for frame in frames]
    moments = []
    for frame, first, end in zip(frames, cuts, [*cuts[1:], len(inputs)], strict=False):
        down = {input_in_words(row).rpartition(" ")[0]: row["action"].endswith("_down") for row in inputs[:first]}
        way = [[row["x"] / frame["stride"], row["y"] / frame["stride"]] for row in inputs[first:end] if "x" in row]
        marked = frame | {"paths": [{"label": "pointer", "points": way}]}
        moments.append(Moment(marked, [name for name in down if down[name]], sent_inputs(inputs[first:end])))
    return moments

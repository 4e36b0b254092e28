"""A recorded timeline as a piano roll, with a row for each key, and as a histogram of lateness."""

from __future__ import annotations

import bisect
import itertools
import re
from collections import Counter, defaultdict, deque
from typing import Any, NamedTuple

from gbscript.results.record import Entry
from gbscript.timeline.events import BUTTONS, INPUTS, RELEASES

_MOST_ROWS = 40
_BIN_EDGES_MS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
_BUTTON_NAMES = {number: f"{name} button" for name, number in BUTTONS.items()}


class RollEntry(NamedTuple):
    """A press with its release, or any other event. The page gets each entry as an array."""

    at_ms: float
    late_ms: float | str
    """For an event that was not sent, the reason: "skipped" or "cancelled"."""
    line: int | None
    held_ms: float = 0
    release_late_ms: float | str | None = None


def _lateness(event: Entry) -> float | str:
    if event["sent_ms"] is None:
        return "skipped" if event.get("skipped") else "cancelled"
    return round(float(event["sent_ms"] - event["at_ms"]), 3)


def _row_name(event: Entry) -> str:
    if event["action"] in ("button_down", "button_up"):
        return _BUTTON_NAMES.get(event["button"], f"button {event['button']}")
    return str(event["key"] if event["action"] in ("key_down", "key_up", "axis") else event["action"])


def _detail(event: Entry) -> str:
    """Returns what the table of inputs says of an event beyond the name of its row."""
    if "x" in event:
        return f" to {event['x']}, {event['y']}"
    if "dx" in event:
        return f" by {event['dx']}, {event['dy']}"
    if event["action"] == "axis":
        return f" to {', '.join(f'{level:g}' for level in event['to'])}"
    return " up" if event["action"] in RELEASES else ""


def input_in_words(event: Entry) -> str:
    return _row_name(event) + (_detail(event) or " down")


def _rows(events: list[Entry], end_ms: float) -> list[dict[str, Any]]:
    """Returns a row for each key. A row whose entries differ in more than time has their `names` too.

    A press with no release was held until `end_ms`.
    """
    rows: dict[str, list[tuple[RollEntry, str]]] = defaultdict(list)
    down: dict[str, deque[int]] = defaultdict(deque)
    tasks = set()
    for event in events:
        name = _row_name(event)
        row = rows[name]
        if event["action"] in RELEASES and down[name]:
            press, _ = row[index := down[name].popleft()]
            row[index] = RollEntry(*press[:3], round(event["at_ms"] - press.at_ms, 3), _lateness(event)), name
            continue
        if event["action"].endswith("_down"):
            down[name].append(len(row))
        elif event["action"] not in INPUTS:
            tasks.add(name)
        row.append((RollEntry(event["at_ms"], _lateness(event), event.get("line")), name + _detail(event)))
    for name, index in ((name, index) for name, indices in down.items() for index in indices):
        if isinstance((press := rows[name][index][0]).late_ms, float) and end_ms > press.at_ms:
            rows[name][index] = RollEntry(*press[:3], round(end_ms - press.at_ms, 3), 0.0), name
    if rare := sorted(rows, key=lambda name: -len(rows[name]))[_MOST_ROWS:]:
        rows["others"] = sorted(itertools.chain(*map(rows.pop, rare)), key=lambda named: named[0].at_ms)
    described = []
    for name in sorted(rows, key=lambda name: (name in tasks, name)):
        notes, names = map(list, zip(*rows[name], strict=True))
        described.append({"name": name, "input": name not in tasks, "notes": notes})
        if set(names) != {name}:
            described[-1]["names"] = names
    return described


def _histogram(events: list[Entry]) -> list[tuple[str, int]]:
    counts = [0] * (len(_BIN_EDGES_MS) + 1)
    for event in events:
        if event["action"] in INPUTS and isinstance(late := _lateness(event), float):
            counts[bisect.bisect_left(_BIN_EDGES_MS, late)] += 1
    return list(zip([*(f"≤{edge}" for edge in _BIN_EDGES_MS), f">{_BIN_EDGES_MS[-1]}"], counts, strict=True))


def describe_roll(timeline: Entry, end_ms: float = 0) -> Entry:
    """Returns a timeline's rows and histogram, and how many of its inputs were sent, skipped and never sent."""
    events = timeline["events"]
    outcomes = (_lateness(event) for event in events if event["action"] in INPUTS)
    counts = Counter(outcome if isinstance(outcome, str) else "sent" for outcome in outcomes)
    return {"timeline": timeline, "rows": _rows(events, end_ms), "histogram": _histogram(events), "counts": counts}


def describe_timelines(run: Entry, most: int) -> list[Entry]:
    """Returns the rolls of a run's first timelines, each with its name and the place of its time zero in the run."""
    steps = {step["index"]: step for step in run["steps"]}
    rolls = []
    for number, timeline in enumerate(run["timelines"][:most], 1):
        step = steps.get(timeline["step"])
        zero_ms = None if timeline["zero"] is None else (timeline["zero"] - run["started_monotonic"]) * 1000
        end_ms = step["start_ms"] + (step["duration_ms"] or 0) - zero_ms if step and zero_ms is not None else 0
        roll: Entry = describe_roll(timeline, end_ms) | {"step": step, "name": f"Timeline {number}", "zero_ms": zero_ms}
        if step:
            roll["name"] += f": {_step_name(step)}, line {step['line']}"
        shots = [event for event in timeline["events"] if "path" in event and event["sent_ms"] is not None]
        frames = [frame for frame in (step["frames"] if step else ()) if frame["role"] == "screenshot"]
        # The screenshots of a timeline are recorded in the order of their events.
        pairs = zip(frames, shots, strict=False)
        roll["planned_ms"] = {f["path"]: shot["at_ms"] for f, shot in pairs if shot["path"].endswith(f["path"])}
        rolls.append(roll)
    return rolls


def _step_name(step: Entry) -> str:
    """Returns a step's label or name. A run of timed steps is recorded as "timeline", and named by its first step."""
    written = re.match(r"\w+", step["source"][step["column"] - 1 :]) if step["name"] == "timeline" else None
    return str(step.get("label") or (written[0] if written else step["name"]))

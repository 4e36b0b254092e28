"""Writes traces and values as script text. Text stays text: neither YAML nor an expression reads anything into it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from gbscript.pads.layout import split_name
from gbscript.results.record import Entry
from gbscript.timeline.events import DEFAULT_HOLD, milliseconds
from gbscript.timeline.trace import Input

WrittenStep = tuple[str, Any]
"""A step's name and its arguments."""
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_.+/-]*|[0-9.]+m?s|[1-9][0-9]*x[0-9]+")
"""Words, durations and sizes."""
_KEYWORDS = {"true", "false", "null", "yes", "no", "on", "off"}
_ENDS_IN_MODIFIER = re.compile(r"(Shift|Control|Alt|Super|Meta)_[LR]$")


class Source(str):
    """Text whose `${...}` are meant as expressions."""


def literal(text: str) -> Source:
    return Source(text.replace("${", "$${"))


def to_yaml(value: Any) -> str:
    """Returns a number, a text, or a list or mapping of them, as one line of YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_yaml(Source(key))}: {to_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_yaml, value)) + "]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if not isinstance(value, str) or (_PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS):
        return str(value)
    return '"' + "".join(map(_escaped, value if isinstance(value, Source) else literal(value))) + '"'


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    return character if character.isprintable() else ascii(character)[1:-1]


def step_line(name: str, arguments: Any) -> str:
    return f"- {name}" if arguments == {} else f"- {name}: {to_yaml(arguments)}"


def script_text(heading: str, settings: Mapping[str, Any], steps: Iterable[WrittenStep]) -> str:
    """Returns a whole script, with one line for each top-level key and for each step."""
    lines = [f"# {line}" for line in heading.splitlines()]
    lines += [f"{key}: {to_yaml(value)}" for key, value in settings.items()]
    return "\n".join([*lines, "steps:" + ("".join(f"\n  {step_line(*step)}" for step in steps) or " []"), ""])


def steps_of(trace: Iterable[Input], origin: float, end: float) -> list[WrittenStep]:
    """Returns the timeline that sends these inputs again if it starts at the time `origin`. It lasts until `end`."""
    return list(timeline_of(actions_of(trace, end), milliseconds(origin), milliseconds(end)))


def actions_of(trace: Iterable[Input], end: float) -> list[Entry]:
    """Pairs each press with its release, or with `end`. An action has a `step`, `arguments`, `at_ms` and `end_ms`."""
    actions: list[Entry] = []
    down: dict[tuple[str, str], Entry] = {}
    for input_ in trace:
        control, at_ms = (input_.device, input_.control), milliseconds(input_.at)
        if (earlier := down.pop(control, None)) is not None:
            earlier["end_ms"] = at_ms
        if input_.value is not False:
            step, arguments = _step_of(input_)
            actions.append({"step": step, "arguments": arguments, "at_ms": at_ms, "end_ms": at_ms})
            if input_.value is True:
                down[control] = actions[-1]
    for action in down.values():
        action["end_ms"] = milliseconds(end)
    return actions


def _step_of(input_: Input) -> WrittenStep:
    """Returns the timed step that makes an input, without its moment and its hold."""
    _, device, control, value = input_
    if on_pad := split_name(control):
        index, name = on_pad
        what = {name: list(value) if len(value) > 1 else value[0]} if device == "axis" else {"button": name}
        return "pad", what | ({"index": index} if index else {})
    if device == "pointer":
        return "move", {"point" if control == "to" else "by": list(value)}
    if device == "button" and control.startswith("wheel_"):
        return "scroll", {"direction": control.removeprefix("wheel_")}
    if device == "button":
        return "click", {} if control == "left" else {"button": control}
    return ("type", {"text": control}) if device == "text" and len(control) == 1 else ("press_at", {"key": control})


def timeline_of(actions: Sequence[Entry], start_ms: float, end_ms: float) -> Iterator[WrittenStep]:
    """Yields actions as the steps of a timeline that lasts from one time to another."""
    last = start_ms
    for action in joined_actions(actions):
        step, at = action["step"], max(start_ms, action["at_ms"])
        until = max(at, min(action["end_ms"], end_ms))
        arguments, last = {"at": _duration(at - start_ms), **action["arguments"]}, max(last, until)
        held = step in ("press_at", "click") or (step == "pad" and "button" in arguments)
        if step == "type":
            arguments["interval"] = _duration(2 * (until - at))
        elif held and round(until - at, 3) != milliseconds(DEFAULT_HOLD):
            arguments["hold"] = _duration(until - at)
        yield step, arguments
    if round(end_ms - last, 3) > 0:
        yield "wait", {"at": _duration(end_ms - start_ms), "duration": "0s"}


def joined_actions(actions: Sequence[Entry]) -> list[Entry]:
    """Joins a move and the click at its point, and a modifier and its key, which then go up in the order they did."""
    joined: list[Entry] = []
    for action in actions:
        last: Entry = joined[-1] if joined and joined[-1]["at_ms"] == action["at_ms"] else {"step": None}
        steps = last["step"], action["step"]
        if steps in (("move", "click"), ("move", "scroll")) and "point" in last["arguments"]:
            joined[-1] = action | {"arguments": last["arguments"] | action["arguments"]}
        elif (
            steps == ("press_at", "press_at")
            and last["end_ms"] == action["end_ms"]
            and _ENDS_IN_MODIFIER.search(last["arguments"]["key"])
        ):
            joined[-1] = last | {"arguments": {"key": f"{last['arguments']['key']}+{action['arguments']['key']}"}}
        else:
            joined.append(action)
    return joined


def _duration(ms: float) -> str:
    return f"{ms:.3f}".rstrip("0").removesuffix(".") + "ms"

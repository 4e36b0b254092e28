"""Turns the actions in a run's record into a script that starts its programs and plays timelines."""

from __future__ import annotations

import re
import signal
from collections.abc import Iterator
from typing import Any

from gbscript.errors import InvalidInput
from gbscript.results.record import Entry
from gbscript.runtime.history import FILE_STEPS, GAME_STEPS
from gbscript.runtime.script_writer import Source, WrittenStep, literal, script_text, timeline_of

HEADING = "The inputs of an earlier run, each at the moment that it had there. Written by `gbscript replay`."
_USUAL_ENDS = (None, 0, -signal.SIGTERM, -signal.SIGKILL)
_UNTIMED = (*GAME_STEPS, *FILE_STEPS, "run")


def replay_script(record: Entry) -> str:
    """Returns the text of the script, with the run's clock, seed and display."""
    if "replay" not in record:
        reason = "it did not finish" if record["status"] == "running" else "it is from a release that kept no inputs"
        raise InvalidInput(f"this run cannot be replayed: {reason}", "run the script again, and replay that run")
    if reason := record["replay"].get("impossible"):
        raise InvalidInput(f"this run cannot be replayed: {reason}")
    settings = {"name": f"{record['name']}-replay", **record["replay"]["settings"]}
    steps = [(name, _for_the_replay(arguments, record)) for name, arguments in _steps(record)]
    if "${script_dir}" in str(steps):
        settings["script_dir"] = record["replay"]["folders"].get("script_dir", ".")
    if never := [target for name, arguments in steps if name == "never" for target in arguments["targets"]]:
        settings["never"] = never
    return script_text(HEADING, settings, (step for step in steps if step[0] != "never"))


def _steps(record: Entry) -> Iterator[WrittenStep]:
    """Yields each step that cannot join a timeline, the timelines between such steps, and the check that failed."""
    replay, error = record["replay"], record["status"] == "failed" and record["error"]
    failed = error and replay.get("failed")
    if failed and error.get("fault") and failed["step"] not in _UNTIMED:
        failed = None  # the fault comes by itself
    actions = sorted(replay["actions"], key=lambda action: action["at_ms"])
    last_launch = max((index for index, action in enumerate(actions) if "pid" in action), default=0)
    timed: list[Entry] = []
    start = 0.0
    for index, action in enumerate(actions):
        if action["step"] not in _UNTIMED:
            timed.append(action)
        elif action["step"] not in FILE_STEPS or index < last_launch:
            yield from timeline_of(timed, start, action["at_ms"])
            yield action["step"], action["arguments"] | _naming(action, record)
            start = action["end_ms"]
            timed = [held for held in timed if held["end_ms"] > start]  # pressed again on the next timeline
    end = max([failed["at_ms"] if failed else replay["end_ms"], *(action["at_ms"] for action in timed)])
    yield from timeline_of(timed, start, end if error else max([end, *(action["end_ms"] for action in timed)]))
    if failed:
        yield failed["step"], failed["arguments"]
    elif error and not error.get("fault"):
        message = f"the original failed here, in a step that needs the rest of its script: {error['message']}"
        yield "assert", {"that": False, "message": message}


def _naming(action: Entry, record: Entry) -> Entry:
    """Returns the arguments that name a launch's program, and that accept its end if the original did."""
    if "pid" not in action or action["step"] != "launch":
        return {}
    code = record["programs"][_number(action["pid"], record) - 1]["exit_code"]
    accepted = record["status"] == "passed" and code not in _USUAL_ENDS and "codes" not in action["arguments"]
    return {"as": f"program_{_number(action['pid'], record)}"} | ({"codes": [code]} if accepted else {})


def _number(pid: int, record: Entry) -> int:
    return [program["pid"] for program in record["programs"]].index(pid) + 1


def _for_the_replay(value: Any, record: Entry, key: str = "") -> Any:
    """Returns arguments in which the original's programs and folders are the replay's own."""
    if isinstance(value, dict):
        return {name: _for_the_replay(item, record, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_for_the_replay(item, record) for item in value]
    if key == "of" and isinstance(value, int):
        return Source(f"${{program_{_number(value, record)}}}")
    if not isinstance(value, str):
        return value
    text: str = literal(value)
    for name, folder in record["replay"]["folders"].items():
        text = re.sub(rf"(?<![\w.}}-]){re.escape(literal(folder))}(?![\w.-])", f"${{{name}}}", text)
    return Source(text)

"""Writes the scripts of an exploration: one for a bare command, and one that plays a route after a script's set-up."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gbscript.checker.script import Script, TimedRun
from gbscript.explore.game import WINDOW_SECONDS
from gbscript.explore.moves import NEXT_WINDOW, SECOND, Control, Move, Route
from gbscript.language import limits, nodes
from gbscript.language.files import read_text
from gbscript.runtime.script_writer import Source, script_text, step_line, steps_of, to_yaml
from gbscript.timeline.trace import Input

HEADING = "Written by gbscript."
_TO_KEEP = "To keep it as a test, copy it beside the script that it came from, and delete `name` and `script_dir`."
_LEFT_OUT = ("name", "description", "timeout", "explore", "finally", "steps")
_PLAIN_IN_BRACKETS = re.compile(r"[^\[\]{},:#?\n]*")
_WIDTH = 110


def folder_from(script: Path, folder: Path) -> str:
    """Returns how a script names a folder: relatively if both lie in one project, which can then be moved."""
    together = script.is_relative_to(folder) or all(path.is_relative_to(Path.cwd()) for path in (script, folder))
    return os.path.relpath(folder.resolve(), script.parent.resolve()) if together else str(folder)


def script_for(name: str, command: Sequence[str], path: Path) -> str:
    """Returns the script, to be saved at `path`, that starts a command in the current folder."""
    settings = {"name": name, "clock": "virtual", "display": {"size": "1280x1024"}}
    launch = {"command": list(command), "cwd": Source("${script_dir}")}
    steps = [("launch", launch), ("wait_for_window", {"timeout": "60s"}), ("wait", "1s")]
    return script_text(HEADING, settings | {"script_dir": folder_from(path, Path.cwd())}, steps)


def one_line(node: nodes.Node) -> str:
    """Returns a node as one line of YAML, in which each value means what it did."""
    if isinstance(node, nodes.Sequence):
        return "[" + ", ".join(map(one_line, node.items)) + "]"
    if isinstance(node, nodes.Mapping):
        return (
            "{" + ", ".join(f"{one_line(node.keys[key])}: {one_line(item)}" for key, item in node.items.items()) + "}"
        )
    return node.text if node.plain and _PLAIN_IN_BRACKETS.fullmatch(node.text) else to_yaml(Source(node.text))


def _lines(label: str, node: nodes.Node) -> list[str]:
    """Returns a key or a dash with its value, broken into lines where it is long."""
    if label == "-" and isinstance(node, nodes.Mapping) and len(node.items) == 1:
        [(key, item)] = node.items.items()
        first, *rest = _lines(f"{one_line(node.keys[key])}:", item)
        return [f"- {first}", *_indented(rest)]
    if len(line := f"{label} {one_line(node)}".rstrip()) <= _WIDTH or isinstance(node, nodes.Scalar):
        return [line]
    if isinstance(node, nodes.Sequence):
        return [label, *_indented(_step_lines(node))]
    inner = (_lines(f"{one_line(node.keys[key])}:", item) for key, item in node.items.items())
    return [label, *_indented([line for lines in inner for line in lines])]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _step_lines(steps: nodes.Node | None) -> list[str]:
    return [line for step in steps.items for line in _lines("-", step)] if isinstance(steps, nodes.Sequence) else []


def _at(node: nodes.Node | None, *keys: str) -> nodes.Node | None:
    for key in keys:
        node = node.items.get(key) if isinstance(node, nodes.Mapping) else None
    return node


class ScriptWriter:
    """Writes scripts, to be saved at `path`, that do what `script` does and then play a route."""

    def __init__(self, script: Script, path: Path, sandbox: bool) -> None:
        root = nodes.Document(read_text(script.path, limits.SCRIPT_BYTES), script.path.name).root
        assert isinstance(root, nodes.Mapping)
        self._explore = _at(root, "explore")
        self._set_up = _step_lines(_at(root, "steps"))
        self._ends_timed = any(isinstance(part, TimedRun) for part in script.steps.parts[-1:])
        own: dict[str, Any] = {"name": f"{script.name}-{path.parent.name}"}
        own |= {"script_dir": folder_from(path, script.folder)} | ({"sandbox": True} if sandbox else {})
        sections = {key: node for key, node in root.items.items() if key not in (*_LEFT_OUT, *own)}
        if given := {name: value for name, value in script.given.items() if name not in script.secrets}:
            values = nodes.Document(to_yaml(given), "--set").root
            assert isinstance(values, nodes.Mapping)
            if isinstance(declared := sections.get("vars"), nodes.Mapping):  # a declared one may use a given one
                values.items |= {name: node for name, node in declared.items.items() if name not in given}
                values.keys |= declared.keys
            sections["vars"] = values
        self._settings = [f"{key}: {to_yaml(value)}" for key, value in own.items()]
        self._settings += [line for key, node in sections.items() for line in _lines(f"{key}:", node)]

    def text(self, heading: str, route: Route, to_goal: bool) -> str:
        steps = [*self._set_up, "# The inputs:", *self.inputs(route, to_goal)]
        comments = [f"# {line}" for line in (*heading.splitlines(), _TO_KEEP)]
        return "\n".join([*comments, *self._settings, "steps:", *_indented(steps), ""])

    def inputs(self, route: Route, to_goal: bool) -> list[str]:
        """Returns the steps that follow the set-up."""
        lines = []
        for moves in _timelines(route):
            if moves[0].action:
                lines += self._action(moves[0])
            if timeline := _timeline(moves):
                # Timed steps that stand together are one timeline, so another step has to stand between two.
                apart = "at:" in lines[-1] if lines else self._ends_timed
                lines += ["- wait: 0s"] * apart + timeline
            if moves[-1].observed:
                lines += _step_lines(_at(self._explore, "observe"))
        if to_goal and (goal := _at(self._explore, "goal")):
            lines += _lines("- wait_for:" if isinstance(goal, nodes.Mapping) else "- assert:", goal)
        return lines

    def _action(self, move: Move) -> list[str]:
        if move.action == NEXT_WINDOW:
            return [step_line("wait_for_window", {"timeout": f"{WINDOW_SECONDS:g}s"})]
        action = _at(self._explore, "actions", move.action or "")
        names = [step_line("set", dict(move.arguments))] if move.arguments else []
        return names + _step_lines(_at(action, "steps") or action)


def _timelines(route: Route) -> Iterator[list[Move]]:
    """Cuts a route before each action and after each observed move."""
    moves: list[Move] = []
    for move in route:
        if moves and (move.action or moves[-1].observed):
            yield moves
            moves = []
        moves.append(move)
    yield from [moves] if moves else []


def _timeline(moves: Sequence[Move]) -> list[str]:
    trace: list[Input] = []
    down: tuple[Control, ...] = ()
    now = 0
    for move in moves:
        trace += move.inputs(now, down)
        now, down = now + move.hold + move.rest, move.stays_down
    steps = steps_of(trace, 0.0, now / SECOND) if trace else [("wait", f"{now / 1000:.12g}ms")] * bool(now)
    return [step_line(*step) for step in steps]

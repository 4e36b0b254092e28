"""Lists what a run did to its programs, and when, for `gbscript replay`."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from gbscript.checker.script import DisplaySettings
from gbscript.interpreter.secrets import Secrets
from gbscript.results.record import Entry
from gbscript.runtime.step_context import StepContext
from gbscript.step_api.base import Step, Timeable
from gbscript.steps.gestures import WHEEL
from gbscript.timeline.events import BUTTONS, RELEASES, Event, milliseconds

if TYPE_CHECKING:
    from gbscript.timeline.playback import Playback

_MOST_ACTIONS = 15_000
"""About as many as fit in a script of the largest size allowed."""
_LARGEST_FILE = 100_000
"""Bytes. A replay does not write a larger file again."""
_REPEATED_STEPS = ("launch", "stop", "wait_for_window", "resize_window", "close_window", "screenshot")
_FILE_STEPS = ("write", "copy")
"""Repeated only if no program was running: they may have prepared its settings or its level."""
_BUTTON_NAMES = {number: name for name, number in BUTTONS.items()}
_WHEEL_NAMES = {number: name for name, number in WHEEL.items()}


class ActionLog:
    """Each action is a step with its arguments, `at_ms`, and `end_ms` if it took time or held something down."""

    def __init__(self, ctx: StepContext, secrets: Secrets) -> None:
        self._ctx, self._secrets = ctx, secrets
        self._began = math.inf
        """When the first step began, which is after the display has opened."""
        self._actions: list[Entry] = []
        self._impossible: str | None = None

    def describe(self, display: DisplaySettings) -> Entry:
        """Returns the `replay` entry of run.json."""
        if self._impossible:
            return {"impossible": self._impossible}
        folders = {"out": str(self._ctx.out), "tmp": str(self._ctx.tmp)}
        settings = {"clock": self._ctx.clock.describe(), "display": display.model_dump(exclude_none=True)}
        if self._ctx.display:  # one given with --display has a size of its own
            settings["display"]["size"] = f"{self._ctx.desktop.screen.w}x{self._ctx.desktop.screen.h}"
        end = self._ms(self._ctx.clock.now())
        return {"settings": settings, "folders": folders, "end_ms": end, "actions": self._actions}

    @contextlib.contextmanager
    def step(self, name: str, step: Step, values: dict[str, Any]) -> Iterator[None]:
        """Notes the step that runs in the block, if the step passes and is one that a replay repeats."""
        prepares = name in _FILE_STEPS and all(program.code is not None for program in self._ctx.programs.launched)
        repeated = prepares or name in _REPEATED_STEPS
        if (repeated or isinstance(step, Timeable)) and self._secrets.within(values):
            self._impossible = "it used a secret, which is not recorded"
        began = self._ctx.clock.now()
        self._began = min(self._began, began)
        yield
        if repeated and not self._impossible and (arguments := self._standing_alone(name, step, values)) is not None:
            ended = self._ctx.clock.now()
            self._add(name, arguments, ended if name == "screenshot" else began, ended)
            if name == "launch":
                self._actions[-1]["pid"] = self._ctx.programs.launched[-1].process.pid

    def _standing_alone(self, name: str, step: Any, values: dict[str, Any]) -> Entry | None:
        """Returns arguments that need neither the script's names nor its folder."""
        if name == "screenshot":
            return dict(step.details())
        if name in _FILE_STEPS:
            path = self._ctx.out / (step.path if name == "write" else step.to or step.from_.name)
            if not (path.is_relative_to(self._ctx.out) or path.is_relative_to(self._ctx.tmp)):
                return None  # it is still there
            if name == "copy":
                return {"from": str(step.from_), "to": str(path)}
            if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
                return None
            return {"path": str(path), "text": path.read_bytes().decode(), "executable": step.executable}
        arguments = {key: value for key, value in values.items() if value is not None and key != "restart"}
        if "of" in arguments:
            arguments["of"] = step.of
        if name == "launch":
            arguments["command"] = self._ctx.programs.launched[-1].command
            if step.cwd and not (self._ctx.out / step.cwd).exists():
                arguments["cwd"] = str(Path(self._ctx.script_dir, step.cwd))
        return dict(to_jsonable_python(arguments))

    def add_playback(self, playback: Playback) -> None:
        """Notes what a playback sent. What it still held was let go as it ended, which is now."""
        if any(event.secret for event in playback.events):
            self._impossible = "it used a secret, which is not recorded"
        self._began = min([self._began, *(moment for moment, _ in playback.zeros)])
        sent = [(e.zero + e.sent, e) for e in playback.events if e.zero is not None and e.sent is not None]
        down: dict[str | int | None, Entry] = {}
        for instant, event in sorted(sent, key=lambda pair: pair[0]):
            control = event.key or event.button
            if event.action in RELEASES:
                if action := down.pop(control, None):
                    action["end_ms"] = self._ms(instant)
            elif named := _as_step(event):
                action = self._add(*named, instant, self._ctx.clock.now() if control else instant)
                down |= {control: action} if control else {}

    def _add(self, name: str, arguments: Entry, began: float, ended: float) -> Entry:
        if name == "screenshot":  # a replay must not overwrite a file that lies outside the results folder
            path = self._ctx.out / arguments["path"]
            arguments["path"] = (
                str(path.relative_to(self._ctx.out)) if path.is_relative_to(self._ctx.out) else path.name
            )
        action = {"step": name, "arguments": arguments, "at_ms": self._ms(began), "end_ms": self._ms(ended)}
        if len(self._actions) < _MOST_ACTIONS:
            self._actions.append(action)
        else:
            self._impossible = f"it made more than {_MOST_ACTIONS:,} inputs, which is more than a script can hold"
        return action

    def _ms(self, instant: float) -> float:
        return milliseconds(max(0.0, instant - self._began))


def _as_step(event: Event) -> tuple[str, Entry] | None:
    """Returns the timed step that makes an event, without its moment and its hold."""
    if event.key:
        spelled = event.typed and len(event.key) == 1
        return ("type", {"text": event.key}) if spelled else ("press_at", {"key": event.key})
    if event.button in _WHEEL_NAMES:
        return "scroll", {"direction": _WHEEL_NAMES[event.button]}
    if event.button:
        return "click", {"button": _BUTTON_NAMES.get(event.button, event.button)}
    if event.action == "move":
        shown = event.describe()
        return "move", {"by": [shown["dx"], shown["dy"]]} if "dx" in shown else {"point": [shown["x"], shown["y"]]}
    return ("screenshot", dict(event.details or {})) if event.action == "screenshot" else None

"""The steps by which a run acted on its programs, and when. With the trace, they play the run again."""

from __future__ import annotations

import contextlib
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from gbscript.checker.script import Script
from gbscript.interpreter.secrets import Secrets
from gbscript.language import limits
from gbscript.results.record import Entry
from gbscript.runtime.script_writer import actions_of
from gbscript.runtime.step_context import StepContext
from gbscript.step_api.base import Step, Timeable
from gbscript.timeline.events import Check, Task, milliseconds
from gbscript.timeline.playback import Playback

_MOST_ACTIONS = 15_000
"""About as many as fit in a script of the largest size allowed."""
_LARGEST_FILE = 100_000
"""Bytes. A replay does not write a larger file again."""
GAME_STEPS = ("never", "launch", "stop", "send", "wait_for_exit", "wait_for_window", "resize_window", "close_window")
"""The steps that act on the game other than by input."""
FILE_STEPS = ("write", "copy")
"""Repeated only if no program was running: they may have prepared its settings or its level."""


@dataclass
class Done:
    """A step that has run. `at` is the time of the world at which it began."""

    step: Step
    script: Script
    at: float
    program: int | None
    """The id of the program that it started."""
    awaited_codes: set[int | None]


class History:
    def __init__(self, ctx: StepContext, secrets: Secrets) -> None:
        self._ctx, self._world, self._secrets = ctx, ctx.world, secrets
        self.game_steps: list[Done] = []
        self.first_folders: Path | None = None
        """A copy of the programs' private folders as they were before the first launch."""
        self.actions: list[Entry] = []
        """For a replay: steps, each with `arguments`, `at_ms` and `end_ms`."""
        self._failed: deque[tuple[int, Entry]] = deque(maxlen=limits.NESTING)
        """The last steps that failed, by their index in the record."""
        self.ended_at: float | None = None
        """The time at which the steps were over, before the last look for faults."""
        self.used_secret = False

    def clear(self) -> None:
        self.game_steps, self.actions, self.first_folders, self.ended_at = [], [], None, None

    @contextlib.contextmanager
    def step(self, name: str, step: Step, values: dict[str, Any], script: Script) -> Iterator[None]:
        """Notes the step that runs in the block."""
        launched = self._world.programs.launched
        repeated = name in (*GAME_STEPS, "run", "screenshot")
        repeated |= name in FILE_STEPS and all(program.code is not None for program in launched)
        if name == "launch" and not any(program.limits for program in launched):
            self.first_folders = self._world.snapshot()
        began, count = self._world.now, len(launched)
        try:
            yield
        except Exception:
            if name not in FILE_STEPS and (arguments := self._standing_alone(name, step, values)) is not None:
                self._failed.append((self._ctx.evidence.entry["index"], self._action(name, arguments, began)))
            raise
        finally:
            self.used_secret |= (repeated or isinstance(step, Timeable)) and self._secrets.within(values)
        program = launched[-1].id if len(launched) > count else None
        if name in GAME_STEPS:
            self.game_steps.append(Done(step, script, began, program, self._world.programs.awaited_codes))
        repeated &= len(self.actions) <= _MOST_ACTIONS
        if repeated and (arguments := self._standing_alone(name, step, values)) is not None:
            self.used_secret |= self._secrets.within(arguments)
            action = self._action(name, arguments, self._world.now if name == "screenshot" else began)
            self.actions.append(action | ({} if program is None else {"pid": program}))

    @contextlib.contextmanager
    def check(self, event: Check) -> Iterator[None]:
        """Notes the timed check that runs in the block. A replay ends with one that failed, as a single look."""
        arguments, at = dict(event.details or {}), self._world.now
        try:
            yield
        except Exception:
            failed = self._action(event.action, arguments | {"timeout": "0s"}, at)
            self._failed.append((self._ctx.evidence.entry["index"], failed))
            raise
        self.actions.append(self._action(event.action, arguments, at, at))

    def add_timeline(self, playback: Playback) -> None:
        """Notes the screenshots of a timeline that is over. Its inputs are in the trace."""
        for event, (sent, zero) in playback.outcomes.items():
            self.used_secret |= event.secret
            if isinstance(event, Task) and event.action == "screenshot" and sent is not None:
                at = zero + sent - self._world.origin
                self.actions.append(self._action("screenshot", dict(event.details or {}), at, at))

    def describe(self, script: Script, failed_step: int | None) -> Entry:
        """Returns the `replay` entry of run.json. `failed_step` is the index of the step that gave the verdict."""
        ctx, world = self._ctx, self._world
        end = world.now if self.ended_at is None else self.ended_at
        actions = sorted([*actions_of(world.trace, world.now), *self.actions], key=lambda action: action["at_ms"])
        if self.used_secret:
            return {"impossible": "it used a secret, which is not recorded"}
        if len(actions) > _MOST_ACTIONS:
            return {"impossible": f"it made more than {_MOST_ACTIONS:,} inputs, which is more than a script can hold"}
        clock = world.clock.describe() | {"hang_timeout": f"{milliseconds(world.programs.hang_timeout)}ms"}
        settings: Entry = {"clock": clock, "display": script.display.model_dump(exclude_none=True)}
        if world.display:  # one given with --display has a size of its own
            settings["display"]["size"] = f"{ctx.desktop.screen.w}x{ctx.desktop.screen.h}"
        settings |= {"sandbox": True} if world.programs.sandbox else {}
        settings |= world.settings.devices.as_settings()
        folders = {"out": str(ctx.out), "tmp": str(ctx.tmp), "home": str(world.programs.home)}
        folders |= {"python": sys.executable, "script_dir": str(script.folder)}
        failed = dict(self._failed).get(-1 if failed_step is None else failed_step)
        described = {"settings": settings, "folders": folders, "end_ms": milliseconds(end), "actions": actions}
        return described | ({"failed": failed} if failed else {})

    def _action(self, name: str, arguments: Entry, at: float, end: float | None = None) -> Entry:
        if name == "screenshot":  # a replay must not overwrite a file that lies outside the results folder
            out, path = self._ctx.out, self._ctx.out / arguments["path"]
            arguments["path"] = str(path.relative_to(out)) if path.is_relative_to(out) else path.name
        end_ms = milliseconds(self._world.now if end is None else end)
        return {"step": name, "arguments": arguments, "at_ms": milliseconds(at), "end_ms": end_ms}

    def _standing_alone(self, name: str, step: Any, values: dict[str, Any]) -> Entry | None:
        """Returns arguments that need neither the script's names nor its folder, or None if there are none."""
        ctx = self._ctx
        if not type(step).__module__.startswith("gbscript."):
            return None
        if name == "screenshot":
            return dict(step.details())
        if name in FILE_STEPS:
            path = ctx.out / (step.path if name == "write" else step.to or step.from_.name)
            if not (path.is_relative_to(ctx.out) or path.is_relative_to(ctx.tmp.parent)):
                return None  # it is still there
            if name == "copy":
                return {"from": str(step.from_), "to": str(path)}
            if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
                return None
            return {"path": str(path), "text": path.read_bytes().decode(), "executable": step.executable}
        arguments = _resolved(step, {key: value for key, value in values.items() if key != "restart"})
        if name in ("launch", "run"):
            arguments["command"] = step.words(ctx)
            if step.cwd and not (ctx.out / step.cwd).exists():
                arguments["cwd"] = str(Path(ctx.script_dir, step.cwd))
        try:
            return dict(to_jsonable_python(arguments))
        except PydanticSerializationError:  # nested steps, or an expression that the step works out itself
            return None


def _resolved(built: Any, given: Any) -> Any:
    """Returns given arguments with each path as the step found it, and each program as its id."""
    if isinstance(given, list) and isinstance(built, list):
        return [_resolved(*pair) for pair in zip(built, given, strict=False)]
    if isinstance(given, dict):
        fields = built if isinstance(built, dict) else getattr(built, "__dict__", {})
        items = ((key, value) for key, value in given.items() if value is not None)
        return {key: fields[key] if key == "of" else _resolved(fields.get(key), value) for key, value in items}
    return str(built) if isinstance(built, Path) else given

"""Runs steps as a generator, so that a caller can stand in for one of them and take as long as it likes."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from gbscript.checker.script import Block, Statement, TimedRun
from gbscript.interpreter.interpreter import Interpreter, Nested
from gbscript.runtime.live_run import LiveRun, Running
from gbscript.step_api.base import Step
from gbscript.steps.flow import Group

Pause = TypeVar("Pause")
StandIn = Callable[[Running], Iterator[Pause]]
"""Does the work of a step, yields where it waits for its caller, and sets the step's `result`."""


def run_around(live: LiveRun, steps: Block, kind: type[Step], stand_in: StandIn[Pause]) -> Generator[Pause, None, bool]:
    """Runs steps with `stand_in` in place of each step of one kind, and tells whether it ended the script early.

    The step may lie in a group, an included file or a defined step. In a loop or a `retry` it runs as usual.
    """
    for part in steps.parts:
        if isinstance(part, TimedRun) or not (part.step in (kind, Group) or part.included or part.definition):
            live.interpreter.run_part(part)
            continue
        with live.running(part) as running:
            if isinstance(running.step, kind):
                yield from stand_in(running)
            elif running.step:
                with _entered(live.interpreter, part, running.values) as nested:
                    running.is_last = yield from run_around(live, nested.steps, kind, stand_in)
                running.result = nested.result
        if running.is_last:
            return True
    return False


def _entered(interpreter: Interpreter, statement: Statement, values: dict[str, Any]) -> AbstractContextManager[Nested]:
    if statement.definition:
        return interpreter.calling(statement.definition, values)
    if statement.included:
        return interpreter.including(statement.included, values.get("with", {}))
    return interpreter.grouping(values["steps"])

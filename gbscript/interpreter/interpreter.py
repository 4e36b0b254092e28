"""Walks a checked script: its names, nested steps, includes and `finally`."""

from __future__ import annotations

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from gbscript.checker.registry import describe_exception
from gbscript.checker.script import BUILT_IN_NAMES, Block, Definition, Script, Statement, TimedRun
from gbscript.checker.validation import validate
from gbscript.errors import GbscriptError, InvalidInput, StepFailure
from gbscript.interpreter.secrets import Secrets
from gbscript.language import limits
from gbscript.language.diagnostics import Diagnostic, ScriptError, diagnostics_of
from gbscript.language.values import NotKnownYet, Row, size_of, truth
from gbscript.step_api.arguments import Condition, Deferred, Defined, Included, Places, Steps
from gbscript.step_api.base import PureStep, Step, Timeable
from gbscript.timeline.compiler import Timeline, compile_timeline
from gbscript.timeline.events import Event


class TooManyEvents(limits.PastLimit):
    def __init__(self) -> None:
        super().__init__("this timeline", limits.TIMELINE_EVENTS, "events")


@dataclass
class Nested:
    """Steps that are to run in the scope that has just been entered, and what they give once it is left."""

    steps: Block
    result: Any = None


class Executor(Places, Protocol):
    """What the interpreter hands each statement to: a live run, a dry run or a test's fake."""

    def run_step(self, statement: Statement) -> None:
        """Executes a statement that has no `at`."""

    def run_timeline(self, timed: TimedRun) -> None:
        """Plays consecutive timed statements, whose events `Interpreter.compile` gives."""

    def compile_step(self, statement: Statement) -> None:
        """Adds a timed statement to the timeline being compiled, by calling `Interpreter.expand`."""

    def turns(self, items: Sequence[Any], duration: float | None) -> Iterator[Any]:
        """Gives out the items of a loop that is not part of a timeline, for at most `duration` seconds."""

    def warn(self, text: str) -> None: ...

    def cleaning_up(self, failed: bool) -> AbstractContextManager[None]:
        """Keeps a timeout or an earlier interruption from ending the steps of a `finally` in the block.

        If the steps before `failed`, an error in the block becomes a warning, so that the first error stands.
        """


class Interpreter:
    """Keeps a script's names and decides which statement comes next. Implements the Flow protocol."""

    def __init__(self, executor: Executor, script: Script, secrets: Secrets) -> None:
        self.script, self.secrets = script, secrets
        self.names: dict[str, Any] = {}
        self.depth = 0
        self.events: list[Event] | None = None
        """The events so far of the timeline being compiled, if there is one."""
        self.calls: list[Definition] = []
        """The defined steps that are running, the outermost first."""
        self.warn = executor.warn
        self._executor = executor
        self._timed_loops: list[tuple[Statement, int]] = []
        self._expanding: Statement | None = None

    def evaluate(self, value: Deferred, /, **names: Any) -> Any:
        result = value.template.fill(self.names | names if names else self.names)
        if isinstance(value, Condition) and isinstance(result, str):
            truth(result)  # raises for text such as `false`
        return result

    def assign(self, name: str, value: Any) -> None:
        self.names[name] = value

    def run_steps(self, steps: Steps, /, **names: Any) -> None:
        assert isinstance(steps, Block)
        hidden = {name: self.names[name] for name in names if name in self.names}
        self.names.update(names)
        self.depth += 1
        try:
            self.run_block(steps)
        finally:
            self.depth -= 1
            for name in names:
                del self.names[name]
            self.names.update(hidden)

    @contextlib.contextmanager
    def _scope(self, script: Script, names: dict[str, Any], deeper: int = 1) -> Iterator[None]:
        outer = self.script, self.names, self.depth
        self.script, self.names, self.depth = script, names, self.depth + deeper
        try:
            yield
        finally:
            self.script, self.names, self.depth = outer

    @contextlib.contextmanager
    def grouping(self, steps: Block) -> Iterator[Nested]:
        with self._scope(self.script, self.names):
            yield Nested(steps)

    def bind_steps(self, steps: Steps) -> Callable[[], None]:
        """Returns a function that runs steps among the names of this place, two levels below it."""
        script, names, depth = self.script, self.names, self.depth

        def run() -> None:
            with self._scope(script, names, deeper=depth + 1 - self.depth):
                self.run_steps(steps)

        return run

    def run_block(self, block: Block) -> None:
        for part in block.parts if self.events is None else block.statements:
            self.run_part(part)

    def run_part(self, part: Statement | TimedRun) -> None:
        if isinstance(part, TimedRun):
            self._executor.run_timeline(part)
        elif self.events is None:
            self._executor.run_step(part)
        else:
            self._executor.compile_step(part)

    def run_final(self, failed: bool = False) -> None:
        """Runs the current script's `finally`, in which the names of steps that were never reached are null."""
        for statement in self.script.steps.statements:
            self._leave_unreached(statement)
        with self._executor.cleaning_up(failed):
            self.run_block(self.script.final)

    def _leave_unreached(self, statement: Statement) -> None:
        for name in statement.names_made():
            self.names.setdefault(name, None)

    def include(self, script: Included, names: dict[str, Any]) -> dict[str, Any]:
        assert isinstance(script, Script)
        with self.including(script, names) as nested:
            self.run_block(nested.steps)
        return dict(nested.result)

    @contextlib.contextmanager
    def including(self, script: Script, names: dict[str, Any]) -> Iterator[Nested]:
        folders = {name: self.names[name] for name in ("out", "tmp")}
        with self._scope(script, script.initial_names(names | folders)):
            self.secrets.learn(script, self.names)
            failed = True
            try:
                yield (nested := Nested(script.steps))
                failed = False
            finally:
                if script.final.statements:
                    self.run_final(failed)
            nested.result = {name: value for name, value in self.names.items() if name not in BUILT_IN_NAMES}

    def call(self, definition: Defined, arguments: dict[str, Any]) -> Any:
        assert isinstance(definition, Definition)
        with self.calling(definition, arguments) as nested:
            self.run_block(nested.steps)
        return nested.result

    @contextlib.contextmanager
    def calling(self, definition: Definition, arguments: dict[str, Any]) -> Iterator[Nested]:
        if self.depth >= limits.NESTING:
            message = f"steps are nested more than {limits.NESTING} deep"
            raise InvalidInput(message, "a defined step that calls itself needs an `if` that ends the calls")
        script = definition.script
        names = script.initial_names(script.given | self.names | {"script_dir": str(script.folder)}) | arguments
        for name, default in definition.defaults.items():
            if name not in arguments:
                names[name] = default.fill(names)
        self.calls.append(definition)
        try:
            with self._scope(script, names):
                yield (nested := Nested(definition.steps))
                nested.result = definition.gives and definition.gives.fill(self.names)
        finally:
            self.calls.pop()

    def turns(self, items: Sequence[Any], duration: float | None = None) -> Iterator[Any]:
        loop, loops = self._expanding, self._timed_loops
        if self.events is None or loop is None:
            yield from self._executor.turns(items, duration)
            return
        # Loops whose length no outer loop decides multiply, so an excess shows before anything is compiled.
        used = {name for expression in loop.arguments.expressions() for name in expression.names}
        around = loops[-1][1] if loops and loop.condition is None else 1
        total = len(items) * (1 if any(used & set(outer.inner_names) for outer, _ in loops) else around)
        certain = (s.step for block in loop.blocks for s in block.statements if s.condition is None)
        each_turn = sum(step.least_events for step in certain if step and issubclass(step, Timeable))
        if total * max(1, each_turn) > limits.TIMELINE_EVENTS:
            raise TooManyEvents
        loops.append((loop, total))
        try:
            yield from items
        finally:
            loops.pop()

    def condition_holds(self, statement: Statement) -> bool:
        """Evaluates a statement's `if`. A skipped statement leaves its names null, or as they were."""
        if statement.condition is None or truth(statement.condition.fill(self.names)):
            return True
        self._leave_unreached(statement)
        return False

    def build(self, statement: Statement, values: dict[str, Any]) -> Step:
        """Returns the statement's step, made from the values of its arguments."""
        assert statement.step
        if (step := validate(statement.step, statement.arguments, values, self._executor)) is None:
            raise NotKnownYet
        return step

    def name_result(self, statement: Statement, result: Any) -> None:
        if statement.result:
            size_of(result)
            self.names[statement.result] = result

    def compile(self, timed: TimedRun) -> Timeline:
        events = self.events = []
        try:
            for statement in timed.statements:
                self._executor.compile_step(statement)
        finally:
            self.events, self._timed_loops = None, []
        return compile_timeline(events)

    def expand(self, statement: Statement, step: Step, values: dict[str, Any]) -> list[Event]:
        """Adds a timed step's events to the timeline and returns them, or goes through a loop of timed steps."""
        if isinstance(step, PureStep):
            self._expanding = statement
            self.name_result(statement, step.run(self))
            return []
        assert isinstance(step, Timeable)
        if step.at is None:
            raise InvalidInput("at is null")
        events, secret = step.events(), self.secrets.within(values)
        for event in events:
            event.at += step.at
            event.secret = secret
            if secret:
                event.details = self.secrets.hide(event.details)
        return self.add_events(statement, events)

    def add_events(self, statement: Statement, events: list[Event]) -> list[Event]:
        assert self.events is not None
        for event in events:
            event.position = statement.position
        self.events += events
        if len(self.events) > limits.TIMELINE_EVENTS:
            raise TooManyEvents
        return events

    def explain(self, error: Exception, statement: Statement) -> GbscriptError:
        """Turns whatever a statement raised into an error with a message for the user."""
        if isinstance(error, InvalidInput):
            found = list(diagnostics_of(error, statement.position))
            used = sorted(statement.names_used()) if not (statement.blocks or statement.definition) else []
            rows = [row for name in used if isinstance(row := self.names.get(name), Row)]
            found += [Diagnostic("with this row", row.position, severity="note") for row in rows[:1]]
            return ScriptError(*dict.fromkeys(found))
        if isinstance(error, GbscriptError):
            return error
        if isinstance(error, OSError) and error.strerror:
            return StepFailure(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
        source = inspect.getsourcefile(statement.step) if statement.step else None
        return StepFailure(f"{statement.name} raised {describe_exception(error, os.path.dirname(source or ''))}")

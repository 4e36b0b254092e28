"""The live executor: it runs each step with a real context, and records the step."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from gbscript.checker.script import Script, Statement, TimedRun
from gbscript.errors import GbscriptError, Interrupted, InvalidInput, StepFailure, WindowGone
from gbscript.interpreter.interpreter import Interpreter
from gbscript.interpreter.secrets import Secrets
from gbscript.interpreter.summaries import shown_arguments, summarize
from gbscript.language.diagnostics import shown_path
from gbscript.language.durations import show_duration
from gbscript.language.functions import STOPWATCH
from gbscript.language.stopping import stoppable
from gbscript.language.values import as_text, sample
from gbscript.results.record import Entry, hide_user_data
from gbscript.runtime.actions import ActionLog
from gbscript.runtime.failures import Failures
from gbscript.runtime.step_context import StepContext
from gbscript.runtime.stop_check import StopCheck
from gbscript.runtime.timeline_runner import TimelineRunner
from gbscript.step_api.base import ClockStep, PureStep, Step, Timeable, TimeZero, Waiting

if TYPE_CHECKING:
    from gbscript.timeline.playback import Playback

_HEAD_START = 0.002
"""Seconds for the dispatcher to hear of time zero before an event at zero is due."""
_LISTED_IN_A_LOOP = 100
"""Once a loop has listed this many steps, the steps of its further turns are only counted."""
_LEAST_TURN = 0.001
"""Seconds that a turn of a loop with a duration takes on a clock that would otherwise not move."""


class LiveRun:
    """The executor of a session."""

    def __init__(
        self, script: Script, make_context: Callable[[Interpreter, StopCheck], StepContext], failures: Failures
    ) -> None:
        self.stop_check = StopCheck()
        self._secrets = Secrets(script)
        self.interpreter = Interpreter(self, script, self._secrets)
        self.context = self.stop_check.context = make_context(self.interpreter, self.stop_check)
        self.actions = ActionLog(self.context, self._secrets)
        self.began = self.context.clock.now()
        """The instant from which `elapsed()` counts."""
        self._failures = failures
        self._evidence, self._observer = self.context.evidence, self.context.options.observer

    def input(self, path: Path) -> Path:
        beside, made = (Path(os.path.abspath(folder / path)) for folder in (self.context.script_dir, self.context.out))
        self._evidence.pictures.collect(wait=True, only=made)
        found = beside if beside.exists() or not made.exists() else made
        if not found.exists():
            raise InvalidInput(f"there is no file {shown_path(found)}")
        if self._evidence.results.is_left_over(found):
            raise InvalidInput(f"{shown_path(found)} is left over from an earlier run; this run has not written it")
        return found

    def output(self, path: Path) -> Path:
        found = self.context.out / path
        if not path.is_absolute() and not found.parent.resolve().is_relative_to(self.context.out.resolve()):
            raise InvalidInput(f"{path} leads out of the results folder")
        return found

    def turns(self, items: Sequence[Any], duration: float | None) -> Iterator[Any]:
        evidence, clock = self._evidence, self.context.clock
        entry, steps = evidence.entry, evidence.recorder.data["steps"]
        listed_before, end = len(steps), math.inf if duration is None else clock.now() + duration
        for turn, item in enumerate(items, 1):
            evidence.listed &= len(steps) - listed_before < _LISTED_IN_A_LOOP  # until the loop's own step ends
            entry["turns"], began = turn, clock.now()
            yield item
            if duration is not None and clock.now() == began:  # game time stands still unless it is spent
                clock.sleep(_LEAST_TURN)
            if clock.now() >= end:
                return

    def warn(self, text: str) -> None:
        self._evidence.recorder.warn(text)

    @contextlib.contextmanager
    def cleaning_up(self, failed: bool) -> Iterator[None]:
        try:
            with self.stop_check.cleaning_up():
                yield
        except GbscriptError as error:
            if not failed or isinstance(error, Interrupted):
                raise
            self._failures.add(error, as_warning=True)

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """Lets expressions in the block tell the time, and be stopped."""
        token = STOPWATCH.set(lambda: self.context.clock.now() - self.began)
        try:
            with stoppable(self.context.clock.check):
                yield
        finally:
            STOPWATCH.reset(token)

    def run_step(self, statement: Statement) -> None:
        if statement.step and not issubclass(statement.step, PureStep):
            self.context.reactions.before_step(statement.step.keeps_frame)
        with self._recording(statement, statement.name) as entry:
            step, values = self._begin(statement, entry)
            if not step:
                return
            timeout = step.timeout * self.context.timeout_scale if isinstance(step, Waiting) else math.inf
            launched, listed = len(self.context.programs.launched), self._evidence.listed
            with self.actions.step(statement.name, step, values), stoppable(self.context.clock.check, timeout):
                result = step.run(self.context)
            if launched == len(self.context.programs.launched):  # else the next step may be about to await its exit
                self.stop_check.for_crashes()
            if not type(step).__module__.startswith("gbscript."):
                result = to_jsonable_python(result, fallback=str)  # expressions must never meet a Python object
            self.interpreter.name_result(statement, result)
            if result is not None and (listed or entry["frames"]):  # else the entry is dropped
                entry["result"] = self._secrets.hide_data(sample(result))

    def compile_step(self, statement: Statement) -> None:
        try:
            self.stop_check.between_steps()
            if self.interpreter.condition_holds(statement):
                values = statement.arguments.fill(self.interpreter.names)
                step = self.interpreter.build(statement, values)
                if isinstance(step, Timeable) and step.must_look():
                    step.aim(self.context)
                self.interpreter.expand(statement, step, values)
        except Exception as raised:
            raise self._explain(raised, statement) from None

    def run_timeline(self, timed: TimedRun) -> None:
        self.context.reactions.before_step(keeps_frame=False)
        with self.context.reactions.unwatched(), contextlib.ExitStack() as held:
            playback, zero = self._start_clock(timed.clock, timed, held) if timed.clock else (None, None)
            with self._recording(timed.statements[0], "timeline") as entry, held.pop_all() as playing:
                playback = playback or self._load(timed, playing)
                events = playback.events
                entry["summary"] = f"{len(events)} events over {show_duration(events[-1].at if events else 0)}"
                if not (events or zero):
                    entry["status"] = "skipped"
                    return
                playing.enter_context(self._evidence.recorder.timeline(playback, entry))
                if self._evidence.listed:
                    self._observer.step_began(entry)
                runner = TimelineRunner(self.context, playback, self._observer.timeline_moved)
                clock = self.context.clock
                runner.play(zero or TimeZero(clock.now() + (0 if clock.virtual else _HEAD_START)))

    def _start_clock(
        self, statement: Statement, timed: TimedRun, held: contextlib.ExitStack
    ) -> tuple[Playback | None, TimeZero | None]:
        with self._recording(statement, statement.name) as entry:
            if not isinstance(step := self._begin(statement, entry)[0], ClockStep):
                return None, None
            # The timeline is loaded before its clock starts, unless it uses what the clock measures.
            uses_clock = any(statement.result in inner.names_used() for inner in timed.statements)
            playback = None if uses_clock else self._load(timed, held)
            zero = held.enter_context(step.start(self.context))
            if playback:
                playback.move_zero(zero.instant)
            entry["result"] = zero.measured  # not a copy: measurements go on growing while the timeline plays
            self.interpreter.name_result(statement, zero.measured)
            return playback, zero

    def _load(self, timed: TimedRun, held: contextlib.ExitStack) -> Playback:
        timeline = self.interpreter.compile(timed)
        for warning in timeline.warnings:
            self.context.warn((f"line {warning.position.line}: " if warning.position else "") + warning.message)
        playback = held.enter_context(self.context.controls.playback())
        playback.add(timeline.events)
        return playback

    def _begin(self, statement: Statement, entry: Entry) -> tuple[Step | None, dict[str, Any]]:
        """Returns the statement's step and its arguments filled in. There is no step if its `if` is false."""
        self.stop_check.between_steps()
        if not self.interpreter.condition_holds(statement):
            entry["status"] = "skipped"
            return None, {}
        values = statement.arguments.fill(self.interpreter.names)
        entry["summary"] = summarize(statement, self._secrets.hide_data(shown_arguments(statement, values)))
        if statement.label:
            entry["label"] = as_text(statement.label.fill(self.interpreter.names))
        if self._evidence.listed:
            self._observer.step_began(hide_user_data(entry, self._secrets.hide))
        return self.interpreter.build(statement, values), values

    @contextlib.contextmanager
    def _recording(self, statement: Statement, name: str) -> Iterator[Entry]:
        evidence, status = self._evidence, "failed"
        if before_step := self.context.options.before_step:
            before_step(statement.position)
        listed, left_out = evidence.listed, evidence.recorder.data["steps_left_out"]
        entry = evidence.recorder.begin(name, statement.position, self.interpreter.depth, listed)
        outer, evidence.entry = evidence.entry, entry
        try:
            with self.evaluating():
                yield entry
            status = "skipped" if entry["status"] == "skipped" else "passed"
        except (Exception, KeyboardInterrupt) as raised:
            error = self._explain(raised, statement)
            status = "interrupted" if isinstance(error, Interrupted) else "failed"
            entry["error"] = error.message
            raise error from None
        finally:
            evidence.entry, evidence.listed = outer, listed
            if "turns" in entry and (left_out := evidence.recorder.data["steps_left_out"] - left_out):
                entry["left_out"] = left_out
            evidence.recorder.end(entry, status)
            if listed:
                self._observer.step_ended(hide_user_data(entry, self._secrets.hide))

    def _explain(self, raised: BaseException, statement: Statement) -> GbscriptError:
        """Returns the error for the user. The innermost statement that an error passes through is its place."""
        if isinstance(raised, GbscriptError) and raised in self._failures.places:
            return raised
        display = self.context.display
        error = self.interpreter.explain(raised, statement) if isinstance(raised, Exception) else Interrupted()
        if display and isinstance(error, StepFailure):
            error = display.with_cause(error)
        if type(error) in (StepFailure, WindowGone) and (program := self.context.programs.crashed()):
            error = program.crash(error.message)
        self._failures.places[error] = statement.position, self._evidence.entry["index"]
        if error.exit_code == StepFailure.exit_code:
            with contextlib.suppress(GbscriptError):
                self._evidence.keep_failure(display.overview if display else lambda: None)
        return error

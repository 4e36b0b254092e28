"""The live executor: it runs each step with a real context, and records the step."""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from gbscript.checker.script import Script, Statement, TimedRun
from gbscript.errors import Fault, GbscriptError, Interrupted, InvalidInput, StepFailure, WindowGone
from gbscript.interpreter.interpreter import Interpreter
from gbscript.interpreter.secrets import Secrets
from gbscript.interpreter.summaries import shown_arguments, summarize
from gbscript.language.diagnostics import shown_path
from gbscript.language.durations import show_duration
from gbscript.language.functions import STOPWATCH
from gbscript.language.stopping import stoppable
from gbscript.language.values import as_text, sample
from gbscript.results.evidence import Evidence
from gbscript.results.record import Entry, hide_user_data
from gbscript.runtime.failures import Failures
from gbscript.runtime.history import Done, History
from gbscript.runtime.last_seconds import LastSeconds
from gbscript.runtime.options import Options
from gbscript.runtime.step_context import StepContext
from gbscript.runtime.timeline_runner import TimelineRunner
from gbscript.runtime.world import World
from gbscript.step_api.arguments import Condition
from gbscript.step_api.base import ClockStep, PureStep, Step, Timeable, TimeZero, Waiting
from gbscript.step_api.watch_state import Reactions
from gbscript.timeline.events import Check

if TYPE_CHECKING:
    from gbscript.language.diagnostics import Position
    from gbscript.timeline.controls import Controls
    from gbscript.timeline.playback import Playback
    from gbscript.vision.ocr import Reader

_LISTED_IN_A_LOOP = 100
"""Once a loop has listed this many steps, the steps of its further turns are only counted."""
_LEAST_TURN = 0.001
"""Seconds that a turn of a loop with a duration takes on a clock that would otherwise not move."""


@dataclass
class Running:
    """A statement under way. There is no `step` if its `if` is false."""

    step: Step | None
    values: dict[str, Any]
    result: Any = None
    is_last: bool = False
    """Set by a stand-in for the step, to leave out the steps that follow."""


class LiveRun:
    """The executor of a session."""

    def __init__(
        self,
        script: Script,
        world: World,
        evidence: Evidence,
        readers: dict[Any, Reader],
        options: Options,
        failures: Failures,
    ) -> None:
        self.world, self._evidence, self._failures, self._observer = world, evidence, failures, options.observer
        self._secrets, self.devices = Secrets(script), world.settings.devices
        self.interpreter = Interpreter(self, script, self._secrets)
        self.context = StepContext(self.interpreter, evidence, world, readers, options)
        self.history = History(self.context, self._secrets)
        self.last_seconds = LastSeconds(self.context)
        self.awaited_codes: dict[Statement, set[int | None]] = {}
        """For each launch, the exit statuses that a later step accepts."""
        self._last: Statement | None = None

    def begin(self) -> None:
        self.world.begin()
        if not self.context.options.scratch:
            self.world.monitor(LastSeconds, self.last_seconds)

    def start_again(self, seed: int) -> None:
        """Ends the game, and begins the time of another."""
        had_display = self.world.display is not None
        self.world.reset(seed)
        if had_display:
            self.world.open_display()
        self.begin()
        self.history.clear()
        old = self.context.reactions
        self.context.reactions = Reactions()
        self.context.reactions.log_files = old.log_files

    def repeat(self, done: Done) -> None:
        """Runs a step again with no record, for a restore."""
        programs, outer = self.world.programs, self.interpreter.script
        self.interpreter.script, programs.awaited_codes = done.script, done.awaited_codes
        try:
            with self.evaluating(), self._evidence.unrecorded():
                done.step.run(self.context)
        finally:
            self.interpreter.script = outer
        if done.program is not None:
            programs.launched[-1].id = done.program

    def verify(self) -> None:
        """Raises unless the game is sound, now that no step is left."""
        self.history.ended_at = self.world.now
        self.blaming_last_step(self.world.verify)

    def blaming_last_step(self, check: Callable[[], None]) -> None:
        """Makes a check. If it fails, the record gets one more step, at the line of the last."""
        if self._last is None:
            return check()
        with self._evidence.unrecorded(), self._recording(self._last, "end"):
            check()
        self._evidence.recorder.data["steps_left_out"] -= 1
        return None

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
            with self.world.stop.cleaning_up():
                yield
        except GbscriptError as error:
            if not failed or isinstance(error, Interrupted):
                raise
            self._failures.add(error, as_warning=True)

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """Lets expressions in the block tell the time, and be stopped."""
        token = STOPWATCH.set(lambda: self.world.now)
        try:
            with stoppable(self.context.clock.check):
                yield
        finally:
            STOPWATCH.reset(token)

    def run_step(self, statement: Statement) -> None:
        with self.running(statement) as running:
            if running.step:
                running.result = running.step.run(self.context)

    @contextlib.contextmanager
    def running(self, statement: Statement) -> Iterator[Running]:
        """Builds and records a statement's step, whose work the block does."""
        if statement.step and not issubclass(statement.step, PureStep):
            self.context.reactions.before_step(statement.step.keeps_frame)
        with self._reaching(statement, statement.name) as entry:
            step, values = self._begin(statement, entry)
            running = Running(step, values)
            if not step:
                yield running
                return
            timeout = step.timeout * self.context.timeout_scale if isinstance(step, Waiting) else math.inf
            self.world.programs.awaited_codes = self.awaited_codes.get(statement, set())
            with (
                self.history.step(statement.name, step, values, self.interpreter.script),
                stoppable(self.world.check, timeout),
            ):
                yield running
            result = running.result
            self.world.check()
            if not type(step).__module__.startswith("gbscript."):
                result = to_jsonable_python(result, fallback=str)  # expressions must never meet a Python object
            self.interpreter.name_result(statement, result)
            if result is not None and (entry["frames"] or not self.context.reactions.steering):  # a turn must be quick
                entry["result"] = self._secrets.hide_data(sample(result))

    def compile_step(self, statement: Statement) -> None:
        try:
            self.world.check(faults=False)
            if self.interpreter.condition_holds(statement):
                values = statement.arguments.fill(self.interpreter.names)
                step = self.interpreter.build(statement, values)
                if isinstance(step, Timeable) and step.must_look():
                    step.aim(self.context)
                for event in self.interpreter.expand(statement, step, values):
                    if isinstance(event, Check):
                        event.run = functools.partial(self._run_check, statement, values, event, event.run)
        except Exception as raised:
            raise self._explain(raised, statement) from None

    def _run_check(
        self, statement: Statement, values: dict[str, Any], event: Check, run: Callable[[Any], None], ctx: StepContext
    ) -> None:
        with self._recording(statement, statement.name) as entry, self.history.check(event):
            entry["summary"] = summarize(statement, self._secrets.hide_data(shown_arguments(statement, values)))
            entry["depth"] += 1
            run(ctx)

    def run_timeline(self, timed: TimedRun) -> None:
        self.context.reactions.before_step(keeps_frame=False)
        with self.context.reactions.unwatched(), contextlib.ExitStack() as held:
            playback, zero = self._start_clock(timed.clock, timed, held) if timed.clock else (None, None)
            with self._reaching(timed.statements[0], "timeline") as entry, held.pop_all() as playing:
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
                playing.callback(self.history.add_timeline, playback)
                runner.play(zero or TimeZero(self.world.clock.now() + self.world.clock.lead))

    def _start_clock(
        self, statement: Statement, timed: TimedRun, held: contextlib.ExitStack
    ) -> tuple[Playback | None, TimeZero | None]:
        with self._reaching(statement, statement.name) as entry:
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
        self.world.check(faults=False)  # the step may be one that accepts an exit
        if not self.interpreter.condition_holds(statement):
            entry["status"] = "skipped"
            if statement.condition and not self.context.reactions.steering:
                condition, names = Condition(statement.condition), self.interpreter.names
                values = {name: self._secrets.hide_data(sample(names.get(name))) for name in statement.names_used()}
                entry["note"] = "; ".join([f"{condition.source} is false", *condition.values(values)])
            return None, {}
        values = statement.arguments.fill(self.interpreter.names)
        entry["summary"] = summarize(statement, self._secrets.hide_data(shown_arguments(statement, values)))
        if statement.label:
            entry["label"] = as_text(statement.label.fill(self.interpreter.names))
        if self._evidence.listed:
            self._observer.step_began(hide_user_data(entry, self._secrets.hide))
        return self.interpreter.build(statement, values), values

    def _reaching(self, statement: Statement, name: str) -> contextlib.AbstractContextManager[Entry]:
        self._last = statement
        if self.world.display:
            self.world.display.controls.position = statement.position
        if before_step := self.context.options.before_step:
            before_step(statement.position)
        return self._recording(statement, name)

    @contextlib.contextmanager
    def _recording(self, statement: Statement, name: str) -> Iterator[Entry]:
        evidence, status = self._evidence, "failed"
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
        display = self.world.display
        error = self.interpreter.explain(raised, statement) if isinstance(raised, Exception) else Interrupted()
        if display and isinstance(error, StepFailure):
            error = display.with_cause(error)
        if isinstance(error, Fault):
            error = self.world.keep(error)
        elif type(error) in (StepFailure, WindowGone) and not self.world.stop.is_cleaning_up:
            error = self.world.find_fault() or error
        entry, position = self._evidence.entry, statement.position
        if isinstance(error, Fault) and statement.timed and entry.get("name") in ("timeline", "end") and display:
            position = _blame_last_input(error, display.controls, self.world.origin) or position
        self._failures.places[error] = position, entry["index"]
        if error.exit_code == StepFailure.exit_code and not self.context.options.scratch:
            with contextlib.suppress(GbscriptError):
                self.last_seconds.keep_failure()
        return error


def _blame_last_input(fault: Fault, controls: Controls, origin: float) -> Position | None:
    """Returns the place of the last input that a timeline sent before a fault, and says so in the fault's hint."""
    at = origin + (fault.at or 0)
    sent = [(instant, event) for instant, event, released in list(controls.recent) if instant <= at and not released]
    if not sent or sent[-1][0] < controls.input_began:
        return None
    instant, event = sent[-1]
    when = f"{show_duration(round(event.at + at - instant, 3))} into the timeline"
    fault.hint = "; ".join(filter(None, [f"that was {when}, and this line sent its last input", fault.hint]))
    return event.position

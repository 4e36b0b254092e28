"""A session: a world and a record that stay open while steps are executed."""

from __future__ import annotations

import contextlib
import copy
import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gbscript.checker.script import Script, script_name
from gbscript.checker.snippets import Snippets
from gbscript.devices import Devices
from gbscript.errors import Fault, GbscriptError, Interrupted, InvalidInput, StepFailure
from gbscript.geometry import Image
from gbscript.interpreter.dry_run import Plan, plan_script
from gbscript.language.values import sample
from gbscript.machine import require_programs
from gbscript.report.index import announce_run
from gbscript.report.page import leave_report
from gbscript.results.evidence import Evidence
from gbscript.results.folder import Results, default_folder
from gbscript.results.record import Recorder, RunRecord
from gbscript.runtime import checkpoints
from gbscript.runtime.around import Pause, StandIn, run_around
from gbscript.runtime.awaited_exits import awaited_codes
from gbscript.runtime.failures import Failure, Failures
from gbscript.runtime.live_run import LiveRun
from gbscript.runtime.options import Options, plain_variables
from gbscript.runtime.resources import Resources
from gbscript.runtime.sound_track import keep_sound
from gbscript.runtime.video import recording_video
from gbscript.sound.server import PACKAGES as SOUND_PACKAGES
from gbscript.step_api.base import Step
from gbscript.targets.unasked_windows import name_unasked_windows


class Session:
    """Executes steps in a world of its own, and leaves run.json and a report in `out` when it is closed.

    `size` is the display's, and `gamepads` and `sound` are as in a script. `path` names a script whose settings
    apply and whose steps `run` runs. The other keywords are the fields of `Options`. A session is used by one thread at
    a time, and shares no state with another, except that one session after another may be given the same `resources`.
    """

    def __init__(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        size: str | None = None,
        gamepads: int = 0,
        sound: bool = False,
        path: Path | None = None,
        resources: Resources | None = None,
        **options: Any,
    ) -> None:
        self.options, self.failures = Options(**options), Failures()
        self._resources = resources or Resources()
        self.record: RunRecord | None = None
        """The finished record, once the session is closed."""
        variables = self.options.variables if path else plain_variables(self.options.variables)
        settings: dict[str, Any] = {"gbscript": 1, "display": size and {"size": size}, "vars": not path and variables}
        settings |= {"clock": "virtual"} if self.options.clock == "virtual" else {}
        if path:
            self._script = Script(path, script_name(path))
            with self.failures.catching():
                self._script = self._resources.load(path, variables)
        settings |= (self._script.devices if path else Devices(gamepads, sound)).as_settings()
        self._snippets = Snippets({key: value for key, value in settings.items() if value})
        if not path:
            self._script = self._snippets.read([], variables)
        self._plan: Plan | None = None
        self._began = False
        self._exits, self._video = contextlib.ExitStack(), contextlib.ExitStack()
        self._results = Results(Path(out or default_folder(self._script.name)))
        try:
            self._results.refuse_foreign_files(self.options.video, self._script.devices.sound)
            self.world = self._resources.open(self._script, self.options, self._results.folder)
            """The game's side of the session."""
            self._exits.callback(lambda: self._resources.release(self._left_in_order()))
            self._recorder = Recorder(self._results, self._script.name, self._script.path, self.world.clock)
            evidence = self._exits.enter_context(contextlib.closing(Evidence(self._results, self._recorder)))
            evidence.listed = not self.options.scratch
            readers = self._resources.readers
            self._live = LiveRun(self._script, self.world, evidence, readers, self.options, self.failures)
            secrets = self._live.interpreter.secrets
            self._recorder.start(
                secrets.hide, lambda: secrets.known, self.world.programs.launched, self.options.scratch
            )
            if self.options.report:
                announce_run(self._results.folder, self._recorder.data)
        except BaseException:
            with contextlib.closing(self._results), self._exits:
                raise
        self.context = self._live.context
        """What the session's steps are given as `ctx`."""
        self.evaluating = self._live.evaluating
        """A block in which a caller may have `context` work out expressions, as a step does."""
        self.world.programs.open_input = not path  # a later snippet may `send`
        with self.failures.catching():
            self._take_names(self._script)
            declared = {name: self.names[name] for name in (*self._script.variables, *self._script.given)}
            self._recorder.data["vars"] = {name: sample(secrets.hide_data(value)) for name, value in declared.items()}

    def __enter__(self) -> Session:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error:
            self.failures.add(error)
        self.close()

    @property
    def names(self) -> dict[str, Any]:
        """The script's names: its variables, and what `set` and `as` have named."""
        return self._live.interpreter.names

    def execute(self, steps: Any) -> None:
        """Checks and runs steps, given as YAML text or as the same data.

        Raises StepFailure or ScriptError, after which the session is still usable and the failed step has named
        nothing. A session whose last `execute` failed is recorded as failed.
        """
        with self._call():
            script = self._snippets.read(steps, self.names)
            self._prepare(script)
            self._take_names(script)
            if self.world.display:  # a later call may ask what has `changed`
                self.world.display.desktop.keeps_frames = True
            for part in script.steps.parts:
                names = dict(self.names)
                try:
                    self._live.interpreter.run_part(part)
                except BaseException:
                    self._live.interpreter.names = names
                    raise
                self._snippets.add_passed(part)
            self.world.find_fault(last=True)
            self._live.blaming_last_step(self.world.check)

    def check(self, steps: Any) -> Plan:
        """Dry-runs steps as `execute` would, or raises a ScriptError. The session is left as it was."""
        earlier = self._plan and Plan(self._script, outputs={*self._plan.outputs}, mentioned={*self._plan.mentioned})
        return plan_script(copy.copy(self._snippets).read(steps, self.names), earlier)

    def run(self) -> bool:
        """Runs the steps of the script at `path`, and tells whether they passed. `close` runs its `finally`."""
        with self.failures.catching():
            self.set_up()
            self._live.verify()
        return self.failures.first is None

    def run_around(self, kind: type[Step], stand_in: StandIn[Pause]) -> Iterator[Pause]:
        """Does what `run` does with a stand-in for one kind of step, and yields whatever the stand-in yields."""
        with self.failures.catching():
            self._begin_script()
            yield from run_around(self._live, self._script.steps, kind, stand_in)
            self.world.stop.start_timeout(0, None, 1)
            self._live.verify()

    def set_up(self) -> None:
        """Runs the steps of the script at `path`, and leaves the game running. Raises if they fail."""
        self._begin_script()
        try:
            self._live.interpreter.run_block(self._script.steps)
        finally:
            self.world.stop.start_timeout(0, None, 1)

    def section(self, name: str) -> Step | None:
        """Returns a top-level section of the script, such as `explore`, filled in with the names as they are now."""
        if (statement := self._script.sections.get(name)) is None:
            return None
        with self.evaluating():
            return self._live.interpreter.build(statement, statement.arguments.fill(self.names))

    def reset(self, seed: int | None = None) -> None:
        """Ends the game and forgets it, with its names and faults, so that `set_up` can begin another."""
        self.failures.first = None
        self._recorder.clear()
        self._live.start_again(self.world.seed if seed is None else seed)
        if self.options.scratch:
            self._results.remove_new_files()
        self._take_names(self._script)

    def checkpoint(self) -> checkpoints.Checkpoint:
        """Returns this instant of the game, for `restore`. It needs the virtual clock."""
        return checkpoints.take_checkpoint(self._live, copy.copy(self._snippets))

    def restore(self, point: checkpoints.Checkpoint) -> None:
        """Returns to the frame, the game time and the names of a checkpoint. Raises if the game does not repeat."""
        if point.owner is not self._live:
            raise InvalidInput("the checkpoint is of another session")
        with self._call():
            checkpoints.restore(point)
            self._snippets = copy.copy(point.snippets)

    def capture(self) -> Image:
        """Returns the current window, or the screen while there is none, as an array of RGB pixels."""
        return self.world.observe()

    def script(self) -> str:
        """Returns the executed steps that passed, as the text of a script."""
        return self._snippets.script_text()

    def close(self) -> RunRecord:
        """Runs `finally`, ends the programs and the display, and writes run.json and the report."""
        if self.record:
            return self.record
        with contextlib.closing(self._results):
            if self._plan and not (self.failures.first or self.options.scratch) and self._live.history.ended_at is None:
                with self.failures.catching():
                    self._live.verify()
            self._take_faults()
            if verdict := self.failures.first:
                self._recorder.data["replay"] = self._live.history.describe(self._script, verdict.step)
                self._keep_last_seconds(verdict)
            if self.world.display and not self.options.scratch:
                with contextlib.suppress(GbscriptError), self.world.stop.cleaning_up():
                    name_unasked_windows(self.context)
            if self._began:
                with self.failures.catching():
                    self._live.interpreter.run_final()
            self.options.cancellation.requested, self.options.cancellation.closing = False, True
            if not verdict:  # the replay then has the inputs and screenshots of `finally` too
                self._recorder.data["replay"] = self._live.history.describe(self._script, None)
            self._describe_display()
            for close in (self._video.close, self._keep_sound, self._stop_programs, self._exits.close):
                with self.failures.catching():
                    close()
            data, diagnostics = self.failures.record(self._recorder, self.world.origin)
            report_error = leave_report(self._results.folder) if self.options.report else None
        hidden = tuple(map(self._live.interpreter.secrets.hide_diagnostic, diagnostics))
        self.record = RunRecord(self._results.folder, data, hidden, self.names, report_error)
        return self.record

    @contextlib.contextmanager
    def _call(self) -> Iterator[None]:
        """Makes the block's outcome the verdict so far. After a failure the session is usable again."""
        if self.record:
            raise InvalidInput("the session is closed")
        self.failures.start_again()
        with self.failures.catching():
            yield
        if self.failures.first:
            if isinstance(self.failures.first.error, Fault):
                self.world.take_fault()
            self.options.cancellation.requested = False
            raise self.failures.first.error

    def _begin_script(self) -> None:
        if self.failures.first:
            raise self.failures.first.error
        if not self._began:
            self._prepare(self._script)
        self._began = True
        self.world.stop.start_timeout(self.world.clock.now(), self._script.timeout, self.options.timeout_scale)

    def _take_faults(self) -> None:
        """Adds the faults that stand to the failures. The first failure stays the verdict."""
        with self.failures.catching():
            while self.world.find_fault(last=True) and (fault := self.world.take_fault()):
                self.failures.add(fault)

    def _left_in_order(self) -> bool:
        """Tells whether nothing has failed, so that another session may follow in the same world."""
        return self.failures.first is None or isinstance(self.failures.first.error, Interrupted)

    def _describe_display(self) -> None:
        if self.world.display:
            self._recorder.data["display"] = self.world.display.describe()
            for warning in self.world.warnings():
                self._recorder.warn(warning)

    def _take_names(self, script: Script) -> None:
        with self.evaluating():
            self._live.interpreter.names = script.initial_names(script.given, self.context.out, self.context.tmp)

    def _prepare(self, script: Script) -> None:
        """Dry-runs a script, and does everything slow before its first step."""
        limit = self.world.real_seconds(script.timeout) * self.options.timeout_scale
        first, plan = self._plan is None, plan_script(script, self._plan, lambda: self.world.check(False), limit)
        require_programs(script.requires | (SOUND_PACKAGES if self.world.settings.devices.sound else {}))
        require_programs({"ffmpeg": "ffmpeg"} if self.options.video else {})
        statements = [(s.step, s.timed, arguments) for s, arguments in plan.preparations.items() if s.step]
        if self.options.video or any(step.needs_display or timed for step, timed, _ in statements):
            self.world.open_display()
            self._describe_display()
        for step, _, arguments in statements:
            step.prepare(self.context, arguments)
        self._plan, plan.timelines, self._live.awaited_codes = plan, [], awaited_codes(plan.preparations)
        if first:
            if not self._resources.warm:
                gc.collect()
            self._results.clear(keep={*plan.inputs, *script.files, script.path, *self.world.programs.restartable})
            if self.options.video:
                self._video.enter_context(recording_video(self.context, self._recorder.data, self.world.record_video))
            self._live.begin()

    def _keep_last_seconds(self, verdict: Failure) -> None:
        self._recorder.list_last_turns(verdict.step)
        if self.world.display and verdict.error.exit_code == StepFailure.exit_code and not self.options.scratch:
            with self.failures.catching():
                self._recorder.data["last_seconds"] = self._live.last_seconds.describe(self._live.history.used_secret)

    def _keep_sound(self) -> None:
        if self.world.sound and not self.options.scratch:
            keep_sound(self.context, self.world.sound, self._recorder.data)

    def _stop_programs(self) -> None:
        """Ends the programs. A crash on the way out fails the run, and an error that they print then is a warning."""
        programs = self.world.programs
        self.world.end_game()
        self._take_faults()
        abandoned = self.options.scratch and self.failures.first and isinstance(self.failures.first.error, Interrupted)
        try:
            with self.world.stop.cleaning_up():
                for program in programs.launched if abandoned else ():  # nobody will ask how it would have ended
                    if program not in programs.restartable.values():
                        programs.kill(program)
                programs.stop_all(keep_restartable=self._resources.keep and self._left_in_order())
            while fault := programs.new_fault(self.world.clock.now(), last=True):
                self.failures.add(self.world.keep(fault), as_warning=not fault.signature.startswith("SIG"))
                self.world.take_fault()
        finally:
            self._live.interpreter.secrets.close_logs()
            for program in programs.launched:
                self._recorder.add_program(program)


def run_script(path: Path, out: Path | None, options: Options) -> RunRecord:
    """Runs a script from end to end. Raises only if there can be no record, for want of the results folder."""
    with Session(out, path=path, **vars(options)) as session:
        session.run()
    return session.close()

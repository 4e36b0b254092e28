"""A session: a display, programs, a clock and a record that stay open while steps are executed."""

from __future__ import annotations

import contextlib
import copy
import gc
import importlib
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gbscript.checker.script import Script, script_name
from gbscript.checker.snippets import Snippets
from gbscript.errors import Interrupted, InvalidInput
from gbscript.geometry import Image
from gbscript.interpreter.dry_run import Plan, plan_script
from gbscript.interpreter.interpreter import Interpreter
from gbscript.language.values import sample
from gbscript.machine import require_programs
from gbscript.report.index import announce_run
from gbscript.report.page import leave_report
from gbscript.results.evidence import Evidence
from gbscript.results.folder import Results, default_folder
from gbscript.results.record import Recorder, RunRecord
from gbscript.runtime.failures import Failures
from gbscript.runtime.live_run import LiveRun
from gbscript.runtime.options import Options, plain_variables
from gbscript.runtime.resources import Resources
from gbscript.runtime.step_context import StepContext
from gbscript.runtime.stop_check import StopCheck
from gbscript.runtime.video import recording_video

if TYPE_CHECKING:
    from gbscript.runtime.display import Display


class Session:
    """Executes steps on a display of its own, and leaves run.json and a report in `out` when it is closed.

    `size` is the display's. `path` names a script whose settings apply and whose steps `run` runs. The other keywords
    are the fields of `Options`. A session is used by one thread at a time, and shares no state with another, except
    that one session after another may be given the same `resources`.
    """

    def __init__(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        size: str | None = None,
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
        self._snippets = Snippets({key: value for key, value in settings.items() if value})
        self._script = Script(path, script_name(path)) if path else self._snippets.read([], variables)
        if path:
            with self.failures.catching():
                self._script = self._resources.load(path, variables)
        self._plan: Plan | None = None
        self._began = False
        self._exits, self._video = contextlib.ExitStack(), contextlib.ExitStack()
        self._results = Results(Path(out or default_folder(self._script.name)))
        try:
            self._results.refuse_foreign_files(video=self.options.video)
            self._recorder = Recorder(self._results, self._script.name, self._script.path)
            self._live = LiveRun(self._script, self._make_context, self.failures)
            secrets = self._live.interpreter.secrets
            self._recorder.start(secrets.hide, lambda: secrets.known, self._live.context.programs.launched)
            if self.options.report:
                announce_run(self._results.folder, self._recorder.data)
        except BaseException:
            with contextlib.closing(self._results), self._exits:
                raise
        self.context = self._live.context
        """What the session's steps are given as `ctx`."""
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
        if self.record:
            raise InvalidInput("the session is closed")
        self.failures.start_again()
        names = dict(self.names)
        with self.failures.catching():
            script = self._snippets.read(steps, self.names)
            self._prepare(script)
            self._take_names(script)
            for part in script.steps.parts:
                self._live.interpreter.run_part(part)
                self._snippets.add_passed(part)
                names = dict(self.names)
            self._live.stop_check.after_last_step()
        if self.failures.first:
            self.context.programs.awaited_codes.clear()
            self._live.interpreter.names, self.options.cancellation.requested = names, False
            raise self.failures.first.error

    def check(self, steps: Any) -> Plan:
        """Dry-runs steps as `execute` would, or raises a ScriptError. The session is left as it was."""
        earlier = self._plan and Plan(self._script, outputs={*self._plan.outputs}, mentioned={*self._plan.mentioned})
        return plan_script(copy.copy(self._snippets).read(steps, self.names), earlier)

    def run(self) -> bool:
        """Runs the steps of the script at `path`, and tells whether they passed. `close` runs its `finally`."""
        if self.failures.first is None:
            with self.failures.catching():
                self._prepare(self._script)
                self._began = True
                self._live.stop_check.start_timeout(self._script.timeout)
                self._live.interpreter.run_block(self._script.steps)
                self.context.sleep(0)  # a fault during the last step is still one
        return self.failures.first is None

    def capture(self) -> Image:
        """Returns the current window, or the screen while there is none, as an array of RGB pixels."""
        return self.context.desktop.capture().pixels

    def script(self) -> str:
        """Returns the executed steps that passed, as the text of a script."""
        return self._snippets.script_text()

    def close(self) -> RunRecord:
        """Runs `finally`, ends the programs and the display, and writes run.json and the report."""
        if self.record:
            return self.record
        with contextlib.closing(self._results):
            if self._began:
                with self.failures.catching():
                    self._live.interpreter.run_final()
            self.options.cancellation.requested, self.options.cancellation.closing = False, True
            self._recorder.data["replay"] = self._live.actions.describe(self._script.display)
            for close in (self._video.close, self._stop_programs, self._exits.close):
                with self.failures.catching():
                    close()
            data, diagnostics = self.failures.record(self._recorder)
            report_error = leave_report(self._results.folder) if self.options.report else None
        hidden = tuple(map(self._live.interpreter.secrets.hide_diagnostic, diagnostics))
        self.record = RunRecord(self._results.folder, data, hidden, self.names, report_error)
        return self.record

    def _make_context(self, interpreter: Interpreter, check: StopCheck) -> StepContext:
        evidence = Evidence(self._results, self._recorder)
        self._exits.callback(evidence.close)
        self._resources.open(self._script, self.options, self._results.folder, check)
        self._exits.callback(lambda: self._resources.release(self._left_in_order()))
        self._recorder.use_clock(self._resources.clock)
        return StepContext(interpreter, evidence, self._resources, self.options, self._open_display)

    def _left_in_order(self) -> bool:
        """Tells whether nothing has failed, so that another session may follow on the same display."""
        return self.failures.first is None or isinstance(self.failures.first.error, Interrupted)

    def _open_display(self) -> Display:
        ctx, wanted = self.context, self._script.display
        display = self._resources.open_display(self._script, self.options)
        if self.options.display and wanted.model_dump(exclude_defaults=True):
            ctx.warn("the script's `display` settings do not apply to a display given with --display")
        if self.options.display and ctx.clock.virtual:
            ctx.warn("on a display given with --display, event times and key repeat stay on real time")
        display.controls.on_played = self._live.actions.add_playback
        self._recorder.data["display"] = display.describe()
        return display

    def _take_names(self, script: Script) -> None:
        with self._live.evaluating():
            self._live.interpreter.names = script.initial_names(script.given, self.context.out, self.context.tmp)

    def _prepare(self, script: Script) -> None:
        """Dry-runs a script, and does everything slow before its first step."""
        limit = math.inf if self.context.clock.virtual else (script.timeout or math.inf) * self.options.timeout_scale
        first, plan = self._plan is None, plan_script(script, self._plan, self._live.stop_check.between_steps, limit)
        require_programs(script.requires)
        statements = [(s.step, s.timed, arguments) for s, arguments in plan.preparations.items() if s.step]
        if any(step.needs_display or timed for step, timed, _ in statements):
            self.context.open_display()
            importlib.import_module("PIL.PngImagePlugin")
        for step, _, arguments in statements:
            step.prepare(self.context, arguments)
        self._plan, plan.timelines = plan, []
        if first:
            if not self._resources.warm:
                gc.collect()
            self._results.clear(keep={*plan.inputs, *script.files, script.path, *self.context.programs.restartable})
            if self.options.video:
                self._video.enter_context(recording_video(self.context, self._recorder.data))
            self._live.began = self.context.clock.now()

    def _stop_programs(self) -> None:
        programs = self.context.programs
        programs.awaited_codes.clear()
        while program := programs.crashed():
            self.failures.add(program.crash())
        self._resources.stop_programs(self._left_in_order())
        for program in programs.launched:
            self._live.interpreter.secrets.scrub(program.log)
            self._recorder.add_program(program)


def run_script(path: Path, out: Path | None, options: Options) -> RunRecord:
    """Runs a script from end to end. Raises only if there can be no record, for want of the results folder."""
    with Session(out, path=path, **vars(options)) as session:
        session.run()
    return session.close()

"""Several runs, each in a folder of its own, with an index page and a JUnit file kept up to date."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from gbscript.errors import GbscriptError, Interrupted, StepFailure
from gbscript.language.diagnostics import Diagnostic
from gbscript.report.cases import Case, Tally, Verdict
from gbscript.report.index import SuiteIndex, read_index, refuse_foreign_index
from gbscript.report.junit import write_junit
from gbscript.report.page import leave_report
from gbscript.report.stored import read_record
from gbscript.results.folder import REPORT, Results
from gbscript.runtime.options import Options
from gbscript.suite.differences import Comparison, compare_runs
from gbscript.suite.discovery import distinct_names
from gbscript.suite.job import Job, Outcome
from gbscript.suite.runs import run_case
from gbscript.suite.workers import run_jobs

_LARGE = 100
"""With more runs than this, a suite does not rewrite its summaries after every run."""
_REPEAT_HINT = "on the virtual clock, the same seed and inputs should give the same pictures"


def lay_out(scripts: Sequence[Path], folder: Path, repeat: int) -> list[Case]:
    """Returns a suite's runs round by round, so that a suite that is cut short has tried every script."""
    named = list(zip(distinct_names(scripts), scripts, strict=True))
    if repeat == 1:
        return [Case(name, script, folder / name) for name, script in named]
    return [
        Case(name, script, folder / (name if len(named) > 1 else "") / str(attempt), attempt)
        for attempt in range(1, repeat + 1)
        for name, script in named
    ]


class Suite:
    """Executes runs as jobs. A suite with no `folder` writes no index."""

    def __init__(self, cases: list[Case], folder: Path | None, junit: Path | None) -> None:
        self.tally = Tally(cases)
        self.folder, self._junit = folder, junit
        self.status = "running"
        self.duration_ms = 0.0
        self.comparisons: dict[str, Comparison] = {}
        """For each repeated script, how its runs' screenshots compare."""
        self.report_errors: list[str] = []
        """Summaries that could not be written at the end."""
        self._started = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        self._earlier: list[Case] = []
        self._began = self._next_save = time.monotonic()

    @property
    def exit_code(self) -> int:
        if self.status == "interrupted":
            return Interrupted.exit_code
        return max(case.verdict.exit_code or 0 for case in self.tally.cases)

    def execute(
        self,
        options: Options,
        at_once: int | None,
        cluster: str | None,
        ended: Callable[[Case], None],
    ) -> None:
        cases = {Job(run_case, case.script, case.folder, options.variables, options): case for case in self.tally.cases}
        with contextlib.ExitStack() as held:
            if self.folder:
                held.callback(Results(self.folder).close)
                refuse_foreign_index(self.folder)
                self._earlier = self._earlier_cases(self.folder)
            # At once, so that an earlier suite's summaries cannot pass for this one's if it is killed.
            self._save()
            try:
                for job, outcome in held.enter_context(contextlib.closing(run_jobs(cases, at_once, cluster))):
                    cases[job].verdict = self._verdict(job, outcome)
                    ended(cases[job])
                    if time.monotonic() > self._next_save:
                        with contextlib.suppress(GbscriptError):  # the last save reports it, if it lasts
                            self._save()
            except Interrupted:
                self.status = "interrupted"
            self._compare_repeats()
            if self.status == "running":
                self.status = "passed" if self.tally.state == "passed" else "failed"
            try:
                self._save()
            except GbscriptError as error:
                self.report_errors.append(error.message)

    def _compare_repeats(self) -> None:
        """Compares each script's runs. On the virtual clock, a run with other pictures than the rest has failed."""
        for name, runs in self.tally.by_script().items():
            # A run whose process died has no duration, and its folder may hold an earlier run's screenshots.
            judged = (case for case in runs.cases if case.verdict.status in ("passed", "failed"))
            ended = {f"#{case.attempt}": case for case in judged if case.verdict.duration_ms is not None}
            if len(ended) < 2:
                continue
            found = compare_runs({run: case.folder for run, case in ended.items()}, every_picture=True)
            self.comparisons[name] = found
            for run, picture in found.differs_at.items() if found.virtual else ():
                if (verdict := ended[run].verdict).status == "passed":
                    cause = Diagnostic(f"the game did not repeat: {picture} differs between runs", hint=_REPEAT_HINT)
                    ended[run].verdict = dataclasses.replace(
                        verdict, status="failed", exit_code=StepFailure.exit_code, diagnostics=(cause,)
                    )

    def _earlier_cases(self, folder: Path) -> list[Case]:
        """Returns the runs in the folder's last index that this suite does not replace."""
        scripts, folders = {case.script for case in self.tally.cases}, {case.folder for case in self.tally.cases}
        names = {case.name for case in self.tally.cases}
        with contextlib.suppress(GbscriptError):  # a damaged index is about to be replaced
            if index := read_index(folder):
                reported = (case for case in (*index.cases, *index.earlier) if (folder / case.folder / REPORT).exists())
                others = (case for case in reported if case.script not in scripts and case.name not in names)
                return [case for case in others if folder / case.folder not in folders]
        return []

    def _verdict(self, job: Job, outcome: Outcome) -> Verdict:
        verdict: Verdict = self._verdict_of_crash(job.out, outcome.error) if outcome.error else outcome.result
        if outcome.worker and verdict.has_report:  # the worker's report lacks the link to the index
            leave_report(job.out)
        return dataclasses.replace(verdict, worker=outcome.worker)

    def _verdict_of_crash(self, folder: Path, error: GbscriptError) -> Verdict:
        """Writes the report of a run whose process died. What an earlier run left in the folder does not count."""
        verdict = Verdict.of_error(error)
        with contextlib.suppress(GbscriptError):
            if (started := read_record(folder).get("started", "")) >= self._started:
                return dataclasses.replace(verdict, has_report=leave_report(folder) is None, started=started)
        return verdict

    def _save(self) -> None:
        began = time.monotonic()
        self.duration_ms = round((began - self._began) * 1000, 3)
        if self._junit:
            write_junit(self._junit, self.tally.cases)
        if self.folder:
            cases = [dataclasses.replace(c, folder=c.folder.relative_to(self.folder)) for c in self.tally.cases]
            SuiteIndex(self.status, self._started, self.duration_ms, cases, self._earlier).write(self.folder)
        # A large suite's summaries are slow to write, and must not take the machine from its runs.
        self._next_save = began + 10 * (time.monotonic() - began) if len(self.tally.cases) > _LARGE else began

    def as_json(self) -> dict[str, Any]:
        head: dict[str, Any] = {"status": self.status, "exit_code": self.exit_code, "duration_ms": self.duration_ms}
        runs = [case.as_json() for case in self.tally.cases]
        head["screenshots"] = {name: dataclasses.asdict(found) for name, found in self.comparisons.items()}
        return head | {"counts": self.tally.counts, "flaky": list(self.tally.flaky()), "runs": runs}

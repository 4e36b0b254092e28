"""`gbscript run` for runs that happen in other processes: a line for each as it ends, then the sum."""

from __future__ import annotations

import contextlib
import itertools

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from gbscript.cli.live import MARKS, verdict_line
from gbscript.cli.terminal import print_diagnostics
from gbscript.language.diagnostics import Diagnostic, shown_path
from gbscript.language.durations import show_duration
from gbscript.report.cases import Case
from gbscript.report.wording import printable
from gbscript.results.folder import INDEX, REPORT
from gbscript.runtime.options import Options
from gbscript.suite.suite import Suite

_MOST_EXPLAINED = 10


def run_suite(console: Console, suite: Suite, options: Options, jobs: int | None, cluster: str | None) -> None:
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=console, transient=True, refresh_per_second=2)
    bar = progress.add_task("runs", total=len(suite.tally.cases))

    def ended(case: Case) -> None:
        progress.advance(bar)
        console.print(_line(case), soft_wrap=True)

    with progress if console.is_terminal else contextlib.nullcontext():
        suite.execute(options, jobs, cluster, ended)
    if not (console.quiet and suite.status == "passed"):
        console.quiet = False
        _print_sum(console, suite)


def _line(case: Case) -> Text:
    verdict = case.verdict
    took = "" if verdict.duration_ms is None else show_duration(verdict.duration_ms / 1000)
    why = f"  {printable(verdict.message)}" if verdict.status == "failed" else ""
    return Text.assemble(MARKS[verdict.status], (f"{took:>8} ", "dim"), printable(case.title), (why, "dim"))


def _print_sum(console: Console, suite: Suite) -> None:
    failed = (case for case in suite.tally.cases if case.verdict.status == "failed")
    distinct = {case.verdict.explanation: case for case in failed}
    for case in itertools.islice(distinct.values(), _MOST_EXPLAINED):
        report = f": {shown_path(case.folder / REPORT)}" if case.verdict.has_report else ""
        console.print(Text.assemble((printable(f"\n{case.title}"), "bold"), printable(report)), soft_wrap=True)
        print_diagnostics(case.verdict.diagnostics)
    console.print()
    print_diagnostics(Diagnostic(text, severity="warning") for text in suite.report_errors)
    for name, comparison in suite.comparisons.items():
        runs = suite.tally.by_script()[name]
        line = f"{name}: {runs.count('passed')} of {len(runs.cases)} runs passed; {comparison.describe()}"
        console.print(Text(printable(line)), soft_wrap=True)
    for name, runs in suite.tally.flaky().items():
        share = f"{printable(name)}: {runs.count('failed')} of {len(runs.cases)} runs failed"
        console.print(Text.assemble(("FLAKY ", "bold yellow"), share), soft_wrap=True)
    place = suite.folder / INDEX if suite.folder else suite.tally.cases[0].folder
    console.print(verdict_line(suite.status, suite.tally.summary, suite.duration_ms, place), soft_wrap=True)

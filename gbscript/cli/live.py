"""A run as it happens, and its result."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from gbscript.checker.script import script_name
from gbscript.cli.terminal import print_diagnostics
from gbscript.errors import GbscriptError
from gbscript.language.diagnostics import Diagnostic, shown_path
from gbscript.language.durations import show_duration
from gbscript.report.cases import Case, Verdict
from gbscript.report.junit import write_junit
from gbscript.report.wording import plural, printable
from gbscript.results.folder import REPORT
from gbscript.results.record import Entry, RunRecord
from gbscript.runtime.options import Observer, Options
from gbscript.runtime.session import run_script

MARKS = {
    "passed": ("ok  ", "green"),
    "failed": ("FAIL", "bold red"),
    "interrupted": ("stop", "yellow"),
    "skipped": ("skip", "dim"),
}


def _title(step: Entry) -> Text:
    words = Text(printable(step.get("label") or step["summary"]), "" if "label" in step else "dim")
    return Text.assemble("  " * step["depth"], step["name"], "  ", words, no_wrap=True, overflow="ellipsis")


class LiveView(Observer):
    """Prints a run's progress: a line for each step and, on a terminal, a spinner for the current step."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._open: list[Entry] = []
        self._announced: set[int] = set()
        self._timeline: tuple[float, float] | None = None
        self._spinner = Spinner("dots", style="cyan")

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        if not self._console.is_terminal:
            yield
            return
        with Live(console=self._console, get_renderable=self._render, transient=True, refresh_per_second=8):
            yield

    def _render(self) -> RenderableType:
        grid = Table.grid(padding=(0, 1))
        grid.add_column(width=4)
        grid.add_column(no_wrap=True)
        grid.add_row(self._spinner, next((_title(step) for step in self._open[-1:]), Text("setting up", "dim")))
        if progress := self._timeline:
            bar = Table.grid(padding=(0, 1))
            bar.add_row(
                ProgressBar(progress[1] or 1, max(0, progress[0]), 40),
                f"{progress[0]:.1f}s of {progress[1]:.1f}s",
            )
            grid.add_row("", bar)
        return grid

    def _print(self, mark: Text, text: Text) -> None:
        line = Text.assemble(mark, " ", text)
        if self._console.is_terminal:
            self._console.print(line, no_wrap=True, overflow="ellipsis")
        else:
            self._write(line.plain.rstrip())

    def _write(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # nobody listens, which is no reason to fail a step
            self._console.file.write(line + "\n")
            self._console.file.flush()

    def step_began(self, step: Entry) -> None:
        self._announce_parent()
        self._open.append(step)

    def _announce_parent(self) -> None:
        """Prints the line of a step with nested steps before the lines of the nested steps."""
        if self._open and self._open[-1]["index"] not in self._announced:
            self._announced.add(self._open[-1]["index"])
            self._print(Text(" " * 12), _title(self._open[-1]))

    def step_ended(self, step: Entry) -> None:
        self._timeline = None
        if self._open and self._open[-1]["index"] == step["index"]:
            self._open.pop()
        self._announce_parent()
        if step["index"] in self._announced:
            self._announced.remove(step["index"])
            if "left_out" in step:
                text = f"{plural(step['turns'], 'turn')} in all; {plural(step['left_out'], 'more step')} not listed"
                self._print(Text(" " * 12), Text("  " * (step["depth"] + 1) + text, "dim"))
        elif step["name"] != "say" or step["status"] != "passed":
            mark = Text.assemble(MARKS[step["status"]], (f"{show_duration(step['duration_ms'] / 1000):>8}", "dim"))
            self._print(mark, _title(step))

    def timeline_moved(self, seconds: float, length: float) -> None:
        self._timeline = seconds, length

    def said(self, text: str) -> None:
        self._console.print(Text(" " * 13 + printable(text), "bold"), soft_wrap=True)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Goes on without output, since a closed pipe is no reason to end the runs."""
        self.quiet = True


def console_for(as_json: bool, quiet: bool = False) -> Console:
    """Returns the console of a run. A quiet one stays silent unless the run fails."""
    return _Console(file=sys.stderr if as_json else sys.stdout, highlight=False, quiet=quiet)


def run_here(console: Console, script: Path, out: Path | None, options: Options, junit: Path | None) -> RunRecord:
    view = LiveView(console)
    options.observer = Observer() if console.quiet else view
    if junit:  # at once, so that an earlier run's file cannot pass for this one's if it is killed
        write_junit(junit, [Case(script_name(script), script, Path())])
    with contextlib.redirect_stdout(console.file), options.cancellation.on_signals(), view.showing():
        record = run_script(script, out, options)
    if junit:
        try:
            write_junit(
                junit, [Case(script_name(script), script, record.folder, verdict=Verdict.of_record(record.data))]
            )
        except GbscriptError as error:
            print_diagnostics([Diagnostic(error.message, severity="warning")])
    if not (console.quiet and record.passed):
        console.quiet = False
        print_result(console, record)
    return record


def verdict_line(status: str, subject: str, duration_ms: float, place: Path, virtual: bool = False) -> Text:
    rest = (
        f" {subject} in {show_duration(duration_ms / 1000)}{' of game time' * virtual}; results in {shown_path(place)}"
    )
    return Text.assemble((status.upper(), f"{MARKS[status][1]} bold"), printable(rest))


def print_result(console: Console, record: RunRecord) -> None:
    data = record.data
    warnings = [Diagnostic(text, severity="warning") for text in (*data["warnings"], record.report_error) if text]
    print_diagnostics([*warnings, *record.diagnostics])
    lines = [Text(f"{word}: {path}") for word, path in _evidence(record)]
    for number, timeline in enumerate(data["timelines"][:10], 1):
        if late := timeline["lateness_ms"]:
            sent = f"timeline {number}: {plural(timeline['sent'], 'event')} sent, {timeline['skipped']} skipped"
            sent += f", {timeline['never_sent']} never sent" if timeline["never_sent"] else ""
            lines.append(Text(f"{sent}; late by {late['median']:.2f} ms (median), {late['max']:.2f} ms at most", "dim"))
    if not record.report_error and (record.folder / REPORT).is_file():
        lines.append(Text(f"report: {shown_path(record.folder / REPORT)}"))
    lines.append(
        verdict_line(record.status, data["name"], data["duration_ms"], record.folder, data["clock"]["virtual"])
    )
    console.print(Group(*lines), soft_wrap=True)


def _evidence(record: RunRecord) -> Iterator[tuple[str, str]]:
    failed = (record.data["error"] or {}).get("step")
    for step in (step for step in record.steps if step["index"] == failed):
        for frame in (frame for frame in step["frames"] if frame["role"] != "screenshot"):
            words = {"judged": "the frame it judged", "aftermath": "the screen just after", "last": "its last frame"}
            yield words.get(frame["role"], frame["role"]), shown_path(record.folder / frame["path"])

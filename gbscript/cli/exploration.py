"""An exploration as it happens, and its findings."""

from __future__ import annotations

import contextlib
import sys
import time

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gbscript.cli.terminal import print_json
from gbscript.errors import Interrupted
from gbscript.explore.episode import GOAL
from gbscript.explore.explorer import Explorer
from gbscript.explore.folder import Folder
from gbscript.language.diagnostics import shown_path
from gbscript.report.wording import plural, printable
from gbscript.results.explore_record import Exploration, Finding
from gbscript.results.folder import INDEX

_LOG_SECONDS = 15
"""How often progress is printed where the output is no terminal."""
_MOST_LINES = 14


def follow(explorer: Explorer, folder: Folder, as_json: bool) -> int:
    """Runs an exploration, prints what it finds, and returns the exit status."""
    console = Console(file=sys.stderr if as_json else sys.stdout, highlight=False, soft_wrap=True)
    record, logged = folder.record, time.monotonic()
    if folder.notice:
        console.print(Text(printable(folder.notice)))
    live = Live(Text(""), console=console, transient=True, auto_refresh=False)
    with live if console.is_terminal else contextlib.nullcontext(), contextlib.closing(explorer.run()) as events:
        for event in events:
            if isinstance(event, Finding):
                console.print(_described(event, folder))
            elif event:
                console.print(Text(printable(event), "yellow"))
            if console.is_terminal:
                live.update(Text(_progress(record), "dim"), refresh=True)
            elif time.monotonic() > logged + _LOG_SECONDS:
                logged = time.monotonic()
                console.print(_progress(record))
    for finding in (found for found in record.findings if found.repeats is None):
        console.print(_described(finding, folder))
    outcome = "; the goal was not reached" if record.has_goal and not record.reached_goal else ""
    outcome += "; interrupted, and --resume goes on" if record.status == "interrupted" and record.episodes else ""
    line = f"{_progress(record)}{outcome}\n{shown_path(folder.path / INDEX)}"
    console.print(Text(printable(line), "bold green" if record.passed else "bold red"))
    if as_json:
        print_json(record.model_dump(mode="json"))
    return Interrupted.exit_code if record.status == "interrupted" else int(not record.passed)


def _progress(record: Exploration) -> str:
    counts = [plural(record.episodes, "episode"), plural(record.screens, "screen")] if record.episodes else []
    counts += [plural(len(record.findings), "finding")]
    counts += [] if record.best_score is None else [f"best score {record.best_score:g}"]
    busy = record.status == "running" and any(f and f.repeats is None for f in (*record.findings, record.route))
    return f"{record.seconds:.0f} s: {', '.join(counts)}{'; shrinking' * busy}"


def _described(finding: Finding, folder: Folder) -> Text:
    is_route = finding.kind == GOAL
    heading = f"{finding.kind}: {printable(finding.signature).removeprefix(f'{finding.kind} ')}"
    title = ("goal reached", "bold green") if is_route else (heading, "bold red")
    doubt = {True: "", False: "; it did not come again", None: "; not yet played again or shrunk"}[finding.repeats]
    doubt += "; shrinking was cut short" * finding.cut_short
    lines = [*_shortened(finding.message.splitlines()), "", f"{plural(finding.inputs, 'input')}{doubt}:"]
    lines += [*_shortened(finding.steps), "", f"gbscript run {shown_path(folder.path / finding.script)}"]
    if finding.cut_short and finding.report and not is_route:
        lines += [f"gbscript shrink {shown_path((folder.path / finding.report).parent)}    # to shrink it further"]
    return Text.assemble(title, printable("".join(f"\n  {line}".rstrip(" ") for line in lines)), "\n")


def _shortened(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES // 2], "...", *lines[-_MOST_LINES // 2 :]]

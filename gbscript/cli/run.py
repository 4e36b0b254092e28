"""`gbscript run`."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gbscript.checker.loading import find_script, load_script
from gbscript.checker.script import script_name
from gbscript.cli.assignments import Assignments, read_assignments, refuse_unused
from gbscript.cli.plan import print_plan
from gbscript.cli.terminal import print_json
from gbscript.runtime.rehearsal import rehearse

if TYPE_CHECKING:
    from gbscript.runtime.options import Options


def run_command(
    scripts: Annotated[list[str], typer.Argument(metavar="SCRIPT...", help="Files, or names of bundled scripts.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The results folder.", show_default="results/NAME")
    ] = None,
    assignments: Assignments = None,
    display: Annotated[
        str | None, typer.Option(metavar=":N", help="Use this display instead of a private one.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and its timelines; run nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the plan or the record as JSON.")] = False,
    timeout_scale: Annotated[
        float,
        typer.Option(min=0.001, envvar="GBSCRIPT_TIMEOUT_SCALE", help="Multiply every timeout, for a slow machine."),
    ] = 1.0,
) -> None:
    """Run scripts, each on a private display."""
    paths, given = [find_script(name) for name in scripts], read_assignments(assignments)
    refuse_unused(given, paths)
    if dry_run:
        _dry_run(paths, given, as_json)
        return
    from gbscript.runtime.options import Options

    status = 0
    for path in paths:
        folder = out if len(paths) == 1 or out is None else out / script_name(path)
        status = max(status, _run_one(path, Options(folder, given, display, timeout_scale), as_json))
    raise typer.Exit(status)


def _dry_run(paths: list[Path], given: dict[str, Any], as_json: bool) -> None:
    # What a script's own Python prints must not end up in the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        plans = [rehearse(load_script(path, given)) for path in paths]
    if as_json:
        print_json(plans[0].as_json() if len(plans) == 1 else {"plans": [plan.as_json() for plan in plans]})
    else:
        for plan in plans:
            print_plan(plan)


def _run_one(path: Path, options: Options, as_json: bool) -> int:
    from rich.console import Console

    from gbscript.cli.live import LiveView, print_result
    from gbscript.cli.signals import interrupting
    from gbscript.runtime.run import Run

    console = Console(file=sys.stderr if as_json else sys.stdout, highlight=False)
    view = options.observer = LiveView(console)
    performance = Run(path, options)
    with contextlib.redirect_stdout(console.file), interrupting(performance), view.showing():
        record = performance.execute()
    print_result(console, record)
    if as_json:
        print_json(record.data)
    return record.exit_code

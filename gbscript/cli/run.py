"""`gbscript run`."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from gbscript.checker.loading import find_script, load_script
from gbscript.checker.script import script_name
from gbscript.cli.assignments import read_assignments, refuse_unused
from gbscript.cli.flags import Assignments, ClockFlag, Scripts, TimeoutScale, clock_option
from gbscript.cli.plan import print_plan
from gbscript.cli.terminal import print_json
from gbscript.errors import GbscriptError, InvalidInput
from gbscript.interpreter.dry_run import plan_script
from gbscript.language.durations import parse_duration
from gbscript.results.folder import default_folder
from gbscript.steps.baselines import BASELINES_USED
from gbscript.suite.discovery import distinct_names, find_scripts

_SUITES = "Suites"


def run_command(
    context: typer.Context,
    scripts: Scripts,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The results folder.", show_default="results/NAME")
    ] = None,
    assignments: Assignments = None,
    display: Annotated[
        str | None, typer.Option(metavar=":N", help="Use this display instead of a private one.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the private display in a window (Xephyr).")] = False,
    video: Annotated[bool, typer.Option("--video", help="Record the display, for the report (ffmpeg).")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and its timelines; run nothing.")] = False,
    lanes: Annotated[bool, typer.Option("--lanes", help="A dry run that draws the timelines as lanes.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the plan, the record or the suite as JSON.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only failures.")] = False,
    timeout_scale: TimeoutScale = 1.0,
    real_timeout: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Fail a run after this much real time, on either clock.")
    ] = None,
    update_baselines: Annotated[
        bool, typer.Option("--update-baselines", help="Let assert_screen write baselines that are missing or differ.")
    ] = False,
    clock: ClockFlag = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs",
            "-j",
            min=1,
            metavar="N",
            help="Runs at a time.",
            show_default="1; on a cluster, as many as it takes",
            rich_help_panel=_SUITES,
        ),
    ] = None,
    repeat: Annotated[
        int,
        typer.Option(min=1, max=100_000, metavar="N", help="Runs of each script.", rich_help_panel=_SUITES),
    ] = 1,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write JUnit XML.", rich_help_panel=_SUITES)
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.", rich_help_panel=_SUITES)
    ] = None,
) -> None:
    """Run scripts, each on a private display."""
    paths, given = find_scripts(scripts), read_assignments(assignments)
    refuse_unused(given, paths)
    alone = len(scripts) == 1 and not find_script(scripts[0]).is_dir()
    if dry_run or lanes:
        _dry_run(paths, alone, given, as_json, lanes)
        return
    _refuse_clashes(display, watch, cluster, crowded=min(jobs or 1, len(paths) * repeat) > 1)
    if update_baselines and cluster is not None:
        raise InvalidInput("--update-baselines writes this machine's files, so it cannot go with --cluster")
    if update_baselines:
        os.environ[BASELINES_USED] = context.with_resource(tempfile.NamedTemporaryFile()).name  # noqa: SIM115
    from gbscript.cli.live import console_for, run_here
    from gbscript.runtime.options import Options

    options = Options(
        given, display, timeout_scale, video, watch, clock=clock_option(clock), update_baselines=update_baselines
    )
    options.real_timeout = None if real_timeout is None else parse_duration(real_timeout)
    if alone and repeat == 1 and cluster is None:
        record = run_here(console_for(as_json, quiet), paths[0], out, options, junit)
        status, summary = record.exit_code, record.data
    else:
        from gbscript.cli.suite import run_suite
        from gbscript.report.cases import Case
        from gbscript.suite.suite import Suite, lay_out

        folder = Path(os.path.abspath(out or _default_folder(paths, given, alone)))
        if alone and repeat == 1:
            suite = Suite([Case(distinct_names(paths)[0], paths[0], folder)], None, junit)
        else:
            suite = Suite(lay_out(paths, folder, repeat), folder, junit)
        run_suite(console_for(as_json, quiet), suite, options, jobs, cluster)
        status, summary = suite.exit_code, suite.as_json()
    if as_json:
        print_json(summary)
    raise typer.Exit(status)


def _dry_run(paths: list[Path], alone: bool, given: dict[str, Any], as_json: bool, lanes: bool) -> None:
    # What a script's own Python prints must not end up in the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        plans = [plan_script(load_script(path, given)) for path in paths]
    if as_json:
        print_json(plans[0].as_json() if alone else {"plans": [plan.as_json() for plan in plans]})
    else:
        for plan in plans:
            print_plan(plan, lanes=lanes)


def _refuse_clashes(display: str | None, watch: bool, cluster: str | None, crowded: bool) -> None:
    if watch and display:
        raise InvalidInput("--watch shows a private display, so it cannot go with --display")
    if cluster is not None and (watch or display):
        raise InvalidInput(f"--{'watch' if watch else 'display'} is for this machine, so it cannot go with --cluster")
    if display and crowded:
        raise InvalidInput("runs on one display would get each other's keys", "leave out --display or --jobs")


def _default_folder(paths: list[Path], given: dict[str, Any], alone: bool) -> Path:
    if not alone:
        return Path("results")
    with contextlib.suppress(GbscriptError), contextlib.redirect_stdout(sys.stderr):
        return default_folder(load_script(paths[0], given).name)
    return default_folder(script_name(paths[0]))

"""`gbscript replay`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from gbscript.cli.flags import TimeoutScale
from gbscript.cli.terminal import print_json
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path

_SCRIPT = "replay.gbs.yaml"


def replay_command(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The results folder of one run.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The replay's results folder.", show_default="RESULTS-replay")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the private display in a window (Xephyr).")] = False,
    video: Annotated[bool, typer.Option("--video", help="Record the display, for the report (ffmpeg).")] = False,
    print_only: Annotated[bool, typer.Option("--print", help="Print the script; run nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the replay's record as JSON.")] = False,
    timeout_scale: TimeoutScale = 1.0,
) -> None:
    """Play a run's inputs again, on the clock and seed that it had."""
    from gbscript.authoring.replay import HEADING, replay_script
    from gbscript.cli.live import console_for, run_here
    from gbscript.report.stored import naming_damage, read_record
    from gbscript.report.wording import printable
    from gbscript.results.folder import RECORD, written_whole
    from gbscript.runtime.options import Options
    from gbscript.suite.differences import compare_runs

    folder = Path(os.path.abspath(results.parent if results.name == RECORD else results))
    with naming_damage(folder / RECORD):
        text = replay_script(original := read_record(folder))
    if print_only:
        typer.echo(text, nl=False)
        return
    script = (out or folder.with_name(f"{folder.name}-replay")) / _SCRIPT
    if script.parent.resolve() == folder.resolve():
        raise InvalidInput("the replay would overwrite the run that it replays", "choose another --out")
    if script.is_file() and not script.read_bytes().startswith(f"# {HEADING}".encode()):
        raise InvalidInput(f"{shown_path(script)} is not gbscript's, and would be lost", "choose another --out")
    with written_whole(script) as draft:
        draft.write_text(text, encoding="utf-8")
    console, options = console_for(as_json), Options(timeout_scale=timeout_scale, video=video, watch=watch)
    record = run_here(console, script.absolute(), script.parent, options, None)
    comparison = compare_runs({"the original": folder, "the replay": record.folder})
    console.print(printable(f"compared with the original: {comparison.describe()}"), markup=False, soft_wrap=True)
    if record.passed and original["status"] == "failed":
        console.print("the original failed, and the replay does not")
    if as_json:
        print_json(record.data)
    differs = comparison.first_difference is not None or original["status"] == "failed"
    raise typer.Exit(record.exit_code or int(differs and comparison.virtual))

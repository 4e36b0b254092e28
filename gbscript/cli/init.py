"""`gbscript init`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from gbscript.cli.completion import complete_bundled
from gbscript.errors import InvalidInput
from gbscript.report.wording import printable


def init_command(
    name: Annotated[
        Path | None, typer.Argument(metavar="[NAME]", help="The new script; with --from, its folder.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="TASK", help="Copy a bundled script with its files.", autocompletion=complete_bundled
        ),
    ] = None,
) -> None:
    """Write a first script for the Godot or LÖVE project in this folder, or a practice one, or copy a bundled one."""
    from gbscript.authoring.projects import FIRST_SCRIPT, ci_job, engine_here, write_first_script
    from gbscript.authoring.starting import copy_task, write_starter

    engine = engine_here() if task is None else None
    if task is not None:
        script = copy_task(task, name or Path(task))
    elif engine:
        script = write_first_script(engine, name or FIRST_SCRIPT)
    elif name:
        script = write_starter(name)
    else:
        hint = "try `gbscript init hello`, or --from with a bundled script"
        raise InvalidInput("init needs a name, as this folder has no project.godot or main.lua", hint)
    files = "" if task is None else " and its files"
    typer.echo(printable(f"wrote {script}{files}; run it with\n  gbscript run {shlex.quote(str(script))}"))
    if engine:
        record = shlex.join(["gbscript", "record", str(script.with_name("test_play.gbs.yaml")), "--", *engine.command])
        typer.echo(printable(f"record your own play as a test with\n  {record}"))
        typer.echo(printable(f"for CI, save this as .github/workflows/playtests.yml:\n\n{ci_job(engine, script)}"))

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
    """Write a small script that runs as it is, or copy a bundled one."""
    from gbscript.authoring.starting import copy_task, write_starter

    if task is not None:
        script = copy_task(task, name or Path(task))
    elif name:
        script = write_starter(name)
    else:
        raise InvalidInput("init needs a name", "try `gbscript init hello`, or --from with a bundled script")
    files = "" if task is None else " and its files"
    typer.echo(printable(f"wrote {script}{files}; run it with\n  gbscript run {shlex.quote(str(script))}"))

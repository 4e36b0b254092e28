"""`gbscript check`."""

from __future__ import annotations

from typing import Annotated

import typer

from gbscript.checker.loading import find_script, load_script
from gbscript.cli.assignments import Assignments, read_assignments
from gbscript.cli.terminal import print_diagnostics, print_error
from gbscript.errors import GbscriptError
from gbscript.runtime.rehearsal import rehearse


def check_command(
    scripts: Annotated[list[str], typer.Argument(metavar="SCRIPT...", help="Files, or names of bundled scripts.")],
    assignments: Assignments = None,
) -> None:
    """Report every error that can be found without running."""
    given, status = read_assignments(assignments), 0
    for name in scripts:
        try:
            print_diagnostics(rehearse(load_script(find_script(name), given)).warnings)
            typer.echo(f"{name}: ok")
        except GbscriptError as error:
            print_error(error)
            status = max(status, error.exit_code)
    raise typer.Exit(status)

"""The `gbscript` command. Each subcommand has a module, which imports what is slow only when it runs."""

from __future__ import annotations

import importlib.util
from typing import Annotated

import typer

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_MODULES = {"steps": "reference", "schema": "reference"}
for _name in ("run", "check", "eval", "report", "init", "inspect", "record", "steps", "schema", "doctor"):
    _module = f"gbscript.cli.{_MODULES.get(_name, _name)}"
    if importlib.util.find_spec(_module):
        app.command(_name)(getattr(importlib.import_module(_module), f"{_name}_command"))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"gbscript {version('gbscript')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Drive real X11 games and programs from YAML scripts, timed to the millisecond."""

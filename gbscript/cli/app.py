"""The `gbscript` command. Each subcommand has a module, which imports what is slow only when it runs."""

from __future__ import annotations

from typing import Annotated

import typer

from gbscript.cli.check import check_command
from gbscript.cli.compare import compare_command
from gbscript.cli.doctor import doctor_command
from gbscript.cli.eval import eval_command
from gbscript.cli.explore import explore_command, shrink_command
from gbscript.cli.init import init_command
from gbscript.cli.inspect import inspect_command
from gbscript.cli.mcp import mcp_command
from gbscript.cli.record import record_command
from gbscript.cli.reference import schema_command, steps_command
from gbscript.cli.replay import replay_command
from gbscript.cli.report import report_command
from gbscript.cli.run import run_command

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run_command)
app.command("check")(check_command)
app.command("explore")(explore_command)
app.command("shrink")(shrink_command)
app.command("eval")(eval_command)
app.command("compare")(compare_command)
app.command("report")(report_command)
app.command("replay")(replay_command)
app.command("init")(init_command)
app.command("inspect")(inspect_command)
app.command("record")(record_command)
app.command("mcp")(mcp_command)
app.command("steps")(steps_command)
app.command("schema")(schema_command)
app.command("doctor")(doctor_command)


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

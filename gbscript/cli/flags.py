"""Options that several commands share."""

from __future__ import annotations

from enum import Enum
from typing import Annotated, Literal

import typer

from gbscript.cli.completion import complete_script


class ClockKind(str, Enum):
    real = "real"
    virtual = "virtual"


def clock_option(kind: ClockKind | None) -> Literal["real", "virtual"] | None:
    """Returns `--clock` as the `clock` of a session's Options."""
    return kind.value if kind else None


ClockFlag = Annotated[
    ClockKind | None,
    typer.Option("--clock", help="Run programs on real time or on game time.", show_default="the script's, else real"),
]
Scripts = Annotated[
    list[str],
    typer.Argument(
        metavar="SCRIPT...", help="Files, folders, or names of bundled scripts.", autocompletion=complete_script
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Override a variable. Lists and mappings are YAML."),
]
TimeoutScale = Annotated[
    float,
    typer.Option(min=0.001, envvar="GBSCRIPT_TIMEOUT_SCALE", help="Multiply every timeout, for a slow machine."),
]

"""Options that several commands share."""

from __future__ import annotations

from typing import Annotated

import typer

Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Override a variable. The value is read as YAML."),
]
TimeoutScale = Annotated[
    float,
    typer.Option(min=0.001, envvar="GBSCRIPT_TIMEOUT_SCALE", help="Multiply every timeout, for a slow machine."),
]

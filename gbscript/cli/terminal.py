"""Printing that every command shares. Text from scripts and programs is never read as markup."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import typer

from gbscript.errors import GbscriptError
from gbscript.language.diagnostics import Diagnostic, diagnostics_of
from gbscript.report.wording import printable

_MOST_SHOWN = 100
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    listed = list(diagnostics)
    for index, diagnostic in enumerate(listed[:_MOST_SHOWN]):
        text, word = printable(diagnostic.render()), f"{diagnostic.severity}:"
        coloured = typer.style(word, _COLOURS[diagnostic.severity], bold=True)
        typer.echo("\n" * bool(index) + text.replace(word, coloured, 1), err=True)
    if len(listed) > _MOST_SHOWN:
        typer.echo(f"\n... and {len(listed) - _MOST_SHOWN} more", err=True)


def print_error(error: GbscriptError) -> None:
    print_diagnostics(diagnostics_of(error))


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, default=str))

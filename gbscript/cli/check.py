"""`gbscript check`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import typer

from gbscript.checker.loading import load_script
from gbscript.cli.assignments import read_assignments
from gbscript.cli.flags import Assignments, Scripts
from gbscript.cli.terminal import print_diagnostics, print_json
from gbscript.errors import GbscriptError
from gbscript.interpreter.dry_run import plan_script
from gbscript.language.diagnostics import Diagnostic, diagnostics_of, shown_path
from gbscript.report.wording import printable
from gbscript.suite.discovery import find_scripts


class CheckResult(NamedTuple):
    script: str
    exit_code: int
    diagnostics: Sequence[Diagnostic]


def check_command(
    scripts: Scripts,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the errors and warnings as JSON.")] = False,
) -> None:
    """Report every error that can be found without running."""
    results = []
    for result in _check(scripts, assignments):
        results.append(result)
        if not as_json:
            print_diagnostics(result.diagnostics)
            if not result.exit_code:
                typer.echo(printable(f"{result.script}: ok"))
    status = max(result.exit_code for result in results)
    if as_json:
        checked = [{"script": result.script, "ok": not result.exit_code} for result in results]
        found = [_as_json(diagnostic, result.script) for result in results for diagnostic in result.diagnostics]
        print_json({"ok": not status, "exit_code": status, "scripts": checked, "diagnostics": found})
    raise typer.Exit(status)


def _check(names: list[str], assignments: list[str] | None) -> Iterator[CheckResult]:
    """Checks each script. A name that leads to no script, or a bad `--set`, is the only result."""
    try:
        given, paths = read_assignments(assignments), find_scripts(names)
    except GbscriptError as error:
        yield CheckResult(" ".join(names), error.exit_code, diagnostics_of(error))
        return
    for path in paths:
        try:
            with contextlib.redirect_stdout(sys.stderr):  # what a script's own Python prints is no part of the answer
                result = CheckResult(shown_path(path), 0, plan_script(load_script(path, given)).warnings)
        except GbscriptError as error:
            result = CheckResult(shown_path(path), error.exit_code, diagnostics_of(error))
        yield result


def _as_json(diagnostic: Diagnostic, script: str) -> dict[str, Any]:
    place = {name: getattr(diagnostic.position, name, None) for name in ("file", "line", "column")}
    return {
        "script": script,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "hint": diagnostic.hint,
    } | place

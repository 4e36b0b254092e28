"""Works out, before the run, which exit statuses of which launch a later `wait_for_exit` accepts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from gbscript.checker.script import Statement
from gbscript.step_api.arguments import listed
from gbscript.steps.programs import Launch, WaitForExit


def awaited_codes(statements: Mapping[Statement, Mapping[str, Any]]) -> dict[Statement, set[int | None]]:
    """Takes statements in order, with their arguments. In the result, None stands for any status."""
    awaited: dict[Statement, set[int | None]] = defaultdict(set)
    launches: list[Statement] = []
    latest: list[Statement] = []
    for statement, arguments in statements.items():
        if statement.step is Launch:
            launches.append(statement)
            latest = [*latest, statement] if statement.condition else [statement]
        elif statement.step is WaitForExit and "codes" in arguments:
            meant = latest
            if of := statement.arguments.items.get("of"):
                names = {name for expression in of.expressions() for name in expression.names}
                meant = [launch for launch in launches if launch.result in names] or launches
            codes = listed(arguments["codes"])
            known = isinstance(codes, list) and all(isinstance(code, int) for code in codes)
            for launch in meant:
                awaited[launch].update(codes if known else [None])
    return dict(awaited)

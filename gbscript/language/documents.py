"""Values written out as CSV or through a template."""

from __future__ import annotations

import csv
import io
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.language.diagnostics import Position, error_at, shown_path
from gbscript.language.files import read_text
from gbscript.language.functions import FUNCTIONS
from gbscript.language.operators import BINARY, look_up
from gbscript.language.values import NUMBER, as_text, brief, within_size


def _cell(value: Any) -> str:
    text = "" if value is None else as_text(value)
    formula = text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) and not NUMBER.fullmatch(text)
    return f"'{text}" if formula else text


def to_csv(rows: list[Any], columns: list[str] | None) -> str:
    for row in rows:
        if not isinstance(row, dict | list):
            raise InvalidInput(f"a row must be a mapping or a list, not {brief(row)}")
    header = columns or list(dict.fromkeys(key for row in rows if isinstance(row, dict) for key in row))
    lines = [[row.get(key) for key in header] if isinstance(row, dict) else row for row in rows]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in [header] * bool(header) + lines)
    return text.getvalue()


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        return BINARY[operator](left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """As in expressions, a field wins over a method: `row.items`."""
        try:
            return look_up(obj, attribute)
        except InvalidInput:
            return super().getattr(obj, attribute)


def render(template: Path, names: Mapping[str, Any], suffix: str) -> str:
    """`suffix` is the output's, which says whether text must be escaped."""
    source = read_text(template, limits.SCRIPT_BYTES)
    sandbox = _Sandbox(
        autoescape=suffix.lower() in (".html", ".htm", ".xml", ".svg"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    sandbox.globals = FUNCTIONS | sandbox.globals
    try:
        pieces, length = [], 0
        for piece in sandbox.from_string(source).generate(names):
            pieces.append(piece)
            length += len(piece)
            within_size(length // 5)
        return "".join(pieces)
    except Exception as error:  # a template can raise whatever its filters do
        frames = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == "<template>"]
        line = getattr(error, "lineno", None) or (frames and frames[-1]) or 1
        position = Position(shown_path(template), line, 1, [*source.split("\n"), ""][line - 1])
        raise error_at(position, f"in the template: {getattr(error, 'message', None) or error}") from None

"""Values written out as CSV or through a template."""

from __future__ import annotations

import json
import re
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.language.diagnostics import Position, error_at, shown_path
from gbscript.language.files import read_text
from gbscript.language.functions import FUNCTIONS
from gbscript.language.operators import BINARY, look_up
from gbscript.language.stopping import in_thread
from gbscript.language.tables import guarded, parse_table
from gbscript.language.values import as_text, brief, joined_text, number_or_text

_LUA_ESCAPES = {code: f"\\{code:03}" for code in (*range(32), 127)} | {10: "\\n", 34: '\\"', 92: "\\\\"}
_SPLITS = re.compile(r'[",;\t\r\n]')
"""What makes some spreadsheet split a cell that is not in quotes."""
_QUOTING = {"lua": "lua"} | dict.fromkeys(["sh", "bash", "dash", "ksh", "zsh"], "shell")
_QUOTING |= dict.fromkeys(["py", "python", "js", "mjs", "node", "gd"], "tojson")
"""By a program's suffix or its interpreter, the filter that its values need."""
_SHEBANG = re.compile(r"\A#! *\S*/(?:env +(?:-S +)?)?([a-z]+)")
_PLAIN_WORD = re.compile(r"[\w./+-]*")


@in_thread
def to_csv(rows: list[Any], columns: list[str] | None) -> str:
    """Returns the rows as CSV. If `read_table` would take a cell for something else, all text is put in quotes."""
    for row in rows:
        if not isinstance(row, dict | list):
            raise InvalidInput(f"a row must be a mapping or a list, not {brief(row)}")
    header = columns or list(dict.fromkeys(key for row in rows if isinstance(row, dict) for key in row))
    lines = [[row.get(key) for key in header] if isinstance(row, dict) else row for row in rows]
    table = [[_as_read(value) for value in line] for line in [header] * bool(header) + lines]
    plain = _csv_text(table, quote_text=False)
    return plain if not table or _reads_back(plain, table, bool(header)) else _csv_text(table, quote_text=True)


def _as_read(value: Any) -> Any:
    """Returns the value that a cell can hold: CSV has no lists, and cannot tell "" from null or "7" from 7."""
    if isinstance(value, str | list | dict):
        return number_or_text(as_text(value)) if value != "" else None
    return value


def _csv_text(table: list[list[Any]], quote_text: bool) -> str:
    def cell(value: Any) -> str:
        if not isinstance(value, str):
            return "" if value is None else as_text(value)
        text = guarded(value)
        return '"' + text.replace('"', '""') + '"' if quote_text or _SPLITS.search(text) else text

    lines = ([cell(value) for value in line] for line in table)
    return "".join(",".join(cells if any(cells) else ['""', *cells[1:]]) + "\n" for cells in lines)


def _reads_back(text: str, table: list[list[Any]], has_header: bool) -> bool:
    """Returns whether the reader gives the table back. A first line that is all text counts as a header."""
    has_header |= all(isinstance(value, str) for value in table[0])
    columns = None if has_header else [f"column_{place}" for place in range(len(table[0]))]
    try:
        rows = parse_table(text, "", columns, None, (), has_header)
    except InvalidInput:
        return False
    trimmed = any(name != name.strip().lstrip("\ufeff") for name in table[0] if isinstance(name, str))
    return not trimmed and [list(row.values()) for row in rows] == table[has_header:]


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        return BINARY[operator](left, right)

    def call(self, context: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        """Marks what a macro gives, whose values were checked as the macro wrote them."""
        result = super().call(context, function, *arguments, **options)
        return _Code(result) if self.finalize and isinstance(function, Macro) else result

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Prefers a field to a method of the same name, as expressions do: `row.items`."""
        try:
            return look_up(obj, attribute)
        except InvalidInput:
            return super().getattr(obj, attribute)


def _lua(value: Any) -> str:
    """Returns a value as a literal of Lua 5.1 or later."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"[{_lua(key)}] = {_lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(_lua, value)) + "}"
    if isinstance(value, int | float):
        # After a minus sign, a second one would start a comment.
        return f"({text})" if (text := json.dumps(value, allow_nan=False)).startswith("-") else text
    return "nil" if value is None else f'"{str(value).translate(_LUA_ESCAPES)}"'


def _shell(value: Any) -> str:
    """Returns a value as one word of a POSIX shell, or a list as several."""
    words = [as_text(word) for word in (value if isinstance(value, list | tuple) else [value])]
    if any("\0" in word for word in words):
        raise InvalidInput("a word of a shell cannot hold a null character")
    # Each word is quoted, since a bare `a=b` or `if` at the start of a command is no plain word.
    return " ".join("'" + word.replace("'", "'\\''") + "'" for word in words)


def _json(value: Any, indent: int | None = None) -> str:
    """Returns a value as JSON. Jinja's own filter escapes it for HTML, which only a JSON parser undoes."""
    return json.dumps(value, indent=indent, sort_keys=True, ensure_ascii=False, default=str)


class _Code(str):
    """Text that a template has quoted for its program's language, or has written itself."""


def _require_quotes(sandbox: _Sandbox, quoting: str) -> None:
    """Makes a template refuse a value that could act as code, unless it has passed the filter `quoting` or `safe`."""

    def marking(quote: Callable[..., str]) -> Callable[..., str]:
        return lambda *values, **options: _Code(quote(*values, **options))

    def check(value: Any) -> Any:
        if isinstance(value, _Code) or _PLAIN_WORD.fullmatch(str(value)):
            return value
        hint = f"write {{{{ value | {quoting} }}}}, with no quotes round it; `| safe` inserts code as it is"
        raise InvalidInput(f"{brief(value)} could run as code without the filter `{quoting}`", hint)

    # Lua reads a JSON string as text too, but a shell would expand it.
    for name in {quoting, "safe"} | ({"tojson"} if quoting == "lua" else set()):
        sandbox.filters[name] = marking(sandbox.filters[name])
    sandbox.finalize = check


@in_thread
def render(template: Path, names: Mapping[str, Any], suffix: str) -> str:
    """Returns a filled Jinja template. `suffix` is the output's, which says how text must be escaped."""
    source = read_text(template, limits.SCRIPT_BYTES)
    markup = suffix.lower() in (".html", ".htm", ".xml", ".svg")
    sandbox = _Sandbox(autoescape=markup, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    sandbox.globals = FUNCTIONS | sandbox.globals
    sandbox.filters |= {"lua": _lua, "shell": _shell} | ({} if markup else {"tojson": _json})
    signs = [suffix.lower()[1:], *template.name.lower().split(".")[1:], *_SHEBANG.findall(source)]
    if not markup and (quoting := next(filter(None, map(_QUOTING.get, signs)), None)):
        _require_quotes(sandbox, quoting)
    try:
        return joined_text(sandbox.from_string(source).generate(names))
    except Exception as error:  # a template can raise whatever its filters do
        frames = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == "<template>"]
        line = getattr(error, "lineno", None) or (frames and frames[-1]) or 1
        position = Position(shown_path(template), line, 1, [*source.split("\n"), ""][line - 1])
        message = f"in the template: {getattr(error, 'message', None) or error}"
        raise error_at(position, message, getattr(error, "hint", None)) from None

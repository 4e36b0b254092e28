"""Splits a table's text into lines of cells, leaving out comments and blank rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gbscript.language import limits
from gbscript.language.diagnostics import Position, ScriptError, error_at
from gbscript.language.values import NUMBER, within_size

_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_QUOTED = r'"([^"]*(?:""[^"]*)*)"'
_COMMENT = re.compile(r"\s*(#+(\s|$)|#[;|,]|```|sep=|; )", re.IGNORECASE)
_NUMBERS_THEN_COMMENT = re.compile(r"^([-+\d.\s;|,]+)\s#.*")
_CELL_WITH_HASH = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,})")
"""The errors that spreadsheets write in place of a value."""
_COLOUR = re.compile(r"#([0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8})", re.IGNORECASE)
_SNIFFED_LINES = 200


class Quoted(str):
    """A cell that stood in quotes."""


class TableLine(NamedTuple):
    position: Position
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that holds something."""
        return max((index + 1 for index, cell in enumerate(self.cells) if cell), default=0)

    @property
    def has_number(self) -> bool:
        return any(NUMBER.fullmatch(cell) for cell in self.cells)

    def error(self, message: str, hint: str | None = None, cell: str = "") -> ScriptError:
        return error_at(self.position.shifted(max(0, self.position.source.find(cell))), message, hint)


def usual_separator(text: str) -> str:
    """Returns the separator that most lines of numbers have. Spaces count only where there is no other."""
    bare = re.sub(rf"(?<![^\s;|,]){_QUOTED}", lambda quoted: "0" if NUMBER.fullmatch(quoted[1]) else "_", text)
    sample = [s for s in bare.splitlines() if s.strip("\t;|, ") and s.lstrip()[:1] not in "#;`"]
    sample = sample[-_SNIFFED_LINES:]
    numeric = [line for line in sample if NUMBER.fullmatch(re.split(r"[\s;|,]", line.strip(), maxsplit=1)[0])]
    lines_with = {mark: sum(mark in line for line in numeric or sample) for mark in "\t;|,"}
    best = max(lines_with, key=lambda mark: lines_with[mark])
    spaced = sum(" " in line.strip() and best not in line for line in numeric)
    return " " if spaced > lines_with[best] else best if lines_with[best] else ","


def table_lines(text: str, file: str, separator: str) -> list[TableLine]:
    """Returns the lines that hold cells. Where quotes mark text, such cells are `Quoted` and exactly as written."""
    within_size(text.count(separator) if separator != " " else 0)
    lines = list(_split(text, file, separator))
    if '"' in text and not (separator == "," and _quotes_mark_text(lines)):
        for line in lines:
            line.cells[:] = [cell.strip().replace("\r\n", "\n") for cell in line.cells]
        lines = [line for line in lines if any(line.cells) and not line.cells[0].startswith("# ")]
    sure = next((line for line in reversed(lines) if line.position.source.lstrip()[:1] not in "#;"), None)
    return [line for line in lines if _is_row(line, sure or lines[-1], line is lines[0])]


def _split(text: str, file: str, separator: str) -> Iterator[TableLine]:
    mark = re.escape(separator) + "+" * (separator == " ")
    cell = re.compile(rf' *(?:{_QUOTED}|(?!"))([^{re.escape(separator)}\r\n]*)({mark})?')
    offset, number, count = 0, 1, 0
    while offset < len(text) and (whole := _LINE.match(text, offset)):
        position, cells = Position(file, number, 1, source := whole[1]), []
        if _COMMENT.match(source) or (separator != ";" and source.lstrip().startswith(";")):
            pass
        elif '"' not in source:
            source = _NUMBERS_THEN_COMMENT.sub(r"\1", source) if "#" in source else source
            cells = [text.strip() for text in source.split(separator) if text or separator != " "]
        else:
            while found := cell.match(text, offset):
                cells.append(
                    found[2].strip() if found[1] is None else Quoted(found[1].replace('""', '"') + found[2].rstrip())
                )
                number, offset = number + (found[1] or "").count("\n"), found.end()
                if not found[3]:
                    break
            else:
                raise TableLine(position, cells).error("this row has a quote that is never closed")
            whole = _LINE.match(text, offset) or whole
        offset, number = whole.end(), number + 1
        # One empty cell in quotes is how `write` keeps a row of nulls apart from a blank row.
        if any(cells) or (cells and isinstance(cells[0], Quoted) and not any(isinstance(c, Quoted) for c in cells[1:])):
            if (count := count + 1) > limits.TABLE_ROWS:
                raise limits.PastLimit(f"the length of {file}", limits.TABLE_ROWS, "rows")
            yield TableLine(position, cells)


def _quotes_mark_text(lines: list[TableLine]) -> bool:
    """Returns whether the table puts words in quotes where CSV needs none, and never a number."""
    quoted = [cell for line in lines for cell in line.cells if cell and isinstance(cell, Quoted)]
    return not any(map(NUMBER.fullmatch, quoted)) and not all(map(_NEEDS_QUOTES.search, quoted))


def _is_row(line: TableLine, other: TableLine, first: bool) -> bool:
    """Tells a comment from a row that starts with `#` or an empty cell, by comparing it with another row."""
    sign = line.position.source.lstrip()[:1]
    if sign not in ("#", ";") or (_CELL_WITH_HASH.fullmatch(line.cells[0]) and line.width > 1):
        return True
    if len(line.cells) != len(other.cells):
        return False
    if sign == ";":
        return line.has_number or len(line.cells) > 2
    if NUMBER.match(other.cells[0]):
        return False
    if _COLOUR.fullmatch(line.cells[0]):
        return True
    if line.width < other.width or (first and not any(cell[:1].isdigit() for cell in line.cells[1:])):
        return False
    raise line.error("this line could be a comment or a row", "put a space after the #, or the cell in quotes")

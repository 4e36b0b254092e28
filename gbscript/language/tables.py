"""Tables as people save them: any usual separator, with or without titles, a header, comments and blank rows."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gbscript.language import limits
from gbscript.language.diagnostics import Position, ScriptError, error_at, shown_path
from gbscript.language.files import read_text
from gbscript.language.values import NUMBER, Row, number_or_text, within_size

_NUMBERS_THEN_COMMENT = re.compile(r"^([-+\d.\s;|,]+)\s#.*")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GROUPED_BY_POINT = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,})[\t;|,]")
_SNIFFED_LINES = 200


class _Line(NamedTuple):
    position: Position
    cells: list[str]

    @property
    def width(self) -> int:
        """Cells up to the last that holds something."""
        return max(index for index, cell in enumerate(self.cells) if cell) + 1

    @property
    def has_number(self) -> bool:
        return any(NUMBER.fullmatch(cell) for cell in self.cells)

    def error(self, message: str, hint: str | None = None, cell: str = "") -> ScriptError:
        return error_at(self.position.shifted(max(0, self.position.source.find(cell))), message, hint)


def read_table(
    path: Path, columns: list[str] | None, separator: str | None = None, as_text: Collection[str] = ()
) -> list[Row]:
    """The rows. No line is dropped that could be data: such a line is an error with its place."""
    text, file = read_text(path, limits.TABLE_BYTES), shown_path(path)
    sources = text.split("\n")
    if sum(1 for source in sources if source.strip()) > limits.TABLE_ROWS:
        raise limits.PastLimit(f"the length of {file}", limits.TABLE_ROWS, "rows")
    stated, separator = separator, separator or _separator(sources)
    within_size(text.count(separator) if separator != " " else 0)
    lines = list(_lines(sources, file, separator))
    if not lines:
        return []
    _drop_empty_columns(lines, columns)
    start, places = _header(lines, columns)
    widest = max(max(places.values()) + 1, lines[start - 1].width if start else 0)
    if columns and not start:
        start = _first_data(lines, len(columns))
    rows = [_row(line, places, widest, separator, as_text) for line in lines[start:]]
    _check_numbers(rows, lines[start:], places)
    if separator == ";" and not stated:
        _check_points(lines[start:], [place for name, place in places.items() if name not in as_text])
    return rows


def _drop_empty_columns(lines: list[_Line], columns: list[str] | None) -> None:
    """Spacers and margins, as spreadsheets have them, unless the columns asked for need their places."""
    used = sorted({place for line in lines for place, cell in enumerate(line.cells) if cell})
    if len(columns or ()) <= len(used) <= used[-1]:
        for line in lines:
            line.cells[:] = [line.cells[place] for place in used if place < len(line.cells)]


def _is_comment(source: str, semicolons: int = 0) -> bool:
    """Where rows have that many `semicolons`, `;1;2` is no comment but a row whose first cell is empty."""
    text = source.lstrip()
    if text.startswith(";") and text.count(";") == semicolons:
        return not any(NUMBER.fullmatch(cell) for cell in text.split(";"))
    return text.startswith(("#", ";", "```")) and not _SPREADSHEET_ERROR.match(text)


def _separator(sources: list[str]) -> str:
    """The separator that most lines of numbers have. Spaces count only where there is no other."""
    sample = [s for s in sources if s.strip("\t;|, ") and not _is_comment(s)][-_SNIFFED_LINES:]
    sample = [re.sub(r'"[^"]*"', lambda cell: "0" if NUMBER.fullmatch(cell[0][1:-1]) else "_", s) for s in sample]
    numeric = [line for line in sample if NUMBER.fullmatch(re.split(r"[\s;|,]", line.strip())[0])]
    lines_with = {mark: sum(mark in line for line in numeric or sample) for mark in "\t;|,"}
    best = max(lines_with, key=lambda mark: lines_with[mark])
    spaced = sum(" " in line.strip() and best not in line for line in numeric)
    return " " if spaced > lines_with[best] else best if lines_with[best] else ","


def _lines(sources: list[str], file: str, separator: str) -> Iterator[_Line]:
    start = 0
    starting = True
    last = next((s for s in reversed(sources) if s.strip() and not _is_comment(s)), "")
    semicolons = last.count(";") if separator == ";" else 0

    def without_comments() -> Iterator[str]:
        nonlocal start, starting
        for index, source in enumerate(sources):
            if starting:
                if _is_comment(source, semicolons) or source.lower().startswith("sep="):
                    continue
                start, starting = index, False
                source = _NUMBERS_THEN_COMMENT.sub(r"\1", source) if "#" in source else source
            yield (source.strip() if separator == " " else source.rstrip(" ")) + "\n"

    try:
        for cells in csv.reader(without_comments(), delimiter=separator, skipinitialspace=True):
            starting = True
            cells = [cell.strip() for cell in cells]
            if any(cells) and not (cells[0].startswith("# ") or cells[0] == "#"):
                yield _Line(Position(file, start + 1, 1, sources[start]), cells)
    except csv.Error as error:
        raise error_at(Position(file, start + 1, 1, sources[start]), f"unreadable row: {error}") from None


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _header(lines: list[_Line], columns: list[str] | None) -> tuple[int, dict[str, int]]:
    """The index of the line below the header, or 0 where none names the columns, and each column's cell."""
    if columns:
        for index, line in enumerate(lines):
            if line.has_number:
                break
            keys = [_key(cell) for cell in line.cells]
            places = {name: keys.index(_key(name)) for name in columns if _key(name) in keys}
            missing = [name for name in columns if name not in places]
            # A header that names all columns but one leaves no doubt about that one.
            if len(missing) == 1 and places and line.width == len(columns):
                places[missing.pop()] = min(set(range(line.width)) - set(places.values()))
            if not missing:
                return index + 1, {name: places[name] for name in columns}
        return 0, {name: place for place, name in enumerate(columns)}
    usual = Counter(line.width for line in reversed(lines)).most_common(1)[0][0]
    index, header = next((index, line) for index, line in enumerate(lines) if line.width >= usual)
    names = [re.sub(r"\s+", "_", cell).lower() for cell in header.cells[: header.width]]
    if any(line.has_number for line in lines[: index + 1]):
        raise header.error("this table has no header row", "name its columns: columns: [a, b]")
    if twice := [name for name, count in Counter(names).items() if count > 1 and name]:
        raise header.error(f"the header names '{twice[0]}' twice")
    return index + 1, {name or f"column_{place + 1}": place for place, name in enumerate(names)}


def _first_data(lines: list[_Line], width: int) -> int:
    """Skips titles, and a header that does not use the columns' names."""
    full = [len(line.cells) >= width for line in lines]
    numbered = next((index for index, line in enumerate(lines) if line.has_number), None)
    if numbered is None and not any(full):
        raise lines[0].error(f"no line has the {width} values that the columns need")
    if numbered is not None and NUMBER.match(lines[numbered].cells[0]):
        # Rows start with a number, so a line above them that starts with a digit is a row with a slip.
        slips = (index for index in range(numbered) if full[index] and lines[index].cells[0][:1].isdigit())
        return next(slips, numbered)
    headers = [index for index in range(numbered or 0) if lines[index].width >= width]
    return headers[0] + 1 if headers else full.index(True) if any(full) else 0


def _row(line: _Line, places: dict[str, int], widest: int, separator: str, as_text: Collection[str]) -> Row:
    cells = line.cells
    if len(cells) != widest and (len(cells) < widest or line.width > widest):
        raise line.error(f"expected {widest} values but found {line.width}", f"the columns are {', '.join(places)}")
    row = Row()
    row.position = line.position
    for name, place in places.items():
        row[name] = cells[place] if name in as_text else _cell(line, cells[place], separator)
    return row


def _cell(line: _Line, cell: str, separator: str) -> Any:
    if "," in cell and _DECIMAL_COMMA.fullmatch(cell):
        if _GROUPED.fullmatch(cell):
            whole, decimal = cell.replace(",", ""), cell.replace(",", ".")
            raise line.error(f"{cell} could be {whole} or {decimal}", "write one of those", cell)
        if separator != ",":
            return float(cell.replace(",", "."))
    return number_or_text(cell) if cell else None


def _check_numbers(rows: list[Row], lines: list[_Line], places: dict[str, int]) -> None:
    """Text in a column that is mostly numbers is a slip."""
    for name in places:
        texts = [index for index, row in enumerate(rows) if isinstance(row[name], str)]
        if texts and sum(isinstance(row[name], int | float) for row in rows) >= len(texts):
            cell = rows[texts[0]][name]
            hint = f"if the column holds text, say so: text: [{name}]"
            raise lines[texts[0]].error(f"{name} is '{cell}', where other rows have numbers", hint, cell)


def _check_points(lines: list[_Line], places: list[int]) -> None:
    """Where semicolons separate cells, a point commonly separates thousands."""
    for place in places:
        pointed = [line for line in lines if "." in line.cells[place]]
        if pointed and all(_GROUPED_BY_POINT.fullmatch(line.cells[place]) for line in pointed):
            cell = pointed[0].cells[place]
            hint = 'write it without the point or, if it is a decimal point, give separator: ";"'
            raise pointed[0].error(f"{cell} could be {cell.replace('.', '')} or a decimal number", hint, cell)

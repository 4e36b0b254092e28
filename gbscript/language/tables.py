"""Reads a table as people save it: with or without titles and a header, and with its cells typed."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gbscript.language import limits
from gbscript.language.diagnostics import shown_path
from gbscript.language.files import read_text
from gbscript.language.stopping import in_thread
from gbscript.language.table_lines import Quoted, TableLine, table_lines, usual_separator
from gbscript.language.values import NUMBER, Row, number_or_text

_DATE = re.compile(r"\d+[-./]\d+[-./]\d+")
"""Titles often have a date beside them."""
_FORMULA = re.compile(r"'* *[-=+@\t\r]")
_BREAK = r"[;\t\r\n]"
_INNER_FORMULA = rf"""(?=['" ]*(?![-+][\d.]+(?:{_BREAK}|\Z))[-=+@])"""
_JSON_SCALAR = re.compile(r"true|false|-?[1-9]\d{100,308}|-?\d(\.\d+)?e[+-][123]\d\d")
"""What `write` gives for values that `NUMBER` does not cover."""
_TYPESET = re.compile(r"[-+−]?(\d+|[1-9]\d{0,2}([\u00a0\u202f\u2009]\d{3})+)([.,]\d+)?")
_PLAIN_DIGITS = str.maketrans("−,", "-.", "\u00a0\u202f\u2009")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3}|([ '’]\d{3})+([.,]\d+)?|(,\d{3})+\.\d+|(\.\d{3})+,\d+)")
_GROUPED_BY_POINT = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


def read_table(
    path: Path,
    columns: list[str] | None,
    separator: str | None = None,
    as_text: Collection[str] = (),
    header: bool | None = None,
) -> list[Row]:
    """Returns the rows of a file. No line is dropped that could be data: such a line is an error with its place."""
    text = read_text(path, limits.TABLE_BYTES, newline="")
    return parse_table(text, shown_path(path), columns, separator, as_text, header)


@in_thread
def parse_table(
    text: str, file: str, columns: list[str] | None, stated: str | None, as_text: Collection[str], header: bool | None
) -> list[Row]:
    """Returns the rows of a table's text. `stated` is the separator, if the script gave one."""
    separator = stated or usual_separator(text)
    if not (lines := table_lines(text, file, separator)):
        return []
    typed = '"' in text and any(isinstance(cell, Quoted) for line in lines for cell in line.cells)
    _drop_empty_columns(lines, columns)
    start, places = _named_header(lines, columns) if columns and header is not False else (0, {})
    if not columns:
        start, places = _own_header(lines)
    widest = max(len(places or columns or ()), lines[start - 1].width if start else 0)
    if columns and not start:
        start, places = _first_row(lines, len(columns), header), {name: place for place, name in enumerate(columns)}
    lines, rows = lines[start:], []
    for line in lines:
        if len(line.cells) != widest and (len(line.cells) < widest or line.width > widest):
            raise line.error(f"expected {widest} values but found {line.width}", f"the columns are {', '.join(places)}")
        rows.append(row := Row())
        row.position = line.position
        for name, place in places.items():
            cell = line.cells[place]
            row[name] = _unguarded(cell) if name in as_text else _value(line, cell, name, separator, typed)
    for name, place in places.items():
        if name not in as_text:
            _check_column(name, place, rows, lines, separator == ";" and not stated)
    return rows


def _drop_empty_columns(lines: list[TableLine], columns: list[str] | None) -> None:
    """Removes spacers and margins, as spreadsheets have them, unless the columns asked for need their places."""
    used = sorted({place for line in lines for place, cell in enumerate(line.cells) if cell})
    if used and len(columns or ()) <= len(used) <= used[-1]:
        for line in lines:
            line.cells[:] = [line.cells[place] for place in used if place < len(line.cells)]


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _named_header(lines: list[TableLine], columns: list[str]) -> tuple[int, dict[str, int]]:
    """Returns the index of the line below a header that names the columns, or else 0, and each column's cell."""
    for index, line in enumerate(lines):
        names = [_unguarded(cell) for cell in line.cells]
        if set(columns) <= set(names):
            return index + 1, {name: names.index(name) for name in columns}
        if line.has_number:
            break
        keys = [_key(name) for name in names]
        places = {name: keys.index(_key(name)) for name in columns if _key(name) in keys}
        missing = [name for name in columns if name not in places]
        # A header that names all columns but one leaves no doubt about that one.
        if len(missing) == 1 and places and line.width == len(columns):
            places[missing.pop()] = min(set(range(line.width)) - set(places.values()))
        if not missing:
            return index + 1, {name: places[name] for name in columns}
    return 0, {}


def _own_header(lines: list[TableLine]) -> tuple[int, dict[str, int]]:
    """Returns the index of the line below the first that is as wide as most are, and that line's names."""
    usual = Counter(line.width for line in reversed(lines)).most_common(1)[0][0]
    index, header = next((index, line) for index, line in enumerate(lines) if line.width >= usual)
    names = [re.sub(r"\s+", "_", _unguarded(cell)).lower() for cell in header.cells[: header.width]]
    if any(line.has_number for line in lines[: index + 1]) and not any(isinstance(c, Quoted) for c in header.cells):
        raise header.error("this table has no header row", "name its columns: columns: [a, b]")
    if twice := [name for name, count in Counter(names).items() if count > 1 and name]:
        raise header.error(f"the header names '{twice[0]}' twice")
    return index + 1, {name or f"column_{place + 1}": place for place, name in enumerate(names)}


def _first_row(lines: list[TableLine], width: int, header: bool | None) -> int:
    """Returns the index of the first row, below any titles and a header that does not use the columns' names."""
    if header is False:
        return 0
    full = [index for index, line in enumerate(lines) if line.width >= width]
    if header and full:
        return full[0] + 1
    if not any(line.has_number for line in lines):
        if (start := next((index for index, line in enumerate(lines) if len(line.cells) >= width), None)) is None:
            raise lines[0].error(f"no line has the {width} values that the columns need")
        return start
    start = next(index for index, line in enumerate(lines) if _has_figures(line, width))
    # Only a line with a word above a number can be a title or a header.
    numeric = [place for place, cell in enumerate(lines[start].cells[:width]) if NUMBER.match(cell)]
    while start and len(lines[start - 1].cells) >= width and not any(lines[start - 1].cells[p] for p in numeric):
        start -= 1
    skipped = [lines[index] for index in full if index < start]
    if skipped and (len(numeric) < width or len(skipped) > 2):
        alike = any(_resembles(skipped[0], line, numeric) for line in lines[start:])
        if alike or len(skipped) > 1:
            raise skipped[0].error("this line could be a header or a row", "say which: header: true or header: false")
    return start


def _has_figures(line: TableLine, width: int) -> bool:
    """Returns whether a line has a number or, among enough cells for a row, one such as 100ms or 12o0."""
    figures = any(NUMBER.match(cell) and not (place and _DATE.match(cell)) for place, cell in enumerate(line.cells))
    return line.has_number or (figures and len(line.cells) >= width)


def _resembles(line: TableLine, row: TableLine, numeric: list[int]) -> bool:
    """Returns whether a line shares a cell with a row, or has a letter where the row has a digit, as keys do."""
    pairs = enumerate(zip(line.cells, row.cells, strict=False))
    return any(
        ours == theirs or (place in numeric and len(ours) == len(theirs) == 1)
        for place, (ours, theirs) in pairs
        if ours
    )


def _value(line: TableLine, cell: str, name: str, separator: str, typed: bool) -> Any:
    if not cell or isinstance(cell, Quoted):
        return _unguarded(cell) or None
    if not isinstance(value := number_or_text(cell), str):
        return value
    if typed and _JSON_SCALAR.fullmatch(cell):
        return json.loads(cell)
    if _GROUPED.fullmatch(cell):
        digits, decimal = cell.replace(",", ""), cell.replace(",", ".")
        doubt = f"{digits} or {decimal}" if digits.lstrip("+-").isdigit() else "a number or text"
        raise line.error(f"{cell} could be {doubt}", f"write it with no thousands mark, or say text: [{name}]", cell)
    if _TYPESET.fullmatch(cell) and not (separator == "," and "," in cell):
        return number_or_text(cell.translate(_PLAIN_DIGITS))
    return _unguarded(cell)


def _check_column(name: str, place: int, rows: list[Row], lines: list[TableLine], points_group: bool) -> None:
    """Refuses text among numbers as a slip, and points that may separate thousands, as they do with semicolons."""
    cells = zip(rows, lines, strict=True)
    texts = [line for row, line in cells if isinstance(row[name], str) and not isinstance(line.cells[place], Quoted)]
    numbers = sum(isinstance(row[name], int | float) and not isinstance(row[name], bool) for row in rows)
    if texts and (numbers > len(texts) or numbers == len(texts) == 1):
        cell, hint = texts[0].cells[place], f"if the column holds text, say so: text: [{name}]"
        raise texts[0].error(f"{name} is '{cell}', where other rows have numbers", hint, cell)
    pointed = [line for line in lines if "." in line.cells[place]] if points_group else []
    if pointed and all(_GROUPED_BY_POINT.fullmatch(line.cells[place]) for line in pointed):
        cell = pointed[0].cells[place]
        hint = 'write it without the point or, if it is a decimal point, give separator: ";"'
        raise pointed[0].error(f"{cell} could be {cell.replace('.', '')} or a decimal number", hint, cell)


def _is_formula(text: str) -> bool:
    """Returns whether a spreadsheet would run the text, were it not for any apostrophes in front."""
    return bool(_FORMULA.match(text)) and not NUMBER.fullmatch(text.lstrip("'"))


def guarded(text: str) -> str:
    """Returns a cell with an apostrophe before each formula, also one that starts where a spreadsheet may split it."""
    return "'" * _is_formula(text) + re.sub(rf"(?<={_BREAK}){_INNER_FORMULA}", "'", text)


def _unguarded(cell: str) -> str:
    """Returns a cell without the apostrophes of `guarded`."""
    text = re.sub(rf"(?<={_BREAK})'{_INNER_FORMULA}", "", cell) if "'" in cell else str(cell)
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text

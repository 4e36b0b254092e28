"""The values that scripts compute with: JSON's kinds, and a few that remember where they came from."""

from __future__ import annotations

import io
import itertools
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.language.diagnostics import Position
from gbscript.language.stopping import stop_if_asked

NUMBER = re.compile(r"[+-]?(?:(\d{1,100})|(?:\d{1,100}\.\d*|\.\d+|\d{1,100})(?:[eE][+-]?\d{1,2})?)", re.ASCII)
_FALSE_WORDS = frozenset(["false", "no", "off", "null", "nil", "none"])
"""What programs print for false or for nothing."""
Measure = tuple[int, int]
"""A value's items, and the levels of its nesting."""


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that only a live run can know. A dry run holds the source of its expression instead."""

    source: str

    def __eq__(self, other: object) -> bool:
        raise NotKnownYet

    def __bool__(self) -> bool:
        raise NotKnownYet


class NotKnownYet(Exception):
    """An expression touched an Unknown."""


class SpelledInt(int):
    """A number that goes back into text as it was written: 007."""

    spelling: str


class SpelledFloat(float):
    spelling: str


class GivenText(str):
    """Text from `--set`. As an input file, or the folder of one, it is looked up from the working directory first."""


class Row(dict[str, Any]):
    """A row of a table, which knows its file and line."""

    __slots__ = ("position",)
    position: Position


class Matches(list[dict[str, Any]]):
    """A list that also has the fields of its first item."""


class _MeasuredList(list[Any]):
    __slots__ = ("measure",)
    measure: Measure


class _MeasuredMapping(dict[Any, Any]):
    __slots__ = ("measure",)
    measure: Measure


# A union written in an isinstance call is built anew each time.
_CONTAINERS, _MEASURED = (list, dict), (_MeasuredList, _MeasuredMapping)


def spelled(value: int | float, spelling: str) -> int | float:
    if repr(value) == spelling:
        return value
    kept = SpelledInt(value) if isinstance(value, int) else SpelledFloat(value)
    kept.spelling = spelling
    return kept


def number_or_text(text: str) -> int | float | str:
    if match := NUMBER.fullmatch(text):
        return spelled(int(text) if match[1] else float(text), text)
    return text


def truth(value: Any) -> bool:
    """Returns whether a value counts as true. Text that says it is false would count as true, and so is refused."""
    if isinstance(value, str) and value.strip().lower() in _FALSE_WORDS:
        raise InvalidInput(
            f"the text {brief(value)} is used as a condition, where any text counts as true",
            "compare it, as in ${x == 'true'}, or ${x != ''} to ask whether there is any text",
        )
    return bool(value)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, SpelledInt | SpelledFloat):
        return value.spelling
    if type(value) is int:
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=_not_json)


def _not_json(value: object) -> str:
    if isinstance(value, Unknown):
        raise NotKnownYet
    return str(value)


def brief(value: Any, width: int = 60) -> str:
    """Returns a value as a message quotes it."""
    text = json.dumps(sample(value), ensure_ascii=False)
    return text if len(text) <= width else text[: width - 3] + "..."


def sample(value: Any, most: int = 20, depth: int = 4) -> Any:
    """Returns a small copy of a value, fit for JSON. What is left out is marked."""
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, Unknown):
        return value.source
    if isinstance(value, dict | list | tuple) and depth == 0:
        return "..."
    if isinstance(value, dict):
        kept = {str(key): sample(value[key], most, depth - 1) for key in itertools.islice(value, most)}
        return kept | ({"...": f"{len(value) - most} more"} if len(value) > most else {})
    if isinstance(value, list | tuple):
        items = [sample(item, most, depth - 1) for item in value[:most]]
        return items + ([f"... {len(value) - most} more"] if len(value) > most else [])
    text = str(value)
    return text if len(text) <= 2000 else text[:2000] + "..."


def kind_of(value: Any) -> str:
    kinds = {bool: "true or false", str: "text", int: "a number", float: "a number", dict: "a mapping"}
    return "null" if value is None else next((k for t, k in kinds.items() if isinstance(value, t)), "a list")


def has_unknown(value: Any) -> bool:
    if isinstance(value, Row):
        return False
    if isinstance(value, dict | list):
        return any(map(has_unknown, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Unknown)


def size_of(value: Any) -> int:
    """Returns a value's items, a shared part counted each time it appears. Raises as soon as a limit is passed."""
    return within_size(_measure(value, {}, 0)[0])


def _measure(value: Any, measured: dict[int, Measure], level: int) -> Measure:
    if not isinstance(value, _CONTAINERS):
        return 1 + len(value) // 5 if isinstance(value, str) else 1, 0
    measure = value.measure if isinstance(value, _MEASURED) else measured.get(id(value))
    if level + (measure[1] if measure else 1) > limits.NESTING:
        raise limits.PastLimit("the nesting of this value", limits.NESTING, "levels")
    if measure is None:
        size, depth = 1 + len(value), 0
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) is not int:
                stop_if_asked()
                inner_size, inner_depth = _measure(item, measured, level + 1)
                size, depth = within_size(size + inner_size - 1), max(depth, inner_depth)
        measure = measured[id(value)] = size, depth + 1
    return measure


def joined(left: Any, right: Any) -> Any:
    """Returns two lists, or two mappings, as one that knows its size, so that adding to it walks only what is added."""
    (left_size, left_depth), (right_size, right_depth) = _measure(left, {}, 0), _measure(right, {}, 0)
    size = left_size + right_size - 1
    whole: _MeasuredList | _MeasuredMapping
    if isinstance(left, list):
        whole = _MeasuredList(left)
        whole += right
    else:
        size -= sum(size_of(left[key]) for key in right if key in left)
        whole = _MeasuredMapping(left)
        whole |= right
    whole.measure = within_size(size), max(left_depth, right_depth)
    return whole


def uniform(items: list[Any], largest: Any) -> list[Any]:
    """Returns a list whose size is reckoned from its largest item, so that naming it does not walk every item."""
    size, depth = _measure(largest, {}, 0)
    whole = _MeasuredList(items)
    whole.measure = within_size(1 + len(items) * size), depth + 1
    return whole


def joined_text(pieces: Iterable[str]) -> str:
    """Returns the pieces as one text, or raises as soon as they pass the limit of a value's size."""
    text = io.StringIO()
    for piece in pieces:
        text.write(piece)
        within_size(text.tell() // 5)
    return text.getvalue()


def within_size(size: int) -> int:
    if size > limits.VALUE_ITEMS:
        raise limits.PastLimit("the size of this value", limits.VALUE_ITEMS, "items")
    return size

"""The values that scripts compute with: JSON's kinds, and a few that remember where they came from."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from gbscript.language import limits
from gbscript.language.diagnostics import Position

NUMBER = re.compile(r"[+-]?(?:(\d{1,100})|(?:\d{1,100}\.\d*|\.\d+|\d{1,100})(?:[eE][+-]?\d{1,2})?)", re.ASCII)


@dataclass(frozen=True, eq=False)
class Unknown:
    """What only a live run can know, standing in as the expression that will give it."""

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
    """Text from `--set`. Used as a path, it resolves against the working directory."""


class Row(dict[str, Any]):
    """A row of a table, which knows its file and line."""

    __slots__ = ("position",)
    position: Position


class Matches(list[dict[str, Any]]):
    """A list whose fields are those of its first item."""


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
    """A value as a message quotes it."""
    text = json.dumps(sample(value), ensure_ascii=False)
    return text if len(text) <= width else text[: width - 3] + "..."


def sample(value: Any, most: int = 20, depth: int = 4) -> Any:
    """A small copy of a value that JSON can hold. What is left out is marked."""
    if isinstance(value, Unknown):
        return value.source
    if isinstance(value, dict | list | tuple) and depth == 0:
        return "..."
    if isinstance(value, dict):
        kept = {str(key): sample(value[key], most, depth - 1) for key in list(value)[:most]}
        return kept | ({"...": f"{len(value) - most} more"} if len(value) > most else {})
    if isinstance(value, list | tuple):
        items = [sample(item, most, depth - 1) for item in value[:most]]
        return items + ([f"... {len(value) - most} more"] if len(value) > most else [])
    if value is None or isinstance(value, int) or (isinstance(value, float) and abs(value) < float("inf")):
        return value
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
    """A value's items, a shared part counted each time it appears. Raises as soon as a limit is passed."""
    return within_size(_size(value, {}, 0))


def _size(value: Any, counted: dict[int, int], depth: int) -> int:
    if not isinstance(value, list | dict):
        return 1 + len(value) // 5 if isinstance(value, str) else 1
    if id(value) not in counted:
        if depth == limits.NESTING:
            raise limits.PastLimit("the nesting of this value", limits.NESTING, "levels")
        size = 1 + len(value)
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) is not int:
                size = within_size(size + _size(item, counted, depth + 1) - 1)
        counted[id(value)] = size
    return counted[id(value)]


def within_size(size: int) -> int:
    if size > limits.VALUE_ITEMS:
        raise limits.PastLimit("the size of this value", limits.VALUE_ITEMS, "items")
    return size

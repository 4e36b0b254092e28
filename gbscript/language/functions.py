"""The functions that expressions can call. All but `elapsed` are pure, and all take and give plain data."""

from __future__ import annotations

import bisect
import json
import math
import os.path
import re
import statistics
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from gbscript.language import limits
from gbscript.language.operators import BINARY, items_of, look_up
from gbscript.language.patterns import compile_pattern
from gbscript.language.stopping import until_stopped
from gbscript.language.values import NotKnownYet, as_text, number_or_text, truth, within_size

_NOTHING: Any = object()
STOPWATCH: ContextVar[Callable[[], float] | None] = ContextVar("stopwatch", default=None)
"""While a live step runs, the function that gives the seconds since its script began."""


def _elapsed() -> float:
    if (stopwatch := STOPWATCH.get()) is None:
        raise NotKnownYet
    return round(stopwatch(), 6)


def _by(field: Any) -> Callable[[Any], Any]:
    if field is None:
        return lambda item: item
    names = field if isinstance(field, list) else [field]
    return lambda item: [look_up(item, name) for name in until_stopped(names)]


def _extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    def extreme(*values: Any, by: Any = None, default: Any = _NOTHING) -> Any:
        items = items_of(values[0]) if len(values) == 1 else values
        return default if not items and default is not _NOTHING else choose(items, key=_by(by))

    return extreme


def _round(number: Any, digits: int | None = None) -> Any:
    return round(number, None if digits is None else max(-limits.NUMBER_BITS, digits))


def _range(*bounds: int) -> list[int]:
    numbers = range(*bounds)
    within_size(len(numbers[: limits.VALUE_ITEMS + 1]))
    return list(numbers)


def _zip(*lists: Any) -> list[list[Any]]:
    within_size(sum(map(len, lists)))
    return [list(items) for items in zip(*map(items_of, lists), strict=False)]


def _group_by(rows: Any, field: Any) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for row in items_of(rows):
        groups.setdefault(look_up(row, field), []).append(row)
    return groups


def _pair_up(wanted: Any, seen: Any, near: Any, same: Any = None, within: float = math.inf) -> list[list[Any]]:
    """Pairs each wanted row with the seen row that is nearest in the field `near`, or null. No row is used twice."""
    pairs: list[list[Any]] = [[row, None] for row in items_of(wanted)]
    alike = _by([] if same is None else same)
    free: dict[tuple[Any, ...], list[tuple[Any, int]]] = {}
    for index, (row, _) in enumerate(pairs):
        free.setdefault(tuple(alike(row)), []).append((look_up(row, near), index))
    for places in free.values():
        places.sort()
    for row in until_stopped(items_of(seen)):
        places, value = free.get(tuple(alike(row)), []), look_up(row, near)
        above = bisect.bisect_left(places, (value,))
        nearest = min(places[max(0, above - 1) : above + 1], key=lambda place: abs(place[0] - value), default=None)
        if nearest and abs(nearest[0] - value) <= within:
            del places[bisect.bisect_left(places, nearest)]
            pairs[nearest[1]][1] = row
    return pairs


def _join(items: Any, separator: Any = "") -> str:
    if isinstance(items, str) and isinstance(separator, list):  # ", ".join(items)
        items, separator = separator, items
    within_size(len(items) * len(separator) // 5)
    return str.join(separator, map(as_text, items_of(items)))


def _split(text: str, separator: str | None = None) -> list[str]:
    return str.split(text, separator, limits.VALUE_ITEMS)


def _replace(text: str, old: str, new: str) -> str:
    within_size(str.count(text, old) * len(new) // 5)
    return text.replace(old, new)


def _format(value: Any, spec: str) -> str:
    for width in re.findall(r"\d+", spec):
        within_size(int(width))
    return format(value, spec)


def _find_all(text: str, regex: str) -> list[Any]:
    found = []
    for match in compile_pattern(regex).finditer(text):
        groups = [group and number_or_text(group) for group in match.groups() or [match[0]]]
        found.append(groups if len(groups) > 1 else groups[0])
        within_size(len(found) * 4)
    return found


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "all": lambda items: all(map(truth, items_of(items))),
    "any": lambda items: any(map(truth, items_of(items))),
    "basename": os.path.basename,
    "bool": truth,
    "ceil": math.ceil,
    "cos": math.cos,
    "count": lambda items, item: (items if isinstance(items, str) else items_of(items)).count(item),
    "dict": lambda pairs: dict(pairs),
    "dirname": os.path.dirname,
    "elapsed": _elapsed,
    "endswith": str.endswith,
    "enumerate": lambda items, start=0: [list(pair) for pair in enumerate(items_of(items), start)],
    "find_all": _find_all,
    "float": float,
    "floor": math.floor,
    "format": _format,
    "from_json": lambda text: json.loads(text),
    "get": lambda mapping, key, default=None: look_up(mapping, key) if BINARY["in"](key, mapping) else default,
    "group_by": _group_by,
    "int": int,
    "items": lambda mapping: [list(pair) for pair in dict.items(mapping)],
    "join": _join,
    "keys": lambda mapping: list(dict.keys(mapping)),
    "len": len,
    "lines": str.splitlines,
    "list": items_of,
    "lower": str.lower,
    "max": _extreme(max),
    "mean": lambda items: statistics.fmean(items_of(items)),
    "median": lambda items: statistics.median(items_of(items)),
    "min": _extreme(min),
    "pair_up": _pair_up,
    "range": _range,
    "replace": _replace,
    "reversed": lambda items: items_of(items)[::-1],
    "round": _round,
    "sin": math.sin,
    "sorted": lambda items, by=None, reverse=False: sorted(items_of(items), key=_by(by), reverse=reverse),
    "split": _split,
    "sqrt": math.sqrt,
    "startswith": str.startswith,
    "stem": lambda path: os.path.splitext(os.path.basename(path))[0],
    "str": as_text,
    "strip": str.strip,
    "sum": lambda items: sum(items_of(items)),
    "to_json": lambda value: json.dumps(value, ensure_ascii=False),
    "unique": lambda items: list(dict.fromkeys(items_of(items))),
    "upper": str.upper,
    "values": lambda mapping: list(dict.values(mapping)),
    "zip": _zip,
}

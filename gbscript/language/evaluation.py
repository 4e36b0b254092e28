"""Turns an expression's parse tree into a function of the script's names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from lark import Token, Tree

from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.language.diagnostics import did_you_mean
from gbscript.language.operators import BINARY, bounded, items_of, known, look_up
from gbscript.language.stopping import stop_if_asked, until_stopped
from gbscript.language.values import NotKnownYet, brief, kind_of, size_of, truth, within_size

Names = dict[str, Any]
Functions = Mapping[str, Callable[..., Any]]
Part = Tree[Any]
LITERALS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}


@dataclass(slots=True)
class Scope:
    names: Names
    functions: Functions
    turns: int = 0
    """The turns of comprehensions so far."""


Code = Callable[[Scope], Any]


def undefined_name(name: str, names: Any) -> InvalidInput:
    return InvalidInput(f"undefined name '{name}'", did_you_mean(name, sorted(names), "the names here are"))


def free_names(tree: Part, bound: frozenset[str] = frozenset(LITERALS), depth: int = 0) -> Iterator[Token]:
    """Yields each use of a name that the script must supply. Raises if the expression is too deep."""
    if depth > limits.EXPRESSION_DEPTH:
        raise limits.PastLimit("the depth of this expression", limits.EXPRESSION_DEPTH, "levels")
    if tree.data == "name":
        yield from (name for name in tree.children if isinstance(name, Token) and name not in bound)
    parts = [part for part in tree.children if isinstance(part, Tree)]
    for loop in (part for part in parts if part.data == "loop"):
        targets, source, *conditions = loop.children
        depth += 1
        yield from free_names(source, bound, depth)
        bound |= {str(name) for name in targets.children}
        for condition in conditions:
            yield from free_names(condition, bound, depth)
    for part in (part for part in parts if part.data != "loop"):
        yield from free_names(part, bound, depth + 1)


def compiled(tree: Part) -> Any:
    """Returns the code for a tree. A rule that only groups parts of a larger one gives its parts."""
    parts = [compiled(part) if isinstance(part, Tree) else str(part) for part in tree.children]
    return _RULES[tree.data](*parts) if tree.data in _RULES else parts


def _number(token: str) -> Code:
    value = bounded(int(token, 16) if token[:2].lower() == "0x" else float(token))
    if token.isdigit():
        value = int(token.lstrip("0") or "0")
    return lambda _: value


def _string(token: str) -> Code:
    # Other escapes stay as written, so that a regex needs no doubled backslashes.
    text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), token[1:-1])
    return lambda _: text


def _name(name: str) -> Code:
    def read(run: Scope) -> Any:
        if name not in run.names:
            raise undefined_name(name, run.names)
        return known(run.names[name])

    return (lambda _: LITERALS[name]) if name in LITERALS else read


def _first(decides: Callable[[Any], bool], *codes: Code) -> Code:
    """Gives the first value that decides an `and` or an `or`, or else the last value."""

    def decide(run: Scope) -> Any:
        for code in codes[:-1]:
            if decides(value := code(run)):
                return value
        return codes[-1](run)

    return decide


def _comparison(first: Code, *rest: Any) -> Code:
    chain = list(zip(rest[::2], rest[1::2], strict=True))

    def compare(run: Scope) -> bool:
        left = first(run)
        for relation, code in chain:
            if not relation(left, right := code(run)):
                return False
            left = right
        return True

    return compare


def _arithmetic(first: Code, *rest: Any) -> Code:
    chain = list(zip(rest[::2], rest[1::2], strict=True))

    def calculate(run: Scope) -> Any:
        value = first(run)
        for apply, code in chain:
            stop_if_asked()
            value = apply(value, code(run))
        return value

    return calculate


def _slice(owner: Code, *bounds: list[Code]) -> Code:
    def cut(run: Scope) -> Any:
        if not isinstance(whole := owner(run), list | str):
            raise InvalidInput(f"cannot slice {kind_of(whole)}")
        return whole[slice(*(bound[0](run) if bound else None for bound in bounds))]

    return cut


def _call(name: str, *arguments: Any) -> Code:
    listed = [argument for argument in arguments if callable(argument)]
    named = dict(argument for argument in arguments if not callable(argument))

    def call(run: Scope) -> Any:
        if (function := run.functions.get(name)) is None:
            raise NotKnownYet  # `Expression.bind` finds the function, or reports it
        values, options = [code(run) for code in listed], {key: code(run) for key, code in named.items()}
        try:
            result = function(*values, **options)
        except (TypeError, ValueError, OverflowError, RecursionError, re.error) as error:
            cause = re.sub(r"^\S*\(\) ", "", str(error))
            raise InvalidInput(f"{name}({', '.join(brief(v, 30) for v in values)}): {cause}") from None
        stop_if_asked()
        size_of(result)
        return bounded(result) if isinstance(result, int | float) else result

    return call


def _sequence(*items: Code) -> Code:
    return lambda run: _collect(item(run) for item in items)


def _comprehension(element: Code, *loops: list[Any]) -> Code:
    def elements(run: Scope, level: int) -> Iterator[Any]:
        targets, source, *conditions = loops[level]
        run.turns += len(items := items_of(source(run)))
        if run.turns > limits.EXPRESSION_TURNS:
            raise limits.PastLimit("the work of this expression", limits.EXPRESSION_TURNS, "turns")
        for item in until_stopped(items):
            if len(targets) == 1:
                run.names[targets[0]] = item
            elif isinstance(item, list) and len(item) == len(targets):
                run.names.update(zip(targets, item, strict=True))
            else:
                raise InvalidInput(f"cannot unpack {brief(item)} into {', '.join(targets)}")
            if all(truth(condition(run)) for condition in conditions):
                yield from elements(run, level + 1) if level + 1 < len(loops) else [element(run)]

    def build(run: Scope) -> list[Any]:
        outside, run.names = run.names, dict(run.names)
        result = _collect(elements(run, 0))
        run.names = outside
        return result

    return build


def _collect(values: Iterable[Any]) -> list[Any]:
    """Returns the values as a list, or raises as soon as they pass the limit of a value's size."""
    result, size = [], 0
    for value in values:
        size = within_size(size + (1 if type(value) is int else size_of(value)))
        result.append(value)
    return result


def _mapping(pairs: Code) -> Code:
    def build(run: Scope) -> dict[Any, Any]:
        for key, _ in (items := pairs(run)):
            if isinstance(key, list | dict):
                raise InvalidInput(f"a key must be text or a number, not {kind_of(key)}")
        return dict(items)

    return build


_RULES: dict[str, Callable[..., Any]] = {
    "number": _number,
    "string": _string,
    "name": _name,
    "conditional": lambda then, test, otherwise: lambda run: then(run) if truth(test(run)) else otherwise(run),
    "disjunction": partial(_first, bool),  # text that says `false` is passed on, to whatever tests the result
    "conjunction": partial(_first, lambda value: not truth(value)),
    "logical_not": lambda operand: lambda run: not truth(operand(run)),
    "comparison": _comparison,
    **dict.fromkeys(["sum", "product"], _arithmetic),
    **dict.fromkeys(["relation", "adding", "multiplying"], lambda *signs: BINARY[" ".join(signs)]),
    "sign": lambda apply, operand: lambda run: apply(0, operand(run)),
    "power": lambda base, exponent: _arithmetic(base, BINARY["**"], exponent),
    "field": lambda owner, name: lambda run: look_up(owner(run), name),
    "index": lambda owner, key: lambda run: look_up(owner(run), key(run)),
    "slice": _slice,
    "call": _call,
    "method": lambda owner, name, *arguments: _call(name, owner, *arguments),
    **dict.fromkeys(["sequence", "pair"], _sequence),
    "comprehension": _comprehension,
    "mapping": lambda *pairs: _mapping(_sequence(*pairs)),
    "mapping_comprehension": lambda *parts: _mapping(_comprehension(*parts)),
}
"""For each rule of the grammar, what makes its code from that of its parts."""

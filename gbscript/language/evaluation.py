"""Turns an expression's parse tree into a function of the script's names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.language.diagnostics import did_you_mean
from gbscript.language.operators import BINARY, bounded, items_of, known, look_up
from gbscript.language.stopping import stop_if_asked, until_stopped
from gbscript.language.values import NotKnownYet, brief, kind_of, size_of, truth, within_size

Names = dict[str, Any]
Functions = Mapping[str, Callable[..., Any]]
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


class Compiler:
    """Compiles with one method for each rule of the grammar. `free` collects the names that the script must supply."""

    def __init__(self) -> None:
        self.free: dict[str, int] = {}
        self.called: dict[str, int] = {}
        self._bound: list[str] = []
        self._depth = 0

    def compile(self, tree: Any) -> Code:
        self._depth += 1
        if self._depth > limits.EXPRESSION_DEPTH:
            raise limits.PastLimit("the depth of this expression", limits.EXPRESSION_DEPTH, "levels")
        code: Code = getattr(self, f"_{tree.data}")(*tree.children)
        self._depth -= 1
        return code

    def _number(self, token: str) -> Code:
        value = bounded(int(token, 16) if token[:2].lower() == "0x" else float(token))
        if token.isdigit():
            value = int(token.lstrip("0") or "0")
        return lambda _: value

    def _string(self, token: str) -> Code:
        # Other escapes stay as written, so that a regex needs no doubled backslashes.
        text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), token[1:-1])
        return lambda _: text

    def _name(self, token: Any) -> Code:
        name = str(token)
        if name in LITERALS:
            return lambda _: LITERALS[name]
        if name not in self._bound:
            self.free.setdefault(name, token.start_pos)

        def read(run: Scope) -> Any:
            try:
                return known(run.names[name])
            except KeyError:
                raise undefined_name(name, run.names) from None

        return read

    def _conditional(self, *parts: Any) -> Code:
        then, condition, otherwise = map(self.compile, parts)
        return lambda run: then(run) if truth(condition(run)) else otherwise(run)

    def _disjunction(self, *parts: Any, decisive: bool = True) -> Code:
        *codes, last = map(self.compile, parts)

        def decide(run: Scope) -> Any:
            for code in codes:
                if (bool if decisive else truth)(value := code(run)) is decisive:
                    return value
            return last(run)

        return decide

    def _conjunction(self, *parts: Any) -> Code:
        return self._disjunction(*parts, decisive=False)

    def _logical_not(self, operand: Any) -> Code:
        code = self.compile(operand)
        return lambda run: not truth(code(run))

    def _chain(self, parts: tuple[Any, ...]) -> list[tuple[Callable[[Any, Any], Any], Code]]:
        symbols = [" ".join(symbol.children) for symbol in parts[::2]]
        return [(BINARY[symbol], self.compile(part)) for symbol, part in zip(symbols, parts[1::2], strict=True)]

    def _comparison(self, first: Any, *rest: Any) -> Code:
        head, chain = self.compile(first), self._chain(rest)

        def compare(run: Scope) -> bool:
            left = head(run)
            for relation, code in chain:
                right = code(run)
                if not relation(left, right):
                    return False
                left = right
            return True

        return compare

    def _sum(self, first: Any, *rest: Any) -> Code:
        head, chain = self.compile(first), self._chain(rest)

        def calculate(run: Scope) -> Any:
            value = head(run)
            for apply, code in chain:
                stop_if_asked()
                value = apply(value, code(run))
            return value

        return calculate

    _product = _sum

    def _sign(self, symbol: Any, operand: Any) -> Code:
        apply, code = BINARY[symbol.children[0]], self.compile(operand)
        return lambda run: apply(0, code(run))

    def _power(self, *parts: Any) -> Code:
        base, exponent = map(self.compile, parts)
        return lambda run: BINARY["**"](base(run), exponent(run))

    def _field(self, owner: Any, token: str) -> Code:
        code, name = self.compile(owner), str(token)
        return lambda run: look_up(code(run), name)

    def _index(self, *parts: Any) -> Code:
        owner, key = map(self.compile, parts)
        return lambda run: look_up(owner(run), key(run))

    def _slice(self, owner: Any, *bounds: Any) -> Code:
        whole = self.compile(owner)
        ends = [self.compile(bound.children[0]) if bound.children else None for bound in bounds]

        def cut(run: Scope) -> Any:
            value = whole(run)
            if not isinstance(value, list | str):
                raise InvalidInput(f"cannot slice {kind_of(value)}")
            return value[slice(*(end and end(run) for end in ends))]

        return cut

    def _method(self, owner: Any, name: Any, *arguments: Any) -> Code:
        return self._call(name, owner, *arguments)

    def _call(self, name: Any, *arguments: Any) -> Code:
        self.called.setdefault(str(name), name.start_pos)
        listed = [self.compile(tree) for tree in arguments if tree.data != "keyword"]
        named = {str(t.children[0]): self.compile(t.children[1]) for t in arguments if t.data == "keyword"}

        def call(run: Scope) -> Any:
            if (function := run.functions.get(name)) is None:
                raise NotKnownYet  # `Expression.bind` finds the function, or reports it
            values = [code(run) for code in listed]
            options = {key: code(run) for key, code in named.items()}
            try:
                result = function(*values, **options)
            except (TypeError, ValueError, OverflowError, RecursionError, re.error) as error:
                cause = re.sub(r"^\S*\(\) ", "", str(error))
                raise InvalidInput(f"{name}({', '.join(brief(v, 30) for v in values)}): {cause}") from None
            stop_if_asked()
            size_of(result)
            return bounded(result) if isinstance(result, int | float) else result

        return call

    def _sequence(self, *items: Any) -> Code:
        codes = [self.compile(item) for item in items]
        return lambda run: _collect(code(run) for code in codes)

    _pair = _sequence

    def _mapping(self, *pairs: Any) -> Code:
        codes = [self._sequence(*pair.children) for pair in pairs]
        return lambda run: _to_mapping(_collect(code(run) for code in codes))

    def _mapping_comprehension(self, pair: Any, *loops: Any) -> Code:
        code = self._comprehension(pair, *loops)
        return lambda run: _to_mapping(code(run))

    def _comprehension(self, element: Any, *loops: Any) -> Code:
        outer = len(self._bound)
        self._depth += len(loops)
        levels = []
        for targets, source, *conditions in (loop.children for loop in loops):
            items, names = self.compile(source), [str(name) for name in targets.children]
            self._bound += names
            levels.append((names, items, [self.compile(condition) for condition in conditions]))
        make = self.compile(element)
        self._depth -= len(loops)
        del self._bound[outer:]

        def turns(run: Scope, level: int) -> Iterator[Any]:
            names, source, conditions = levels[level]
            items = items_of(source(run))
            run.turns += len(items)
            if run.turns > limits.EXPRESSION_TURNS:
                raise limits.PastLimit("the work of this expression", limits.EXPRESSION_TURNS, "turns")
            for item in until_stopped(items):
                _unpack(run.names, names, item)
                if all(truth(condition(run)) for condition in conditions):
                    yield from turns(run, level + 1) if level + 1 < len(levels) else [make(run)]

        def build(run: Scope) -> list[Any]:
            outside, run.names = run.names, dict(run.names)
            result = _collect(turns(run, 0))
            run.names = outside
            return result

        return build


def _unpack(names: Names, targets: list[str], item: Any) -> None:
    if len(targets) == 1:
        names[targets[0]] = item
    elif isinstance(item, list) and len(item) == len(targets):
        names.update(zip(targets, item, strict=True))
    else:
        raise InvalidInput(f"cannot unpack {brief(item)} into {', '.join(targets)}")


def _collect(values: Iterator[Any]) -> list[Any]:
    """Returns the values as a list, or raises as soon as they pass the limit of a value's size."""
    result, size = [], 0
    for value in values:
        size = within_size(size + size_of(value))
        result.append(value)
    return result


def _to_mapping(pairs: list[list[Any]]) -> dict[Any, Any]:
    for key, _ in until_stopped(pairs):
        if isinstance(key, list | dict):
            raise InvalidInput(f"a key must be text or a number, not {kind_of(key)}")
    return dict(pairs)

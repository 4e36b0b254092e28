"""`${...}`: finding expressions in text, parsing them, and giving their values."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput

from gbscript import bundle
from gbscript.errors import InvalidInput
from gbscript.language import limits
from gbscript.language.diagnostics import Position, did_you_mean, error_at
from gbscript.language.evaluation import Code, Functions, Names, Scope, compiled, free_names
from gbscript.language.functions import FUNCTIONS
from gbscript.language.values import NotKnownYet, has_unknown

_OPENING = re.compile(r"\$?\$\{")
_BRACE_OR_STRING = re.compile(r"""[{}]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
_HABITS = {"&": "and", "|": "or", "!": "not", "?": "A if CONDITION else B", "=": "==", "$": "the name alone"}
"""Signs from other languages, and what to write in their place."""


@functools.cache
def _parser() -> Lark:
    # Lark's cache is a pickle, and so must not lie in its default place, the /tmp that all users share.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "gbscript")
    with contextlib.suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
    grammar = (bundle.GRAMMAR / "expression.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", cache=str(cache / "expression-parser"))


@functools.lru_cache(maxsize=1024)
def _compile(source: str) -> tuple[Code, list[Token], list[Token]]:
    """Returns an expression's code, the names that it needs, and the functions that it calls."""
    if len(source) > limits.EXPRESSION_CHARACTERS:
        raise limits.PastLimit("the length of this expression", limits.EXPRESSION_CHARACTERS, "characters")
    tree = _parser().parse(source)
    names = list(free_names(tree))
    calls = tree.find_pred(lambda part: part.data in ("call", "method"))
    return compiled(tree), names, [name for call in calls for name in call.children if isinstance(name, Token)]


class Expression:
    """An expression of a script: the text between `${` and `}`, compiled."""

    def __init__(self, source: str, near: Position) -> None:
        # Quotes and folding move the text, so the line itself tells where it stands.
        found = near.source.find("${" + source, near.column - 1)
        self._exact = found >= 0
        self.position = near._replace(column=found + 3) if self._exact else near
        self.source = source
        try:
            self._code, names, self._called = _compile(source)
        except UnexpectedInput as error:
            raise self._syntax_error(error) from None
        except InvalidInput as error:
            raise error_at(self.position, error.message, error.hint) from None
        self.names: dict[str, Position] = {}
        for name in names:
            self.names.setdefault(str(name), self._place(name.start_pos))
        self._functions: Functions = FUNCTIONS

    def bind(self, functions: Functions) -> None:
        """Gives the expression its script's functions, and raises if it calls any other."""
        self._functions = functions
        for name in self._called:
            if name not in functions:
                raise error_at(self._place(name.start_pos), f"unknown function '{name}'", did_you_mean(name, functions))

    def _syntax_error(self, error: UnexpectedInput) -> InvalidInput:
        token, offset = getattr(error, "token", None), error.pos_in_stream or 0
        if token is not None and token.type == "$END":
            return error_at(self._place(len(self.source)), "the expression ends too early")
        found = token or self.source[offset]
        hint = f"write {_HABITS[found]}" if found in _HABITS else None
        return error_at(self._place(offset), f"unexpected '{found}' in the expression", hint)

    def _place(self, offset: int | None) -> Position:
        return self.position.shifted(offset or 0) if self._exact else self.position

    def evaluate(self, names: Names) -> Any:
        """Returns the value, or raises NotKnownYet if it depends on something that only a live run knows."""
        try:
            return self._code(Scope(names, self._functions))
        except (InvalidInput, TypeError, ValueError) as error:
            if any(has_unknown(names.get(name)) for name in self.names):
                raise NotKnownYet from None
            raise error_at(self.position, str(error), getattr(error, "hint", None)) from None


def split_text(text: str, position: Position) -> list[str | Expression]:
    """Splits text into its plain stretches and its expressions."""
    parts: list[str | Expression] = []
    done = 0
    while opening := _OPENING.search(text, done):
        parts.append(text[done : opening.start()])
        if opening[0] == "$${":
            parts.append("${")
            done = opening.end()
        else:
            done = _end_of_expression(text, opening.end(), position)
            parts.append(Expression(text[opening.end() : done - 1], position))
    parts.append(text[done:])
    return [part for part in parts if part != ""]


def _end_of_expression(text: str, start: int, position: Position) -> int:
    depth = 1
    for token in _BRACE_OR_STRING.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    hint = "write $${ for a literal ${; quote an expression that contains ' #'"
    raise error_at(position, "this ${ is never closed", hint)

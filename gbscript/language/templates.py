"""A script's values before their expressions are filled in."""

from __future__ import annotations

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gbscript.language import durations
from gbscript.language.diagnostics import Position, error_at
from gbscript.language.evaluation import Names
from gbscript.language.expressions import Expression, split_text
from gbscript.language.nodes import Mapping, Node, Scalar, Sequence
from gbscript.language.values import GivenText, NotKnownYet, Unknown, as_text, joined_text

# Stands for an expression while a command is split into words. YAML lets no such character through unescaped.
_SLOT = "\ufffe"
_EXPRESSION_OR_DURATION = re.compile(rf"\$\{{.*\}}|{durations.PATTERN}", re.DOTALL)


@dataclass
class Template(ABC):
    position: Position

    @abstractmethod
    def fill(self, names: Names) -> Any:
        """Returns the value, with an Unknown for each part that depends on an Unknown."""

    def expressions(self) -> Iterator[Expression]:
        return iter(())


@dataclass
class Constant(Template):
    value: Any

    def fill(self, names: Names) -> Any:
        return self.value


@dataclass
class Text(Template):
    """A lone expression, which keeps its type, or text with expressions inside."""

    parts: list[str | Expression]

    @property
    def source(self) -> str:
        return "".join(part if isinstance(part, str) else f"${{{part.source}}}" for part in self.parts)

    def fill(self, names: Names) -> Any:
        try:
            values = [part if isinstance(part, str) else part.evaluate(names) for part in self.parts]
            if len(values) == 1:
                return values[0]
            text = joined_text(map(as_text, values))
        except NotKnownYet:
            return Unknown(self.source)
        names_folder = isinstance(values[0], GivenText) and text.startswith(f"{values[0].rstrip('/')}/")
        return GivenText(text) if names_folder else text

    def expressions(self) -> Iterator[Expression]:
        return (part for part in self.parts if isinstance(part, Expression))


@dataclass
class ListOf(Template):
    items: list[Template]

    def fill(self, names: Names) -> list[Any]:
        return [item.fill(names) for item in self.items]

    def expressions(self) -> Iterator[Expression]:
        return (expression for item in self.items for expression in item.expressions())


@dataclass
class MappingOf(Template):
    items: dict[str, Template]

    def fill(self, names: Names) -> dict[str, Any]:
        return {key: item.fill(names) for key, item in self.items.items()}

    def expressions(self) -> Iterator[Expression]:
        return (expression for item in self.items.values() for expression in item.expressions())


def _joined(position: Position, parts: list[str | Expression]) -> Template:
    if all(isinstance(part, str) for part in parts):
        return Constant(position, "".join(map(str, parts)))
    return Text(position, parts)


def text_template(node: Scalar) -> Template:
    """Returns the template of a scalar, taken as it is spelled."""
    return _joined(node.position, split_text(node.text, node.position))


def data_template(node: Node) -> Template:
    """Returns the template of a node, typed as YAML types it."""
    if isinstance(node, Sequence):
        return ListOf(node.position, [data_template(item) for item in node.items])
    if isinstance(node, Mapping):
        return MappingOf(node.position, {key: data_template(item) for key, item in node.items.items()})
    if isinstance(node.value, str) and not _EXPRESSION_OR_DURATION.fullmatch(node.text):
        node.refuse_if_cut()
    return text_template(node) if "${" in node.text else Constant(node.position, node.value)


def command_template(node: Scalar) -> Template:
    """Returns the template of a command. The line is split first, so that no value can add or break a word."""
    parts = split_text(node.text, node.position)
    expressions = [part for part in parts if isinstance(part, Expression)]
    if len(parts) == 1 and expressions:
        return Text(node.position, parts)
    try:
        words = shlex.split("".join(p.replace(_SLOT, "") if isinstance(p, str) else _SLOT for p in parts))
    except ValueError as error:
        raise error_at(node.position, f"cannot split the command into words: {error}") from None
    templates = []
    for word in words:
        first, *rest = word.split(_SLOT)
        pieces: list[str | Expression] = [first]
        for text in rest:
            pieces += [expressions.pop(0), text]
        templates.append(_joined(node.position, [piece for piece in pieces if piece != ""]))
    return ListOf(node.position, templates)

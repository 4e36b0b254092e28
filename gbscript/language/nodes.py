"""YAML as a tree in which every value keeps its spelling and its place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner, ScannerError

from gbscript.language import limits
from gbscript.language.diagnostics import Diagnostic, Position, ScriptError, error_at
from gbscript.language.values import number_or_text, spelled

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_TOO_DEEP = limits.PastLimit("nesting", limits.NESTING, "levels").message
_MOST_QUOTED_LINES = 200
_BASED = re.compile(r"0x[0-9a-fA-F]{1,100}|0o[0-7]{1,100}")
_CUT = re.compile(r" +(?=#+[^#\s])")
_UNQUOTED_EXPRESSION = re.compile(r"""[\[{,:]\s*[^\s"'\[{,:]*\$\{""")


@dataclass
class Scalar:
    position: Position
    text: str
    plain: bool
    """Written without quotes, so that YAML may read it as a number, true, false or null."""
    cut_at: Position | None = None
    """A `#` right after it, which starts a comment but has no space to make it look like one."""

    def refuse_if_cut(self) -> None:
        if self.cut_at:
            hint = "put the whole text in quotes or, if this is a comment, a space after the #"
            raise error_at(self.cut_at, f"YAML cuts this text at the #, and leaves '{self.text}'", hint)

    @property
    def value(self) -> Any:
        if not self.plain:
            return self.text
        if _BASED.fullmatch(self.text):
            return spelled(int(self.text, 0), self.text)
        return _WORDS.get(self.text.lower(), number_or_text(self.text))


@dataclass
class Sequence:
    position: Position
    items: list[Node] = field(default_factory=list)


@dataclass
class Mapping:
    position: Position
    items: dict[str, Node] = field(default_factory=dict)
    keys: dict[str, Scalar] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    """The lines that the mapping is written on, as far as a report quotes them."""


Node = Scalar | Sequence | Mapping


def is_empty(node: Node) -> bool:
    return isinstance(node, Scalar) and node.plain and not node.text


class _ShallowScanner(Scanner):
    """The scanner reads far ahead of the events, and takes a second over a thousand open brackets."""

    def fetch_flow_collection_start(self, TokenClass: Any, to_push: str) -> None:
        if self.flow_level > limits.NESTING:
            raise ScannerError(problem=_TOO_DEEP, problem_mark=self.reader.get_mark())
        super().fetch_flow_collection_start(TokenClass, to_push)


class Document:
    """One YAML text. `problems` holds the faults that did not stop the reading."""

    def __init__(self, text: str, file: str, depth: int = 0) -> None:
        self.problems: list[Diagnostic] = []
        self.size = 0
        self._file = file
        self._lines = text.split("\n")
        self._last_line = 0
        """The number of the last line that held part of a value."""
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self.deepest = depth
        self.root: Node = Scalar(self._position(0, 0), "", plain=True)
        # Built from events, since the library's own composer expands any depth before it can be refused.
        yaml = YAML(typ="safe", pure=True)
        yaml.Scanner = _ShallowScanner
        self._events: Iterator[Any] = yaml.parse(text)
        try:
            self._read(depth)
        except MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except ReaderError as error:
            before = text[: error.position].split("\n")
            place = self._position(len(before) - 1, len(before[-1]))
            raise error_at(place, f"invalid YAML: control character #x{error.character:02x}") from None
        except (AssertionError, ValueError) as error:  # an unknown %YAML version, an escape past Unicode
            raise error_at(self._position(0, 0), f"invalid YAML: {error}") from None

    def _read(self, depth: int) -> None:
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, depth)
                if is_empty(self.root):
                    self.root = node
                elif not is_empty(node):
                    raise error_at(node.position, "a second YAML document", "a file holds one script")

    def _position(self, line: int, column: int) -> Position:
        source = self._lines[line] if line < len(self._lines) else ""
        return Position(self._file, line + 1, column + 1, source)

    def _grow(self, position: Position, size: int, depth: int) -> None:
        self.size += size
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            raise error_at(position, _TOO_DEEP)
        if self.size > limits.NODES:
            raise error_at(position, limits.PastLimit("alias expansion", limits.NODES, "values").message)

    def _node(self, event: Any, depth: int) -> Node:
        position = self._position(event.start_mark.line, event.start_mark.column)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise error_at(position, f"unknown alias *{event.anchor}", "quote text that starts with *")
            node, size, height = self._anchors[event.anchor]
            self._grow(position, size, depth + height)
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise error_at(position, "YAML tags are not supported", "quote text that starts with !")
        size_before, deepest_before, self.deepest = self.size, self.deepest, depth
        self._grow(position, 1, depth)
        if isinstance(event, events.ScalarEvent):
            self._grow(position, len(event.value) // 20, depth)
            node = Scalar(position, event.value, plain=not event.style and event.tag is None)
            end = self._position(event.end_mark.line, event.end_mark.column)
            if event.value and not event.style and (gap := _CUT.match(end.source, end.column - 1)):
                node.cut_at = end.shifted(len(gap[0]))
        elif isinstance(event, events.SequenceStartEvent):
            node = Sequence(position, list(self._children(depth + 1)))
        else:
            node = self._mapping(position, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node, self.size - size_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while True:
            event = next(self._events)
            # The end of a block and a missing value have no width, and stand at whatever comes next.
            if (end := event.end_mark).index > event.start_mark.index:
                self._last_line = end.line + bool(end.column)
            if isinstance(event, events.CollectionEndEvent):
                return
            yield self._node(event, depth)

    def _mapping(self, position: Position, depth: int) -> Mapping:
        mapping = Mapping(position)
        merged: list[Node] = []
        children = self._children(depth)
        for key in children:
            value = next(children)
            if not isinstance(key, Scalar):
                raise error_at(key.position, "a key must be text", "expressions are written ${...}")
            if is_empty(value):  # the parser puts a missing value at whatever comes next
                value.position = key.position
            if key.plain and key.text == "<<":
                merged += value.items if isinstance(value, Sequence) else [value]
            elif key.text in mapping.keys:
                first = f"the first is on line {mapping.keys[key.text].position.line}"
                self.problems.append(Diagnostic(f"duplicate key '{key.text}'", key.position, first))
            else:
                mapping.keys[key.text], mapping.items[key.text] = key, value
        first_line = position.line - 1
        mapping.lines = self._lines[first_line : min(self._last_line, first_line + _MOST_QUOTED_LINES)]
        for other in merged:
            if not isinstance(other, Mapping):
                raise error_at(other.position, "only mappings can be merged with <<")
            for name in [name for name in other.keys if name not in mapping.keys]:
                mapping.keys[name], mapping.items[name] = other.keys[name], other.items[name]
        return mapping

    def _syntax_error(self, error: MarkedYAMLError) -> ScriptError:
        mark = error.problem_mark or error.context_mark
        position = self._position(mark.line, mark.column)
        hint = None
        if _UNQUOTED_EXPRESSION.search(position.source):
            hint = 'quote the expression, as in "${...}": YAML reads its braces and colons as its own'
        elif "\t" in position.source:
            hint = "indent with spaces, not tabs"
        elif position.source.startswith("```"):
            hint = "remove the Markdown fence round the script"
        elif any("\u00a0" in line for line in self._lines[max(0, mark.line - 1) : mark.line + 1]):
            hint = "this line or the one above has a no-break space, as text from a web page may; type a plain space"
        elif "escape" in str(error.problem):
            hint = "put text with backslashes in single quotes"
        elif error.context and error.context_mark and error.context_mark.line != mark.line:
            hint = f"{error.context} that starts on line {error.context_mark.line + 1}"
        return error_at(position, f"invalid YAML: {error.problem}", hint)

"""Lua text as calls and constant values, each with its place in the file."""

from __future__ import annotations

import operator
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gbscript.errors import InvalidInput, MachineError

try:
    import tree_sitter_lua
    from tree_sitter import Language, Node, Parser
except ImportError as missing:
    raise MachineError("reading a mission needs tree-sitter-lua", "pip install 'gbscript[hedgewars]'") from missing

Constant = int | float | str | None
"""None stands for a value that only running the mission would tell."""

NAMES = ("identifier", "dot_index_expression", "bracket_index_expression")
BRANCHES = ("if_statement", "while_statement")
FUNCTIONS = ("function_declaration", "function_definition")
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
ESCAPES = {b"n": b"\n", b"t": b"\t", b"r": b"\r"}


def spelling(node: Node | None) -> str:
    """A node's text without white space, so that `hogs[ 1 ]` is `hogs[1]`."""
    return "".join((node.text or b"").decode().split()) if node else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def _parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


@dataclass(frozen=True)
class Call:
    name: str
    arguments: list[Node]
    node: Node
    function: str | None
    """The function it stands in; None at the top of the file."""
    conditional: bool
    target: str | None
    """The variable that takes its result."""

    def argument(self, index: int) -> Node | None:
        return self.arguments[index] if index < len(self.arguments) else None


class LuaSource:
    """A parsed file. A name is a constant when the whole file binds it exactly once."""

    def __init__(self, text: str, origin: str) -> None:
        self.origin = origin
        self.text = text
        self.data = text.encode()
        _check_syntax(self.data, origin)
        self.calls: list[Call] = []
        self._bindings: dict[str, list[Node | None]] = defaultdict(list)
        self._mentions: Counter[str] = Counter()
        self._targets: dict[int, str] = {}
        pending = [Parser(Language(tree_sitter_lua.language())).parse(self.data).root_node]
        while pending:
            node = pending.pop()
            self._visit(node)
            pending.extend(reversed(node.named_children))

    @classmethod
    def read(cls, path: Path) -> LuaSource:
        """Read a file, dropping a byte order mark: Lua 5.1 cannot load one."""
        try:
            return cls(path.read_bytes().decode("utf-8-sig"), str(path))
        except OSError as error:
            raise InvalidInput(f"cannot read the mission {path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise InvalidInput(f"{path} is not UTF-8 text", "save it as UTF-8") from error

    def calls_to(self, *names: str) -> list[Call]:
        return [call for call in self.calls if call.name in names]

    def definition(self, name: str) -> Node | None:
        bindings = self._bindings.get(name, [])
        return bindings[0] if len(bindings) == 1 else None

    def uses(self, name: str) -> int | None:
        """How often a constant is read; None for a table's field, which an alias could read too."""
        return self._mentions[name] - 1 if name.isidentifier() else None

    def resolved(self, node: Node | None) -> Node | None:
        """The expression behind any parentheses and named constants."""
        seen = set()
        while node and node.id not in seen:
            seen.add(node.id)
            if node.type == "parenthesized_expression":
                node = _parts(node)[0]
            elif node.type in NAMES:
                node = self.definition(spelling(node)) or node
        return node

    def value(self, node: Node | None, within: tuple[int, ...] = ()) -> Constant:
        node = self.resolved(node)
        if node is None or node.id in within:
            return None
        if node.type == "number":
            return _number(spelling(node))
        if node.type == "string":
            return _string(node)
        if node.type == "function_call" and spelling(node.child_by_field_name("name")) in ("loc", "loc_noop"):
            arguments = _parts(node.child_by_field_name("arguments"))
            return self.value(arguments[0], (*within, node.id)) if arguments else None
        if node.type in ("unary_expression", "binary_expression"):
            sign = next(child.type for child in node.children if not child.is_named)
            return _calculate(sign, [self.value(part, (*within, node.id)) for part in _parts(node)])
        return None

    def integer(self, node: Node | None) -> int | None:
        value = self.value(node)
        with suppress(OverflowError, ValueError):
            return int(value) if isinstance(value, int | float) else None
        return None

    def string(self, node: Node | None) -> str | None:
        value = self.value(node)
        return value if isinstance(value, str) else None

    def _visit(self, node: Node) -> None:
        if node.is_error or node.is_missing:
            raise InvalidInput(f"{self.origin}:{line_of(node)}: tree-sitter-lua cannot parse this line")
        if node.type == "identifier":
            self._mentions[spelling(node)] += 1
        elif node.type == "assignment_statement":
            names, values = (_parts(side) for side in _parts(node))
            for index, name in enumerate(names):
                self._bind(spelling(name), values[index] if index < len(values) else None)
        elif node.type in ("parameters", "for_numeric_clause", "for_generic_clause"):
            holder = _parts(node)[0] if node.type == "for_generic_clause" else node
            for name in holder.children_by_field_name("name"):
                self._bind(spelling(name), None)
        elif node.type == "function_call":
            self.calls.append(self._call(node))

    def _bind(self, name: str, value: Node | None) -> None:
        self._bindings[name].append(value)
        if value is None:
            return
        self._targets[value.id] = name
        if value.type != "table_constructor":
            return
        position = 0
        for field in _parts(value):
            key = field.child_by_field_name("name")
            if key is None:
                position += 1
                member = f"[{position}]"
            else:
                member = f"[{spelling(key)}]" if field.children[0].type == "[" else f".{spelling(key)}"
            self._bind(name + member, field.child_by_field_name("value"))

    def _call(self, node: Node) -> Call:
        function, conditional = None, False
        for outer in _ancestors(node):
            if outer.type in FUNCTIONS:
                function = spelling(outer.child_by_field_name("name")) or self._targets.get(outer.id, "")
                break
            conditional |= outer.type in BRANCHES
        return Call(
            name=spelling(node.child_by_field_name("name")),
            arguments=_parts(node.child_by_field_name("arguments")),
            node=node,
            function=function,
            conditional=conditional,
            target=self._targets.get(node.id),
        )


def _check_syntax(data: bytes, origin: str) -> None:
    """Ask the game's own Lua version: tree-sitter also accepts the syntax of later ones."""
    try:
        check = subprocess.run(["luac5.1", "-p", "-"], input=data, capture_output=True)
    except FileNotFoundError as error:
        raise MachineError("checking a mission needs luac5.1", "sudo apt-get install lua5.1") from error
    if check.returncode:
        complaint = check.stderr.decode(errors="replace").strip()
        raise InvalidInput(f"{origin}:{complaint.removeprefix('luac5.1: stdin:')}")


def _number(literal: str) -> Constant:
    with suppress(ValueError):
        return int(literal, 16) if literal.lower().startswith("0x") else float(literal)
    return None


def _string(node: Node) -> str:
    content = node.child_by_field_name("content")
    raw = (content.text or b"") if content else b""
    if not spelling(node).startswith("["):
        raw = re.sub(rb"\\(\d{1,3}|.)", _unescape, raw, flags=re.DOTALL)
    return raw.decode(errors="replace")


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code)]) if code.isdigit() else ESCAPES.get(code, code)


def _calculate(sign: str, operands: list[Constant]) -> Constant:
    match sign, operands:
        case "-", [int() | float() as number]:
            return -number
        case "..", [str() as left, str() as right]:
            return left + right
        case _, [int() | float() as left, int() | float() as right] if sign in ARITHMETIC:
            return None if sign == "/" and right == 0 else ARITHMETIC[sign](left, right)
    return None

"""The pieces of script that a session executes one after another, and the script that they add up to."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML, events
from ruamel.yaml.tag import Tag

from gbscript.checker.loading import load_script
from gbscript.checker.python_files import PythonFiles
from gbscript.checker.script import BUILT_IN_NAMES, Script, Statement, TimedRun
from gbscript.language import limits
from gbscript.language.diagnostics import ScriptError, error_at
from gbscript.language.nodes import Document, Mapping, Node, Scalar, Sequence


def _document(source: Any, label: str) -> Document:
    """Reads YAML text, or data as the YAML that spells it."""
    if not isinstance(source, str):
        YAML().dump(to_jsonable_python(source, fallback=str), text := io.StringIO())
        source = text.getvalue()
    if len(source) > limits.SCRIPT_BYTES:
        raise error_at(None, limits.PastLimit("the size of these steps", limits.SCRIPT_BYTES, "bytes").message)
    return Document(source, label)


def _as_mapping(items: dict[str, Node], like: Node) -> Mapping:
    return Mapping(like.position, dict(items), {key: Scalar(like.position, key, plain=True) for key in items})


def _as_list(node: Node | None) -> list[Node]:
    return node.items if isinstance(node, Sequence) else [node] if node else []


def _literal(value: Any) -> Any:
    """Escapes data so that a script reads no expression in it."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return value.replace("${", "$${") if isinstance(value, str) else value


class Snippets:
    """Checks each snippet against what came before. `settings` are the top-level keys of the whole script."""

    def __init__(self, settings: dict[str, Any]) -> None:
        root = _document(_literal(settings), "<session>").root
        assert isinstance(root, Mapping)
        self._sections = root.items
        self._nodes: dict[Statement, Node] = {}
        self._passed: list[Node] = []
        self._last_was_timed = False
        self._count = 0
        self._python = PythonFiles()
        self._fixed_definitions: set[str] = set()

    def read(self, snippet: Any, names: dict[str, Any]) -> Script:
        """Checks and returns a list of steps, one step, or a mapping with `steps`, `vars`, `uses` and `define`."""
        self._count += 1
        document = _document(snippet, f"<snippet {self._count}>")
        root, sections = document.root, dict(self._sections)
        given = (
            root.items
            if isinstance(root, Mapping) and {"steps", "vars", "uses", "define"} & root.items.keys()
            else None
        )
        steps = _as_list(root if given is None else given.get("steps"))
        for key, node in (given or {}).items():
            if key == "vars":
                steps = [_as_mapping({"set": node}, node), *steps]
            elif key == "uses":
                sections[key] = Sequence(node.position, [*_as_list(sections.get(key)), *_as_list(node)])
            elif key == "define" and isinstance(node, Mapping):
                for name in node.keys.keys() & self._fixed_definitions:
                    raise error_at(node.keys[name].position, f"{name} may have run, so it cannot be defined again")
                sections[key] = _as_mapping(getattr(sections.get(key), "items", {}) | node.items, node)
            elif key not in ("steps", "gbscript", "description"):
                raise error_at(node.position, f"'{key}' cannot be changed in a session that is open")
        document.root = _as_mapping(sections | {"steps": Sequence(root.position, steps)}, root)
        names = {name: value for name, value in names.items() if name not in BUILT_IN_NAMES}
        script = load_script(Path.cwd() / "session.gbs.yaml", names, document, self._python)
        if script.problems:
            raise ScriptError(*script.problems)
        self._sections, self._nodes = sections, dict(zip(script.steps.statements, steps, strict=True))
        return script

    def add_passed(self, part: Statement | TimedRun) -> None:
        """Adds a part of the last snippet to the script. A shallow copy of this object is left as it was."""
        timed = isinstance(part, TimedRun)
        if timed and self._last_was_timed:  # or the two timelines would become one
            self._passed = [*self._passed, Document("wait: 0s", "<session>").root]
        statements = [part.clock, *part.statements] if isinstance(part, TimedRun) else [part]
        self._passed = [*self._passed, *(self._nodes[statement] for statement in statements if statement)]
        self._last_was_timed = timed
        if any(inner.definition for statement in statements if statement for inner in statement.walk()):
            self._fixed_definitions = {*self._fixed_definitions, *getattr(self._sections.get("define"), "items", ())}

    def script_text(self) -> str:
        start = self._sections["gbscript"]
        root = _as_mapping(self._sections | {"steps": Sequence(start.position, self._passed)}, start)
        yaml, text = YAML(typ="safe", pure=True), io.StringIO()
        yaml.width = limits.SCRIPT_BYTES
        yaml.indent(sequence=4, offset=2)
        opening = events.StreamStartEvent(), events.DocumentStartEvent()
        yaml.emit([*opening, *_events(root), events.DocumentEndEvent(), events.StreamEndEvent()], text)
        return text.getvalue()


def _events(node: Node) -> Iterator[Any]:
    """Gives the YAML events that write a node again, each value spelled as it was."""
    if isinstance(node, Scalar):
        yield events.ScalarEvent(None, Tag(), (node.plain, True, True), node.text)
        return
    listed = isinstance(node, Sequence)
    inner = node.items if isinstance(node, Sequence) else [n for k in node.items for n in (node.keys[k], node.items[k])]
    start = events.SequenceStartEvent if listed else events.MappingStartEvent
    yield start(None, None, True, flow_style=listed and all(isinstance(item, Scalar) for item in inner))
    for item in inner:
        yield from _events(item)
    yield events.SequenceEndEvent() if listed else events.MappingEndEvent()

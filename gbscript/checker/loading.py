"""Reads a script's file, with its settings, its own steps and its includes."""

from __future__ import annotations

import contextlib
import os
import time
from collections import ChainMap, abc
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

from gbscript import bundle
from gbscript.checker.definitions import defined_step
from gbscript.checker.names import NameCheck
from gbscript.checker.python_files import PythonFiles
from gbscript.checker.registry import Registry, built_in_steps
from gbscript.checker.script import HOME, Block, Library, Script, built_in_names, script_name
from gbscript.checker.settings import read_settings
from gbscript.checker.statements import StatementReader, checked_name
from gbscript.errors import InvalidInput, OutOfTime
from gbscript.language import limits
from gbscript.language.diagnostics import (
    Diagnostic,
    Position,
    ScriptError,
    diagnostics_of,
    did_you_mean,
    error_at,
    shown_path,
)
from gbscript.language.durations import parse_duration
from gbscript.language.expressions import Expression
from gbscript.language.files import read_text
from gbscript.language.functions import FUNCTIONS
from gbscript.language.nodes import Document, Mapping, Node, Scalar, Sequence, is_empty
from gbscript.language.stopping import stoppable
from gbscript.language.templates import Constant, data_template, text_template
from gbscript.language.values import GivenText, Unknown, size_of
from gbscript.step_api.base import Step

_BUILT_IN = Library(built_in_steps(), FUNCTIONS)
_SECTIONS = built_in_steps(sections=True)


def find_script(name: str | os.PathLike[str]) -> Path:
    """Returns the file that a path or the name of a bundled script stands for."""
    path, bundled = Path(name), bundle.bundled_scripts()
    if not path.is_file() and str(name) in bundled:
        return bundled[str(name)]
    if not path.exists():
        beside = [str(sibling) for sibling in path.parent.glob("*.y*ml")]
        hint = did_you_mean(str(name), [*bundled, *beside]) or f"the bundled scripts are {', '.join(bundled)}"
        raise InvalidInput(f"there is no script {name}", hint)
    return Path(os.path.abspath(path))


def load_script(
    path: Path, given: dict[str, Any] | None = None, document: Document | None = None, python: PythonFiles | None = None
) -> Script:
    """Returns the script in a file, or in `document`, with its faults in `problems`. Raises if it cannot be read."""
    loader = _Loader(python or PythonFiles())
    script = loader.load(path, _BUILT_IN, given or {}, document)
    script.problems, script.files = loader.problems, loader.files
    script.requires = loader.requires
    names = NameCheck(script.problems)
    names.script(script, script.given)
    script.names_used |= names.used
    return script


def registry_of(path: Path) -> Registry:
    """Returns the built-in steps and the steps that a script or a Python file adds."""
    if path.suffix == ".py":
        return {**built_in_steps(), **PythonFiles().library(path).steps}
    return dict(load_script(path).library.steps)


class _Loader:
    def __init__(self, python: PythonFiles) -> None:
        self._python = python
        self.problems: list[Diagnostic] = []
        self.files: list[Path] = []
        self.requires: dict[str, str] = {}
        self._open: list[Path] = []
        self._loaded: dict[Path, tuple[Script, int]] = {}
        self._size = 0
        self._depth = 0

    @contextlib.contextmanager
    def _noting(self, position: Position) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            self.problems += diagnostics_of(error, position)

    def load(self, path: Path, inherited: Library, given: dict[str, Any], document: Document | None = None) -> Script:
        document = document or Document(read_text(path, limits.SCRIPT_BYTES), shown_path(path), self._depth)
        self.problems += document.problems
        self._size += document.size
        root = document.root
        if isinstance(root, Sequence):
            root = Mapping(root.position, {"steps": root}, {"steps": Scalar(root.position, "steps", plain=True)})
        if not isinstance(root, Mapping):
            raise error_at(root.position, "this is not a script", "a script is a mapping with a list of `steps`")
        script = Script(path, script_name(path))
        sections = {name: root.items.pop(name, None) for name in ("vars", "define", "steps", "finally", *_SECTIONS)}
        if isinstance(moved := root.items.get("script_dir"), Scalar):  # `vars` may depend on it
            script.moved_to = Path(os.path.abspath(path.parent / moved.text))
        with stoppable(_timeout_check(root.items.get("timeout"))):
            names = self._variables(script, sections["vars"], given)
        settings = read_settings(root, names, self.problems, script.names_used)
        settings.apply(script)
        self.requires |= script.requires
        self._open.append(path.resolve())
        outer, self._depth = self._depth, document.deepest
        # A script's own step or function may take a built-in's name: a new built-in then breaks no script.
        own = self._uses(settings.uses, script.folder, root)
        own_steps = dict(own.steps)
        steps = ChainMap(own_steps, cast("dict[str, type[Step]]", inherited.steps))
        library = script.library = Library(steps, inherited.functions | own.functions)

        def include(node: Scalar) -> Script:
            name = text_template(node).fill(names)
            if not isinstance(name, str):
                raise error_at(node.position, "the path of an include must be known before the run")
            folder = Path() if isinstance(name, GivenText) and os.path.exists(name) else script.folder
            return self._load_once(folder / name, library, node)

        def read_block(node: Node, registry: Registry = library.steps) -> Block:
            block = StatementReader(registry, self.problems, include).block(node)
            self._bind((e for statement in block.statements for e in statement.expressions()), library)
            return block

        self._define(sections["define"], script, own_steps, read_block)
        self._bind((e for template in script.variables.values() for e in template.expressions()), library)
        if sections["steps"] is not None:
            script.steps = read_block(sections["steps"])
        elif sections["define"] is None or len(self._open) == 1:
            self.problems.append(Diagnostic("the script has no `steps`", root.position))
        if sections["finally"] and not is_empty(sections["finally"]):
            script.final = read_block(sections["finally"])
        for name, section in _SECTIONS.items():
            if (node := sections[name]) and not (is_empty(node) and name == "never"):
                written = _as_step(root.keys[name], node)
                script.sections[name] = read_block(written, {**library.steps, name: section}).statements[0]
        if never := script.sections.pop("never", None):
            script.steps = Block([never, *script.steps.statements])
        for step in (statement.step for statement in script.statements() if statement.step):
            defaults = {name: Constant(root.position, value) for name, value in step.default_vars.items()}
            script.variables = {**defaults, **script.variables}
        self._open.pop()
        self._depth = outer
        return script

    def _variables(self, script: Script, node: Node | None, given: dict[str, Any]) -> dict[str, Any]:
        """Reads `vars`, and gives their values as far as they are known."""
        script.given = dict(given)
        names = built_in_names(script.folder) | {HOME: Unknown("${home}")} | given
        if node is None or is_empty(node):
            return names
        if not isinstance(node, Mapping):
            raise error_at(node.position, "vars must be a mapping of names to values")
        for name, item in node.items.items():
            value: Any = Unknown(f"${{{name}}}")
            script.variables[name] = Constant(item.position, value)
            with self._noting(item.position):
                checked_name(node.keys[name])
                template = data_template(item)
                size_of(value := template.fill(names))
                script.variables[name] = template
            if name not in given:
                names[name] = value
        return names

    def _uses(self, files: list[Path], folder: Path, root: Mapping) -> Library:
        steps: dict[str, type[Step]] = {}
        found = Library(steps, {})
        for path in (Path(os.path.abspath(folder / file)) for file in files):
            with self._noting(root.items["uses"].position):
                if path.suffix.lower() in (".yaml", ".yml"):
                    used = self._load_once(path, _BUILT_IN, root.items["uses"]).library.steps
                    library = Library({name: step for name, step in used.items() if hasattr(step, "definition")}, {})
                    if not library.steps:
                        raise InvalidInput(f"{shown_path(path)} has no `define`", "to run its steps, use `include`")
                else:
                    self.files.append(path)
                    library = self._python.library(path)
                _merge("step", steps, library.steps)
                _merge("function", found.functions, library.functions)
        return found

    def _define(
        self, node: Node | None, script: Script, own_steps: dict[str, type[Step]], read_block: Callable[[Node], Block]
    ) -> None:
        """Adds the steps of a `define` to the script's `own_steps`, and then reads their bodies."""
        if node is None or is_empty(node):
            return
        if not isinstance(node, Mapping):
            raise error_at(node.position, "define must be a mapping of names to definitions")
        steps = {name: defined_step(node.keys[name], item, script, read_block) for name, item in node.items.items()}
        own_steps.update(steps)
        for name, step in steps.items():
            self._bind((e for template in step.definition.templates() for e in template.expressions()), script.library)
            if not step.definition.steps.statements and step.definition.gives is None:
                self.problems.append(Diagnostic(f"{name} has no steps and gives nothing", node.keys[name].position))

    def _bind(self, expressions: Iterable[Expression], library: Library) -> None:
        for expression in expressions:
            with self._noting(expression.position):
                expression.bind(library.functions)

    def _load_once(self, file: Path, library: Library, named_at: Node) -> Script:
        """Loads a file that a script includes or uses."""
        path = Path(os.path.abspath(file))
        try:
            if path.resolve() in self._open:
                circle = [*self._open[self._open.index(path.resolve()) :], path]
                raise InvalidInput(f"include cycle: {' -> '.join(file.name for file in circle)}")
            if path in self._loaded:
                self._size += self._loaded[path][1]
            else:
                before = self._size
                self._loaded[path] = self.load(path, library, {}), self._size - before
                self.files.append(path)
            if self._size > limits.NODES:
                raise limits.PastLimit("the expansion of includes", limits.NODES, "values")
        except InvalidInput as error:
            raise ScriptError(*diagnostics_of(error, named_at.position)) from None
        return self._loaded[path][0]


def _as_step(key: Scalar, value: Node) -> Sequence:
    """Returns a top-level key as a list of one step. A lone target of `never` is a list of one."""
    if key.text == "never" and isinstance(value, Mapping):
        value = Sequence(value.position, [value])
    return Sequence(key.position, [Mapping(key.position, {key.text: value}, {key.text: key})])


def _timeout_check(timeout: Node | None) -> Callable[[], None]:
    """Returns a check that holds `vars`, which are worked out before the run, to a `timeout` that is written out."""
    began = time.monotonic()

    def check() -> None:
        with contextlib.suppress(InvalidInput):
            if isinstance(timeout, Scalar) and time.monotonic() - began > max(1, parse_duration(timeout.text)):
                raise OutOfTime(f"the script's timeout of {timeout.text} has passed in `vars`")

    return check


def _merge(kind: str, found: dict[str, Any], more: abc.Mapping[str, Any]) -> None:
    for name, item in more.items():
        first = found.setdefault(name, item)
        if getattr(first, "__wrapped__", first) is not getattr(item, "__wrapped__", item):
            raise InvalidInput(f"two files define the {kind} {name}")

"""A script once it has been checked."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from gbscript.devices import Devices
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import Diagnostic, Position
from gbscript.language.expressions import Expression
from gbscript.language.templates import MappingOf, Template
from gbscript.language.values import Unknown, as_text
from gbscript.step_api.arguments import Command, Deferred, Defined, Duration, Included, Kind, Phrase, Steps
from gbscript.step_api.base import Arguments, ClockStep, Step


@dataclass(eq=False)
class Statement:
    """One step of a script, its expressions not yet filled in."""

    name: str
    position: Position
    step: type[Step] | None
    """None if it has a fault, which has been reported."""
    arguments: MappingOf
    condition: Template | None = None
    label: Template | None = None
    result: str | None = None
    """The name that `as` gives to its result."""
    timed: bool = False
    inner_names: tuple[str, ...] = ()
    assigned_names: tuple[str, ...] = ()
    blocks: list[Block] = field(default_factory=list)
    deferred: list[Deferred] = field(default_factory=list)
    included: Script | None = None
    definition: Definition | None = None
    """The entry of `define` that the statement calls."""

    @property
    def is_clock(self) -> bool:
        return self.step is not None and issubclass(self.step, ClockStep)

    def templates(self) -> list[Template]:
        """Returns the templates that are filled in before the step runs."""
        return [template for template in (self.condition, self.label, self.arguments) if template]

    def walk(self) -> Iterator[Statement]:
        """Yields the statement and the statements nested in it, which share its names."""
        yield self
        for block in self.blocks:
            for statement in block.statements:
                yield from statement.walk()

    def expressions(self) -> Iterator[Expression]:
        """Gives the expressions of the statement and of the steps nested in it."""
        for statement in self.walk():
            for template in (*statement.templates(), *(deferred.template for deferred in statement.deferred)):
                yield from template.expressions()

    def names_used(self) -> set[str]:
        used = {name for expression in self.expressions() for name in expression.names}
        # A defined step that is timed cannot call itself, so this ends.
        called = (s.definition.steps for s in self.walk() if s.definition and s.timed)
        return used.union(*(statement.names_used() for block in called for statement in block.statements))

    def names_made(self) -> set[str]:
        return {name for s in self.walk() for name in (s.result, *s.assigned_names) if name}


@dataclass
class TimedRun:
    """Consecutive timed statements, and the clock that stands right before them."""

    clock: Statement | None
    statements: list[Statement]


class Block(Steps):
    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        self.timed = bool(statements) and all(statement.timed for statement in statements)
        self.parts: list[Statement | TimedRun] = []
        for statement in statements:
            last = self.parts[-1] if self.parts else None
            if not statement.timed:
                self.parts.append(statement)
            elif isinstance(last, TimedRun):
                last.statements.append(statement)
            elif last and last.is_clock:
                self.parts[-1] = TimedRun(last, [statement])
            else:
                self.parts.append(TimedRun(None, [statement]))


_SIZE = r"^([1-9]\d{1,3})\s*[xX×]\s*([1-9]\d{1,3})$"


def _size(value: Any, _: object) -> str:
    if not (match := re.match(_SIZE, as_text(value))):
        raise InvalidInput(f"{as_text(value)} is not a screen size", "write a width and a height, 10 to 9999: 1280x720")
    return f"{match[1]}x{match[2]}"


class DisplaySettings(Arguments, title="display"):
    size: Annotated[str, Kind("size", _size, {"type": "string", "pattern": _SIZE})] = "1280x720"
    """Width and height."""
    layout: Phrase | None = None
    """An XKB keyboard layout: `de`, `fr`, `us(dvorak)`."""
    window_manager: Command | None = None
    """A window manager to start, such as `openbox`; by default none."""
    auto_repeat: bool = True
    """Whether a key that is held for over 660 ms repeats, as on a desktop."""


class ClockSettings(Arguments, title="clock"):
    virtual: bool = False
    """Launched programs live on game time, which passes only when the script spends it."""
    seed: int | None = None
    """Picks the programs' randomness; by default the script's variable `seed`, else 0."""
    hang_timeout: Duration = 20.0
    """How long a program may leave its events unread or, in real time, work without letting game time pass."""
    fps: Annotated[int, Field(ge=1, le=1000)] = 60
    """The display's refresh rate, which paces a program that waits for vsync."""


@dataclass(eq=False)
class Definition(Defined):
    """One entry of a script's `define`."""

    script: Script
    arguments: list[str]
    defaults: dict[str, Template]
    gives: Template | None
    _read_steps: Callable[[], Block]
    _steps: Block | None = None

    @property
    def steps(self) -> Block:
        if self._steps is None:
            self._steps = Block([])  # what a call from within the steps themselves sees, which makes it untimed
            self._steps = self._read_steps()
        return self._steps

    def templates(self) -> list[Template]:
        return [*self.defaults.values(), *filter(None, [self.gives])]


class Library(NamedTuple):
    """The steps and the functions that a script can use, by name."""

    steps: Mapping[str, type[Step]]
    functions: dict[str, Callable[..., Any]]


@dataclass(eq=False)
class Script(Included):
    path: Path
    name: str
    variables: dict[str, Template] = field(default_factory=dict)
    steps: Block = field(default_factory=lambda: Block([]))
    final: Block = field(default_factory=lambda: Block([]))
    sections: dict[str, Statement] = field(default_factory=dict)
    """The top-level keys that only another command runs, such as `explore`."""
    moved_to: Path | None = None
    """The folder that its `script_dir` names."""
    sandbox: bool = False
    given: dict[str, Any] = field(default_factory=dict)
    """Values from the caller, which override `variables`."""
    display: DisplaySettings = field(default_factory=DisplaySettings)
    clock: ClockSettings = field(default_factory=ClockSettings)
    devices: Devices = field(default_factory=Devices)
    timeout: float | None = None
    requires: dict[str, str] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)
    """The names of variables whose values must appear nowhere."""
    files: list[Path] = field(default_factory=list)
    """The includes and `uses` files that it takes."""
    library: Library = field(default_factory=lambda: Library({}, {}))
    names_used: set[str] = field(default_factory=set)
    problems: list[Diagnostic] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return self.moved_to or self.path.parent

    def statements(self) -> Iterator[Statement]:
        for statement in (*self.steps.statements, *self.final.statements):
            yield from statement.walk()

    def initial_names(self, given: dict[str, Any], out: Path | None = None, tmp: Path | None = None) -> dict[str, Any]:
        """Returns the names at the first step. Without folders, as in a dry run, `out` and `tmp` are unknown."""
        names = built_in_names(self.folder, out, tmp) | given
        names.setdefault(HOME, str(Path(names["tmp"]).with_name(HOME)) if isinstance(names["tmp"], str) else _NO_HOME)
        for name, template in self.variables.items():
            if name not in given:
                names[name] = template.fill(names)
        return names


def script_name(path: Path) -> str:
    return re.sub(r"(\.gbs)?\.ya?ml$", "", path.name, flags=re.IGNORECASE)


def built_in_names(folder: Path, out: Path | None = None, tmp: Path | None = None) -> dict[str, Any]:
    folders = {name: str(path) if path else Unknown(f"${{{name}}}") for name, path in (("out", out), ("tmp", tmp))}
    return {"python": sys.executable, "script_dir": str(folder), **folders}


BUILT_IN_NAMES = frozenset(built_in_names(Path()))
HOME = "home"
"""The name of the programs' private home. It is not reserved: a script's own `home` takes its place."""
_NO_HOME = Unknown("${home}")

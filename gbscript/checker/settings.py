"""The top-level keys of a script."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gbscript.checker.script import Display, Script
from gbscript.checker.statements import StatementReader
from gbscript.checker.validation import validate
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import Diagnostic, ScriptError
from gbscript.language.nodes import Mapping, is_empty
from gbscript.language.values import as_text
from gbscript.steps.arguments import AnyPath, Command, Duration, Kind, Phrase, Phrases, Steps, listed
from gbscript.steps.base import Arguments

_SIZE = r"^([1-9]\d{1,3})\s*[xX×]\s*([1-9]\d{1,3})$"


def _size(value: Any, _: object) -> str:
    if not (match := re.match(_SIZE, as_text(value))):
        raise InvalidInput(f"{as_text(value)} is not a screen size", "write a width and a height, 10 to 9999: 1280x720")
    return f"{match[1]}x{match[2]}"


def _packages(value: Any) -> Any:
    """Takes a list too: of programs whose packages have their names, or of mappings."""
    if not isinstance(value, list):
        return {value: value} if isinstance(value, str) else value
    pairs = (item if isinstance(item, dict) else {str(item): item} for item in value)
    return {program: package for pair in pairs for program, package in pair.items()}


class Screen(Arguments, title="display"):
    size: Annotated[str, Kind("size", _size, {"type": "string", "pattern": _SIZE})] = "1280x720"
    """Width and height."""
    layout: Phrase | None = None
    """An XKB keyboard layout: `de`, `fr`, `us(dvorak)`."""
    window_manager: Command | None = None
    """A window manager to start, such as `openbox`; by default none."""


class Settings(Arguments):
    gbscript: Literal[1] = 1
    """The language version."""
    name: Phrase | None = None
    """Names the run and its results folder; by default the file's name."""
    description: Phrase | None = None
    """What the script is for."""
    vars: dict[str, Any] = {}  # noqa: RUF012
    """Names with their values, which `--set NAME=VALUE` overrides."""
    secrets: Phrases = []  # noqa: RUF012
    """Variables whose values are kept out of the terminal, the record, the logs and the reports."""
    display: Screen = Field(default_factory=Screen)
    """The private display."""
    uses: Annotated[list[AnyPath], BeforeValidator(listed, json_schema_input_type=str | list[str])] = []  # noqa: RUF012
    """Python files with more steps."""
    requires: Annotated[dict[str, Phrase], BeforeValidator(_packages, json_schema_input_type=Any)] = {}  # noqa: RUF012
    """Programs or absolute paths that must exist, each with the Debian package that provides it."""
    timeout: Duration | None = None
    """The longest that the steps may take in all."""
    steps: Steps | None = None
    """What to do."""
    finally_: Steps | None = Field(None, alias="finally")
    """Steps that run at the end, whatever happened."""

    def apply(self, script: Script) -> None:
        manager = self.display.window_manager
        script.name = self.name or script.name
        script.display = Display(
            self.display.size, self.display.layout, () if manager == ["none"] else tuple(manager or ())
        )
        script.timeout, script.requires, script.secrets = self.timeout, self.requires, self.secrets


def read_settings(root: Mapping, names: dict[str, Any], problems: list[Diagnostic], used: set[str]) -> Settings:
    """`root` comes without `vars` and the steps. A key with a fault gets its default. `used` collects names."""
    filled = Mapping(root.position, {key: node for key, node in root.items.items() if not is_empty(node)}, root.keys)
    template = StatementReader({}, problems, None).arguments(filled, Settings, "a script")
    used.update(*(expression.names for expression in template.expressions()))
    values = {}
    for key, item in template.items.items():
        try:
            if validate(Settings, template, {key: (value := item.fill(names))}, None):
                values[key] = value
            elif any(item.expressions()):
                problems.append(Diagnostic(f"{key} must be known before the run", item.position))
        except ScriptError as error:
            problems += error.diagnostics
    return Settings.model_validate(values)

"""The top-level keys of a script."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gbscript.checker.script import ClockSettings, DisplaySettings, Script
from gbscript.checker.statements import StatementReader
from gbscript.checker.validation import validate
from gbscript.devices import Devices
from gbscript.language.diagnostics import Diagnostic, ScriptError
from gbscript.language.nodes import Mapping, is_empty
from gbscript.pads.layout import MOST_PADS
from gbscript.step_api.arguments import AnyPath, Duration, Phrase, Phrases, Steps, listed
from gbscript.step_api.base import Arguments
from gbscript.targets.arguments import Target


def _packages(value: Any) -> Any:
    """Takes a list too: of programs whose packages have their names, or of mappings."""
    if not isinstance(value, list):
        return {value: value} if isinstance(value, str) else value
    pairs = (item if isinstance(item, dict) else {str(item): item} for item in value)
    return {program: package for pair in pairs for program, package in pair.items()}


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
    display: DisplaySettings = Field(default_factory=DisplaySettings)
    """The private display."""
    clock: Literal["real", "virtual"] | ClockSettings = "real"
    """`virtual` puts launched programs on the script's clock, so that runs repeat exactly."""
    gamepads: Annotated[int, Field(ge=0, le=MOST_PADS)] = 0
    """How many gamepads launched programs see, in place of the machine's own."""
    sound: bool = False
    """Records the sound of launched programs for the target `sound`, and keeps it from the speakers."""
    uses: Annotated[list[AnyPath], BeforeValidator(listed, json_schema_input_type=str | list[str])] = []  # noqa: RUF012
    """Python files with more steps and functions, and YAML files whose `define` gives more steps."""
    define: dict[str, Any] = {}  # noqa: RUF012
    """Steps of the script's own, each with `steps` and optionally `args`, `gives` and `description`."""
    requires: Annotated[dict[str, Phrase], BeforeValidator(_packages, json_schema_input_type=Any)] = {}  # noqa: RUF012
    """Programs or absolute paths that must exist, each with the Debian package that provides it."""
    timeout: Duration | None = None
    """The longest that the steps may take in all."""
    sandbox: bool = False
    """Launches every program as with `sandbox: true`."""
    script_dir: AnyPath | None = None
    """The folder from which relative paths start; by default the script's own."""
    never: list[Target] = []  # noqa: RUF012
    """Targets that are looked for throughout the run. One that holds is a fault."""
    explore: dict[str, Any] = {}  # noqa: RUF012
    """How `gbscript explore` plays on after the steps."""
    steps: Steps | None = None
    """What to do."""
    finally_: Steps | None = Field(None, alias="finally")
    """Steps that run at the end, whatever happened."""

    def apply(self, script: Script) -> None:
        script.name, script.display, script.sandbox = self.name or script.name, self.display, self.sandbox
        script.clock = ClockSettings(virtual=self.clock == "virtual") if isinstance(self.clock, str) else self.clock
        script.timeout, script.requires, script.secrets = self.timeout, self.requires, self.secrets
        script.devices = Devices(self.gamepads, self.sound)


def read_settings(root: Mapping, names: dict[str, Any], problems: list[Diagnostic], used: set[str]) -> Settings:
    """Reads the top-level keys but `vars` and the steps. A faulty key gets its default. `used` collects names."""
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

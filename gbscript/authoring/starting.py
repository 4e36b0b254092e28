"""The files of a new task: the starter script, or a copy of a bundled one."""

from __future__ import annotations

import json
import re
from pathlib import Path

from gbscript import bundle
from gbscript.authoring.files import write_new
from gbscript.checker.loading import registry_of
from gbscript.checker.registry import built_in_steps
from gbscript.checker.schema import script_schema
from gbscript.checker.script import script_name
from gbscript.errors import InvalidInput, MachineError
from gbscript.language.diagnostics import did_you_mean
from gbscript.runtime.script_writer import to_yaml

_STARTER = Path(__file__).with_name(f"starter{bundle.SUFFIX}")
_SCHEMA = "script.schema.json"
_MODELINE = "# yaml-language-server: $schema="
_EXAMPLE = re.compile(r"\.\./examples/([\w-]+)(/?)")


def schema_line() -> str:
    """Points an editor to the installed schema, so that it needs no network."""
    return f"{_MODELINE}{(bundle.GRAMMAR / _SCHEMA).as_uri()}"


def write_starter(name: Path) -> Path:
    if name.name in ("", ".."):
        raise InvalidInput(f"{name} is a folder, not a name for a script", "try: gbscript init hello")
    script = name if name.suffix.lower() in (".yaml", ".yml") else name.with_name(name.name + bundle.SUFFIX)
    write_new({script: _headed(_STARTER.read_text("utf-8"), schema_line(), script)})
    return script


def copy_task(task: str, folder: Path) -> Path:
    """Puts a bundled script and its example files side by side in the folder. Gives the script."""
    bundled = bundle.bundled_scripts()
    if task not in bundled:
        raise InvalidInput(f"there is no bundled script '{task}'", did_you_mean(task, bundled, "they are"))
    text, script = bundled[task].read_text("utf-8"), folder / f"{folder.resolve().name}{bundle.SUFFIX}"
    files = {}
    for example in {match[1] for match in _EXAMPLE.finditer(text)}:
        source = bundle.ROOT / "examples" / example
        for path in source.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                files[folder / ("" if example == task else example) / path.relative_to(source)] = path.read_bytes()
    text = _EXAMPLE.sub(lambda match: match[1] + match[2] if match[1] != task else "" if match[2] else ".", text)
    if schema := _own_schema(bundled[task]):
        files[folder / _SCHEMA] = schema
    write_new({script: _headed(text, f"{_MODELINE}{_SCHEMA}" if schema else schema_line(), script)} | files)
    return script


def _own_schema(script: Path) -> bytes | None:
    """Returns the schema for a script with steps of its own, which the installed schema would mark as errors."""
    try:
        registry = registry_of(script)
    except MachineError:  # its steps need an extra, which its first run will ask for
        return None
    return None if registry == built_in_steps() else json.dumps(script_schema(registry), indent=1).encode()


def _headed(text: str, modeline: str, script: Path) -> bytes:
    """Returns a script's text with a new schema line and a new name."""
    lines = (line for line in text.splitlines() if not line.startswith(_MODELINE))
    named = (f"name: {to_yaml(script_name(script))}" if line.startswith("name:") else line for line in lines)
    return "\n".join([modeline, *named, ""]).encode()

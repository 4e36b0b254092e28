"""The files of a new task: the starter script, or a copy of a bundled one."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from gbscript import bundle
from gbscript.authoring.files import write_new
from gbscript.checker.loading import registry_of
from gbscript.checker.registry import built_in_steps
from gbscript.checker.schema import script_schema
from gbscript.checker.script import script_name
from gbscript.errors import InvalidInput, MachineError
from gbscript.language.diagnostics import did_you_mean
from gbscript.runtime.script_writer import Source, WrittenStep, literal, to_yaml

_STARTER = Path(__file__).with_name(f"starter{bundle.SUFFIX}")
_SCHEMA = "script.schema.json"
_MODELINE = "# yaml-language-server: $schema="
_EXAMPLE = re.compile(r"\.\./examples/([\w-]+)(/?)")


def schema_line() -> str:
    """Points an editor to the installed schema, so that it needs no network."""
    return f"{_MODELINE}{(bundle.GRAMMAR / _SCHEMA).as_uri()}"


def launch_step(command: Sequence[str], script: Path) -> WrittenStep:
    """Returns the step by which a script starts a command in the current folder. Nearby paths become relative."""
    here, folder = Path.cwd(), script.parent.resolve()

    def from_script(path: Path) -> str:
        return "${script_dir}" + literal(f"/{os.path.relpath(path, folder)}").removesuffix("/.")

    def portable(word: str) -> Source:
        option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        path, near = Path(os.path.normpath(value)), [top for top in (here, folder) if top.parent != top]
        if path.is_absolute() and path.name and (folder.is_relative_to(path) or any(map(path.is_relative_to, near))):
            return Source(literal(option + equals) + from_script(path))
        return Source("${python}") if word == sys.executable else literal(word)

    first, *rest = command
    words = [os.path.abspath(first) if "/" in first else first, *rest]  # or it would be looked for beside the script
    related = os.path.commonpath([here, folder]) != "/"
    return "launch", {"command": list(map(portable, words)), "cwd": Source(from_script(here)) if related else str(here)}


def script_path(name: Path) -> Path:
    if name.name in ("", ".."):
        raise InvalidInput(f"{name} is a folder, not a name for a script", "try: gbscript init hello")
    return name if name.suffix.lower() in (".yaml", ".yml") else name.with_name(name.name + bundle.SUFFIX)


def write_starter(name: Path) -> Path:
    script = script_path(name)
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

"""The first script and the CI job for a game project of a known engine."""

from __future__ import annotations

import contextlib
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from gbscript import bundle
from gbscript.authoring.files import write_new
from gbscript.authoring.starting import launch_step, script_path
from gbscript.runtime.script_writer import to_yaml

FIRST_SCRIPT = Path("playtests", "test_game")
_TEMPLATE = Path(__file__).with_name(f"project{bundle.SUFFIX}")
_FIRST_OF_GODOT_4 = 5
"""The `config_version` of project.godot."""
_JOB = """\
on: [push, pull_request]
jobs:
  playtests:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: {{submodules: true}}
      - uses: actions/setup-python@v6
        with: {{python-version: "3.12"}}
      - run: sudo apt-get update && sudo apt-get install -y {packages}
      - run: pip install ./tools/gbscript    # first: git submodule add URL-OF-GBSCRIPT tools/gbscript
{preparation}\
      - run: {run}
      - run: {explore}
      - uses: actions/upload-artifact@v6
        if: always()
        with: {{name: results, path: results/}}"""
_PACKAGES = "xvfb x11-xkb-utils tesseract-ocr gcc libgl1-mesa-dri bubblewrap"
_ALLOW_SANDBOX = "run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0    # for the sandbox of explore"


class Engine(NamedTuple):
    command: list[str]
    packages: str
    """Those of Debian and Ubuntu that CI needs for it."""
    preparation: tuple[str, ...] = ()
    """Steps of the CI job that come before the tests."""
    ignore_file: str | None = None
    """Keeps the engine from importing the pictures in a folder."""


def engine_here() -> Engine | None:
    """Returns the engine of the project in the current folder."""
    with contextlib.suppress(OSError):
        version = re.search(rb"config_version\s*=\s*(\d{1,9})", Path("project.godot").read_bytes())
        if version and int(version[1]) < _FIRST_OF_GODOT_4:
            godot = "godot" if shutil.which("godot") and not shutil.which("godot3") else "godot3"
            return Engine([godot, "--path", "."], "godot3", (), ".gdignore")
        godot = "godot4" if shutil.which("godot4") else "godot"
        importing = f"run: {godot} --headless --import    # first put your version of Godot on PATH"
        return Engine([godot, "--path", "."], "mesa-vulkan-drivers", (importing,), ".gdignore")
    return Engine(["love", "."], "love") if Path("main.lua").is_file() else None


def write_first_script(engine: Engine, name: Path) -> Path:
    script = script_path(name)
    launch = to_yaml(launch_step(engine.command, script)[1])
    files = {script: _TEMPLATE.read_text("utf-8").replace("LAUNCH", launch).encode()}
    if engine.ignore_file:  # a folder that is there already may hold parts of the game
        files |= {
            folder / engine.ignore_file: b"" for folder in (script.parent, Path("results")) if not folder.exists()
        }
    write_new(files)
    return script


def ci_job(engine: Engine, script: Path) -> str:
    """Returns a workflow of GitHub Actions that runs the scripts beside `script`, and explores from that one."""
    tests = script.parent if script.parent.name else script
    return _JOB.format(
        packages=f"{_PACKAGES} {engine.packages}",
        preparation="".join(f"      - {step}\n" for step in (_ALLOW_SANDBOX, *engine.preparation)),
        run=to_yaml(shlex.join(["gbscript", "run", str(tests)])),
        explore=to_yaml(shlex.join(["gbscript", "explore", str(script), "--for", "2m"])),
    )

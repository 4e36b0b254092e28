"""The example project's own tests, run as its maker's CI would run them."""

import re
import shutil
import subprocess
import sys

import pytest

import gbscript
from tests.support.harness import ROOT


@pytest.fixture(autouse=True)
def project(workspace):
    shutil.copytree(ROOT / "examples/godot", workspace.folder, dirs_exist_ok=True)


def test_the_recording_the_budget_and_the_manuals_python_test_pass_under_pytest(workspace):
    (manual,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/game-tests.md").read_text(), re.DOTALL)
    workspace.write(manual, "test_manual.py")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=workspace.folder, capture_output=True, text=True)
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout


def test_the_exploration_reaches_its_goal(workspace):
    done = workspace.command("explore", "playtests/test_game.gbs.yaml", "--episodes", 20, "--seed", 1, "--jobs", 1)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_lower_jump_fails_the_recording_as_the_tutorial_shows(workspace):
    source, page = workspace.folder / "main.gd", (ROOT / "docs/tutorial.md").read_text()
    source.write_text(source.read_text().replace("JUMP_SPEED = 330", "JUMP_SPEED = 300"))
    (failure,) = gbscript.run(workspace.folder / "playtests/test_play.gbs.yaml", out=workspace.out).diagnostics
    assert failure.message in page
    assert all(script.read_text() in page for script in workspace.folder.glob("playtests/*.yaml"))

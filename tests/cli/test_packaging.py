"""gbscript installed outside the checkout. Its dependencies are borrowed from this environment."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.browser import find_browser
from tests.support.harness import ROOT


def call(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(folder, source):
    """The `gbscript` of a new environment."""
    call(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    call(sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install", "-q", "--no-deps", source)
    next(folder.glob("env/lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = call(folder / "env/bin/python", "-c", "import gbscript.bundle as b; print(b.ROOT)", cwd=folder)
    assert where.startswith(str(folder / "env"))
    (folder / "empty").mkdir()
    return folder / "env/bin/gbscript"


@pytest.mark.realtime
@pytest.mark.long
def test_the_rhythm_task_runs_from_a_wheel_in_an_empty_folder(tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    call(install(tmp_path, next(tmp_path.glob("*.whl"))), "run", "rhythm", cwd=tmp_path / "empty")
    assert json.loads((tmp_path / "empty/results/rhythm/run.json").read_text())["status"] == "passed"


def test_an_install_from_git_has_the_grammar_the_scripts_the_examples_and_the_font_model(tmp_path):
    source = tmp_path / "source"
    for part in ("gbscript", "grammar", "scripts", "examples"):
        shutil.copytree(ROOT / part, source / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "pacman_image.py", ".gitignore"):
        shutil.copy(ROOT / name, source)
    call("git", "init", "-q", source)
    call("git", "add", ".", cwd=source)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "All", cwd=source)
    checked = call(
        install(tmp_path, f"git+file://{source}"), "check", "rhythm", "hedgewars", "pacman", cwd=tmp_path / "empty"
    )
    assert checked.count(": ok") == 3
    call(tmp_path / "env/bin/python", "-c", "from gbscript.vision.ocr import Reader; Reader()", cwd=tmp_path / "empty")


def test_ubuntus_stub_for_the_chromium_snap_is_not_taken_as_a_browser(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name, command, found in [("chromium-browser", "/snap/bin/chromium", False), ("google-chrome", "chrome", True)]:
        (path := tmp_path / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        path.chmod(0o755)
        assert find_browser() == (str(path) if found else None)

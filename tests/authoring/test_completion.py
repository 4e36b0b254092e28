import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from gbscript.cli.app import app


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("in", ["init", "inspect"]),
        ("run --wa", ["--watch"]),
        ("run rh", ["rhythm", "rhyme.gbs.yaml"]),
        ("check hedge", ["hedgewars"]),
        ("init --from rh", ["rhythm"]),
        ("steps ocr_", ["ocr_find", "ocr_read"]),
        ("run some/pa", []),
    ],
)
def test_what_is_offered(workspace, monkeypatch, typed, offered):
    monkeypatch.chdir(workspace.write("", "rhyme.gbs.yaml").parent)
    asked = {"_GBSCRIPT_COMPLETE": "complete_bash", "COMP_WORDS": f"gbscript {typed}"}
    asked["COMP_CWORD"] = str(len(typed.split()))
    assert CliRunner().invoke(app, prog_name="gbscript", env=asked).stdout.split() == offered


def test_bash_completes_with_the_script_that_it_is_given():
    session = """
        eval "$(gbscript --show-completion)"
        COMP_WORDS=(gbscript run rhy) COMP_CWORD=2
        _gbscript_completion gbscript
        echo "${COMPREPLY[@]}"
    """
    environment = os.environ | {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    assert subprocess.check_output(["bash", "-c", session], env=environment, text=True).split() == ["rhythm"]

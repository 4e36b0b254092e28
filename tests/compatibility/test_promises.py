"""What was written against a release, or stored with it, keeps working.

`released.json` and `samples/` come from commit 909f28e, and the samples whose names end in 2 from 389d1c5, with only
the paths in the records changed. Never renew them: add a later release's beside them.
"""

import json
import shutil
from pathlib import Path

import pytest

import gbscript
from gbscript.lanes.steps.calibrate import Calibration
from tests.compatibility.surface import surface
from tests.support.harness import ROOT, SLOW_MACHINE

HERE = Path(__file__).parent
SAMPLES = HERE / "samples"


def test_every_released_step_argument_flag_and_name_still_exists():
    released = json.loads((HERE / "released.json").read_text())
    assert sorted(set(released) - set(surface())) == []


def test_a_script_of_language_1_runs_and_its_record_has_every_field_of_format_1(workspace):
    record = gbscript.run(SAMPLES / "language1.gbs.yaml", out=workspace.out, timeout_scale=SLOW_MACHINE)
    stored = json.loads((SAMPLES / "run1/run.json").read_text())
    assert record.passed, record.diagnostics
    assert (workspace.out / "result.json").read_text() == (SAMPLES / "run1/result.json").read_text()
    assert stored.keys() <= record.data.keys()
    for part in ("steps", "timelines", "programs"):
        for old, new in zip(stored[part], record.data[part], strict=True):
            assert old.keys() <= new.keys()


@pytest.mark.parametrize("name", ["rhythm", "hedgewars", "pacman"])
def test_the_released_tasks_still_check(tmp_path, name):
    shutil.copytree(SAMPLES / "scripts", tmp_path / "scripts")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert gbscript.dry_run(tmp_path / f"scripts/{name}.gbs.yaml")["name"] == name


def test_a_stored_run_gives_a_whole_report(workspace):
    folder = shutil.copytree(SAMPLES / "run1", workspace.out)
    assert workspace.command("report", folder).returncode == 0
    page = (folder / "report.html").read_text()
    assert all(step["name"] in page for step in workspace.record()["steps"])
    assert "typed 007ab" in page and "typed.png" in page


@pytest.mark.parametrize("name", ["eval1", "eval2"])
def test_a_stored_evaluation_gives_its_pages_and_can_be_compared(workspace, name):
    folder = shutil.copytree(SAMPLES / name, workspace.out)
    assert workspace.command("report", folder).returncode == 0
    assert "seed-1/report.html" in (folder / "index.html").read_text()
    assert "0002.png" in (folder / "seed-1/report.html").read_text()
    compared = workspace.command("compare", folder, SAMPLES / "eval1")
    assert compared.returncode == 0 and "reward" in compared.stdout


def test_a_stored_evaluation_is_resumed_unless_its_script_has_changed(workspace):
    folder = shutil.copytree(SAMPLES / "eval2", workspace.out)
    text = (SAMPLES / "environment2.gbs.yaml").read_text()
    arguments = "eval", "env.gbs.yaml", "-n3", "--set=player=random", "--resume", "--out", folder
    workspace.write(text.replace("max_turns: 2", "max_turns: 3"), "env.gbs.yaml")
    assert workspace.command(*arguments).returncode == 2
    workspace.write(text, "env.gbs.yaml")
    assert "resuming after 2 of 3" in workspace.command(*arguments).stdout
    assert [row["reward"] for row in json.loads((folder / "eval.json").read_text())["episodes"]] == [2, 2, 2]


def test_a_stored_suite_gives_its_pages(workspace):
    folder = shutil.copytree(SAMPLES / "suite2", workspace.out)
    assert workspace.command("report", folder).stdout == "out/index.html\n"
    assert "1 passed, 1 failed" in (folder / "index.html").read_text()
    assert "shot.png" in (folder / "b/report.html").read_text()


def test_a_stored_calibration_gives_its_lanes():
    playfield = Calibration.model_validate_json((SAMPLES / "calibration1.json").read_text()).playfield(height=640)
    assert ([lane.x for lane in playfield.lanes], playfield.judge_y) == ([83, 163, 245, 329], 528.5)

"""Baselines of a picture that moves."""

import json

import pytest

from gbscript.authoring.replay import replay_script

GAME = """
import os, time, tkinter

root = tkinter.Tk()
root.title("Slide")
canvas = tkinter.Canvas(root, width=200, height=40, background="blue")
canvas.pack()
box = canvas.create_rectangle(0, 10, 20, 30, fill="white")
for frame in range(-int(os.environ["LATE"]), 100_000):
    canvas.moveto(box, min(frame, int(os.environ["STOP"])) % 180, 10)
    root.update()
    time.sleep(0.02)
"""
SCRIPT = """
clock: virtual
vars: {late: 0, stop: 100000}
steps:
  - launch: {command: "/usr/bin/python3 ${script_dir}/game.py", env: {LATE: "${late}", STOP: "${stop}"}}
  - wait_for_window: Slide
"""
TIMED = SCRIPT + "  - press_at: {at: 100ms, key: a}\n  - assert_screen: {at: 1s, path: baselines/one.png}\n"


@pytest.fixture(autouse=True)
def game(workspace):
    workspace.write(GAME, "game.py")


def test_a_late_build_fails_at_the_instant_and_does_not_pass_by_waiting(workspace):
    assert "there is no baseline" in workspace.fails(TIMED)
    workspace.passes(TIMED, update_baselines=True)
    passed = workspace.passes(TIMED)
    assert "assert_screen: {at: " in replay_script(passed.data)

    printed = workspace.fails(TIMED, variables={"late": 1})
    assert "test.gbs.yaml:7:" in printed and "at 1s the window does not match one.png" in printed
    record = json.loads((workspace.out / "run.json").read_text())
    (check,) = (step for step in record["steps"] if step["name"] == "assert_screen")
    assert [frame["role"] for frame in check["frames"]] == ["expected", "actual", "difference"]
    assert "pixels differ" in workspace.fails(replay_script(record))
    workspace.passes(replay_script(record).replace("LATE: 1", "LATE: 0"))

    waiting = SCRIPT + "  - wait: 1s\n  - assert_screen: {path: baselines/one.png, timeout: 1s}\n"
    assert "with `at`" in workspace.fails(waiting, variables={"late": 20})


def test_without_at_a_picture_has_to_come_to_rest(workspace):
    script = SCRIPT + "  - assert_screen: {path: rest.png, timeout: 1.5s}\n"
    assert "with `at`" in workspace.fails(script, update_baselines=True)
    workspace.passes(script, variables={"stop": 20}, update_baselines=True)
    workspace.passes(script, variables={"stop": 20, "late": 10})


def test_an_included_script_keeps_its_baseline_beside_itself(workspace):
    workspace.write("- assert_screen: {at: 200ms, path: mine.png}", "part/check.gbs.yaml")
    workspace.passes(SCRIPT + "  - include: part/check.gbs.yaml\n", update_baselines=True)
    assert (workspace.folder / "part" / "mine.png").exists()

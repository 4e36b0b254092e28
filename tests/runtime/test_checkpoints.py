"""Returning to an instant of a game, and beginning a game again in a warm world."""

import json

import pytest

import gbscript
from gbscript.errors import Fault
from gbscript.runtime.script_writer import script_text, steps_of
from gbscript.timeline.trace import Input
from tests.faults.scripts import GAME, script

PLAY = "- hold: {key: Right, duration: 300ms}\n- click: [100, 20]\n- press: {key: Right, hold: 200ms}\n- wait: 100ms"


def started(workspace, *plan):
    session = gbscript.Session(workspace.out, clock="virtual", size="320x240")
    session.execute([{"launch": {"command": [*GAME, *plan], "as": "game"}}, "wait_for_window", {"wait": "100ms"}])
    return session


def test_restore_gives_the_frame_time_names_home_and_script(workspace):
    with started(workspace, "s=save") as session:
        session.execute(f"{PLAY}\n- press: s\n- set: {{level: 1}}")
        point, frame, now, text = session.checkpoint(), session.capture(), session.world.now, session.script()
        server = session.world.display
        onward = []
        for _ in range(3):
            session.execute("- press: {key: Right, hold: 500ms}\n- press: s\n- set: {level: 2, more: 1}")
            onward.append(session.capture())
            session.execute("- assert_log: {contains: saves 2, of: game}\n- assert_log: {absent: saves 3}")
            session.restore(point)
            assert (session.capture() == frame).all() and (onward[-1] == onward[0]).all()
            assert (session.world.now, session.names["level"], session.script()) == (now, 1, text)
        assert "more" not in session.names and (onward[0] != frame).any() and session.world.display is server
    assert session.record.passed


def test_restore_undoes_a_crash(workspace):
    with started(workspace, "a=segv") as session:
        point = session.checkpoint()
        with pytest.raises(Fault):
            session.execute("- press: a\n- wait: 1s")
        session.restore(point)
        session.execute(PLAY)
    assert session.record.passed


def test_a_game_that_does_not_repeat_is_not_passed_off_as_restored(workspace):
    with started(workspace, "start=outside") as session:
        point = session.checkpoint()
        with pytest.raises(gbscript.StepFailure, match="does not repeat"):
            session.restore(point)
    assert not session.record.passed


def test_a_checkpoint_needs_the_virtual_clock(workspace):
    with gbscript.Session(workspace.out) as session, pytest.raises(gbscript.InvalidInput, match="virtual clock"):
        session.checkpoint()


def test_a_written_trace_plays_the_same_game_as_a_warm_world_did(workspace):
    top = "clock: {virtual: true, seed: 5}"
    with gbscript.Session(
        workspace.folder / "scratch", path=workspace.write(script("", top=top)), scratch=True
    ) as warm:
        frames, world = [], warm.world
        for seed in (5, 6, 5):
            warm.set_up() if not frames else (warm.reset(seed), warm.set_up())
            origin = world.now
            world.send(Input(origin + 0.1, "key", "Right", True), Input(origin + 0.3, "pointer", "to", (30, 9)))
            world.send(Input(origin + 0.3, "button", "left", True), Input(origin + 0.34, "button", "left", False))
            world.advance(1)
            frames.append(world.observe())
        written = script_text("", {}, [*steps_of(world.trace, origin, world.now)]).removeprefix("steps:\n")
    assert (frames[0] == frames[2]).all() and (frames[0] != frames[1]).any()
    assert written == "  - press_at: {at: 100ms, key: Right, hold: 900ms}\n  - click: {at: 300ms, point: [30, 9]}\n"
    with gbscript.Session(workspace.out, path=workspace.write(script("", written, top))) as cold:
        cold.set_up()
        assert (cold.capture() == frames[0]).all()


def test_a_replay_has_the_set_up_and_meets_the_same_failure(workspace):
    def replayed(text):
        workspace.fails(text)
        result = workspace.command("replay", "out", "--json")
        assert result.returncode == 1
        return workspace.record()["error"], json.loads(result.stdout)["error"]

    never = "clock: virtual\nnever: [{color: '#ff0000'}]"
    for text in (script("a=index", "- wait: 1s\n- press: a\n- wait: 9s"), script("a=red", "- press: a", never)):
        original, again = replayed(text)
        assert original["fault"] == again["fault"]
    original, again = replayed("""
        clock: virtual
        steps:
          - run: [sh, -c, "echo Level 7 > level.txt"]
          - launch: [sh, -c, "cat level.txt; sleep 100"]
          - assert_log: Level 8
    """)
    assert "Level 7" in again["message"] and again["message"] == original["message"]
    assert "${1 > 2} is false" in replayed("steps:\n  - assert: ${1 > 2}")[1]["message"]

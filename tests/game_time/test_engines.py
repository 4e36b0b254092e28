"""Engines and graphics interfaces on game time."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gbscript
from gbscript.game_time.frames import recording_frames
from tests.support.harness import ROOT

GAMES = ROOT / "benchmarks/engine_games"
COUNTER = """
local frames = 0
function love.update() frames = frames + 1 end
function love.keypressed(key)
  print("frames " .. frames .. " rate " .. select(3, love.window.getMode()).refreshrate)
  frames = 0
  love.window.setVSync(tonumber(key))
end
"""
DRAWN_ONCE = """
local frames, canvas = 0, love.graphics.newCanvas()
function love.draw()
  frames = frames + 1
  if frames < 20 then canvas:renderTo(function() love.graphics.clear(0, frames / 20, 0) end) end
  if love.keyboard.isDown("c") then love.graphics.draw(canvas) end
end
"""


def last_frame(out, command, seed, key):
    with gbscript.Session(out, clock="virtual", variables={"seed": seed}, report=False) as session:
        session.execute([{"launch": {"command": command}}, "wait_for_window", {"wait": "200ms"}])
        session.execute([{"hold": {"key": key, "duration": "200ms"}}])
        return session.context.desktop.capture().pixels.copy()


@pytest.mark.long
@pytest.mark.parametrize(
    "command", [["godot3-runner", "--path", f"{GAMES}/godot"], ["love", f"{GAMES}/love"]], ids=["godot", "love"]
)
def test_a_default_project_takes_keys_repeats_and_follows_the_seed(tmp_path, command):
    first = last_frame(tmp_path, command, 1, "Left")
    assert np.array_equal(first, last_frame(tmp_path, command, 1, "Left"))
    assert not np.array_equal(first, last_frame(tmp_path, command, 2, "Left"))
    assert not np.array_equal(first, last_frame(tmp_path, command, 1, "Right"))


def test_swaps_follow_the_refresh_rate_and_the_swap_interval(workspace):
    workspace.write(COUNTER, "main.lua")
    workspace.passes("""
        clock: {virtual: true, fps: 40}
        steps:
          - launch: {command: "love ${script_dir}", log: game.log}
          - wait_for_window
          - press_at: {at: 105ms, key: "1"}
          - press_at: {at: 605ms, key: "2"}
          - press_at: {at: 1105ms, key: "0"}
          - press_at: {at: 1205ms, key: "1"}
    """)
    _, every, every_other, unpaced = map(
        int, re.findall(r"frames (\d+) rate 40", (workspace.out / "game.log").read_text())
    )
    assert (every, every_other) == (20, 10) and unpaced > 50


@pytest.mark.long
def test_vulkan_presents_at_the_refresh_rate(tmp_path):
    with gbscript.Session(tmp_path, clock="virtual", report=False) as session:
        began = session.context.clock.now()
        session.execute([{"launch": "vkcube --c 30 --width 64 --height 64"}, "wait_for_exit"])
        assert session.context.clock.now() - began == pytest.approx(0.5, abs=0.05)


@pytest.mark.long
def test_egl_swaps_at_the_refresh_rate(tmp_path):
    with gbscript.Session(tmp_path, clock="virtual", report=False) as session:
        session.execute([{"launch": {"command": "es2gears_x11", "as": "gears"}}, {"wait": "5100ms"}])
        assert re.search(r"= (59|60)\.\d+ FPS", Path(session.names["gears"]["log"]).read_text())


def test_dropped_draws_leave_the_last_frame_as_it_was(tmp_path):
    with gbscript.Session(tmp_path, clock="virtual", report=False) as session:
        world, frames = session.world, []
        for until in (0, 0.5):
            session.reset(0)
            with world.dropping_draws(until):
                session.execute([{"launch": {"command": ["love", f"{GAMES}/love"]}}, "wait_for_window"])
                for _ in range(2):
                    world.advance(0.25)
                    frames.append(world.observe().copy())
        assert not np.array_equal(frames[0], frames[2]) and np.array_equal(frames[1], frames[3])
        assert not world.missed_draws


def test_restore_draws_a_texture_that_only_a_later_frame_shows(tmp_path):
    (tmp_path / "main.lua").write_text(DRAWN_ONCE)
    with gbscript.Session(tmp_path / "out", clock="virtual", report=False) as session:
        session.execute([{"launch": {"command": ["love", str(tmp_path)]}}, "wait_for_window", {"wait": "500ms"}])
        session.restore(session.checkpoint())
        session.execute("- hold: {key: c, steps: [{wait_for: {color: '#00f200', timeout: 100ms, tolerance: 2}}]}")
    assert session.record.passed


@pytest.mark.parametrize("clock", ["virtual", "real"])
def test_frames_are_recorded_with_the_processor_time_of_each(tmp_path, clock):
    with gbscript.Session(tmp_path, clock=clock, report=False) as session:
        world = session.world
        session.execute([{"launch": {"command": [sys.executable, f"{GAMES}/in_pygame.py", "50"]}}, "wait_for_window"])
        with recording_frames(world.display.desktop.address, world.clock, world.programs) as frames:
            while len(frames) < 10:
                world.advance(0.1)
    assert sum(frame.processor_seconds for frame in frames) > 0
    assert clock == "real" or np.diff([frame.at for frame in frames[1:]]) == pytest.approx(0.02, abs=1e-5)


def test_java_takes_the_same_chance_from_its_clock_in_every_run(workspace):
    source = 'class A { public static void main(String[] a) { new javax.swing.JFrame("A").pack(); '
    source += 'System.out.println("drew " + new java.util.Random().nextLong()); System.exit(0); } }'
    subprocess.run(["javac", workspace.write(source, "A.java")], check=True)
    script = "[launch: 'java -cp ${script_dir} A', assert_log: {regex: 'drew .*', as: drawn}]"
    drawn = [workspace.passes(script, clock="virtual").names["drawn"][0]["text"] for _ in range(3)]
    assert len(set(drawn)) == 1


def test_chromium_gets_the_seed_and_a_warning(workspace):
    workspace.write('#!/bin/sh\necho "$@"', "chromium").chmod(0o755)
    script = "{clock: {virtual: true, seed: 6}, steps: [launch: ./chromium, assert_log: --random-seed=7]}"
    assert "chromium may not repeat exactly" in workspace.passes(script).data["warnings"][0]

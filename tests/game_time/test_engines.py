"""Engines and graphics interfaces on game time."""

import re
from pathlib import Path

import numpy as np
import pytest

import gbscript
from tests.support.harness import ROOT

GAMES = ROOT / "benchmarks/engine_games"
COUNTER = """
local frames = 0
function love.update() frames = frames + 1 end
function love.keypressed(key)
  print("frames " .. frames)
  io.stdout:flush()
  frames = 0
  love.window.setVSync(tonumber(key))
end
"""
DRAWN_ONCE = """
local frames, canvas = 0, love.graphics.newCanvas()
function love.draw()
  frames = frames + 1
  if frames < 20 then canvas:renderTo(function() love.graphics.clear(0, frames / 20, 0) end) end
  love.graphics.draw(canvas)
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
        clock: virtual
        steps:
          - launch: {command: "love ${script_dir}", log: game.log}
          - wait_for_window
          - press_at: {at: 105ms, key: "1"}
          - press_at: {at: 605ms, key: "2"}
          - press_at: {at: 1105ms, key: "0"}
          - press_at: {at: 1205ms, key: "1"}
    """)
    _, every, every_other, unpaced = map(int, re.findall(r"frames (\d+)", (workspace.out / "game.log").read_text()))
    assert (every, every_other) == (30, 15) and unpaced > 50


@pytest.mark.long
def test_vulkan_presents_at_the_refresh_rate(tmp_path):
    with gbscript.Session(tmp_path, clock="virtual", report=False) as session:
        began = session.context.clock.now()
        session.execute([{"launch": "vkcube --c 30 --width 64 --height 64"}, "wait_for_exit"])
        assert session.context.clock.now() - began == pytest.approx(0.5, abs=0.05)


@pytest.mark.long
def test_egl_swaps_at_the_refresh_rate(tmp_path):
    with gbscript.Session(tmp_path, clock="virtual", report=False) as session:
        session.execute([{"launch": {"command": "stdbuf -oL es2gears_x11", "as": "gears"}}, {"wait": "5100ms"}])
        assert re.search(r"= (59|60)\.\d+ FPS", Path(session.names["gears"]["log"]).read_text())


@pytest.mark.parametrize("drawn_once", [False, pytest.param(True, marks=pytest.mark.long)])
def test_dropped_draws_leave_the_last_frame_as_it_was_or_are_reported(tmp_path, drawn_once):
    (tmp_path / "main.lua").write_text(DRAWN_ONCE if drawn_once else (GAMES / "love/main.lua").read_text())

    def play(dropping):
        with gbscript.Session(tmp_path / "out", clock="virtual", report=False) as session:
            clock, frames = session.context.clock, []
            with clock.dropping_draws(clock.now() + dropping):
                session.execute([{"launch": {"command": ["love", str(tmp_path)]}}, "wait_for_window"])
                for _ in range(2):
                    clock.sleep(0.25)
                    frames.append(session.context.desktop.capture().pixels.copy())
            return frames, clock.missed_draws

    (drawn, _), (dropped, missed) = play(0), play(0.5)
    assert [np.array_equal(*pair) for pair in zip(drawn, dropped, strict=True)] == [False, not drawn_once]
    assert missed == drawn_once

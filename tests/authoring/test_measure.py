"""`measure`: a slow build and a leaking one fail their budgets."""

import pytest

GAME = """
import os, pygame

pygame.display.init()
screen, clock, kept = pygame.display.set_mode((100, 100)), pygame.time.Clock(), []
for frame in range(100_000):
    pygame.event.pump()
    sum(range(int(os.environ["WORK"])))
    kept.append(b"x" * int(os.environ["LEAK"]))
    if frame < int(os.environ["FRAMES"]):
        screen.fill((frame % 256, 0, 0))
        pygame.display.flip()
    clock.tick(50)
"""
SCRIPT = """
clock: virtual
vars: {work: 0, leak: 0, frames: 100000}
steps:
  - launch: {command: "${python} ${script_dir}/game.py", env: {WORK: "${work}", LEAK: "${leak}", FRAMES: "${frames}"}}
  - wait_for_window
  - wait: 200ms
  - measure: {as: play, steps: [{wait: 1s}]}
"""


@pytest.fixture(autouse=True)
def game(workspace):
    workspace.write(GAME, "game.py")


def test_work_and_a_leak_show_on_the_virtual_clock_and_in_the_report(workspace):
    plain = workspace.passes(SCRIPT).names["play"]
    assert (plain["frames"], plain["fps"]) == (50, 50)
    assert plain["memory_mb"]["end"] - plain["memory_mb"]["start"] < 5
    heavy = workspace.passes(SCRIPT, variables={"work": 500_000, "leak": 500_000}).names["play"]
    assert heavy["frames"] == 50
    assert heavy["frame_ms"]["max"] >= heavy["frame_ms"]["p99"] >= heavy["frame_ms"]["median"]
    assert heavy["frame_ms"]["median"] > 3 * plain["frame_ms"]["median"]
    assert 20 < heavy["memory_mb"]["peak"] - heavy["memory_mb"]["start"] < 30


def test_a_game_that_draws_nothing_passes_no_budget(workspace):
    record = workspace.run(SCRIPT + "  - assert: ${play.frame_ms.p99 < 1000}\n", variables={"frames": 1})
    assert not record.passed and record.names["play"]["frames"] == 0


@pytest.mark.realtime
def test_on_the_real_clock_a_stall_at_the_end_counts(workspace):
    script = SCRIPT.replace("  - wait: 200ms\n", "").replace("{wait: 1s}", "{wait_until_still: 1s}")
    play = workspace.passes(script, variables={"frames": 50}, clock="real").names["play"]
    assert play["frame_ms"]["max"] > 900 and 15 < play["frame_ms"]["median"] < 200

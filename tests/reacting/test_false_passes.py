"""Games that are broken in a way that a careless wait would take for success."""

import sys

import pytest
from PIL import Image

from tests.reacting.stage import GROUND, picture

RED, GREEN = ("red", 40, 40, 30, 30), ("#00ff00", 200, 100, 20, 10)
HANGS_IN_THE_DARK = """
import time, pygame
pygame.display.init()
screen = pygame.display.set_mode((200, 100))
screen.fill("red", (10, 10, 20, 20))
while pygame.event.wait(20).type != pygame.KEYDOWN:
    pygame.display.flip()
screen.fill("black"), pygame.display.flip(), time.sleep(1000)
"""


def test_a_window_that_goes_blank_in_another_colour_shows_nothing_to_be_gone(stage):
    stage.play(picture(RED), "input", Image.new("RGB", (400, 300)), "input", picture())
    stage.run('- wait_for: {color: "#ff0000"}\n- press: a\n- wait_for: {color: "#000000"}')
    assert "gone blank" in stage.fails('- wait_for: {color: "#ff0000", gone: true, timeout: 100ms}')
    stage.run(f'- press: a\n- wait_for: {{color: "{GROUND}"}}\n- wait_for: {{color: "#ff0000", gone: true}}')


def test_nothing_is_gone_from_the_blank_window_of_a_game_that_hangs(workspace):
    workspace.write(HANGS_IN_THE_DARK, "game.py")
    assert "not reading its events" in workspace.fails(f"""
        - launch: {sys.executable} ${{script_dir}}/game.py
        - wait_for_window: {{timeout: 60s}}
        - wait_for: {{color: "#ff0000", timeout: 60s}}
        - press: a
        - wait_for: {{color: "#ff0000", gone: true, timeout: 200ms}}
    """)


def test_a_text_that_is_gone_without_having_been_seen_gets_a_warning(stage):
    stage.play(picture(("Loading", 140, 140), RED), "input", picture(RED))
    stage.run("""
        - wait_for: {text: Loading}
        - press: a
        - wait_for: {text: LOADING, gone: true}
        - wait_for: {text: Game Over, gone: true}
    """)
    warnings = [text for text in stage.session.context.evidence.recorder.data["warnings"] if "never seen" in text]
    assert len(warnings) == 1 and "'Game Over'" in warnings[0]


def test_a_watch_sees_what_came_during_its_last_timeline(stage):
    stage.play(picture(GREEN), "input", picture(RED))
    assert "an error shows" in stage.fails("""
        - watch:
            when: {color: "#ff0000"}
            do: [{assert: {that: false, message: an error shows}}]
            steps:
              - start_clock: {max_skipped: 0, offset: 200ms}
              - press_at: {at: 0ms, key: a}
              - wait: {at: 0ms, duration: 1s}
    """)


@pytest.mark.parametrize("check", ["absent: ERROR", "regex: ERROR, absent: true"])
def test_a_program_that_quits_has_not_been_watched_for_the_whole_time(workspace, check):
    printed = workspace.fails(f"- launch: sleep 0.1\n- assert_log: {{{check}, timeout: 30s}}")
    assert "sleep exited with status 0 while waiting for 30s to pass without" in printed


def test_the_log_of_a_program_whose_exit_was_awaited_is_whole(workspace):
    workspace.passes("- launch: echo fine\n- wait_for_exit\n- assert_log: {absent: ERROR, timeout: 30s}")

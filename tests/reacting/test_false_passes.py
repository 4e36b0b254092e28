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


APPENDS = """
    vars: {result: VICTORY, arrow: ">>"}
    steps:
      - launch: [sh, -c, 'printf "started\\n%s\\n" ${result} ${arrow} game.log; echo written; sleep 99']
      - assert_log: written
      - assert_log: {path: game.log, contains: VICTORY, timeout: 0s, as: found}
"""


def test_what_a_log_held_at_launch_does_not_match(workspace):
    workspace.passes(APPENDS)
    assert "first 16 bytes are from before sh was launched" in workspace.fails(APPENDS, variables={"result": "DEFEAT"})
    assert [match["number"] for match in workspace.passes(APPENDS).names["found"]] == [6]


def test_a_log_that_is_written_anew_with_the_same_beginning_matches(workspace):
    workspace.passes(APPENDS)
    workspace.passes(APPENDS, variables={"arrow": ">"})
    workspace.passes(APPENDS, variables={"arrow": ">", "result": "VICTORY more"})


def test_an_error_in_the_old_text_of_a_log_does_not_count(workspace):
    workspace.passes("""
        - run: [sh, -c, 'echo ERROR > game.log']
        - launch: [sh, -c, 'echo fine >> game.log; sleep 99']
        - assert_log: {path: game.log, contains: fine, fail_on: ERROR}
    """)


WITH_A_DIALOG = """
    steps:
      - launch: [sh, -c, '$PROBE Game & $PROBE Fatal --colour ff0000 --box 60 70 90 40 > second.log; wait']
      - assert_log: {path: second.log, contains: mapped, timeout: 60s}
      - wait_for_window: {title: Game, timeout: 60s}
      - press: a
"""


@pytest.mark.parametrize("ending", ["stop", "wait: 0s"])
def test_a_window_that_nothing_asked_for_is_named_with_its_picture(workspace, ending):
    (warning,) = workspace.passes(f"{WITH_A_DIALOG}      - {ending}").data["warnings"]
    assert warning.startswith("the window 'Fatal' is open, and no step asked for it")
    assert Image.open(workspace.out / warning.split()[-1]).getcolors() == [(90 * 40, (255, 0, 0))]


def test_a_window_that_a_step_has_found_is_not_named(workspace):
    assert workspace.passes(f"{WITH_A_DIALOG}      - wait_for: {{window: Fatal}}").data["warnings"] == []


def test_never_fails_on_a_window_beside_the_game(workspace):
    assert "'Fatal' is there" in workspace.fails(f"    never: [{{window: Fatal}}]{WITH_A_DIALOG}")

"""Keys and the pointer, as a real window gets them."""

import pytest

from tests.support.harness import probe_events

OPEN = """
  - launch: {command: $PROBE %s, log: probe.log}
  - wait_for_window: Probe
"""
CLOSE = """
  - press: z
  - assert_log: {regex: '"key_up".*"z"'}
"""
SHIFT, CONTROL, RETURN = hex(0xFFE1), hex(0xFFE3), hex(0xFF0D)


def received(workspace, steps, head="", probe=""):
    workspace.passes(f"{head}\nsteps:{OPEN % probe}{steps}{CLOSE}")
    return probe_events(workspace.out / "probe.log")[:-2]


def keys(events):
    return [("+" if event["action"] == "key_down" else "-") + event["key"] for event in events]


def pointer(events):
    return [(event["action"], event["detail"], event["x"], event["y"]) for event in events]


def test_keys_chords_and_holds(workspace):
    steps = """
  - press: ENTER
  - press: Ctrl+S
  - hold:
      key: shift
      steps:
        - type: A
        - press: b
    """
    events = received(workspace, steps)
    assert keys(events) == [
        f"+{RETURN}", f"-{RETURN}", f"+{CONTROL}", "+s", "-s", f"-{CONTROL}",
        f"+{SHIFT}", "+a", "-a", "+b", "-b", f"-{SHIFT}",
    ]  # fmt: skip


def test_a_hold_ends_when_its_steps_fail(workspace):
    steps = """
  - set: {first: true}
  - retry:
      - hold: {key: a, steps: [{set: {fail: "${first}", first: false}}, {assert: "${not fail}"}]}
    """
    assert keys(received(workspace, steps)) == ["+a", "-a", "+a", "-a"]


@pytest.mark.parametrize("manager", ["none", "openbox"])
def test_points_are_relative_to_the_content(workspace, manager):
    steps = """
  - click: [0, 0]
  - click: {button: right, count: 2}
  - scroll: {direction: up, point: [5, 6]}
  - drag: {from: [10, 10], to: [12, 14], duration: 20ms}
  - move: {at: 10ms, point: [299, 199]}
    """
    assert pointer(received(workspace, steps, f"display: {{window_manager: {manager}}}")) == [
        ("move", 0, 0, 0), ("button_down", 1, 0, 0), ("button_up", 1, 0, 0),
        *[("button_down", 3, 0, 0), ("button_up", 3, 0, 0)] * 2,
        ("move", 0, 5, 6), ("button_down", 4, 5, 6), ("button_up", 4, 5, 6),
        ("move", 0, 10, 10), ("button_down", 1, 10, 10), ("move", 0, 11, 12),
        ("move", 0, 12, 14), ("button_up", 1, 12, 14),
        ("move", 0, 299, 199),
    ]  # fmt: skip


def test_the_current_window_gets_the_keys_wherever_the_pointer_is(workspace):
    workspace.passes("""
        - launch: {command: $PROBE Other --box 400 300 400 200, log: other.log}
        - launch: {command: $PROBE Doomed, as: doomed}
        - wait_for_window: Other
        - move: [10, 10]
        - wait_for_window: Doomed
        - stop: doomed
        - launch: {command: $PROBE 'Café ♪', log: cafe.log}
        - wait_for_window: Café ♪
        - press: a
        - assert_log: key_up
    """)
    assert keys(probe_events(workspace.out / "cafe.log")) == ["+a", "-a"]
    assert [event["action"] for event in probe_events(workspace.out / "other.log")] == ["move"]


def test_a_window_that_is_replaced_is_found_and_focused_again(workspace):
    steps = """
  - press: r
  - assert_log: {regex: '(?s)mapped.*mapped'}
  - press: a
    """
    assert keys(received(workspace, steps, probe="--reopen-on r"))[-2:] == ["+a", "-a"]


def test_caps_lock_does_not_change_typed_text(workspace):
    workspace.passes("""
        - launch: xterm -e sh -c 'cat > typed.txt'
        - wait_for_window
        - press: capslock
        - type: "aB1\\n"
        - assert_log: {path: typed.txt, regex: '\\n'}
    """)
    assert (workspace.out / "typed.txt").read_text() == "aB1\n"


@pytest.mark.realtime
def test_a_game_that_polls_at_30_fps_sees_each_default_press(workspace):
    workspace.write(
        """
        import pygame, time
        pygame.display.init()
        pygame.display.set_mode((100, 100))
        was, due = False, time.monotonic()
        print("ready")
        while True:
            pygame.event.pump()
            now = pygame.key.get_pressed()[pygame.K_a]
            if now and not was:
                print("seen")
            was, due = now, due + 1 / 30
            time.sleep(max(0, due - time.monotonic()))
        """,
        "game.py",
    )
    workspace.passes("""
        - launch: ${python} ${script_dir}/game.py
        - wait_for_window
        - assert_log: ready
        - repeat:
            times: 5
            steps:
              - retry:  # the machine may stall the game for a frame
                  - press: a
                  - assert_log: {contains: seen, new: true, timeout: 250ms}
    """)
    assert sum(step["status"] == "failed" for step in workspace.record()["steps"]) <= 1


def test_a_point_off_the_screen_is_refused_by_name(workspace):
    assert "the point [5000, 5] is off the 1280x720 screen" in workspace.fails("- click: [5000, 5]")


def test_acting_on_the_window_of_a_crashed_program_names_the_crash(workspace):
    steps = OPEN % "--quit-on q --code 7" + "  - press: q\n  - repeat: {times: 1000, steps: [{press: a}]}"
    assert "'Probe' has closed: probe.py exited with status 7" in workspace.fails(steps, timeout_scale=4)

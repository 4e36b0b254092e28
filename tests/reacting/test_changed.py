"""The target `changed`, and the frame that a wait saves."""

from PIL import Image

from tests.reacting.stage import picture

RED, GREEN = ("red", 40, 40, 30, 30), ("#00ff00", 200, 100, 20, 10)


def test_a_change_that_came_before_the_wait_began_is_found_with_its_box(stage):
    stage.play(picture(RED), "input", picture(RED, GREEN))
    found = stage.run("""
        - wait_for: {color: "#ff0000"}
        - press: a
        - wait_for: {color: "#00ff00"}
        - wait_for: {changed: true, timeout: 0s, as: found}
    """)["found"]
    assert (found["box"], found["area"]) == ([200, 100, 20, 10], 200)
    assert "is the same" in stage.fails("- wait_for: {changed: true, region: [0, 0, 100, 100], timeout: 0s}")
    assert "200 pixels have changed" in stage.fails("- wait_for: {changed: true, min_area: 201, timeout: 0s}")
    assert "is the same" in stage.fails("- press: a\n- wait_for: {changed: true, timeout: 50ms}")


def test_a_timeline_is_one_input(stage):
    stage.play(picture(RED), "input", picture(RED, GREEN))
    stage.run("""
        - wait_for: {color: "#ff0000"}
        - press_at: {at: 100ms, key: a}
        - wait: {at: 100ms, duration: 400ms}
        - wait_for: {changed: true}
    """)


def test_the_input_of_a_watch_is_not_the_last_input(stage):
    stage.play(picture(RED), "input", picture(RED, GREEN), "input", picture(RED))
    assert "is the same" in stage.fails("""
        - wait_for: {color: "#ff0000"}
        - press: a
        - watch:
            when: {color: "#00ff00"}
            do: [{press: b}]
            steps: [{wait_for: {log: up b}}]
        - wait_for: {color: "#00ff00", gone: true}
        - wait_for: {changed: true, timeout: 0s}
    """)


def test_changed_needs_an_earlier_input(workspace):
    assert "send some input" in workspace.fails("- launch: $PROBE\n- wait_for_window\n- wait_for: {changed: true}", 2)


def test_a_wait_in_a_region_saves_the_whole_frame(stage):
    stage.play(picture(RED))
    stage.run('- wait_for: {color: "#ff0000", region: [30, 30, 50, 50], save: held.png}')
    stage.session.context.flush()
    assert Image.open(stage.folder / "out/held.png").tobytes() == picture(RED).tobytes()

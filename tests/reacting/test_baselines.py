"""assert_screen and --update-baselines."""

import numpy as np
import pytest
from PIL import Image

import gbscript
from tests.reacting.stage import picture


def menu(score="Score 1380", label="Options", button=100, clock="12:00"):
    return picture((score, 20, 20), (label, 20, 70), ("#3060c0", button, 200, 90, 30), (clock, 320, 10))


def test_the_step_waits_for_the_picture_and_ignores_what_is_masked(stage):
    stage.save("menu.png", menu())
    stage.save("button.png", menu().crop((90, 190, 200, 240)))
    stage.play(picture(), 0.1, menu(clock="12:01"))
    stage.run("""
        - assert_screen: {path: $DIR/menu.png, mask: [[310, 0, 90, 40]]}
        - assert_screen: {path: $DIR/button.png, region: [90, 190, 110, 50]}
        - assert_screen: {path: $DIR/menu.png, tolerance: 0.01}
    """)
    whole = "- assert_screen: {path: $DIR/menu.png, mask: [0, 0, 400, 300]}"
    assert "nothing would be compared" in stage.fails(whole, gbscript.ScriptError)
    assert "is 110x50, and the window is 400x300" in stage.fails(
        "- assert_screen: {path: $DIR/button.png, timeout: 0s}"
    )


@pytest.mark.parametrize("change", [{"score": "Score 1330"}, {"label": ""}, {"button": 103}], ids=str)
def test_a_small_change_fails_with_three_pictures(stage, change):
    stage.save("menu.png", menu())
    stage.play(menu(**change))
    assert "pixels differ, in [" in stage.fails("- assert_screen: {path: $DIR/menu.png, tolerance: 8, timeout: 50ms}")
    expected, actual, difference = frames = stage.entry("assert_screen")["frames"]
    assert [frame["role"] for frame in frames] == ["expected", "actual", "difference"]
    assert np.array_equal(stage.evidence(expected), menu())
    assert np.array_equal(stage.evidence(actual), menu(**change))
    highlighted = (np.asarray(stage.evidence(difference)) == (255, 0, 80)).all(axis=2)
    assert np.array_equal(highlighted, (np.abs(np.asarray(menu(), int) - np.asarray(menu(**change))) > 8).any(axis=2))


def test_a_missing_baseline_fails_and_keeps_a_candidate(stage):
    stage.play(menu())
    assert "--update-baselines" in stage.fails("- assert_screen: $DIR/baselines/new.png")
    assert np.array_equal(stage.evidence({"path": "candidates/baselines/new.png"}), menu())
    assert not (stage.folder / "baselines").exists()


def test_a_picture_that_never_rests_is_not_made_a_baseline(stage, monkeypatch):
    monkeypatch.setattr(stage.session.context, "update_baselines", True)
    stage.play(*[item for n in range(40) for item in (menu(clock=str(n)), 0.03)], menu())
    assert "was not written" in stage.fails("- assert_screen: {path: $DIR/moving.png, timeout: 550ms}")
    assert not (stage.folder / "moving.png").exists()


def test_only_the_flag_writes_baselines_also_in_a_suite(workspace):
    script = """
        - launch: xlogo -geometry 60x60
        - wait_for_window: {class: xlogo, timeout: 60s}
        - assert_screen: {path: baselines/%s.png, timeout: 1.5s}
    """
    for name in ("missing", "stale"):
        workspace.write(script % name, f"suite/{name}.gbs.yaml")
    baselines = workspace.folder / "suite" / "baselines"
    baselines.mkdir()
    Image.new("RGB", (60, 60)).save(baselines / "stale.png")
    result = workspace.command("run", "suite", "--update-baselines", "-j", 2)
    assert result.returncode == 0, result.stdout + result.stderr
    assert np.array_equal(Image.open(baselines / "missing.png"), Image.open(baselines / "stale.png"))
    assert gbscript.run(workspace.folder / "suite" / "stale.gbs.yaml", out=workspace.out).passed


@pytest.mark.parametrize("first_is_there", [False, True])
def test_two_pictures_cannot_be_written_to_one_path(stage, monkeypatch, first_is_there):
    monkeypatch.setattr(stage.session.context, "update_baselines", True)
    name = f"shared-{first_is_there}.png"
    if first_is_there:
        stage.save(name, menu())
    stage.play(menu())
    stage.run(f"- assert_screen: $DIR/{name}\n" * 2)
    stage.play(menu(label="Other"))
    assert "needs a different picture" in stage.fails(f"- assert_screen: {{path: $DIR/{name}, timeout: 1.5s}}")
    assert np.array_equal(Image.open(stage.folder / name), menu())


def test_two_scripts_of_a_suite_cannot_write_two_pictures_to_one_path(workspace):
    script = """
        - launch: xlogo -geometry 60x60 -fg %s
        - wait_for_window: {class: xlogo, timeout: 60s}
        - assert_screen: {path: logo.png, timeout: 1.5s}
    """
    for colour in ("red", "blue"):
        workspace.write(script % colour, f"suite/{colour}.gbs.yaml")
    result = workspace.command("run", "suite", "--update-baselines", "-j", 2)
    assert (result.returncode, "needs a different picture" in result.stderr) == (1, True), result.stderr

"""`gbscript record FILE -- COMMAND`: a person plays in the viewer, and the script plays the same game again."""

import json
import shutil
import sys

import pytest

import gbscript
from gbscript.authoring.starting import launch_step
from tests.authoring.hands import random_play, recording_game
from tests.support.harness import eventually

GAME = """
import random, pygame

pygame.display.init()
screen, clock, frame = pygame.display.set_mode((300, 200)), pygame.time.Clock(), 0
while True:
    frame += 1
    for event in pygame.event.get():
        facts = {name: event.dict[name] for name in ("key", "pos", "rel", "button", "y") if name in event.dict}
        if "Key" in (kind := pygame.event.event_name(event.type)) or "Mouse" in kind:
            print(frame, kind, facts, flush=True)
        if event.type == pygame.KEYDOWN:
            if event.key == pygame.K_g:
                pygame.event.set_grab(True)
                pygame.mouse.set_visible(False)
                print("grabbed", flush=True)
            if event.key == pygame.K_n:
                pygame.display.quit()
                pygame.time.wait(500)
                pygame.display.init()
                screen = pygame.display.set_mode((200, 100))
            if event.key == pygame.K_q:
                raise SystemExit
            assert event.key != pygame.K_x, "boom"
    screen.fill((frame % 256, random.randrange(256), 0))
    screen.fill("white", (*pygame.mouse.get_pos(), 5, 5))
    pygame.display.flip()
    clock.tick(60)
"""
COMMAND = "--", sys.executable, "game.py"


@pytest.fixture(autouse=True)
def game(workspace):
    workspace.write(GAME, "game.py")


def log_of(results):
    return "".join(log.read_text() for log in results.glob("logs/*.log"))


def heard(workspace, text):
    eventually(lambda: text in log_of(workspace.folder / "results/play"))


def plays_the_same(workspace, folder=None):
    record = gbscript.run((folder or workspace.folder) / "tests/play.gbs.yaml", out=workspace.out)
    assert record.passed, "\n".join(diagnostic.render() for diagnostic in record.diagnostics)
    assert log_of(workspace.out) == log_of(workspace.folder / "results/play")
    return [step["name"] for step in record.steps]


def test_every_input_comes_in_the_same_frame_again_in_a_moved_project(workspace, hands, tmp_path_factory):
    mine = workspace.write("mine", "tests/baselines/play-1.png")
    with recording_game(workspace, hands, "--", sys.executable, workspace.folder / "game.py") as recorder:
        hands.play(*random_play(1, 60, pauses=(0.0, 0.01)), "+F12", "-F12", "+Shift_R", "+z")
        heard(workspace, "'key': 122")
    assert recorder.returncode == 0, recorder.printed
    text = (workspace.folder / "tests/play.gbs.yaml").read_text()
    assert str(workspace.folder) not in text and "F12" not in text and mine.read_text() == "mine"
    assert all(f"{step}: {{at" in text for step in ("press_at", "click", "move", "scroll"))
    moved = shutil.copytree(workspace.folder, tmp_path_factory.mktemp("moved") / "project")
    (workspace.folder / "game.py").unlink()
    assert plays_the_same(workspace, moved).count("assert_screen") == 2


def test_a_game_that_takes_the_pointer_gets_distances_and_may_quit(workspace, hands):
    with recording_game(workspace, hands, *COMMAND) as recorder:
        hands.play((100, 100), "+g", "-g")
        heard(workspace, "grabbed")
        eventually(lambda: hands.play([-40, 3], 0.02) or log_of(workspace.folder / "results/play").count("(-") > 12)
        hands.play("+q", "-q")
        assert recorder.wait(60) == 0
    assert "by: [-" in (workspace.folder / "tests/play.gbs.yaml").read_text()
    assert plays_the_same(workspace)[-2:] == ["assert_screen", "wait_for_exit"]


@pytest.mark.long
def test_the_play_goes_on_in_a_new_window(workspace, hands):
    with recording_game(workspace, hands, *COMMAND):
        hands.play("+n", "-n")
        eventually(lambda: any(window.box.w == 200 for window in hands.windows.visible()))
        hands.turn_to(hands.windows.visible()[0].title)
        hands.play("+z", "-z")
        heard(workspace, "KeyUp {'key': 122")
    assert plays_the_same(workspace).count("wait_for_window") == 2
    folders = workspace.out, workspace.folder / "results/play"
    played, recorded = (json.loads((folder / "run.json").read_text())["replay"]["actions"] for folder in folders)
    assert [action["at_ms"] for action in played[: len(recorded)]] == [action["at_ms"] for action in recorded]


def test_a_crash_leaves_a_script_that_fails_in_the_same_way(workspace, hands):
    with recording_game(workspace, hands, *COMMAND) as recorder:
        hands.play("+a", "+b", "-b", "+x", "-x", "-a")
        assert recorder.wait(60) == 1
    assert "boom" in recorder.printed and "gbscript shrink results/play" in recorder.printed
    script = workspace.folder / "tests/play.gbs.yaml"
    assert "AssertionError" in gbscript.run(script, out=workspace.out).data["error"]["fault"]["signature"]
    workspace.write(GAME.replace("assert event", "event"), "game.py")
    assert gbscript.run(script, out=workspace.out).passed


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [(("--size", "100x100", *COMMAND), 2, "--size 300x200"), (("--", "no-such-game"), 3, "no-such-game")],
)
def test_a_game_that_cannot_be_shown_leaves_no_script(workspace, users_display, arguments, code, words):
    refused = workspace.command("record", "play.gbs.yaml", *arguments, env=users_display[0].environment)
    assert refused.returncode == code and words in refused.stderr
    assert not (workspace.folder / "play.gbs.yaml").exists()


def test_paths_near_the_script_are_relative_and_other_words_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["./run", f"--path={tmp_path}", f"{tmp_path}/tests/a b", "/usr/share", "/", "${x}"]
    words = ["${script_dir}/../run", "--path=${script_dir}/..", "${script_dir}/a b", "/usr/share", "/", "$${x}"]
    assert launch_step(command, tmp_path / "tests/a.gbs.yaml")[1] == {"command": words, "cwd": "${script_dir}/.."}

"""Pacman in its real window, by `run`, `eval`, Gymnasium and verifiers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gbscript.agents.gymnasium import ScriptEnv
from tests.agents.endpoint import Endpoint, completion, decoded, frames_in, refusal
from tests.agents.episodes import PACMAN, expected, frames, transcript

HEADLESS = {"SDL_VIDEODRIVER": "dummy", "GBSCRIPT_TIMEOUT_SCALE": "4"}
SEED, MAX_TURNS = 2, 6
MOVES = ["left", "left", "left", "up", "down", "left"]


def test_run_plays_a_whole_game_and_leaves_frames_a_transcript_and_a_replay(workspace):
    assert workspace.command("run", PACMAN, "--out", "out", env=HEADLESS).returncode == 0
    folder = workspace.out / "screenshots/seed-0"
    lines = transcript(folder)
    shown, game = expected(0, [line["action"] for line in lines[1:]])
    assert game.state == "won"
    assert np.array_equal(frames(folder), shown)
    assert lines[-1]["reward"] == pytest.approx(1.2 + 0.4 * game.score / 1020)
    with Image.open(folder / "replay.gif") as replay:
        assert replay.n_frames == len(lines)
        replay.seek(replay.n_frames - 1)
        assert np.abs(np.asarray(replay.convert("RGB"), int) - shown[-1]).mean() < 2


def assert_is_the_listed_game(seen, reward):
    shown, game = expected(SEED, MOVES)
    assert np.array_equal(seen, shown)
    assert (game.state, game.score) == ("playing", 50)
    assert reward == pytest.approx(0.4 * 50 / 1020 + 0.1 + 0.1)


def by_run(workspace):
    settings = [f"--set=seed={SEED}", f"--set=max_turns={MAX_TURNS}", f"--set=player=[{', '.join(MOVES)}]"]
    record = json.loads(workspace.command("run", PACMAN, "--out=out", "--json", *settings, env=HEADLESS).stdout)
    return frames(workspace.out / f"screenshots/seed-{SEED}"), record["steps"][-1]["result"]["reward"]


def reciting(number):
    return completion(f"<action>{MOVES[number]}</action>")


def by_eval(workspace):
    with Endpoint(reciting) as endpoint:
        arguments = ["-n1", f"--seed={SEED}", f"--set=max_turns={MAX_TURNS}", "--model=m", "--base-url", endpoint.url]
        done = workspace.command("eval", PACMAN, "--out=out", "--json", *arguments, env=HEADLESS)
    saved = frames(workspace.out / f"seed-{SEED}/screenshots/seed-{SEED}")
    assert np.array_equal([decoded(frames_in(request)[-1]) for request in endpoint.requests], saved[:-1])
    return saved, json.loads(done.stdout)["episodes"][0]["reward"]


def by_gymnasium(_workspace):
    with ScriptEnv(PACMAN, max_turns=MAX_TURNS) as env:
        first, _ = env.reset(seed=SEED)
        steps = [env.step(env.actions.index(move)) for move in MOVES]
    assert [step[2:4] for step in steps] == [(False, False)] * (MAX_TURNS - 1) + [(False, True)]
    return [first, *(step[0] for step in steps)], sum(step[1] for step in steps)


@pytest.mark.parametrize("way", [by_run, by_eval, by_gymnasium])
def test_one_seed_and_one_list_of_actions_give_the_same_frames_and_reward(way, workspace, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert_is_the_listed_game(*way(workspace))


@pytest.mark.long
def test_vf_eval_gives_that_game_too_survives_bad_replies_and_reports_the_four_metrics(workspace):
    """It is slow to start, so one call does all: the listed moves on one seed, play from pixels on the next."""
    pytest.importorskip("verifiers")
    listed_start = expected(SEED, [])[0][0]
    assert not np.array_equal(listed_start, expected(SEED + 1, [])[0][0])
    bad_replies = {1: completion(None), 2: completion("<action>left</action> or", "length")}

    def answer(number):
        first, *later = frames_in(endpoint.requests[number])
        return reciting(len(later)) if np.array_equal(decoded(first), listed_start) else bad_replies.get(len(later))

    settings = json.dumps({"seed": SEED, "num_examples": 2, "max_turns": MAX_TURNS, "max_displays": 3})
    environment = workspace.environment | HEADLESS | {"TEST_KEY": "sk-test-0123456789", "HF_HUB_OFFLINE": "1"}
    with Endpoint(answer) as endpoint:
        command = [Path(sys.executable).with_name("vf-eval"), "pacman-image", "-b", endpoint.url, "-k", "TEST_KEY"]
        command += ["-m", "pixels", "-n2", "-r2", "-t1024", "-T0.7", "-a", settings, "--disable-tui"]
        done = subprocess.run(command, cwd=workspace.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]

    folders = sorted((workspace.folder / "screenshots").iterdir())
    assert [folder.name for folder in folders] == ["seed-2", "seed-2.2", "seed-3", "seed-3.2"]
    ends = [transcript(folder)[-1] for folder in folders]
    assert_is_the_listed_game(frames(folders[0]), ends[0]["reward"])
    moves = [line["action"] for line in transcript(folders[2])[1:]]
    assert [move is None for move in moves] == [False, True, True, False, False, False]
    sent = {frames_in(request)[-1] for request in endpoint.requests}
    shown = [*expected(SEED, MOVES[:-1])[0], *expected(SEED + 1, moves[:-1])[0]]
    assert {decoded(frame).tobytes() for frame in sent} == {frame.tobytes() for frame in shown}
    means = {name: float(mean) for name, mean in re.findall(r"^(\w+): avg - ([\d.]+)", done.stdout, re.MULTILINE)}
    for name in "reward", "format_reward", "score_normalized", "win":
        assert means[name] == pytest.approx(np.mean([(end | end["metrics"])[name] for end in ends]), abs=1e-3)


@pytest.mark.long
def test_load_environment_plays_no_fragment_of_a_reply(workspace):
    pytest.importorskip("verifiers")
    environment = workspace.environment | HEADLESS | {"TEST_KEY": "none", "HF_HUB_OFFLINE": "1"}
    with Endpoint(
        lambda number: completion("<action>left</action>", "network_error" if number else "stop")
    ) as endpoint:
        command = [Path(sys.executable).with_name("vf-eval"), "pacman-image", "-b", endpoint.url, "-k", "TEST_KEY"]
        command += ["-m", "pixels", "-n1", "-r1", "--disable-tui"]
        done = subprocess.run(command, cwd=workspace.folder, env=environment, capture_output=True, text=True)
    assert [turn["action"] for turn in transcript(workspace.folder / "screenshots/seed-0")[1:]] == ["left"]
    assert "ModelError" in done.stdout + done.stderr


@pytest.mark.long
@pytest.mark.parametrize(
    "failure",
    [
        refusal(400, "This model's maximum context length is 9 tokens.", code="context_length_exceeded"),
        completion("<action>left</action>", "network_error"),
    ],
    ids=["overflow", "fragment"],
)
def test_the_v1_interface_of_verifiers_plays_that_game_and_marks_a_failure_as_an_error(workspace, failure):
    """VERIFIERS_PYTHON may name an interpreter with another release of verifiers."""
    pytest.importorskip("verifiers")

    def answer(number):
        sent = frames_in(endpoint.requests[number])
        assert len(sent) == min(number % MAX_TURNS + 1, 2)
        if number > MAX_TURNS:
            return failure
        return reciting(number % MAX_TURNS)

    environment = workspace.environment | HEADLESS | {"TEST_KEY": "sk-test-0123456789", "HF_HUB_OFFLINE": "1"}
    with Endpoint(answer) as endpoint:
        python = os.environ.get("VERIFIERS_PYTHON", sys.executable)
        command = [python, "-c", "from verifiers.v1.cli.eval.main import main; main()", "pacman-image", "--no-push"]
        command += ["--no-rich", "-m", "pixels", "-c", "1", "--client.base-url", endpoint.url]
        command += ["--client.api-key-var", "TEST_KEY", "--env.history", "1", "--env.taskset.seed", str(SEED)]
        command += ["--env.taskset.num-examples", "2", "--env.taskset.max-turns", str(MAX_TURNS)]
        done = subprocess.run(command, cwd=workspace.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    (saved,) = workspace.folder.glob("outputs/*/traces.jsonl")
    played, overflowed = (json.loads(line)["traces"][0] for line in saved.read_text().splitlines())
    assert_is_the_listed_game(frames(workspace.folder / "screenshots/seed-2"), played["rewards"]["reward"]["score"])
    assert played["metrics"]["format_reward"] == 1
    assert (overflowed["ok"], overflowed["rewards"]) == (False, {})
    assert "You are Pacman" in endpoint.requests[0]["messages"][0]["content"]

"""`gbscript eval`."""

import json
import shlex
import signal

import pytest

from gbscript.agents.comparison import compare_evaluations
from gbscript.errors import InvalidInput
from tests.agents.endpoint import Endpoint, completion, refusal
from tests.agents.episodes import PACMAN, expected, transcript
from tests.support.harness import eventually

KEY = "sk-test-0123456789"
ENVIRONMENT = {"OPENAI_API_KEY": KEY, "GBSCRIPT_TIMEOUT_SCALE": "4"}


def with_model(endpoint, *arguments):
    return "eval", "--out=out", "--model=pixels", "--base-url", endpoint.url, *arguments


def summary(workspace):
    return json.loads((workspace.out / "eval.json").read_text())


@pytest.mark.long
def test_a_model_that_plays_from_the_frames_wins_and_bad_replies_cost_only_the_format_reward(workspace):
    faults = {0: refusal(429), 3: completion(""), 9: completion("<action>up</action>?", "length"), 20: completion("up")}
    with Endpoint(faults.get) as endpoint:
        done = workspace.command(*with_model(endpoint, PACMAN, "-n1", "--history=0", "--json"), env=ENVIRONMENT)
    (episode,) = json.loads(done.stdout)["episodes"]
    assert (done.returncode, episode["seed"], episode["win"]) == (0, 0, 1)
    assert episode["format_reward"] == pytest.approx(1 - 3 / episode["turns"])
    assert episode["reward"] == pytest.approx(1.1 + 0.4 * episode["score_normalized"] + 0.1 * episode["format_reward"])


def test_random_play_in_parallel_ends_in_a_table(workspace):
    settings = "--set=player=random", "--set=num_examples=3", "--seed=5"
    done = workspace.command("eval", "pacman", "--out=out", "--jobs=3", *settings, env=ENVIRONMENT)
    assert "win 0.000 0.000 to 0.561" in " ".join(done.stdout.split())
    assert [episode["seed"] for episode in summary(workspace)["episodes"]] == [5, 6, 7]
    for episode in summary(workspace)["episodes"]:
        lines = transcript(workspace.out / episode["folder"] / "screenshots" / episode["folder"])
        game = expected(episode["seed"], [line["action"] for line in lines[1:]])[1]
        assert (game.state, game.frame) == ("lost", episode["turns"])


@pytest.mark.long
def test_an_endpoint_that_goes_down_loses_no_game_and_leaks_no_key(workspace):
    script = workspace.write("""
        steps:
          - run: env
          - launch: $PROBE
          - wait_for_window: {regex: .}
          - agent_loop: {prompt: Go., actions: {go: a}, settle: false, max_turns: 2, reward: "${turns}"}
    """)
    with Endpoint(lambda n: completion(KEY) if n < 3 else refusal(500, f"no quota for {KEY}")) as endpoint:
        done = workspace.command(*with_model(endpoint, script, "-n9", "--retries=1"), env=ENVIRONMENT)
    found = summary(workspace)
    assert (done.returncode, found["status"], found["means"]["reward"]["mean"]) == (1, "failed", 2)
    assert [[row["seed"] for row in found[part]] for part in ("episodes", "errors")] == [[0], [1, 2, 3]]
    assert "no quota" in done.stdout
    assert "5 not played" in done.stdout
    written = b"".join(path.read_bytes() for path in workspace.out.rglob("*") if path.is_file())
    assert b"GBSCRIPT_TIMEOUT_SCALE=4" in written
    assert KEY not in done.stdout + done.stderr + written.decode("latin-1")


@pytest.mark.long
def test_ctrl_c_while_the_model_thinks_keeps_the_finished_episodes(workspace):
    with Endpoint(lambda number: 60.0 if number == 3 else None) as endpoint:
        process = workspace.start(*with_model(endpoint, PACMAN, "--set=max_turns=2", "--json"), env=ENVIRONMENT)
        eventually(lambda: len(endpoint.requests) == 4, 120)
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate(timeout=40)[0])
    assert (process.returncode, found["status"], len(found["episodes"]), found["errors"]) == (130, "interrupted", 1, [])
    assert found == summary(workspace)
    assert len(transcript(workspace.out / "seed-1/screenshots/seed-1")) == 2
    eventually(lambda: workspace.processes() == [])


def test_a_killed_evaluation_resumes_to_the_same_results_and_another_model_loses_none(workspace):
    def answer(number):
        return 60.0 if number == stall else completion("<action>left</action>", reasoning="hm")

    def results(folder):
        lines = {str(path.relative_to(folder)): transcript(path) for path in folder.glob("seed-*/screenshots/*")}
        assert all(line.pop("latency_ms") >= 0 for episode in lines.values() for line in episode[1:])
        return json.loads((folder / "eval.json").read_text()), lines

    with Endpoint(answer) as endpoint:
        stall, arguments = 3, with_model(endpoint, PACMAN, "--seeds=7,2", "--set=max_turns=2")
        process = workspace.start(*arguments, env=ENVIRONMENT)
        eventually(lambda: len(endpoint.requests) == 4, 120)
        process.kill()
        process.communicate()
        eventually(lambda: workspace.processes() == [])
        page = (workspace.out / "index.html").read_text()
        assert 'id="verdict">unfinished' in page and "1 of 2 episodes finished" in page
        assert (workspace.out / "seed-7/report.html").exists()
        refused = workspace.command(*arguments, "--resume", "--temperature=1")
        assert (refused.returncode, len(summary(workspace)["episodes"])) == (2, 1)
        assert "--temperature (null and 1.0)" in refused.stderr
        assert workspace.command(*arguments, "--resume", env=ENVIRONMENT).returncode == 0
        assert len(endpoint.requests) == 6
        resumed = results(workspace.out)
        # The recorded command repeats the evaluation, and the first one is moved aside.
        assert workspace.command(*shlex.split(resumed[0]["command"])[1:], "--out=out").returncode == 0
    assert results(workspace.out) == results(workspace.out / "earlier/1") == resumed
    found, lines = resumed
    assert (found["variables"], found["episodes"][0]["usage"]["total_tokens"]) == ({"max_turns": 2}, 4)
    assert (workspace.out / found["episodes"][0]["transcript"]).is_file()
    assert lines["seed-2/screenshots/seed-2"][1]["reasoning"] == "hm"
    assert (workspace.out / "index.html").is_file()


def test_a_changed_game_is_not_resumed_and_another_player_is_no_other_task(workspace):
    game = workspace.write("from rules import SCORE\nprint('score', SCORE)", "game/main.py")
    rules = workspace.write("SCORE = 1", "game/rules.py")
    workspace.write("def reply(frame): return ''", "mine.py")
    script = workspace.write(f"""
        display: {{size: 99x99}}
        vars: {{player: mine.py}}
        steps:
          - run: {{command: ["${{python}}", {game}], as: game}}
          - agent_loop: {{prompt: A, actions: {{a: a}}, player: "${{player}}", settle: false, max_turns: 1, reward: 0}}
    """)
    assert workspace.command("eval", script, "-n1", "--out=out").returncode == 0
    assert workspace.command("eval", script, "-n1", "--out=other", "--set=player=random").returncode == 0
    assert ": random</h1>" in (workspace.folder / "other/index.html").read_text()
    compared = compare_evaluations(workspace.out, workspace.folder / "other")
    assert (compared["a"]["player"], compared["b"]["player"]) == ("mine.py", "random")
    assert compared["differs_in"] == ['--set player (null and "random")']
    rules.write_text("SCORE = 100")
    refused = workspace.command("eval", script, "-n2", "--out=out", "--resume")
    assert (refused.returncode, len(summary(workspace)["episodes"])) == (2, 1)
    assert "the content of game/rules.py" in refused.stderr


def test_compare_pairs_by_seed_and_reads_the_first_format(workspace):
    def saved(name, rewards):
        rows = [{"seed": seed, "turns": 3, "reward": reward, "folder": "seed"} for seed, reward in rewards.items()]
        means = {"reward": {}, "turns": {}}
        data = {"name": "game", "status": "passed", "model": None, "episodes": rows, "errors": [], "means": means}
        data["planned"] = len(rows)
        return workspace.write(json.dumps(data), f"{name}/eval.json").parent

    first, second = saved("a", {0: 9.0, 1: 10.0, 2: 50.0, 3: 90.0}), saved("b", {3: 93.0, 2: 52.0, 1: 11.0})
    found = json.loads(workspace.command("compare", first, second, "--json").stdout)
    assert (found["seeds"], found["a"]["unpaired"]) == ([1, 2, 3], [0])
    wanted = {"a": 50, "b": 52, "difference": 2, "low": -0.484, "high": 4.484}
    assert found["scores"]["reward"] == pytest.approx(wanted, abs=1e-3)
    assert "+2.000 -0.484 to 4.484" in " ".join(workspace.command("compare", first, second).stdout.split())
    for other, message in (saved("c", {8: 1.0}), "no seed in common"), (saved("d", {1: "x"}), "is not an evaluation"):
        with pytest.raises(InvalidInput, match=message):
            compare_evaluations(first, other)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rhythm"], "an environment has one agent_loop"),
        (["pacman", "--model=m"], "--model and --base-url go together"),
        (["pacman", "--model=m", "--base-url=localhost:8000"], "--base-url is not"),
        (["pacman", "--seeds=9-3"], "no rising range"),
        (["pacman", "--seeds=0-99999999999"], "at most 100,000"),
        (["pacman", "--set=max_turn=3"], "did you mean 'max_turns'?"),
        (["pacman", "--set=player=[left, jump]"], "'jump' is no action"),
        (["pacman", "--set=player=nobody.py"], "there is no file nobody.py"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_played(workspace, arguments, message):
    done = workspace.command("eval", *arguments)
    assert done.returncode == 2
    assert message in done.stderr
    assert list(workspace.folder.iterdir()) == []

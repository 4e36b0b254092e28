"""The general step, around a program that says nothing of its frames."""

import gc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gbscript
from gbscript import ScriptError
from gbscript.steps.agent_loop.transcript import write_replay
from tests.agents.episodes import PACMAN, frames, transcript

SLUGGISH = Path(__file__).with_name("sluggish.py")


def script(*lines, reward="${turns}"):
    arguments = "".join(f"\n              {line}" for line in lines)
    return f"""
        display: {{size: 320x240}}
        vars: {{password: hunter2hunter2}}
        secrets: [password]
        steps:
          - launch: ["${{python}}", {SLUGGISH}]
          - wait_for_window: Sluggish
          - agent_loop:
              prompt: Game ${{seed}}, password ${{password}}.
              actions: {{stall: s, fade: f, idle: i, blink: b, quit: q, poke: [click: [5, 5]]}}
              reward: {reward}
              as: episode{arguments}
    """


def test_no_frame_is_stale_or_half_drawn(workspace):
    lines = "player: [stall, blink, fade, idle, poke]", "max_turns: 6", "settle: {region: [0, 0, 50, 50]}"
    record = workspace.passes(script(*lines, "metrics: {sent: '${frame}', twice: '${2 * sent}'}"))
    folder = workspace.out / "screenshots/seed-0"
    assert [frame[0, 0].tolist() for frame in frames(folder)] == [[10 * n, 0, 0] for n in (0, 1, 1, 2, 2, 3, 3)]
    scores = {"turns": 6, "reward": 6, "sent": 5, "twice": 10, "format_reward": 5 / 6}
    assert record.names["episode"] == scores | {"done": False, "folder": str(folder)}
    assert "hunter2" not in transcript(folder)[0]["prompt"]


def test_a_game_may_quit_when_it_is_over_and_a_second_run_replaces_the_first(workspace):
    observe = "observe: [assert_log: {contains: bye, if: '${action == \"quit\"}', as: end}]"
    for moves in "poke, quit", "quit":
        record = workspace.passes(script(f"player: [{moves}]", observe, "done: ${end != null}"))
    assert (record.names["episode"]["turns"], record.names["episode"]["done"]) == (1, True)
    left = {path.name for path in workspace.out.glob("screenshots/*/*")}
    assert left == {"0000.png", "0001.png", "transcript.jsonl", "replay.gif"}


@pytest.mark.parametrize("observe", ["[]", "[ocr_read]", "[assert_log: {contains: never, if: '${turns == 2}'}]"])
def test_an_agent_that_closes_the_game_keeps_the_reward_so_far(workspace, observe):
    episode = workspace.passes(script("player: [poke, quit, poke]", f"observe: {observe}")).names["episode"]
    assert (episode["turns"], episode["reward"], episode["done"]) == (2, 2, True)
    assert transcript(workspace.out / "screenshots/seed-0")[-1]["quit"]


def test_a_long_replay_holds_every_frame_and_few_at_a_time(tmp_path):
    pictures = [Image.new("RGB", (64, 48), "blue") for _ in range(30)]
    for number, picture in enumerate(pictures):
        picture.paste("red", (number // 2, 5, number // 2 + 9, 20))
        picture.save(tmp_path / f"{number:02}.png")
    del pictures, picture
    alive = []

    class Counting(list):
        def __iter__(self):
            for number, path in enumerate(super().__iter__()):
                alive.extend(
                    [sum(type(thing) is Image.Image for thing in gc.get_objects())] if number in (5, 29) else []
                )
                yield path

    write_replay(Counting(sorted(tmp_path.glob("*.png"))), tmp_path / "replay.gif")
    assert alive[1] <= alive[0]
    with Image.open(tmp_path / "replay.gif") as replay:
        for number in range(30):
            replay.seek(number)
            assert np.array_equal(replay.convert("RGB"), Image.open(tmp_path / f"{number:02}.png"))


def test_a_picture_that_never_rests_fails_with_the_way_out(workspace):
    printed = workspace.fails(script("player: [blink]", "settle: {timeout: 2s, react: 200ms}"))
    assert "for the picture to be still" in printed
    assert "settle: {region" in printed


def test_a_faulty_player_is_named_with_its_line(workspace):
    workspace.write("def reply(frame):\n    return 1 / 0\n", "mine.py")
    assert "mine.py:2: ZeroDivisionError" in workspace.fails(script("player: mine.py", "settle: false"))


def test_a_reward_must_be_a_number(workspace):
    assert 'the reward must be a number, not "high"' in workspace.fails(script("settle: false", reward="high"), 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("metrics: {turns: 1}", "a metric cannot be called 'turns'"),
        ("done: ${frames > 3}", "did you mean 'frame'?"),
        ("settle: {stil: 1s}", "did you mean 'still'?"),
    ],
)
def test_static_faults(workspace, line, message):
    with pytest.raises(ScriptError) as caught:
        workspace.plan(script(line))
    assert message in "".join(diagnostic.render() for diagnostic in caught.value.diagnostics)


def test_a_game_that_runs_on_is_observed_in_turns_with_no_action(workspace):
    game = "import time\nfor tick in range(10**6):\n    print('tick', tick)\n    time.sleep(0.01)\n"
    workspace.write("import time\ndef reply(frame):\n    time.sleep(0.02)\n    return 'hm'\n", "silent.py")
    record = workspace.passes(f"""
        steps:
          - launch: ["${{python}}", {workspace.write(game, "game.py")}]
          - agent_loop:
              prompt: Go.
              actions: {{go: a}}
              player: silent.py
              settle: false
              scale: 0.1
              max_turns: 1000
              observe: [assert_log: {{regex: "tick (?P<tick>\\\\d+)", new: true, as: game}}]
              done: ${{game.tick > 20}}
              reward: 0
              as: episode
    """)
    assert (record.names["episode"]["done"], record.names["episode"]["format_reward"]) == (True, 0)


def test_a_silent_pacman_earns_no_survival(workspace):
    variables = {"player": ["left", "left"], "max_turns": 20}
    assert gbscript.run(PACMAN, variables=variables, out=workspace.out, timeout_scale=4).passed
    assert transcript(workspace.out / "screenshots/seed-0")[-1]["metrics"]["survival"] == pytest.approx(2 / 20)

"""The bundled environments whose games come from Debian."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import gbscript
from gbscript.agents.gymnasium import ScriptEnv


@pytest.mark.parametrize("script", ["mines-agent", pytest.param("breakout-agent", marks=pytest.mark.long)])
def test_check_env_passes(script):
    with gymnasium.make("gbscript.agents.gymnasium:gbscript/Script-v0", script=script) as env:
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)


def test_the_breakout_player_scores_from_the_pictures(workspace):
    record = gbscript.run("breakout-agent", out=workspace.out, variables={"max_turns": 35})
    assert record.passed, record.diagnostics
    assert record.steps[-1]["result"]["score"] > 0


def test_the_mines_player_wins_from_the_pictures(workspace):
    record = gbscript.run("mines-agent", out=workspace.out)
    assert record.passed, record.diagnostics
    assert (record.steps[-1]["result"]["win"], record.steps[-1]["result"]["reward"]) == (1, 2)


def test_clicks_beside_the_board_earn_nothing_and_a_mine_ends_the_game():
    with ScriptEnv("mines-agent") as env:
        env.reset(seed=0)
        assert env.step("click 600 5")[1:3] == (0, False)
        for cell in range(64):
            *_, done, _, scores = env.step(f"click {57 + cell % 8 * 48} {92 + cell // 8 * 48}")
            if done:
                break
    assert done and not scores["win"] and 0 < scores["opened"] < 1

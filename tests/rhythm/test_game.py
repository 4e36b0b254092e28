import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

from examples.rhythm.lanefall.beatmap import Beatmap, Note
from examples.rhythm.lanefall.rules import Play
from examples.rhythm.lanefall.skins import SCREEN, SKINS, choose_layout, choose_skin
from examples.rhythm.lanefall.stage import Stage

GAME = Path(__file__).parents[2] / "examples" / "rhythm" / "game.py"


def run_game(*arguments, **variables):
    environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", **variables}
    return subprocess.run([sys.executable, GAME, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("upward", [False, True])
@pytest.mark.parametrize(("name", "seed"), [(name, 1) for name in SKINS] + [("random", n) for n in range(6)])
def test_a_note_is_centred_on_the_line_at_its_time(name, seed, upward):
    pygame.font.init()
    skin = choose_skin(name, seed)
    layout = choose_layout(skin, seed, 4, upward)
    song = Beatmap("test", "", 4, (Note(5000, 2),))
    stage, play = Stage(song, skin, layout, "dfjk", [(4000, 1.5)]), Play(song, print)

    def lane_at(now_ms):
        screen = pygame.Surface(layout.size)
        stage.draw(screen, play, now_ms)
        return pygame.surfarray.array3d(screen)[layout.edges[2] : layout.edges[3]]

    columns, rows = np.nonzero((lane_at(5000) != lane_at(0)).any(axis=2))
    assert (rows.min() + rows.max() + 1) / 2 == pytest.approx(layout.line_y, abs=0.5)
    assert (columns.min() + columns.max() + 1) / 2 == pytest.approx(layout.width(2) / 2, abs=0.5)


@pytest.mark.parametrize("lanes", [4, 5, 6, 7])
def test_layouts_vary_by_seed_and_fit_the_screen(lanes):
    layouts = [choose_layout(SKINS["neon"], seed, lanes, False) for seed in range(200)]
    assert layouts[7] == choose_layout(SKINS["neon"], 7, lanes, False)
    for part in ("position", "edges", "line_y"):
        assert len({getattr(layout, part) for layout in layouts}) > 30
    for layout in layouts:
        assert pygame.Rect((0, 0), SCREEN).contains(layout.position, layout.size)


def test_left_alone_it_logs_misses_writes_the_score_and_prints_nothing(tmp_path):
    song, hits, score = tmp_path / "song", tmp_path / "hits", tmp_path / "score"
    song.write_text("200,3\n100,1\n")
    done = run_game("--hits", hits, "--score", score, RHYTHM_BEATMAP=str(song), RHYTHM_CLOCK_RATE="5")
    assert (done.returncode, done.stdout) == (0, "")
    header, *rows = hits.read_text().splitlines()
    assert header == "t_ms,target_lane,key_lane,delta_ms,judgment,score"
    assert [row.partition(",")[2] for row in rows] == ["1,-1,,MISS,0.0", "3,-1,,MISS,0.0"]
    assert json.loads(score.read_text())["by_judgment"]["MISS"] == 2


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("RHYTHM_SKIN", "neno", "'neno' is not one of neon"),
        ("RHYTHM_STALL", "200", "--stall"),
        ("RHYTHM_KEYS", "a,b", "4 different keys"),
        ("RHYTHM_BEATMAP", "absent.beatmap", "absent.beatmap: No such file"),
    ],
)
def test_a_bad_option_is_named(variable, value, cause):
    done = run_game(**{variable: value})
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr

"""The whole task, against the clock. How precise it is belongs to benchmarks/rhythm.py."""

import csv
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from examples.rhythm.lanefall.beatmap import read_beatmap
from examples.rhythm.lanefall.skins import SKINS, choose_layout
from tests.support.harness import ROOT, Workspace, own_display

pytestmark = pytest.mark.realtime

EXAMPLES = ROOT / "examples" / "rhythm"
PLAIN_GAME = ROOT / "tests/rhythm/plain_game.py"
SEED = 11
FLOORS = {"easy": 0.9, "medium": 0.75}
VIEWS = ["start", "step1", "step2", "step3", "final_easy", "final_medium"]


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def run_task(workspace, skin, *arguments):
    variables = {"RHYTHM_SKIN": skin, "RHYTHM_SEED": str(SEED)}
    return workspace.command("run", ROOT / "scripts/rhythm.gbs.yaml", "--out", workspace.out, *arguments, env=variables)


@pytest.fixture(scope="module")
def neon(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("neon"))
    done = run_task(workspace, "neon")
    assert done.returncode == 0, done.stderr
    return "neon", workspace.out, {name: EXAMPLES / f"{name}.beatmap" for name in FLOORS}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A user's own game and files: relative paths, rows in reverse. The songs are cut short to save time."""
    workspace = Workspace(tmp_path_factory.mktemp("plain"))
    songs = {}
    for name, length in (("easy", 8), ("medium", 12)):
        notes = read_beatmap(EXAMPLES / f"{name}.beatmap").notes[:length]
        rows = "".join(f"{note.time_ms},{note.lane}\n" for note in reversed(notes))
        songs[name] = workspace.write(f"; my song\nBPM=140 LANES=4 TITLE={name}\n{rows}", f"my songs/{name}.txt")
    game = os.path.relpath(PLAIN_GAME, workspace.folder)
    settings = [f"--set={name}=my songs/{name}.txt" for name in FLOORS]
    done = run_task(workspace, "plain", f"--set=game={game}", *settings)
    assert done.returncode == 0, done.stderr
    return "plain", workspace.out, songs


@pytest.fixture(params=["neon", "plain"])
def task(request):
    return request.getfixturevalue(request.param)


def test_the_schedule_has_a_row_for_each_note(task):
    _, out, songs = task
    notes = enumerate(read_beatmap(songs["easy"]).notes, 1)
    expected = [f"{step},{note.time_ms},{note.lane},{'dfjk'[note.lane]}" for step, note in notes]
    assert (out / "schedule_easy.csv").read_text().splitlines() == ["step,target_ms,lane,key", *expected]


def test_the_calibration_is_where_the_second_game_drew_its_lanes(plain):
    seen = json.loads((plain[1] / "screen_calibration.json").read_text())
    assert [lane["x_px"] - seen["window_x"] for lane in seen["lanes"]] == pytest.approx([40, 120, 200, 280], abs=2)
    assert seen["judge_line_y_px"] - seen["window_y"] == pytest.approx(400, abs=2)


def test_the_calibration_is_where_the_game_drew_its_lanes(neon):
    skin, out, _ = neon
    seen = json.loads((out / "screen_calibration.json").read_text())
    layout = choose_layout(SKINS[skin], SEED, 4, False)
    left, top = layout.position
    assert (seen["window_x"], seen["window_y"]) == (left, top)
    centres = {lane: left + layout.centre(lane) for lane in layout.lanes}
    assert {lane["idx"]: lane["x_px"] for lane in seen["lanes"]} == pytest.approx(centres, abs=2)
    assert seen["judge_line_y_px"] == pytest.approx(top + layout.line_y, abs=2)


@pytest.mark.parametrize("song", FLOORS)
def test_the_hits_table_agrees_with_the_games_log(task, song):
    _, out, songs = task
    table, notes = rows_of(out / f"hits_{song}.csv"), read_beatmap(songs[song]).notes
    assert list(table[0]) == ["step", "target_ms", "actual_ms", "lane", "hit_or_miss", "reason"]
    assert [(int(row["target_ms"]), int(row["lane"])) for row in table] == [(n.time_ms, n.lane) for n in notes]
    hits = [(float(row["actual_ms"]), row["lane"], row["reason"]) for row in table if row["hit_or_miss"] == "hit"]
    log = rows_of(out / f"game_{song}.log")
    logged = [(float(row["t_ms"]), row["target_lane"], row["judgment"]) for row in log if row["delta_ms"]]
    assert sorted(hits) == sorted(logged)
    assert len(hits) >= FLOORS[song] * len(notes)


def test_the_six_captures_differ_and_are_large_enough(task):
    skin, out, _ = task
    paths = [out / f"view_game_{view}.png" for view in VIEWS]
    pictures = [np.asarray(Image.open(path)) for path in paths]
    assert min(path.stat().st_size for path in paths) >= 50 * 1024
    assert {picture.shape[1::-1] for picture in pictures} == {choose_layout(SKINS[skin], SEED, 4, False).size}
    assert len({picture.tobytes() for picture in pictures}) == 6


def test_the_summary_has_four_paragraphs_and_the_runs_figures(task):
    _, out, _ = task
    summary = (out / "summary.md").read_text(encoding="utf-8")
    assert [len(paragraph) >= 80 for paragraph in summary.strip().split("\n\n")] == [True] * 4
    for word in ("beatmap", "谱面", "hit", "命中", "accuracy", "准度", "rank"):
        assert word in summary
    for song in FLOORS:
        score = json.loads((out / f"score_{song}.json").read_text())
        assert re.search(rf"{song}\D+{score['hits']} of {score['total_notes']} ", summary)


@pytest.mark.parametrize(("run", "player_first"), [("neon", True), ("plain", False)])
def test_the_standalone_player_hits_the_easy_song_without_gbscript(request, tmp_path, run, player_first):
    skin, out, songs = request.getfixturevalue(run)
    # -I and -S leave only the standard library in reach.
    player = [sys.executable, "-I", "-S", out / "inject_loop.py"]
    assert subprocess.run([*player[:3], "-c", "import gbscript"], capture_output=True).returncode == 1
    game = [sys.executable, EXAMPLES / "game.py", f"--skin={skin}", f"--seed={SEED}"]
    if skin == "plain":  # on this screen its window is elsewhere
        game = [sys.executable, PLAIN_GAME, "--title=Rhythm", "--hits", tmp_path / "hits"]
    game += ["--beatmap", songs["easy"], "--score", tmp_path / "score.json"]
    with own_display(tmp_path, "1280x720" if skin == "neon" else "800x600") as (_, start):
        order = [player, game] if player_first else [game, player]
        started = [start(command, tmp_path / f"{index}.log") for index, command in enumerate(order)]
        assert [process.wait(60) for process in started] == [0, 0]
    assert json.loads((tmp_path / "score.json").read_text())["accuracy"] >= 0.9


def test_a_run_under_the_floor_fails_and_leaves_its_evidence(workspace):
    """Lane 3 gets the wrong key, and one press cannot hit a note that is listed twice."""
    workspace.write("1200,0\n1500,1\n1900,3\n2300,2\n", "easy.txt")
    workspace.write("1200,0\n1500,1\n1500,1\n1900,2\n", "medium.txt")
    done = run_task(workspace, "plain", "--set=easy=easy.txt", "--set=medium=medium.txt", "--set=keys=[d,f,j,d]")
    assert done.returncode == 1
    assert "easy hit 3 of 4 notes, under 90%" in done.stderr
    assert {"STRAY", "MISS"} <= {row["judgment"] for row in rows_of(workspace.out / "game_easy.log")}
    table = (workspace.out / "hits_easy.csv").read_text().splitlines()
    assert (len(table), table[3]) == (5, "3,1900,,3,miss,MISS")
    assert [row["hit_or_miss"] for row in rows_of(workspace.out / "hits_medium.csv")] == ["hit", "hit", "miss", "hit"]
    assert "3 of 4" in (workspace.out / "summary.md").read_text(encoding="utf-8")

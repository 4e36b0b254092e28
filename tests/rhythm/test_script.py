"""What the rhythm script does before it launches anything."""

import json

import pytest

from examples.rhythm.lanefall.beatmap import read_beatmap
from tests.support.harness import ROOT

SCRIPT = ROOT / "scripts" / "rhythm.gbs.yaml"


def planned_presses(workspace, *arguments):
    done = workspace.command("run", "--dry-run", "--json", SCRIPT, *arguments, env={"PATH": ""})
    assert done.returncode == 0, done.stderr
    return [
        [(event["at_ms"], event["key"]) for event in timeline["events"] if event["action"] == "key_down"]
        for timeline in json.loads(done.stdout)["timelines"]
    ]


def test_the_dry_run_plans_both_songs_with_no_display_and_no_xvfb(workspace):
    songs = [read_beatmap(ROOT / "examples" / "rhythm" / f"{name}.beatmap") for name in ("easy", "medium")]
    assert planned_presses(workspace) == [[(n.time_ms, "dfjk"[n.lane]) for n in song.notes] for song in songs]
    assert list(workspace.folder.iterdir()) == []


def test_a_users_beatmap_may_be_unsorted_and_saved_by_a_spreadsheet(workspace):
    text = "\ufeff; mine\r\nBPM=140 LANES=4 TITLE=name\r\n2000;3\r\n\r\n1200;0\r\n1600;2\r\n"
    (workspace.folder / "my song.txt").write_bytes(text.encode())
    assert planned_presses(workspace, "--set", "easy=my song.txt")[0] == [(1200, "d"), (1600, "j"), (2000, "k")]


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("1200,0\n1500,4\n", "bad.beatmap:2", "lane 4"),
        ("1200,0\n1500,1.5\n", "bad.beatmap:2", "lane 1.5"),
        ("1200,-1\n1500,1\n", "bad.beatmap:1", "lane -1"),
        ("1200,0\n# a comment\n15o0,1\n1800,2\n", "bad.beatmap:3", "15o0"),
        ("# no notes\n", "bad.beatmap", "no rows"),
    ],
)
def test_a_bad_second_song_is_refused_before_the_first_is_launched(workspace, text, place, cause):
    workspace.write(text, "bad.beatmap")
    workspace.write("open(__file__ + '.launched', 'w')", "game.py")
    done = workspace.command("run", SCRIPT, "--set", "medium=bad.beatmap", "--set", "game=game.py")
    assert done.returncode == 2
    assert place in done.stderr
    assert cause in done.stderr
    assert not (workspace.folder / "game.py.launched").exists()


def test_a_game_that_crashes_is_quoted(workspace):
    workspace.write("raise SystemExit('no sound card')", "game.py")
    done = workspace.command("run", SCRIPT, "--set", "game=game.py")
    assert done.returncode == 1
    assert "no sound card" in done.stderr

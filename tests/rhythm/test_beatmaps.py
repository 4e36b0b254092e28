from itertools import pairwise
from pathlib import Path

import pytest

from examples.rhythm.lanefall.beatmap import BeatmapError, Note, read_beatmap

EXAMPLES = Path(__file__).parents[2] / "examples" / "rhythm"


def read(tmp_path, text):
    path = tmp_path / "song.beatmap"
    path.write_bytes(text.encode())
    return read_beatmap(path)


@pytest.mark.parametrize(
    "text",
    [
        "1200,0\n1500,3",
        "\ufeff1200,0\r\n\r\n1500,3\r\n",
        "time_ms;lane\n1500;3\n;\n1200;0;\n",
        "My song\ntime_ms\tlane\n1200\t0\n1500\t3\n",
        '# one\n; two\nBPM=140 LANES=4 TITLE=name,\n"1200","0"\n 1500.0 , 3\n,\n',
    ],
)
def test_a_beatmap_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text).notes == (Note(1200, 0), Note(1500, 3))


def test_the_header_sets_title_and_lanes(tmp_path):
    song = read(tmp_path, "BPM=140 TITLE=Two Words LANES=7\n1200,6,400\n")
    assert (song.title, song.lanes, song.end_ms) == ("Two Words", 7, 1600)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("12o0,1\n1500,3\n", "song.beatmap:1: .*12o0"),
        ("1200,0\n\n1500,7\n", "song.beatmap:3: lane 7"),
        ("1200,0\n1500\n", "song.beatmap:2: expected time_ms,lane"),
        ("-5,1\n", "song.beatmap:1: .*from 0 up"),
        ("LANES=9\n1200,0\n", "song.beatmap:1: LANES must be 4 to 7"),
        ("# nothing\n", "no notes"),
    ],
)
def test_a_broken_beatmap_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(BeatmapError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(("name", "at_least"), [("easy", 20), ("medium", 30), ("hard", 500)])
def test_the_songs_are_as_long_and_start_as_soon_as_the_task_says(name, at_least):
    notes = read_beatmap(EXAMPLES / f"{name}.beatmap").notes
    assert len(set(notes)) >= at_least
    assert notes[0].time_ms == 1200


def test_the_hard_song_has_chords_and_fast_runs():
    notes = read_beatmap(EXAMPLES / "hard.beatmap").notes
    assert {0, 80} <= {second.time_ms - first.time_ms for first, second in pairwise(notes)}

"""Locking a clock to the notes, in simulated time. The true zero is 0."""

import pytest

from gbscript.lanes.notes.beatmap import Arrival, Beatmap
from gbscript.lanes.notes.sync import SongSync
from tests.notes.stage import Stage, random_stage, song


def follow(stage, start, end, believed=None, **options):
    """The Sync, and its zero after each frame from the lock on."""
    sync, zeros = SongSync(stage.playfield, Beatmap(Arrival(at, lane) for at, lane, _ in believed or stage.rows)), {}
    for image, time in stage.frames(start, end, **options):
        sync.see(image, time)
        if sync.zero is not None:
            zeros[time] = sync.zero
    return sync, zeros


@pytest.mark.parametrize("seed", range(10))
def test_it_locks_before_the_first_note_is_due(seed):
    _, zeros = follow(random_stage(seed, holds=0), 0.3, 1.15)
    assert abs(zeros[max(zeros)]) < 0.012


def test_it_finds_its_place_in_mid_song():
    _, zeros = follow(Stage(song(5, seconds=20)), 11, 12)
    assert abs(zeros[max(zeros)]) < 0.005


def test_a_long_empty_lead_in_gives_no_lock_too_soon():
    _, zeros = follow(Stage(song(5, start=6, seconds=2)), 0, 5.8, fps=30)
    assert min(zeros) > 4.4
    assert abs(zeros[max(zeros)]) < 0.005


def test_a_song_that_repeats_itself_is_taken_from_its_beginning():
    _, zeros = follow(Stage([(1.2 + 0.25 * n, n % 4, 0) for n in range(64)]), 0.3, 3, fps=30)
    assert max(map(abs, zeros.values())) < 0.03


def test_it_keeps_up_with_a_fast_clock():
    _, zeros = follow(Stage(song(6, seconds=10)), 0.3, 9, fps=30, clock=lambda time: 1.005 * time)
    assert zeros[max(zeros)] == pytest.approx(-0.005 * 9, abs=0.005)


def test_it_goes_on_where_the_game_does_after_a_pause():
    _, zeros = follow(Stage(song(6)), 0.3, 4.5, fps=30, clock=lambda time: time if time < 3 else max(3, time - 0.5))
    assert [zero for time, zero in zeros.items() if time > 3.7] == pytest.approx([0.5] * 24, abs=0.02)


def test_another_songs_beatmap_is_not_believed():
    sync, zeros = follow(Stage(song(1)), 0.3, 6, believed=song(2, gaps=(0.11, 0.27, 0.37)), fps=30)
    assert sync.lost or not zeros

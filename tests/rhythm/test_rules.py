import pytest

from examples.rhythm.lanefall.beatmap import Beatmap, Note
from examples.rhythm.lanefall.rules import Play
from examples.rhythm.lanefall.timing import scrolled, song_time


def start(*notes):
    log = []
    return Play(Beatmap("test", "", 4, notes), log.append), log


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("early", "judgment"),
    [(40, "PERFECT"), (41, "GREAT"), (80, "GREAT"), (81, "GOOD"), (140, "GOOD"), (141, "BAD"), (250, "BAD")],
)
def test_a_press_is_judged_by_target_minus_actual(early, judgment, sign):
    play, log = start(Note(1000, 2))
    play.press(2, 1000 - sign * early)
    assert [row[:5] for row in log] == [(1000 - sign * early, 2, 2, sign * early, judgment)]


@pytest.mark.parametrize(("lane", "at"), [(2, 749), (1, 1000)])
def test_a_press_near_no_note_is_stray_and_leaves_the_note(lane, at):
    play, log = start(Note(1000, 2))
    play.press(lane, at)
    play.press(2, 1000)
    assert log == [(at, -1, lane, None, "STRAY", 0), (1000, 2, 2, 0, "PERFECT", 1)]


def test_a_press_takes_the_nearest_note_and_the_one_passed_over_is_missed():
    play, log = start(Note(1000, 0), Note(1080, 0))
    play.press(0, 1070)
    play.advance(1250)
    assert (play.combo, play.finished) == (1, False)
    play.advance(1251)
    assert log == [(1070, 0, 0, 10, "PERFECT", 1), (1251, 0, -1, None, "MISS", 0)]
    assert (play.combo, play.finished) == (0, True)
    assert play.totals().items() >= {"total_notes": 2, "hits": 1, "miss": 1, "accuracy": 0.5}.items()


@pytest.mark.parametrize(("release", "judgment"), [(2010, "PERFECT"), (1900, "GOOD"), (1040, "MISS"), (2400, "MISS")])
def test_a_hold_is_judged_again_at_its_release(release, judgment):
    play, log = start(Note(1000, 1, 1000))
    play.press(1, 1000)
    play.advance(release)
    play.release(1, release)
    assert [row.judgment for row in log] == ["PERFECT", judgment]
    assert play.finished


def test_a_hold_never_pressed_is_two_misses():
    play, _ = start(Note(1000, 1, 1000))
    play.advance(1300)
    assert (play.counts["MISS"], play.total) == (2, 2)


def test_the_clock_runs_at_its_rate_and_stands_still_in_a_stall():
    assert song_time(2000, 1.005, []) == pytest.approx(2010)
    assert [song_time(ms, 1, [(1000, 200)]) for ms in (900, 1100, 1200, 1500)] == [900, 1000, 1000, 1300]


def test_a_speed_change_moves_no_note_at_its_instant():
    changes = [(1500, 2.0), (3000, 0.5)]
    assert [scrolled(ms, changes) for ms in (750, 1500, 3000, 6000)] == [0.5, 1, 3, 4]

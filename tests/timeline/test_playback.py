"""Sending, skipping and releasing inputs, on a fake clock. The key m stands for a modifier."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gbscript.errors import Interrupted, StepFailure
from gbscript.timeline.compiler import compile_timeline
from gbscript.timeline.events import key_press
from tests.support.fakes import FakeDispatcher


@pytest.fixture
def fake():
    return FakeDispatcher()


def test_inputs_go_at_their_moments_and_those_of_one_moment_in_one_write(fake):
    playback = fake.play(key_press("ab", 1, 0.5) + key_press("c", 3), zero=10)
    assert not playback.wait(5) and fake.sent == []
    assert playback.wait(math.inf)
    assert fake.sent == [(11, "AB"), (11.5, "ba"), (13, "C"), (13.04, "c")]
    assert [playback.outcomes[event].sent for event in playback.events] == pytest.approx([1, 1, 1.5, 1.5, 3, 3.04])


def test_after_a_stall_old_presses_are_skipped_and_held_keys_still_go_up(fake):
    playback = fake.play(key_press("a", 0, 0.5) + key_press("b", 1) + key_press("c", 1.95, 1))
    fake.sleep(0.1)
    fake.time = 2.0
    playback.wait(math.inf)
    assert fake.sent == [(0, "A"), (2, "a"), (2, "C"), (2.95, "c")]
    assert [event.key for event in playback.events if playback.outcomes[event].sent is None] == ["b", "b"]


def test_untimed_input_is_never_skipped_and_keeps_its_gaps_after_a_stall(fake):
    playback = fake.play(key_press("a", 0, 0.25) + key_press("b", 1, 0.25), never_skip=True)
    fake.time = 5.0
    playback.wait(math.inf)
    assert fake.sent == [(5, "A"), (5.25, "a"), (6, "B"), (6.25, "b")]


def test_moving_zero_moves_only_what_has_not_been_sent(fake):
    playback = fake.play(key_press("a", 1, 1))
    fake.sleep(1.5)
    playback.move_zero(0.25)
    playback.wait(math.inf)
    assert fake.sent == [(1, "A"), (2.25, "a")]
    assert [playback.outcomes[event].zero for event in playback.events] == [0, 0.25]


def test_cancelling_releases_in_reverse_and_drops_the_rest(fake):
    playback = fake.play(key_press("ma", 0, 9) + key_press("b", 5))
    fake.sleep(1)
    playback.cancel()
    fake.sleep(20)
    assert fake.sent == [(0, "MA"), (1, "am")]


def test_a_key_held_by_two_playbacks_goes_up_with_the_last_and_only_a_modifier_is_not_struck_again(fake):
    fake.play(key_press("ma", 0, 3))
    fake.play(key_press("ma", 1, 1))
    fake.sleep(4)
    assert fake.sent == [(0, "MA"), (1, "aA"), (3, "am")]


def test_losing_the_focus_stops_the_presses_and_releases_what_is_held(fake):
    playback = fake.play(key_press("a", 0, 5) + key_press("b", 1), guard=frozenset([1]))
    fake.sleep(0.5)
    fake.focus = 2
    with pytest.raises(StepFailure, match="lost the focus"):
        playback.wait(math.inf)
    assert fake.sent == [(0, "A"), (1, "a")]


def test_an_interruption_ends_the_wait_and_the_end_releases_everything(fake):
    def check():
        if fake.time > 1:
            raise Interrupted

    fake.check = check
    with pytest.raises(Interrupted):
        fake.play(key_press("a", 0, 3600)).wait(math.inf)
    fake.queue.release_all()
    assert fake.sent == [(0, "A"), (pytest.approx(1, abs=0.021), "a")]


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 500), st.integers(0, 200)), max_size=12),
    st.integers(0, 600),
    st.integers(0, 300),
)
def test_whatever_stalls_each_key_alternates_and_ends_up(presses, stall_at, stall):
    fake = FakeDispatcher()
    events = [event for key, at, hold in presses for event in key_press(key, at / 1000, hold / 1000)]
    playback = fake.play(compile_timeline(events).events)
    fake.sleep(stall_at / 1000)
    fake.time += stall / 1000
    playback.wait(math.inf)
    for key in "abc":
        strokes = "".join(letter for _, keys in fake.sent for letter in keys if letter.lower() == key)
        assert strokes == (key.upper() + key) * (len(strokes) // 2)
    sent = {event: playback.outcomes[event].sent for event in events}
    assert all(at is None or at >= event.at - 1e-9 for event, at in sent.items())
    assert stall > 99 or None not in sent.values()

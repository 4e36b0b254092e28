from hypothesis import given
from hypothesis import strategies as st

from gbscript.timeline.compiler import compile_timeline
from gbscript.timeline.events import key_press

presses = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, 300), st.sampled_from([0, 1, 40, 40, 200])), max_size=25
)


def compiled(presses):
    return compile_timeline([e for key, at, hold in presses for e in key_press([key], at / 1000, hold / 1000)])


@given(presses)
def test_every_press_goes_down_on_time_and_up_before_the_next(presses):
    events = compiled(presses).events
    assert [event.at for event in events] == sorted(event.at for event in events)
    downs = [(event.key, round(event.at * 1000)) for event in events if event.action == "key_down"]
    assert downs == [(key, at) for key, at, _ in sorted(presses, key=lambda press: press[1])]
    for key in "abc":
        own = [event for event in events if event.key == key]
        assert [event.action for event in own] == ["key_down", "key_up"] * (len(own) // 2)
        holds = [hold for name, _, hold in sorted(presses, key=lambda press: press[1]) if name == key]
        for index, hold in enumerate(holds):
            down, up, *later = own[2 * index :]
            held = round((up.at - down.at) * 1000, 3)
            in_the_way = later and round((later[0].at - down.at) * 1000) <= hold
            assert held <= hold if in_the_way else held == hold


def test_a_shortened_key_is_up_long_enough_to_be_seen():
    events = compiled([("a", 0, 500), ("a", 100, 40), ("a", 120, 40)]).events
    assert [event.describe()["at_ms"] for event in events] == [0, 80, 100, 110, 120, 160]


def test_only_what_will_not_play_as_written_is_warned_of():
    assert compiled([("a", 0, 40), ("a", 20, 40), ("b", 0, 500)]).warnings == []
    assert (
        "held until 500 ms but is due again at 100 ms" in compiled([("a", 0, 500), ("a", 100, 40)]).warnings[0].message
    )
    assert "pressed twice at 5 ms" in compiled([("a", 5, 40), ("a", 5, 40)]).warnings[0].message


def test_a_chord_goes_up_in_reverse():
    events = compile_timeline(key_press(["Control_L", "s"])).events
    assert [(e.action, e.key) for e in events] == [
        ("key_down", "Control_L"), ("key_down", "s"), ("key_up", "s"), ("key_up", "Control_L"),
    ]  # fmt: skip

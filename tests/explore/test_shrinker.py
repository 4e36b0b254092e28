import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from gbscript.explore.moves import REST, SECOND, TAP, Move, duration, presses, route_of, tidy
from gbscript.explore.shrinker import Shrinker


def keys(names):
    return tuple(("key", name) for name in names)


def taps(names):
    return tuple(Move(keys(name), TAP, REST) for name in names)


def trace_of(route):
    trace, now, down = [], 0, ()
    for move in (*route, Move()):
        trace += move.inputs(now, down)
        now, down = now + move.hold + move.rest, move.stays_down
    return trace


def pressed(route):
    return "".join(sent.control for sent in trace_of(route) if sent.value)


lengths = st.sampled_from([TAP, REST, SECOND])
held = st.lists(st.sampled_from("abcd"), max_size=2, unique=True).map(keys)
routes = st.lists(st.tuples(held, lengths, st.just(0) | lengths).map(lambda parts: Move(*parts)), max_size=12).map(
    tuple
)


@given(routes)
def test_tidying_changes_no_input(route):
    assert sorted(trace_of(tidy(route))) == sorted(trace_of(route))
    assert (duration(tidy(route)), presses(tidy(route))) == (duration(route), len(pressed(route)))


@given(routes)
def test_a_trace_becomes_moves_that_send_it(route):
    again = route_of(trace_of(route), 0, duration(route) / SECOND)
    assert (sorted(trace_of(again)), duration(again)) == (sorted(trace_of(route)), duration(route))


@settings(max_examples=40)
@given(st.text("xyz", min_size=1, max_size=3), st.lists(routes, min_size=4, max_size=4))
def test_only_the_presses_that_matter_are_left(needed, noise):
    def trial(route):
        rest = iter(pressed(route))
        return route if all(key in rest for key in needed) else None

    route = tuple(itertools.chain(*(part + taps(key) for part, key in zip(noise, needed, strict=False)), noise[-1]))
    shrunk = Shrinker(tidy(route), trial, 60).shrink()
    assert pressed(shrunk) == needed
    assert duration(shrunk) <= len(needed) * (TAP + REST)


def test_rounds_through_menus_are_dropped_in_few_trials_but_not_one_that_changed_something_unseen():
    trials = []

    def menus(route):
        """m opens and closes the menu, in which s saves, and l fails if there is a save."""
        is_open = saved = False
        for key in pressed(route):
            yield is_open, is_open and saved and key == "l"
            is_open, saved = is_open != (key == "m"), saved or (is_open and key == "s")

    def trial(route):
        trials.append(route)
        return route if any(fails for _, fails in menus(route)) else None

    route = taps("amamlaa" * 20 + "mas" + "maam" * 20 + "l")
    shrinker = Shrinker(route, trial, 60, lambda route: [is_open for is_open, _ in menus(route)])
    assert (pressed(shrinker.shrink()), shrinker.cut_short) == ("msl", False)
    assert len(trials) < 35


def test_a_shrinker_that_runs_out_of_time_says_so():
    shrinker = Shrinker(taps("abc"), lambda route: route, -1)
    assert (shrinker.shrink(), shrinker.cut_short) == (taps("abc"), True)


def test_many_steps_become_one_walk():
    def trial(route):
        walked = itertools.accumulate(move.hold * (("key", "r") in move.held) for move in route)
        return (
            route
            if any(far == 20 * TAP and move.held == keys("x") for far, move in zip(walked, route, strict=True))
            else None
        )

    assert pressed(Shrinker(taps("r" * 20 + "x"), trial, 60).shrink()) == "rx"


def test_a_wait_that_matters_is_kept_and_shortened():
    def trial(route):
        return route if any(sent.control == "x" and sent.value and sent.at >= 3 for sent in trace_of(route)) else None

    shrunk = Shrinker(taps("ab" * 50 + "x"), trial, 60).shrink()
    assert pressed(shrunk) == "x"
    assert 3 <= trace_of(shrunk)[0].at < 6


def test_taps_that_only_add_up_become_one_hold():
    def trial(route):
        return route if sum(move.hold for move in route if ("key", "a") in move.held) >= 10 * TAP else None

    assert pressed(Shrinker(taps("ab" * 10), trial, 60).shrink()) == "a"


def test_presses_that_undo_each_other_are_dropped_together():
    def trial(route):
        place = 0
        for key in pressed(route):
            place += {"r": 1, "l": -1}.get(key, 0)
            if key == "x" and place == 2:
                return route
        return None

    assert pressed(Shrinker(taps("rlrrrllrlrx"), trial, 60).shrink()) == "rrx"


def test_with_no_time_the_route_is_left_whole():
    assert Shrinker(taps("abc"), lambda route: route, -1).shrink() == taps("abc")

"""Shortens a route for as long as it keeps doing what it did."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Hashable, Iterable, Iterator

from gbscript.explore.moves import REST, SECOND, TAP, Control, Move, Route, duration, presses, tidy

MOST_TRIALS = 300
_LONG_ROUTE = 40
_LONGEST_DETOUR, _MOST_MOVES_SEARCHED = 5, 12
"""In a longer route, detours would take most of the trials."""

Trial = Callable[[Route], Route | None]
"""Plays a route. Returns the part of it that was played until the wanted thing happened, or None if it did not."""
Places = Callable[[Route], list[Hashable]]
"""Plays a route. Returns for each move a value that is the same wherever the game looked the same before it."""


def _size(route: Route) -> tuple[int, int, int]:
    return presses(route), sum(len(move.aim) + move.observed for move in route), duration(route)


class Shrinker:
    """Tries smaller routes, until none works or it has used `MOST_TRIALS` or `seconds`."""

    def __init__(self, route: Route, trial: Trial, seconds: float, places: Places | None = None) -> None:
        self.best, self._places = route, places
        self.cut_short = False
        """Whether something was left untried."""
        self._trial, self._deadline = trial, time.monotonic() + seconds
        self._tried: set[Route] = set()

    def shrink(self, guesses: Iterable[Route] = ()) -> Route:
        """Returns the smallest route found. `guesses` are tried first."""
        for guess in guesses:
            self._keeps(guess)
        self._keeps(move._replace(observed=False) for move in self.best)
        self._keeps(map(_brief, self.best))  # where time does not matter, all later trials are the quicker
        if self._places and len(self.best) > _MOST_MOVES_SEARCHED and time.monotonic() < self._deadline:
            self._drop_loops(self.best, self._places(self.best))
        if len(self.best) > _LONG_ROUTE:  # such play often depends on its timing, which these two leave as it is
            self._each_control()
            self._in_chunks(_as_wait)
        before = None
        while before != self.best:
            before = self.best
            self._in_chunks(lambda moves: ())
            self._keeps(map(_brief, self.best))
            self._in_chunks(_as_wait)
            self._each_control()
            if not self._keeps(_joined(self.best)) and any(move.hold > 2 * TAP for move in self.best):
                self._in_chunks(_joined)  # it matters how long a key is down
            self._each_move(_simpler)
            if before == self.best and len(before) <= _MOST_MOVES_SEARCHED:
                self._drop_a_detour()
        self._each_move(_shorter)
        return self.best

    def _keeps(self, moves: Iterable[Move]) -> bool:
        """Takes a route as the best if it is smaller and still works."""
        route = tidy(moves)
        if _size(route) >= _size(self.best) or route in self._tried:
            return False
        if len(self._tried) >= MOST_TRIALS or time.monotonic() > self._deadline:
            self.cut_short = True
            return False
        self._tried.add(route)
        # With fewer presses the same place may be reached a little later, so a last walk goes on for a while.
        walk = route[-1].stays_down if route and presses(route) < presses(self.best) else ()
        played = self._trial((*route, Move(walk, SECOND)) if walk else route)
        if played is None or _size(played) >= _size(self.best):
            return False
        self.best = played
        return True

    def _drop_loops(self, route: Route, places: list[Hashable]) -> None:
        """Drops play that comes back to where it began: all of it, or else what changed nothing out of sight."""
        last, straight, start = {place: index for index, place in enumerate(places)}, [], 0
        while start < len(places):
            straight.append(route[last[places[start]]])
            start = last[places[start]] + 1
        if self._keeps((*straight, *route[start:])):
            return
        start = 0
        while start < len(places):
            ends = [end for end in range(start + 1, len(places)) if places[end] == places[start]]
            while ends and not self._keeps(route[:start] + route[ends[-1] :]):
                del ends[len(ends) // 2 :]
            if ends:
                route, places = route[:start] + route[ends[-1] :], places[:start] + places[ends[-1] :]
            else:
                start += 1

    def _each_control(self) -> None:
        for control in dict.fromkeys(control for move in self.best for control in move.held):
            self._keeps(_without(control, move) for move in self.best)
            self._keeps(_held_through(control, self.best))

    def _in_chunks(self, replace: Callable[[Route], Iterable[Move]]) -> None:
        """Replaces halves of the route, then quarters, and so on down to single moves."""
        size = len(self.best)
        while size:
            size, start = (size + 1) // 2, 0
            while start < len(self.best):
                route = self.best
                self._keeps([*route[:start], *replace(route[start : start + size]), *route[start + size :]])
                start += size if len(self.best) >= len(route) else 0
            size -= size == 1

    def _drop_a_detour(self) -> None:
        """Drops a few moves in a row wherever they begin, such as a round through some menus."""
        route = self.best
        for size in range(2, min(len(route) - 1, _LONGEST_DETOUR + 1)):
            if any(self._keeps(route[:start] + route[start + size :]) for start in range(len(route) - size)):
                return

    def _each_move(self, variants: Callable[[Move], Iterable[Move]]) -> None:
        index = 0
        while index < len(route := self.best):
            if not any(self._keeps([*route[:index], move, *route[index + 1 :]]) for move in variants(route[index])):
                index += 1


def _as_wait(moves: Route) -> Route:
    return (Move(rest=duration(moves)),)


def _joined(moves: Route) -> Iterator[Move]:
    """Leaves out the pauses between presses of one key, so that many steps become a walk of the same length."""
    for move, following in itertools.pairwise((*moves, Move())):
        yield move._replace(rest=0) if {*move.held} & {*following.held} and not following.aim else move


def _brief(move: Move) -> Move:
    return move._replace(hold=min(move.hold, TAP), rest=min(move.rest, REST))


def _without(control: Control, move: Move) -> Move:
    return move._replace(held=tuple(other for other in move.held if other != control))


def _held_through(control: Control, route: Route) -> Iterator[Move]:
    """Yields the route with one press of a control, from its first to its last."""
    first, *_, last = 2 * [index for index, move in enumerate(route) if control in move.held] or [0, 0]
    for index, move in enumerate(route):
        if first <= index < last and not move.action:
            yield move._replace(held=tuple(dict.fromkeys((control, *move.held))), rest=0, observed=False)
            yield Move((control,), move.rest) if move.rest else Move()
        else:
            yield move


def _simpler(move: Move) -> Iterator[Move]:
    yield from (_without(control, move) for control in move.held)
    yield move._replace(aim=(), observed=False)


def _shorter(move: Move) -> Iterator[Move]:
    yield _brief(move)
    for part, least in (("rest", REST), ("hold", TAP)):
        if (half := getattr(move, part) // (2 * TAP) * TAP) >= least:
            yield move._replace(rest=half) if part == "rest" else move._replace(hold=half)

"""Moves: what the explorer chooses, stores, plays again and shrinks. Their times are whole microseconds."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gbscript.timeline.events import DEFAULT_HOLD
from gbscript.timeline.trace import Input

MILLISECOND, SECOND = 1000, 1_000_000
TAP = round(DEFAULT_HOLD * SECOND)
REST = 160 * MILLISECOND
"""The pause after a tap. Shrinking cuts no wait below it, so that a script does not depend on a single frame."""
BEAT = 200 * MILLISECOND
"""The time between two choices while a key is held."""
NEXT_WINDOW = "<next window>"
"""The action that turns to a game's new window, once the current one has closed."""

Control = tuple[str, str]
"""A device with one of its keys or buttons, as in a trace."""


class Move(NamedTuple):
    """Controls that are down for `hold`, and then up for `rest`. With no rest, the next move may keep them down."""

    held: tuple[Control, ...] = ()
    hold: int = 0
    rest: int = 0
    aim: tuple[tuple[str, str, tuple[int, int] | float], ...] = ()
    """Inputs that come first and are no presses, such as the pointer's place: each a device, a control and a value."""
    action: str | None = None
    """One of the script's own `actions`, which runs first."""
    arguments: tuple[tuple[str, int | float | str], ...] = ()
    """The action's arguments, by name."""
    observed: bool = False
    """Whether the script's `observe` steps run at the end."""

    @property
    def name(self) -> str:
        """What the move does, whatever its arguments and the rest after it."""
        if not (self.held or self.aim or self.action):
            return f"wait {self.rest // MILLISECOND} ms"
        words = [f"{control} click" if device == "button" else control for device, control in self.held]
        places = [f"at {value}" for *_, value in self.aim]
        length = f"for {self.hold // MILLISECOND} ms" if self.held and self.hold != TAP else ""
        return " ".join(filter(None, [self.action, "+".join(words), *places, length]))

    @property
    def stays_down(self) -> tuple[Control, ...]:
        return () if self.rest else self.held

    def inputs(self, start: int, down: Sequence[Control]) -> list[Input]:
        """Returns the move's inputs, if it begins at `start` with some controls still down."""
        at, end = start / SECOND, (start + self.hold) / SECOND
        return [
            *(Input(at, *control, False) for control in reversed(down) if control not in self.held),
            *(Input(at, *aim) for aim in self.aim),
            *(Input(at, *control, True) for control in self.held if control not in down),
            *(Input(end, *control, False) for control in reversed(self.held) if self.rest),
        ]


Route = tuple[Move, ...]


def duration(route: Iterable[Move]) -> int:
    return sum(move.hold + move.rest for move in route)


def presses(route: Route) -> int:
    """Counts a route's presses, clicks and actions."""
    pairs = itertools.pairwise((Move(), *route))
    return sum(len({*move.held} - {*before.stays_down}) + bool(move.action) for before, move in pairs)


def route_of(trace: Sequence[Input], start: float, end: float) -> Route:
    """Returns moves that send a trace if they begin at `start`, and that last until `end`."""
    moves, begun = [Move()], round(start * SECOND)
    for sent in trace:
        at, control, last = round(sent.at * SECOND), (sent.device, sent.control), moves[-1]
        if at > begun:
            moves[-1:] = [last._replace(hold=at - begun), last := Move(last.held)]
            begun = at
        if sent.value is True:
            moves[-1] = last._replace(held=(*last.held, control))
            if control in (moves[-2].held if moves[1:] else ()) and moves[-2].hold > 1:  # let go and pressed at once
                moves[-2] = moves[-2]._replace(hold=moves[-2].hold - 1, rest=1)
        elif sent.value is False:
            moves[-1] = last._replace(held=tuple(other for other in last.held if other != control))
        else:
            moves[-1] = last._replace(aim=(*last.aim, (*control, sent.value)))
    moves[-1] = moves[-1]._replace(hold=max(round(end * SECOND) - begun, 0))
    return tidy(moves)


def tidy(moves: Iterable[Move]) -> Route:
    """Returns the same play in fewer moves: waits join the move before them, and so do unbroken holds."""
    route: list[Move] = []
    for move in moves:
        move = move if move.held else move._replace(hold=0, rest=move.hold + move.rest)
        joins = route and not (route[-1].observed or move.aim or move.action)
        if joins and not move.held:
            route[-1] = route[-1]._replace(rest=route[-1].rest + move.rest, observed=move.observed)
        elif joins and move.held == route[-1].stays_down:
            route[-1] = route[-1]._replace(hold=route[-1].hold + move.hold, rest=move.rest, observed=move.observed)
        elif move != Move():
            route.append(move)
    return tuple(route)

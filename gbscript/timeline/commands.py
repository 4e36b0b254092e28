"""What the runtime and the dispatcher say to each other."""

from __future__ import annotations

from typing import NamedTuple

from gbscript.x11.xtest import Stroke

QueuedInput = tuple[float, int, tuple[Stroke, ...]]
"""Seconds from zero, the event's number, and its requests."""
InputOutcome = tuple[int, int, float | None, float]
"""The track, the event's number, when it was sent (None if skipped), and the zero then in force."""


class Add(NamedTuple):
    """Adds events to a track, which waits until it has a zero."""

    track: int
    inputs: list[QueuedInput]
    never_skip: bool = False
    """Nothing is skipped: after a delay, the rest of the track moves back by as much."""
    guard: frozenset[int] | range = frozenset()
    """If not empty, the track halts unless one of these windows has the focus."""
    at_exit: bytes = b""
    """Requests to send when the dispatcher ends."""


class MoveZero(NamedTuple):
    track: int
    zero: float


class Cancel(NamedTuple):
    """Drops a track's events and lets go of what it holds."""

    track: int


Command = Add | MoveZero | Cancel


class Report(NamedTuple):
    outcomes: list[InputOutcome]
    ended: list[tuple[int, bool]]
    """Tracks that are over, each with whether it was for losing the focus."""


class Ready(NamedTuple):
    latency: float
    """Seconds from sending a request to the sleeping server's answer."""
    realtime: bool

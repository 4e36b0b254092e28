"""The song's clock, and how far the notes have scrolled by a given time."""

from __future__ import annotations

from collections.abc import Sequence

TRAVEL_MS = 1500
"""How long a note takes from the edge of the lanes to the line, at normal speed."""


def song_time(elapsed_ms: float, rate: float, stalls: Sequence[tuple[float, float]]) -> float:
    """The song's time, on a clock that runs at `rate` and stands still for each `(at_ms, length_ms)`."""
    now = elapsed_ms * rate
    for at, length in sorted(stalls):
        if now > at:
            now = max(at, now - length * rate)
    return now


def elapsed_at(song_ms: float, rate: float, stalls: Sequence[tuple[float, float]]) -> float:
    """The inverse of `song_time`."""
    return song_ms / rate + sum(length for at, length in stalls if at < song_ms)


def scrolled(song_ms: float, speed_changes: Sequence[tuple[float, float]]) -> float:
    """Lane lengths covered by `song_ms`. Each `(at_ms, factor)` sets the speed from then on."""
    distance, speed = song_ms, 1.0
    for at, factor in sorted(speed_changes):
        distance += max(0.0, song_ms - at) * (factor - speed)
        speed = factor
    return distance / TRAVEL_MS

"""Finds a song's time zero by matching the notes seen to those of its beatmap."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TOLERANCE = 0.025  # s by which a note may miss its place in the beatmap, a frame and a half
SPEED_ERROR = 0.03  # share by which the speed may be wrong at first, which tells on notes that are far apart
FITS_PER_FAULT = 4  # notes must fit for each that is extra or absent, since text may hide or mimic a few
ANCHORS = 3  # first notes tried against the beatmap, in case one or two of them are false
NOTES_PER_BLEMISH = 6  # a place may score one less for this many notes seen, and still count as equal


class Arrival(NamedTuple):
    """A note's lane, and the moment in seconds at which it meets the line."""

    time: float
    lane: int


@dataclass(frozen=True)
class BeatmapFit:
    """A time zero, and how well the beatmap then explains the notes seen."""

    zero: float
    fitting: int
    """Notes seen that the beatmap has."""
    extra: int
    """Notes seen that the beatmap has not."""
    absent: int
    """Notes that the beatmap has in the stretch watched, and that were not there."""

    @property
    def sound(self) -> bool:
        return self.fitting >= FITS_PER_FAULT * (self.extra + self.absent)


class Beatmap:
    """A song's notes, in seconds from its time zero."""

    def __init__(self, notes: Iterable[Arrival]) -> None:
        ordered = sorted(set(notes))
        self._times = np.array([note.time for note in ordered])
        self._lanes = {
            lane: np.array([note.time for note in ordered if note.lane == lane])
            for lane in {note.lane for note in ordered}
        }

    def nearest(self, lane: int, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns, for each time, that of the lane's nearest note."""
        targets = self._lanes.get(lane)
        if targets is None:
            return np.full_like(times, np.inf)
        after = np.searchsorted(targets, times).clip(max=len(targets) - 1)
        before = (after - 1).clip(min=0)
        return targets[np.where(times - targets[before] < targets[after] - times, before, after)]

    def match(self, seen: Sequence[Arrival], since: float, near: float | None = None) -> BeatmapFit | None:
        """Returns the zero that best explains `seen`, which is every note due from `since` to the last of them.

        Beatmaps repeat themselves, so among equals the answer is the one nearest to `near`, or else the
        earliest place in the song. None when the beatmap has nothing in those lanes.
        """
        anchors = [note.time - self._lanes[note.lane] for note in seen[:ANCHORS] if note.lane in self._lanes]
        if not anchors:
            return None
        zeros = np.concatenate(anchors)
        errors = np.array([note.time - zeros - self.nearest(note.lane, note.time - zeros) for note in seen])
        slack = np.array([[TOLERANCE + SPEED_ERROR * abs(note.time - seen[0].time)] for note in seen])
        fits = np.abs(errors) <= slack
        fitting = fits.sum(axis=0)
        # Whether a note at the very end of the stretch should have been seen is not certain.
        last = seen[-1].time - 2 * float(slack.max())
        expected = np.searchsorted(self._times, last - zeros) - np.searchsorted(self._times, since - zeros)
        inside = np.array([[since <= note.time < last] for note in seen])
        absent = (expected - (fits & inside).sum(axis=0)).clip(min=0)
        score = 2 * fitting - absent
        # One blemish must not send the lock to a later repeat of a long pattern.
        equals = np.flatnonzero(score >= score.max() - len(seen) // NOTES_PER_BLEMISH)
        best = equals[np.argmax(zeros[equals]) if near is None else np.argmin(np.abs(zeros[equals] - near))]
        zero = zeros[best] + np.median(errors[fits[:, best], best][:ANCHORS])
        return BeatmapFit(float(zero), int(fitting[best]), len(seen) - int(fitting[best]), int(absent[best]))

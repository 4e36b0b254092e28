"""Finds the tracks along which notes travel, and the lanes that those tracks imply."""

from __future__ import annotations

from collections import Counter
from itertools import combinations

import cv2
import numpy as np

from gbscript.geometry import Image
from gbscript.lanes.calibration.pixels import (
    CLEAR,
    NARROWEST_LANE,
    SLACK,
    UNEVEN,
    USUAL_LANES,
    WIDEST_NOTE,
    Array,
    Column,
    NotSure,
    difference,
    listed,
)
from gbscript.lanes.playfield import MOST_LANES

COLUMN_STEP = 4  # px between the columns that vote on the scroll; every note spans several
IN_STEP = 0.3  # of the edges that changed must share one shift, which video and flashing text do not
NOTE_REACH = 41  # px of height within which edges belong to one note, such as an arrow's head and shaft
SIGHTINGS = 2  # frames in which a track must show, since text that hides part of a note shifts its middle
WIDTH_SPREAD = 1.6  # ratio to the usual note's width; beyond it lie bar lines, joined chords and fragments
LEAST_FILL = 0.15  # of a lane's width is covered by its notes


class Traffic:
    """Collects, frame by frame, the columns in which edges move up or down together."""

    def __init__(self, first: Image) -> None:
        self._edges = _level_edges(first)
        self._sightings: Counter[Column] = Counter()
        self._descent = 0
        self.tracks: list[Column] = []
        """Where notes have travelled, from left to right, each as wide as its notes."""

    @property
    def upward(self) -> bool | None:
        """Whether the notes rise; None until some have been followed."""
        return self._descent < 0 if self.tracks else None

    def add(self, frame: Image) -> None:
        before, self._edges = self._edges, _level_edges(frame)
        gone, come = before & ~self._edges, self._edges & ~before
        if not (shift := _common_shift(gone, come)):
            return
        expected: Array = cv2.dilate(
            np.asarray(np.roll(before, shift, axis=0), np.uint8), np.ones((SLACK + 1, 1), np.uint8)
        )
        carried: Array = come & expected
        notes = cv2.dilate(carried, np.ones((NOTE_REACH, 1), np.uint8))
        outlines, _ = cv2.findContours(notes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        seen = {
            Column(x, x + w) for x, _, w, _ in map(cv2.boundingRect, outlines) if NARROWEST_LANE <= w <= WIDEST_NOTE
        }
        self._sightings.update(seen)
        self._descent += len(seen) * int(np.sign(shift))
        self.tracks = _distinct(self._sightings) if self._sightings else []


def lanes_of_tracks(tracks: list[Column], span: Column, count: int | None) -> list[Column]:
    """Returns all the lanes, although some have had no note yet. `span` is the judgment line's."""
    xs = np.array([track.centre for track in tracks])
    steps, note_width = np.diff(xs), min(track.width for track in tracks)
    if count and len(tracks) >= count and steps.max() < UNEVEN * steps.min():
        return [Column.around(x, steps.min()) for x in xs]
    grids = []
    for lanes in [count] if count else range(USUAL_LANES, MOST_LANES + 1):
        for first, last in combinations(range(lanes), 2):
            pitch = (xs[-1] - xs[0]) / (last - first)
            centres = xs[0] + pitch * (np.arange(lanes) - first)
            on_grid = np.abs(xs[:, None] - centres).min(axis=1).max() <= 1
            margin = min(centres[0] - span.left, span.right - centres[-1])
            # Two tracks fit many grids, and so do any without a count: then the line must leave no room for more lanes.
            fills = (count and len(tracks) > 2) or (margin < pitch and (count or steps.min() <= pitch + SLACK))
            # Without a count, a place beside four lanes is a margin as often as a lane, until a note shows in it.
            fills = fills and (count or lanes == USUAL_LANES or last - first + 1 == lanes)
            if on_grid and fills and margin >= note_width / 2 - SLACK and LEAST_FILL * pitch < note_width <= pitch + 1:
                grids.append([Column.around(x, pitch) for x in centres])
    if len(grids) > 1 or len(tracks) == 2 or not count:
        grids = [grid for grid in grids if abs((grid[0].centre + grid[-1].centre) / 2 - span.centre) <= 1]
    if len(grids) != 1:
        raise NotSure(f"no lanes are drawn, and notes have moved only at {listed(tracks)}, which may not be all lanes")
    return grids[0]


def _level_edges(frame: Image) -> Array:
    return np.asarray((difference(frame[1:], frame[:-1]) > CLEAR // 2).view(np.uint8))


def _common_shift(gone: Array, come: Array) -> int:
    """Returns the rows by which most edges moved down, or 0 if they did not move together."""
    busy = np.flatnonzero(gone[:, ::COLUMN_STEP].any(axis=0) & come[:, ::COLUMN_STEP].any(axis=0)) * COLUMN_STEP
    rows = len(gone)
    size = cv2.getOptimalDFTSize(2 * rows)
    old, new = (np.fft.rfft(edges[:, busy].T, size) for edges in (gone, come))
    shifts = np.array(sorted(range(-rows // 2, rows // 2), key=abs))
    matches = np.fft.irfft((new * old.conj()).sum(axis=0), size)[shifts].round()
    return int(shifts[matches.argmax()]) if matches.max() > IN_STEP * come[:, busy].sum() else 0


def _distinct(sightings: Counter[Column]) -> list[Column]:
    """Returns the tracks that were seen most often, without those that overlap them."""
    usual = np.median([track.width for track in sightings.elements()])
    likely = [track for track in sightings if usual / WIDTH_SPREAD < track.width < usual * WIDTH_SPREAD]
    votes = {a: sum(sightings[b] for b in likely if abs(a.left - b.left) + abs(a.right - b.right) <= 2) for a in likely}
    tracks: list[Column] = []
    for track in sorted(likely, key=lambda track: (-votes[track], -sightings[track], -track.width)):
        apart = all(min(track.right, other.right) - max(track.left, other.left) <= SLACK for other in tracks)
        if apart and votes[track] >= SIGHTINGS:
            tracks.append(track)
    return sorted(tracks)

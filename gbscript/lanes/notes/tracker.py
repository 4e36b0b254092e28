"""Turns the frames of a playfield into the notes that are on their way."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gbscript.errors import StepFailure
from gbscript.geometry import Image
from gbscript.lanes.notes.edges import BAR_LINE, find_edges
from gbscript.lanes.notes.lengths import SLACK, SPREAD, NoteLengths
from gbscript.lanes.notes.scroll import ScrollFit, SteadyScroll
from gbscript.lanes.notes.silhouette import Backdrop, Silhouette
from gbscript.lanes.notes.tracks import TEXT_DRIFT, TRAVEL, EdgeTrack, Tracks
from gbscript.lanes.playfield import Playfield

LEAST_TRAVEL = 34  # px before the line; an edge must travel some way before it is believed
TALLEST = 1.6  # lane widths; a longer shape is never one plain note
BODY = 1.25  # times the tallest note; a shape that goes on for this long has a hold's body
SHORT_STACK = 3  # notes; most overlaps are this short, and most holds are longer
DIMMER = 0.8  # of the head's contrast; a hold's body has less, and a note between two others has as much
BURIED_FRONT, BURIED_BACK = 12, 0.25  # px, and share of the lane, that an edge may move unseen inside a shape
AGREEING = 3  # frames that must show a body, since text may join two notes for a moment


@dataclass(frozen=True)
class TrackedNote:
    """A note whose positions are amounts of scroll, which `SteadyScroll.time_at` turns into moments."""

    serial: float
    """The number of the note's shape, plus a fraction for the later notes of a stack."""
    lane: int
    position: float
    """Where the note's centre meets the judgment line."""
    end: float | None = None
    """Where a hold note's tail meets the line, infinite while the tail is out of sight. None for a plain note."""


class NoteTracker:
    """Pairs the edges that move with the lanes into plain notes, overlapping notes and holds.

    `holds` says whether a long shape with no seam is a hold or overlapping notes. With None, its looks decide.
    """

    def __init__(self, playfield: Playfield, holds: bool | None = None) -> None:
        length = playfield.bottom - playfield.judge_y if playfield.upward else playfield.judge_y - playfield.top
        if length < LEAST_TRAVEL:
            raise StepFailure(f"the lanes show only {length:.0f} px before the line, too little to see notes move")
        self._lane_widths = [lane.width for lane in playfield.lanes]
        self._backdrop = Backdrop(playfield)
        self._tracks = Tracks(self._backdrop.rows)
        self._scroll = ScrollFit()
        self._lengths = NoteLengths(len(playfield.lanes))
        self._holds = holds
        self._short: dict[float, bool] = {}
        """For each shape so far that could be a stack or a hold, whether it was short."""
        self._time: float | None = None
        self.notes: list[TrackedNote] = []
        """The notes on their way and those just past, soonest first."""

    @property
    def motion(self) -> SteadyScroll | None:
        return self._scroll.motion

    def see(self, image: Image, time: float) -> None:
        """Takes the next frame and the moment at which it appeared, in seconds."""
        silhouette = self._backdrop.subtract(image, time)
        elapsed, self._time = (0.0 if self._time is None else time - self._time), time
        edges = find_edges(silhouette, self._lengths.plain)
        if self._tracks.advance(edges, silhouette.width > 0, elapsed, self._scroll.speed):
            self._scroll.add(time, self._tracks.scrolled)
        confirmed = sorted((track for track in self._tracks.all if track.confirmed), key=lambda track: track.order)
        notes = []
        for lane in range(len(self._lane_widths)):
            tracks = self._without_late_edges([track for track in confirmed if track.edge.lane == lane])
            for front, behind in zip(tracks, [*tracks[1:], None], strict=False):
                notes += self._notes(front, behind, silhouette) if front.edge.front else []
        self._lengths.update()
        self.notes = sorted(notes, key=lambda note: note.position)

    def _without_late_edges(self, tracks: list[EdgeTrack]) -> list[EdgeTrack]:
        """Returns a lane's edges without those that turn up inside a note when light or text hides a part of it."""
        kept: list[EdgeTrack] = []
        for index, track in enumerate(tracks):
            if kept and kept[-1].edge.front:
                entry = kept[-1].first_row - self._backdrop.rows * TEXT_DRIFT
                following = next((other for other in tracks[index:] if other.first_row >= entry), None)
                only_end = following and following.edge.front and not track.edge.front
                limit = BURIED_FRONT if track.edge.front else self._backdrop.rows * BURIED_BACK
                if track.buried - kept[-1].buried > limit or (following is not track and not only_end):
                    continue
            kept.append(track)
        return kept

    def _notes(self, front: EdgeTrack, behind: EdgeTrack | None, silhouette: Silhouette) -> list[TrackedNote]:
        """Returns the notes in the shape that begins at `front`. `behind` is the lane's next edge."""
        lane = front.edge.lane
        back = behind if behind and not behind.edge.front else None
        start = front.place + self._backdrop.origin
        span = back.place - front.place if back else math.inf
        tallest = self._lane_widths[lane] * TALLEST
        length, row = self._lengths.plain[lane], max(0, round(front.place - self._tracks.scrolled))
        if span <= BAR_LINE and length and length > 2 * BAR_LINE:
            return []  # The rim of a note that was in the first frame shows by itself for a while.
        # Notes are measured until halfway, which is after they have faded in and before anything covers them.
        free = (
            back
            and BAR_LINE < span <= tallest
            and not (front.edge.seam or back.edge.seam or front.misses or back.misses)
        )
        if free and (length is None or row > self._backdrop.rows / 2):
            self._lengths.measure(lane, front.serial, span)
        if back and length and (count := self._stacked(front, back, length, silhouette, row)):
            centres = np.linspace(start + length / 2, start + span - length / 2, count).tolist()
            return [TrackedNote(front.serial + n / count, lane, centre) for n, centre in enumerate(centres)]
        if back and span <= (length * SPREAD + SLACK if length else tallest):
            centre = span / 2
            if length and front.edge.seam != back.edge.seam:
                centre = span - length / 2 if front.edge.seam else length / 2
            return [TrackedNote(front.serial, lane, start + centre)]
        if length is None:
            length = _head_length(silhouette, lane, row, self._lane_widths[lane])
            if not back and front.travel < min(tallest, BODY * length + TRAVEL):
                return []  # Part of the shape may still pass for backdrop, if it was in the first frame.
        body = silhouette.width[lane, row:] > 0
        front.trailing += not front.misses and len(body) > tallest and bool(body[: int(BODY * tallest)].all())
        end: float | None = start + span - (length / 2 if back and back.width >= front.width - 1 else 0)
        if behind and not back:
            # A body that was in the first frame passes for backdrop, and its tail then for the front of a note.
            end = behind.place + self._backdrop.origin if front.trailing >= AGREEING else None
        elif not back and not row and not body[: len(body) // 2].any():
            end = None  # The tail went by unseen.
        return [TrackedNote(front.serial, lane, start + length / 2, end)]

    def _stacked(self, front: EdgeTrack, back: EdgeTrack, length: float, silhouette: Silhouette, row: int) -> int:
        """Returns how many plain notes overlap in the shape, or 0 if it is a single note or a hold.

        A stack looks like its first note from end to end. So do the holds of some games, but those are mostly long.
        """
        span, lane = back.place - front.place, front.edge.lane
        count = 1 + math.ceil((span - self._lengths.longest[lane]) / length)
        if count < 2 or self._holds is not None:
            return count if count > 1 and not self._holds else 0
        if not (front.misses or back.misses):
            profile = np.array([silhouette.width[lane], silhouette.contrast[lane]])
            starts = np.linspace(row, row + span - length, count).astype(int)
            width, contrast = np.array([profile[:, at : at + round(length)].mean(axis=1) for at in starts]).T
            alike = width.min() >= width[0] - 1 and contrast.min() >= DIMMER * contrast[0]
            front.stacked += 1 if alike and abs(back.width - front.width) <= 1 else -1
            if front.stacked > 0:
                self._short[front.serial] = count <= SHORT_STACK
        lead = 2 * sum(self._short.values()) - len(self._short)
        return count if front.stacked > 0 and lead >= (count > SHORT_STACK) else 0


def _head_length(silhouette: Silhouette, lane: int, row: int, lane_width: float) -> float:
    """Returns the length of a hold's head before any plain note was seen: twice the way to its widest part."""
    width = silhouette.width[lane, row : row + int(lane_width)]
    widest = np.flatnonzero(width == width.max(initial=0))
    if not len(widest) or widest[-1] == len(width) - 1:
        return lane_width / 3  # The head is no wider than the body, so this is a usual bar's length.
    return float(widest[0] + widest[-1] + 1)

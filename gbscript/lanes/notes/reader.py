"""Decides by sight when each lane's key goes down and up, with no beatmap."""

from __future__ import annotations

import math
from typing import NamedTuple

from gbscript.geometry import Image
from gbscript.lanes.notes.scroll import SteadyScroll
from gbscript.lanes.notes.tracker import NoteTracker, TrackedNote
from gbscript.lanes.playfield import Playfield

HORIZON = 0.07  # s ahead that a stroke is decided: late enough to heed a change of speed, yet two frames early
TAP = 0.04  # s that a key is down, so that a game that polls at 30 fps sees it
GAP = 0.015  # s that a key is up before it goes down again, about one frame
TOO_LATE = 0.12  # s after which a note is given up, since a press would count as a stray one
SAME_NOTE = 0.03  # s; a note this near to the one just played is that note, found again


class LaneStroke(NamedTuple):
    """A lane's key going down or up."""

    time: float
    lane: int
    down: bool


class NoteReader:
    """Turns the tracked notes into key strokes, shortly before each is due."""

    def __init__(self, playfield: Playfield, holds: bool | None = None) -> None:
        self.tracker = NoteTracker(playfield, holds)
        self._played: list[TrackedNote | None] = [None] * len(playfield.lanes)
        self._last = [LaneStroke(-math.inf, lane, False) for lane in range(len(playfield.lanes))]

    def see(self, image: Image, time: float) -> None:
        self.tracker.see(image, time)

    def strokes(self, now: float) -> list[LaneStroke]:
        """Returns the strokes that have come within the horizon since the last call. Each lane's are in order."""
        motion = self.tracker.motion
        if motion is None:
            return []
        strokes = []
        for lane in range(len(self._last)):
            while (stroke := self._next(lane, motion, now)) is not None:
                self._last[lane] = stroke
                strokes.append(stroke)
        return strokes

    def _next(self, lane: int, motion: SteadyScroll, now: float) -> LaneStroke | None:
        last, played = self._last[lane], self._played[lane]
        notes = [note for note in self.tracker.notes if note.lane == lane]
        past = motion.position + (now - TOO_LATE - motion.time) * motion.speed
        coming = next((n for n in notes if n.position > past and (not played or _follows(n, played, motion))), None)
        due = motion.time_at(coming.position) if coming else math.inf
        if last.down and played:
            held = next((note for note in notes if note.serial == played.serial), None)
            end = last.time + TAP
            if held and held.end is not None:
                end = max(end, motion.time_at(held.end))
            release = max(min(end, due - GAP), last.time + GAP)
            return LaneStroke(max(release, now), lane, False) if release < now + HORIZON else None
        if due >= now + HORIZON:
            return None
        self._played[lane] = coming
        return LaneStroke(max(due, last.time + GAP, now), lane, True)


def _follows(note: TrackedNote, played: TrackedNote, motion: SteadyScroll) -> bool:
    """Returns whether `note` comes after the note last played, and is not that note found again."""
    if int(note.serial) == int(played.serial):
        return note.serial > played.serial
    return note.position > played.position + SAME_NOTE * motion.speed

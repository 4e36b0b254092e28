"""Locks a song's clock to the notes on screen, and keeps it in step."""

from __future__ import annotations

from collections import deque
from statistics import median

import numpy as np

from gbscript.geometry import Image
from gbscript.lanes.notes.beatmap import SPEED_ERROR, TOLERANCE, Arrival, Beatmap, BeatmapFit
from gbscript.lanes.notes.scroll import SteadyScroll
from gbscript.lanes.notes.tracker import NoteTracker, TrackedNote
from gbscript.lanes.playfield import Playfield

WATCH = 0.16  # s for which notes are watched before their speed is trusted
UNSEEN = 0.2  # s; notes due this soon after the first frame, or this long ago, may not have been tracked
RECENT = 10  # notes by which the lock is judged, a few seconds of a song
RELOCK = 3  # notes must fit before a running clock is moved to another place in the song
JUST_PAST, NEXT = 0.05, 0.25  # s; the zero goes by the notes due this soon, since the speed's error tells least


class SongSync:
    """Matches the tracked notes to a beatmap, frame by frame."""

    def __init__(self, playfield: Playfield, beatmap: Beatmap) -> None:
        self.tracker = NoteTracker(playfield)
        self.zero: float | None = None
        """When the picture's song began, reckoned from the next notes due. None until locked."""
        self.match: BeatmapFit | None = None
        """The latest attempt to lock."""
        self._beatmap = beatmap
        self._targets: dict[float, float | None] = {}
        self._fitted: deque[bool] = deque(maxlen=RECENT)
        self._began: float | None = None
        self._first_note: float | None = None

    @property
    def lost(self) -> bool:
        """Whether most of the latest notes are not the beatmap's."""
        return len(self._fitted) == RECENT and sum(self._fitted) <= RECENT // 2

    def see(self, image: Image, time: float) -> None:
        self.tracker.see(image, time)
        if self._began is None:
            self._began = time
        motion = self.tracker.motion
        notes = [note for note in self.tracker.notes if motion and motion.time_at(note.position) > time - UNSEEN]
        if motion is None or not notes:
            return
        if self._first_note is None:
            self._first_note = time
        if (self.zero is None or self.lost) and time - self._first_note >= WATCH:
            self._lock(notes, motion, since=max(self._began + UNSEEN, time))
        if self.zero is not None:
            self._follow(notes, motion, self.zero)

    def _lock(self, notes: list[TrackedNote], motion: SteadyScroll, since: float) -> None:
        seen = [Arrival(motion.time_at(note.position), note.lane) for note in notes]
        self.match = self._beatmap.match(seen, since, near=self.zero)
        if self.match and self.match.sound and (self.zero is None or self.match.fitting >= RELOCK):
            self.zero = self.match.zero
            self._targets.clear()
            self._fitted.clear()

    def _follow(self, notes: list[TrackedNote], motion: SteadyScroll, zero: float) -> None:
        """Moves the zero with the next notes, each of which keeps the place in the beatmap that it first got."""
        self._targets = {note.serial: self._targets[note.serial] for note in notes if note.serial in self._targets}
        known: list[tuple[float, float]] = []
        for note in notes:
            arrival = motion.time_at(note.position)
            if self._targets.get(note.serial) is None:
                # The note just ahead is the best yardstick: whatever delayed it has delayed this one too.
                before, ahead_zero = known[-1] if known else (motion.time, zero)
                song_time = arrival - ahead_zero
                nearest = float(self._beatmap.nearest(note.lane, np.array([song_time]))[0])
                fits = abs(nearest - song_time) <= TOLERANCE + SPEED_ERROR * abs(arrival - before)
                if fits or note.serial not in self._targets:
                    self._fitted.append(fits)
                self._targets[note.serial] = nearest if fits else None
            if (target := self._targets[note.serial]) is not None:
                known.append((arrival, arrival - target))
        coming = [(arrival, zero) for arrival, zero in known if arrival > motion.time - JUST_PAST]
        if coming:
            self.zero = median(zero for arrival, zero in coming if arrival < coming[0][0] + NEXT)

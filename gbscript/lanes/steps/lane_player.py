"""Notes seen in the live picture, as keys on a running timeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gbscript.geometry import Image
from gbscript.lanes.notes.reader import NoteReader
from gbscript.lanes.steps.frame_sampler import FrameSampler
from gbscript.timeline.events import Event
from gbscript.timeline.playback import Playback

_PACE = 0.025
"""Seconds between the frames that are looked at: every second one at 60 fps."""


class LanePlayer:
    """`keys` has a chord for each lane. `shift` is added to the moments that the picture shows."""

    def __init__(
        self, sampler: FrameSampler, playback: Playback, keys: Sequence[Sequence[str]], shift: float, holds: bool | None
    ) -> None:
        self._sampler = sampler
        self._reader = NoteReader(sampler.playfield, holds)
        self._playback = playback
        self._keys = keys
        self._shift = shift
        self.last_frame: Image | None = None
        self.measured: dict[str, Any] = {"presses": 0, "frames": 0}
        playback.measured = self.measured
        playback.move_zero(sampler.clock.now())

    def look(self) -> None:
        """Takes in one more frame, and hands the dispatcher the keys that are now nearly due."""
        self.last_frame, appeared = self._sampler.next(_PACE)
        self._reader.see(self.last_frame, appeared)
        strokes = self._reader.strokes(self._sampler.clock.now() - self._shift)
        self._playback.add(
            [
                Event(stroke.time + self._shift - self._playback.zero, "key_down" if stroke.down else "key_up", key)
                for stroke in strokes
                for key in self._keys[stroke.lane][:: 1 if stroke.down else -1]
            ]
        )
        self.measured["presses"] += sum(stroke.down for stroke in strokes)
        self.measured["frames"] += 1
        if motion := self._reader.tracker.motion:
            self.measured["speed_px_s"] = round(motion.speed, 1)

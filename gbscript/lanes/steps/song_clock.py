"""A song's time zero, read off the live picture."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event as Flag
from typing import Any

from gbscript.errors import StepFailure
from gbscript.geometry import Image
from gbscript.lanes.notes.beatmap import Beatmap
from gbscript.lanes.notes.sync import SongSync
from gbscript.lanes.steps.frame_sampler import FrameSampler
from gbscript.timeline.playback import Playback

_LOCKING_PACE, _FOLLOWING_PACE = 0.012, 0.045
"""Seconds between the frames that are looked at."""
_LEAST_CORRECTION = 0.0005


class SongClock:
    """`shift` is added to the zero that the picture shows."""

    def __init__(self, sampler: FrameSampler, beatmap: Beatmap, shift: float, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._sampler = sampler
        self._sync = SongSync(sampler.playfield, beatmap)
        self._shift = shift
        self.last_frame: Image | None = None
        self.measured: dict[str, Any] = {"frames": 0, "corrections": 0, "drift_ms": 0.0}

    def look(self, pace: float = _LOCKING_PACE) -> float | None:
        """Takes in one more frame, and gives time zero once that is known."""
        self.last_frame, appeared = self._sampler.next(pace)
        self._sync.see(self.last_frame, appeared)
        self.measured["frames"] += 1
        if (motion := self._sync.tracker.motion) and (interval := self._sampler.frame_interval):
            self.measured.update(
                speed_px_s=round(motion.speed, 1),
                frame_rate=round(1 / interval, 1),
                display_latency_ms=round(self._sampler.capture_age * 1000, 2),
                residual_ms=round(motion.residual * 1000, 2),
            )
        return None if self._sync.zero is None else self._sync.zero + self._shift

    def doubt(self) -> str:
        if (match := self._sync.match) is None:
            return "no notes were seen moving toward the line in the beatmap's lanes"
        return f"at best {match.fitting} notes fit the beatmap, with {match.extra} too many and {match.absent} missing"

    def follow(self, playback: Playback, stop: Flag) -> None:
        first = playback.zero
        while not stop.is_set():
            try:
                zero = self.look(_FOLLOWING_PACE)
            except StepFailure:
                return  # the window or the server has gone, which the timeline finds out for itself
            if self._sync.lost:
                self._warn("the notes on screen stopped fitting the beatmap, so the clock may be wrong")
            if zero is not None and abs(zero - playback.zero) > _LEAST_CORRECTION:
                playback.move_zero(zero)
                self.measured["corrections"] += 1
                self.measured["drift_ms"] = round((zero - first) * 1000, 2)

"""Estimates how far the lanes have scrolled, as a function of time."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SPANS = (1.2, 0.6, 0.3, 0.15, 0.07)  # s; the stretches tried, from the most exact to the quickest to follow
FEWEST = 4  # frames in a fit, so that one late frame can be outvoted
SLOWEST = 20.0  # px/s; slower movement is drifting text
STANDING, EXPECTED = 0.3, 3  # px; lanes stand still if they move less than the first where the second was due
SHORTEST_PAUSE, LONGEST_HITCH = 0.02, 0.25  # s; a pause outlasts a frame, and lost frames are soon made up
ROUNDING, JITTER = 0.7, 0.003  # px and s by which a frame may lie off a straight line
ON_THE_LINE, LATEST = 0.7, 3  # share of all frames, and one of this many latest, must lie on the line
PROMPT = 0.75  # quantile of the frames' advance; a frame can be shown late but never early


@dataclass(frozen=True)
class SteadyScroll:
    """Steady scrolling: `position` pixels had gone by at `time`."""

    time: float
    position: float
    speed: float
    """Pixels a second."""
    residual: float
    """How far a typical frame lies from this line, in seconds."""

    def time_at(self, position: float) -> float:
        return self.time + (position - self.position) / self.speed


class ScrollFit:
    """Fits the longest recent stretch that is a straight line, so a change of speed is taken up quickly."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque()
        self._stood = False
        self.motion: SteadyScroll | None = None
        """None until movement is seen, and while the lanes stand still."""
        self.speed = 0.0
        """The last speed at which the lanes moved."""

    def add(self, time: float, position: float) -> None:
        if self._standing(time, position):
            return
        self._samples.append((time, position))
        while time - self._samples[0][0] > SPANS[0]:
            self._samples.popleft()
        if len(self._samples) < FEWEST:
            return
        times, positions = (np.array(self._samples) - (time, position)).T
        for span in SPANS:
            count = max(FEWEST, int(np.count_nonzero(times >= -span)))
            speed, errors = _fit(times[-count:], positions[-count:])
            middle = _quantile(errors, 0.5)
            off = np.abs(errors - middle)
            slack = ROUNDING + JITTER * abs(speed)
            if _quantile(off, ON_THE_LINE) < slack and off[-LATEST:].min() < slack:
                break
        if speed < SLOWEST:
            self.motion = None
            return
        self.motion = SteadyScroll(time, position + _quantile(errors, PROMPT), speed, _quantile(off, 0.5) / speed)
        self.speed = speed

    def _standing(self, time: float, position: float) -> bool:
        """Returns whether the lanes stand still. Where the notes are afterwards tells a pause from lost frames."""
        if not self.speed:
            return False
        last_time, last_position = self._samples[-1]
        if position - last_position < STANDING and (time - last_time) * self.speed > EXPECTED:
            self._stood = True
            if time - last_time > LONGEST_HITCH:
                self.motion = None
            return True
        paused = time - last_time - (position - last_position) / self.speed
        if self._stood and paused > SHORTEST_PAUSE:
            self._samples = deque((when + paused, where) for when, where in self._samples)
        self._stood = False
        return False


def _fit(times: NDArray[np.float64], positions: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    """Returns a slope that a few late frames cannot tilt, and each sample's height above a line of that slope."""
    half = len(times) // 2
    slopes = (positions[-half:] - positions[:half]) / np.maximum(times[-half:] - times[:half], 1e-6)
    speed = float(np.sort(slopes)[half // 4 : half - half // 4].mean())
    return speed, positions - speed * times


def _quantile(values: NDArray[np.float64], share: float) -> float:
    # np.quantile costs more than the whole fit.
    return float(np.sort(values)[int(share * len(values))])

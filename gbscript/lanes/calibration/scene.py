"""Separates the frames of a window into what stands still and what travels."""

from __future__ import annotations

from collections import deque

import cv2
import numpy as np

from gbscript.geometry import Image
from gbscript.lanes.calibration.motion import Traffic
from gbscript.lanes.calibration.pixels import CLEAR, Array, distance

FRAMES_KEPT = 16  # about half a second, in which a note moves on by more than its own length
SAMPLED = 5  # frames in the median; more would cost time and clear away little more
SPARSE = 8  # px between the rows that are sampled for a column's usual colour
MOVED_SHARE = 0.06  # of a box; a shape that moves by a few pixels changes more of its box than this


class Scene:
    """The latest frames of one window, all of one size."""

    def __init__(self, first: Image) -> None:
        self.height, self.width = map(int, first.shape[:2])
        self.traffic = Traffic(first)
        self._history = deque([first], maxlen=FRAMES_KEPT)
        self.repeated = False
        """Whether the latest frame was the same as the one before."""
        self.frames = [first]
        """A few frames spread over the history, oldest first."""
        self.still = first
        """The median of `frames`, from which passing notes are gone."""

    def add(self, frame: Image) -> None:
        self.repeated = not cv2.norm(frame, self._history[-1], cv2.NORM_INF)
        if self.repeated:
            return
        self.traffic.add(frame)
        self._history.append(frame)
        picks = np.linspace(0, len(self._history) - 1, min(len(self._history), SAMPLED))
        self.frames = [self._history[round(pick)] for pick in picks]
        self.still = _median(self.frames)

    def changes(self, box: tuple[slice, slice]) -> bool:
        """Returns whether the box differs from the still picture in more frames than one passing note explains."""
        moved = [(distance(frame[box], self.still[box]) > CLEAR).mean() > MOVED_SHARE for frame in self.frames]
        return bool(sum(moved) > (len(moved) == SAMPLED))

    def ground(self, columns: slice | Array) -> Array:
        """Returns the usual colour of each of these pixel columns."""
        return np.asarray(np.median(self.still[::SPARSE, columns], axis=0))

    def is_ahead(self, y: float) -> bool:
        """Returns whether row `y` is in the half that notes travel toward, or no note has moved yet."""
        return self.traffic.upward in (None, y < self.height / 2)


def box_around(x: float, y: float, w: float, h: float) -> tuple[slice, slice]:
    """Returns the rows and columns of a box with this middle and size."""
    return slice(max(0, int(y - h / 2)), int(y + h / 2) + 1), slice(max(0, int(x - w / 2)), int(x + w / 2) + 1)


def _median(frames: list[Array]) -> Array:
    """Returns the median of up to five pictures, by comparisons that are far quicker than `np.median`."""
    a, b, c = frames[0], frames[-2], frames[-1]
    if len(frames) == SAMPLED:
        # Neither the least nor the greatest of four values can be the median of five.
        p, q, r, s, c = frames
        a, b = cv2.max(cv2.min(p, q), cv2.min(r, s)), cv2.min(cv2.max(p, q), cv2.max(r, s))
    return cv2.max(cv2.min(a, b), cv2.min(cv2.max(a, b), c))

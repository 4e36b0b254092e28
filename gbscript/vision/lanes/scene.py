"""Captures of one window, reduced to what stands still in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.errors import StepFailure
from gbscript.geometry import Image

Array: TypeAlias = NDArray[Any]

SMALLEST_PICTURE = 48
FEWEST_LANES, MOST_LANES = 2, 10
USUAL_LANES = 4
"""Where a picture can be read two ways, a reading with fewer lanes than this is the unlikely one."""


class NotSure(StepFailure):
    """The pictures do not settle where the lanes and the line are."""


@dataclass(frozen=True)
class Scene:
    frames: tuple[Image, ...]
    """The captures that show something, oldest first."""
    still: Image
    """Their median, in which moving notes fade."""

    @classmethod
    def of(cls, frames: Sequence[Image]) -> Scene:
        drawn = [f for f in frames if f.shape == frames[-1].shape and not _blank(f)]
        if not drawn:
            raise NotSure("the picture is blank")
        height, width = drawn[0].shape[:2]
        if min(height, width) < SMALLEST_PICTURE:
            raise NotSure(f"the picture is only {width}x{height}, too small to hold lanes")
        picks = np.linspace(0, len(drawn) - 1, min(len(drawn), 5)).round().astype(int)
        kept = tuple(np.ascontiguousarray(drawn[i]) for i in picks)
        return cls(kept, _median(kept))

    @property
    def height(self) -> int:
        return int(self.still.shape[0])

    @property
    def width(self) -> int:
        return int(self.still.shape[1])

    @cached_property
    def alive(self) -> bool:
        """Whether anything moved, without which standing still proves nothing."""
        return len(self.frames) > 1 and bool((self.change(slice(0, None, 3), slice(0, None, 3)) > 24).sum() > 12)

    def change(self, rows: slice | Array, columns: slice | Array) -> Array:
        """How far each of these pixels strays from the still picture in the first or the last frame."""
        still = self.still[rows, columns]
        first, last = (distance(self.frames[i][rows, columns], still) for i in (0, -1))
        return np.asarray(np.maximum(first, last))

    def unrest(self, rows: slice | Array, columns: slice | Array) -> Array:
        """Like `change`, over all frames, but excusing one of many: a passing note hides even what stands still."""
        still = self.still[rows, columns]
        strays = np.sort([distance(frame[rows, columns], still) for frame in self.frames], axis=0)
        return np.asarray(strays[-2 if len(self.frames) > 3 else -1])

    def runway(self, y: float, columns: slice | Array) -> Array:
        """The colour behind the notes, column by column, just before they reach row `y`."""
        steps = np.linspace(12, max(self.height * 0.4, 40), 21).astype(int)
        rows = int(y) + (steps if y < self.height / 2 else -steps)
        samples = self.still[rows.clip(0, self.height - 1)][:, columns]
        return np.asarray(np.sort(samples, axis=0)[len(samples) // 2])


def strongest(channels: Array) -> Array:
    """The largest of each pixel's three channels; many times faster than `max(axis=-1)`."""
    return np.asarray(np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2]))


def distance(a: Array, b: Array) -> Array:
    """How unlike two colours, or two arrays of colours, are."""
    return strongest(np.abs(a.astype(np.int16) - b.astype(np.int16)))


def _blank(frame: Image) -> bool:
    return frame.size == 0 or bool((frame[::5] == frame[0]).all() and (frame[0] == frame[0, 0]).all())


def _median(frames: Sequence[Image]) -> Array:
    if len(frames) < 3:
        return frames[-1]
    if len(frames) < 5:
        a, b, c = frames[0], frames[-2], frames[-1]
    else:
        # Neither the least nor the greatest of four values can be the median of five.
        p, q, r, s, c = frames
        a = np.maximum(np.minimum(p, q), np.minimum(r, s))
        b = np.minimum(np.maximum(p, q), np.maximum(r, s))
    return cv2.max(cv2.min(a, b), cv2.min(cv2.max(a, b), c))


def window(x: float, y: float, w: float, h: float) -> tuple[slice, slice]:
    """The rows and columns of a box with this middle and size."""
    return slice(max(0, int(y - h / 2)), int(y + h / 2) + 1), slice(max(0, int(x - w / 2)), int(x + w / 2) + 1)

"""The colour arithmetic, thresholds and types that all parts of lane calibration share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.errors import StepFailure

Array: TypeAlias = NDArray[Any]

# A contrast is the largest difference in any channel, in levels from 0 to 255.
FAINT = 10  # levels; more than gradients and dithering make between neighbouring pixels
CLEAR = 24  # levels; the dimmest note has this much against its lane
BOLD = 60  # levels; lines and notes have this much, while textures, beat lines and the rims of panels have less
SLACK = 2  # px; rounding and smoothed edges move a measured position by this much
NARROWEST_LANE, WIDEST_NOTE = 14, 260  # px; narrower strips are borders, and wider shapes are panels
USUAL_LANES = 4  # without a count, fewer columns or shapes than this are more likely panels or a chord
UNEVEN = 1.75  # the largest ratio of two steps from lane to lane; a missing lane makes it 2


class NotSure(StepFailure):
    """The pictures do not settle where the lanes and the judgment line are."""


class Column(NamedTuple):
    """The pixel columns from `left` up to, but without, `right`."""

    left: float
    right: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def centre(self) -> float:
        return (self.left + self.right - 1) / 2

    @classmethod
    def around(cls, centre: float, width: float) -> Column:
        return cls(centre + (1 - width) / 2, centre + (1 + width) / 2)


def listed(columns: Iterable[Column]) -> str:
    """Returns the columns' centres as text for a message."""
    return "x=" + ", ".join(f"{column.centre:.0f}" for column in columns)


def strongest(channels: Array) -> Array:
    """Returns the largest of each pixel's three channels, many times faster than `max(axis=-1)`."""
    return np.asarray(np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2]))


def distance(a: Array, b: Array) -> Array:
    """Returns the contrast between two colours, or between two arrays of colours that broadcast."""
    return strongest(np.abs(a.astype(np.int16) - b.astype(np.int16)))


def difference(a: Array, b: Array) -> Array:
    """Returns the contrast between two whole pictures of one size, faster than `distance`."""
    red, green, blue = cv2.split(cv2.absdiff(a, b))
    return np.asarray(cv2.max(cv2.max(red, green), blue))

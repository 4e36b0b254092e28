"""Finds the small closed outlines of a picture: receptors, keys, letters and notes, not yet told apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from gbscript.geometry import Image
from gbscript.lanes.calibration.pixels import BOLD, CLEAR, FAINT, WIDEST_NOTE, Array, difference, distance
from gbscript.lanes.calibration.scene import SPARSE
from gbscript.vision.runs import runs

SMALLEST_SHAPE = 5  # px; a narrow letter
THICKEST_STRING = 12  # px; a line that joins shapes is no thicker
GRAINY = 0.2  # of all pixels; with more edges than this, tracing would take long and show nothing
SYMMETRIC = 0.92  # of a ring, box or arrow is covered by its mirror image, but less of two merged shapes


@dataclass(frozen=True)
class Shape:
    """An outline, with the middle and the size of its bounding box."""

    x: float
    y: float
    w: int
    h: int
    outline: Array = field(compare=False, repr=False)

    @classmethod
    def of(cls, outline: Array) -> Shape:
        # An edge is marked on the pixel before it, so outlines begin one pixel early.
        x, y, w, h = cv2.boundingRect(outline)
        return cls(x + w / 2, y + h / 2, w - 1, h - 1, outline)

    @cached_property
    def mirrors(self) -> tuple[bool, bool]:
        """Whether the shape is its own mirror image from left to right, and from top to bottom."""
        mask = _silhouette(cv2.convexHull(self.outline))
        sideways, upside_down = ((mask & image).sum() > SYMMETRIC * mask.sum() for image in (mask[:, ::-1], mask[::-1]))
        return sideways, upside_down

    def overlaps(self, other: Shape) -> bool:
        return abs(self.x - other.x) < (self.w + other.w) / 2 and abs(self.y - other.y) < (self.h + other.h) / 2


def find_shapes(picture: Image) -> list[Shape]:
    """Returns the outlines at three contrasts: the lowest finds dim shapes, the highest frees bright ones."""
    across = difference(picture[:-1, 1:], picture[:-1, :-1])
    down = difference(picture[1:, :-1], picture[:-1, :-1])
    # Separators and strings would join the shapes that they touch.
    lasting = np.sort(across[::SPARSE], axis=0, kind="stable")[len(across) // SPARSE // 2]
    edges = cv2.max(across * (across // 2 > lasting), down)
    # Keys that run off the end of the picture are closed there.
    ends = distance(picture[[0, -1], :-1], np.median(picture[::SPARSE, :-1], axis=0))
    edges[[0, -1]] = np.maximum(edges[[0, -1]], ends)
    shapes: dict[Shape, None] = {}
    for contrast in (FAINT, CLEAR, BOLD):
        if (edges[::SPARSE, ::SPARSE] >= contrast).mean() > GRAINY:
            continue
        outlines, _ = cv2.findContours((edges >= contrast).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        for outline in outlines:
            _, _, w, h = cv2.boundingRect(outline)
            if w <= WIDEST_NOTE and min(w, h) > SMALLEST_SHAPE:
                shapes[Shape.of(outline)] = None
            if THICKEST_STRING < h < w / 2:
                shapes.update(dict.fromkeys(_beads(outline)))
    return list(shapes)


def _beads(outline: Array) -> Iterator[Shape]:
    """Yields the shapes that a level line strings together into one outline."""
    x, y, _, _ = cv2.boundingRect(outline)
    mask = _silhouette(outline)
    thickness = mask.sum(axis=0)
    thin = thickness[thickness <= THICKEST_STRING]
    line = np.median(thin) if len(thin) > SMALLEST_SHAPE else np.inf
    for left, right in runs(thickness > line + 1):
        if THICKEST_STRING < right - left <= WIDEST_NOTE and np.median(thickness[left:right]) > line + SMALLEST_SHAPE:
            # The line hides a pointed end, such as an arrow's, for about half of the line's thickness.
            before, after = (int(line / 2) * (thickness[end] < line + SMALLEST_SHAPE) for end in (left, right - 1))
            left = max(0, left - before)
            yield Shape.of(cv2.findNonZero(mask[:, left : right + after]) + np.array([x + left, y], np.int32))


def _silhouette(outline: Array) -> Array:
    x, y, w, h = cv2.boundingRect(outline)
    return cv2.drawContours(np.zeros((h, w), np.uint8), [outline], -1, (1,), cv2.FILLED, offset=(-x, -y))

"""Small closed outlines: receptors, notes and letters, not yet told apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from gbscript.geometry import Image
from gbscript.vision.lanes.scene import Array, strongest
from gbscript.vision.runs import runs

CONTRASTS = (9, 26, 64)
"""Outlines are traced at each: the first finds dim shapes, the last frees bright ones from a busy backdrop."""
NARROWEST, WIDEST = 5, 260


@dataclass(frozen=True)
class Shape:
    x: float
    y: float
    """The middle of its bounding box."""
    w: int
    h: int
    outline: Array = field(compare=False, repr=False)
    strung: bool = field(default=False, compare=False)
    """Whether it was cut free from a line that runs through it."""

    @classmethod
    def of(cls, outline: Array) -> Shape:
        # An edge is marked on the pixel before it, so outlines begin one pixel early.
        x, y, w, h = cv2.boundingRect(outline)
        return cls(x + w / 2, y + h / 2, w - 1, h - 1, outline)

    @cached_property
    def _square(self) -> Array:
        mask = _silhouette(self.outline)
        return cv2.resize(mask * 255, (24, 24), interpolation=cv2.INTER_AREA) > 127

    @cached_property
    def symmetry(self) -> float:
        """The share of it that its best mirror image covers, or 0 if it is too slight to tell."""
        square = self._square
        mirrored = (square[::-1], square[:, ::-1], square.T, square[::-1, ::-1].T)
        area = np.count_nonzero(square)
        return max(np.count_nonzero(square & m) for m in mirrored) / area if area > 0.3 * square.size else 0

    @property
    def points(self) -> int:
        """-1 if it points left, 1 if it points right, else 0."""
        square = self._square
        if np.count_nonzero(square & square[:, ::-1]) > 0.88 * np.count_nonzero(square):
            return 0
        return int(np.sign(int(square[:, :2].sum()) - int(square[:, -2:].sum())))

    @property
    def is_symmetric(self) -> bool:
        """Whether it has a mirror axis, as rings, boxes and arrows do."""
        return self.symmetry > 0.88

    def joined(self, other: Shape) -> Shape:
        return Shape.of(cv2.convexHull(np.concatenate((self.outline, other.outline))))

    def size_gap(self, other: Shape) -> int:
        """By how many pixels their sizes differ, if need be after a quarter turn."""
        straight = max(abs(self.w - other.w), abs(self.h - other.h))
        return min(straight, max(abs(self.w - other.h), abs(self.h - other.w)))

    def is_sized_like(self, other: Shape) -> bool:
        slack = 2 + 0.06 * max(self.w, self.h)
        return abs(self.w - other.w) <= slack and abs(self.h - other.h) <= slack

    def touches(self, x: float, y: float, w: float, h: float) -> bool:
        return abs(self.x - x) < (self.w + w) / 2 and abs(self.y - y) < (self.h + h) / 2


def find_shapes(picture: Image, rules: Sequence[int] = ()) -> list[Shape]:
    """Every outline of a plausible size. Upright edges at `rules` are ignored, so that they join nothing."""
    across = strongest(cv2.absdiff(picture[:-1, 1:], picture[:-1, :-1]))
    down = strongest(cv2.absdiff(picture[1:, :-1], picture[:-1, :-1]))
    for x in rules:
        # Where the edge is unlike itself, a note as wide as the lane has its side there.
        edge = across[:, x - 1]
        edge[edge < np.median(edge[::8]) * 1.5 + 20] = 0
    edges = cv2.max(across, down)
    shapes: dict[Shape, None] = {}
    for contrast in CONTRASTS:
        if (edges[::7, ::7] >= contrast).mean() > 0.2:
            continue  # Grain, which would take long to trace and show nothing.
        outlines, _ = cv2.findContours((edges >= contrast).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        for outline in outlines:
            _, _, w, h = cv2.boundingRect(outline)
            if NARROWEST < w <= WIDEST and h <= WIDEST:
                shapes[Shape.of(outline)] = None
            if w > 80 and 16 < h < w and len(outline) > 12:
                shapes.update(dict.fromkeys(_beads(outline)))
    return _join_strokes(list(shapes))


def _join_strokes(shapes: list[Shape]) -> list[Shape]:
    """Make one shape of two open strokes that meet, such as an arrow's head and its shaft."""
    strokes = [
        s
        for s in shapes
        if min(s.w, s.h) >= 10 and max(s.w, s.h) >= 18 and cv2.contourArea(s.outline) < 0.6 * s.w * s.h
    ]
    joined: dict[Shape, None] = {}
    parts = set()
    for a, b in combinations(strokes[:120], 2):
        beside = abs(a.y - b.y) <= 1 and abs(abs(a.x - b.x) - (a.w + b.w) / 2) <= 2.5
        stacked = abs(a.x - b.x) <= 1 and abs(abs(a.y - b.y) - (a.h + b.h) / 2) <= 2.5
        if (beside or stacked) and a.size_gap(b) > 4:
            whole = a.joined(b)
            if 0.75 < whole.w / whole.h < 1.33:
                joined[whole] = None
                parts |= {a, b}
    return [shape for shape in shapes if shape not in parts] + list(joined)


def _beads(outline: Array) -> Iterator[Shape]:
    """The shapes that a level line strings together into one outline."""
    x, y, _, _ = cv2.boundingRect(outline)
    mask = _silhouette(outline)
    thickness = mask.sum(axis=0)
    thin = thickness[thickness <= 12]
    if len(thin) < 6:
        return
    for left, right in runs(thickness > np.median(thin)):
        if 16 <= right - left <= WIDEST:
            piece = np.ascontiguousarray(mask[:, left:right])
            found, _ = cv2.findContours(piece, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(x + left, y))
            yield replace(Shape.of(max(found, key=cv2.contourArea)), strung=True)


def _silhouette(outline: Array) -> Array:
    x, y, w, h = cv2.boundingRect(outline)
    mask = np.zeros((h, w), np.uint8)
    cv2.drawContours(mask, [outline], -1, (1,), cv2.FILLED, offset=(-x, -y))
    return mask

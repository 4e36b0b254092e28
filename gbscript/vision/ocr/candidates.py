"""Where text may be: rows of glyph-sized shapes that stand out from what is around them.

A colour plane is cut at several levels, each way up. Whatever its colour and its ground, text comes apart
from frames, outlines and pictures at one of those cuts.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Box, Image

Indices: TypeAlias = NDArray[np.intp]

GREY_LEVELS = 7
COLOUR_LEVELS = 2
"""Seven cuts fall between any two greys 32 apart. Colours of equal brightness differ by much more in red or blue."""

COLOUR_ADVANTAGE = 2
"""A colour plane is searched only at edges this many times steeper than in grey. The rest were found there."""

BRIGHT_ADVANTAGE = 1.1
"""A line is taken from the strongest channel only if its edges are this many times steeper there than in grey."""

MIN_CONTRAST = 24
"""A step of brightness smaller than this, of 255, is shading and no edge."""

MIN_GLYPH_HEIGHT = 4
MIN_LINE_HEIGHT = 5
MAX_GLYPH_HEIGHT = 300
"""In pixels. The smallest legible fonts have capitals of 5 and small letters of 4; taller shapes are scenery."""

LEAST_LIKENESS = 0.15
"""A row of shapes that looks less like text than this is not worth drawing."""

STEADINESS = (0.6, 0.8, 0.9, 1.0)
"""Scales the likeness of a line found at 1, 2, 3 and more levels. Text keeps its box, and a texture's boxes shift."""

TWIN_SHARE = 0.125
"""Boxes that differ by at most this share of their height hold the same shapes."""

SETTLED_SLACK = 0.35
"""A settled line also settles the boxes that pass it by this many heights, such as that of its outline."""

RIVAL_SHARE = 0.55
"""A box is the same text as a line if it has this share of the line's height, and this share of it lies in the line."""

SLICE_HEIGHTS = (1.3, 2.5)
"""A line that lies in one this many times taller is likely a slice of it, such as the bright half of shaded letters."""

LONG_LINE = 9
"""More letters than this make a line no likelier to be text. The longest rows of like shapes are textures."""

WORD_GAP = 1.5
"""The widest gap inside a line, in glyph heights."""


@dataclass(eq=False)
class Candidate:
    """A possible line of text: the pixels of `plane` inside `box` that are above `level`."""

    box: Box
    plane: Image
    level: int
    span: float
    """Roughly how many letters it holds."""
    likeness: float
    """How much it looks like text, from 0 to 1."""
    tries: float = 0

    @property
    def is_short(self) -> bool:
        return self.span < 3

    @property
    def first_promise(self) -> float:
        """Longer and more regular lines go first."""
        return float(self.likeness * min(self.span, LONG_LINE) ** 0.5)

    @property
    def promise(self) -> float:
        """A line that was tried gives way to its rivals."""
        return float(self.first_promise * 0.5**self.tries)


def grey_candidates(image: Image) -> list[Candidate]:
    """Returns the possible lines that are lighter or darker than their ground. Most are found at several levels."""
    plane = grey(image)
    return _candidates(plane, _edges(plane), GREY_LEVELS)


def colour_candidates(image: Image) -> list[Candidate]:
    """Returns the possible lines that stand out in red or blue far more than in brightness."""
    faint = cv2.convertScaleAbs(_edges(grey(image)), alpha=COLOUR_ADVANTAGE)
    planes = [np.ascontiguousarray(image[..., channel]) for channel in (0, 2)]
    return [
        found
        for plane, edges in zip(planes, map(_edges, planes), strict=True)
        for found in _candidates(plane, edges * (edges > faint), COLOUR_LEVELS)
    ]


def bright_candidates(image: Image) -> list[Candidate]:
    """Returns the possible lines in each pixel's strongest channel, where letters of changing hue are all alike."""
    red, green, blue = cv2.split(image)
    plane = np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)
    edges, in_grey = _edges(plane), _edges(grey(image))
    found = _candidates(plane, edges, GREY_LEVELS)
    return [line for line in found if line.box.crop(edges).sum() > BRIGHT_ADVANTAGE * line.box.crop(in_grey).sum()]


def blurred_candidates(image: Image) -> list[Candidate]:
    """Returns the possible lines whose letters are made of dots or stripes, which a blur joins."""
    plane = np.asarray(cv2.blur(grey(image), (2, 2)), np.uint8)
    return _candidates(plane, _edges(plane), GREY_LEVELS)


def grey(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def _edges(plane: Image) -> Image:
    return np.asarray(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), np.uint8)


def _candidates(plane: Image, edges: Image, count: int) -> list[Candidate]:
    steep = np.flatnonzero(edges >= MIN_CONTRAST)
    if not len(steep):
        return []
    steepness, values, inverse = edges.ravel()[steep], plane.ravel()[steep], ~plane
    levels = np.linspace(values.min(), values.max(), count + 2)[1:-1].astype(int).tolist()
    # Levels with no pixel between them give the same cut.
    distinct = {np.count_nonzero(plane > level): level for level in levels}
    light, dark = [], []
    for level in distinct.values():
        light += _lines_above(plane, level, steep, steepness)
        dark += _lines_above(inverse, 254 - level, steep, steepness)
    return [candidate for found in (light, dark) for candidate in _compared(found)]


def _compared(found: list[Candidate]) -> Iterator[Candidate]:
    """Yields the lines of one plane that still look like text beside what its other levels show."""
    boxes = boxes_of(found)
    promise = np.array([candidate.promise for candidate in found])
    left, top, width, height = boxes.T
    for candidate in found:
        if not candidate.is_short:
            x, y, w, h = candidate.box
            around = (left <= x) & (left + width >= x + w) & (top <= y) & (top + height >= y + h)
            around &= (height >= SLICE_HEIGHTS[0] * h) & (height <= SLICE_HEIGHTS[1] * h) & (width <= 2 * w)
            if (promise[around] >= 0.65 * candidate.promise).any():
                candidate.likeness /= 2
        candidate.likeness *= STEADINESS[min(len(twins(boxes, candidate.box)), len(STEADINESS)) - 1]
        if candidate.likeness >= LEAST_LIKENESS:
            yield candidate


def boxes_of(candidates: list[Candidate]) -> Indices:
    """Returns a row for each box. The array is stored by columns, which makes comparing all boxes much quicker."""
    return np.asfortranarray(np.array([candidate.box for candidate in candidates], np.intp).reshape(-1, 4))


def twins(boxes: Indices, box: Box) -> Indices:
    """Returns the positions of the boxes that hold the same shapes as `box`, cut at any level."""
    return np.flatnonzero(np.abs(boxes - box).max(axis=1) <= max(1, TWIN_SHARE * box.h))


def inside(boxes: Indices, line: Box) -> NDArray[np.bool_]:
    """Returns which boxes can hold nothing that `line` lacks."""
    x, y, w, h = boxes.T
    slack = SETTLED_SLACK * line.h
    across = (x >= line.x - slack) & (x + w <= line.x + line.w + slack)
    return np.asarray(across & (y >= line.y - slack) & (y + h <= line.y + line.h + slack))


def rivals(boxes: Indices, line: Box) -> NDArray[np.bool_]:
    """Returns which boxes are the same text as `line`."""
    x, y, w, h = boxes.T
    across = np.minimum(x + w, line.x + line.w) - np.maximum(x, line.x)
    down = np.minimum(y + h, line.y + line.h) - np.maximum(y, line.y)
    return np.asarray((across > 0) & (across * down > RIVAL_SHARE * w * h) & (h >= RIVAL_SHARE * line.h))


def _lines_above(plane: Image, level: int, steep: Indices, steepness: Image) -> list[Candidate]:
    labels, stats = _shapes((plane > level).view(np.uint8))
    owners, count = labels[steep], len(stats)
    steep_area = np.bincount(owners, minlength=count)
    contrast = np.bincount(owners, steepness, minlength=count) / np.maximum(steep_area, 1)
    _, _, w, h, area = stats.T
    is_glyph = (h >= MIN_GLYPH_HEIGHT) & (h <= MAX_GLYPH_HEIGHT) & (w <= 10 * h)
    is_glyph &= (area >= 0.12 * w * h) & (steep_area >= np.minimum(area, w + h))
    is_glyph &= (area < 0.93 * w * h) | (w < 0.6 * h)
    is_glyph &= (w < plane.shape[1]) | (w <= h)
    is_glyph[0] = False
    if not is_glyph.any():
        return []
    shapes, contrast = stats[is_glyph], contrast[is_glyph]
    unframed = ~_frames(shapes)
    shapes, contrast = shapes[unframed], contrast[unframed]
    line = _chain(shapes, contrast)
    return [
        Candidate(Box(*box), plane, level, span, likeness) for box, span, likeness in _measure(shapes, contrast, line)
    ]


def _shapes(cut: Image) -> tuple[NDArray[np.int32], Indices]:
    """Returns each pixel's shape, row after row, and each shape's box and area. Shape 0 is the ground.

    OpenCV measures shapes pixel by pixel. Measuring them from their runs in each row takes half the time in all.
    """
    count, numbered = cv2.connectedComponents(cut)
    labels, starts_run = np.asarray(numbered, np.int32).ravel(), np.ones(cut.shape, bool)
    np.not_equal(cut[:, 1:], cut[:, :-1], out=starts_run[:, 1:])
    starts = np.flatnonzero(starts_run)
    owners, lengths, (y, x) = labels[starts], np.diff(starts, append=cut.size), np.divmod(starts, cut.shape[1])
    (left, top), (right, bottom, area) = np.full((2, count), cut.size), np.zeros((3, count), np.intp)
    np.minimum.at(left, owners, x)
    np.minimum.at(top, owners, y)
    np.maximum.at(right, owners, x + lengths)
    np.maximum.at(bottom, owners, y + 1)
    np.add.at(area, owners, lengths)
    return labels, np.stack([left, top, right - left, bottom - top, area], axis=1)


def _level_pairs(shapes: Indices) -> tuple[Indices, Indices]:
    """Every pair of shapes in which the second's middle is about level with the first."""
    _, y, _, h, _ = shapes.T
    middle = y + h / 2
    order = np.argsort(middle)
    first = np.searchsorted(middle[order], middle - 0.6 * h)
    counts = np.searchsorted(middle[order], middle + 0.6 * h) - first
    a = np.repeat(np.arange(len(shapes)), counts)
    return a, order[np.arange(len(a)) - np.repeat(np.cumsum(counts) - counts - first, counts)]


def _frames(shapes: Indices) -> NDArray[np.bool_]:
    """Which shapes surround another of some size, as a button's frame does and a letter does not."""
    x, y, w, h, _ = shapes.T
    a, b = _level_pairs(shapes)
    across = (x[b] > x[a]) & (x[b] + w[b] < x[a] + w[a])
    a, b = a[across], b[across]
    around = (y[b] > y[a]) & (y[b] + h[b] < y[a] + h[a]) & (w[a] >= 0.9 * h[a]) & (h[b] >= 0.2 * h[a])
    return np.bincount(a[around], minlength=len(shapes)) > 0


def _chain(shapes: Indices, contrast: NDArray[np.float64]) -> Indices:
    """Number the shapes so that neighbours of like height and contrast in one row share a number."""
    x, y, w, h, _ = shapes.T
    a, b = _level_pairs(shapes)
    gap = x[b] - x[a] - w[a]
    near = (x[b] > x[a]) & (gap <= 2 * WORD_GAP * h[a])
    a, b, gap = a[near], b[near], gap[near]
    short, tall = np.minimum(h[a], h[b]), np.maximum(h[a], h[b])
    shared = np.minimum(y[a] + h[a], y[b] + h[b]) - np.maximum(y[a], y[b])
    linked = (gap <= WORD_GAP * tall) & (gap >= -0.4 * short) & (tall <= 2 * short) & (shared >= 0.65 * short)
    linked &= np.maximum(contrast[a], contrast[b]) <= 1.8 * np.minimum(contrast[a], contrast[b])
    a, b = a[linked], b[linked]
    line = np.arange(len(x))
    while (line[a] != line[b]).any():
        np.minimum.at(line, np.maximum(line[a], line[b]), np.minimum(line[a], line[b]))
        while (line[line] != line).any():
            line = line[line]
    return np.unique(line, return_inverse=True)[1]


def _measure(shapes: Indices, contrast: NDArray[np.float64], line: Indices) -> list[tuple[list[int], float, float]]:
    """Each line's box, span and likeness to text."""
    x, y, w, h, area = shapes.T
    glyphs = np.bincount(line)
    starts = np.cumsum(glyphs) - glyphs
    order = np.lexsort((y + h, line))
    left, top = (np.minimum.reduceat(edge[order], starts) for edge in (x, y))
    right, bottom = (np.maximum.reduceat(edge[order], starts) for edge in (x + w, y + h))
    width, height = right - left, bottom - top

    def mean(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return np.bincount(line, values.astype(float)) / glyphs

    baseline = (y + h)[order][starts + (glyphs - 1) // 2]
    on_baseline = mean(np.abs(y + h - baseline[line]) <= 0.12 * h)
    stroked = mean(np.where(3 * w <= h, 0.6, area < 0.85 * w * h))
    framed = mean(w * ((w > 1.3 * h) & (area < 0.35 * w * h))) / mean(w)
    cover = mean(w) * glyphs / width
    likeness = (
        np.sqrt(mean(contrast) / 255)
        * (0.2 + 0.8 * on_baseline)
        * (0.2 + 0.8 * stroked)
        * (1 - 0.8 * framed)
        * np.minimum(1, cover / 0.55)
        * np.minimum(1, mean(h) / height / 0.6)
    )
    span = np.sqrt(glyphs * np.maximum(mean(w) * glyphs / height, 0.5))
    kept = (height >= MIN_LINE_HEIGHT) & (likeness >= LEAST_LIKENESS)
    boxes = np.stack([left, top, width, height], axis=1)
    return list(zip(boxes[kept].tolist(), span[kept].tolist(), likeness[kept].tolist(), strict=True))

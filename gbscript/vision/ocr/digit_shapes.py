"""A line of text taken apart into the shapes of its characters, each compared with the ten digits."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Box, Image
from gbscript.vision.ocr.candidates import Candidate
from gbscript.vision.ocr.digit_forms import BAR_WIDTH, distances
from gbscript.vision.ocr.strips import hull_area
from gbscript.vision.runs import runs

KNOWN_FORM = 0.7
CONTRADICTION = 2.0
ROUNDING = 0.15
"""A shape is a digit if it lies within `KNOWN_FORM` of it and contradicts every other digit.

It contradicts a digit that is `CONTRADICTION` times further than the nearest, plus what rounding to the grid adds.
"""

SLANTS = (0.0, 0.09, 0.13, 0.18)
"""Seven-segment digits lean right by up to ten degrees, given here as pixels across for each pixel up."""

SEGMENT_GAPS = (0.0, 0.35, 0.7)
"""The gaps between the columns of one digit's segments that are tried, in widths of a stroke."""

TALL = 0.6
TALL_SEGMENTS = 0.4
"""A shape with ink in this share of its line's rows is a character, and a lower one is a mark."""

COARSE_ROWS, COARSE_SHARE = 7, 0.55
"""A pixel font has at most this many different rows, or this share of its height if it is enlarged."""

CIRCLE_WIDTH, CIRCLE_SHARE = 0.88, 0.9
"""A circle is this many heights wide or more, and its hull covers at most this share of its box."""

SIGN_WIDTH, SIGN_ROWS = 0.2, (0.35, 0.65)
"""In heights of a digit: the least length of a minus sign, and the rows where it lies."""

SOLID = 0.85
"""A piece that fills this share of its convex hull is a bar."""


@dataclass(frozen=True, eq=False)
class CharacterShape:
    box: Box
    ink: Image | None
    """The upright character, or None for a mark."""
    only_segments: bool = False

    @cached_property
    def distances(self) -> NDArray[np.float32]:
        return np.full(10, np.inf, np.float32) if self.ink is None else distances(self.ink, self.only_segments)

    @cached_property
    def digit(self) -> str | None:
        """The digit whose form the shape has, if there is no doubt."""
        nearest, second = np.argsort(self.distances)[:2].tolist()
        return str(nearest) if self.is_known and not self.allows(second) else None

    @property
    def distance(self) -> float:
        """The distance from the nearest digit."""
        return float(self.distances.min())

    @property
    def is_known(self) -> bool:
        return self.distance <= KNOWN_FORM

    @property
    def is_bar(self) -> bool:
        return self.box.w < BAR_WIDTH * self.box.h

    @property
    def is_circle(self) -> bool:
        """Whether it is round, as the letter O is. A zero is narrower, or has corners."""
        if self.ink is None or self.box.w < CIRCLE_WIDTH * self.box.h:
            return False
        hull = cv2.convexHull(cv2.findNonZero(self.ink))
        return cv2.contourArea(hull) <= CIRCLE_SHARE * (self.box.w - 1) * (self.box.h - 1)

    @property
    def touches_a_sign(self) -> bool:
        """Whether it begins with a level stroke at half its height. The tip of a 4 is lower, and grows upward."""
        if self.ink is None:
            return False
        stroke = self.ink[:, : max(3, round(SIGN_WIDTH * self.box.h))]
        rows = np.flatnonzero(stroke.any(axis=1)) / self.box.h
        return bool(SIGN_ROWS[0] <= rows[0] and rows[-1] <= SIGN_ROWS[1] and (stroke == stroke[:, :1]).all())

    def allows(self, digit: int) -> bool:
        return bool(self.distances[digit] <= CONTRADICTION * self.distance + ROUNDING)


class Shapes(NamedTuple):
    characters: list[CharacterShape]
    marks: list[Box]
    coarse: bool = False
    """Whether it is a pixel font: of one colour, and tiny or enlarged."""


def shapes_of(candidate: Candidate) -> Shapes:
    """Returns the characters and marks of a line, with those just beyond its ends."""
    patch, cut, line, corner = _surroundings(candidate, side=2, above=1)
    slack = line.h // 4
    ink = _shapes_within(cut, line.y - slack, line.y + line.h + slack, line.x - line.h, line.x + line.w + line.h)
    distinct_rows = int((ink[1:] != ink[:-1]).any(axis=1).sum()) - 1
    coarse = len(np.unique(patch[ink > 0])) == 1 and distinct_rows <= max(COARSE_ROWS, COARSE_SHARE * line.h)
    return _split(ink, corner)._replace(coarse=coarse)


def is_made_of_bars(candidate: Candidate) -> bool:
    """Returns whether most pieces of a line are solid and straight, as segments are and few characters."""
    cut = (candidate.box.crop(candidate.plane) > candidate.level).view(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cut, connectivity=4)
    bars = 0
    for label, (x, y, w, h, area) in enumerate(stats[1:].tolist(), 1):
        piece = (labels[y : y + h, x : x + w] == label).view(np.uint8)
        bars += area * (area >= SOLID * hull_area(piece))
    return count > 1 and 2 * bars > int(np.count_nonzero(cut))


def joined_segments(candidate: Candidate) -> Shapes | None:
    """Returns the seven-segment digits of which a line of bars holds some pieces, or None if there are none."""
    _, cut, box, corner = _surroundings(candidate, side=12, above=3)
    stroke = 2 * cv2.distanceTransform(np.pad(box.crop(cut), 1), cv2.DIST_C, 3).max()
    inked_rows = cut[:, max(box.x - box.h, 0) : box.x + box.w + box.h].max(axis=1) > 0
    top, bottom = next(((a, b) for a, b in _joined_runs(inked_rows, stroke) if b > box.centre[1]), (0, 0))
    ink = _shapes_within(cut, top - stroke, bottom + stroke, 0, cut.shape[1])
    pieces = cv2.connectedComponents(ink, connectivity=4)[0] - 1
    best, fewest = None, 0.5
    for found in (_split(ink, corner, gap * stroke) for gap in SEGMENT_GAPS):
        digits = [shape for shape in found.characters if shape.digit]
        if pieces >= 2 * len(found.characters) and not all(shape.is_bar for shape in digits):
            # A mark may be a point, a colon or a sign, so the digits beside it stay unread.
            shapes = found.characters + [CharacterShape(mark, None) for mark in found.marks]
            if (unknown := 1 - len(digits) / len(shapes)) < fewest:
                best, fewest = Shapes(sorted(shapes, key=lambda shape: shape.box.x), []), unknown
    return best


def _shapes_within(cut: Image, top: float, bottom: float, left: int, right: int) -> Image:
    """Returns the shapes that lie between two rows and reach between two columns."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cut)
    x, y, w, h, _ = stats.T
    own = (y >= top) & (y + h <= bottom) & (x + w > left) & (x < right) & (w < right - left - h)
    own[0] = False
    if (wide := own & (w >= BAR_WIDTH * h)).any():
        # A separator, which would pass for a 1, is a bar that reaches above and below the characters.
        own &= wide | (y >= np.median(y[wide])) | (y + h <= np.median((y + h)[wide]) + 1)
    return np.asarray(own[labels], np.uint8)


def _joined_runs(flags: NDArray[np.bool_], gap: float) -> list[tuple[int, int]]:
    """Returns the runs of true flags, with those joined that are at most `gap` apart."""
    joined: list[tuple[int, int]] = []
    for start, end in runs(flags):
        joined.append((joined.pop()[0] if joined and start - joined[-1][1] <= gap else start, end))
    return joined


def _surroundings(candidate: Candidate, side: int, above: int) -> tuple[Image, Image, Box, tuple[int, int]]:
    """Returns the plane within so many heights of a line, its ink, the line's box in it, and its corner."""
    line = candidate.box
    left, top = max(line.x - side * line.h, 0), max(line.y - above * line.h, 0)
    patch = candidate.plane[top : line.y + (above + 1) * line.h, left : line.x + line.w + side * line.h]
    return patch, (patch > candidate.level).view(np.uint8), line.moved(-left, -top), (left, top)


def _split(ink: Image, corner: tuple[int, int], segment_gap: float | None = None) -> Shapes:
    """Sets the ink upright, and parts it at its empty columns. Segments of one digit may be `segment_gap` apart."""
    whole, found = Box(*cv2.boundingRect(ink)), Shapes([], [])
    if not whole.w:
        return found
    upright = min((_unslanted(whole.crop(ink), slant) for slant in SLANTS), key=_inked_columns)
    segments = segment_gap is not None
    for start, end in _joined_runs(upright.max(axis=0) > 0, segment_gap or 0):
        column = np.ascontiguousarray(upright[:, start:end])
        box = Box(whole.x + start, whole.y, end - start, whole.h).moved(*corner)
        if column.any(axis=1).mean() >= (TALL_SEGMENTS if segments else TALL):
            found.characters.append(CharacterShape(box, column, segments))
        else:
            found.marks.append(box)
    return found


def _inked_columns(ink: Image) -> int:
    return int(np.count_nonzero(ink.max(axis=0)))


def _unslanted(ink: Image, slant: float) -> Image:
    height, width = ink.shape
    shear = np.array([[1, slant, 0], [0, 1, 0]])
    size = width + round(slant * height), height
    return np.asarray(cv2.warpAffine(ink, shear, size, flags=cv2.INTER_NEAREST), np.uint8)

"""Finds where shapes begin and end along each lane of one frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.lanes.notes.silhouette import COLUMNS, Silhouette
from gbscript.vision.runs import runs

NARROWEST = 3  # sampled columns, a fifth of the lane; sparks and strokes of text are narrower
BAR_LINE = 4  # px; the thickest line that marks a bar
END_PART = 0.6  # of a note's length; this much of a shape, from an edge on, includes the widest part of a note
WAIST_DEPTH, WAIST_LENGTH = 2, 0.4  # sampled columns, and share of a note's length; a longer waist is a hold's body
BORDER, BORDER_DEPTH = 6, 0.25  # px of thickness, and share of contrast lost, at a dark border between two bars
LEAST_OFFSET = 0.35  # of a note's length; a waist nearer to the end of a shape is part of one note's outline


class Edge(NamedTuple):
    """The front or the back of a shape in one lane."""

    lane: int
    front: bool
    """Whether this is the side that reaches the line first."""
    row: int
    """The first row past the edge, counted away from the line."""
    width: int
    """The shape's greatest width near this edge, in columns."""
    seam: bool = False
    """Whether two notes overlap here, so that neither's true end shows."""


def find_edges(silhouette: Silhouette, note_lengths: Sequence[float | None]) -> list[Edge]:
    """Returns the edges of all shapes. Those longer than their lane's plain note are cut at their seams."""
    widths = _without_bar_lines(silhouette.width, note_lengths)
    rows = widths.shape[1]
    edges = []
    for lane, (width, length) in enumerate(zip(widths, note_lengths, strict=True)):
        near = max(BAR_LINE - 1, int(length * END_PART)) if length else rows
        for start, end in runs(width > 0):
            shape = width[start:end]
            if end - start < 2 or shape.max() < NARROWEST:
                continue
            if start > 0:
                edges.append(Edge(lane, True, start, int(shape[:near].max())))
            if end < rows:
                edges.append(Edge(lane, False, end, int(shape[-near:].max())))
            if length and end - start > length * (1 + LEAST_OFFSET):
                for row in _seams(shape, silhouette.contrast[lane, start:end], length):
                    edges += [Edge(lane, front, start + row, int(shape.max()), True) for front in (False, True)]
    return edges


def _without_bar_lines(width: NDArray[np.uint8], note_lengths: Sequence[float | None]) -> NDArray[np.uint8]:
    """Returns the widths without thin stripes that cross nearly every lane or are much thinner than the notes."""
    crossed = (width >= COLUMNS - 2).sum(axis=0) >= max(2, len(width) - 1)
    thick = np.array([[(length or 0) > 2 * BAR_LINE] for length in note_lengths])
    opened = cv2.morphologyEx(width, cv2.MORPH_OPEN, np.ones((1, BAR_LINE + 1), np.uint8))
    return np.where(crossed | thick, opened, width).astype(np.uint8)


def _seams(width: NDArray[np.uint8], contrast: NDArray[np.uint8], length: float) -> list[int]:
    """Returns the rows where notes touch: a short waist in the outline or, between bars, a thin dark border."""
    waists = _dips(width, int(length) | 1, WAIST_DEPTH, longest=length * WAIST_LENGTH)
    if not waists and width.min() >= width.max() - 1:
        waists = _dips(contrast, BORDER + 1, int(contrast.max() * BORDER_DEPTH) + 1, longest=BORDER)
    return [row for row in waists if min(row, len(width) - row) >= length * LEAST_OFFSET]


def _dips(profile: NDArray[np.uint8], span: int, depth: int, longest: float) -> list[int]:
    filled = cv2.morphologyEx(profile[None], cv2.MORPH_CLOSE, np.ones((1, span), np.uint8))[0]
    dips = []
    for start, end in runs(filled - profile >= depth):
        floor = np.flatnonzero(profile[start:end] == profile[start:end].min())
        if floor[-1] - floor[0] < longest:
            dips.append(start + int(floor[0] + floor[-1] + 1) // 2)
    return dips

"""Where shapes begin and end along each lane of one frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.vision.notes.silhouette import COLUMNS, Silhouette
from gbscript.vision.runs import runs

_NARROWEST = COLUMNS // 4 + 1
_BAR_LINE = 4


class Edge(NamedTuple):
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
    """`note_lengths` gives each lane's plain note, once known: only longer shapes are taken apart."""
    widths = _without_bar_lines(silhouette.width, note_lengths)
    rows = widths.shape[1]
    edges = []
    for lane, (width, length) in enumerate(zip(widths, note_lengths, strict=True)):
        near = max(3, int(length * 0.6)) if length else rows
        for start, end in runs(width > 0):
            shape = width[start:end]
            if end - start < 2 or shape.max() < _NARROWEST:
                continue
            if start > 0:
                edges.append(Edge(lane, True, start, int(shape[:near].max())))
            if end < rows:
                edges.append(Edge(lane, False, end, int(shape[-near:].max())))
            if length and end - start > length * 1.25 + 2:
                for row in _seams(shape, silhouette.contrast[lane, start:end], length):
                    edges += [Edge(lane, front, start + row, int(shape.max()), True) for front in (False, True)]
    return edges


def _without_bar_lines(width: NDArray[np.uint8], note_lengths: Sequence[float | None]) -> NDArray[np.uint8]:
    """A bar line is thin, and either crosses nearly every lane or is much thinner than the notes are."""
    crossed = (width >= COLUMNS - 2).sum(axis=0) >= max(2, len(width) - 1)
    thick = np.array([[(length or 0) > 2 * _BAR_LINE] for length in note_lengths])
    opened = cv2.morphologyEx(width, cv2.MORPH_OPEN, np.ones((1, _BAR_LINE + 1), np.uint8))
    return np.where(crossed | thick, opened, width).astype(np.uint8)


def _seams(width: NDArray[np.uint8], contrast: NDArray[np.uint8], length: float) -> list[int]:
    """Rows where notes touch: a short waist in the outline or, between bars, a thin dark border."""
    waists = _dips(width, int(length) | 1, 2, longest=length * 0.4)
    if not waists and width.min() >= width.max() - 1:
        waists = _dips(contrast, 7, int(contrast.max()) // 4 + 1, longest=6)
    return [row for row in waists if length * 0.35 <= row <= len(width) - length * 0.35]


def _dips(profile: NDArray[np.uint8], span: int, depth: int, longest: float) -> list[int]:
    filled = cv2.morphologyEx(profile[None], cv2.MORPH_CLOSE, np.ones((1, span), np.uint8))[0]
    dips = []
    for start, end in runs(filled - profile >= depth):
        floor = np.flatnonzero(profile[start:end] == profile[start:end].min())
        if floor[-1] - floor[0] < longest:
            dips.append(start + int(floor[0] + floor[-1] + 1) // 2)
    return dips

"""Finding connected patches of one colour."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Box, Image

SOFT_EDGE_PX = 2
"""A patch may be only an antialiased edge if it has no more pixels than its width and height, times this."""
OPPOSITE = -0.97
"""Two colours lie on either side of a third if the cosine between their directions from it is below this."""
_AROUND = np.array([(y * reach, x * reach) for reach in (1, 2) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]).T


class Patch(NamedTuple):
    """Pixels of one colour that touch at their sides or corners."""

    box: Box
    area: int
    """The number of its pixels."""


def colour_mask(image: Image, colour: Sequence[int], tolerance: int) -> Image:
    """Returns 255 where red, green and blue are each within `tolerance` of the colour, and 0 elsewhere."""
    lowest, highest = (np.array([channel + shift for channel in colour], float) for shift in (-tolerance, tolerance))
    return np.asarray(cv2.inRange(image, lowest, highest), np.uint8)


class ColourSearch:
    """Finds the patches of one colour in frame after frame, searching only the rows in which the colour can be."""

    def __init__(self, colour: Sequence[int], tolerance: int, min_area: int = 1, max_area: int | None = None) -> None:
        self._colour, self._tolerance = colour, tolerance
        self._min_area, self._max_area = min_area, max_area
        self._coloured_rows: NDArray[np.intp] | None = None

    def patches(
        self,
        image: Image,
        changed: NDArray[np.bool_] | None = None,
        most: int | None = None,
        ignored: Sequence[int] | None = None,
    ) -> list[Patch]:
        """Returns the patches whose area is within the bounds, the largest first. The soft edge of a thing is none.

        `changed` tells for each row whether it differs from the last image. Pixels of the colour `ignored` never count.
        """
        if changed is None or self._coloured_rows is None:
            rows = np.arange(len(image))
        else:
            possible = changed.copy()
            possible[self._coloured_rows] = True
            rows = _occupied(possible)
        if not len(rows):
            return []
        searched = image if len(rows) == len(image) else image[rows]
        mask = colour_mask(searched, self._colour, self._tolerance)
        if ignored:
            mask &= ~colour_mask(searched, ignored, 0)
        # Labelling costs by the pixel and most of a mask is empty, so each run of empty rows or columns shrinks to one.
        coloured = mask.max(axis=1) > 0
        self._coloured_rows = rows[coloured]
        if not len(self._coloured_rows):
            return []
        kept = _occupied(coloured)
        rows, mask = rows[kept], mask[kept]
        columns = _occupied(mask.max(axis=0) > 0)
        mask = mask.take(columns, axis=1)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=8)
        areas = stats[:, cv2.CC_STAT_AREA]
        counts = (areas >= self._min_area) & (areas <= (self._max_area or image.size))
        counts[0] = False  # the label of all other colours
        if (thin := counts & (areas <= SOFT_EDGE_PX * stats[:, 2:4].sum(axis=1))).any():
            ys, xs = thin[labels].nonzero()
            counts[thin] = False
            counts[labels[ys, xs][~self._is_blend(image, rows[ys], columns[xs])]] = True
        stats = np.asarray(stats[counts], np.intp)
        stats = stats[np.lexsort((stats[:, 0], stats[:, 1], -stats[:, cv2.CC_STAT_AREA]))[:most]]
        return [Patch(Box(int(columns[x]), int(rows[y]), w, h), area) for x, y, w, h, area in stats.tolist()]

    def _is_blend(self, image: Image, ys: NDArray[np.intp], xs: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Returns for each of these pixels whether it is a mix of two other colours that lie on either side of it."""
        down, across = _AROUND[..., None]
        around = image[np.clip(ys + down, 0, len(image) - 1), np.clip(xs + across, 0, image.shape[1] - 1)]
        away = (around - image[ys, xs].astype(np.float32)).swapaxes(0, 1)
        away[np.abs(around.swapaxes(0, 1) - np.array(self._colour)).max(axis=2) <= self._tolerance] = 0
        away /= np.linalg.norm(away, axis=2, keepdims=True) + 1e-6
        return np.asarray((away @ away.swapaxes(1, 2)).min(axis=(1, 2)) < OPPOSITE)


def _occupied(lines: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Returns the indices of the lines that are true, and of the line after each run of them."""
    kept = lines.copy()
    kept[1:] |= lines[:-1]
    return kept.nonzero()[0]


def distance(image: Image, colour: Sequence[int]) -> Image:
    """Returns by how much each pixel differs from a colour, in the channel that differs most."""
    planes = zip(cv2.split(image), colour, strict=True)
    red, green, blue = (cv2.absdiff(plane, np.full_like(plane, level)) for plane, level in planes)
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.uint8)


def nearest_colour(image: Image, colour: Sequence[int]) -> tuple[int, ...]:
    """Returns the colour in the image that would match with the least tolerance."""
    y, x = divmod(int(distance(image, colour).argmin()), image.shape[1])
    return tuple(image[y, x].tolist())

"""Telling what each cell of a board shows, by colour or by picture."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Box, Image
from gbscript.vision.templates import FIRST_PROBES, HOPELESS, ImageTemplate, errors_at, first_probes, least_score, score

NOTHING = -1
"""The index for a cell that matches nothing."""
SAMPLES = 7
"""A cell's colours are sampled at this many points across and down."""
MARGIN_SHARE = 0.1
"""The outermost samples lie this share of the cell's size inside it, clear of grid lines."""
LEAST_SHARE = 0.12
"""A colour counts when it has this share of a cell's samples. The soft edge of a digit has less."""
SLACK_PX = 3
"""A picture may reach this far out of its cell, since a region is seldom measured to the pixel."""
SECOND_HEAT = 6, 192
"""How many of a picture's positions in each cell are compared further, and on how many pixels."""
CLOSE_LEVELS = 6
"""A picture is scored in a cell if its mean error is within this many levels of the best picture's."""

_INNER_SAMPLES = (SAMPLES - 2) ** 2


@functools.lru_cache(maxsize=16)
def cell_boxes(region: Box, rows: int, columns: int) -> tuple[Box, ...]:
    """Returns the cells in reading order. Their sizes differ by a pixel where the region does not divide evenly."""
    xs = [region.x + round(region.w * column / columns) for column in range(columns + 1)]
    ys = [region.y + round(region.h * row / rows) for row in range(rows + 1)]
    spans = itertools.product(itertools.pairwise(ys), itertools.pairwise(xs))
    return tuple(Box(left, top, right - left, bottom - top) for (top, bottom), (left, right) in spans)


def cells_by_colour(board: Image, rows: int, columns: int, colours: Sequence[tuple[Sequence[int], int]]) -> list[int]:
    """Returns for each cell the index of its colour. Each of `colours` comes with its tolerance.

    Of several colours in one cell, the one that lies most toward the middle wins: a piece, and not its square.
    """
    places = _sample_places(board.shape[0], board.shape[1], rows, columns)
    samples = np.array(cv2.split(cv2.remap(board, places, np.empty(0), cv2.INTER_NEAREST))).reshape(3, -1)
    bounds = [[(max(0, c - tolerance), min(255, c + tolerance)) for c in colour] for colour, tolerance in colours]
    lowest, highest = np.array(bounds, np.uint8).transpose(2, 0, 1)[..., None]
    hits = (samples - lowest <= highest - lowest).all(axis=1)  # a level below the lowest wraps round to a high one
    if np.count_nonzero(hits) > np.count_nonzero(hits.any(axis=0)):
        # A sample that would do for several colours goes to the nearest.
        shared = np.flatnonzero(np.count_nonzero(hits, axis=0) > 1)
        levels = np.array([colour for colour, _ in colours])[..., None]
        nearest = np.where(hits[:, shared], np.abs(samples[:, shared] - levels).sum(axis=1), np.inf).argmin(axis=0)
        hits[:, shared] = False
        hits[nearest, shared] = True
    grid = hits.view(np.uint8).reshape(len(hits), SAMPLES, SAMPLES, -1)
    whole, inside = (part.sum(axis=(1, 2), dtype=np.uint8) for part in (grid, grid[:, 1:-1, 1:-1]))
    share, rim = whole / SAMPLES**2, (whole - inside) / (SAMPLES**2 - _INNER_SAMPLES)
    counts = (share >= LEAST_SHARE) & (inside > 0)  # a colour at the rim alone is a grid line or a neighbour
    best = np.where(counts, inside / _INNER_SAMPLES - rim + share / 20, -np.inf).argmax(axis=0)
    return list(np.where(counts.any(axis=0), best, NOTHING).tolist())


@functools.lru_cache(maxsize=16)
def _sample_places(height: int, width: int, rows: int, columns: int) -> NDArray[np.int16]:
    """Returns the x and y of each sample: the first sample of every cell, then the second, and so on."""
    within = np.linspace(MARGIN_SHARE, 1 - MARGIN_SHARE, SAMPLES)
    down, across, row, column = np.meshgrid(within, within, range(rows), range(columns), indexing="ij")
    places = np.stack([(column + across) * width / columns, (row + down) * height / rows], axis=-1)
    return places.astype(np.int16).reshape(SAMPLES * rows, -1, 2)


def cells_by_picture(
    image: Image, cells: Sequence[Box], room: tuple[int, int], pictures: Sequence[tuple[ImageTemplate, float]]
) -> list[int]:
    """Returns for each cell the index of the picture that it shows. Each picture comes with its threshold.

    Of several pictures in one cell the best score wins, and of equal scores the picture with more variety.
    """
    # Most cells of a board are copies of a few, which are all that need to be searched.
    distinct: dict[tuple[int, bytes], Box] = {}
    originals = [distinct.setdefault((cell.w, cell.crop(image).tobytes()), cell) for cell in cells]
    padded = cv2.copyMakeBorder(image, SLACK_PX, SLACK_PX + 1, SLACK_PX, SLACK_PX + 1, cv2.BORDER_REPLICATE)
    rooms = np.array([padded[y : y + room[1], x : x + room[0]] for x, y, _, _ in distinct.values()], np.uint8)
    templates = [template for template, _ in pictures]
    places, errors = _best_places(rooms, templates)
    variety = [float(cv2.meanStdDev(t.pixels, mask=t.opaque.view(np.uint8))[1].sum()) for t in templates]
    found = {}
    for box, pixels, corners, close in zip(
        distinct.values(), rooms, places.T.tolist(), (errors <= errors.min(axis=0) + CLOSE_LEVELS).T, strict=True
    ):
        patches = {}
        for index in close.nonzero()[0].tolist():
            (y, x), (h, w) = divmod(corners[index], room[0]), templates[index].opaque.shape
            patches[index] = pixels[y : y + h, x : x + w]
        for scoring in (least_score, score):
            scores = {index: scoring(patch, templates[index]) for index, patch in patches.items()}
            if ranks := [(scores[i], variety[i], i) for i in scores if scores[i] >= pictures[i][1]]:
                break
        found[box] = max(ranks)[2] if ranks else NOTHING
    return [found[original] for original in originals]


def room_in(region: Box, rows: int, columns: int) -> tuple[int, int]:
    """Returns the width and height that are searched for each cell, and so of the largest picture that can be found."""
    return math.ceil(region.w / columns) + 2 * SLACK_PX, math.ceil(region.h / rows) + 2 * SLACK_PX


def _best_places(rooms: Image, templates: Sequence[ImageTemplate]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Returns for each template and each room the best place, as the index of a pixel, and the mean error there."""
    count, height, width, _ = rooms.shape
    # With the rooms along the last axis, one probe is compared in all rooms and at all places in one operation.
    planes = np.ascontiguousarray(cv2.transpose(rooms.reshape(count, -1)).reshape(height, width, 3, count))
    entrants, first_errors = [], []
    for template in templates:
        down, across = height - template.opaque.shape[0] + 1, width - template.opaque.shape[1] + 1
        sums = np.zeros((down, across, count), np.int16)
        for y, x, channel, level in first_probes(template):
            sums += np.abs(planes[y : y + down, x : x + across, channel] - np.int16(level))
        flat = np.ascontiguousarray(sums.reshape(-1, count).T)
        best = np.argpartition(flat, min(SECOND_HEAT[0], flat.shape[1]) - 1)[:, : SECOND_HEAT[0]]
        entrants.append(best // across * width + best % across)
        first_errors.append(np.take_along_axis(flat, best, 1))
    limits = np.min([first.min(axis=1) for first in first_errors], axis=0)[:, None] + HOPELESS // 2 * FIRST_PROBES
    column = rooms.reshape(-1, width, 3)
    places, errors = [], []
    for template, corners, first in zip(templates, entrants, first_errors, strict=True):
        second, probes = np.full(corners.shape, np.inf), min(SECOND_HEAT[1], len(template.probes))
        if (hopeful := first <= limits).any():
            in_column = corners + np.arange(count)[:, None] * height * width
            second[hopeful] = errors_at(column, template, in_column[hopeful], probes) / (3 * probes)
        places.append(corners[np.arange(count), second.argmin(axis=1)])
        errors.append(second.min(axis=1))
    return np.array(places), np.array(errors)

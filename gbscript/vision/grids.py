"""Telling what each cell of a board shows, by colour or by picture."""

from __future__ import annotations

import functools
import itertools
import re
import string
import unicodedata
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.errors import InvalidInput
from gbscript.geometry import Box, Image
from gbscript.vision.files import PICTURE_SUFFIXES
from gbscript.vision.likeness import DETAIL, FLAWLESS, LOOK_ALIKE, NOISE
from gbscript.vision.templates import MAX_MISSES, ImageTemplate, places_in_rooms

SAMPLES = 7
"""A cell's colours are sampled at this many points across and down."""
MARGIN_SHARE = 0.1
"""The outermost samples lie this share of the cell's size inside it, clear of grid lines."""
LEAST_SHARE = 0.12
"""A colour counts when it has this share of a cell's samples. The soft edge of a digit has less."""
SLACK_PX = 3
"""A picture may reach this far out of its cell, since a region is seldom measured to the pixel."""
INSET_PX = 2
"""Cells that are alike may be this far out of line with each other, so this much of their rims is not compared."""
EMPTY = "."
"""The name of the pictures of a board's bare ground."""
GRAIN_LEVELS, GRAIN_ROOM = 48, 2.2
"""A ground's grain strays at most so far from its colour. In another cell it may stray this many times as far."""
MOST_PICTURES = 500
"""A limit that tells a folder of cells from a folder of screenshots."""
CLOSE_LEVELS = 6
"""Once a picture is found in a cell, others are still scored if their mean error is within this many levels of its."""

_SPELLED_OUT = {"dot": "."} | {f"upper-{letter.lower()}": letter for letter in string.ascii_uppercase}
_INNER_SAMPLES = (SAMPLES - 2) ** 2


class Reading(NamedTuple):
    """The target that a cell shows or, if it shows none, the one that comes nearest."""

    name: str | int | None
    score: float
    shown: bool


@functools.lru_cache(maxsize=16)
def cell_boxes(region: Box, rows: int, columns: int) -> tuple[Box, ...]:
    """Returns the cells in reading order. Their sizes differ by a pixel where the region does not divide evenly."""
    xs = [region.x + round(region.w * column / columns) for column in range(columns + 1)]
    ys = [region.y + round(region.h * row / rows) for row in range(rows + 1)]
    spans = itertools.product(itertools.pairwise(ys), itertools.pairwise(xs))
    return tuple(Box(left, top, right - left, bottom - top) for (top, bottom), (left, right) in spans)


def cells_by_colour(
    image: Image, cells: tuple[Box, ...], targets: Mapping[str, tuple[Sequence[int], int]]
) -> list[Reading]:
    """Reads the colour of each cell. Each target is a colour and its tolerance.

    Of several colours in one cell, the one that lies most toward the middle wins: a piece, and not its square.
    """
    names, colours = list(targets), list(targets.values())
    samples = np.array(cv2.split(cv2.remap(image, *_sample_places(cells), cv2.INTER_NEAREST))).reshape(3, -1)
    levels = np.array([colour for colour, _ in colours])[..., None]
    bounds = [[(max(0, c - tolerance), min(255, c + tolerance)) for c in colour] for colour, tolerance in colours]
    lowest, highest = np.array(bounds, np.uint8).transpose(2, 0, 1)[..., None]
    hits = (samples - lowest <= highest - lowest).all(axis=1)  # a level below the lowest wraps round to a high one
    if np.count_nonzero(hits) > np.count_nonzero(hits.any(axis=0)):
        # A sample that would do for several colours goes to the nearest.
        shared = np.flatnonzero(np.count_nonzero(hits, axis=0) > 1)
        nearest = np.where(hits[:, shared], np.abs(samples[:, shared] - levels).sum(axis=1), np.inf).argmin(axis=0)
        hits[:, shared] = False
        hits[nearest, shared] = True
    grid = hits.view(np.uint8).reshape(len(hits), SAMPLES, SAMPLES, -1)
    whole, inside = (part.sum(axis=(1, 2), dtype=np.uint8) for part in (grid, grid[:, 1:-1, 1:-1]))
    share, rim = whole / SAMPLES**2, (whole - inside) / (SAMPLES**2 - _INNER_SAMPLES)
    counts = (share >= LEAST_SHARE) & (inside > 0)  # a colour at the rim alone is a grid line or a neighbour
    best = np.where(counts, inside / _INNER_SAMPLES - rim + share / 20, -np.inf).argmax(axis=0)
    found = [Reading(name, 1.0, True) for name in names]
    readings = [found[index] for index in best.tolist()]
    if len(unknown := np.flatnonzero(~counts.any(axis=0))):
        usual = np.sort(samples.reshape(3, -1, len(cells))[..., unknown], axis=1)[:, SAMPLES**2 // 2]
        scores = 1 - np.abs(usual - levels).max(axis=1) / 255
        for cell, index, score in zip(unknown, scores.argmax(axis=0), scores.max(axis=0).tolist(), strict=True):
            readings[cell] = Reading(names[index], score, False)
    return readings


@functools.lru_cache(maxsize=16)
def _sample_places(cells: tuple[Box, ...]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Returns the x and the y of each sample: the first sample of every cell, then the second, and so on."""
    within = np.linspace(MARGIN_SHARE, 1 - MARGIN_SHARE, SAMPLES)
    down, across = (shares.reshape(-1, 1) for shares in np.meshgrid(within, within, indexing="ij"))
    x, y, w, h = np.array(cells).T
    shape = -1, next(width for width in range(min(len(cells), 1000), 0, -1) if len(cells) % width == 0)
    xs, ys = (np.floor(places).astype(np.float32).reshape(shape) for places in (x + across * w, y + down * h))
    return xs, ys


def cells_by_picture(
    image: Image, cells: Sequence[Box], pictures: Sequence[tuple[str, ImageTemplate, float]], slack: int = SLACK_PX
) -> list[Reading]:
    """Reads which picture each cell shows. Each picture has a name and a threshold, and fits a cell and its slack."""
    # Most cells of a board are copies of a few, which are all that need to be searched.
    distinct: dict[tuple[int, bytes], Box] = {}
    originals = [distinct.setdefault((cell.w, cell.crop(image).tobytes()), cell) for cell in cells]
    sizes = np.array([cell[2:] for cell in distinct.values()]) + 2 * slack
    w, h = sizes.max(axis=0).tolist()
    padded = cv2.copyMakeBorder(image, slack, h, slack, w, cv2.BORDER_REPLICATE)
    rooms = np.array([padded[y : y + h, x : x + w] for x, y, _, _ in distinct.values()], np.uint8)
    places = [places_in_rooms(rooms, np.maximum(sizes, picture.size), picture) for _, picture, _ in pictures]
    grounds = [(_grain(p.source[..., :3]), least) for name, p, least in pictures if name == EMPTY and not p.flat]
    readings = {}
    for cell, room, *its_places in zip(distinct.values(), rooms, *places, strict=True):
        readings[cell] = _best_picture(room, its_places, pictures)
        if grounds and not readings[cell].shown:
            colour, stray = _grain(inside(cell.crop(image)))
            for (own_colour, own_stray), least in (ground for ground in grounds if ground[0][1] <= GRAIN_LEVELS):
                room_for_grain = GRAIN_ROOM * own_stray + NOISE / 3
                score = 1 - (1 - FLAWLESS) * max(stray, 2 * np.abs(colour - own_colour).max()) / room_for_grain
                readings[cell] = Reading(EMPTY, float(score), True) if score >= least else readings[cell]
    return [readings[original] for original in originals]


def _grain(cell: Image) -> tuple[NDArray[np.float64], float]:
    """Returns a cell's mean colour, and how far its softened pixels stray from that."""
    colour = cell.mean(axis=(0, 1))
    return colour, float(np.abs(cv2.blur(cell, (3, 3)) - colour).max())


def _best_picture(
    room: Image, places: Sequence[tuple[float, int, int]], pictures: Sequence[tuple[str, ImageTemplate, float]]
) -> Reading:
    """Scores the likeliest pictures. Of those that show, a plain one loses, then a lower score, then less variety.

    If none shows, the nearest is the one whose pixels differ least.
    """
    ranks, misses, least_error = [], 0, np.inf
    for (error, x, y), (name, picture, threshold) in sorted(
        zip(places, pictures, strict=True), key=lambda pair: pair[0]
    ):
        if misses == MAX_MISSES or error > least_error + CLOSE_LEVELS:
            break
        shown = (score := picture.score_at(room, x, y)) >= threshold
        if telling := shown and (picture.flat or picture.variety > NOISE):
            least_error = min(least_error, error)
        ranks.append((shown, telling, score, picture.variety, name))
        misses += score < LOOK_ALIKE
    shown, _, score, _, name = max(ranks, key=lambda rank: rank[:4] if rank[0] else (False,))
    return Reading(name, score, shown)


def cells_alike(
    image: Image, cells: Sequence[Box], threshold: float, checkpoint: Callable[[], object]
) -> list[Reading]:
    """Numbers the cells from 1, with one number for all that look like the first to bear it."""
    readings: dict[Box, Reading] = {}
    numbers = itertools.count(1)
    for first in (cell for cell in cells if cell not in readings):
        checkpoint()
        inset = min(INSET_PX, (min(first.w, first.h) - 1) // 4)
        inner = Box(first.x + inset, first.y + inset, first.w - 2 * inset, first.h - 2 * inset)
        picture = ImageTemplate(np.asarray(cv2.cvtColor(inner.crop(image), cv2.COLOR_RGB2RGBA)))
        readings[first] = Reading(number := next(numbers), 1.0, True)
        rest = [cell for cell in cells if cell not in readings and cell.w >= inner.w and cell.h >= inner.h]
        found = cells_by_picture(image, rest, [("", picture, threshold)], slack=0) if rest else []
        readings |= {cell: like._replace(name=number) for cell, like in zip(rest, found, strict=True) if like.shown}
    return [readings[cell] for cell in cells]


def inside(cell: Image) -> Image:
    """Returns a cell without its rim, where the grid's lines are."""
    down, across = (min(SLACK_PX, side // 8) for side in cell.shape[:2])
    return cell[down : len(cell) - down, across : cell.shape[1] - across]


def is_blank(cell: Image) -> bool:
    return bool(np.ptp(cell, axis=(0, 1)).max() < DETAIL)


def pictures_in(folder: Path) -> list[tuple[str, Path]]:
    """Returns a folder's pictures with their names: `king` for `king.png` and `king.2.png`, `K` for `upper-k.png`."""
    if not folder.is_dir():
        raise InvalidInput(f"{folder.name} is not a folder", "`cells` takes targets, a folder of pictures, or alike")
    paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in PICTURE_SUFFIXES and not p.name.startswith("."))
    if not 0 < len(paths) <= MOST_PICTURES:
        hint = "gbscript inspect --grid cuts them from a screenshot"
        raise InvalidInput(f"the folder {folder.name} has {len(paths)} pictures, and needs 1 to {MOST_PICTURES}", hint)
    return [(cell_name(path), path) for path in paths]


def cell_name(path: Path) -> str:
    """Returns a file's name up to its first dot, with `upper-k` turned into K, `dot` into a dot and `%2F` into /."""
    name = unicodedata.normalize("NFC", path.name.partition(".")[0])
    return _SPELLED_OUT.get(name) or urllib.parse.unquote(name)


def file_stem(name: str) -> str:
    """Returns what `cell_name` turns into this name. It is safe on every file system, also one that ignores case."""
    if name in _SPELLED_OUT.values():
        return next(stem for stem, meant in _SPELLED_OUT.items() if meant == name)
    return re.sub(r"[^\w+-]", lambda mark: "".join(f"%{byte:02X}" for byte in mark[0].encode()), name)

"""Chooses pairs in KMahjongg's default layout, in a window of 1100x720. A tile is its number in `PLACES`."""

from __future__ import annotations

import collections
import functools
import itertools
import random
from typing import Any

import gbscript

ROWS = [(1, 12), (3, 10), (2, 11), (1, 12), (1, 12), (2, 11), (3, 10), (1, 12)]
"""The first and the last column of each row on the table."""
PLACES = [
    *((column, row, 0) for row, (first, last) in enumerate(ROWS) for column in range(first, last + 1)),
    *((column, 3.5, 0) for column in (0, 13, 14)),
    *((c, r, level) for level in (1, 2, 3) for c in range(3 + level, 11 - level) for r in range(level, 8 - level)),
    (6.5, 3.5, 4),
]
"""Each tile's column, row and level."""
CORNER, WIDTH, HEIGHT, RISE = (169, 97), 53, 69, 9
"""Pixels: the place of column 0 and row 0, a tile's size, and how far each level lies up and to the right."""
READ_PART = 17, 7, 25, 43
"""The box within a face that is compared. Higher tiles hide its left and its bottom, and shade the other sides."""
PLAY_OUTS, PAIRS_A_TURN, TILES_OF_A_KIND = 40, 5, 4
FEW_GUESSES = 4
"""A game that clears the table with fewer guesses than this beats the one that goes furthest with none."""

Pair = tuple[int, int]


def _neighbours(tile: int, across: int, up: int) -> set[int]:
    column, row, level = PLACES[tile]
    near = (abs(c - column - across) < 1 and abs(r - row) < 1 and z == level + up for c, r, z in PLACES)
    return set(itertools.compress(itertools.count(), near))


_BLOCKERS = [
    (_neighbours(tile, 0, 1), _neighbours(tile, -1, 0), _neighbours(tile, 1, 0)) for tile in range(len(PLACES))
]


def _is_free(tile: int, tiles: set[int]) -> bool:
    above, left, right = _BLOCKERS[tile]
    return tile in tiles and above.isdisjoint(tiles) and (left.isdisjoint(tiles) or right.isdisjoint(tiles))


def _corner(tile: int) -> tuple[int, int]:
    column, row, level = PLACES[tile]
    return int(CORNER[0] + column * WIDTH + level * RISE), int(CORNER[1] + row * HEIGHT - level * RISE)


def _place(tile: int) -> dict[str, Any]:
    (left, top), (x, y, w, h) = _corner(tile), READ_PART
    return {"tile": tile, "box": [left + x, top + y, w, h], "x": left + x + w // 2, "y": top + y + h // 3}


@functools.cache
def _hiders(tile: int) -> set[int]:
    """Returns the higher tiles that reach over the part of a tile that is read."""
    x, y, w, h = _place(tile)["box"]
    higher = {other: _corner(other) for other, place in enumerate(PLACES) if place[2] > PLACES[tile][2]}
    return {other for other, (left, top) in higher.items() if -WIDTH + 2 < left - x < w and -HEIGHT < top - y < h}


@gbscript.function
def readable(tiles: list[int]) -> list[dict[str, Any]]:
    """Returns the tiles that show, each with the `box` to read and the point `x`, `y` to click."""
    return [_place(tile) for tile in tiles if _hiders(tile).isdisjoint(tiles)]


@gbscript.function
def merged(kinds: list[int], places: list[dict[str, Any]], faces: list[int]) -> list[int]:
    """Returns each tile's kind, now that the places with the same number in `faces` are known to match."""
    first: dict[int, int] = {}
    for place, face in zip(places, faces, strict=True):
        old, new = kinds[place["tile"]], kinds[first.setdefault(face, place["tile"])]
        kinds = [new if kind == old else kind for kind in kinds]
    return kinds


@gbscript.function
def free_pairs(tiles: list[int]) -> list[Pair]:
    return list(itertools.combinations((tile for tile in tiles if _is_free(tile, set(tiles))), 2))


def _play_out(tiles: set[int], kinds: list[int], may_match: set[Pair], chance: random.Random) -> list[Pair]:
    """Takes known pairs, high ones by preference, and when none is free one that may match. Returns the pairs."""
    taken, order = [], sorted(tiles, key=lambda tile: -(1 + PLACES[tile][2]) * chance.random())
    while True:
        pairs = list(itertools.combinations((tile for tile in order if _is_free(tile, tiles)), 2))
        known = (pair for pair in pairs if kinds[pair[0]] == kinds[pair[1]])
        if (pair := next(known, None) or next(filter(may_match.__contains__, pairs), None)) is None:
            return taken
        taken.append(pair)
        tiles = tiles - {*pair}


@gbscript.function
def next_pairs(tiles: list[int], kinds: list[int], refused: list[list[int]], seed: int) -> list[dict[str, Any]]:
    """Returns tiles to click, two by two: the start of the best of some random games with the kinds known so far.

    Flowers match though they look different, and so do seasons. So when no known pair is free, it returns one to try:
    of tiles that look like few others, and of kinds that the game has not `refused`.
    """
    chance, left, sizes = random.Random(seed), set(tiles), collections.Counter(kinds)
    apart = {frozenset(kinds[tile] for tile in pair) for pair in refused}
    doubts = {
        (a, b): sizes[kinds[a]] + sizes[kinds[b]]
        for a, b in itertools.permutations(tiles, 2)
        if frozenset((kinds[a], kinds[b])) not in apart
    }
    may_match = {pair for pair, size in doubts.items() if size <= TILES_OF_A_KIND}

    def known(plan: list[Pair]) -> list[Pair]:
        return list(itertools.takewhile(lambda pair: kinds[pair[0]] == kinds[pair[1]], plan))

    def worth(plan: list[Pair]) -> tuple[float, int]:
        guesses = sum(kinds[a] != kinds[b] for a, b in plan)
        return max(0, FEW_GUESSES - guesses) if 2 * len(plan) == len(tiles) else 0, len(known(plan))

    sure = known(max((_play_out(left, kinds, may_match, chance) for _ in range(PLAY_OUTS)), key=worth))
    if not sure:
        sure = [min((pair for pair in doubts if all(_is_free(tile, left) for tile in pair)), key=doubts.__getitem__)]
    return [_place(tile) for pair in (sure if 2 * len(sure) == len(tiles) else sure[:PAIRS_A_TURN]) for tile in pair]

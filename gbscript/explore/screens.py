"""Reduces frames to screens, which are alike when they differ only in what moves by itself.

A screen is one row of bytes. First comes a checksum for each small tile, which tells a 3 from a 4 but counts only
while the tile holds still. Then comes the colour of each large tile, which follows things that move but is blind to
particles. Last comes the colour of each quarter, which tells two screens apart even if all in them moves.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Box, Image

Screen = NDArray[np.uint8]
Flags = NDArray[np.bool_]

MOVING, RESTLESS = 0, 1
"""Values that match any other: the tile changed while it was looked at, or is known to change with no input."""
_SMALL, _LARGE, _TILE_PIXELS = (24, 32), (12, 16), 5
"""The rows and columns of the two kinds of tile, and a small tile's side in the reduced frame."""
TILES = _SMALL[0] * _SMALL[1]
_QUARTERS = 3 * 4
SIZE = TILES + 3 * _LARGE[0] * _LARGE[1] + _QUARTERS
_COLOUR_TOLERANCE = 48
_TOLERANCES = np.where(np.arange(SIZE) < TILES, 0, _COLOUR_TOLERANCE).astype(np.uint8)
_MOST_UNEVEN = 0.4 * TILES
"""A screen with this many more unknown tiles than another is not like it, or one in full motion would be like all."""
_SCENE_DIFFERENCES = 100
"""The most values in which two screens of one scene differ: about a tenth of the picture."""
_FACTORS = np.random.default_rng(0).integers(1, 2**16, (_TILE_PIXELS, 3 * _TILE_PIXELS), dtype=np.uint32)
_MOST_TARGETS = 48
_LEAST_TARGET, _TARGET_GRID = 9, 4
"""Pixels: the shortest side of something to click, and the steps to which its middle is rounded."""


def reduced(frame: Image, mask: Sequence[Box] = ()) -> Image:
    """Returns a frame at a few pixels a tile."""
    if mask:
        frame = frame.copy()
        for x, y, w, h in mask:
            frame[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)] = 0
    size = _SMALL[1] * _TILE_PIXELS, _SMALL[0] * _TILE_PIXELS
    return np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), np.uint8)


def screen_of(earlier: Image, later: Image) -> Screen:
    """Returns the screen of the later of two reduced frames, without the small tiles that changed between them."""
    shape = _SMALL[0], _TILE_PIXELS, _SMALL[1], -1
    checksums = np.einsum("aybx,yx->ab", later.reshape(shape), _FACTORS) % 251 + 2
    checksums[(earlier != later).reshape(shape).any(axis=1).any(axis=2)] = MOVING
    colours = cv2.resize(cv2.medianBlur(later, 5), _LARGE[::-1], interpolation=cv2.INTER_AREA).clip(min=2)
    quarters = cv2.resize(colours, (2, 2), interpolation=cv2.INTER_AREA)
    return np.concatenate([checksums, colours, quarters], axis=None).astype(np.uint8)


def fill(screen: Screen, later: Screen) -> None:
    """Gives the tiles of a screen that were moving their values from another look at it."""
    np.copyto(screen, later, where=(screen == MOVING) | (later == RESTLESS))


def motion(screen: Screen) -> int:
    return int(np.count_nonzero(screen == MOVING))


def at_rest(idle: Sequence[Screen]) -> Screen:
    """Returns the screen that steady screens from about two seconds with no input end in, with its restless values."""
    half, screen = len(idle) // 2, idle[0].copy()
    changes = np.zeros((len(idle), TILES), bool)
    for changed, later in zip(changes, idle, strict=True):
        changed[:] = ((later != screen) & (later != MOVING) & (screen != MOVING))[:TILES]
        np.copyto(screen, later, where=later != MOVING)
    # One change may be a late answer to an input. A clock's slower digits lie beside the one that ticks.
    ticking = _widened(((changes.sum(axis=0) > 1) & changes[half:].any(axis=0)).reshape(_SMALL), (3, 7))
    late = np.array(idle[half:])
    swaying = (np.ptp(late[:, TILES:-_QUARTERS], axis=0) > _COLOUR_TOLERANCE / 2).reshape(*_LARGE, 3).any(axis=2)
    screen[:TILES][ticking | (late[:, :TILES] == MOVING).all(axis=0)] = RESTLESS
    screen[TILES:-_QUARTERS][_widened(swaying, (3, 3)).repeat(3)] = RESTLESS
    return screen


def _widened(flags: Any, size: tuple[int, int]) -> Flags:
    return cv2.dilate(flags.astype(np.uint8), np.ones(size, np.uint8)).ravel() > 0


def _differences(screens: Screen, screen: Screen) -> Flags:
    least = np.minimum(screens, screen)
    return np.asarray((np.maximum(screens, screen) - least > _TOLERANCES) & (least > RESTLESS))


def alike(screens: Screen, screen: Screen) -> list[int]:
    """Returns the rows that are like `screen`."""
    rows = np.flatnonzero(~_differences(screens, screen).any(axis=1))
    uneven = (screens[rows, :TILES] <= RESTLESS).sum(axis=1) - (screen[:TILES] <= RESTLESS).sum()
    return [int(row) for row in rows[np.abs(uneven) < _MOST_UNEVEN]]


def nearest_scene(screens: Screen, screen: Screen) -> int | None:
    """Returns the row that differs least from `screen`, if it is of the same scene."""
    counts = _differences(screens, screen).sum(axis=1, dtype=np.int16)
    return int(counts.argmin()) if len(counts) and counts.min() <= _SCENE_DIFFERENCES else None


def rarities(screens: Screen, visits: Sequence[int]) -> NDArray[np.float64]:
    """Scores each row by how little play has seen its rarest tile, and a little by how many such tiles it has."""
    values = np.where(np.arange(SIZE) < TILES, screens, screens // _COLOUR_TOLERANCE)
    features = values + 256 * np.arange(SIZE)
    known = screens > RESTLESS
    seen = np.bincount(features.ravel(), (known * np.array(visits)[:, None]).ravel())
    shares = known / np.maximum(seen[features], 1)
    rarest = np.maximum(shares.max(axis=1), 1 / max(sum(visits), 1))
    return np.asarray(rarest**0.7 * np.maximum(shares.sum(axis=1), rarest) ** 0.3)


def click_targets(frame: Image) -> list[tuple[int, int]]:
    """Returns the middles of what looks like a control or a text: outlines, and letters that stand in a row."""
    edges = cv2.morphologyEx(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    joined = cv2.morphologyEx((edges > 12).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8))
    boxes = map(cv2.boundingRect, cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])
    targets: list[tuple[int, int]] = []
    for x, y, w, h in sorted(boxes, key=lambda box: (-box[2] * box[3], box)):
        if min(w, h) < _LEAST_TARGET or w * h >= edges.size / 4:
            continue
        if not any(abs(x + w / 2 - a) <= max(w / 2, 12) and abs(y + h / 2 - b) <= min(h / 2, 12) for a, b in targets):
            targets.append(((x + w // 2) // _TARGET_GRID * _TARGET_GRID, (y + h // 2) // _TARGET_GRID * _TARGET_GRID))
        if len(targets) == _MOST_TARGETS:
            break
    return targets

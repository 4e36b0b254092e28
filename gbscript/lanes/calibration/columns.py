"""Finds drawn lanes: long upright edges, and the strips between them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from gbscript.lanes.calibration.pixels import NARROWEST_LANE, SLACK, WIDEST_NOTE, Array, Column, difference, distance
from gbscript.lanes.calibration.scene import Scene

BAND = 6  # rows averaged into one, which calms grain and leaves upright edges as they are
SHORTEST_STRETCH = 5  # bands; shorter edges belong to notes and letters
FAINTEST_EDGE = 3  # levels; separators are often barely visible
OVER_GRAIN, GRAIN_REACH = 2.2, 10  # an edge has this many times the contrast that is usual within this many px
SHORTEST_LANE = 0.3  # of the picture's height, since notes need room to travel
UNBROKEN = 0.78  # of the lanes' length shows each of their edges; the sides of a hold note are shorter
LEVEL_ENDS = 0.15  # of the height; edges whose ends typically differ by more belong to different things
NARROWER, WIDER = 0.56, 1.8  # ratios of a lane's width to a typical lane's; at 0.5 and 2 a separator is extra or lost
WIDEST_GAP = 0.62  # of a lane's width may lie between two lanes
GUTTER = 0.85  # of a lane's width; a narrower strip in the background's colour is a gap


@dataclass(frozen=True)
class Columns:
    """Neighbouring strips of like width. The outer ones may be margins, and lanes may be missing beside them."""

    strips: list[Column]
    top: int
    bottom: int
    ragged: bool
    """Whether the strips stop at different heights, as the bars of a chart do."""

    def inner(self, tracks: list[Column]) -> list[Column]:
        """Returns the strips that are lanes if any are: those in the middle, and those with a track down theirs."""
        trim = min(2, (len(self.strips) - 2) // 2)
        middle = self.strips[trim : len(self.strips) - trim]
        return [s for s in self.strips if s in middle or any(abs(s.centre - track.centre) <= SLACK for track in tracks)]


def find_columns(scene: Scene) -> Columns | None:
    """Returns the largest run of two or more strips whose edges begin and end together."""
    present = _upright_edges(scene)
    bands = len(present)
    xs = np.flatnonzero(present.sum(axis=0) >= SHORTEST_LANE * bands)
    present, xs = present[:, xs], xs + 1
    ends = np.array([present.argmax(axis=0), bands - present[::-1].argmax(axis=0)]).T
    best, best_area = None, 0.0
    for start, stop in np.unique(ends, axis=0):
        lasting = present[start:stop].mean(axis=0) >= UNBROKEN
        strips = _longest_run(xs[lasting].tolist(), scene.width)
        if len(strips) < 2 or (area := len(strips) * present[start:stop, lasting].sum(axis=0).mean()) <= best_area:
            continue
        own = ends[lasting & (xs >= strips[0].left) & (xs <= strips[-1].right)]
        first, last = np.median(own, axis=0).astype(int).tolist()
        astray = np.abs(own - (first, last)).sum(axis=1)
        if np.median(astray) <= LEVEL_ENDS * bands:
            bottom = scene.height if last == bands else last * BAND
            ragged = bool((astray <= SHORTEST_STRETCH).mean() < UNBROKEN)
            best, best_area = Columns(_without_gutters(scene, strips), first * BAND, bottom, ragged), area
    return best


def fill(scene: Scene, strip: Column) -> Array:
    """Returns a strip's usual colour."""
    return np.asarray(np.median(scene.ground(slice(max(0, int(strip.left)), int(strip.right), BAND)), axis=0))


def _upright_edges(scene: Scene) -> Array:
    """Returns, for each band of rows and each two adjacent pixel columns, whether a long edge runs between them."""
    count = scene.height // BAND
    bands = cv2.resize(scene.still[: count * BAND], (scene.width, count), interpolation=cv2.INTER_AREA)
    calm = cv2.blur(bands, (1, SHORTEST_STRETCH))
    sharp, steady = (difference(picture[:, 1:], picture[:, :-1]) for picture in (bands, calm))
    grain = cv2.medianBlur(np.sort(steady, axis=0, kind="stable")[count // 2][None], 2 * GRAIN_REACH + 1)
    floor = np.maximum(FAINTEST_EDGE, OVER_GRAIN * grain)
    present = ((steady >= floor) & (sharp > floor / 2)).view(np.uint8)
    return np.asarray(cv2.morphologyEx(present, cv2.MORPH_OPEN, np.ones((SHORTEST_STRETCH, 1), np.uint8)) > 0)


def _longest_run(edges: list[int], picture_width: int) -> list[Column]:
    """Returns the most neighbouring strips of like width that lie between the edges and the picture's sides."""
    cells = [Column(a, b) for a, b in pairwise([0, *edges, picture_width]) if b - a >= NARROWEST_LANE]
    found: list[list[Column]] = []
    for typical in {cell.width for cell in cells}:
        found.append([])
        for cell in cells:
            if NARROWER * typical <= cell.width <= WIDER * typical:
                if found[-1] and cell.left - found[-1][-1].right > WIDEST_GAP * typical:
                    found.append([])
                found[-1].append(cell)
    return max(filter(_is_even_enough, found), key=lambda run: (len(run), -np.std([s.width for s in run])), default=[])


def _is_even_enough(run: list[Column]) -> bool:
    widths = [strip.width for strip in run]
    # Very broad strips of unlike widths are panels and the spaces between them.
    return max(widths) <= min(widths) * (WIDER + NARROWER if max(widths) < WIDEST_NOTE else 1 / GUTTER)


def _without_gutters(scene: Scene, strips: list[Column]) -> list[Column]:
    """Returns the strips without every second one, if that is only the background between filled lanes."""
    for first in (0, 1):
        lanes = strips[first::2]
        gutters = strips[first + 1 :: 2][: len(lanes) - 1]
        widths = [gutter.width for gutter in gutters]
        if len(gutters) > 1 and np.ptp(widths) <= SLACK and max(widths) < GUTTER * lanes[0].width and lanes[0].left:
            outside = fill(scene, Column(lanes[0].left - BAND, lanes[0].left))
            bare = [strip for strip in lanes + gutters if distance(fill(scene, strip), outside) < FAINTEST_EDGE]
            if bare == gutters:
                return lanes
    return strips

"""Decides where drawn lanes end at the left and the right.

Edges alone cannot say: a margin or a spare column may be as wide as a lane, and an outer lane may have no border.
Travelling notes decide first, then key labels, the ends of the judgment line and the number of lanes asked for.
"""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from gbscript.lanes.calibration.columns import FAINTEST_EDGE, NARROWER, WIDER, Columns, fill
from gbscript.lanes.calibration.pixels import SLACK, USUAL_LANES, Column, NotSure, distance, listed
from gbscript.lanes.calibration.scene import Scene
from gbscript.lanes.calibration.shapes import Shape
from gbscript.lanes.calibration.stripes import Stripe, reach

SAME_WIDTH = 3  # px; separators of unlike thickness make equal lanes differ by this much
LABEL_SLACK = 3  # px; letters are centred by their advance and not by their ink
NOTE_WIDTH = 0.4  # of a lane's width; a narrower shape is a label


class Sides:
    """The lanes that are certain, and what is known about one more lane at each side of them."""

    def __init__(self, scene: Scene, columns: Columns, stripe: Stripe, shapes: list[Shape]) -> None:
        self._scene, self._strips, self._dashed = scene, columns.strips, not stripe.whole
        self._span = span = reach(scene, stripe, columns.inner(scene.traffic.tracks))
        self._endless = span.left <= SAME_WIDTH and span.right >= scene.width - SAME_WIDTH
        self._shapes = [shape for shape in shapes if shape.y >= columns.top]
        crossed = [strip for strip in columns.strips if span.left <= strip.centre <= span.right]
        self._core = crossed[1:-1] or crossed
        self._pitch = float(np.median([strip.width for strip in self._core]))
        # Two lanes may be equally wide by chance. Then the outer strips differ from them and from each other.
        outer = [crossed[0], crossed[-1]]
        by_chance = len(self._core) == 2 and not any(map(_are_even, [outer, *([s, *self._core] for s in outer)]))
        self._even = _are_even(self._core) and not by_chance
        self._gap = float(np.median([b.left - a.right for a, b in pairwise(columns.strips)]))
        labels = [[s.y for s in self._marks(lane) if s.w < NOTE_WIDTH * lane.width] for lane in self._core]
        self._label_rows = [y for y in labels[0] if all(any(abs(y - o) <= LABEL_SLACK for o in ys) for ys in labels)]

    def lanes(self, count: int | None) -> list[Column]:
        """Returns the lanes from left to right."""
        lanes, doubtful = list(self._core), []
        for side in (-1, 1):
            place, certain = self._next(lanes, side)
            while place and certain:
                lanes = sorted([*lanes, place])
                place, certain = self._next(lanes, side)
            doubtful += [place] if place else []
        return sorted(lanes + self._settle(lanes, doubtful, count))

    def _next(self, lanes: list[Column], side: int) -> tuple[Column | None, bool]:
        """Returns the place for one more lane at the left (-1) or right (1), and whether one is certainly there."""
        start = lanes[0].left - self._gap if side < 0 else lanes[-1].right + self._gap
        room = start - self._span.left if side < 0 else self._span.right - start

        def of_width(width: float) -> Column:
            return Column(start - width, start) if side < 0 else Column(start, start + width)

        drawn = next((s for s in self._strips[::side] if 0 < side * (s.centre - start) < s.width), None)
        even, to_the_end = of_width(self._pitch), of_width(room)
        places = [place for place in (drawn, even, to_the_end) if place and self._fits(place)]
        for track in self._scene.traffic.tracks:
            own = of_width(2 * side * (track.centre + 1 / 2 - start))
            if self._fits(own) and track.width <= own.width + SAME_WIDTH:
                return next((place for place in places if abs(place.centre - track.centre) <= 1), own), True
        if marked := [place for place in places if self._is_marked(place)]:
            return marked[0], True
        if room < NARROWER * self._pitch or not places:
            return None, False
        if drawn and (_are_even([drawn, *self._core]) or (room >= drawn.width - SLACK and not self._endless)):
            return drawn, room > drawn.width + NARROWER * self._pitch and not self._endless
        if self._endless:
            return drawn if drawn and not self._even else even, False
        if not self._fits(to_the_end):
            raise NotSure(f"the line goes on past the columns at {listed(lanes)}, over what may be more lanes")
        # A line that sticks out does so equally at both sides, and a dashed one stops short.
        other = self._span.right - self._core[-1].right if side < 0 else self._core[0].left - self._span.left
        inexact = self._dashed or abs(math.remainder(other - self._gap - room, self._pitch + self._gap)) <= SAME_WIDTH
        return even if inexact and len(lanes) > 1 and self._even and _are_even(lanes) else to_the_end, True

    def _settle(self, lanes: list[Column], doubtful: list[Column], count: int | None) -> list[Column]:
        """Returns those of the doubtful places that are lanes, and not margins or spare columns."""
        drawn = [place for place in doubtful if place in self._strips]
        unlabelled = len(self._core) > 1 and bool(self._label_rows)
        likely = [place for place in drawn if not self._endless or self._looks_like(place, lanes)]
        if count is None:
            likely = [] if unlabelled and self._endless else likely
            few = len(likely) < len(doubtful) and len(lanes + likely) < USUAL_LANES
            # A margin may be as wide as a lane. If notes show in most lanes, they will soon show in one that is not.
            margins = [place for place in likely if place.left <= 0 or place.right >= self._scene.width]
            unused = margins and len(lanes) >= USUAL_LANES and len(self._scene.traffic.tracks) >= USUAL_LANES - 1
            if few or unused:
                raise NotSure(f"lanes lie at {listed(lanes)}, but there may be more at {listed(doubtful)}")
            return likely
        if len(lanes) == count and (unlabelled or self._scene.traffic.tracks):
            return []
        return next((choice for choice in (likely, drawn, doubtful) if len(lanes + choice) == count), likely)

    def _fits(self, place: Column) -> bool:
        inside = place.left >= -SAME_WIDTH and place.right <= self._scene.width + SAME_WIDTH
        return inside and (place in self._strips or NARROWER <= place.width / self._pitch <= WIDER)

    def _looks_like(self, strip: Column, lanes: list[Column]) -> bool:
        """Returns whether the strip is as wide as the lanes, and of their colour if they share one or two."""
        own, *fills = (fill(self._scene, column) for column in (strip, *lanes))
        repeats = any(distance(fills[0], other) < FAINTEST_EDGE for other in fills[1:])
        other_colour = repeats and all(distance(own, other) >= FAINTEST_EDGE for other in fills)
        return not other_colour and (_are_even([strip, *lanes]) or not _are_even(lanes))

    def _marks(self, place: Column) -> list[Shape]:
        return [s for s in self._shapes if abs(s.x - place.centre) <= LABEL_SLACK and s.w <= place.width + SLACK]

    def _is_marked(self, place: Column) -> bool:
        """Returns whether a key label in line with the others, or a note, lies in the middle of the place."""
        rows = self._label_rows if self._span.left < place.centre < self._span.right else []
        heights = [s.h for lane in self._core for s in self._marks(lane) if s.w > NOTE_WIDTH * lane.width]
        for mark in self._marks(place):
            note = mark.w > NOTE_WIDTH * place.width and abs(mark.x - place.centre) <= 1 and any(mark.mirrors)
            if any(abs(mark.y - y) <= LABEL_SLACK for y in rows) or (note and mark.h in heights):
                return True
        return False


def _are_even(strips: list[Column]) -> bool:
    return bool(np.ptp([strip.width for strip in strips]) <= SAME_WIDTH)

"""Finds the level stripes that stand still across the lanes: lines, hit zones and bands."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gbscript.lanes.calibration.pixels import BOLD, CLEAR, FAINT, SLACK, Array, Column, distance, strongest
from gbscript.lanes.calibration.scene import Scene
from gbscript.vision.runs import runs

SAMPLES = 20  # pixel columns looked at in each lane
CROSSING = 0.6  # of those columns show a stripe's edge; text and single notes cover fewer, and dashes more
THICKEST_LINE = 8  # px; a thicker stripe is a zone, a life bar or a chord
THICKEST_ZONE = 0.4  # of the picture's height, which leaves notes the larger part to travel
THINNEST_FLOOR = 0.075  # of the picture's height; a thinner strip along its end is a status bar
BARE = 0.01  # of a zone's pixels are edges; a line of text makes more
END_PART = 0.025, 0.42  # of the height from an end; progress bars lie nearer, and notes need the middle to travel
ALIKE = 0.25  # of a stripe's contrast; a colour nearer than this is the stripe's own
GRID = 5  # like stripes make a grid or mark the beats
WIDEST_BREAK = 0.35  # of a lane's width; dashes and the gaps between pieces of a line are shorter


@dataclass(frozen=True)
class Stripe:
    """The rows from `top` up to, but without, `bottom`."""

    top: int
    bottom: int
    contrast: float
    colour: tuple[float, ...]
    """The stripe's colour less the lanes' colour."""
    whole: bool
    """Whether the stripe runs from side to side of the lanes, which notes seldom do."""

    @property
    def y(self) -> float:
        return (self.top + self.bottom - 1) / 2

    @property
    def thin(self) -> bool:
        return self.bottom - self.top <= THICKEST_LINE

    def is_like(self, other: Stripe) -> bool:
        same_colour = distance(np.array(self.colour), np.array(other.colour)) <= ALIKE * self.contrast
        return bool(same_colour) and abs(self.bottom - self.top - other.bottom + other.top) <= 1


def is_near_an_end(scene: Scene, y: float) -> bool:
    """Returns whether notes could be judged at row `y`."""
    return END_PART[0] < min(y, scene.height - y) / scene.height < END_PART[1] and scene.is_ahead(y)


def find_stripes(scene: Scene, lanes: list[Column]) -> list[Stripe]:
    """Returns the stripes that cross these lanes and stay, from the top down."""
    xs = _sampled_columns(scene, lanes).ravel()
    samples = np.array([frame[:, xs] for frame in scene.frames], np.int16)
    steps = np.diff(samples, axis=1)
    edged = strongest(np.abs(steps)) >= FAINT
    lasting = _lasting(edged)
    # Where a note is passing, the want of an edge says nothing.
    telling = (lasting | (strongest(np.ptp(samples, axis=0))[1:] < CLEAR)).mean(axis=1)
    rows = np.flatnonzero(lasting.mean(axis=1) >= CROSSING * np.maximum(telling, CROSSING))
    # Adding up only the sharp steps leaves out gradients and the lanes' own colours.
    rises = np.zeros((scene.height, steps.shape[-1]))
    for row in rows:
        rises[row + 1] = np.median(steps[:, row][edged[:, row] & lasting[row]], axis=0)
    colours = rises.cumsum(axis=0)
    colours -= np.median(colours, axis=0)
    stripes = []
    edges = [row + 1 for row in rows.tolist() if strongest(np.abs(rises[row + 1])) >= FAINT]
    for top, bottom in pairwise(edges):
        if rises[top] @ rises[bottom] >= 0 or bottom - top > THICKEST_ZONE * scene.height:
            continue
        # Smoothing spreads an edge over two rows, so the contrast is taken from a little further out.
        beside = colours[[top - 1, max(0, top - 2)]], colours[[bottom, min(bottom + 1, scene.height - 1)]]
        contrast = min(*(distance(colours[top], side).max() for side in beside), strongest(np.abs(colours[top])))
        sides = (lasting[top - 1] | lasting[bottom - 1]).reshape(-1, SAMPLES)[:, [0, -1]]
        if contrast > CLEAR / 2:
            stripes.append(Stripe(top, bottom, float(contrast), tuple(colours[top]), bool(sides.mean() > CROSSING)))
    if len(edges) == 1 and scene.traffic.tracks:
        # A zone may reach the end of the picture. A panel there looks the same, but has something written on it.
        top, bottom = (0, edges[0]) if scene.traffic.upward else (edges[0], scene.height)
        tinted = (distance(scene.still[:, xs], scene.ground(xs)) > CLEAR).mean(axis=1) > CROSSING
        bare = lasting[top : bottom - 1].mean() < BARE
        if (top, bottom) in runs(tinted) and bottom - top > THINNEST_FLOOR * scene.height and bare:
            stripes.append(Stripe(top, bottom, float(strongest(np.abs(colours[top]))), tuple(colours[top]), True))
    return [stripe for stripe in stripes if sum(map(stripe.is_like, stripes)) < GRID]


def join_zones(scene: Scene, stripes: list[Stripe]) -> list[Stripe]:
    """Returns the stripes with each like pair, and what lies between, made one: an outlined zone or nested bands."""
    for first, top in enumerate(stripes):
        for last in range(len(stripes) - 1, first, -1):
            if top.is_like(stripes[last]) and stripes[last].bottom - top.top <= THICKEST_ZONE * scene.height:
                zone = replace(top, bottom=stripes[last].bottom)
                return [*stripes[:first], zone, *join_zones(scene, stripes[last + 1 :])]
    return stripes


def hidden_twin(scene: Scene, line: Stripe, lanes: list[Column]) -> int | None:
    """Returns the row of a line like this one that stays in some lanes and is covered in others, if there is one."""
    xs = _sampled_columns(scene, lanes)
    colour = np.median(scene.still[int(line.y), xs.ravel()], axis=0)
    shows = np.mean([distance(frame[:, xs], colour) < FAINT for frame in scene.frames], axis=0) > CROSSING
    in_lanes = shows.all(axis=2)
    for top, bottom in runs(in_lanes.any(axis=1)):
        near = THICKEST_LINE < abs(top - line.top) <= THICKEST_ZONE * scene.height
        if near and len(scene.frames) > 1 and bottom - top == line.bottom - line.top and not in_lanes[top].all():
            return top
    return None


def reach(scene: Scene, stripe: Stripe, lanes: list[Column]) -> Column:
    """Returns from where to where the stripe runs, followed outward from these lanes."""
    rows = [stripe.top - 1, stripe.top, stripe.bottom - 1, stripe.bottom]
    above, first, last, below = np.stack([frame.take(rows, axis=0, mode="clip") for frame in scene.frames], axis=1)
    edge = np.maximum(distance(above, first), distance(last, below))
    usual = np.median(edge[:, int(lanes[0].left) : int(lanes[-1].right)])
    pieces = [Column(a, b) for a, b in runs(_lasting(edge >= max(ALIKE * usual, FAINT))) if b - a > SLACK]
    pitch, left, right = lanes[0].width, lanes[0].centre, lanes[-1].centre
    gap = min(b.left - a.right for a, b in pairwise(lanes)) + (THICKEST_LINE if stripe.whole else WIDEST_BREAK * pitch)
    covered = distance(first[-1], scene.ground(slice(None))) > BOLD

    def joins(start: float, stop: float) -> bool:
        """Returns whether the break is short, or is a note that lies on the stripe."""
        return stop - start <= gap or (
            stop - start <= pitch + gap and covered[int(start) : int(stop)].mean() > CROSSING
        )

    for piece in pieces:
        right = max(right, piece.right) if joins(right, piece.left) else right
    for piece in reversed(pieces):
        left = min(left, piece.left) if joins(piece.right, left) else left
    return Column(left, right)


def _sampled_columns(scene: Scene, lanes: list[Column]) -> Array:
    xs = np.array([np.linspace(lane.left + 1, lane.right - 2, SAMPLES) for lane in lanes])
    return np.asarray(xs.round().astype(int).clip(0, scene.width - 1))


def _lasting(edged: Array) -> Array:
    """Returns where two frames have an edge. A note's edge is there in only one, but may hide a stripe in several."""
    return np.asarray(edged.sum(axis=0) >= min(2, len(edged)))

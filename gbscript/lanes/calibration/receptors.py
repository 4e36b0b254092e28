"""Finds the receptors: a row of like shapes that stands still near the end of the lanes."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gbscript.lanes.calibration.columns import NARROWER, WIDER
from gbscript.lanes.calibration.pixels import BOLD, FAINT, SLACK, UNEVEN, USUAL_LANES, Column, NotSure, distance, listed
from gbscript.lanes.calibration.scene import Scene, box_around
from gbscript.lanes.calibration.shapes import THICKEST_STRING, Shape
from gbscript.lanes.calibration.stripes import is_near_an_end

NARROWEST, FLATTEST = 18, 8  # px of width and of height; key labels are narrower, and pieces of a line flatter
TALLEST = 3  # times its width; keys are tall, but a taller shape is a hold note or a gauge
MOST_SHAPES = 300  # the largest are enough, and a page of text would take long to group
SHORTEST_ROW = 0.17  # of the picture's height; icons and words make shorter rows
SMALLEST_PITCH = 32  # px from one receptor to the next; letters and digits stand closer
LEAST_COVER = 0.25  # of a lane's width is covered by its receptor, and less by a key label
SAME_SIZE = 3  # px by which two outlines of one figure differ
OFF_CENTRE = 0.25  # of a lane's width; notes further from its middle belong to another lane
GRID_ROWS = 3  # further shapes in every lane of a still picture make it a board
COVERED = 0.2  # of a receptor's place; a line through the place covers less, and a note more


@dataclass(frozen=True)
class Receptors:
    """A level row of shapes, from left to right."""

    shapes: tuple[Shape, ...]

    @property
    def y(self) -> float:
        return float(np.median([shape.y for shape in self.shapes]))

    @property
    def height(self) -> float:
        return float(np.median([shape.h for shape in self.shapes]))

    def is_askew(self, strips: list[Column]) -> bool:
        """Returns whether half the shapes lie in a drawn lane but beside its middle, as labels and dashes may."""
        beside = sum(SLACK < abs(s.x - c.centre) < c.width / 2 - THICKEST_STRING for s in self.shapes for c in strips)
        return 2 * beside >= len(self.shapes)

    def is_clean(self, shape: Shape) -> bool:
        """Returns whether the shape's middle can be trusted, which it cannot once it has merged with something."""
        peers = sum(abs(shape.w - other.w) <= SAME_SIZE for other in self.shapes)
        return 2 * peers > len(self.shapes) or (shape.mirrors[0] and peers > 1)


def find_receptors(scene: Scene, shapes: list[Shape], fewest: int) -> Receptors | None:
    """Returns the largest row, leaving out chords and rows of digits."""
    fitting = [
        s for s in shapes if s.w >= NARROWEST and FLATTEST <= s.h <= TALLEST * s.w and is_near_an_end(scene, s.y)
    ]
    fitting = sorted(fitting, key=lambda shape: -shape.w * shape.h)[:MOST_SHAPES]
    rows = {row for seed in fitting if len(row := _row_like(seed, fitting)) >= fewest}
    ranked = sorted(rows, key=lambda row: (-sum(s.w * s.h for s in row), row[0].y))
    real = [row for row in ranked if not _is_text(scene, row) and not _is_chord(scene, shapes, row)]
    if not real:
        return None
    # A hollow receptor has an inner outline too, which is still free when something touches the outer one.
    outlines = [row for row in real if abs(row[0].y - real[0][0].y) <= SLACK]
    return Receptors(max(outlines, key=lambda row: (len(row), -np.ptp([shape.w for shape in row]) // 2)))


def lanes_of_receptors(scene: Scene, row: Receptors, strips: list[Column], count: int | None) -> list[Column]:
    """Returns a lane for each receptor, and for each track beside them whose receptor is hidden by notes."""
    xs, pitch = [], min(b.x - a.x for a, b in pairwise(row.shapes))
    for shape in row.shapes:
        if strips and not strips[0].left - pitch < shape.x < strips[-1].right + pitch and len(strips) >= USUAL_LANES:
            continue  # A word on a panel is level with the receptors.
        known = [c.centre for c in strips + scene.traffic.tracks if abs(c.centre - shape.x) < OFF_CENTRE * pitch]
        if not (row.is_clean(shape) or known or all(s.mirrors[0] for s in row.shapes)):
            raise NotSure(
                f"the shapes at y={row.y:.0f} could be receptors, but that at x={shape.x:.0f} is unlike the rest"
            )
        xs.append(known[0] if known and not row.is_clean(shape) else shape.x)
    for track in sorted(scene.traffic.tracks, key=lambda track: abs(track.centre - np.mean(xs))):
        if 1 - OFF_CENTRE < min(abs(track.centre - x) for x in xs) / pitch < UNEVEN:
            xs = sorted([*xs, track.centre])
    xs = sorted(
        xs + [s.centre for s in strips if xs[0] < s.centre < xs[-1] and not any(s.left < x < s.right for x in xs)]
    )
    lanes = [next((s for s in strips if abs(s.centre - lane.centre) < SLACK), lane) for lane in _lanes_at(xs)]
    steps = np.diff(xs)
    if steps.max() > UNEVEN * steps.min():
        raise NotSure(f"the shapes at y={row.y:.0f}, {listed(lanes)} are too unevenly spaced to be all the receptors")
    for x in (xs[0] - steps[0], xs[-1] + steps[-1]):
        if len(lanes) != count and 0 < x < scene.width:
            box = box_around(x, row.y, row.shapes[0].w, row.height)
            patch = scene.still[box]
            foreign = np.minimum(distance(patch, patch[0, 0]), distance(patch, scene.ground(box[1]))) > BOLD
            if scene.changes(box) or foreign.mean() > COVERED:
                raise NotSure(f"receptors lie at {listed(lanes)}, but something at x={x:.0f} may hide another")
    return lanes


def _lanes_at(xs: list[float]) -> list[Column]:
    room = pairwise([np.inf, *np.diff(xs), np.inf])
    return [Column.around(x, float(min(sides))) for x, sides in zip(xs, room, strict=True)]


def _row_like(seed: Shape, shapes: list[Shape]) -> tuple[Shape, ...]:
    """Returns the shapes that are level with `seed` and of its size, or in proportion to a wider lane."""
    level: list[Shape] = []
    alike = [s for s in shapes if abs(s.y - seed.y) <= SLACK and NARROWER < s.w / seed.w < WIDER and any(s.mirrors)]
    for shape in sorted(alike, key=lambda s: abs(s.w - seed.w) + abs(s.h - seed.h)):
        scaled = abs(shape.h - seed.h * shape.w / seed.w) <= SAME_SIZE
        if (abs(shape.h - seed.h) <= SAME_SIZE or scaled) and not any(map(shape.overlaps, level)):
            level.append(shape)
    return tuple(sorted(level, key=lambda shape: shape.x))


def _is_text(scene: Scene, row: tuple[Shape, ...]) -> bool:
    """Returns whether the shapes are set like the digits of a score: small, or upright and close together."""
    length = row[-1].x - row[0].x
    pitch = min(b.x - a.x for a, b in pairwise(row))
    keys = row[0].h / 2 + SAME_SIZE > min(row[0].y, scene.height - row[0].y)
    upright = not keys and all(shape.h > max(shape.w + SAME_SIZE, pitch - SLACK) for shape in row)
    return (
        upright
        or not SMALLEST_PITCH <= pitch <= row[0].w / LEAST_COVER
        or length + row[0].w < SHORTEST_ROW * scene.height
    )


def _is_chord(scene: Scene, shapes: list[Shape], row: tuple[Shape, ...]) -> bool:
    """Returns whether the row moves or, in a single picture, is part of a board or has a member's copy in its lane."""
    if all(scene.changes(box_around(s.x, s.y, s.w + SLACK, s.h + 2 * SLACK)) for s in row):
        return True
    ahead = int(row[0].y + np.sign(scene.height / 2 - row[0].y) * (row[0].h / 2 + THICKEST_STRING))
    middles, sides = (np.array([int(s.x + s.w * offset) for s in row]) % scene.width for offset in (0, 1 / 2))
    if (distance(scene.still[ahead, middles], scene.still[ahead, sides]) > BOLD).all():
        return True  # The heads of hold notes rest on the line.
    if scene.traffic.tracks:
        return False
    twins = [[s for s in shapes if _is_twin(s, member)] for member in row]
    is_grid = all(len({round(s.y / s.h) for s in others}) >= GRID_ROWS for others in twins)
    return is_grid or any(_same_colour(scene, s, own) for own, others in zip(row, twins, strict=True) for s in others)


def _is_twin(shape: Shape, other: Shape) -> bool:
    """Returns whether the two shapes lie apart in one lane, and have the same size."""
    unlike = max(abs(shape.x - other.x), abs(shape.w - other.w), abs(shape.h - other.h))
    return unlike <= SLACK and not shape.overlaps(other)


def _same_colour(scene: Scene, shape: Shape, other: Shape) -> bool:
    colours = (scene.still[box_around(s.x, s.y, s.w / 2, s.h / 2)].mean(axis=(0, 1)) for s in (shape, other))
    return bool(distance(*colours) < FAINT)

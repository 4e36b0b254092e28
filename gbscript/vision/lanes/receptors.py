"""Receptors: a level row of like shapes, near the top or the bottom, that stays where it is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np

from gbscript.vision.lanes.columns import Strip
from gbscript.vision.lanes.scene import MOST_LANES, Array, NotSure, Scene, distance
from gbscript.vision.lanes.shapes import Shape

SMALLEST = 18
OUTER_PART = 0.38
"""Notes need room to travel, so receptors lie within this share of the height from one end."""
LEAST_FILL = 0.3
"""Of the lane's width. Key labels are narrower."""


@dataclass(frozen=True)
class Row:
    shapes: list[Shape]
    hollow: bool

    @property
    def y(self) -> float:
        return float(np.median([shape.y for shape in self.shapes]))

    @property
    def height(self) -> float:
        return float(np.median([shape.h for shape in self.shapes]))

    @property
    def area(self) -> int:
        return sum(shape.w * shape.h for shape in self.shapes)

    @property
    def pitch(self) -> float:
        steps = np.sort(np.diff([shape.x for shape in self.shapes]))
        return float(steps[(len(steps) - 1) // 2])

    @property
    def strips(self) -> list[Strip]:
        xs = [shape.x for shape in self.shapes]
        room = [np.inf, *np.diff(xs), np.inf]
        return [Strip.around(x, float(min(pair))) for x, pair in zip(xs, pairwise(room), strict=True)]


def receptors_in(scene: Scene, shapes: list[Shape], lanes: list[Strip]) -> Row | None:
    """The receptors of known lanes. Notes may hide some of them."""
    fitting = [
        shape
        for shape in _candidates(scene, shapes)
        if any(abs(shape.x - s.centre) <= 3 and LEAST_FILL * s.width <= shape.w <= s.width for s in lanes)
    ]
    rows = []
    for level in _levels(fitting):
        y, h = level[0].y, level[0].h
        missing = [s for s in lanes if all(abs(shape.x - s.centre) > 3 for shape in level)]
        if len(level) >= max(2, len(missing)) and all(
            is_busy(scene, s.centre, y, s.width, h) for s in missing
        ):
            rows.append(level)
    return _choose(scene, shapes, rows)


def receptors_alone(scene: Scene, shapes: list[Shape], fewest: int) -> Row | None:
    """Receptors where nothing else shows the lanes, so that every one of them must be seen."""
    rows = [
        _with_tips(run)
        for level in _levels(_candidates(scene, shapes))
        for run in _evenly_spaced(_without_misfits(scene, level))
        if fewest <= len(run) <= MOST_LANES
        and run[-1].x - run[0].x + run[0].w >= 0.17 * scene.height
        and not _is_number(run)
    ]
    return _choose(scene, shapes, rows)


def completed(scene: Scene, shapes: list[Shape], row: Row) -> Row:
    """The row with the receptors that notes lie on. Refuses if there may be more that cannot be placed."""
    first, last = row.shapes[0], row.shapes[-1]
    steps = np.diff([shape.x for shape in row.shapes])
    wide = [(a, b) for a, b in pairwise(row.shapes) if b.x - a.x > max(0.9 * (a.w + b.w), 1.4 * steps.min())]
    places = [a.x + (b.x - a.x) / max(2, round((b.x - a.x) / row.pitch)) for a, b in wide]
    places += [first.x - min(steps[0], row.pitch), last.x + min(steps[-1], row.pitch)]
    for x in places:
        if 0 < x < scene.width and _may_hide_one(scene, shapes, row, x):
            hidden = _hidden_at(shapes, row, x)
            if hidden is None or len(row.shapes) == MOST_LANES:
                raise NotSure(
                    f"{len(row.shapes)} receptors lie at y={row.y:.0f}, but something at x={x:.0f} may hide another"
                )
            return completed(scene, shapes, Row(sorted([*row.shapes, hidden], key=lambda s: s.x), row.hollow))
    if steps.max() > 1.75 * steps.min():
        raise NotSure(f"the shapes at y={row.y:.0f} are too unevenly spaced to be all the receptors")
    return row


def _hidden_at(shapes: list[Shape], row: Row, x: float) -> Shape | None:
    """A note is centred in its lane, so one that lies on the row near `x` shows where the receptor is."""
    model = row.shapes[0]
    notes = [s for s in shapes if abs(s.x - x) < 0.25 * row.pitch and 0.7 * model.w <= s.w <= 1.3 * row.pitch]
    for cover in (s for s in notes if s.touches(x, row.y, model.w, row.height) and s.h > 0.5 * row.height):
        # Between two receptors there must be another. Beyond them it could be scenery.
        in_step = abs(cover.x - x) <= 1 and row.shapes[0].x < x < row.shapes[-1].x
        alike = abs(cover.x - x) <= 1 and abs(cover.w - model.w) <= 4
        followed = any(
            abs(s.x - cover.x) <= 1 and abs(s.y - cover.y) > cover.h / 2 and s.is_symmetric for s in notes
        )
        if in_step or alike or followed:
            return replace(model, x=cover.x, y=row.y)
    return None


def _may_hide_one(scene: Scene, shapes: list[Shape], row: Row, x: float) -> bool:
    first = row.shapes[0]
    for shape in shapes:
        covers = abs(shape.x - x) < 0.35 * row.pitch and shape.touches(x, row.y, first.w, row.height)
        sized = 0.6 * first.w <= shape.w <= 1.3 * row.pitch + 4 and shape.h >= 0.5 * row.height
        approaches = abs(shape.x - x) <= 3 and shape.is_sized_like(first) and shape.is_symmetric
        if (covers and sized) or approaches:
            return True
    # A stream of notes merges into an outline too large to be a shape.
    rows, columns = _box(x, row.y, first.w * 0.8, row.height * 1.2)
    if scene.alive and (scene.change(rows, columns) > 40).mean() > 0.1:
        return True
    patch = scene.still[rows, columns]
    level_edges = (distance(patch[2:], patch[:-2]) > 50).any(axis=1)
    return not scene.alive and bool(
        level_edges.mean() > 0.4 and is_busy(scene, x, row.y, first.w, row.height)
    )


def _candidates(scene: Scene, shapes: list[Shape]) -> list[Shape]:
    return [
        shape
        for shape in shapes
        if shape.w >= SMALLEST
        and max(8, shape.w / 7) <= shape.h <= 2 * shape.w
        and shape.h / 2 + 2 < min(shape.y, scene.height - shape.y) < OUTER_PART * scene.height
        and not _is_word(scene, shape)
    ]


def _is_number(level: list[Shape]) -> bool:
    """Whether the shapes are set like digits, as in a score of all zeros: close together, and tall or small."""
    w, h = np.median([(shape.w, shape.h) for shape in level], axis=0)
    pitch = (level[-1].x - level[0].x) / (len(level) - 1)
    return bool(pitch < 32 or (h > 1.15 * w and pitch < h * 1.05 and all(s.h > 1.1 * s.w for s in level)))


def _is_word(scene: Scene, shape: Shape) -> bool:
    """Whether it is a few letters run together, which show as many strokes side by side."""
    if shape.w < 1.3 * shape.h:
        return False
    patch = scene.still[_box(shape.x, shape.y, shape.w - 4, shape.h / 3)]
    strokes = distance(patch[:, 1:], patch[:, :-1])
    return bool((strokes > max(20, 0.2 * strokes.max())).mean() > 0.25)


def _levels(shapes: list[Shape]) -> list[list[Shape]]:
    """Sets of shapes at one height and of about one size, each from left to right."""
    shapes = sorted(shapes, key=lambda shape: -shape.w * shape.h)[:300]
    levels: dict[tuple[Shape, ...], None] = {}
    for seed in shapes:
        alike = [
            shape
            for shape in shapes
            if abs(shape.y - seed.y) <= 2.5
            and (
                shape.size_gap(seed) <= 3
                or (abs(shape.h - seed.h) <= 2 + 0.25 * seed.h and 0.55 < shape.w / seed.w < 1.8)
            )
        ]
        if len(alike) < 2:
            continue
        level: list[Shape] = []
        for shape in sorted(alike, key=lambda shape: (seed.size_gap(shape) // 3, -shape.symmetry)):
            if (
                all(abs(shape.x - other.x) > 0.4 * (shape.w + other.w) for other in level)
                and shape.is_symmetric
            ):
                level.append(shape)
        if len(level) > 1:
            levels[tuple(sorted(level, key=lambda shape: shape.x))] = None
    found = [list(level) for level in levels]
    return found + [whole for a, b in permutations(found[:24], 2) if (whole := _rejoined(a, b))]


def _rejoined(upper: list[Shape], lower: list[Shape]) -> list[Shape]:
    """The hollow shapes of which these are the halves, if a line cuts them in two."""
    if len(upper) != len(lower) or not 0 < lower[0].y - upper[0].y - (upper[0].h + lower[0].h) / 2 <= 10:
        return []
    if any(
        abs(a.x - b.x) > 1 or abs(a.w - b.w) > 2 or abs(a.h - b.h) > 3 or a.h > 0.65 * a.w
        for a, b in zip(upper, lower, strict=True)
    ):
        return []
    return [a.joined(b) for a, b in zip(upper, lower, strict=True)]


def _without_misfits(scene: Scene, level: list[Shape]) -> list[Shape]:
    """Where most are of one size, drop any that has merged with a note or scenery: its middle is off."""
    if np.median([shape.symmetry for shape in level]) > 0.97:
        level = [shape for shape in level if shape.symmetry > 0.93]
    usual = max(level, key=lambda shape: sum(shape.size_gap(other) <= 1 for other in level))
    if sum(usual.size_gap(shape) <= 2 for shape in level) <= len(level) / 2:
        return level
    return [
        shape
        for shape in level
        if usual.size_gap(shape) <= 3
        or (
            shape.symmetry > 0.96
            and (len(scene.frames) > 2 or abs(shape.w / shape.h - usual.w / usual.h) < 0.04)
        )
    ]


def _with_tips(level: list[Shape]) -> list[Shape]:
    """Give sideways arrows back the tips that a line through them hides, if upright ones are square."""
    if not any(not shape.points and abs(shape.w - shape.h) <= 6 for shape in level):
        return level
    return [
        replace(shape, x=shape.x + shape.points * (shape.h - shape.w) / 2)
        if 2 <= shape.h - shape.w <= 12 and shape.strung
        else shape
        for shape in level
    ]


def _unevenness(level: list[Shape]) -> int:
    return max(level[0].size_gap(shape) for shape in level) // 3


def _evenly_spaced(level: list[Shape]) -> list[list[Shape]]:
    """Split a level where shapes stand too far apart to belong to one playfield."""
    found = [[level[0]]]
    least = min([b.x - a.x for a, b in pairwise(level) if b.x - a.x < a.w / LEAST_FILL], default=0)
    for before, shape in pairwise(level):
        # A note may hide one receptor, which doubles the step.
        if shape.x - before.x > max((shape.w + before.w) / 2 / LEAST_FILL, 2.3 * least):
            found.append([])
        found[-1].append(shape)
    steps = [np.diff([shape.x for shape in run]) for run in found]
    return [
        run for run, step in zip(found, steps, strict=True) if len(run) > 1 and step.max() < 3.1 * step.min()
    ]


def _choose(scene: Scene, shapes: list[Shape], levels: list[list[Shape]]) -> Row | None:
    rows: list[Row] = []
    for level in sorted(
        levels, key=lambda level: (-len(level), _unevenness(level), -sum(s.w * s.h for s in level))
    ):
        if any(level[0].touches(s.x, s.y, s.w, s.h) for row in rows for s in row.shapes):
            continue  # The inner outline of a row already seen.
        rows.append(Row(level, np.mean([_is_hollow(scene, shape) for shape in level]).item() >= 0.5))
    rows = [row for row in rows if not _is_covered(scene, row)]
    rows = [row for row in rows if not (_moves(scene, row) if scene.alive else _is_chord(scene, shapes, row))]
    rows = [row for row in rows if len(row.shapes) >= len(rows[0].shapes) - 1 or row.hollow]
    rows = [row for row in rows if row.hollow] or rows
    rows.sort(key=lambda row: -row.area)
    return rows[0] if rows and all(rows[0].area > 3 * other.area for other in rows[1:]) else None


def _moves(scene: Scene, row: Row) -> bool:
    return all((scene.unrest(*_box(s.x, s.y, s.w + 4, s.h + 4)) > 24).mean() > 0.06 for s in row.shapes)


def _is_chord(scene: Scene, shapes: list[Shape], row: Row) -> bool:
    """Whether the row's shapes are seen again elsewhere in their lanes, as notes are."""
    twins = 0
    for member in row.shapes:
        own = _patch(scene, member, member)
        twins += any(
            abs(shape.x - member.x) <= 2
            and abs(shape.y - member.y) > member.h
            and abs(shape.w - member.w) <= 3 + 0.1 * member.w
            and 0.6 < shape.h / member.h < 1.3
            and np.mean(distance(_patch(scene, shape, member), own) > 20) < 0.15
            for shape in shapes
        )
    return twins >= (len(row.shapes) / 2 if row.hollow else 1)


def _is_covered(scene: Scene, row: Row) -> bool:
    """Whether something sits against every shape, as when a chord half hides them, or holds rest there."""
    offset = np.sign(scene.height / 2 - row.y) * (row.height / 2 + 9)
    ahead, behind = (int(np.clip(row.y + d, 0, scene.height - 1)) for d in (offset, -offset))
    xs = np.array([shape.x for shape in row.shapes]).astype(int)
    against = scene.still[ahead, xs]
    beside = scene.still[ahead, (xs + int(row.pitch * 0.45)).clip(0, scene.width - 1)]
    foreign = np.maximum(distance(against, beside), distance(against, scene.runway(ahead, xs)))
    bare = scene.still[behind, xs - int(row.pitch * 0.25)]
    return bool((np.minimum(foreign, distance(against, bare)) > 50).all())


def _patch(scene: Scene, at: Shape, size: Shape) -> Array:
    steps = np.linspace(-0.25, 0.25, 7)
    ys = (at.y + steps * size.h).astype(int).clip(0, scene.height - 1)
    xs = (at.x + steps * size.w).astype(int).clip(0, scene.width - 1)
    return scene.still[np.ix_(ys, xs)]


def _is_hollow(scene: Scene, shape: Shape) -> bool:
    """Whether its inside is nearer the background than its rim is."""
    behind = scene.runway(
        shape.y + np.sign(scene.height / 2 - shape.y) * shape.h / 2, np.array([int(shape.x)])
    )
    inside = np.median(distance(_patch(scene, shape, shape), behind))
    whole = distance(scene.still[_box(shape.x, shape.y, shape.w + 6, shape.h + 6)], behind)
    return bool(inside < 0.45 * np.percentile(whole, 96))


def is_busy(scene: Scene, x: float, y: float, w: float, h: float) -> bool:
    """Whether anything at all is drawn about this point."""
    rows, columns = _box(x, y, w * 0.7, h)
    return bool((distance(scene.still[rows, columns], scene.runway(y, columns)) > 16).mean() > 0.1)


def _box(x: float, y: float, w: float, h: float) -> tuple[slice, slice]:
    return slice(max(0, int(y - h / 2)), int(y + h / 2) + 1), slice(
        max(0, int(x - w / 2)), int(x + w / 2) + 1
    )

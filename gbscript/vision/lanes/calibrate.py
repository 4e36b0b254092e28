"""From captures to a playfield, by drawn columns, else by receptors, else by the notes' motion."""

from __future__ import annotations

from collections.abc import Sequence

from gbscript.geometry import Image
from gbscript.vision.lanes.columns import Columns, Strip, find_columns
from gbscript.vision.lanes.judgment import judgment
from gbscript.vision.lanes.line import Line, reach
from gbscript.vision.lanes.motion import lanes_of_tracks, note_tracks
from gbscript.vision.lanes.receptors import Row, check_complete, receptors_alone, receptors_in
from gbscript.vision.lanes.scene import FEWEST_LANES, MOST_LANES, NotSure, Scene
from gbscript.vision.lanes.shapes import Shape, find_shapes
from gbscript.vision.lanes.sides import inner_strips, marks, settle_sides
from gbscript.vision.playfield import Lane, Playfield


def find_playfield(frames: Sequence[Image], count: int | None = None) -> Playfield:
    """The lanes and the judgment line in RGB captures of one window, oldest first.

    One frame is enough when it shows the lanes plainly. Raises `NotSure` rather than guess, also when the
    picture does not show `count` lanes; more frames may then settle it.
    """
    scene = Scene.of(frames)
    playfield = _read(scene, count)
    found = len(playfield.lanes)
    if found != (count or found) or not FEWEST_LANES <= found <= MOST_LANES:
        centres = ", ".join(f"{lane.x:.0f}" for lane in playfield.lanes)
        wanted = count or f"{FEWEST_LANES} to {MOST_LANES}"
        raise NotSure(f"expected {wanted} lanes, but the picture shows {found}, at x={centres}")
    return playfield


def _read(scene: Scene, count: int | None) -> Playfield:
    columns = find_columns(scene)
    shapes = find_shapes(scene.still, columns.edges if columns else ())
    row = receptors_alone(scene, shapes, fewest=2 if count == 2 else 3)
    doubt = NotSure("no lanes are drawn, no row of receptors stands out, and no notes were seen to move")
    if columns and len(columns.strips) > 1 and not _contradicts(row, columns):
        try:
            return _by_columns(scene, columns, shapes, row, count)
        except NotSure as reason:
            if row is None or len(row.shapes) < len(columns.strips) - 2:
                doubt, row = reason, None
    if row:
        check_complete(scene, shapes, row)
        return _playfield(scene, row.strips, judgment(scene, row.strips, None, row).y, None)
    tracks = note_tracks(scene)
    if len(tracks) < 2:
        raise doubt
    line = judgment(scene, tracks, None, None)
    assert isinstance(line, Line)
    return _playfield(scene, lanes_of_tracks(tracks, reach(scene, line, tracks), count), line.y, None)


def _contradicts(row: Row | None, columns: Columns) -> bool:
    """Whether the receptors sit elsewhere than between the edges, which are then strings or scenery."""
    return row is not None and row.hollow and sum(bool(marks(s, row.shapes)) for s in columns.strips) < 2


def _by_columns(
    scene: Scene, columns: Columns, shapes: list[Shape], row: Row | None, count: int | None
) -> Playfield:
    inner = inner_strips(scene, columns)
    if row is None or sum(bool(marks(s, row.shapes)) for s in inner) < len(inner):
        row = receptors_in(scene, shapes, inner if len(inner) > 3 else columns.strips)
    target = judgment(scene, inner, columns, row)
    if isinstance(target, Line):
        span = reach(scene, target, inner)
    else:
        span = Strip(0, scene.width)
    lanes = settle_sides(scene, columns, span, shapes, count)
    if row and any(not any(marks(s, [shape]) for s in lanes) for shape in row.shapes) and row.hollow:
        raise NotSure(f"the shapes at y={row.y:.0f} do not sit in the middle of the columns")
    if isinstance(target, Line) and len(lanes) > len(inner):
        target = judgment(scene, lanes, columns, row)
    return _playfield(scene, lanes, target.y, columns)


def _playfield(scene: Scene, strips: list[Strip], y: float, columns: Columns | None) -> Playfield:
    top, bottom = (columns.top, columns.bottom) if columns else (0, scene.height)
    lanes = tuple(Lane(float(strip.centre), float(strip.width)) for strip in strips)
    return Playfield(lanes, y, min(top, int(y)), max(bottom, int(y) + 1), upward=y < scene.height / 2)

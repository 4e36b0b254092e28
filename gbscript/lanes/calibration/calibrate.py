"""Reads a playfield from frames: by its receptors, else by its drawn columns, else by its notes' tracks alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from gbscript.geometry import Image
from gbscript.lanes.calibration.columns import Columns, find_columns
from gbscript.lanes.calibration.judgment import judgment_row, judgment_stripe
from gbscript.lanes.calibration.motion import lanes_of_tracks
from gbscript.lanes.calibration.pixels import (
    BOLD,
    CLEAR,
    SLACK,
    USUAL_LANES,
    Column,
    NotSure,
    difference,
    distance,
    listed,
)
from gbscript.lanes.calibration.receptors import OFF_CENTRE, Receptors, find_receptors, lanes_of_receptors
from gbscript.lanes.calibration.scene import SPARSE, Scene, box_around
from gbscript.lanes.calibration.shapes import Shape, find_shapes
from gbscript.lanes.calibration.sides import Sides
from gbscript.lanes.calibration.stripes import reach
from gbscript.lanes.playfield import FEWEST_LANES, MOST_LANES, Lane, Playfield
from gbscript.vision.runs import runs

SMALLEST_PICTURE = 48  # px; two of the narrowest lanes with their borders
MOST_CUTS = 7  # edges across every lane of a still picture; a few chords make fewer, and a keypad more
LEAST_ASPECT = 1.2  # times its width; a shorter column is a panel
PATIENCE = 12  # frames in which notes clear the line, and others show in lanes whose sides are not drawn
AGREEING = 4  # readings with no other between them; ghosts of passing notes can make two or three agree
NEAR_THE_LINE = 0.2  # of the picture's height; a note this close may hide an edge of a zone, or a receptor
_BLANK = "the picture is blank"


def find_playfield(frames: Sequence[Image], count: int | None = None) -> Playfield:
    """Returns the playfield in RGB frames of one window, oldest first, or raises `NotSure`.

    One frame is enough when it shows the lanes plainly.
    """
    scene = None
    for frame in frames:
        scene = _with_frame(scene, frame)
    if scene is None:
        raise NotSure(_BLANK)
    return _read(scene, count)[0]


class LaneFinder:
    """Takes a window's frames as they come, and returns the playfield once several readings agree.

    Two are enough for a plain picture. For any other, a `patient` finder watches longer.
    """

    def __init__(self, count: int | None = None, patient: bool = True) -> None:
        self._count, self._patient = count, patient
        self._scene: Scene | None = None
        self._agreeing: list[Playfield] = []
        self._offers = 0

    def offer(self, frame: Image) -> Playfield:
        """Returns the playfield, or raises `NotSure` while another frame is needed."""
        self._scene = scene = _with_frame(self._scene, frame)
        self._offers += 1
        if scene is None:
            raise NotSure(_BLANK)
        if len(scene.frames) == 1 and not scene.repeated:
            raise NotSure("only one frame has been seen, which cannot show what moves")
        found, plain = _read(scene, self._count)
        self._agreeing = [*(earlier for earlier in self._agreeing if _agree(earlier, found)), found]
        seen = f"{len(found.lanes)} lanes and a line at y={found.judge_y:.0f}"
        if len(scene.frames) > 1 and len(self._agreeing) == 1:
            raise NotSure(f"one frame showed {seen}, but no other did")
        watched = self._offers >= PATIENCE and len(self._agreeing) >= AGREEING
        if self._patient and not (plain or watched or scene.repeated):
            raise NotSure(f"only {len(self._agreeing)} frames showed {seen}, and notes may hide others")
        return found


def _with_frame(scene: Scene | None, frame: Image) -> Scene | None:
    """Returns the scene with this frame added. A blank frame is passed over, and a new size starts a new scene."""
    height, width = frame.shape[:2]
    if min(height, width) < SMALLEST_PICTURE:
        raise NotSure(f"the picture is only {width}x{height}, too small to hold lanes")
    if (frame[:: SPARSE // 2] == frame[0]).all() and (frame[0] == frame[0, 0]).all():
        return scene
    if scene is None or scene.still.shape != frame.shape:
        return Scene(np.ascontiguousarray(frame))
    scene.add(np.ascontiguousarray(frame))
    return scene


def _agree(a: Playfield, b: Playfield) -> bool:
    one, other = ([field.judge_y, *(lane.x for lane in field.lanes)] for field in (a, b))
    return len(one) == len(other) and np.allclose(one, other, rtol=0, atol=1)


def _read(scene: Scene, count: int | None) -> tuple[Playfield, bool]:
    """Returns the reading that the moving notes bear out best and whether it is plain, or raises the first doubt."""
    columns, shapes, doubts = find_columns(scene), find_shapes(scene.still), []
    row = find_receptors(scene, shapes, fewest=min(count or MOST_LANES, USUAL_LANES - 1))
    readings: list[Callable[[], Playfield | None]] = [
        lambda: _by_receptors(scene, row, columns, count) if row else None,
        lambda: _by_columns(scene, columns, shapes, count) if columns else None,
        lambda: _by_tracks(scene, columns, count),
    ]
    if askew := row and columns and row.is_askew(columns.strips):
        readings.insert(0, readings.pop(1))
    elif columns and len(scene.traffic.tracks) > len(columns.strips):
        readings.insert(1, readings.pop())  # The few edges may be the sides of long notes.
    off_centre = []
    for reading in readings:
        try:
            playfield = reading()
        except NotSure as doubt:
            doubts.append(doubt)
            continue
        if playfield and _centres_its_notes(scene, playfield):
            return playfield, _is_plain(scene, playfield, columns, row, count)
        if playfield and not (askew and doubts):
            off_centre.append(playfield)
    if not off_centre:
        raise doubts[0]
    return off_centre[0], False


def _centres_its_notes(scene: Scene, playfield: Playfield) -> bool:
    """Returns whether the notes travel down the middles of their lanes, as they do in all but the roughest games."""
    tracks = scene.traffic.tracks
    return not any(SLACK <= abs(track.centre - lane.x) < lane.width / 2 for track in tracks for lane in playfield.lanes)


def _is_plain(
    scene: Scene, field: Playfield, columns: Columns | None, row: Receptors | None, count: int | None
) -> bool:
    """Returns whether every lane is seen and not inferred, and no note is near the line."""
    tracks, lanes = scene.traffic.tracks, field.lanes
    if tracks and not (count or row):
        return False  # A note may yet show in one more lane.
    seen = [shape.x for shape in row.shapes] if row else []
    seen += [column.centre for column in tracks + (columns.strips if columns else [])]
    middle, width = (lanes[0].x + lanes[-1].x) / 2, lanes[-1].x - lanes[0].x + lanes[0].width
    near = box_around(middle, field.judge_y, width, 2 * NEAR_THE_LINE * scene.height)
    calm = all(difference(frame[near], scene.still[near]).max() <= CLEAR for frame in scene.frames)
    return calm and all(any(abs(lane.x - x) <= 1 for x in seen) for lane in lanes)


def _by_receptors(scene: Scene, row: Receptors, columns: Columns | None, count: int | None) -> Playfield | None:
    strips = columns.strips if columns else []
    if sum(abs(strip.centre - shape.x) <= SLACK for strip in strips for shape in row.shapes) < 2:
        columns, strips = None, []  # The edges are strings or scenery.
    lanes = lanes_of_receptors(scene, row, strips, count)
    if count is None and len(lanes) < USUAL_LANES and not scene.traffic.tracks:
        raise NotSure(f"the shapes at y={row.y:.0f}, {listed(lanes)} could be receptors or a chord")
    used = [i for i, lane in enumerate(lanes) if any(lane.left < t.centre < lane.right for t in scene.traffic.tracks)]
    if not used and len(scene.traffic.tracks) >= USUAL_LANES - 1:
        raise NotSure(f"notes move at {listed(scene.traffic.tracks)}, and not toward the shapes at {listed(lanes)}")
    if count is None and len(used) >= USUAL_LANES - 1 and not (np.diff(used) % 2).any():
        raise NotSure(f"notes move over only every second shape at {listed(lanes)}, so the rest may be gaps")
    y = judgment_row(scene, lanes, columns, row)
    return None if y is None else _checked(scene, lanes, y, columns, count)


def _by_columns(scene: Scene, columns: Columns, shapes: list[Shape], count: int | None) -> Playfield:
    stripe = judgment_stripe(scene, columns.inner(scene.traffic.tracks), columns)
    if stripe is None:
        raise NotSure(f"neither a judgment line nor a zone or receptors cross the columns at {listed(columns.strips)}")
    lanes = Sides(scene, columns, stripe, shapes).lanes(count)
    return _checked(scene, lanes, stripe.y, columns, count)


def _by_tracks(scene: Scene, columns: Columns | None, count: int | None) -> Playfield:
    tracks = scene.traffic.tracks
    # Two tracks fit many grids, which is too little to overrule drawn columns.
    if len(tracks) < FEWEST_LANES + (columns is not None and count != FEWEST_LANES):
        moved = f"notes have moved only at {listed(tracks)}" if tracks else "no notes were seen to move"
        raise NotSure(f"no lanes are drawn, no row of receptors stands out, and {moved}")
    stripe = judgment_stripe(scene, tracks, None)
    if stripe is None or not stripe.whole:
        raise NotSure(f"notes move at {listed(tracks)}, but no line, zone or row of receptors lies ahead of them")
    return _checked(scene, lanes_of_tracks(tracks, reach(scene, stripe, tracks), count), stripe.y, None, count)


def _checked(scene: Scene, lanes: list[Column], y: float, columns: Columns | None, count: int | None) -> Playfield:
    """Returns the playfield, unless the count, the moving notes or the want of room for notes speaks against it."""
    if len(lanes) != (count or len(lanes)) or not FEWEST_LANES <= len(lanes) <= MOST_LANES:
        wanted = count or f"{FEWEST_LANES} to {MOST_LANES}"
        raise NotSure(f"expected {wanted} lanes, but the picture shows {len(lanes)}, at {listed(lanes)}")
    width = max(lane.width for lane in lanes)
    for track in scene.traffic.tracks:
        within = max(min(track.right, lane.right) - max(track.left, lane.left) for lane in lanes) / track.width
        near = lanes[0].left - 2 * width < track.centre < lanes[-1].right + 2 * width
        if near and within < 1 - OFF_CENTRE and track.width <= width + 2 * SLACK:
            raise NotSure(f"notes move at {listed([track])}, outside the lanes that show at {listed(lanes)}")
    top, bottom = (min(columns.top, int(y)), max(columns.bottom, int(y) + 1)) if columns else (0, scene.height)
    upward = y < scene.height / 2
    if not scene.traffic.tracks:
        middles = scene.still[slice(int(y), bottom) if upward else slice(top, int(y)), [int(c.centre) for c in lanes]]
        if count is None and len(lanes) < USUAL_LANES and len(middles) < LEAST_ASPECT * width:
            raise NotSure(f"the {len(lanes)} columns are about as wide as they are long, so they could be panels")
        cuts = len(runs(distance(middles[SLACK:], middles[:-SLACK]).min(axis=1) > BOLD))
        if cuts > max(MOST_CUTS, len(middles) / width):
            raise NotSure("the columns are cut into cells, like a keypad, and nothing moves in them")
    return Playfield(tuple(Lane(float(c.centre), float(c.width)) for c in lanes), y, top, bottom, upward)

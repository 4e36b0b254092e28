"""The stretch that notes travel before the line. Keypads and panels have columns and lines too, but no such room."""

from __future__ import annotations

import numpy as np

from gbscript.vision.lanes.scene import USUAL_LANES, NotSure, Scene, distance
from gbscript.vision.playfield import Playfield
from gbscript.vision.runs import runs

BOLD = 60
"""The least contrast of a cut across a lane. Beat lines and textures are fainter."""
MOST_CUTS = 7


def check_runway(scene: Scene, playfield: Playfield, count: int | None) -> None:
    """Refuse columns in which no note could be seen to travel."""
    line = int(playfield.judge_y)
    rows = slice(line, playfield.bottom) if playfield.upward else slice(playfield.top, line)
    length, width = rows.stop - rows.start, max(lane.width for lane in playfield.lanes)
    if count is None and len(playfield.lanes) < USUAL_LANES and length < 1.2 * width:
        raise NotSure(f"the {len(playfield.lanes)} columns are about as wide as they are long, so they could be panels")
    middles = scene.still[rows, [int(lane.x) for lane in playfield.lanes]]
    cuts = len(runs(distance(middles[2:], middles[:-2]).min(axis=1) > BOLD))
    if not scene.alive and cuts > max(MOST_CUTS, length / np.mean([lane.width for lane in playfield.lanes])):
        raise NotSure("the columns are cut into cells, like a keypad, and nothing moves in them")

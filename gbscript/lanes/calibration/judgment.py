"""Chooses the stripe at which notes are judged."""

from __future__ import annotations

import numpy as np

from gbscript.lanes.calibration.columns import Columns
from gbscript.lanes.calibration.pixels import BOLD, CLEAR, SLACK, Column, NotSure, distance
from gbscript.lanes.calibration.receptors import Receptors
from gbscript.lanes.calibration.scene import SPARSE, Scene
from gbscript.lanes.calibration.stripes import (
    THICKEST_LINE,
    Stripe,
    find_stripes,
    hidden_twin,
    is_near_an_end,
    join_zones,
)

BRIGHTEST = 170  # levels; more contrast does not make a stripe likelier, so white does not outweigh red
LEAD = 1.7  # times the weight of the next stripe, which one more doubt about that stripe is enough to give
AT_THE_END = 14  # px from where the drawn lanes stop, which is known only to a band or two
KEYS_BEHIND = 0.15  # of the picture's height; keys lie no further behind their line
SHORTEST_CHART = 0.55  # of the picture's height; shorter columns that stand on a line are a chart on its axis


def judgment_stripe(scene: Scene, lanes: list[Column], columns: Columns | None) -> Stripe | None:
    """Returns the line, zone or band across the lanes, if there is one."""
    stripe = _clear_winner(_candidates(scene, lanes, columns), columns)
    if stripe and stripe.thin and (other := hidden_twin(scene, stripe, lanes)) is not None:
        raise NotSure(f"the line at y={stripe.y:.0f} may be one edge of a zone whose other, at y={other}, notes hide")
    return stripe


def judgment_row(scene: Scene, lanes: list[Column], columns: Columns | None, row: Receptors) -> float | None:
    """Returns the row of a stripe through or just before the shapes, or else their own. None if they are a chord."""
    stripes, half = _candidates(scene, lanes, columns), row.height / 2
    inward = 1 if row.y < scene.height / 2 else -1
    near = []
    for stripe in stripes:
        ahead = (stripe.y - row.y) * inward
        # The shapes' own straight sides make stripes too, and the outline that was found may be the inner one.
        apart = (
            stripe.whole
            if ahead < half + THICKEST_LINE / 2
            else stripe.contrast > BOLD and (stripe.whole or stripe.thin)
        )
        if (
            apart
            and -half - THICKEST_LINE * stripe.thin
            < ahead
            < half + KEYS_BEHIND * scene.height + (stripe.bottom - stripe.top) / 2
        ):
            near.append(stripe)
    if line := _clear_winner(near, columns):
        return line.y
    ruled = [s for s in stripes if s.whole and s.thin and s.contrast > BOLD and abs(s.y - row.y) > half + SLACK]
    return None if any(not _is_at_the_end(line, columns) for line in ruled) else row.y


def _candidates(scene: Scene, lanes: list[Column], columns: Columns | None) -> list[Stripe]:
    stripes = find_stripes(scene, lanes)
    kept = [stripe for stripe in stripes if not _is_border(scene, stripe, stripes, columns)]
    return [s for s in join_zones(scene, kept) if is_near_an_end(scene, s.y) and (s.thin or _is_open(scene, s, lanes))]


def _is_open(scene: Scene, zone: Stripe, lanes: list[Column]) -> bool:
    """Returns whether the bare lanes, or a wider band, lie before the zone. If not, notes hide a part of it."""
    xs = slice(max(0, int(lanes[0].left)), int(lanes[-1].right), SPARSE)
    above, below = scene.still[:, xs].take([zone.top - SLACK, zone.bottom + SLACK], axis=0, mode="clip")
    unlike = np.minimum(
        distance(below if zone.y < scene.height / 2 else above, scene.ground(xs)), distance(above, below)
    )
    return bool(np.median(unlike) < max(CLEAR, zone.contrast / 2))


def _is_at_the_end(stripe: Stripe, columns: Columns | None) -> bool:
    return columns is not None and not columns.top + AT_THE_END < stripe.y < columns.bottom - AT_THE_END


def _is_border(scene: Scene, stripe: Stripe, stripes: list[Stripe], columns: Columns | None) -> bool:
    """Returns whether the stripe is the lanes' frame, the rim of a panel, a chart's axis or beyond the lanes."""
    if columns is None:
        return stripe.thin and stripe.contrast < BOLD
    if not _is_at_the_end(stripe, columns):
        return False
    length = columns.bottom - columns.top
    beyond = not columns.top - AT_THE_END <= stripe.y <= columns.bottom + AT_THE_END
    frame = any(stripe.is_like(other) and abs(other.y - stripe.y) > length - 2 * AT_THE_END for other in stripes)
    chart = not scene.traffic.tracks and (columns.ragged or length < SHORTEST_CHART * scene.height)
    return beyond or frame or chart or (stripe.thin and stripe.contrast < BOLD)


def _clear_winner(stripes: list[Stripe], columns: Columns | None) -> Stripe | None:
    def weight(stripe: Stripe) -> float:
        """Returns the stripe's contrast, halved for each way in which it is unlike a judgment line."""
        doubts = (not stripe.thin) + (not stripe.whole) + _is_at_the_end(stripe, columns)
        return min(stripe.contrast, BRIGHTEST) / (1 << doubts)

    ranked = sorted(stripes, key=weight, reverse=True)
    if len(ranked) > 1 and weight(ranked[0]) < LEAD * weight(ranked[1]):
        raise NotSure(f"the judgment line could be at y={ranked[0].y:.0f} or at y={ranked[1].y:.0f}")
    return ranked[0] if ranked else None

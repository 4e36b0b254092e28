"""Separates what lies on the lanes from a backdrop that is never seen empty."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Image
from gbscript.lanes.calibration.pixels import difference
from gbscript.lanes.playfield import Playfield

COLUMNS = 15  # sampled in each lane; odd, so that one runs through the tip of an arrow
INSIDE = 0.45  # of a lane's width to each side of its middle is sampled, which leaves out the separators
BODY = slice(4, COLUMNS - 4)  # the sampled columns that the body of a hold covers
CLEARANCE = 4  # px next to the judgment line's middle are left out, since the line covers them
CONTRAST = 26  # levels of 255 between the dimmest note and its lane
DIMMEST_LIGHT, BRIGHTEST_LIGHT = 8, 90  # levels by which a pressed lane lights up
LIGHT_LENGTH, LIGHT_START = 6, 4  # a light is at least a sixth of the lane long, and begins in its first quarter
FIRST_CREDIT, MOST_CREDIT = 0.3, 3.0  # s of agreement that a pixel's colour starts with, and can save up
# Credit lost in a second: at once to the lane's own colour, slowly to a note, and hardly to the lane's light.
TO_PLAINER, TO_OTHER, TO_LIGHT = np.float32(40), np.float32(0.2), 0.05
EAGER_FOR, LEARN_EVERY = 1.5, 0.1  # s; every frame is learnt until the first notes are cleared away, then few
BLEND = 0.2  # of an agreeing frame goes into the backdrop, which so follows a slow fade
USUAL_KEPT, USUAL_STEP = 80, 12  # frames, longer than any hold, and px between rows, for a lane's usual colour


@dataclass(frozen=True)
class Silhouette:
    """The shapes in one frame. The arrays have a row for each lane and run away from the judgment line."""

    width: NDArray[np.uint8]
    """How many sampled columns lie between the outermost two that are covered."""
    contrast: NDArray[np.uint8]
    """How far the middle of the lane is from the backdrop's colour."""


class Backdrop:
    """Learns each pixel's own colour by a running vote, biased toward the usual colour of its lane.

    The bias is what clears away a note that was in the first frame as soon as it moves, and what keeps a
    long hold note from becoming backdrop.
    """

    def __init__(self, playfield: Playfield) -> None:
        if playfield.upward:
            rows = np.arange(int(np.ceil(playfield.judge_y)) + CLEARANCE, playfield.bottom)
        else:
            rows = np.arange(int(playfield.judge_y) - CLEARANCE, playfield.top - 1, -1)
        across = np.linspace(-INSIDE, INSIDE, COLUMNS)
        columns = np.concatenate([np.rint(lane.x + lane.width * across) for lane in playfield.lanes])
        self.rows = len(rows)
        self.origin = abs(float(rows[0]) - playfield.judge_y) - 1 / 2
        """How far from the line an edge before the first row is."""
        self._lanes = len(playfield.lanes)
        self._map = np.stack(np.broadcast_arrays(columns[:, None], rows[None, :]), axis=2).astype(np.int16)
        self._colours: Image = np.zeros((len(columns), self.rows, 3), np.uint8)
        self._credit = np.full((len(columns), self.rows), FIRST_CREDIT, np.float32)
        self._usual: deque[NDArray[np.float64]] = deque(maxlen=USUAL_KEPT)
        self._began = self._learnt = 0.0

    def subtract(self, image: Image, time: float) -> Silhouette:
        """Returns the shapes in the frame, and learns from the frame."""
        strips = np.asarray(
            cv2.remap(image, self._map, np.empty(0), cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE),
            np.uint8,
        )
        if not self._usual:
            self._colours, self._began, self._learnt = strips.copy(), time, time
        contrast = difference(strips, self._colours).reshape(self._lanes, COLUMNS, self.rows)
        light = self._light(contrast)
        covered = (contrast > (light + CONTRAST)[:, None]).view(np.uint8)
        for lane in np.flatnonzero(light.max(axis=1) > DIMMEST_LIGHT):
            # A hold's body may be no brighter than the light, but it is of another colour than the lane's side.
            strip = strips[lane * COLUMNS : (lane + 1) * COLUMNS]
            unlike = difference(strip[BODY], np.repeat(strip[1:2], len(strip[BODY]), axis=0))
            covered[lane, BODY] |= np.minimum(unlike, contrast[lane, BODY]) > CONTRAST
        if time - self._began < EAGER_FOR or time - self._learnt >= LEARN_EVERY:
            # The lane that a note of the first frame uncovers is no shape, although it differs from the backdrop.
            covered[self._learn(strips, np.repeat(light, COLUMNS, axis=0), time).reshape(covered.shape)] = 0
        ranks = np.arange(1, COLUMNS + 1, dtype=np.uint8)[:, None]
        reach = (covered * ranks).max(axis=1) + (covered * ranks[::-1]).max(axis=1)
        return Silhouette(np.maximum(reach, COLUMNS) - np.uint8(COLUMNS), contrast[:, COLUMNS // 2])

    def _light(self, contrast: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Returns each row's light: a pressed lane lights up from side to side, from the line far outward."""
        across = contrast[:, 1:-1].min(axis=1)
        light = np.minimum.accumulate(across, axis=1)
        # Text may interrupt it.
        stretches = cv2.morphologyEx(across, cv2.MORPH_OPEN, np.ones((1, self.rows // LIGHT_LENGTH | 1), np.uint8))
        lit = stretches[:, : self.rows // LIGHT_START].max(axis=1, keepdims=True) > DIMMEST_LIGHT
        light = np.where(lit, np.maximum(light, stretches), light)
        return light.clip(max=BRIGHTEST_LIGHT).astype(np.uint8)

    def _learn(self, strips: Image, light: NDArray[np.uint8], time: float) -> NDArray[np.bool_]:
        """Lets the frame vote, and returns the pixels that took its colour."""
        elapsed, self._learnt = min(time - self._learnt, 2 * LEARN_EVERY), time
        by_lane = strips.reshape(self._lanes, COLUMNS, self.rows, 3)
        self._usual.append(np.median(by_lane[:, ::2, ::USUAL_STEP].reshape(self._lanes, -1, 3), axis=1))
        lane_colours = np.median(self._usual, axis=0).astype(np.uint8)
        usual = np.tile(np.repeat(lane_colours, COLUMNS, axis=0), self.rows).reshape(strips.shape)
        same = difference(strips, self._colours) <= CONTRAST
        lit = light > DIMMEST_LIGHT
        same &= ~lit
        sides = np.repeat(self._colours[1::COLUMNS], COLUMNS, axis=0)
        plainer = difference(strips, usual) < difference(self._colours, usual) // 2
        plainer |= difference(strips, sides) < CONTRAST // 3
        rate = np.where(same, np.float32(1), np.where(plainer, -TO_PLAINER, -TO_OTHER))
        # What is too bright for a lane's light, and stays, is a new backdrop.
        rate[lit] = np.where(light[lit] < BRIGHTEST_LIGHT, -TO_LIGHT, -1)
        self._credit = np.minimum(self._credit + rate * np.float32(elapsed), np.float32(MOST_CREDIT))
        outvoted = self._credit < 0
        self._credit[outvoted] = FIRST_CREDIT
        cv2.copyTo(cv2.addWeighted(self._colours, 1 - BLEND, strips, BLEND, 0), same.view(np.uint8), self._colours)
        cv2.copyTo(strips, outvoted.view(np.uint8), self._colours)
        return outvoted

"""What lies on the lanes, told apart from a backdrop that is never seen empty."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Image
from gbscript.vision.playfield import Playfield

COLUMNS = 15
"""How many columns of each lane are looked at. Odd, so that one runs through the tip of an arrow."""
CLEARANCE = 4
"""Rows next to the judgment line that are left out."""

_CONTRAST = 26
_DIMMEST_LIGHT, _BRIGHTEST_LIGHT = 8, 90
_BODY = slice(4, COLUMNS - 4)
_FIRST_CREDIT, _MOST_CREDIT = 0.3, 3.0
_EAGER_FOR, _LEARN_EVERY = 0.6, 0.1


@dataclass(frozen=True)
class Silhouette:
    """One frame. The arrays have a row for each lane and run away from the judgment line."""

    width: NDArray[np.uint8]
    """How many columns lie between the outermost two that are covered."""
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
        across = np.linspace(-0.45, 0.45, COLUMNS)
        columns = np.concatenate([np.rint(lane.x + lane.width * across) for lane in playfield.lanes])
        self.rows = len(rows)
        self.nearest = abs(float(rows[0]) - playfield.judge_y)
        """How far the first row is from the line."""
        self._lanes = len(playfield.lanes)
        self._map = np.stack(np.broadcast_arrays(columns[:, None], rows[None, :]), axis=2).astype(np.int16)
        self._colours: Image = np.zeros((len(columns), self.rows, 3), np.uint8)
        self._credit = np.full((len(columns), self.rows), _FIRST_CREDIT, np.float32)
        self._usual: deque[NDArray[np.float64]] = deque(maxlen=80)
        self._began = self._learnt = 0.0

    def subtract(self, image: Image, time: float) -> Silhouette:
        strips = np.asarray(
            cv2.remap(image, self._map, np.empty(0), cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE),
            np.uint8,
        )
        if not self._usual:
            self._colours, self._began, self._learnt = strips.copy(), time, time
        difference = _distance(strips, self._colours).reshape(self._lanes, COLUMNS, self.rows)
        light = self._light(difference)
        covered = (difference > (light + _CONTRAST)[:, None]).view(np.uint8)
        for lane in np.flatnonzero(light.max(axis=1) > _DIMMEST_LIGHT):
            # A hold's body may be no brighter than the light, but it is of another colour than the lane's side.
            strip = strips[lane * COLUMNS : (lane + 1) * COLUMNS]
            unlike = _distance(strip[_BODY], np.repeat(strip[1:2], len(strip[_BODY]), axis=0))
            covered[lane, _BODY] |= np.minimum(unlike, difference[lane, _BODY]) > _CONTRAST
        if time - self._began < _EAGER_FOR or time - self._learnt >= _LEARN_EVERY:
            self._learn(strips, np.repeat(light, COLUMNS, axis=0), time)
        ranks = np.arange(1, COLUMNS + 1, dtype=np.uint8)[:, None]
        reach = (covered * ranks).max(axis=1) + (covered * ranks[::-1]).max(axis=1)
        return Silhouette(np.maximum(reach, COLUMNS) - np.uint8(COLUMNS), difference[:, COLUMNS // 2])

    def _light(self, difference: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A pressed lane lights up from side to side, starting at the line and reaching far."""
        across = difference[:, 1:-1].min(axis=1)
        light = np.minimum.accumulate(across, axis=1)
        # Text may interrupt it.
        stretches = cv2.morphologyEx(across, cv2.MORPH_OPEN, np.ones((1, self.rows // 6 | 1), np.uint8))
        lit = stretches[:, : self.rows // 4].max(axis=1, keepdims=True) > _DIMMEST_LIGHT
        light = np.where(lit, np.maximum(light, stretches), light)
        return light.clip(max=_BRIGHTEST_LIGHT).astype(np.uint8)

    def _learn(self, strips: Image, light: NDArray[np.uint8], time: float) -> None:
        elapsed, self._learnt = min(time - self._learnt, 2 * _LEARN_EVERY), time
        by_lane = strips.reshape(self._lanes, COLUMNS, self.rows, 3)
        self._usual.append(np.median(by_lane[:, ::2, ::12].reshape(self._lanes, -1, 3), axis=1))
        lane_colours = np.median(self._usual, axis=0).astype(np.uint8)
        usual = np.tile(np.repeat(lane_colours, COLUMNS, axis=0), self.rows).reshape(strips.shape)
        same = _distance(strips, self._colours) <= _CONTRAST
        lit = light > _DIMMEST_LIGHT
        same &= ~lit
        sides = np.repeat(self._colours[1::COLUMNS], COLUMNS, axis=0)
        plainer = _distance(strips, usual) < _distance(self._colours, usual) // 2
        plainer |= _distance(strips, sides) < _CONTRAST // 3
        rate = np.where(same, np.float32(1), np.where(plainer, np.float32(-40), np.float32(-0.2)))
        # What is too bright for a lane's light, and stays, is a new backdrop.
        rate[lit] = np.where(light[lit] < _BRIGHTEST_LIGHT, -0.05, -1)
        self._credit = np.minimum(self._credit + rate * np.float32(elapsed), np.float32(_MOST_CREDIT))
        outvoted = self._credit < 0
        self._credit[outvoted] = _FIRST_CREDIT
        cv2.copyTo(cv2.addWeighted(self._colours, 0.8, strips, 0.2, 0), same.view(np.uint8), self._colours)
        cv2.copyTo(strips, outvoted.view(np.uint8), self._colours)


def _distance(one: Image, other: Image) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(cv2.absdiff(one, other))
    return np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)

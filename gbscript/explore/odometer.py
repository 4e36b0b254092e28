"""Measures from pixels how far a game's view has scrolled, which is the score when the script gives none."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from gbscript.geometry import Image

_REACH = 28
"""The largest shift that is found, in pixels of the reduced frame."""
_MIDDLE = slice(_REACH, -_REACH), slice(_REACH, -_REACH)
_SURE, _CUT = 0.6, 0.35
"""The match above which a shift is believed, and below which the view has jumped, as when the hero dies."""
_FADE = 0.6
"""A change of brightness by this factor is a cut too. Two places of one level may look much alike."""
_STILL_SHARE = 0.3
"""The view has not moved if less than this share of its detail has changed."""
_LEAST_DISTANCE = 0.25
"""Less than this is the shaking of a game that does not scroll."""


class Odometer:
    def __init__(self) -> None:
        self._last: Any = None
        self._first: Any = None
        self._place, self._light = np.zeros(2), 0.0

    def follow(self, reduced: Image) -> float:
        """Returns how many windows the view is from where it stood after the last cut."""
        gray = cv2.cvtColor(reduced, cv2.COLOR_RGB2GRAY).astype("f4")
        # Only fine detail is compared, so that the ground counts for more than the far background.
        last, self._last = self._last, gray - cv2.blur(gray, (9, 9))
        match, shift = 0.0, np.zeros(2)
        if last is not None and np.mean(np.abs(self._last - last) > 2) < _STILL_SHARE * np.mean(np.abs(last) > 2):
            match = 1  # a tiled ground also matches itself one tile further on
        elif last is not None and last[_MIDDLE].std() > 1:
            match, shift = _shift(last, self._last)
        elif self._last.std() > 1:  # the middle is plain sky, which tells nothing
            match = _CUT
        before, self._light = self._light, float(gray.mean())
        fades = min(before, self._light) < _FADE * max(before, self._light)
        self._place = self._place + shift * (match > _SURE)
        if match < _CUT or fades:
            self._first, self._place = self._last, np.zeros(2)
        elif match < 1 and self._place.any() and self._first[_MIDDLE].std() > 1:
            # A jump back to the start is no cut if the level looks much the same everywhere.
            again, shift = _shift(self._first, self._last)
            self._place = shift if again > max(match, _SURE) else self._place
        return round(distance, 2) if (distance := math.hypot(*self._place)) > _LEAST_DISTANCE else 0


def _shift(earlier: Any, later: Any) -> tuple[float, Any]:
    """Returns how well the middle of a frame shows in a later one, and by how many windows it has moved."""
    _, match, _, corner = cv2.minMaxLoc(cv2.matchTemplate(later, earlier[_MIDDLE], cv2.TM_CCOEFF_NORMED))
    return match, (np.array(corner) - _REACH) / later.shape[::-1]

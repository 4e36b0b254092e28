"""Measures from pixels how far a game's view has scrolled, which is the score when the script gives none."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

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


class _View(NamedTuple):
    gray: Any
    detail: Any
    """Only this is followed, so that the ground counts for more than the far background."""


class Odometer:
    def __init__(self) -> None:
        self._last: _View | None = None
        self._place = np.zeros(2)

    def follow(self, reduced: Image) -> float:
        """Returns how many windows the view is from where it stood after the last cut."""
        gray = cv2.cvtColor(reduced, cv2.COLOR_RGB2GRAY).astype("f4")
        view = _View(gray, gray - cv2.blur(gray, (9, 9)))
        last, self._last = self._last, view
        match, shift = _movement(last, view) if last else (0.0, np.zeros(2))
        self._place = self._place + shift * (match > _SURE)
        if last is None or match < _CUT:
            self._first, self._place = view, np.zeros(2)
        elif match < 1 and self._place.any() and self._first.detail[_MIDDLE].std() > 1:
            # A jump back to the start is no cut if the level looks much the same everywhere. But a far place may have
            # the start's ground too, so the whole picture must agree.
            again, shift = _shift(self._first.detail, view.detail)
            if again > max(match, _SURE) and _shift(self._first.gray, gray)[0] > _shift(last.gray, gray)[0]:
                self._place = shift
        return round(distance, 2) if (distance := math.hypot(*self._place)) > _LEAST_DISTANCE else 0


def _movement(last: _View, view: _View) -> tuple[float, Any]:
    """Returns what `_shift` does for two views in a row, but for those in which it would mislead."""
    darker, lighter = sorted([last.gray.mean(), view.gray.mean()])
    if darker < _FADE * lighter:
        return 0, np.zeros(2)
    if np.mean(np.abs(view.detail - last.detail) > 2) < _STILL_SHARE * np.mean(np.abs(last.detail) > 2):
        return 1, np.zeros(2)  # a tiled ground also matches itself one tile further on
    if last.detail[_MIDDLE].std() > 1:
        return _shift(last.detail, view.detail)
    return _CUT * (view.detail.std() > 1), np.zeros(2)  # the middle is plain sky, which tells nothing


def _shift(earlier: Any, later: Any) -> tuple[float, Any]:
    """Returns how well the middle of a frame shows in a later one, and by how many windows it has moved."""
    _, match, _, corner = cv2.minMaxLoc(cv2.matchTemplate(later, earlier[_MIDDLE], cv2.TM_CCOEFF_NORMED))
    return match, (np.array(corner) - _REACH) / later.shape[::-1]

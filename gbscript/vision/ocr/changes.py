"""Where one frame differs from an earlier one."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from gbscript.geometry import Box, Image


class Changes:
    def __init__(self, before: Image, after: Image) -> None:
        red, green, blue = cv2.split(cv2.absdiff(before, after))
        self._changed = np.maximum.reduce([red, green, blue])

    def add(self, boxes: Iterable[Box]) -> None:
        """Count these boxes as changed too."""
        for box in boxes:
            box.crop(self._changed)[:] = 1

    def near(self, line: Box) -> bool:
        """Whether anything changed in a line of text, or close enough to have become part of it."""
        side, above = 2 * line.h, line.h // 3 + 1
        rows = slice(max(line.y - above, 0), line.y + line.h + above)
        return bool(self._changed[rows, max(line.x - side, 0) : line.x + line.w + side].any())

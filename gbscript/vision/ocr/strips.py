"""A candidate redrawn as Tesseract likes it: alone, dark on white, at one size."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from gbscript.geometry import Box, Image
from gbscript.vision.ocr.candidates import Candidate
from gbscript.vision.ocr.engine import StripWord
from gbscript.vision.ocr.words import TextBox

MARGIN = 8
STYLES = ((24, 1.0, 0.4), (32, 0.85, 0.5), (26, 1.15, 0.0), (40, 0.9, 0.6), (20, 1.0, 0.0))
"""For each pass: the text's height, the stretch of its width, and the blur that joins a bitmap font's dots."""

_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Strip:
    pixels: Image
    box: Box
    """Where the pixels inside the margin came from."""

    def place(self, word: StripWord) -> TextBox:
        """A word of the strip, at its place on the screen."""
        scale = self.box.w / (self.pixels.shape[1] - 2 * MARGIN)
        left = min(max(round((word.left - MARGIN) * scale), 0), self.box.w - 1)
        right = min(max(round((word.right - MARGIN) * scale), left + 1), self.box.w)
        return TextBox(
            word.text, Box(self.box.x + left, self.box.y, right - left, self.box.h), word.confidence
        )


def draw_strip(candidate: Candidate, style: int) -> Strip:
    ink, box = _lift_ink(candidate)
    height, stretch, blur = STYLES[style]
    scale = height / box.h
    size = (max(round(box.w * scale * stretch), 1), height)
    resized = cv2.resize(ink, size, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA)
    pixels = np.pad(resized, MARGIN)
    if blur and scale > 1:
        pixels = cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), blur * scale), alpha=1.25)
    return Strip(~pixels, box)


def _lift_ink(candidate: Candidate) -> tuple[Image, Box]:
    """The line's glyphs, with their dots and punctuation, from 0 (ground) to 255 (ink), and their box."""
    line = candidate.box
    side, above = line.h, line.h // 3 + 2
    left, top = max(line.x - side, 0), max(line.y - above, 0)
    patch = candidate.plane[top : line.y + line.h + above, left : line.x + line.w + side]
    line = line.moved(-left, -top)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((patch > candidate.level).view(np.uint8))
    x, y, w, h, _ = stats.T
    # Frames and scenery run out of the patch; the line's own marks stay inside it.
    belongs = (x > line.x - side) & (x + w < line.x + line.w + side)
    belongs &= (y > line.y - above) & (y + h < line.y + line.h + above)
    is_mark = (w <= line.h) & (y < line.y + line.h)
    belongs &= is_mark | ((x >= line.x) & (x + w <= line.x + line.w) & (y >= line.y) & (y < line.y + line.h))
    belongs[0] = False
    glyphs = belongs[labels]
    if not glyphs.any():
        glyphs = labels > 0
    fringe = cv2.dilate(glyphs.view(np.uint8), _NEIGHBOURS)
    around = patch[cv2.dilate(fringe, _NEIGHBOURS).view(bool) & (labels == 0)]
    ground = float(np.percentile(around, 40)) if around.size else 0.0
    full = float(np.percentile(patch[glyphs], 80))
    ink = np.clip((patch - ground) * (255 / max(full - ground, 1)), 0, 255).astype(np.uint8) * fringe
    box = Box(*cv2.boundingRect(fringe))
    return box.crop(ink), box.moved(left, top)

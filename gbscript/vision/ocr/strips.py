"""A candidate redrawn as Tesseract likes it: alone, dark on white, at one size."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gbscript.geometry import Box, Image
from gbscript.vision.ocr.candidates import Candidate
from gbscript.vision.ocr.tesseract import StripWord
from gbscript.vision.ocr.words import TextBox

MARGIN = 8
FAINT = 40
"""Ink that differs from its ground by less than this loses clarity."""

STYLES = ((24, 1.0, 0.4), (32, 0.85, 0.5), (26, 1.15, 0.0), (40, 0.9, 0.6), (20, 1.0, 0.0))
"""For each pass: the text's height, the stretch of its width, and a blur that joins a bitmap font's dots."""

DOUBT_PER_EFFORT = 0.004
"""Scenery offers shapes without end, so all effort that yields no text raises the promise that is required."""

OUTLINED_SHARE = (0.3, 0.75)
"""The part of a line's box that lies inside its outline. Bare strokes cover less, and a frame encloses more."""

OUTLINE_AS_INK = 2
"""The pass that reads what seems an outline as it is, in case it is bold letters that touch."""

_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Strip:
    pixels: Image
    box: Box
    """The columns of the screen that lie inside the margin, and the rows of the line."""
    clarity: float
    """From 0 to 1: how well the ink is made of thin strokes that stand clear of all around them."""
    whole: bool
    """Whether nothing that may be a glyph was left out."""
    margin: int = MARGIN

    def place(self, words: Sequence[StripWord]) -> list[TextBox]:
        """The strip's words, at their places on the screen."""
        scale = self.box.w / (self.pixels.shape[1] - 2 * self.margin)
        placed = []
        limit = self.box.w
        # Tesseract's boxes start well, but some run on over the next words.
        for word in reversed(words):
            left = min(max(round((word.left - self.margin) * scale), 0), self.box.w - 1)
            right = max(min(round((word.right - self.margin) * scale), limit), left + 1)
            box = Box(self.box.x + left, self.box.y, right - left, self.box.h)
            placed.append(TextBox(self._spell(word), box, word.confidence, word.close_seconds))
            limit = left
        return placed[::-1]

    def _spell(self, word: StripWord) -> str:
        """Returns a word without two of Tesseract's habits: a lone letter in both cases, and O for a narrow zero."""
        _, _, w, h = cv2.boundingRect((self.pixels[:, word.left : word.right] < 128).view(np.uint8))
        text = word.text
        if len(text) == 2 and text[0] == text[1].swapcase() != text[1] and w < 1.4 * h:
            text = text[0].upper()
        zeros = text.replace("O", "0")
        return zeros if zeros.isdigit() and w < 0.8 * h * len(text) else text


def effort_to_read(line: Box) -> float:
    """Returns the cost of reading a line, counted in letters. Starting a strip costs as much as three."""
    return 3 + 1.5 * line.w / line.h


def draw_strip(candidate: Candidate, attempt: int) -> tuple[float, Callable[[], Strip]]:
    """Returns a strip's clarity, and a function that finishes the strip, since most are never read.

    Each attempt has its own style, and every second one has the glyphs that touch something else, and no separators.
    """
    line = candidate.box
    side, above = 3 * line.h // 2 + 1, line.h // 2 + 2
    left, top = max(line.x - side, 0), max(line.y - above, 0)
    patch = candidate.plane[top : line.y + line.h + above, left : line.x + line.w + side]
    line = line.moved(-left, -top)
    cut = (patch > candidate.level).view(np.uint8)
    glyphs = _glyph_mask(cut, line, line.h + 1, above)
    rest = cut - glyphs
    attached = functools.cache(lambda: _attached_glyphs(rest, line))
    inked = _without_separators(glyphs) | attached() if attempt % 2 else glyphs
    ink, box, clarity = _lift_ink(patch, inked, candidate.is_short)
    if attempt != OUTLINE_AS_INK and (filled := _lift_fill(~patch, glyphs, line)):
        ink, box = filled
    else:
        clarity *= _penmanship(box.crop(glyphs), line.h, candidate.is_short)

    def finish() -> Strip:
        whole = not (line.crop(rest).any() or attached().any())
        place = Box(left + box.x, candidate.box.y, box.w, line.h)
        return Strip(_restyle(_native_size(ink), *STYLES[attempt]), place, clarity, whole)

    return clarity, finish


def _penmanship(glyphs: Image, height: int, is_short: bool) -> float:
    """1 for shapes made of strokes, down to 0 for blobs and slivers, which Tesseract reads as `4` or `7`."""
    stroke = 2 * cv2.distanceTransform(pad(glyphs, 1), cv2.DIST_L2, 3).max() - 1
    thin = float(np.interp(stroke / height, (0.3, 0.55) if is_short else (0.45, 0.75), (1, 0)))
    _, _, w, h = cv2.boundingRect(glyphs)
    if not is_short or h < 12 or w < 0.35 * h:
        return thin
    return thin * float(np.interp(glyphs.sum() / hull_area(glyphs), (0.78, 0.9), (1, 0)))


def hull_area(shape: Image) -> int:
    """Returns the number of pixels in the convex hull of a shape."""
    return int(np.count_nonzero(cv2.fillConvexPoly(np.zeros_like(shape), cv2.convexHull(cv2.findNonZero(shape)), (1,))))


def _native_size(ink: Image) -> Image:
    """A pixel font that the game enlarged, shrunk back so that its staircases get smoothed."""
    steps = np.flatnonzero((ink[1:] != ink[:-1]).any(axis=1))
    zoom = int(np.gcd.reduce(np.diff(steps))) if len(steps) >= 4 else 1
    return pad(ink[1:-1:zoom, 1:-1:zoom], 1) if zoom > 1 and ink.shape[1] > 2 else ink


def at_height(pixels: Image, height: int, stretch: float) -> Image:
    """Returns a picture scaled to `height`, with its width stretched by a further factor."""
    scale = height / len(pixels)
    size = (max(round(pixels.shape[1] * scale * stretch), 1), height)
    resized = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA)
    return np.asarray(resized, np.uint8)


def _restyle(ink: Image, height: int, stretch: float, blur: float) -> Image:
    pixels, scale = pad(at_height(ink, height, stretch), MARGIN), height / len(ink)
    if blur and scale > 1:
        cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), blur * scale), pixels, alpha=1.25)
    return ~pixels


def pad(pixels: Image, width: int, colour: Sequence[float] = (0,)) -> Image:
    padded = cv2.copyMakeBorder(pixels, width, width, width, width, cv2.BORDER_CONSTANT, value=colour)
    return np.asarray(padded, np.uint8)


def _lift_ink(patch: Image, glyphs: Image, strict: bool) -> tuple[Image, Box, float]:
    """The glyphs alone, from 0 (ground) to 255 (ink), their box, and how clear they stand of the rest."""
    fringe = cv2.dilate(glyphs, _NEIGHBOURS)
    around = np.sort(patch[cv2.dilate(fringe, _NEIGHBOURS) > fringe])
    inked = np.sort(patch[glyphs > 0])
    full = int(inked[len(inked) * 7 // 10])
    ground, clutter = (int(around[len(around) * n // 10]) if len(around) else 0 for n in (5, 9 if strict else 7))
    contrast = max(full - ground, 1)
    ink = cv2.convertScaleAbs(np.maximum(patch, ground) - ground, alpha=255 / contrast) * fringe
    box = Box(*cv2.boundingRect(fringe))
    return box.crop(np.asarray(ink, np.uint8)), box, max(full - clutter, 0) / max(contrast, FAINT)


def _lift_fill(patch: Image, glyphs: Image, line: Box) -> tuple[Image, Box] | None:
    """Returns the strokes inside the shapes and their box, if the shapes are the joined outlines of letters."""
    outlines, _ = cv2.findContours(glyphs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if line.w < 1.5 * line.h * max(sum(cv2.boundingRect(each)[3] >= line.h / 2 for each in outlines), 1.5):
        return None
    filled = cv2.drawContours(np.zeros_like(glyphs), outlines, -1, (1,), cv2.FILLED)
    inside = cv2.erode(filled, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    if not OUTLINED_SHARE[0] <= np.count_nonzero(inside) / (line.w * line.h) <= OUTLINED_SHARE[1]:
        return None
    ground, full = np.percentile(patch[inside > 0], (35, 90)).astype(int).tolist()
    if full - ground < FAINT:
        return None
    ink = cv2.convertScaleAbs(np.maximum(patch, ground) - ground, alpha=255 / (full - ground)) * inside
    box = Box(*cv2.boundingRect(cv2.dilate((ink > 127).view(np.uint8), _NEIGHBOURS)))
    return box.crop(np.asarray(ink, np.uint8)), box


def _glyph_mask(cut: Image, line: Box, side: int, above: int) -> Image:
    """The line's glyphs, dots and punctuation. Frames and scenery run out of the patch, and are left out."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cut)
    x, y, w, h, _ = stats.T
    bottom = line.y + line.h
    in_line = (x >= line.x) & (x + w <= line.x + line.w) & (y >= line.y) & (y + h <= bottom)
    in_patch = (x > line.x - side) & (x + w < line.x + line.w + side)
    in_patch &= (y > line.y - above) & (y + h < bottom + above)
    is_accent = (h <= 0.35 * line.h) & (y + h >= line.y - 0.25 * line.h)
    is_mark = (w <= line.h) & (y < bottom) & (is_accent | (y + h > line.y + 0.25 * line.h))
    belongs = in_line | (in_patch & is_mark)
    belongs[0] = False
    return np.asarray(belongs[labels], np.uint8)


def _without_separators(glyphs: Image) -> Image:
    """Leaves out thin bars that reach above and below all else. Tesseract doubts the words beside them."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(glyphs)
    _, y, w, h, _ = stats.T
    others = w > np.maximum(h // 8, 1)
    others[0] = False
    if not others.any():
        return glyphs
    is_separator = ~others & (y < y[others].min()) & (y + h > (y + h)[others].max())
    return np.asarray(glyphs * ~is_separator[labels], np.uint8)


def _attached_glyphs(rest: Image, line: Box) -> Image:
    """Glyphs that touch a frame, an underline or the edge of a highlight, cut free of it."""
    if not rest[line.y : line.y + line.h].any():
        return np.zeros_like(rest)
    rules = np.zeros_like(rest)
    for shape in ((1, 2 * line.h | 1), (3 * line.h // 2 + 2 | 1, 1)):
        kernel = np.ones(shape, np.uint8)
        rules[cv2.dilate(cv2.erode(rest, kernel, borderValue=(0,)), kernel) > 0] = 1
    _, labels, stats, _ = cv2.connectedComponentsWithStats(rest - rules)
    x, y, w, h, area = stats.T
    freed = (h >= 0.6 * line.h) & (area >= 0.12 * w * h) & (x > 0) & (x + w < rest.shape[1])
    freed &= (y >= line.y - 0.45 * line.h) & (np.abs(y + h - line.y - line.h) <= 0.3 * line.h)
    freed &= ((x > line.x) & (x < line.x + line.w)) | (w >= 0.4 * line.h)
    freed[0] = False
    return np.asarray(freed[labels], np.uint8)

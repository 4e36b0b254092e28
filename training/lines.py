"""Labelled pictures of single lines, cropped as loosely as the lines that are found in a frame."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gbscript.geometry import Box, Image
from gbscript.vision.ocr.crops import as_strip
from training.faces import Face, Glyph, compose, glyph_source
from training.phrases import Phrases
from training.scenes import Painter

LINES_PER_FACE = 4
BITMAP_SHARE = 0.12
BLANK_SHARE = 0.06
"""The shares of lines that are in a bitmap font, and that hold no text."""

FONT_SIZES_PX = (11, 40)


class Line(NamedTuple):
    strip: Image
    text: str
    shows_case: bool


class Lines:
    """An endless, seeded series of lines."""

    def __init__(self, faces: list[Face], words: list[str], alphabet: str, seed: int) -> None:
        self._chance = random.Random(seed)
        self._phrases, self._painter = Phrases(words, alphabet, self._chance), Painter(self._chance)
        self._sometimes = self._painter.sometimes
        self._bitmaps = [face for face in faces if face.fixed_size]
        self._outlines = [face for face in faces if not face.fixed_size]

    def __iter__(self) -> Iterator[Line]:
        chance = self._chance
        while True:
            face = chance.choice(self._bitmaps if self._sometimes(BITMAP_SHARE) else self._outlines)
            size = face.fixed_size or round(np.exp(chance.uniform(*np.log(FONT_SIZES_PX))))
            smooth = not face.fixed_size and (size < 13 or self._sometimes(0.8))
            glyph = glyph_source(face.path, size, smooth)
            zoom = chance.choice((1, 1, 2, 3)) if not smooth and size < 20 else 1
            for _ in range(LINES_PER_FACE):
                text = " ".join("".join(c for c in self._phrases.next() if c in face.characters).split())
                if text and len(ink := self._shaped(self._set(text, glyph, size), size)) >= 4:
                    blank = self._sometimes(BLANK_SHARE)
                    ink = self._scenery(ink) if blank else ink.repeat(zoom, 0).repeat(zoom, 1)
                    yield Line(self._in_scene(ink, size * zoom), "" if blank else text, face.shows_case)

    def _set(self, text: str, glyph: Callable[[str], Glyph], size: int) -> Image:
        """Sets text tightly, loosely or in cells of one width."""
        chance = self._chance
        spacing = size * chance.choices((0, chance.uniform(-0.05, 0.1), chance.uniform(0, 0.3)), (5, 3, 2))[0]
        cell = 0.8 * glyph("H").advance + 0.2 * glyph("W").advance if self._sometimes(0.06) else None
        space = glyph(" ")._replace(advance=max(glyph(" ").advance, size * chance.uniform(0.2, 0.6)))
        glyphs = [space if c == " " else glyph(c) for c in text]
        if size >= 18 and self._sometimes(0.05):
            glyphs = [each._replace(top=each.top + round(chance.gauss(0, size / 25))) for each in glyphs]
        return np.pad(compose(glyphs, spacing, cell), 3)

    def _shaped(self, ink: Image, size: int) -> np.ndarray:
        """Changes the width, slant and weight of letters. Returns them cropped, from 0 to 1."""
        chance = self._chance
        if self._sometimes(0.4):
            stretch = np.exp(chance.uniform(-0.2 if size >= 16 else 0, 0.45))
            slant = chance.uniform(0, 0.3) if self._sometimes(0.15) else 0
            height, width = ink.shape
            change = np.array([[stretch, -slant, slant * height], [0, 1, 0]])
            ink = cv2.warpAffine(ink, change, (round(width * stretch + slant * height), height))
        if size >= 14 and self._sometimes(0.12):
            ink = cv2.dilate(ink, np.ones((chance.randint(1, 2), 2), np.uint8))
        ink = Box(*cv2.boundingRect(ink)).crop(ink).astype(np.float32)
        return (ink / ink.max(initial=1)) ** chance.uniform(0.6, 1.3)

    def _scenery(self, ink: np.ndarray) -> np.ndarray:
        """Returns nothing, or a row of like icons such as a border is made of, in the place of a line's ink."""
        icon = np.pad(self._painter.icon(len(ink)), ((0, 0), (0, self._chance.randrange(len(ink) // 2))))
        return np.tile(icon, self._chance.choice((1, 2, 3, 5, 8, 12))) if self._sometimes(0.75) else 0 * ink

    def _in_scene(self, ink: np.ndarray, size: int) -> Image:
        """Paints a line among other lines and icons, and crops it with a margin."""
        chance, (height, width) = self._chance, ink.shape
        reach = max(height, size)
        box = Box(2 * reach, 2 * reach, width, height)
        canvas = np.zeros((height + 4 * reach, width + 4 * reach), np.float32)
        box.crop(canvas)[:] = ink
        for direction in (-1, 1):
            if self._sometimes(0.25):
                leading = height + 1 + round(reach * chance.uniform(0.05, 0.4))
                box.moved(0, direction * leading).crop(canvas)[:] = np.roll(ink, chance.randrange(width), 1)
            if self._sometimes(0.1):
                side, gap = round(reach * chance.uniform(0.7, 1.2)), round(reach * chance.uniform(0.25, 0.7))
                left = box.x - gap - side if direction < 0 else box.x + width + gap
                Box(left, box.centre[1] - side // 2, side, side).crop(canvas)[:] = self._painter.icon(side)
        above, below = (round(height * chance.uniform(0.04, 0.36)) for _ in range(2))
        left, right = (round(height * chance.uniform(0.15, 1.2)) for _ in range(2))
        canvas = Box(box.x - left, box.y - above, left + width + right, above + height + below).crop(canvas)
        scene = self._painter.paint(canvas, (above, above + height), size)
        return as_strip(cv2.convertScaleAbs(scene.clip(0, 1), alpha=255))

"""Font files as sources of glyphs, and which of them are legible enough to learn from."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image as PillowImage
from PIL import ImageDraw, ImageFont

from gbscript.geometry import Image
from gbscript.vision.ocr.crops import as_strip
from gbscript.vision.ocr.tesseract import Tesseract

SAMPLE_PX = 32
SAMPLES = ("Jack would vex the big dwarf", "QUICK BROWN FOX 2048")
LEAST_LEGIBILITY = 0.6
"""A font is left out if Tesseract's own model gets a smaller share of the samples right. Most of those are symbols."""

_NO_GLYPH = "\U000f0123"


class Glyph(NamedTuple):
    ink: Image
    left: int
    top: int
    advance: float


@dataclass(frozen=True)
class Face:
    """A font file, with the characters that it draws."""

    path: Path
    fixed_size: int | None
    """The only size of a bitmap font."""
    characters: frozenset[str]
    shows_case: bool
    """False where small letters look like capitals, so that either reading of a letter is right."""


def glyph_source(path: Path, size: int, smooth: bool = True) -> Callable[[str], Glyph]:
    """Returns a function that draws a character of the font, and remembers it."""
    font = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
    mode = "L" if smooth else "1"

    @functools.cache
    def glyph(character: str) -> Glyph:
        left, top, right, bottom = font.getbbox(character, mode, anchor="ls")
        picture = PillowImage.new("L", (max(right - left, 1), max(bottom - top, 1)))
        pen = ImageDraw.Draw(picture)
        pen.fontmode = mode
        pen.text((-left, -top), character, 255, font, anchor="ls")
        return Glyph(np.asarray(picture), left, top, font.getlength(character, mode))

    return glyph


def compose(glyphs: list[Glyph], spacing: float = 0, cell: float | None = None) -> Image:
    """Sets glyphs in a line, each with its own advance or in the middle of a `cell`."""
    places, pen = [], 0.0
    for glyph in glyphs:
        places.append(round(pen + (glyph.left if cell is None else (cell - glyph.ink.shape[1]) / 2)))
        pen += (glyph.advance if cell is None else cell) + spacing
    left, top = min(places), min(glyph.top for glyph in glyphs)
    right = max(x + glyph.ink.shape[1] for x, glyph in zip(places, glyphs, strict=True))
    line = np.zeros((max(glyph.top + len(glyph.ink) for glyph in glyphs) - top, right - left), np.uint8)
    for x, glyph in zip(places, glyphs, strict=True):
        part = line[glyph.top - top :, x - left :][: glyph.ink.shape[0], : glyph.ink.shape[1]]
        np.maximum(part, glyph.ink, out=part)
    return line


def legible_faces(paths: list[Path], alphabet: str) -> Iterator[Face]:
    """Yields the fonts whose sample lines Tesseract's English model gets partly right."""
    with contextlib.closing(Tesseract("eng")) as tesseract:
        for path in paths:
            for size in (SAMPLE_PX, *range(8, SAMPLE_PX)):
                # FreeType opens a bitmap font only at its own size.
                with contextlib.suppress(OSError):
                    yield from _if_legible(path, size, alphabet, tesseract)
                    break


def _if_legible(path: Path, size: int, alphabet: str, tesseract: Tesseract) -> Iterator[Face]:
    glyph = glyph_source(path, size)
    strips = (as_strip(np.pad(compose([glyph(c) for c in sample]), size // 5)) for sample in SAMPLES)
    small, capitals = (" ".join(word.text for word in tesseract.read(strip)) for strip in strips)
    if SequenceMatcher(None, f"{small} {capitals}".lower(), " ".join(SAMPLES).lower()).ratio() >= LEAST_LEGIBILITY:
        drawn = {c for c in alphabet if glyph(c).ink.any() and not np.array_equal(glyph(c).ink, glyph(_NO_GLYPH).ink)}
        shows_case = sum(map(str.isupper, small)) <= 2
        yield Face(path, size if ".pcf" in path.suffixes else None, frozenset({" ", *drawn}), shows_case)

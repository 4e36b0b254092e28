"""Finding and reading text in frames."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from gbscript.geometry import Image
from gbscript.vision.ocr.fonts import load_font
from gbscript.vision.ocr.glyphs import GlyphRecogniser
from gbscript.vision.ocr.matching import STRAY_LETTERS, Fit, Hit, Wanted, find_hits, nearest, resembling
from gbscript.vision.ocr.neural import NeuralRecogniser
from gbscript.vision.ocr.pages import Pages, Recogniser
from gbscript.vision.ocr.survey import TesseractRecogniser
from gbscript.vision.ocr.words import LEGIBLE, SURE, TextBox, join, lines, rows

REGION_PIXELS = 100_000
"""Tesseract makes all its passes over a picture up to this size. In a larger one, chosen rows get a closer look."""


@dataclass(frozen=True)
class Search:
    """The outcome of looking for a text or a regex."""

    found: TextBox | None
    """The words that the match touches."""
    nearest: list[TextBox] = field(default_factory=list)
    """After a miss, the lines most like what was wanted, best first."""
    inside_word: bool = False
    """Whether the match starts or ends inside a word, as `connected` does in `Disconnected`."""
    match: re.Match[str] | None = None
    """A regex's match, for its groups."""


class Reader:
    """Reads frames in the font that the folder `glyphs` holds, or else with `engine`. For one thread at a time."""

    def __init__(
        self, language: str = "eng", engine: Literal["tesseract", "neural"] = "tesseract", glyphs: Path | None = None
    ) -> None:
        self._recogniser: Recogniser
        if glyphs:
            self._recogniser = GlyphRecogniser(load_font(glyphs))
        elif engine == "neural":
            self._recogniser = NeuralRecogniser(language)
        else:
            self._recogniser = TesseractRecogniser(language)
        self._pages = Pages(self._recogniser)

    def close(self) -> None:
        self._recogniser.close()

    def find(
        self, image: Image, wanted: Wanted, keep_going: Callable[[], bool] = lambda: True, whole: bool = True
    ) -> Search:
        """Looks for the closest match. `keep_going` is asked before each pass but the first."""
        words: list[TextBox] = []
        for passes, words in enumerate(self._passes(image, lambda words: resembling(words, wanted))):
            # Until every pass is made, what looks like a misreading may be another word that is not yet well read.
            hits = find_hits(words, wanted, forgiving=False, whole=whole)
            if (hits and _is_final(hits[0], passes)) or not keep_going():
                break
        else:
            hits = find_hits(words, wanted, forgiving=True, whole=whole)
        return _search_of(hits[0]) if hits else Search(None, nearest(words, wanted))

    def find_all(self, image: Image, wanted: Wanted, whole: bool = True) -> list[Search]:
        """Returns every match, in reading order. Of matches that overlap, the closest is kept."""
        *_, words = self._passes(image, lambda words: resembling(words, wanted))
        kept: dict[TextBox, Hit] = {}
        for hit in find_hits(words, wanted, forgiving=True, whole=whole):
            if not any(hit.touched & other.touched for other in kept.values()):
                kept[hit.words] = hit
        return [_search_of(kept[found]) for row in rows(kept) for found in row]

    def read(self, image: Image) -> list[TextBox]:
        """Returns every line in reading order. What shows but could not be read is given as `UNREADABLE`."""
        *_, words = self._passes(image, _doubtful)
        found = (join(line) for line in lines(words))
        return [line for line in found if line.confidence >= LEGIBLE]

    def forget_frames(self) -> None:
        """Makes the next search start from its first pass, as on a new frame."""
        self._pages = Pages(self._recogniser)

    def _passes(self, image: Image, choose: Callable[[list[TextBox]], list[TextBox]]) -> Iterator[list[TextBox]]:
        """Yields the words after each pass over the frame, and then over the rows of the lines that `choose` gives."""
        page = self._pages.page_of(image)
        yield page.words
        while not page.finished:
            page.advance()
            yield page.words
        if isinstance(self._recogniser, TesseractRecogniser) and image.shape[0] * image.shape[1] > REGION_PIXELS:
            words = page.words
            for box in (line.box for line in choose([word for word in words if not word.final])):
                chosen = np.zeros(len(image), bool)
                chosen[max(box.y, 0) : box.y + box.h] = True
                *_, words = self._pages.read_again(image, words, chosen)
                yield words


def _doubtful(words: list[TextBox]) -> list[TextBox]:
    """Returns the lines that are long and legible enough to be text but are not surely read, one for each row."""
    found = [join(line) for line in lines(words) if min(word.confidence for word in line) < SURE]
    likely = (line for line in found if len(line.text) > STRAY_LETTERS and line.confidence >= LEGIBLE)
    return [row[0] for row in rows(likely)]


def _search_of(hit: Hit) -> Search:
    return Search(hit.words, [], hit.fit == Fit.INSIDE_A_WORD, hit.match)


def _is_final(hit: Hit, passes: int) -> bool:
    # A number waits for a second pass, in case the first lost a digit at its end to the scenery.
    waits = not passes and any(c.isdigit() for c in hit.words.text)
    return hit.fit == Fit.WHOLE_WORDS and hit.words.confidence >= SURE and not waits

"""Choosing among the readings that compete for the same place."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gbscript.vision.ocr.words import BEYOND_DOUBT, LEGIBLE, SURE, UNREADABLE, TextBox, join

_EVIDENCE_FOR_LETTERS = (0.7, 0.65, 0.55, 0.45)
"""Tesseract makes a letter or two of any blob, so the fewer a reading has, the more is asked of it."""

_CLEAR_WORD = 0.55
"""The clarity from which a long reading is kept, however doubtful."""

_LONG_WORD = 5
"""Scenery is hardly ever read as this many letters, if it is clear or if Tesseract is sure of them."""

_SIGNS = set("+-*/=<>()?!%#$ ")
"""The marks that may be a label with no letter or digit."""


@dataclass(frozen=True)
class Reading:
    """What Tesseract made of one strip, with that strip's clarity and wholeness."""

    words: list[TextBox]
    clarity: float
    whole: bool

    @cached_property
    def line(self) -> TextBox:
        return join(self.words)

    @cached_property
    def letters(self) -> int:
        return _letters(self.line)

    @property
    def settled(self) -> bool:
        """Whether reading the place again is pointless."""
        sure = all(word.confidence >= BEYOND_DOUBT and not _may_be_number(word) for word in self.words)
        return sure and self.whole and self.letters >= 3

    @property
    def credible(self) -> bool:
        """Whether it is text at all."""
        confidence = self.line.confidence
        if not self.letters and not set(self.line.text) <= _SIGNS:
            return False
        if self.letters < len(_EVIDENCE_FOR_LETTERS):
            return confidence >= 0.6 and confidence * self.clarity >= _EVIDENCE_FOR_LETTERS[self.letters]
        if any(word.confidence >= SURE and _letters(word) >= _LONG_WORD for word in self.words):
            return True
        # A clear word in a strange font is often read right with no confidence at all.
        return confidence * (1 + self.clarity) / 2 >= LEGIBLE or (
            self.clarity >= _CLEAR_WORD and self.letters >= _LONG_WORD
        )


def best_words(readings: Iterable[Reading]) -> list[TextBox]:
    """One word for each place."""
    offers = [(word, reading) for reading in readings for word in reading.words]
    x, y, w, h = np.array([word.box for word, _ in offers], np.intp).reshape(-1, 4).T
    texts = np.array([word.text for word, _ in offers])
    confidence = np.array([word.confidence for word, _ in offers])

    def rivals(i: int) -> NDArray[np.bool_]:
        across = np.minimum(x + w, x[i] + w[i]) - np.maximum(x, x[i])
        down = np.minimum(y + h, y[i] + h[i]) - np.maximum(y, y[i])
        return np.asarray((across > 0) & (across * down > 0.4 * np.minimum(w * h, w[i] * h[i])))

    merits = [
        _merit(word, reading, int(np.sum(texts[rivals(i)] == word.text))) for i, (word, reading) in enumerate(offers)
    ]
    beaten = np.zeros(len(offers), bool)
    kept = []
    for i in sorted(range(len(offers)), key=lambda i: -merits[i]):
        if not beaten[i]:
            kept.append(offers[i][0])
            # A doubtful reading of a large shape has no claim on the small print inside it.
            beaten |= rivals(i) & ((h[i] <= 2 * h) | (confidence[i] >= np.minimum(confidence, SURE)))
    return kept


def _merit(word: TextBox, reading: Reading, agreeing: int) -> float:
    belief = 1.05 - (1 - word.confidence) * 0.75 ** (agreeing - 1)
    # A whole word beats a piece of it, and a word in a line beats a stray one.
    length = (_letters(word) + 0.2) ** 0.5 * (reading.letters + 1) ** 0.1
    snug = min(1, word.box.w / word.box.h / len(word.text) / 0.3)
    return float(belief * length * snug * (0.8 if _may_be_number(word) else 1))


def _letters(word: TextBox) -> int:
    return sum(c.isalnum() or c == UNREADABLE for c in word.text) + (len(word.text) > 2 and word.text[-1] in "!?")


def _may_be_number(word: TextBox) -> bool:
    """Whether it is all digits and letters that pass for them, such as `O` or `1l`."""
    return not word.text.isdigit() and all(c.isdigit() or c in "Ol|" for c in word.text)

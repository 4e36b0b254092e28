"""Choosing among the readings that compete for the same place."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from gbscript.vision.ocr.candidates import Indices
from gbscript.vision.ocr.words import BEYOND_DOUBT, DOUBT, LEGIBLE, NUMBER, SURE, UNREADABLE, TextBox, join

_EVIDENCE_FOR_LETTERS = (0.7, 0.65, 0.55, 0.45)
"""Tesseract makes a letter or two of any blob, so the fewer a reading has, the more is asked of it."""

_CLEAR_WORD = 0.55
"""The clarity from which a long reading is kept, however doubtful."""

_LONG_WORD = 5
"""Scenery is hardly ever read as this many letters, if it is clear or if Tesseract is sure of them."""

_SAME_PLACE = 0.4
"""Words compete if they share this part of the smaller one's box."""

_PIECE_HEIGHT = 0.75

_OTHER_READING = 0.5
_WIDTH_SLACK = 0.3
"""A word that loses its place is kept as another reading if it has this confidence, and this nearly the same width."""

_LETTER = re.compile(rf"[^\W_]|{UNREADABLE}|[$£€¥](?=\d)|(?<=..)[!?]$")
"""What counts as a letter when readings are compared. A price's sign does, or `s6` would beat `$6`."""

_SIGNS = set("+-*/=<>()?!%#$ ")
"""The marks that may be a label with no letter or digit."""


@dataclass(frozen=True)
class Reading:
    """What Tesseract made of one strip, with that strip's clarity and wholeness."""

    words: list[TextBox]
    clarity: float
    whole: bool
    cropped: bool = False
    """Whether the strip was a crop, read by the model of games' fonts."""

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


_Offers: TypeAlias = list[tuple[TextBox, Reading]]


def best_words(readings: Iterable[Reading]) -> list[TextBox]:
    """Returns one word for each place, with the other readings of that word."""
    offers = [(word, reading) for reading in readings for word in reading.words]
    x, y, w, h = np.array([word.box for word, _ in offers], np.intp).reshape(-1, 4).T
    confidence = np.array([word.confidence for word, _ in offers])
    right, bottom, area = x + w, y + h, w * h

    def overlapping(i: int) -> Indices:
        across = np.minimum(right, right[i]) - np.maximum(x, x[i])
        down = np.minimum(bottom, bottom[i]) - np.maximum(y, y[i])
        return np.flatnonzero((across > 0) & (across * down > _SAME_PLACE * np.minimum(area, area[i])))

    places = [overlapping(i) for i in range(len(offers))]
    rivals = [[offers[j] for j in place] for place in places]
    merits = [_merit(*offer, others) for offer, others in zip(offers, rivals, strict=True)]
    tests = (_gives_way if reading.cropped else _lacks_a_space for _, reading in offers)
    beaten = np.array([test(offers[i][0], rivals[i]) for i, test in enumerate(tests)], bool)
    sure = {r.line for _, r in offers if not r.cropped and r.letters >= _LONG_WORD and r.line.confidence >= SURE}
    beaten |= np.array([any(_is_a_piece(word, line) for line in sure) for word, _ in offers], bool)
    kept = []
    for i in sorted(range(len(offers)), key=lambda i: -merits[i]):
        if not beaten[i]:
            word = replace(offers[i][0], other_readings=_other_readings(offers[i][0], rivals[i]))
            kept.append(replace(word, text=UNREADABLE) if _is_disputed(word, rivals[i]) else word)
            # A doubtful reading of a large shape has no claim on the small print inside it, unless it says that too.
            beaten[places[i]] |= (h[i] <= 2 * h[places[i]]) | (confidence[i] >= np.minimum(confidence[places[i]], SURE))
            beaten[places[i]] |= [_bare(other.text) in _bare(word.text) for other, _ in rivals[i]]
    return kept


def _is_disputed(word: TextBox, rivals: _Offers) -> bool:
    """Returns whether another number was read in a number's place: more surely, more often, or with a minus sign."""
    if word.confidence == 1 or not (own := NUMBER.findall(word.text)):
        return False
    confidences = collections.defaultdict(list)
    for other, _ in rivals:
        if UNREADABLE not in other.text and len(other.text.lstrip("-")) == len(word.text.lstrip("-")):
            confidences[tuple(NUMBER.findall(other.text))].append(other.confidence)
    ours = confidences.pop(tuple(own), [1.0])
    return any(
        max(theirs) >= DOUBT
        if numbers == (f"-{own[0]}",)
        else max(theirs) > max(*ours, DOUBT) or (len(theirs) > len(ours) and max(ours) < BEYOND_DOUBT)
        for numbers, theirs in confidences.items()
        if list(map(len, numbers)) == list(map(len, own)) or numbers == (f"-{own[0]}",)
    )


def _is_a_piece(word: TextBox, line: TextBox) -> bool:
    """Returns whether a word was made of some rows of a line that was read more surely, as the foot of `%` gives 70."""
    is_lower = word.box.h <= _PIECE_HEIGHT * line.box.h
    return is_lower and line.confidence >= word.confidence and line.box.intersection(word.box) == word.box


def _gives_way(word: TextBox, rivals: _Offers) -> bool:
    """Returns whether a crop's word must leave its place to words that were cut out.

    Numbers that were cut out are checked against their shapes. And where both have the same letters, the words that
    were cut out have the better marks, spaces and case.
    """
    trusted = [(other, reading) for other, reading in rivals if not reading.cropped and other.confidence >= DOUBT]
    spellings = ("".join(other.text for other, _ in run) for _, run in itertools.groupby(trusted, lambda o: id(o[1])))
    return any(_is_number(other) for other, _ in trusted) or _bare(word.text) in map(_bare, spellings)


def _lacks_a_space(word: TextBox, rivals: _Offers) -> bool:
    """Returns whether a crop gave the same letters as several words, and one of them more surely."""
    pieces = [other for other, reading in rivals if reading.cropped]
    if len(pieces) < 2 or "".join(piece.text for piece in pieces) != word.text:
        return False
    return word.confidence < BEYOND_DOUBT <= max(piece.confidence for piece in pieces)


def _other_readings(word: TextBox, rivals: _Offers) -> tuple[str, ...]:
    """Returns the other texts that were read for the whole of a word. Nothing is a number's other reading."""
    texts = (
        text
        for other, reading in rivals
        if other.confidence >= _OTHER_READING
        and abs(other.box.w - word.box.w) <= max(word.box.h, _WIDTH_SLACK * word.box.w)
        and (reading.cropped or other.text != word.text)
        and not any(map(str.isdigit, other.text))
        for text in (other.text, *(() if _gives_way(other, rivals) else other.other_readings))
    )
    return () if _is_number(word) else tuple(dict.fromkeys(texts))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _merit(word: TextBox, reading: Reading, rivals: _Offers) -> float:
    if reading.cropped and word.text == UNREADABLE:
        return 0
    agreeing = sum(other.text == word.text for other, _ in rivals)
    belief = 1.05 - (1 - word.confidence) * 0.75 ** (agreeing - 1)
    # A whole word beats a piece of it, and a word in a line beats a stray one.
    length = (_letters(word) + 0.2) ** 0.5 * (reading.letters + 1) ** 0.1
    snug = min(1, word.box.w / word.box.h / len(word.text) / 0.3)
    return float(belief * length * snug * (0.8 if _may_be_number(word) else 1))


def _letters(word: TextBox) -> int:
    return len(_LETTER.findall(word.text))


def _is_number(word: TextBox) -> bool:
    return word.confidence >= DOUBT and UNREADABLE not in word.text and bool(NUMBER.fullmatch(word.text))


def _may_be_number(word: TextBox) -> bool:
    """Whether it is all digits and letters that pass for them, such as `O` or `1l`."""
    return not word.text.isdigit() and all(c.isdigit() or c in "Ol|" for c in word.text)

"""Choosing among the readings that compete for the same place."""

from __future__ import annotations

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

_LETTER_AREA = 0.2
"""The least area of a letter in small print, as a share of the square of its line's height."""

_PIECE_HEIGHT = 0.75

_OTHER_READING = 0.5
_WIDTH_SLACK = 0.3
"""A word that loses its place is kept as another reading if it has this confidence, and this nearly the same width."""

_RIVAL_MARGIN = 0.3
"""A number that is not beyond doubt is unreadable if another was read in its place with this much less confidence."""

_LETTER = re.compile(rf"[^\W_]|{UNREADABLE}|[$£€¥+](?=\d)|(?<=..)[!?]$")
"""What counts as a letter when readings are compared. A number's sign does, or `48` would beat `+8`."""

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

    def overlapping(i: int, by_a_letter: bool = False) -> Indices:
        across = np.minimum(right, right[i]) - np.maximum(x, x[i])
        down = np.minimum(bottom, bottom[i]) - np.maximum(y, y[i])
        least = _LETTER_AREA * np.minimum(h, h[i]) ** 2 if by_a_letter else _SAME_PLACE * np.minimum(area, area[i])
        return np.flatnonzero((across > 0) & (across * down > least))

    places = [overlapping(i) for i in range(len(offers))]
    rivals = [[offers[j] for j in place] for place in places]
    merits = [_merit(*offer, others) for offer, others in zip(offers, rivals, strict=True)]
    tests = (_gives_way if reading.cropped else _lacks_a_space for _, reading in offers)
    beaten = np.array([test(offers[i][0], rivals[i]) for i, test in enumerate(tests)], bool)
    long = {r.line for _, r in offers if not r.cropped and r.letters >= _LONG_WORD and r.line.confidence >= DOUBT}
    beaten |= np.array([any(_is_a_piece(word, line) for line in long) for word, _ in offers], bool)
    kept = []
    for i in sorted(range(len(offers)), key=lambda i: -merits[i]):
        if not beaten[i]:
            word = replace(offers[i][0], other_readings=_other_readings(offers[i][0], rivals[i]))
            kept.append(replace(word, text=UNREADABLE) if _is_disputed(word, rivals[i]) else word)
            # A doubtful reading of a large shape has no claim on the small print inside it, unless it says that too.
            beaten[places[i]] |= (h[i] <= 2 * h[places[i]]) | (confidence[i] >= np.minimum(confidence[places[i]], SURE))
            beaten[places[i]] |= [_bare(other.text) in _bare(word.text) for other, _ in rivals[i]]
            beaten[places[i]] |= [len(other.text) <= 2 and word.confidence >= DOUBT for other, _ in rivals[i]]
            if word.confidence >= SURE:  # a neighbour may have taken in its first or last character
                for j in overlapping(i, by_a_letter=True):
                    beaten[j] |= _reaches_into(offers[j][0], *offers[i])
    return kept


def _is_disputed(word: TextBox, rivals: _Offers) -> bool:
    """Returns whether another number was read in a number's place, about as surely or with a minus sign."""
    if word.confidence == 1 or not (own := NUMBER.findall(word.text)):
        return False
    agreeing = (other for other, _ in rivals if NUMBER.findall(other.text) == own and _fits(other, word))
    ours = max(other.confidence for other in (word, *agreeing))
    for other, _ in rivals:
        if UNREADABLE in other.text or not _fits(other, word) or (theirs := NUMBER.findall(other.text)) == own:
            continue
        least = DOUBT if theirs == [f"-{own[0]}"] else ours - _RIVAL_MARGIN * (ours < BEYOND_DOUBT)
        if other.confidence > max(least, _OTHER_READING) and len("".join(theirs)) >= len("".join(own)):
            return True
    return False


def _fits(other: TextBox, word: TextBox) -> bool:
    """Returns whether another reading is of most of a word's rows, and of no more than the word and a sign."""
    return other.box.w <= word.box.w + word.box.h and 2 * other.box.h > word.box.h


def _reaches_into(other: TextBox, word: TextBox, reading: Reading) -> bool:
    """Returns whether a word that overlaps another is longer than what that one's reading has in its place."""
    beside = [own for own in reading.words if own is not word and own.box.intersection(other.box)]
    return any(map(str.isdigit, other.text)) and len(other.text) > sum(len(own.text) for own in beside)


def _is_a_piece(word: TextBox, line: TextBox) -> bool:
    """Returns whether a word was made of a part of a line, as the foot of `%` gives 70, and a comma 3."""
    if len(word.text) == 1 and 2 * word.box.h <= line.box.h:
        return bool(line.box.intersection(word.box))
    is_lower, is_surer = word.box.h <= _PIECE_HEIGHT * line.box.h, line.confidence >= max(word.confidence, SURE)
    return is_lower and is_surer and line.box.intersection(word.box) == word.box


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

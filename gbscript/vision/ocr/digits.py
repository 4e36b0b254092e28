"""A second opinion on the numbers that Tesseract reads, from the shapes of their digits.

Tesseract learnt from print. It reads a slashed zero as 8 and a seven-segment 7 as 1, and is sure of both. So a digit
that has one of the known forms is taken from its shape, and a number whose shapes contradict Tesseract is unreadable.
"""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterable
from dataclasses import replace

from gbscript.geometry import Box
from gbscript.vision.ocr.candidates import Candidate
from gbscript.vision.ocr.digit_shapes import (
    EXACT_FORM,
    KNOWN_FORM,
    CharacterShape,
    Shapes,
    is_made_of_bars,
    joined_segments,
    shapes_of,
)
from gbscript.vision.ocr.words import BEYOND_DOUBT, DIGIT_SPACE, DOUBT, SURE, UNREADABLE, TextBox, join

NARROWEST = 0.55
"""Characters that touch are at least this many heights wide each."""

SMALLEST_PRINT_PX = 11
"""Lower smoothed digits lose their form when they are cut at one level, and say less than Tesseract does."""

UNLIKE_ANY_DIGIT = 6.0
"""Digits of the oddest fonts lie within half this distance of a known form. A slash, often read as 7, lies beyond."""

_NUMBER_AND_WORD = re.compile(r"(\d+)[-:][^\W\d]{3,}")
_MARKS = ".,:;'\"-_=~‘’“”–—"


def check_numbers(words: list[TextBox], candidate: Candidate) -> list[TextBox]:
    """Returns the words of a line with its numbers confirmed, corrected or made unreadable.

    A number that was read from its shapes has a confidence of 1.
    """
    if words and not any(_has_digit(word.text) for word in words) and _is_prose(words):
        return words
    bars = is_made_of_bars(candidate)
    segments = joined_segments(candidate) if bars else None
    # The thin strokes of a bitmap font fall apart into bars too, but not all of its digits have a segmented form.
    sure = bool(words) and all(word.confidence >= SURE for word in words)
    if segments and (not sure or all(shape.digit for shape in segments.characters)):
        return _one_word_a_number([_spell(shape) for shape in segments.characters], segments)
    line = shapes_of(candidate)
    if not line.characters:
        return words
    words = words or [TextBox("?", candidate.box, 0)]
    unprinted = line.unsmoothed or (bars and candidate.box.h >= SMALLEST_PRINT_PX)
    starts = [word.box.x for word in words[1:]]
    checked = []
    for index, word in enumerate(words):
        own = [shape for shape in line.characters if bisect.bisect(starts, shape.box.centre[0]) == index]
        marks = sum(bisect.bisect(starts, mark.centre[0]) == index for mark in line.marks)
        beside_number = word.confidence < DOUBT and any(_has_digit(other.text) for other in words)
        checked.append(_check(word, own, marks, unprinted, beside_number))
    return _one_word_a_number(checked, line)


def _is_prose(words: list[TextBox]) -> bool:
    """Returns whether words without a digit are read well enough not to be a misread number."""
    return all(word.confidence >= SURE for word in words) or any(
        word.confidence >= SURE and len(word.text) > 3 for word in words
    )


def _has_digit(text: str) -> bool:
    return any(c.isdigit() or c == UNREADABLE for c in text)


def _spell(shape: CharacterShape) -> TextBox:
    return TextBox(shape.digit or UNREADABLE, shape.box, 1)


def _check(word: TextBox, shapes: list[CharacterShape], marks: int, unprinted: bool, beside_number: bool) -> TextBox:
    """Compares a word with its shapes. `unprinted` marks pixel fonts and segments, which Tesseract did not learn."""
    read = [c for c in word.text if c not in _MARKS]
    has_digit, doubted = _has_digit(word.text), word.confidence < (BEYOND_DOUBT if unprinted else SURE)
    # A bare bar is as much a piece of a letter as it is a 1.
    if all(shape.digit for shape in shapes) and not all(shape.is_bar for shape in shapes):
        exact = all(shape.distances.min() <= EXACT_FORM for shape in shapes)
        # A lone 9 in small print is often read as g, and a digit that a narrow 1 sets apart as any letter.
        if ((has_digit or beside_number or read == ["g"]) and doubted) or (exact and (has_digit or doubted)):
            if not marks:
                return join([_spell(shape) for shape in shapes], "")
            if len(read) == len(shapes) and len(word.text) - len(read) == marks:
                digits = (_spell(shape).text for shape in shapes)
                return replace(word, text="".join(c if c in _MARKS else next(digits) for c in word.text))
    if not has_digit:
        return word

    def borne_out(text: Iterable[str], by: list[CharacterShape]) -> bool:
        pairs = zip(text, by, strict=False)
        return all(_bears_out(shape, int(c), word.confidence, unprinted) for c, shape in pairs if c.isdecimal())

    # Small letters have no shapes here, so a number that is joined to a word is checked from its own end.
    for text, row in ((word.text, shapes), (word.text[::-1], shapes[::-1])):
        if word.confidence >= SURE and (joined := _NUMBER_AND_WORD.fullmatch(text)):
            beyond = row[len(joined[1]) :]
            if beyond and not beyond[0].digit and borne_out(joined[1], row):
                return word
    if len(read) == len(shapes):
        pairs = list(zip(read, shapes, strict=True))
        sound = borne_out(read, shapes)
        # A digit that was read as a letter would leave the rest as another number.
        sound &= not (doubted and any(shape.distances.min() <= KNOWN_FORM for c, shape in pairs if not c.isdigit()))
    else:
        # Characters that touch are counted as one. More shapes than characters means that one was passed over.
        room = sum(max(1, round(shape.box.w / (NARROWEST * shape.box.h))) for shape in shapes)
        sound = len(read) <= room and (not doubted or (len(read) > len(shapes) and not unprinted))
        if len(read) < len(shapes):
            sound &= any(borne_out(read, shapes[first:]) for first in range(len(shapes) - len(read) + 1))
    return word if sound else replace(word, text=UNREADABLE)


def _bears_out(shape: CharacterShape, digit: int, confidence: float, unprinted: bool) -> bool:
    """Returns whether a shape is near enough to the digit that was read. The more doubt, the nearer it must be."""
    if confidence >= BEYOND_DOUBT and not unprinted and shape.box.h < SMALLEST_PRINT_PX:
        return True
    if shape.distances.min() > UNLIKE_ANY_DIGIT:
        return False
    known = shape.distances.min() <= KNOWN_FORM
    if confidence >= SURE and not (unprinted and (known or confidence < BEYOND_DOUBT)):
        return shape.allows(digit)
    return bool(shape.distances[digit] == shape.distances.min() and (known or confidence >= DOUBT or not unprinted))


def _one_word_a_number(words: list[TextBox], line: Shapes) -> list[TextBox]:
    """Joins the words that only the room beside a narrow digit parts."""
    joined = words[:1]
    for word in words[1:]:
        before = [shape.box for shape in line.characters if shape.box.centre[0] < word.box.x]
        after = [shape.box for shape in line.characters if shape.box.centre[0] >= word.box.x]
        digits = _has_digit(joined[-1].text[-1]) and _has_digit(word.text[0])
        if digits and before and after and _are_neighbours(before[-1], after[0]):
            word = join([joined.pop(), word], "")
        joined.append(word)
    return joined


def _are_neighbours(left: Box, right: Box) -> bool:
    width = max(left.w, right.w, left.h // 2)
    return right.x - left.x - left.w < (1 + DIGIT_SPACE) * width - min(left.w, right.w)

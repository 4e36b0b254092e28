"""A second opinion on the numbers that Tesseract reads, from the shapes of their digits.

Tesseract learnt from print. It reads a slashed zero as 8 and a seven-segment 7 as 1, and is sure of both. So a digit
that has one of the known forms is taken from its shape, and a number whose shapes contradict Tesseract is unreadable.
"""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from gbscript.geometry import Box
from gbscript.vision.ocr.candidates import Candidate
from gbscript.vision.ocr.digit_shapes import CharacterShape, Shapes, is_made_of_bars, joined_segments, shapes_of
from gbscript.vision.ocr.words import BEYOND_DOUBT, DIGIT_SPACE, DOUBT, SURE, UNREADABLE, TextBox, join

Item = TypeVar("Item")
Other = TypeVar("Other")

NARROWEST = 0.55
"""Characters that touch are at least this many heights wide each."""

EXACT_FORM = 0.1
"""A shape this near to a digit is that digit, and neither a letter like it nor a piece of something larger."""

UNLIKE_ANY_DIGIT = 6.0
"""Digits of the oddest fonts lie within half this distance of a known form. A slash, often read as 7, lies beyond."""

POINT_ROOM = 0.7
"""Digits with a point between them are less than this many heights apart, unless a space follows the point."""

_WORDLIKE = re.compile("[A-Za-z][a-z]{2}|[$£€]")
"""These are taken for digits only if they have their exact forms. `Col` is much like `001`, and `$` like 5."""
_POINT_INSIDE = re.compile(r"\d[.,:]\d")
_MARKS = ".,:;'\"-_=~‘’“”–—"
_LIKE_A_DIGIT = r"[^\W\dFHKMNPRVWXY]"
_BESIDE_A_DIGIT = re.compile(rf"(?<=\d){_LIKE_A_DIGIT}|(?:{_LIKE_A_DIGIT}|\$)(?=\d)", re.IGNORECASE)
"""What may be a misread digit of a number. The letters of `F1` and `x3` are like no digit."""


def check_numbers(words: list[TextBox], candidate: Candidate) -> list[TextBox]:
    """Returns the words of a line with its numbers confirmed, corrected or made unreadable.

    A number that was read from its shapes has a confidence of 1.
    """
    if words and not any(_has_digit(word.text) for word in words) and _is_prose(words):
        return words
    segments = joined_segments(candidate) if is_made_of_bars(candidate) else None
    # The thin strokes of a bitmap font fall apart into bars too, but not all of its digits have a segmented form.
    sure = bool(words) and all(word.confidence >= SURE for word in words)
    labelled = any(word.text.isalpha() and len(word.text) > 3 for word in words)
    if segments and (not (sure or labelled) or all(shape.digit for shape in segments.characters)):
        return _one_word_a_number([_spell(shape) for shape in segments.characters], segments)
    line = shapes_of(candidate)
    if not line.characters:
        return words
    if (
        [word.text for word in words] in (["0"], ["O"])
        and all(s.is_circle for s in line.characters)
        and not line.coarse
    ):
        return [replace(words[0], text="O")]
    words = words or [TextBox("?", candidate.box, 0)]
    starts = [word.box.x for word in words[1:]]
    checked = []
    for index, word in enumerate(words):
        own = [shape for shape in line.characters if bisect.bisect(starts, shape.box.centre[0]) == index]
        marks = sum(bisect.bisect(starts, mark.centre[0]) == index for mark in line.marks)
        beside_number = word.confidence < DOUBT and any(_has_digit(other.text) for other in words)
        checked.append(_check(word, own, marks, line.coarse, beside_number))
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


def _check(word: TextBox, shapes: list[CharacterShape], marks: int, coarse: bool, beside_number: bool) -> TextBox:
    """Compares a word with its shapes. `coarse` marks a pixel font, which Tesseract did not learn."""
    read = [c for c in word.text if c not in _MARKS]
    has_digit, doubted = _has_digit(word.text), word.confidence < (BEYOND_DOUBT if coarse else SURE)
    # A bare bar is as much a piece of a letter as it is a 1.
    if all(shape.digit for shape in shapes) and not all(shape.is_bar for shape in shapes):
        exact = all(shape.distance <= EXACT_FORM for shape in shapes)
        # A lone 9 in small print is often read as g, and a digit that a narrow 1 sets apart as any letter.
        likely = (has_digit or beside_number or read == ["g"]) and not _WORDLIKE.search(word.text)
        if (likely and doubted) or (exact and (has_digit or doubted)):
            if not marks:
                return join([_spell(shape) for shape in shapes], "")
            if len(read) == len(shapes) and len(word.text) - len(read) == marks:
                digits = (_spell(shape).text for shape in shapes)
                return replace(word, text="".join(c if c in _MARKS else next(digits) for c in word.text))
    may_be_one = coarse and word.text == "|" and shapes
    if may_be_one or (has_digit and not _is_borne_out(word, shapes, coarse, doubted)):
        return replace(word, text=UNREADABLE)
    return word


def _is_borne_out(word: TextBox, shapes: list[CharacterShape], coarse: bool, doubted: bool) -> bool:
    """Returns whether a word holds the digits that its shapes plainly show, and if it is doubted, no others.

    Shapes and characters do not pair off, since characters touch and small letters count as marks.
    """
    if word.text[0].isdecimal() and shapes and shapes[0].touches_a_sign:
        return False
    if word.text.isdecimal() and len(shapes) == len(word.text):
        for digit, shape in zip(map(int, word.text), shapes, strict=True):
            if shape.distance > UNLIKE_ANY_DIGIT or (word.confidence < BEYOND_DOUBT and not shape.allows(digit)):
                return False
    # A digit that was read as a letter or a question mark would leave the rest as another number.
    text = (_BESIDE_A_DIGIT.sub("", word.text) if doubted else word.text).replace("?", "")
    plain = [shape for shape in shapes if (shape.is_known if doubted else shape.digit) and not shape.is_bar]
    if not _in_order(plain, text, lambda shape, c: shape.allows(int(c)) if c.isdecimal() else c not in _MARKS):
        return False

    def shows(digit: int, shape: CharacterShape) -> bool:
        if word.confidence >= DOUBT and not coarse:
            return shape.allows(digit)
        nearest = bool(shape.distances.argmin() == digit)
        return nearest and (shape.is_known or word.confidence >= DOUBT or not coarse)

    # Characters that touch have no shapes of their own to speak for them.
    room = sum(max(1, round(shape.box.w / (NARROWEST * shape.box.h))) for shape in shapes)
    touching = not coarse and len(shapes) < sum(map(str.isalnum, word.text)) <= room
    return not doubted or touching or _in_order((int(c) for c in text if c.isdecimal()), shapes, shows)


def _in_order(items: Iterable[Item], others: Iterable[Other], fit: Callable[[Item, Other], bool]) -> bool:
    """Returns whether each item fits one of the others, each a later one than the last."""
    rest = iter(others)
    return all(any(fit(item, other) for other in rest) for item in items)


def _one_word_a_number(words: list[TextBox], line: Shapes) -> list[TextBox]:
    """Joins the words that only the room beside a narrow digit or a decimal point parts."""
    joined = words[:1]
    for word in words[1:]:
        before = [shape.box for shape in line.characters if shape.box.centre[0] < word.box.x]
        after = [shape.box for shape in line.characters if shape.box.centre[0] >= word.box.x]
        digits = _has_digit(joined[-1].text[-1]) and _has_digit(word.text[0])
        point = _POINT_INSIDE.fullmatch(joined[-1].text[-2:] + word.text[0])
        if (digits or point) and before and after and _are_neighbours(before[-1], after[0], bool(point)):
            word = join([joined.pop(), word], "")
        joined.append(word)
    return joined


def _are_neighbours(left: Box, right: Box, across_point: bool) -> bool:
    if across_point:
        return right.x - left.x - left.w < POINT_ROOM * left.h
    width = max(left.w, right.w, left.h // 2)
    return right.x - left.x - left.w < (1 + DIGIT_SPACE) * width - min(left.w, right.w)

"""Words with their places, and how they make up numbers, lines and passages."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gbscript.geometry import Box

LEGIBLE = 0.35
"""A line with less confidence may be scenery. It can match a given text, but no regex, and is not given as read."""

DOUBT = 0.75
"""Below this confidence, a word may hold any wrong letter."""

SURE = 0.85
"""The confidence at which a word is taken as read."""

BEYOND_DOUBT = 0.93
"""Clean words and numbers score above this. One misread letter tends to leave a word just below."""

UNREADABLE = "\N{REPLACEMENT CHARACTER}"
"""Stands for a number, or a character of a game's own font, that shows but could not be read with certainty."""

NUMBER = re.compile(
    rf"""
    (?: (?<!\d) [-–—−] [$€£¥]? )?                               # -100, -$5
    (?: (?<![\w.,]) [.,] )?                                     # .5, but not Lv.5
    (?: \d{{1,3}} (?: [ ] \d{{3}} (?!\d) )+ | [\d{UNREADABLE}]+ )  # 12 500
    (?: [.,:'’_]? [\d{UNREADABLE}] )*                           # 1:30, 1,000.5
    (?: e [-+]? \d+ | (?: [kmbgt] | bn ) (?![^\W\d]) )?         # 1e6, 100k
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""A number with everything that bears on its value."""

UNSPACED = r"[\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff]"
"""A character of a script with no spaces between words: Thai, Lao, Tibetan, Burmese, Khmer, Japanese or Chinese."""

LINE_GAP = 1.5
"""A wider gap between words than this many heights ends a line. A space is at most one height wide."""

DIGIT_SPACE = 0.68
"""Between digits, a gap of this many widths is a space, not counting the room that a narrow 1 leaves in its cell."""

ROW_OVERLAP = 0.6
ROW_HEIGHT_RATIO = 2.5
"""Words of one row share this part of the lower one's height, and differ this much at most, as `a` and `(j)` do."""

PARAGRAPH_HEIGHT_RATIO = 1.6
PARAGRAPH_LEADING = (-0.3, 0.7)
"""Lines of one paragraph differ in height by their ascenders at most, and lie this many heights apart."""

_PLAIN_MARKS = str.maketrans("‘’“”–—−", "''\"\"---")


@dataclass(frozen=True)
class TextBox:
    """Text, where it is, and how sure the recogniser is of it, from 0 to 1."""

    text: str
    box: Box
    confidence: float
    other_readings: tuple[str, ...] = ()
    """What else was read in the place of a word. Its own text is among them if the model of games' fonts read it."""
    final: bool = False
    """Whether it was read with its whole page, so that a closer look at its row would read it no better."""

    def moved(self, dx: int, dy: int) -> TextBox:
        return replace(self, box=self.box.moved(dx, dy))


def plain(text: str) -> str:
    """Returns the text with single spaces, and with plain forms of its ligatures, quotes and dashes."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).split())


def around(boxes: Sequence[Box]) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    return Box(left, top, max(box.x + box.w for box in boxes) - left, max(box.y + box.h for box in boxes) - top)


def join(words: Sequence[TextBox], between: str = " ") -> TextBox:
    confidence = sum(w.confidence * len(w.text) for w in words) / sum(len(w.text) for w in words)
    return TextBox(between.join(w.text for w in words), around([w.box for w in words]), confidence)


def as_text(found: Sequence[TextBox]) -> str:
    """Joins lines that come in reading order: with a space if they stand side by side, else with a line break."""
    text = found[0].text if found else ""
    for last, line in itertools.pairwise(found):
        beside = line.box.x > last.box.x and last.box.y <= line.box.centre[1] <= last.box.y + last.box.h
        text += (" " if beside else "\n") + line.text
    return text


def rows(words: Iterable[TextBox]) -> list[list[TextBox]]:
    """Groups the words that stand side by side, however far apart, from top to bottom and left to right."""
    found: list[list[TextBox]] = []
    for word in sorted(words, key=lambda word: word.box.x):
        beside = [row for row in found if _in_one_row(row[-1].box, word.box)]
        if beside:
            max(beside, key=lambda row: row[-1].box.x).append(word)
        else:
            found.append([word])
    return sorted(found, key=lambda row: row[0].box.centre[1])


def _in_one_row(a: Box, b: Box) -> bool:
    short, tall = sorted((a.h, b.h))
    return min(a.y + a.h, b.y + b.h) - max(a.y, b.y) >= ROW_OVERLAP * short and tall <= ROW_HEIGHT_RATIO * short


def in_one_line(left: Box, right: Box) -> bool:
    return _in_one_row(left, right) and right.x - left.x - left.w <= LINE_GAP * max(left.h, right.h)


def lines(words: Iterable[TextBox]) -> list[list[TextBox]]:
    """Groups the words as lines, in reading order. A line is a row, cut at its wide gaps."""
    found: list[list[TextBox]] = []
    for row in rows(words):
        found.append(row[:1])
        for last, word in itertools.pairwise(row):
            if not in_one_line(last.box, word.box):
                found.append([])
            found[-1].append(word)
    return found


def passages(words: Sequence[TextBox]) -> list[list[TextBox]]:
    """Groups the lines that read on into others: a label and its value further along, or a wrapped sentence."""
    paragraphs: list[tuple[Box, list[TextBox]]] = []
    for line in lines(words):
        box = join(line).box
        for index, (above, paragraph) in enumerate(paragraphs):
            if _continues(above, box):
                paragraphs[index] = box, paragraph + line
                break
        else:
            paragraphs.append((box, line))
    return rows(words) + [paragraph for _, paragraph in paragraphs]


def _continues(above: Box, below: Box) -> bool:
    short, tall = sorted((above.h, below.h))
    stacked = above.x < below.x + below.w and below.x < above.x + above.w
    least, most = PARAGRAPH_LEADING
    near = least * short <= below.y - above.y - above.h <= most * tall
    return stacked and near and tall <= PARAGRAPH_HEIGHT_RATIO * short

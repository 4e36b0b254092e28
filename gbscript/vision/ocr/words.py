"""Words with their places, and how they make up lines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gbscript.geometry import Box

SURE = 0.85
"""The confidence at which a word is taken as read."""

LINE_GAP = 1.5
"""A wider gap between words than this many heights ends a line."""


@dataclass(frozen=True)
class TextBox:
    """Text, where it is, and how sure Tesseract is of it, from 0 to 1."""

    text: str
    box: Box
    confidence: float


def join(words: Sequence[TextBox]) -> TextBox:
    left, top = min(w.box.x for w in words), min(w.box.y for w in words)
    right, bottom = max(w.box.x + w.box.w for w in words), max(w.box.y + w.box.h for w in words)
    confidence = sum(w.confidence * len(w.text) for w in words) / sum(len(w.text) for w in words)
    return TextBox(" ".join(w.text for w in words), Box(left, top, right - left, bottom - top), confidence)


def rows(words: Iterable[TextBox]) -> list[list[TextBox]]:
    """The words that stand side by side, however far apart, from top to bottom and left to right."""
    found: list[list[TextBox]] = []
    for word in sorted(words, key=lambda word: word.box.x):
        beside = [row for row in found if _level(row[-1].box, word.box)]
        if beside:
            max(beside, key=lambda row: row[-1].box.x).append(word)
        else:
            found.append([word])
    return sorted(found, key=lambda row: row[0].box.centre[1])


def _level(a: Box, b: Box) -> bool:
    short, tall = sorted((a.h, b.h))
    return min(a.y + a.h, b.y + b.h) - max(a.y, b.y) >= 0.6 * short and tall <= 2.5 * short


def split_row(row: Sequence[TextBox]) -> list[list[TextBox]]:
    """A row, cut at its wide gaps."""
    lines = [[row[0]]]
    for word in row[1:]:
        last = lines[-1][-1].box
        if word.box.x - last.x - last.w > LINE_GAP * max(last.h, word.box.h):
            lines.append([])
        lines[-1].append(word)
    return lines


def lines(words: Iterable[TextBox]) -> list[list[TextBox]]:
    """The words as lines, in reading order."""
    return [line for row in rows(words) for line in split_row(row)]


def passages(words: Sequence[TextBox]) -> list[list[TextBox]]:
    """Lines that read on into others: a label and its value further along, or a wrapped sentence."""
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
    return stacked and tall <= 1.6 * short and -0.3 * short <= below.y - above.y - above.h <= 0.7 * tall

"""Words with their places, and how they make up lines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gbscript.geometry import Box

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


def covered(box: Box, by: Box) -> float:
    """The share of `box` that lies inside `by`."""
    shared = box.intersection(by)
    return shared.w * shared.h / (box.w * box.h) if shared else 0.0


def collide(a: Box, b: Box) -> bool:
    return max(covered(a, b), covered(b, a)) > 0.4


def best_words(readings: Iterable[Sequence[TextBox]]) -> list[TextBox]:
    """One word for each place, from the best of the readings that compete for it."""
    kept: list[TextBox] = []
    for reading in sorted(readings, key=_merit, reverse=True):
        if reading and join(reading).confidence >= 0.3:
            kept += [word for word in reading if not any(collide(word.box, other.box) for other in kept)]
    return kept


def _merit(reading: Sequence[TextBox]) -> float:
    return sum(word.confidence**2 * sum(c.isalnum() for c in word.text) for word in reading)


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


def split_row(row: Sequence[TextBox], gap: float = LINE_GAP) -> list[list[TextBox]]:
    """A row, cut at gaps wider than `gap` heights."""
    lines = [[row[0]]]
    for word in row[1:]:
        last = lines[-1][-1].box
        if word.box.x - last.x - last.w > gap * max(last.h, word.box.h):
            lines.append([])
        lines[-1].append(word)
    return lines


def lines(words: Iterable[TextBox]) -> list[list[TextBox]]:
    """The words as lines, in reading order."""
    return [line for row in rows(words) for line in split_row(row)]

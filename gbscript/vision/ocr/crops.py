"""A second reading of lines as they show, with their outline and ground, by a Tesseract model of games' fonts.

Cutting letters out at one level loses those that are shaded, thin or joined to the scenery. This model was trained on
such lines uncut. Its numbers are not used, since a crop has no shapes to check them by.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gbscript.geometry import Box, Image
from gbscript.vision.ocr.candidates import Candidate, Indices, boxes_of, inside, rivals, twins
from gbscript.vision.ocr.readings import Reading
from gbscript.vision.ocr.strips import DOUBT_PER_EFFORT, Strip, at_height, effort_to_read
from gbscript.vision.ocr.tesseract import StripWord
from gbscript.vision.ocr.words import NUMBER, SURE, UNREADABLE, TextBox
from gbscript.vision.runs import runs

GAME_MODEL = Path(__file__).with_name("games.traineddata")

HEIGHT_PX = 36
"""The height at which Tesseract's network reads."""

SQUEEZE = 0.85
"""Time goes with a strip's width, and letters of this height are wider than the network needs."""

LEAST_LETTER_PX = 5
"""No letter of a crop takes less room than this."""

MARGIN_ABOVE, MARGIN_BESIDE = 0.2, 0.6
"""In heights of the line. The margins hold the tails and end letters that no cut showed."""

PIECE_OVERLAP, PIECE_HEIGHT_RATIO = 0.75, 1.5
"""Pieces of a line share this part of the lower one's height, and differ this much at most, as `ace` and `Play` do."""

LEAST_SPAN = 2.4
"""About three letters. Shorter rows of shapes are mostly scenery, and are read only as a part of a longer line."""

LEAST_PROMISE = 0.3
"""The promise that is required at first."""

EFFORT = 400
"""The most that is spent on the crops of one picture."""

CLARITY = 0.7
"""A crop has no clarity of its own, and is believed as a fairly clear strip would be."""

PATTERN_LIKENESS, PATTERN_REPEATS = 0.8, 4
"""A crop is a border or a row of tiles, and is not read, if its middle shows this well at this many places."""


def read_crops(
    read: Callable[[Image], list[StripWord]], candidates: list[Candidate], earlier: list[Reading], spare_effort: float
) -> tuple[list[Reading], float]:
    """Reads the promising lines of which no `earlier` reading is sure, and returns the readings and the effort spent.

    The other lines are read too, while the effort is under `spare_effort`.
    """
    candidates = sorted(candidates, key=lambda candidate: -candidate.first_promise)
    boxes, promise = boxes_of(candidates), np.array([candidate.first_promise for candidate in candidates])
    free, postponed = np.array([c.span >= LEAST_SPAN for c in candidates], bool), np.zeros(len(boxes), bool)
    for reading in earlier:
        if all(NUMBER.fullmatch(word.text) for word in reading.words) and reading.line.confidence >= SURE:
            free &= ~inside(boxes, reading.line.box)
        elif reading.whole and all(word.confidence >= SURE for word in reading.words):
            postponed |= inside(boxes, reading.line.box)
    readings, effort, required = [], 0.0, LEAST_PROMISE
    while effort < EFFORT:
        free &= promise >= required
        turn = free & ~postponed
        if not turn.any() and effort < spare_effort:
            turn = free
        if not turn.any():
            break
        candidate = candidates[turn.argmax()]
        line = _whole_line(candidate.box, boxes)
        strip = _crop(candidate.plane, line)
        free[twins(boxes, candidate.box)] = False
        if _is_pattern(strip.pixels):
            free &= ~rivals(boxes, line)
            continue
        effort += effort_to_read(line)
        words = strip.place(_in_order(read(strip.pixels)))
        reading = Reading([_as_used(word) for word in words], CLARITY, whole=True, cropped=True)
        postponed |= rivals(boxes, line)
        if any(sum(map(str.isalpha, word.text)) > 1 for word in reading.words) and reading.credible:
            readings.append(reading)
            if reading.line.confidence >= SURE:
                free &= ~(rivals(boxes, line) | inside(boxes, line))
        else:
            required += DOUBT_PER_EFFORT * effort_to_read(line)
    return readings, effort


def _whole_line(box: Box, boxes: Indices) -> Box:
    """Returns `box` joined with the boxes that go on from it, since no single cut may show all of a line's letters."""
    x, y, w, h = boxes.T
    shared = np.minimum(y + h, box.y + box.h) - np.maximum(y, box.y)
    short, tall = np.minimum(h, box.h), np.maximum(h, box.h)
    level = (shared >= PIECE_OVERLAP * short) & (tall <= PIECE_HEIGHT_RATIO * short)
    ends, reach = (0, 0), (box.x, box.x + box.w)
    while reach != ends:
        ends = reach
        pieces = level & (x <= ends[1] + box.h) & (x + w >= ends[0] - box.h)
        reach = int(x[pieces].min()), int((x + w)[pieces].max())
    # Most pieces lie between these rows. The outermost would be those of some scenery.
    top, bottom = (np.percentile(np.repeat(edge[pieces], w[pieces]), share) for edge, share in ((y, 30), (y + h, 70)))
    top, bottom = min(int(top), box.y), max(int(bottom), box.y + box.h)
    return Box(ends[0], top, ends[1] - ends[0], bottom - top)


def _crop(plane: Image, line: Box) -> Strip:
    above, beside = max(round(MARGIN_ABOVE * line.h), 1), round(MARGIN_BESIDE * line.h)
    left, top = max(line.x - beside, 0), max(line.y - above, 0)
    crop = plane[top : line.y + line.h + above, left : line.x + line.w + beside]
    return Strip(as_strip(crop), Box(left, line.y, crop.shape[1], line.h), CLARITY, whole=True, margin=0)


def _is_pattern(strip: Image) -> bool:
    left = strip.shape[1] // 2 - HEIGHT_PX
    if left < HEIGHT_PX:
        return False
    likeness = cv2.matchTemplate(strip, strip[:, left : left + 2 * HEIGHT_PX], cv2.TM_CCOEFF_NORMED)[0]
    return len(list(runs(likeness >= PATTERN_LIKENESS))) >= PATTERN_REPEATS


def _in_order(words: list[StripWord]) -> list[StripWord]:
    """Returns the words, spread by their lengths if scenery has stretched the box of one back over another."""
    if all(after.left - word.left >= LEAST_LETTER_PX * len(word.text) for word, after in itertools.pairwise(words)):
        return words
    starts = [0, *itertools.accumulate(len(word.text) + 1 for word in words)]
    left, right = min(word.left for word in words), max(word.right for word in words)
    columns = np.linspace(left, right, starts[-1], dtype=int).tolist()
    spans = zip(words, itertools.pairwise(starts), strict=True)
    return [word._replace(left=columns[start], right=columns[end - 1]) for word, (start, end) in spans]


def _as_used(word: TextBox) -> TextBox:
    """Blanks a number. Tesseract doubts about twice as much when it has no dictionary, which the root makes up for."""
    word = replace(word, confidence=word.confidence**0.5)
    return TextBox(UNREADABLE, word.box, word.confidence) if any(map(str.isdigit, word.text)) else word


def as_strip(crop: Image) -> Image:
    """Returns a crop of a plane at the network's height and at full contrast, with its bright parts dark."""
    resized = at_height(crop, HEIGHT_PX, SQUEEZE)
    return ~np.asarray(cv2.normalize(resized, resized, 0, 255, cv2.NORM_MINMAX), np.uint8)

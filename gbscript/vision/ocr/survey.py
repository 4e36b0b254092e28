"""One frame, read in passes that go from the likeliest text to the most doubtful."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Box, Image
from gbscript.vision.ocr.candidates import Candidate, find_candidates
from gbscript.vision.ocr.strips import Strip, draw_strip
from gbscript.vision.ocr.words import SURE, Reading, TextBox, best_words, join

Recognise: TypeAlias = Callable[[Sequence[Strip]], list[list[TextBox]]]

PASSES = 5
COLOUR_PASS = 2
"""The pass that first looks at red and blue alone, for text as bright as its ground."""

DOUBTFUL_PER_PASS = 40
"""Scenery offers shapes without end. Only candidates that plainly look like text are exempt."""

PLAIN_LIKENESS = 0.6
LEAST_LIKENESS = 0.15


class Survey:
    def __init__(self, image: Image, recognise: Recognise) -> None:
        self.image = image.copy()
        self.words: list[TextBox] = []
        self.passes = 0
        self._recognise = recognise
        self._waiting: list[Candidate] = []
        self._tried: list[Candidate] = []
        self._readings: list[Reading] = []

    @property
    def finished(self) -> bool:
        return self.passes == PASSES

    def advance(self) -> None:
        """Make one more pass and bring `words` up to date."""
        for plane in self._new_planes():
            self._waiting += [c for c in find_candidates(plane) if c.likeness >= LEAST_LIKENESS]
        batch = self._next_batch()
        strips = [draw_strip(candidate, self.passes) for candidate in batch]
        for candidate, words in zip(batch, self._recognise(strips), strict=True):
            if words:
                self._readings.append(Reading(words, candidate.likeness))
        self.words = best_words(self._readings)
        self.passes += 1
        if self.finished:
            self._waiting = []

    def _new_planes(self) -> list[Image]:
        if self.passes not in (0, COLOUR_PASS) or not self.image.size:
            return []
        grey = cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY)
        if self.passes == 0:
            return [grey]
        red, _, blue = cv2.split(self.image)
        return [plane for plane in (red, blue) if not np.array_equal(plane, grey)]

    def _next_batch(self) -> list[Candidate]:
        """The most promising candidate for each place whose text is not yet settled."""
        waiting = sorted(self._waiting, key=lambda candidate: -candidate.promise)
        boxes = np.array([candidate.box for candidate in waiting]).reshape(-1, 4)
        likeness = np.array([candidate.likeness for candidate in waiting])
        free = np.ones(len(waiting), bool)
        for reading in self._readings:
            if reading.settled:
                free &= ~_inside(boxes, join(reading.words).box)
        batch, doubtful = [], 0
        for index in np.flatnonzero(free):
            candidate = waiting[index]
            is_doubtful = candidate.likeness < PLAIN_LIKENESS
            if not free[index] or (is_doubtful and doubtful == DOUBTFUL_PER_PASS):
                continue
            doubtful += is_doubtful
            batch.append(candidate)
            # A row of button frames looks a little like text, and must not hide the labels in them.
            framed = (boxes[:, 3] < 0.6 * candidate.box.h) & (likeness > candidate.likeness)
            free &= framed | ~_overlapping(boxes, candidate.box)
        for candidate in batch:
            candidate.tries += 1
        self._waiting = waiting
        return batch


def _inside(boxes: NDArray[np.intp], line: Box) -> NDArray[np.bool_]:
    """Which boxes can hold nothing that `line` lacks."""
    x, y, w, h = boxes.T
    slack = 0.35 * line.h
    across = (x >= line.x - slack) & (x + w <= line.x + line.w + slack)
    return np.asarray(across & (y >= line.y - slack) & (y + h <= line.y + line.h + slack))


def _overlapping(boxes: NDArray[np.intp], line: Box) -> NDArray[np.bool_]:
    """Which boxes lie in large part under `line`."""
    x, y, w, h = boxes.T
    across = np.minimum(x + w, line.x + line.w) - np.maximum(x, line.x)
    down = np.minimum(y + h, line.y + line.h) - np.maximum(y, line.y)
    return np.asarray((across > 0) & (across * down > 0.5 * w * h))

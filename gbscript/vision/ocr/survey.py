"""Tesseract as a recogniser: a frame is read in passes that go from the likeliest text to the most doubtful."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gbscript.geometry import Box, Image
from gbscript.vision.ocr.candidates import (
    Candidate,
    blurred_candidates,
    boxes_of,
    bright_candidates,
    colour_candidates,
    grey_candidates,
    inside,
    rivals,
    twins,
)
from gbscript.vision.ocr.crops import GAME_MODEL, read_crops
from gbscript.vision.ocr.digits import check_numbers
from gbscript.vision.ocr.layout import read_layout
from gbscript.vision.ocr.pages import remembering
from gbscript.vision.ocr.readings import Reading, best_words
from gbscript.vision.ocr.strips import DOUBT_PER_EFFORT, STYLES, Strip, draw_strip, effort_to_read, pad
from gbscript.vision.ocr.tesseract import StripWord, Tesseract
from gbscript.vision.ocr.words import SURE, UNREADABLE, TextBox

BORDER_PX = 3
"""The room put around a frame, so that the ground of a tight crop is joined up."""

EFFORT = 280
PIXELS_PER_EFFORT = 2400
"""Effort is counted in letters read. Finding the lines in so many pixels costs one.

No place is read twice after `EFFORT`, about one plain Tesseract call. A region gets every pass, and a frame few.
"""

BRIGHT_PASS, BLURRED_PASS = 2, 3
"""The passes that look for further lines, if effort is left. Each search costs half as much as the first two did."""

LIKELY_TEXT = 0.7
"""A less confident reading is kept, but other shapes in its place are read as well."""

CLEAR = 0.8
"""The clarity of a strip that is seldom a texture."""

LEAST_CLARITY = 0.15
LEAST_CLARITY_IF_SHORT = 0.45
"""A less clear strip is not read. Tesseract makes a letter or two of any blob, so more is asked of a short one."""


class TesseractRecogniser:
    """Finds the lines of a frame, and has Tesseract read each."""

    def __init__(self, language: str) -> None:
        self._language, self._tesseract = language, Tesseract(language)
        self._read = remembering(self._tesseract.read)
        # The model of games' fonts knows only the letters of English.
        self._games = Tesseract(GAME_MODEL) if language == "eng" else None
        self._read_crop = self._games and remembering(self._games.read)
        # The first reading is the slow one.
        self._tesseract.read(np.full((32, 32), 255, np.uint8))

    def passes(self, image: Image) -> Iterator[list[TextBox]]:
        rim = np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), axis=0)
        image = pad(image, BORDER_PX, rim.tolist())
        searching = image.shape[0] * image.shape[1] / PIXELS_PER_EFFORT
        survey = _Survey(self._read, searching)
        if lines := list(read_layout(image, self._language)):
            yield survey.note_layout(lines)
        sharp = grey_candidates(image)
        yield survey.read(sharp, attempt=0)
        yield survey.read(colour_candidates(image), attempt=1)
        if self._read_crop:
            yield survey.read_uncut(self._read_crop)
        for attempt in range(2, len(STYLES)):
            if survey.effort >= EFFORT:
                return
            new = []
            if attempt == BRIGHT_PASS:
                new = bright_candidates(image)
            elif attempt == BLURRED_PASS:
                # A blur spoils small print and joins some segments of a digit, so it serves only where nothing shows.
                new = [
                    line for line in blurred_candidates(image) if not any(line.box.intersection(s.box) for s in sharp)
                ]
            survey.effort += searching / 2 * (attempt <= BLURRED_PASS)
            yield survey.read(new, attempt)

    def close(self) -> None:
        self._tesseract.close()
        if self._games:
            self._games.close()


class _Survey:
    """The candidates of one frame, and what has been read of them."""

    def __init__(self, read: Callable[[Image], list[StripWord]], effort: float) -> None:
        self._read, self.effort = read, effort
        self._found: list[Candidate] = []
        self._waiting: list[Candidate] = []
        self._readings: list[Reading] = []
        self._settled: list[Box] = []
        self._numbers: list[Box] = []
        self._doubt = 0.0

    def read(self, new: list[Candidate], attempt: int) -> list[TextBox]:
        """Reads the most promising candidate of each place that is not settled, and returns the best words so far."""
        self._found += new
        waiting = self._waiting + new
        boxes = boxes_of(waiting)
        alive, unread = np.ones((2, len(waiting)), bool)
        for box in self._settled:
            alive &= ~inside(boxes, box)
        for reading in self._readings:
            unread &= ~rivals(boxes, reading.line.box)
        free, finish = alive.copy(), dict[int, Callable[[], Strip]]()
        # Drawing costs a tenth of reading. So a candidate is drawn first, and queues again by how clear it came out.
        queue = sorted((-waiting[index].promise, index) for index in np.flatnonzero(alive).tolist())
        while queue and -queue[0][0] >= self._doubt:
            _, index = heapq.heappop(queue)
            candidate = waiting[index]
            if not free[index] or (self.effort >= EFFORT and not unread[index]):
                continue
            if index in finish:
                # What is no text may be a frame or an outline, and must not hide the letters inside it.
                free[(rivals if self._read_strip(finish[index](), candidate) else twins)(boxes, candidate.box)] = False
                # The same shapes at another level are worth less than other shapes, and this candidate least of all.
                candidate.tries += 0.3
                for twin in twins(boxes, candidate.box):
                    waiting[twin].tries += 0.7
                continue
            clarity, finish[index] = draw_strip(candidate, attempt)
            self.effort += 1
            self._doubt += DOUBT_PER_EFFORT / 2
            alive[index] = clarity >= (LEAST_CLARITY_IF_SHORT if candidate.is_short else LEAST_CLARITY)
            free[twins(boxes, candidate.box)] &= LEAST_CLARITY_IF_SHORT <= clarity < CLEAR
            free[index] = True
            if alive[index]:
                heapq.heappush(queue, (-candidate.promise * min(clarity / CLEAR, 1), index))
        self._waiting = [waiting[index] for index in np.flatnonzero(alive)]
        self._doubt *= 1 if self.effort >= EFFORT else 0.5
        return self._words()

    def read_uncut(self, read: Callable[[Image], list[StripWord]]) -> list[TextBox]:
        """Reads crops of the lines as they show, and returns the best words of all."""
        readings, effort = read_crops(read, self._found, self._readings, EFFORT - self.effort)
        self.effort += effort
        self._readings += readings
        self._settled += [
            reading.line.box for reading in readings if reading.settled and UNREADABLE not in reading.line.text
        ]
        return self._words()

    def note_layout(self, lines: list[tuple[list[TextBox], Candidate]]) -> list[TextBox]:
        """Keeps the lines that Tesseract's page layout gave, and returns their words."""
        for words, candidate in lines:
            words = [replace(word, final=True) for word in check_numbers(words, candidate)]
            reading = Reading(words, CLEAR, whole=True)
            if self._note(reading) and reading.line.confidence >= SURE and UNREADABLE not in reading.line.text:
                self.effort += effort_to_read(candidate.box)
                self._settled.append(candidate.box)
        return self._words()

    def _words(self) -> list[TextBox]:
        return [word.moved(-BORDER_PX, -BORDER_PX) for word in best_words(self._readings)]

    def _read_strip(self, strip: Strip, candidate: Candidate) -> bool:
        """Reads a strip, and returns whether it is text."""
        effort = effort_to_read(candidate.box)
        self.effort += effort
        words = strip.place(self._read(strip.pixels))
        if strip.clarity >= CLEAR or any(c.isdigit() for word in words for c in word.text):
            words = check_numbers(words, candidate)
        reading = Reading(words, strip.clarity, strip.whole)
        is_text = bool(words) and self._note(reading) and reading.line.confidence >= LIKELY_TEXT
        self._doubt += 0 if is_text else effort * DOUBT_PER_EFFORT
        return is_text

    def _note(self, reading: Reading) -> bool:
        """Keeps a reading if it is text at all, and returns whether it is."""
        line = reading.line
        if any(inside(np.array([line.box]), box)[0] for box in self._numbers):
            return True
        if line.confidence == 1:
            # Digits that were read from their shapes leave no room for readings of their pieces.
            self._readings = [old for old in self._readings if not inside(np.array([old.line.box]), line.box)[0]]
            self._readings.append(reading)
            self._numbers.append(line.box)
            self._settled.append(line.box)
        elif reading.credible and reading not in self._readings:
            repeated = any(r.line.text == line.text and r.line.box.intersection(line.box) for r in self._readings)
            if reading.settled or (repeated and reading.whole and line.confidence >= SURE):
                self._settled.append(line.box)
            self._readings.append(reading)
        return reading.credible

"""Finding and reading text, with a memory of what has been read."""

from __future__ import annotations

import hashlib
import re
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gbscript.geometry import Image
from gbscript.vision.ocr.engine import StripWord, open_engine
from gbscript.vision.ocr.matching import Fit, Hit, best_hit, nearest
from gbscript.vision.ocr.strips import Strip
from gbscript.vision.ocr.survey import Survey
from gbscript.vision.ocr.words import TextBox, join, lines

REMEMBERED_FRAMES = 4
REMEMBERED_STRIPS = 10_000


@dataclass(frozen=True)
class Search:
    found: TextBox | None
    """The matched words."""
    nearest: list[TextBox]
    """After a miss, the lines most like what was wanted, best first."""


class Reader:
    """Reads screens for the length of a run. For one thread at a time."""

    def __init__(self, language: str = "eng") -> None:
        self._engine = open_engine(language)
        self._surveys: deque[Survey] = deque(maxlen=REMEMBERED_FRAMES)
        self._strips: OrderedDict[bytes, list[StripWord]] = OrderedDict()
        # The first reading is the slow one, and the one that shows a damaged language file.
        self._engine.recognise([np.full((32, 32), 255, np.uint8)])

    def close(self) -> None:
        self._engine.close()

    def find(
        self, image: Image, wanted: str | re.Pattern[str], keep_going: Callable[[], bool] = lambda: True
    ) -> Search:
        """Look for a text or a pattern. `keep_going` is asked before each pass but the first."""
        survey = self._survey(image)
        while True:
            # Until every pass is made, a loose match may be another word that is not yet well read.
            hit = best_hit(survey.words, wanted, loose=survey.finished)
            if survey.finished or (hit and _is_final(hit, survey.passes)) or not keep_going():
                return Search(hit.words, []) if hit else Search(None, nearest(survey.words, wanted))
            survey.advance()

    def read(self, image: Image) -> list[TextBox]:
        """Every line, in reading order."""
        survey = self._survey(image)
        while not survey.finished:
            survey.advance()
        return [join(line) for line in lines(survey.words)]

    def _survey(self, image: Image) -> Survey:
        for survey in self._surveys:
            if survey.is_of(image):
                return survey
        survey = Survey(image, self._recognise, next((s for s in self._surveys if s.finished), None))
        survey.advance()
        self._surveys.appendleft(survey)
        return survey

    def _recognise(self, strips: Sequence[Strip]) -> list[list[TextBox]]:
        keys = [_fingerprint(strip.pixels) for strip in strips]
        new = {key: strip.pixels for key, strip in zip(keys, strips, strict=True) if key not in self._strips}
        if new:
            self._strips.update(zip(new, self._engine.recognise(list(new.values())), strict=True))
        readings = []
        for key, strip in zip(keys, strips, strict=True):
            self._strips.move_to_end(key)
            readings.append(strip.place(self._strips[key]))
        while len(self._strips) > REMEMBERED_STRIPS:
            self._strips.popitem(last=False)
        return readings


def _is_final(hit: Hit, passes: int) -> bool:
    # A number waits for a second pass, in case the first lost a digit at its end to the scenery.
    waits = passes == 1 and any(c.isdigit() for c in hit.words.text)
    return hit.fit == Fit.WHOLE_WORDS and hit.is_sure and not waits


def _fingerprint(pixels: Image) -> bytes:
    return hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).digest()

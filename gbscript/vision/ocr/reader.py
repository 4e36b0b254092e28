"""Finding and reading text, with a memory of what has been read."""

from __future__ import annotations

import difflib
import hashlib
import re
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gbscript.geometry import Image
from gbscript.vision.ocr.candidates import find_candidates
from gbscript.vision.ocr.engine import StripWord, open_engine
from gbscript.vision.ocr.matching import hits
from gbscript.vision.ocr.strips import Strip, draw_strip
from gbscript.vision.ocr.words import TextBox, best_words, collide, covered, join, lines

REMEMBERED_STRIPS = 20_000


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
        self._strips: OrderedDict[bytes, list[StripWord]] = OrderedDict()
        self._engine.recognise([np.full((32, 32), 255, np.uint8)])

    def close(self) -> None:
        self._engine.close()

    def find(
        self, image: Image, wanted: str | re.Pattern[str], keep_going: Callable[[], bool] = lambda: True
    ) -> Search:
        seen: list[list[TextBox]] = []
        for words in self._passes(image):
            seen = lines(words)
            found = [hit for line in seen for hit in hits(line, wanted)]
            if found:
                return Search(max(found, key=lambda hit: hit.fit).words, [])
            if not keep_going():
                break
        text = wanted if isinstance(wanted, str) else wanted.pattern
        nearest = sorted(map(join, seen), key=lambda s: -difflib.SequenceMatcher(None, text, s.text).ratio())
        return Search(None, nearest[:5])

    def read(self, image: Image) -> list[TextBox]:
        *_, words = self._passes(image)
        return [join(line) for line in lines(words)]

    def _passes(self, image: Image) -> Iterator[list[TextBox]]:
        waiting = sorted(find_candidates(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)), key=lambda c: -c.promise)
        readings: list[list[TextBox]] = []
        for attempt in range(3):
            sure = [join(r).box for r in readings if r and join(r).confidence > 0.85]
            batch = []
            for candidate in waiting[:600]:
                if len(batch) < 50 and not any(covered(candidate.box, box) > 0.9 for box in sure):
                    if not any(collide(candidate.box, other.box) for other in batch):
                        batch.append(candidate)
            waiting = [candidate for candidate in waiting if candidate not in batch]
            readings += self._recognise([draw_strip(candidate, attempt) for candidate in batch])
            yield best_words(readings)

    def _recognise(self, strips: Sequence[Strip]) -> list[list[TextBox]]:
        keys = [hashlib.sha1(strip.pixels.tobytes()).digest() for strip in strips]
        new = {key: strip.pixels for key, strip in zip(keys, strips, strict=True) if key not in self._strips}
        if new:
            self._strips.update(zip(new, self._engine.recognise(list(new.values())), strict=True))
        readings = [
            list(map(strip.place, self._strips[key])) for key, strip in zip(keys, strips, strict=True)
        ]
        while len(self._strips) > REMEMBERED_STRIPS:
            self._strips.popitem(last=False)
        return readings

"""PaddleOCR's small neural networks as a recogniser: one finds the lines, and one reads each line in colour.

The models come with RapidOCR. Its own pipeline is not used, since it pads every line to the same width, which triples
the time for short labels, and reads a column of digits as one number.
"""

from __future__ import annotations

import importlib.resources
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.errors import InvalidInput, MachineError
from gbscript.geometry import Box, Image
from gbscript.vision.ocr.pages import remembering
from gbscript.vision.ocr.words import NUMBER, UNREADABLE, TextBox

STRIDE_PX = 32
LINE_HEIGHT_PX = 48
"""The sizes that the networks were built for: the detector's sides are multiples of one, and lines have the other."""

SCALES = (1, 2 / 3)
"""A pass at a smaller size joins the dots and stripes of which some fonts are made, and finds other lines."""

SAME_PLACE = 0.4
"""A word with this share of its box inside better words is another reading of those words."""

LENGTH_WEIGHT = 0.25
"""The power of a word's length by which its confidence is weighed: twice the letters outweigh a sixth less."""

TEXT_PROBABILITY = 0.3
LINE_PROBABILITY = 0.5
GROWTH = 1.6
"""PaddleOCR's own settings. The detector marks a line's core, which is grown by this times its area over its rim."""

TALLEST_LINE = 2.0
"""A box more than this many widths tall is a column of characters, and no line."""

LEAST_CONFIDENCE = 0.5
"""Below this mean probability, a line is scenery."""

SURE_DIGIT = 0.8
"""A number is unreadable if one of its digits has less than this probability."""

LANGUAGES = (
    "afr", "cat", "ces", "chi_sim", "chi_tra", "cym", "dan", "deu", "eng", "est", "eus", "fin", "fra", "gle", "glg",
    "hrv", "hun", "ind", "isl", "ita", "jpn", "lat", "lav", "lit", "mlt", "msa", "nld", "nor", "pol", "por", "ron",
    "slk", "slv", "spa", "sqi", "swa", "swe", "tur",
)  # fmt: skip
"""Tesseract's names of the languages whose characters the model has."""

_LATIN = re.compile(r"[ -\u017f‘’“”–—…€]")


class NeuralRecogniser:
    """Reads Latin letters if `language` is `eng`, and otherwise every character that the model knows."""

    def __init__(self, language: str) -> None:
        if unknown := [code for code in language.split("+") if code not in LANGUAGES]:
            hint = f"leave out `engine` to read with Tesseract; the neural one reads {', '.join(LANGUAGES)}"
            raise InvalidInput(f"the neural engine cannot read the language {unknown[0]!r}", hint)
        try:
            import onnxruntime

            models = importlib.resources.files("rapidocr") / "models"
        except ImportError:
            raise MachineError("the neural text engine is not installed", "pip install 'gbscript[neural]'") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self._detector, self._reader = (
            onnxruntime.InferenceSession(str(models / f"PP-OCRv6_{name}_small.onnx"), options)
            for name in ("det", "rec")
        )
        # The first class is "no character here", and the last is the space.
        characters = ["", *self._reader.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
        self._classes = [i for i, c in enumerate(characters) if language != "eng" or not c or _LATIN.match(c)]
        self._characters = [characters[i] for i in self._classes]
        self._read_line = remembering(self._words_of)

    def passes(self, image: Image) -> Iterator[list[TextBox]]:
        found: list[TextBox] = []
        for scale in SCALES:
            size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
            for word in self._read(np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)):
                found.append(replace(word, box=Box(*(round(n / scale) for n in word.box))))
            yield _best_words(found)

    def close(self) -> None:
        """The networks hold only memory."""

    def _read(self, image: Image) -> Iterator[TextBox]:
        # The detector misses text that touches the edge, as in a tight region.
        rim = STRIDE_PX // 4
        below, right = (rim + -(side + 2 * rim) % STRIDE_PX for side in image.shape[:2])
        ground = np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), axis=0).tolist()
        padded = cv2.copyMakeBorder(image, rim, below, rim, right, cv2.BORDER_CONSTANT, value=ground).astype(np.uint8)
        for box in self._lines(padded):
            yield from (word.moved(box.x - rim, box.y - rim) for word in self._read_line(box.crop(padded)))

    def _lines(self, image: Image) -> Iterator[Box]:
        probability = _run(self._detector, image)[0]
        count, labels, stats, _ = cv2.connectedComponentsWithStats((probability > TEXT_PROBABILITY).view(np.uint8))
        means = np.bincount(labels.ravel(), probability.ravel(), count) / np.maximum(stats[:, cv2.CC_STAT_AREA], 1)
        for (x, y, w, h, _), mean in zip(stats[1:].tolist(), means[1:], strict=True):
            grown = round(GROWTH * w * h / (2 * (w + h)))
            box = Box(x - grown, y - grown, w + 2 * grown, h + 2 * grown).intersection(Box(0, 0, *labels.shape[::-1]))
            if box and mean >= LINE_PROBABILITY and box.h <= TALLEST_LINE * box.w:
                yield box

    def _words_of(self, line: Image) -> list[TextBox]:
        height, width = line.shape[:2]
        resized = cv2.resize(line, (round(width * LINE_HEIGHT_PX / height), LINE_HEIGHT_PX))
        columns = _run(self._reader, resized)[:, self._classes]
        best, probability = columns.argmax(axis=1), columns.max(axis=1) / columns.sum(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=0))
        # A character spans a run of columns, and its surest column speaks for it.
        peaks = np.maximum.reduceat(probability, starts)[best[starts] > 0] if len(starts) else probability[:0]
        starts = starts[best[starts] > 0]
        text = "".join(self._characters[i] for i in best[starts])
        if not text.strip() or peaks.mean() < LEAST_CONFIDENCE:
            return []
        for number in NUMBER.finditer(text):
            if peaks[number.start() : number.end()].min() < SURE_DIGIT:
                text = text[: number.start()] + UNREADABLE * len(number[0]) + text[number.end() :]
        middles = (starts + 0.5) * width / len(columns)
        # The box has a margin of about a sixth of its height, and a character is about half as wide as the box is tall.
        margin, half = height // 6, height / 4
        words = []
        for word in re.finditer(r"\S+", text):
            left, right = max(middles[word.start()] - half, 0), min(middles[word.end() - 1] + half, width)
            box = Box(round(left), margin, max(round(right - left), 1), height - 2 * margin)
            words.append(TextBox(word[0], box, float(peaks[word.start() : word.end()].min())))
        return words


def _best_words(found: list[TextBox]) -> list[TextBox]:
    """Returns the surest word for each place. Of two that are about as sure, the whole word beats a piece of it."""
    kept: list[TextBox] = []
    for word in sorted(found, key=lambda word: -word.confidence * len(word.text) ** LENGTH_WEIGHT):
        shared = (common.w * common.h for other in kept if (common := word.box.intersection(other.box)))
        if sum(shared) < SAME_PLACE * word.box.w * word.box.h:
            kept.append(word)
    return kept


def _run(network: Any, image: NDArray[Any]) -> NDArray[np.float32]:
    """Returns a network's output for a picture, which it takes as blue, green and red planes from -1 to 1."""
    planes = image[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
    return np.asarray(network.run(None, {"x": planes})[0][0])

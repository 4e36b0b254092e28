"""How much text `ocr_find` finds on real game screens and in ordinary interfaces, beside plain Tesseract.

Run it as `python -m benchmarks.ocr_accuracy [held_out] [interface] [tuning]`; the first two are the default.
The words that plain Tesseract reads are matched by the same rules as ours.
"""

from __future__ import annotations

import contextlib
import csv
import os
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
import pytesseract

from gbscript.geometry import Box, Image
from gbscript.vision.ocr import UNREADABLE, Reader, TextBox, as_text
from gbscript.vision.ocr.matching import find_hits
from gbscript.vision.ocr.words import NUMBER, plain
from tests.ocr.interface_text import HELD_OUT_FACES, TUNING_FACES, sample

SCREENS = Path(__file__).with_name("ocr_screens")
SLACK_PX = 4
TALLEST_LINE_PX = 60

INTERFACE_SEEDS = range(50_000, 53_000)
"""The reader was tuned on lower seeds."""


class Label(NamedTuple):
    phrase: str
    places: list[tuple[int, int]]
    """A point inside each occurrence. An absent phrase has none."""

    def is_at(self, box: Box) -> bool:
        """Returns whether `box` is on an occurrence, and no taller than a line."""
        return box.h <= TALLEST_LINE_PX and any(
            box.x - SLACK_PX <= x <= box.x + box.w + SLACK_PX and box.y - SLACK_PX <= y <= box.y + box.h + SLACK_PX
            for x, y in self.places
        )


def load_labels(group: str) -> dict[str, list[Label]]:
    labels: dict[str, list[Label]] = {}
    with (SCREENS / "phrases.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["screen"].startswith(f"{group}/"):
                points = [place.split() for place in row["places"].split(";") if place]
                label = Label(row["phrase"], [(int(x), int(y)) for x, y in points])
                labels.setdefault(row["screen"], []).append(label)
    return labels


def load_screen(name: str) -> Image:
    with PIL.Image.open(SCREENS / f"{name}.webp") as file:
        return np.asarray(file.convert("RGB"))


def cpu_seconds() -> float:
    """Returns the CPU time of this process and of the commands that it has run, which other load hardly changes."""
    return time.process_time() + sum(os.times()[2:4])


def judged(labels: list[Label], finds: list[TextBox | None]) -> list[bool]:
    """Returns whether each phrase was found, in its place if it has one."""
    pairs = zip(labels, finds, strict=True)
    return [bool(found and (not label.places or label.is_at(found.box))) for label, found in pairs]


def with_reader(engine: str, image: Image, labels: list[Label]) -> tuple[list[bool], float]:
    """Returns whether each phrase was found, and the time of a miss."""
    with contextlib.closing(Reader(engine=engine)) as reader:
        start = cpu_seconds()
        reader.find(image, "Insert coin")
        seconds = cpu_seconds() - start
        finds = []
        for label in labels:
            # No search may gain from the passes that an earlier one made. The lines stay remembered, which is quick.
            if engine == "tesseract":
                reader.forget_frames()
            finds.append(reader.find(image, label.phrase).found)
    return judged(labels, finds), seconds


def plain_words(image: Image, options: str = "") -> list[TextBox]:
    table = pytesseract.image_to_data(image, config=options, output_type="dict")
    rows = zip(*(table[column] for column in ("text", "conf", "left", "top", "width", "height")), strict=True)
    return [TextBox(text, Box(*box), percent / 100) for text, percent, *box in rows if text.strip()]


def match(words: list[TextBox], phrase: str) -> TextBox | None:
    return next((hit.words for hit in find_hits(words, phrase, forgiving=True)), None)


def with_plain_tesseract(image: Image, labels: list[Label]) -> tuple[list[bool], float]:
    """Returns whether each phrase was found among Tesseract's words for the whole frame, and the time of the call."""
    start = cpu_seconds()
    words = plain_words(image)
    seconds = cpu_seconds() - start
    return judged(labels, [match(words, label.phrase) for label in labels]), seconds


READERS: dict[str, Callable[[Image, list[Label]], tuple[list[bool], float]]] = {
    "plain Tesseract": with_plain_tesseract,
    "ocr_find": lambda image, labels: with_reader("tesseract", image, labels),
    "ocr_find, neural": lambda image, labels: with_reader("neural", image, labels),
}


def score(group: str) -> None:
    screens = load_labels(group)
    present = [bool(label.places) for labels in screens.values() for label in labels]
    # The readers take turns on each screen, so that a change in the machine's speed falls on all of them.
    turns = [[read(load_screen(screen), labels) for read in READERS.values()] for screen, labels in screens.items()]
    results = dict(zip(READERS, zip(*turns, strict=True), strict=True))
    one_call = statistics.mean(seconds for _, seconds in results["plain Tesseract"])
    for name, outcomes in results.items():
        pairs = list(zip(present, [found for finds, _ in outcomes for found in finds], strict=True))
        located, invented = pairs.count((True, True)), pairs.count((False, True))
        seconds = statistics.mean(seconds for _, seconds in outcomes)
        print(
            f"{group:9} {name:17} found {located}/{sum(present)} ({located / sum(present):.1%}), "
            f"absent but found {invented}/{present.count(False)}, "
            f"a miss takes {1000 * seconds:.0f} ms of CPU ({seconds / one_call:.2f} plain calls)"
        )
        for (screen, labels), (finds, _) in zip(screens.items(), outcomes, strict=True):
            wrong = [label.phrase for label, found in zip(labels, finds, strict=True) if found != bool(label.places)]
            if wrong and name != "plain Tesseract" and group == "tuning":
                print(f"    wrong in {screen}: {' | '.join(wrong)}")


def has_another_number(read: str, text: str) -> bool:
    return any(
        UNREADABLE not in number and number not in NUMBER.findall(text) for number in NUMBER.findall(plain(read))
    )


def score_interface(seeds: range = INTERFACE_SEEDS) -> None:
    tally: Counter[str] = Counter()
    with contextlib.closing(Reader()) as reader:
        for seed in seeds:
            text, *_, is_bar, picture = sample(seed, TUNING_FACES + HELD_OUT_FACES)
            words = plain_words(picture, "--psm 7" if is_bar else "")
            by_plain, by_us = bool(match(words, text)), bool(reader.find(picture, text).found)
            tally["found by plain Tesseract"] += by_plain
            tally["by ocr_find"] += by_us
            tally["by both"] += by_plain and by_us
            tally["another number from plain Tesseract"] += has_another_number(" ".join(w.text for w in words), text)
            tally["from ocr_read"] += has_another_number(as_text(reader.read(picture)), text)
    print(f"interface, of {len(seeds)} lines:", ", ".join(f"{name} {count}" for name, count in tally.items()))


if __name__ == "__main__":
    os.environ["OMP_THREAD_LIMIT"] = "1"
    cv2.setNumThreads(1)
    for group in sys.argv[1:] or ["held_out", "interface"]:
        if group == "interface":
            score_interface()
        else:
            score(group)

"""How many labelled phrases `ocr_find` locates on real game screens with each engine, beside plain Tesseract.

Run it as `python -m benchmarks.ocr_accuracy [tuning] [held_out]`. By default it scores the held-out screens.
"""

from __future__ import annotations

import contextlib
import csv
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
import pytesseract

from gbscript.geometry import Box, Image
from gbscript.vision.ocr import Reader

SCREENS = Path(__file__).with_name("ocr_screens")
SLACK_PX = 4
TALLEST_LINE_PX = 60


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


def with_reader(engine: str, image: Image, labels: list[Label]) -> tuple[list[bool], float]:
    """Returns whether each phrase was found, in its place if it has one, and the time of a miss."""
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
    pairs = zip(labels, finds, strict=True)
    return [bool(found and (not label.places or label.is_at(found.box))) for label, found in pairs], seconds


def with_plain_tesseract(image: Image, labels: list[Label]) -> tuple[list[bool], float]:
    """Returns whether each phrase is anywhere in Tesseract's text for the whole frame, and the time of the call."""
    start = cpu_seconds()
    text = " ".join(pytesseract.image_to_string(image).lower().replace("’", "'").split())
    return [label.phrase.lower() in text for label in labels], cpu_seconds() - start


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
    plain = statistics.mean(seconds for _, seconds in results["plain Tesseract"])
    for name, outcomes in results.items():
        pairs = list(zip(present, [found for finds, _ in outcomes for found in finds], strict=True))
        located, invented = pairs.count((True, True)), pairs.count((False, True))
        seconds = statistics.mean(seconds for _, seconds in outcomes)
        print(
            f"{group:9} {name:17} found {located}/{sum(present)} ({located / sum(present):.1%}), "
            f"absent but found {invented}/{present.count(False)}, "
            f"a miss takes {1000 * seconds:.0f} ms of CPU ({seconds / plain:.2f} plain calls)"
        )
        for (screen, labels), (finds, _) in zip(screens.items(), outcomes, strict=True):
            wrong = [label.phrase for label, found in zip(labels, finds, strict=True) if found != bool(label.places)]
            if wrong and name != "plain Tesseract" and group == "tuning":
                print(f"    wrong in {screen}: {' | '.join(wrong)}")


if __name__ == "__main__":
    os.environ["OMP_THREAD_LIMIT"] = "1"
    cv2.setNumThreads(1)
    for group in sys.argv[1:] or ["held_out"]:
        score(group)

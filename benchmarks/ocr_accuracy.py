"""How many labelled phrases `ocr_find` locates on real game screens, beside plain Tesseract.

Run it as `python -m benchmarks.ocr_accuracy [tuning] [held_out]`. It uses tesserocr when that is installed.
"""

from __future__ import annotations

import csv
import os
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
import pytesseract

from gbscript.geometry import Box, Image
from gbscript.vision.ocr import Reader

SCREENS = Path(__file__).with_name("ocr_screens")
SLACK_PX = 4


class Label(NamedTuple):
    phrase: str
    places: list[tuple[int, int]]
    """A point inside each occurrence. An absent phrase has none."""

    def is_at(self, box: Box) -> bool:
        """Whether `box` is on an occurrence, and no taller than a line."""
        return box.h <= 40 and any(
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


def plain_readings(image: Image) -> dict[str, str]:
    """Tesseract's text for the whole frame. It gets credit for a phrase wherever it puts it."""
    frame = PIL.Image.fromarray(image)
    doubled = frame.convert("L").resize((2 * frame.width, 2 * frame.height))
    texts = {
        "Tesseract": pytesseract.image_to_string(frame),
        "Tesseract, grey, 2x, sparse": pytesseract.image_to_string(doubled, config="--psm 11"),
    }
    return {name: " ".join(text.lower().replace("’", "'").split()) for name, text in texts.items()}


def score(group: str) -> None:
    located: Counter[str] = Counter()
    invented: Counter[str] = Counter()
    present = absent = 0
    for screen, labels in load_labels(group).items():
        image = load_screen(screen)
        plain = plain_readings(image)
        for label in labels:
            # A new reader each time, so that no search gains from the passes of an earlier one.
            reader = Reader()
            found = reader.find(image, label.phrase).found
            reader.close()
            present += bool(label.places)
            absent += not label.places
            right = bool(found and label.is_at(found.box)) if label.places else found is None
            if not right:
                print(f"  wrong: {screen} {label.phrase!r} gave {found}")
            tally = located if label.places else invented
            tally["ocr_find"] += right if label.places else not right
            for name, text in plain.items():
                tally[name] += label.phrase.lower() in text
    for name, count in located.items():
        print(f"{group:9} {name:28} located {count}/{present}, found {invented[name]}/{absent} absent")


if __name__ == "__main__":
    os.environ["OMP_THREAD_LIMIT"] = "1"
    for group in sys.argv[1:] or ["tuning", "held_out"]:
        score(group)

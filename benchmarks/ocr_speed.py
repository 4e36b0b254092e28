"""The speed of text and image search, beside plain pytesseract and cv2.matchTemplate on one core."""

from __future__ import annotations

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pytesseract

from benchmarks.ocr_accuracy import load_labels, load_screen
from gbscript.geometry import Box, Image
from gbscript.vision.ocr import Reader
from gbscript.vision.templates import best_match, load_template

ROUNDS = 20


def race(title: str, frames: Sequence[Image], ours: Callable[[Image], object], peer: Callable[[Image], object]) -> None:
    """Print the median time of each, taking turns on every frame."""
    times: tuple[list[float], list[float]] = ([], [])
    for frame in frames:
        for contender, taken in zip((ours, peer), times, strict=True):
            start = time.perf_counter()
            contender(frame)
            taken.append(1000 * (time.perf_counter() - start))
    mine, theirs = map(statistics.median, times)
    print(f"{title:48} {mine:7.1f} ms, peer {theirs:7.1f} ms, {theirs / mine:6.1f} times as fast")


def score_panel(score: int) -> Image:
    picture = PIL.Image.new("RGB", (240, 48), (24, 24, 56))
    PIL.ImageDraw.Draw(picture).text((12, 10), f"Score {score}", "white", PIL.ImageFont.load_default(24))
    return np.asarray(picture)


def race_text() -> None:
    reader = Reader()

    def find(wanted: str, present: bool) -> Callable[[Image], None]:
        def search(frame: Image) -> None:
            if bool(reader.find(frame, wanted).found) != present:
                raise SystemExit(f"The search for {wanted!r} gave the wrong answer.")

        return search

    # Every changing frame is new, so that the reader's memory cannot answer for it.
    panels = [score_panel(1000 + 37 * n) for n in range(2 * ROUNDS)]
    plain = pytesseract.image_to_string
    race("text, small changing region, present", panels[:ROUNDS], find("Score", True), plain)
    race("text, small changing region, absent", panels[ROUNDS:], find("Game over", False), plain)
    race("text, small unchanged region, absent", panels[-1:] * ROUNDS, find("Game over", False), plain)
    screens = [load_screen(name) for name in load_labels("tuning")]
    race("text, new whole screen, absent", screens, find("Game over", False), plain)
    ticking = [screens[-1].copy() for _ in range(5)]
    for frame, panel in zip(ticking, panels, strict=False):
        Box(20, 20, 240, 48).crop(frame)[:] = panel
    race("text, whole screen with a changing part, absent", ticking, find("Game over", False), plain)
    reader.close()


def race_images(folder: Path) -> None:
    screen = cv2.resize(load_screen("tuning/multiplayer"), (1280, 720))
    place = Box(1140, 658, 130, 54)
    button = place.crop(screen).copy()
    oval = cv2.ellipse(np.zeros((place.h, place.w), np.uint8), ((65, 27), (130, 54), 0), (255,), -1)

    def compare(title: str, pixels: Image, peer: Callable[[Image], Image]) -> None:
        PIL.Image.fromarray(pixels).save(folder / "template.png")
        template = load_template(folder / "template.png")
        if best_match(screen, template).box != place:
            raise SystemExit(f"The search for {title} gave the wrong place.")
        race(
            title,
            [screen] * ROUNDS,
            lambda frame: best_match(frame, template),
            lambda f: cv2.minMaxLoc(peer(f)),
        )

    compare("image, 130x54 in 1280x720", button, lambda f: cv2.matchTemplate(f, button, cv2.TM_CCOEFF_NORMED))
    compare(
        "image, the same with transparency",
        np.dstack([button, oval]),
        lambda f: cv2.matchTemplate(f, button, cv2.TM_SQDIFF, mask=oval),
    )


if __name__ == "__main__":
    os.environ["OMP_THREAD_LIMIT"] = "1"
    cv2.setNumThreads(1)
    race_text()
    with tempfile.TemporaryDirectory() as scratch:
        race_images(Path(scratch))

"""read_grid on a 30x16 board in a real window, by colour and by picture, beside a capture of that board.

Each figure is a whole step in a running script: its arguments, the capture, the reading and the named result.
The capture is timed inside those steps, and also in a loop that does nothing else and so keeps the caches warm.
"""

from __future__ import annotations

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import gbscript
from gbscript.geometry import Box

ROWS, COLUMNS, CELL, TURNS = 16, 30, 32, 40
COLOURS = {"hidden": "#babdb6", "blank": "#dededc", "1": "#ddfac3", "2": "#ecedbf", "3": "#eddab4", "4": "#edc38a"}
PICTURES = ["hidden", "blank", *"12345678"]
VIEWER = """
import sys, pygame
pygame.display.init()
picture = pygame.image.load(sys.argv[1])
screen = pygame.display.set_mode(picture.get_size())
while True:
    screen.blit(picture, (0, 0))
    pygame.display.flip()
    pygame.event.wait()
"""


def tile(name: str) -> Image.Image:
    picture = Image.new("RGB", (CELL, CELL), "white")
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((1, 1, CELL - 2, CELL - 2), 3, COLOURS.get(name, "#f0a070"))
    if name.isdigit():
        draw.text((10, 4), name, "#2e3436", ImageFont.load_default(20))
    return picture


def median_ms(action: Callable[[], object], times: int = 1) -> float:
    samples = []
    for _ in range(9):
        began = time.perf_counter()
        action()
        samples.append((time.perf_counter() - began) / times * 1000)
    return statistics.median(samples)


def measure(folder: Path, title: str, cells: dict[str, object], noise: int = 0) -> None:
    rows = [random.Random(row).choices(list(cells), k=COLUMNS) for row in range(ROWS)]
    board = np.vstack([np.hstack([tile(name) for name in row]) for row in rows])
    board = np.clip(board + np.random.default_rng(0).integers(-noise, noise + 1, board.shape), 0, 255)
    Image.fromarray(board.astype(np.uint8)).save(folder / "board.png")
    region = Box(0, 0, COLUMNS * CELL, ROWS * CELL)
    step = {"read_grid": {"region": list(region), "rows": ROWS, "columns": COLUMNS, "cells": cells, "as": "board"}}
    with gbscript.Session(tempfile.mkdtemp(dir=folder), report=False) as session:
        session.execute([{"launch": [sys.executable, str(folder / "viewer.py"), str(folder / "board.png")]}])
        session.execute(["wait_for_window", {"wait_for": {"color": COLOURS["hidden"]}}, step])
        assert session.names["board"]["rows"] == rows, "the board was misread"
        capture, captures = session.context.desktop.capture, []
        alone = median_ms(lambda: [capture(region).box for _ in range(TURNS)], TURNS)

        def timed_capture(**options: bool) -> object:
            began, frame = time.perf_counter(), capture(**options)
            captures.append((time.perf_counter() - began) * 1000)
            return frame

        session.context.desktop.capture = timed_capture
        # As inside a frame loop, no evidence is kept. The loop's own clock leaves out checking the script.
        turns, spans = TURNS if not noise else 2, []
        timed = [{"set": {"began": "${elapsed()}"}}, {"repeat": {"times": turns, "steps": [step]}}]
        with session.context.unrecorded():
            for _ in range(5):
                session.execute([*timed, {"set": {"span": "${elapsed() - began}"}}])
                spans.append(session.names["span"] / turns * 1000)
    read, own = statistics.median(spans), statistics.median(captures)
    print(f"| {title} | {read:.2f} ms | {own:.2f} ms | {read / own:.1f} | {alone:.2f} ms | {read / alone:.1f} |")


def main() -> None:
    print("| Board | read_grid | Its capture | Ratio | A capture alone | Ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "viewer.py").write_text(VIEWER)
        for picture in PICTURES:
            tile(picture).save(folder / f"{picture}.png")
        pictures: dict[str, object] = {picture: {"image": str(folder / f"{picture}.png")} for picture in PICTURES}
        measure(folder, f"{len(COLOURS)} colours", {cell: {"color": colour} for cell, colour in COLOURS.items()})
        measure(folder, f"{len(PICTURES)} pictures", pictures)
        measure(folder, f"{len(PICTURES)} pictures, with noise so that no two cells are alike", pictures, noise=2)


if __name__ == "__main__":
    main()

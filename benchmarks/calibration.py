"""How often and how fast calibration is right, on seeds that the tests do not use.

From the repository's root: python -m benchmarks.calibration [--layouts 400] [--first-seed 900000]
"""

from __future__ import annotations

import argparse
import multiprocessing
from collections.abc import Callable, Sequence
from functools import partial
from timeit import timeit

import cv2
import numpy as np

from gbscript.geometry import Image
from gbscript.lanes.calibration import NotSure, find_playfield
from tests.lanes.impostors import impostor
from tests.lanes.lanefall import Lanefall
from tests.lanes.layouts import Layout
from tests.lanes.oddities import Odd
from tests.lanes.sketches import Plain, sketch
from tests.lanes.trial import attempt, count_for

FAMILIES = {"layouts": Layout, "plain game": Plain, "example game": Lanefall, "other styles": sketch, "odd": Odd}


def time_a_reading(seeds: range) -> None:
    """On the 1280x720 layouts, beside OpenCV's usual way of finding mere lines."""
    frames = [game.frame(0) for game in map(Layout, seeds) if game.size == (1280, 720)]
    tools: dict[str, Callable[[Image], object]] = {
        "reading a frame": lambda frame: is_refused([frame]),
        "Canny and HoughLinesP": lambda frame: cv2.HoughLinesP(
            cv2.Canny(frame, 30, 90), 1, np.pi / 180, 100, minLineLength=100
        ),
    }
    seconds = [[timeit(partial(tool, frame), number=1) for tool in tools.values()] for frame in frames]
    for name, taken in zip(tools, zip(*seconds, strict=True), strict=False):
        median, slow = np.percentile(taken, [50, 95]) * 1000
        print(f"1280x720, {name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms, {len(taken)} frames")


def try_seed(family: str, seed: int) -> tuple[str, int, str]:
    game = FAMILIES[family](seed)
    return attempt(game, count_for(game, seed))


def report(family: str, seeds: range) -> None:
    with multiprocessing.Pool() as pool:
        outcomes = pool.map(partial(try_seed, family), seeds, chunksize=5)
    frames = [frames for verdict, frames, _ in outcomes if verdict == "right"]
    misread = [seed for seed, (verdict, _, _) in zip(seeds, outcomes, strict=True) if verdict == "wrong"]
    print(
        f"{family}: {len(seeds)} tried, {len(frames)} right (after {np.median(frames):.0f} frames, median), "
        f"{len(seeds) - len(frames) - len(misread)} refused, {len(misread)} wrong {misread or ''}"
    )


def is_refused(frames: Sequence[Image]) -> bool:
    try:
        find_playfield(frames)
    except NotSure:
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layouts", type=int, default=400, help="how many pictures of each family")
    parser.add_argument("--first-seed", type=int, default=900_000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.layouts)
    cv2.setNumThreads(1)
    for family in FAMILIES:
        report(family, seeds)
    print(f"no playfield: {len(seeds)} tried, {sum(is_refused(impostor(seed)) for seed in seeds)} refused")
    time_a_reading(seeds)


if __name__ == "__main__":
    main()

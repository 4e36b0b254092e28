"""How often and how fast `find_playfield` is right, on seeds that the tests do not use.

From the repository's root: python -m benchmarks.calibration [--layouts 1000] [--first-seed 100000]
"""

from __future__ import annotations

import argparse
import time
from collections import Counter
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gbscript.geometry import Image
from gbscript.vision.lanes import NotSure, find_playfield
from gbscript.vision.playfield import Playfield
from tests.lanes.impostors import impostor
from tests.lanes.lanefall import Lanefall
from tests.lanes.layouts import Layout
from tests.lanes.sketches import Plain, sketch
from tests.lanes.trial import attempt

FAMILIES = {"layouts": Layout, "plain game": Plain, "example game": Lanefall, "other styles": sketch}


class Stopwatch:
    """Times each call on a 1280x720 window, and beside it OpenCV's usual way of finding mere lines."""

    def __init__(self) -> None:
        self.ms: dict[str, list[float]] = {"one frame": [], "several frames": [], "Canny and HoughLinesP": []}

    def find(self, frames: Sequence[Image], count: int | None) -> Playfield:
        if frames[0].shape[:2] != (720, 1280):
            return find_playfield(frames, count)
        if len(frames) == 1:
            start = time.perf_counter()
            cv2.HoughLinesP(cv2.Canny(frames[0], 30, 90), 1, np.pi / 180, 100, minLineLength=100)
            self.ms["Canny and HoughLinesP"].append((time.perf_counter() - start) * 1000)
        start = time.perf_counter()
        try:
            return find_playfield(frames, count)
        finally:
            self.ms["one frame" if len(frames) == 1 else "several frames"].append((time.perf_counter() - start) * 1000)


def report(name: str, make: Callable[[int], Layout], seeds: range, stopwatch: Stopwatch) -> None:
    verdicts: Counter[str] = Counter()
    misread = []
    for seed in seeds:
        game = make(seed)
        verdict, frames, _ = attempt(game, len(game.centres) if seed % 2 else None, find=stopwatch.find)
        verdicts[verdict] += 1
        verdicts["at once"] += verdict == "right" and frames == 1
        if verdict == "wrong":
            misread.append(seed)
    print(
        f"{name}: {len(seeds)} tried, {verdicts['right']} right ({verdicts['at once']} from one frame), "
        f"{verdicts['refused']} refused, {len(misread)} wrong {misread or ''}"
    )


def is_refused(frames: Sequence[Image]) -> bool:
    try:
        find_playfield(frames)
    except NotSure:
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layouts", type=int, default=1000, help="how many pictures of each family")
    parser.add_argument("--first-seed", type=int, default=100_000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.layouts)
    cv2.setNumThreads(1)
    stopwatch = Stopwatch()
    for name, make in FAMILIES.items():
        report(name, make, seeds, stopwatch)
    print(f"no playfield: {len(seeds)} tried, {sum(is_refused(impostor(seed)) for seed in seeds)} refused")
    for name, ms in stopwatch.ms.items():
        if ms:
            median, slow = np.percentile(ms, [50, 95])
            print(f"1280x720, {name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms, {len(ms)} calls")


if __name__ == "__main__":
    main()

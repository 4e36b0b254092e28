"""How often a picture is found where it must be, and where it must not be, beside OpenCV's `matchTemplate`.

Tune on `light`, `dark` and `white`; `held_out` is for reporting. Times are processor time on one core, for a
1280x720 screen.
"""

from __future__ import annotations

import argparse
import collections
import statistics
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.picture_pairs import LOOKS, Pair, pairs
from gbscript.geometry import Box, Image
from gbscript.targets.arguments import VisibleTarget
from gbscript.vision.files import read_rgba
from gbscript.vision.templates import best_match, load_template

THRESHOLD = VisibleTarget.model_fields["threshold"].default
PEER_THRESHOLDS = 0.9, 0.99


def peer_match(screen: Image, rgba: Image) -> tuple[Box, float]:
    """Normalised correlation or, for a transparent picture, the masked squared difference, which allows flat shapes."""
    pixels, alpha = np.ascontiguousarray(rgba[..., :3]), rgba[..., 3]
    if alpha.min() == 255:
        scores = cv2.matchTemplate(screen, pixels, cv2.TM_CCOEFF_NORMED)
    else:
        mask = (alpha >= 0.9 * alpha.max()).astype(np.uint8)
        scores = 1 - np.nan_to_num(cv2.matchTemplate(screen, pixels, cv2.TM_SQDIFF_NORMED, mask=mask), nan=1)
    _, score, _, corner = cv2.minMaxLoc(scores)
    return Box(*corner, alpha.shape[1], alpha.shape[0]), score


def is_right(pair: Pair, box: Box, found: bool) -> bool:
    if pair.ground is not None:
        return not found
    return found and bool(pair.place.intersection(Box(*box.centre, 1, 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", nargs="?", choices=LOOKS, default="held_out")
    parser.add_argument("--every", type=int, default=1, help="try only every Nth pair")
    parser.add_argument("--peer-every", type=int, default=11, help="of those, give matchTemplate every Nth")
    parser.add_argument("--out", type=Path, default=Path("results/pictures"))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    ours, peers, speed_ups = collections.defaultdict(list), collections.defaultdict(list), collections.defaultdict(list)
    chosen = list(pairs(LOOKS[options.group], options.out.absolute() / options.group))[:: options.every]
    for number, pair in enumerate(chosen):
        row, screen, template = (pair.ground is None, pair.kind), pair.shown(), load_template(pair.picture)
        began = time.process_time()
        match = best_match(screen, template)
        seconds = time.process_time() - began
        ours[row].append(is_right(pair, match.box, match.score >= THRESHOLD))
        if not ours[row][-1]:
            print(f"wrong: {pair.kind}: {pair.picture} scores {match.score:.2f} at {list(match.box)}")
        if number % options.peer_every == 0:
            rgba, began = read_rgba(pair.picture), time.process_time()
            box, score = peer_match(screen, rgba)
            speed_ups[row].append((time.process_time() - began) / seconds)
            peers[row].append([is_right(pair, box, score >= threshold) for threshold in PEER_THRESHOLDS])
    titles = " | ".join(f"matchTemplate at {threshold}" for threshold in PEER_THRESHOLDS)
    print(f"| Must match | Pairs | gbscript right | {titles} | Times as quick (median) |\n" + "|---" * 6 + "|")
    for row in sorted(peers, reverse=True):
        peer = " | ".join(f"{sum(rights)} of {len(rights)}" for rights in zip(*peers[row], strict=True))
        own = f"{sum(ours[row])} of {len(ours[row])}"
        print(f"| {'yes' if row[0] else 'no'} | {row[1]} | {own} | {peer} | {statistics.median(speed_ups[row]):.1f} |")
    for must_match in (True, False):
        rights = [right for row in ours if row[0] == must_match for right in ours[row]]
        print(f"{'Must' if must_match else 'Must not'} match: {sum(rights)} of {len(rights)} right")


if __name__ == "__main__":
    main()

"""How late keys arrive in a separate X client, for gbscript and its peers in interleaved rounds."""

from __future__ import annotations

import argparse
import contextlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import contenders
from benchmarks.timing.plot import plot

CONDITIONS = {"idle": "Idle", "looking": "Screenshots and OCR going on", "busy": "Every core busy"}
SLOW_PEERS = ("pynput", "PyAutoGUI", "xdotool, a call a key", "xdotool, chained")


def line_up(folder: Path, condition: str, keys: int, peers: bool) -> dict[str, Callable[[], list[float]]]:
    looking = condition == "looking"
    tools = {
        "gbscript": partial(contenders.gbscript, folder, keys, looking),
        "gbscript, no privilege": partial(contenders.gbscript, folder, keys, looking, priority=False),
        "C loop": partial(contenders.peer, folder, "C loop", keys, looking),
        contenders.TUNED_C_LOOP: partial(contenders.peer, folder, contenders.TUNED_C_LOOP, keys, looking),
    }
    return tools | {tool: partial(contenders.peer, folder, tool, keys // 4, looking) for tool in SLOW_PEERS if peers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--keys", type=int, default=100, help="in a round; the slower peers send a quarter of them")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--floor-only", action="store_true", help="leave out the peers other than the C loop")
    parser.add_argument("--plot", type=Path, default=Path("results/lateness.svg"), help="an SVG file for the figures")
    options = parser.parse_args()
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as name:
        contenders.build(Path(name))
        for condition in options.conditions * options.rounds:
            with contextlib.ExitStack() as load:
                for _ in os.sched_getaffinity(0) if condition == "busy" else ():
                    load.enter_context(contenders.started("sh", "-c", "while :; do :; done"))
                for tool, play in line_up(Path(name), condition, options.keys, not options.floor_only).items():
                    samples[CONDITIONS[condition]][tool] += play()
    figures = {
        condition: {tool: tuple(np.percentile(late, [50, 99]) * 1000) for tool, late in tools.items()}
        for condition, tools in samples.items()
    }
    for condition, tools in figures.items():
        columns = [condition, "Keys", "Median (ms)", "99th percentile (ms)", "Over the C loop", "Over the tuned loop"]
        print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        floors = tools["C loop"], tools[contenders.TUNED_C_LOOP]
        for tool, (median, tail) in tools.items():
            ratios = " | ".join(f"{median / floor[0]:.2f} / {tail / floor[1]:.2f}" for floor in floors)
            print(f"| {tool} | {len(samples[condition][tool])} | {median:.3f} | {tail:.3f} | {ratios} |")
    options.plot.parent.mkdir(parents=True, exist_ok=True)
    options.plot.write_text(plot(figures))


if __name__ == "__main__":
    main()

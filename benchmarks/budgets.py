"""Runs the example project's budget test on builds with a planted slowdown and a planted leak, on both clocks.

    python -m benchmarks.budgets [--runs 20]

The unchanged build then runs on the virtual clock beside one busy loop for each core.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gbscript

PROJECT = Path(__file__).parents[1] / "examples/godot"
BUILDS = {
    "unchanged": "",
    "slow": "func _process(_seconds):\n\tfor i in range(600000):\n\t\tsin(i)\n",
    "leaking": 'var kept = []\nfunc _process(_seconds):\n\tkept.append("x".repeat(50000))\n',
}


def run(build: str, clock: Any) -> tuple[gbscript.RunRecord, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        project = shutil.copytree(PROJECT, Path(folder, "game"))
        with open(project / "main.gd", "a") as source:
            source.write(f"\n{BUILDS[build]}")
        record = gbscript.run(project / "playtests/test_game.gbs.yaml", out=Path(folder, "out"), clock=clock)
    return record, record.names["play"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    print("| Build | Clock | Median frame, ms | fps | Growth, MB | Verdict |\n" + "|---" * 6 + "|")
    for build in BUILDS:
        for clock in ("virtual", "real"):
            record, play = run(build, clock)
            verdict = "passes" if record.passed else record.diagnostics[0].message.splitlines()[0]
            growth = play["memory_mb"]["end"] - play["memory_mb"]["start"]
            print(f"| {build} | {clock} | {play['frame_ms']['median']} | {play['fps']} | {growth:.1f} | {verdict} |")
    with contextlib.ExitStack() as busy:
        for _ in os.sched_getaffinity(0):
            busy.callback(busy.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        results = [run("unchanged", "virtual") for _ in range(runs)]
    medians = [play["frame_ms"]["median"] for _, play in results]
    passed = sum(record.passed for record, _ in results)
    print(f"\nWith every core busy, {passed} of {runs} pass, with medians from {min(medians)} to {max(medians)} ms.")


if __name__ == "__main__":
    main()

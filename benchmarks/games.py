"""Plays bundled tasks several times each, and gives how many runs passed and how long they took."""

from __future__ import annotations

import argparse
import hashlib
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

TASKS = ["mines", "mines --set size=large", "quadrapassel", "breakout", "supertux", "supertux --set pad=true"]
TASKS += ["chess", "mahjongg"]


def play(task: str, out: Path) -> tuple[bool, float]:
    began = time.monotonic()
    done = subprocess.run([sys.executable, "-m", "gbscript", "run", *shlex.split(task), "--quiet", "--out", out])
    return done.returncode == 0, time.monotonic() - began


def last_picture(out: Path) -> str:
    """Returns a digest of the last screenshot in a results folder."""
    return hashlib.sha256(max(out.glob("*.png"), key=lambda path: path.stat().st_mtime).read_bytes()).hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, help="each with its flags, in quotes")
    parser.add_argument("-n", "--runs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("results/games"))
    options = parser.parse_args()
    print("| Task | Passed | Median (s) | Longest (s) | Different last pictures |\n" + "|---" * 5 + "|")
    failed = False
    for task in options.tasks:
        name = task.replace(" --set ", "-").replace(" ", "")
        folders = [options.out / name / str(run + 1) for run in range(options.runs)]
        passed, seconds = zip(*(play(task, folder) for folder in folders), strict=True)
        pictures = {last_picture(folder) for folder, good in zip(folders, passed, strict=True) if good}
        times = f"{statistics.median(seconds):.0f} | {max(seconds):.0f}"
        print(f"| `{task}` | {sum(passed)} of {len(passed)} | {times} | {len(pictures)} |", flush=True)
        failed |= not all(passed)
    sys.exit(failed)


if __name__ == "__main__":
    main()

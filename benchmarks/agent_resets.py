"""Resets a Gymnasium environment again and again, and fails if memory, files, threads or processes grow."""

from __future__ import annotations

import argparse
import gc
import os
import sys
import time

import psutil

from gbscript.agents.gymnasium import ScriptEnv

WARM_UP = 10
MEMORY_SLACK = 0.02


def holdings(mark: str) -> dict[str, float]:
    """Processes are counted by a mark in their environment, so that orphans count too."""
    gc.collect()
    me = psutil.Process()
    marked = [p for p in psutil.process_iter(["environ"]) if mark in (p.info["environ"] or ())]
    return {
        "memory MB": round(me.memory_info().rss / 1e6, 1),
        "open files": me.num_fds(),
        "threads": me.num_threads(),
        "processes": len({*marked, *me.children(recursive=True)}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=200, help="resets")
    count = parser.parse_args().n
    mark = f"GBSCRIPT_RESETS_{os.getpid()}"
    os.environ[mark] = "1"
    with ScriptEnv("pacman") as env:

        def play(resets: int) -> dict[str, float]:
            for seed in range(resets):
                env.reset(seed=seed)
                for action in range(4):
                    env.step(action)
            return holdings(mark)

        before = play(WARM_UP)
        began = time.monotonic()
        after = play(count)
        print(f"{count} resets of four turns each, {(time.monotonic() - began) / count:.2f} s a reset")
    for name in before:
        print(f"{name:12}{before[name]:8} ->{after[name]:8}")
    before["memory MB"] *= 1 + MEMORY_SLACK
    sys.exit(any(after[name] > before[name] for name in before))


if __name__ == "__main__":
    main()

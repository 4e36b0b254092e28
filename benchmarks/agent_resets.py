"""Resets and random play of Pacman under Gymnasium, and whether memory, files, threads or processes grow.

The peer is a cold reset, which closes the environment first and so starts the display and the game afresh.
"""

from __future__ import annotations

import argparse
import gc
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from gbscript.agents.gymnasium import ScriptEnv
from gbscript.bundle import bundled_scripts

WARM_UP, TIMED_RESETS = 200, 5
MEMORY_SLACK = 0.02


def holdings(mark: str) -> dict[str, float]:
    """Returns what this process and its programs hold. A mark in the environment finds orphans too."""
    gc.collect()
    me = psutil.Process()
    marked = [p for p in psutil.process_iter(["environ"]) if mark in (p.info["environ"] or ())]
    others = {*marked, *me.children(recursive=True)}
    return {
        "programs' memory MB": round(sum(process.memory_info().rss for process in others) / 1e6, 1),
        "open files": me.num_fds() + sum(process.num_fds() for process in others),
        "threads": me.num_threads(),
        "processes": len(others),
    }


def reset_seconds(env: ScriptEnv, cold: bool = False) -> float:
    seconds = []
    for _ in range(TIMED_RESETS):
        began = time.perf_counter()
        if cold:
            env.close()
        env.reset()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def random_play(env: ScriptEnv, episodes: int) -> tuple[int, list[float]]:
    """Plays whole episodes, and returns the number of steps and the resident megabytes at the end of each."""
    steps, resident, me = 0, [], psutil.Process()
    for _ in range(episodes):
        env.reset()
        steps += 1
        while not any(env.step(env.action_space.sample())[2:4]):
            steps += 1
        resident.append(me.memory_info().rss / 1e6)
    return steps, resident


def without_restart(folder: Path) -> Path:
    """Writes the Pacman script with no `restart`, so that each episode launches the game on the kept display."""
    script = bundled_scripts()["pacman"]
    text = (
        script.read_text()
        .replace("${script_dir}", str(script.parent))
        .replace("../examples/pacman/player.py", "random")
    )
    (folder / script.name).write_text(text[: text.index("      restart:")] + text[text.index("  - wait_for_window") :])
    return folder / script.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=1000, help="episodes of random play")
    options = parser.parse_args()
    resets = {}
    with tempfile.TemporaryDirectory() as folder, ScriptEnv(without_restart(Path(folder))) as env:
        resets["cold"] = reset_seconds(env, cold=True)
        resets["warm, game launched"] = reset_seconds(env)
    mark = f"GBSCRIPT_RESETS_{os.getpid()}"
    os.environ[mark] = "1"
    with ScriptEnv("pacman") as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        resets["warm, game restarted"] = reset_seconds(env)
        random_play(env, WARM_UP)
        before, began = holdings(mark), time.perf_counter()
        steps, resident = random_play(env, options.n)
        seconds, after = time.perf_counter() - began, holdings(mark)
    # Resident memory swings by megabytes from one episode to the next, so the first tenth is set against the last.
    for held, tenth in zip((before, after), np.array_split(resident, 10)[::9], strict=True):
        held["resident MB"] = round(float(tenth.mean()), 1)
    peer = next(iter(resets))
    for name, taken in resets.items():
        print(f"reset, {name:22}{1000 * taken:7.1f} ms {resets[peer] / taken:6.1f} times as quick as {peer}")
    print(f"random play: {options.n} episodes, {steps} steps, {steps / seconds:.0f} steps a second with the resets")
    for name in before:
        print(f"{name:20}{before[name]:8} ->{after[name]:8}")
    sys.exit(any(after[name] > before[name] * (1 + MEMORY_SLACK * ("MB" in name)) for name in before))


if __name__ == "__main__":
    main()

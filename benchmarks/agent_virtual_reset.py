"""A Gymnasium reset of Pacman on the virtual clock, beside the game's own start.

The reset ends the last game in mid-episode, launches another on the kept display, and captures its first frame. The
peer only starts the game on a display that is already open, on real time, and waits for it to log that frame.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gbscript
from benchmarks.agent_resets import without_restart
from gbscript.agents.gymnasium import ScriptEnv
from gbscript.bundle import bundled_scripts

GAME = bundled_scripts()["pacman"].parent / "../examples/pacman/game.py"
MOST_RATIO = 2.2
"""Guards against a slowdown. Ending the last game and starting a keeper take over half of this light game's start."""


def own_start(environment: dict[str, str]) -> float:
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, GAME], env=environment, stdout=subprocess.PIPE) as game:
        assert game.stdout and any(line.startswith(b"frame 0") for line in game.stdout)
        seconds = time.perf_counter() - began
        game.kill()
    return seconds


def reset(env: ScriptEnv) -> float:
    began = time.perf_counter()
    env.reset()
    seconds = time.perf_counter() - began
    env.step("left")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, gbscript.Session(Path(folder, "peer"), size="640x480") as peer:
        script = without_restart(Path(folder))
        script.write_text(f"clock: virtual\n{script.read_text()}")
        peer.capture()
        programs = peer.world.programs
        environment = (
            programs.environment | programs.launch_variables(sandboxed=False) | {"HOME": os.fspath(programs.home)}
        )
        with ScriptEnv(script) as env:
            times = [(reset(env), own_start(environment)) for _ in range(rounds + 1)][1:]
    ours, own = map(statistics.median, zip(*times, strict=True))
    print(f"reset {1000 * ours:.0f} ms, the game's own start {1000 * own:.0f} ms: {ours / own:.2f} times (medians)")
    sys.exit(ours > MOST_RATIO * own)


if __name__ == "__main__":
    main()

"""Counts the restores that give a checkpoint's frame, and times a restore beside playing the same game.

    python -m benchmarks.restore [--restores 100]

SuperTux gets a fifth of the restores. Between two restores the game is played on with other keys.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import gbscript

HERE = Path(__file__).parent
LEVEL = "/usr/share/games/supertux2/levels/world1/welcome_antarctica.stl"
CATCH = [sys.executable, str(HERE.parent / "examples/game_time/catch.py")]
SUPERTUX = ["supertux2", "--renderer", "sdl", "--geometry", "640x480", LEVEL]
LOVE = ["love", str(HERE / "engine_games/love")]
LEAST_SPEED_UP = 2


def play(session: gbscript.Session, command: list[str], seconds: int) -> None:
    holds = [{"hold": {"key": key, "duration": "1s"}} for key in (["space", "Right", "Right", "Left"] * seconds)]
    session.execute([{"launch": command}, "wait_for_window", *holds[:seconds]])


def same_frames(out: str, command: list[str], restores: int) -> int:
    with gbscript.Session(out, clock="virtual", report=False) as session:
        play(session, command, 4)
        point, frame, same = session.checkpoint(), session.capture(), 0
        for _ in range(restores):
            session.execute([{"hold": {"key": "Right", "duration": "200ms"}}])
            try:
                session.restore(point)
            except gbscript.StepFailure:
                continue
            same += bool((session.capture() == frame).all())
    return same


def seconds_to_play_and_restore(out: str) -> tuple[float, float]:
    with gbscript.Session(out, clock="virtual", report=False) as session:
        session.execute([{"move": [0, 0]}])  # opens the display, which a restore finds open too
        began = time.perf_counter()
        play(session, LOVE, 20)
        played, point = time.perf_counter(), session.checkpoint()
        session.restore(point)
        return played - began, time.perf_counter() - played


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--restores", type=int, default=100)
    restores, sound = parser.parse_args().restores, True
    with tempfile.TemporaryDirectory() as out:
        for name, command, count in (("Catch, in pygame", CATCH, restores), ("SuperTux", SUPERTUX, restores // 5)):
            sound &= (same := same_frames(out, command, count)) == count
            print(f"{name}: {same} of {count} restores give the checkpoint's frame", flush=True)
        played, restored = map(
            statistics.median, zip(*(seconds_to_play_and_restore(out) for _ in range(3)), strict=True)
        )
    print(
        f"20 s of a LÖVE game: played in {played:.2f} s, restored in {restored:.2f} s ({played / restored:.1f} times)"
    )
    sys.exit(not sound or played < LEAST_SPEED_UP * restored)


if __name__ == "__main__":
    main()

"""Measures game seconds per real second on the virtual clock, and where the processor time goes.

    python -m benchmarks.game_time [GAME...]

Each game's timeline is measured, with its inputs and ten screenshots. Starting the game is left out.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import gbscript
from gbscript.results.record import Entry
from gbscript.runtime.options import Observer
from gbscript.x11.unread import peer_pid

GAMES = Path(__file__).with_name("checkpoints")
WANTED_SPEED = {"pacman": 20, "pygame": 5, "supertux": 2}


def processor_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # the clock of clock_getcpuclockid


class Stopwatch(Observer):
    """Reads every clock as the timeline begins and ends."""

    session: gbscript.Session

    def __init__(self) -> None:
        self.readings: list[list[float]] = []

    def step_began(self, step: Entry) -> None:
        if step["name"] == "timeline":
            ctx = self.session.context
            game, server = ctx.programs.launched[0].process.pid, peer_pid(ctx.desktop.connection.socket)
            used = [processor_seconds(game), processor_seconds(server), time.process_time()]
            self.readings.append([ctx.clock.now(), time.monotonic(), *used])

    step_ended = step_began


def measure(game: str) -> list[float]:
    """Returns game seconds, real seconds, and the processor seconds of the game, the X server and gbscript."""
    stopwatch = Stopwatch()
    with tempfile.TemporaryDirectory() as out:
        with gbscript.Session(out, path=GAMES / f"{game}.gbs.yaml", observer=stopwatch, report=False) as session:
            stopwatch.session = session
            session.run()
        if not (record := session.close()).passed:
            sys.exit(record.diagnostics[0].render())
    return [after - before for before, after in zip(*stopwatch.readings, strict=True)]


def main() -> None:
    print("| Game | Game s per real s | Wanted | Processor ms per game s: game | X server | gbscript |")
    print("|---|---|---|---|---|---|")
    for game in sys.argv[1:] or WANTED_SPEED:
        played, real, *used = measure(game)
        shares = " | ".join(f"{1000 * seconds / played:.1f}" for seconds in used)
        print(f"| {game} | {played / real:.1f} | {WANTED_SPEED[game]} | {shares} |", flush=True)


if __name__ == "__main__":
    main()

"""A turn of agent_loop (act, wait for the frame, capture) against `xdotool key` plus ImageMagick's `import`.

Both play the same winning game of Pacman on a private display, in alternate rounds. The peer is not even made to
wait for the frame. gbscript's time includes the log search, the reward, and any PNG still unwritten at the end.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import gbscript
from gbscript.agents.environment import open_episode
from gbscript.bundle import bundled_scripts
from gbscript.runtime.options import Options
from gbscript.steps.agent_loop.episode import Episode
from gbscript.steps.agent_loop.turns import ChosenAction

SCRIPT = bundled_scripts()["pacman"]


def winning_moves(out: Path) -> list[str]:
    gbscript.run(SCRIPT, out=out)
    lines = (out / "screenshots/seed-0/transcript.jsonl").read_text().splitlines()
    return [json.loads(line)["action"] for line in lines[1:]]


def milliseconds_a_turn(out: Path, moves: list[str], peer: bool, saving: bool) -> float:
    def ours(episode: Episode) -> None:
        for move in moves:
            episode.step(ChosenAction(move))
        while saving and not (out / f"screenshots/seed-0/{len(moves):04}.png").exists():
            time.sleep(0.0002)

    def theirs(episode: Episode) -> None:
        ctx = episode._ctx
        assert ctx.desktop.current
        environment, window = ctx.programs.environment, str(ctx.desktop.current.id)
        for turn, move in enumerate(moves):
            capture = ["import", "-silent", "-window", window, f"{out}/{turn}.png" if saving else "ppm:-"]
            for command in ["xdotool", "key", move.title()], capture:
                subprocess.run(command, env=environment, check=True, capture_output=True)

    with open_episode(SCRIPT, out, Options(), record=saving and not peer) as episode:
        began = time.perf_counter()
        (theirs if peer else ours)(episode)
        seconds = time.perf_counter() - began
    assert (out / "game.log").read_text().endswith("won\n"), "a key was lost"
    return 1000 * seconds / len(moves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        moves = winning_moves(Path(folder, "moves"))
        print(f"{len(moves)} turns a game; the median of {rounds} games' mean turns")
        for saving, title in (False, "frame in memory"), (True, "frame saved as PNG"):
            times = [
                [milliseconds_a_turn(Path(tempfile.mkdtemp(dir=folder)), moves, peer, saving) for peer in (False, True)]
                for _ in range(rounds)
            ]
            ours, theirs = map(statistics.median, zip(*times, strict=True))
            print(
                f"{title:20} gbscript {ours:5.2f} ms   xdotool + import {theirs:6.1f} ms   {theirs / ours:4.1f} times"
            )


if __name__ == "__main__":
    main()

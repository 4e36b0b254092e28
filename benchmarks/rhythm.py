"""Runs the rhythm task several times, and prints each song's PERFECT share and timing error.

    python benchmarks/rhythm.py -n 10 [--skin plain] [--hard] [--game tests/rhythm/plain_game.py]

The figures come from the game's own logs. Other RHYTHM_* variables reach the game as they are.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Song:
    name: str
    slot: str
    """The script's variable that it is played as."""
    perfect_shares: list[float] = field(default_factory=list)
    late_ms: list[float] = field(default_factory=list)

    def add(self, folder: Path) -> float:
        """Take in one run, and give its PERFECT share: zero if it never finished this song."""
        share = 0.0
        if (folder / f"hits_{self.slot}.csv").exists():
            score = json.loads((folder / f"score_{self.slot}.json").read_text())
            share = score["by_judgment"].get("PERFECT", 0) / score["total_notes"]
            log = csv.DictReader((folder / f"game_{self.slot}.log").read_text().splitlines())
            self.late_ms += [-float(row["delta_ms"]) for row in log if row["delta_ms"]]
        self.perfect_shares.append(share)
        return share

    def row(self) -> str:
        cells = [self.name, f"{np.mean(self.perfect_shares):.1%}", f"{min(self.perfect_shares):.1%}"]
        if self.late_ms:
            sizes = np.abs(self.late_ms)
            cells += [f"{np.median(self.late_ms):+.0f}", f"{np.percentile(sizes, 99):.0f}", f"{sizes.max():.0f}"]
        return f"| {' | '.join(cells)} |"


def run_task(folder: Path, game: Path, songs: list[Song], skin: str, seed: int) -> bool:
    command = [sys.executable, "-m", "gbscript", "run", ROOT / "scripts/rhythm.gbs.yaml", "--out", folder]
    command += ["--set", f"game={game.resolve()}"]
    for song in songs:
        command += ["--set", f"{song.slot}={ROOT}/examples/rhythm/{song.name}.beatmap"]
        (folder / f"hits_{song.slot}.csv").unlink(missing_ok=True)
    environment = os.environ | {"RHYTHM_SKIN": skin, "RHYTHM_SEED": str(seed)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-n", "--runs", type=int, default=3)
    parser.add_argument("--game", type=Path, default=ROOT / "examples/rhythm/game.py")
    parser.add_argument("--skin", default="neon", help="of the example game")
    parser.add_argument("--hard", action="store_true", help="play the hard song in place of medium")
    parser.add_argument("--seed", type=int, default=0, help="of the first run's layout; each run adds one")
    parser.add_argument("--out", type=Path, default=Path("results/rhythm-benchmark"))
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be 1 or more")

    songs = [Song("easy", "easy"), Song("hard" if options.hard else "medium", "medium")]
    passes = 0
    for seed in range(options.seed, options.seed + options.runs):
        folder = options.out / f"{options.game.stem}-{options.skin}-{seed}"
        passed = run_task(folder, options.game, songs, options.skin, seed)
        passes += passed
        shares = ", ".join(f"{song.name} {song.add(folder):.1%}" for song in songs)
        print(f"seed {seed}: {'passed' if passed else 'FAILED'}, PERFECT {shares}", flush=True)
    print(f"\n{passes} of {options.runs} runs passed. Errors are in ms; late is positive.\n")
    print("| Song | PERFECT | Worst run | Median error | 99% within | Largest |\n|---|---|---|---|---|---|")
    print(*(song.row() for song in songs), sep="\n")
    sys.exit(passes < options.runs)


if __name__ == "__main__":
    main()

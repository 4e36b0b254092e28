"""Runs the Hedgewars task in the real game, on the mission and on variants, and checks every deliverable.

python benchmarks/hedgewars.py [--runs 10] [--out DIR] [CASE...]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.hedgewars.deliverables import check_deliverables, load

ROOT = Path(__file__).resolve().parents[1]
LIMIT_S = 120

ARMED = {"amBazooka, 0": "amBazooka, 7", "amGrenade, 0": "amGrenade, 9"}


@dataclass
class Case:
    changes: dict[str, str] = field(default_factory=dict)
    """Replacements that turn CrateCrash.lua into the variant."""
    settings: tuple[str, ...] = ()
    expected: dict[str, Any] = field(default_factory=dict)
    wins: bool = True


CASES = {
    "default": Case(),
    "small-window": Case(settings=("width=800", "height=600")),
    "large-window": Case(settings=("width=1600", "height=900")),
    "both-sides": Case(
        {
            '"Trainee"': 'loc("Night Shift")',
            '"Rookie"': "'Pip (2)'",
            "1950, 1780": "2300, 1750",
            "2020, 1780": "2180, 4000",
            "2080, 9000": "2390, 1700",
            "2140, 1780": "2240, 1760",
        },
        expected={"team": "Night Shift", "hog": "Pip (2)", "lost": 1},
    ),
    "retyped": Case(
        {
            "--[[": "\ufeff-- SpawnHealthCrate(1, 7000)\nlocal COLOR, DEPTH = 0xffffff, 2600\n--[[",
            "0xFFFFFF, ": "\n\t\tCOLOR, -- the team's colour\n\t\t",
            "2020, 1780": " 1890 , 1780 ",
            "2080, 9000": "1830,1780",
            "2140, 1780": "1770,\n\t\tDEPTH",
            "\n": "\r\n",
        },
        expected={"lost": 3},
    ),
    "one-fault": Case({"0xFFFFFF": "0x206020", **ARMED}, expected={"faults": ("bug_crate_offscreen",)}),
    "no-fault": Case({"0xFFFFFF": "0x206020", "9000": "1780", **ARMED}, expected={"faults": ()}),
    "no-repair": Case(settings=("repair=false",), wins=False),
}


def play(case: Case, folder: Path) -> float:
    """Run one case and return its seconds. Raises AssertionError if it ends otherwise than it should."""
    folder.mkdir(parents=True)
    mission, out = ROOT / "examples/hedgewars/CrateCrash.lua", folder / "results"
    settings = list(case.settings)
    if case.changes:
        text = mission.read_text()
        for old, new in case.changes.items():
            assert old in text
            text = text.replace(old, new)
        mission = folder / "my mission.lua"
        mission.write_bytes(text.encode())
        settings.append(f"mission={mission}")
    command = [sys.executable, "-m", "gbscript", "run", ROOT / "scripts/hedgewars.gbs.yaml", "--out", out]
    started = time.monotonic()
    run = subprocess.run(command + [f"--set={setting}" for setting in settings], capture_output=True, text=True)
    seconds = time.monotonic() - started
    assert run.returncode == (0 if case.wins else 1), run.stdout + run.stderr
    assert seconds < LIMIT_S, f"took {seconds:.0f} s"
    if case.wins:
        check_deliverables(out, mission, **case.expected)
    else:
        assert load(out, "report.json")["playthrough_finished"] is False
        assert "Crates: 2 of 3, 1 sunk" in (out / "engine.log").read_text(errors="replace")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument("--runs", type=int, default=10, help="runs of the default case")
    parser.add_argument("--out", type=Path, help="a new folder to keep the results in")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases or CASES:
            runs, times = options.runs if name == "default" else 1, []
            for run in range(runs):
                try:
                    times.append(play(CASES[name], (options.out or Path(scratch)) / f"{name}-{run + 1}"))
                except AssertionError:
                    traceback.print_exc()
                    failures += 1
            print(f"{name}: {len(times)} of {runs} as expected; seconds:", *(f"{t:.0f}" for t in times))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

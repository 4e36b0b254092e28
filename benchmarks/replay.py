"""Records 200 key and pointer events, replays them into a window elsewhere, and compares what the two windows got.

Run it from the repository's root: python -m benchmarks.replay
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import statistics
import tempfile
from pathlib import Path

from tests.authoring.hands import Hands, probe, random_play, recording, story
from tests.support.harness import Workspace, own_display, probe_events

EVENTS = 200
TOLERANCE_MS = 5


def gap_errors(seed: int, folder: Path) -> list[float]:
    """For each gap between two events, how far the replay's is from the original's, in milliseconds."""
    workspace = Workspace(folder)
    with own_display(folder) as (address, start), contextlib.closing(Hands(address)) as hands:
        first = start(probe("Stage", 40, 50), folder / "original.log")
        hands.turn_to("Stage")
        with recording(workspace, address, "Stage"):
            hands.play(*random_play(seed, EVENTS, pauses=(0.005, 0.08)))
        first.terminate()
        first.wait()
        start(probe("Stage", 430, 310), folder / "replay.log")
        replay = workspace.command("run", "play.gbs.yaml", "--display", address.name, env=address.environment)
        if replay.returncode:
            raise SystemExit(replay.stderr)
    original, replayed = (story(probe_events(folder / f"{name}.log")) for name in ("original", "replay"))
    if len(original) != EVENTS or [what for what, _ in original] != [what for what, _ in replayed]:
        raise SystemExit(f"seed {seed}: {len(original)} events were played, and the {len(replayed)} replayed differ")
    shifts = [again - once for (_, once), (_, again) in zip(original, replayed, strict=True)]
    return [1000 * abs(later - earlier) for earlier, later in itertools.pairwise(shifts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=3, help="how many recordings")
    errors = []
    for seed in range(parser.parse_args().n):
        with tempfile.TemporaryDirectory() as folder:
            errors += gap_errors(seed, Path(folder))
        print(f"recording {seed}: {EVENTS} events replayed in the same order, at the same points")
    within = sum(error <= TOLERANCE_MS for error in errors)
    print(f"{within} of {len(errors)} gaps ({within / len(errors):.1%}) are within {TOLERANCE_MS} ms of the original")
    percentiles = statistics.quantiles(errors, n=100, method="inclusive")
    print(
        f"error: median {percentiles[49]:.2f} ms, 99th percentile {percentiles[98]:.2f} ms, most {max(errors):.2f} ms"
    )


if __name__ == "__main__":
    main()

"""The real example game, played from a beatmap on a clock locked by sight."""

import csv
import math

from examples.rhythm.lanefall.beatmap import read_beatmap
from tests.support.harness import ROOT

EXAMPLE = ROOT / "examples/rhythm"
SCRIPT = """
    vars: {game: null, env: {}, believed: song.csv}
    steps:
      - read_table: {path: "${believed}", columns: [target_ms, lane], as: notes}
      - launch: {command: ["${python}", "${game}", --beatmap, "${script_dir}/song.csv", --hits, hits], env: "${env}"}
      - wait_for_window: Rhythm
      - calibrate_lanes: {count: 4, as: lanes}
      - start_clock: {sync: {lanes: "${lanes}", notes: "${notes}"}}
      - for_each:
          in: ${notes}
          as: note
          steps:
            - press_at: {at: "${note.target_ms}ms", key: "${'dfjk'[note.lane]}"}
      - wait_for_exit
"""


def play_synced(workspace, environment, until_ms, clock="real", **variables):
    """Plays the beginning of the hard song. Gives the run's record and the game's log."""
    notes = [note for note in read_beatmap(EXAMPLE / "hard.beatmap").notes if note.time_ms <= until_ms]
    workspace.write("".join(f"{note.time_ms},{note.lane}\n" for note in notes), "song.csv")
    variables |= {"game": str(EXAMPLE / "game.py"), "env": environment}
    record = workspace.passes(SCRIPT, variables=variables, clock=clock)
    return record, list(csv.DictReader((workspace.out / "hits").read_text().splitlines()))


def late_by(log, since_ms=0):
    """For each note judged from then on, the ms by which its press was late: infinite for a miss."""
    rows = [row for row in log if int(row["t_ms"]) >= since_ms and row["judgment"] != "STRAY"]
    return [-int(row["delta_ms"]) if row["delta_ms"] else math.inf for row in rows]

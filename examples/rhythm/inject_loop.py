#!/usr/bin/env python3
"""Play a schedule on a rhythm game with nothing but the standard library and xdotool.

Start it before the game, or just after: time zero is the moment the game's window appears.
It reads schedule_easy.csv and screen_calibration.json from its own folder.
"""

from __future__ import annotations

import argparse
import csv
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
POLL_S = 0.01
HOLD_S = 0.04
LAST_LOOK_S = 0.15
"""This long before the first note, watching the window gives way to playing."""


class Press(NamedTuple):
    at_s: float
    key: str
    point: tuple[int, int]
    """Where the lane meets the judgment line, from the window's corner: it moves as the window does."""


def read_presses(schedule: Path, calibration: Path) -> list[Press]:
    seen = json.loads(calibration.read_text(encoding="utf-8-sig"))
    line_y = round(seen["judge_line_y_px"] - seen["window_y"])
    points = {lane["idx"]: (round(lane["x_px"] - seen["window_x"]), line_y) for lane in seen["lanes"]}
    rows = csv.DictReader(schedule.read_text(encoding="utf-8-sig").splitlines())
    return sorted(Press(float(row["target_ms"]) / 1000, row["key"], points[int(row["lane"])]) for row in rows)


def xdotool(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["xdotool", *words], capture_output=True, text=True, errors="replace")


def visible_windows() -> set[str]:
    # `search --name` misses pygame's windows. Every class matches this, even the root's empty one.
    search = xdotool("search", "--onlyvisible", "--class", ".*")
    if "open display" in search.stderr:
        sys.exit("cannot open the display: set DISPLAY to the game's")
    return set(search.stdout.split())


def title_of(window: str) -> str:
    return xdotool("getwindowname", window).stdout.strip()


def await_game(title: str, first_note_s: float, timeout_s: float) -> tuple[str, float]:
    """The game's window and when it appeared: one that opens from now on, or an open one called `title`."""
    started = time.monotonic()
    others = {window for window in visible_windows() if title.lower() not in title_of(window).lower()}
    game, zero = None, started
    # SDL may destroy its first window and open another, so a window that is found is still watched.
    while game is None or time.monotonic() < zero + first_note_s - LAST_LOOK_S:
        now = time.monotonic()
        windows = visible_windows() - others
        if game not in windows:
            game, zero = next(filter(title_of, windows), None), now
        if game is None and now > started + timeout_s:
            sys.exit(f"no window opened in {timeout_s:g} s, and none has {title!r} in its title")
        time.sleep(POLL_S)
    return game, zero


def play(presses: list[Press], window: str, zero: float) -> None:
    xdotool("windowfocus", window)
    taps = []
    for at_s, key, (x, y) in presses:
        time.sleep(max(0, zero + at_s - time.monotonic()))
        if any(tap.poll() for tap in taps):
            sys.exit("the game's window has gone, or xdotool refused a key")
        # Where no window manager gives out the focus, keys go to the window under the pointer. The move
        # also fails once the window has gone, which keeps the key from any other program.
        point = ["mousemove", "--window", window, str(x), str(y)]
        tap = ["keydown", "--delay", "0", key, "sleep", str(HOLD_S), "keyup", "--delay", "0", key]
        # Not waited for, so a chord's keys go down together.
        taps.append(subprocess.Popen(["xdotool", *point, *tap], stderr=subprocess.DEVNULL))
    for tap in taps:
        tap.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedule", type=Path, default=HERE / "schedule_easy.csv")
    parser.add_argument("--calibration", type=Path, default=HERE / "screen_calibration.json")
    parser.add_argument("--title", default="Rhythm", help="part of the title, if the window is already open")
    parser.add_argument("--timeout", type=float, default=60, help="seconds to wait for the window")
    options = parser.parse_args()
    try:
        presses = read_presses(options.schedule, options.calibration)
        if not presses:
            sys.exit(f"{options.schedule} has no notes")
        play(presses, *await_game(options.title, presses[0].at_s, options.timeout))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    except (KeyError, TypeError, ValueError) as error:
        sys.exit(f"{options.schedule} and {options.calibration} are not a schedule and its lanes: {error!r}")
    print(f"pressed {len(presses)} keys")


if __name__ == "__main__":
    main()

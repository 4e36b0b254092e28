"""Plays games into `gbscript record` on the real clock, and counts the playbacks that show the same frames.

    python -m benchmarks.recording [--seconds 60] [--runs 10] [GAME...]

A baseline is taken about every two seconds. Where the game's source is at hand, its jump is then made a tenth lower.
The game `latency` times keys from the desktop to a program that prints each as it comes.
"""

from __future__ import annotations

import argparse
import contextlib
import random
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import gbscript
from tests.authoring.hands import Hands, probe, recording_game
from tests.support.harness import ROOT, Workspace, own_display

LOVE_GAME = """
local x, y, falling, JUMP_SPEED, stars = 20, 240, 0, 330, {}
for i = 1, 30 do stars[i] = {love.math.random(480), love.math.random(200)} end
function love.update(seconds)
  local down = love.keyboard.isDown
  x = (x + 160 * seconds * ((down("right") and 1 or 0) - (down("left") and 1 or 0))) % 480
  if y >= 240 then falling = down("space") and -JUMP_SPEED or 0 end
  falling = falling + 900 * seconds
  y = math.min(240, y + falling * seconds)
end
function love.draw()
  love.graphics.rectangle("fill", x, y - 28, 20, 28)
  for _, star in ipairs(stars) do
    love.graphics.circle("fill", (star[1] + 40 * love.timer.getTime()) % 480, star[2], 2)
  end
end
"""
LEVEL = "/usr/share/games/supertux2/levels/world1/welcome_antarctica.stl"
COMMANDS = {
    "love": ["love", "."],
    "godot": ["godot3", "--path", "."],
    "supertux": ["supertux2", "--renderer", "sdl", "--geometry", "640x480", LEVEL],
}
SOURCES = {"love": "main.lua", "godot": "main.gd"}


@contextlib.contextmanager
def desk() -> Iterator[tuple[Workspace, Hands]]:
    with tempfile.TemporaryDirectory() as folder, own_display(Path(folder), "1280x720") as (address, _):
        workspace = Workspace(Path(folder, "game"))
        shutil.copytree(ROOT / "examples/godot", workspace.folder, ignore=shutil.ignore_patterns("playtests"))
        workspace.write(LOVE_GAME, "main.lua")
        workspace.write("function love.conf(t) t.window.width, t.window.height = 480, 270 end", "conf.lua")
        with contextlib.closing(Hands(address)) as hands:
            yield workspace, hands


def play(hands: Hands, seconds: float) -> None:
    chance, end = random.Random(1), time.monotonic() + seconds
    while time.monotonic() < end:
        for check in ([], ["+F12", "-F12"]):
            way = chance.choice(["Right", "Right", "Left"])
            hands.play(f"+{way}", chance.uniform(0.1, 0.5), "+space", chance.uniform(0.15, 0.3), *check)
            hands.play("-space", chance.uniform(0.1, 0.5), f"-{way}", chance.uniform(0, 0.3))


def trial(game: str, seconds: float, runs: int) -> str:
    with desk() as (workspace, hands):
        with recording_game(workspace, hands, "--", *COMMANDS[game]) as recorder:
            began = time.monotonic()
            play(hands, seconds)
            real = time.monotonic() - began
        assert recorder.returncode == 0, recorder.printed
        played, baselines = re.findall(r"with ([\d.]+) s of play and (\d+) baseline", recorder.printed)[0]
        script = workspace.folder / "tests/play.gbs.yaml"
        same = sum(gbscript.run(script, out=workspace.out).passed for _ in range(runs))
        changed = ""
        if game in SOURCES:
            source = workspace.folder / SOURCES[game]
            source.write_text(source.read_text().replace("330", "313"))
            failures = gbscript.run(script, out=workspace.out).diagnostics
            changed = failures[0].message.replace("\n", ": ") if failures else "passes"
    return f"| {game} | {played} | {float(played) / real:.2f} | {baselines} | {same} of {runs} | {changed} |"


def latency(presses: int) -> str:
    delays, chance = [], random.Random(1)
    with desk() as (workspace, hands), recording_game(workspace, hands, "--", *probe("Probe", 0, 0)):
        (log,) = workspace.folder.glob("results/play/logs/*.log")
        for _ in range(presses):
            hands.play(chance.uniform(0.05, 0.1))
            size, began = log.stat().st_size, time.monotonic()
            hands.play("+a")
            while log.stat().st_size == size:
                time.sleep(0.0003)
            delays.append(1000 * (time.monotonic() - began))
            hands.play(0.03, "-a")
    p95 = statistics.quantiles(delays, n=20)[-1]
    return f"A key reaches the game in {statistics.median(delays):.1f} ms (median), {p95:.1f} ms (95th percentile)."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=[*COMMANDS, "latency"])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--runs", type=int, default=10)
    given = parser.parse_args()
    print(
        "| Game | Game s | Game s per real s | Baselines | Playbacks the same | With a lower jump |\n"
        + "|---" * 6
        + "|"
    )
    for game in given.games:
        print(latency(100) if game == "latency" else trial(game, given.seconds, given.runs), flush=True)


if __name__ == "__main__":
    main()

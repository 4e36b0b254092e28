"""Gives the table of engines on the virtual clock: keys, repeats, seeds and speed.

    python -m benchmarks.engines [--runs 10] [--seconds 10] [--python PATH] [--out DIR] [ENGINE...]

Every second run has all cores kept busy. Speed leaves out the game's start. "Of uncapped" compares the frames drawn in
a real second with those that the same game draws on the real clock with no limit; the two take turns, and the best
of each counts. --python names an interpreter that has raylib, pyglet and PySide6-Essentials.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import os
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import gbscript
from benchmarks.repeatability import busy_cores
from gbscript.x11.connection import Address, Connection

GAMES = Path(__file__).with_name("engine_games")
TURNS = 3
STEER = ({"hold": {"key": "Left", "duration": "500ms"}}, {"wait": "1s"})
CHROMIUM = (
    "chromium --disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic "
    "'--host-resolver-rules=MAP * ~NOTFOUND'"
) + " --no-sandbox" * (os.geteuid() == 0)


class Engine(NamedTuple):
    """The commands may hold {games}, {built}, {python} and {fps}, which is 0 for no limit."""

    command: str
    title: str = ""
    uncapped: bool = False
    """Whether it draws as fast as it can on the real clock."""
    start: tuple[object, ...] = ({"wait": "1s"},)
    play: tuple[object, ...] = STEER
    build: str = ""


def presses(*keys: str) -> tuple[object, ...]:
    return tuple(step for key in keys for step in ({"hold": {"key": key, "duration": "100ms"}}, {"wait": "1s"}))


ENGINES = {
    "godot": Engine("godot3-runner --path {games}/godot", uncapped=True),
    "love": Engine("love {games}/love", uncapped=True),
    "raylib": Engine("{python} {games}/in_raylib.py {fps}", uncapped=True),
    "pyglet": Engine("{python} {games}/in_pyglet.py {fps}", uncapped=True),
    "pygame": Engine(f"{shlex.quote(sys.executable)} {{games}}/in_pygame.py {{fps}}", uncapped=True),
    "qt": Engine("{python} {games}/in_qt.py"),
    "swing": Engine("java -cp {built} Coins", "Coins", build="javac -d {built} {games}/Coins.java"),
    "chromium": Engine(
        f"{CHROMIUM} --window-size=640,520 --app=file://{{games}}/coins.html",
        "Coins",
        start=({"wait_for": {"color": "#00ff00", "min_area": 500, "timeout": "30s"}}, {"wait": "1s"}),
    ),
    "neverball": Engine("neverball", uncapped=True, play=presses("Return", "Return")),
    "frozen-bubble": Engine(
        "frozen-bubble --no-sound --solo --direct", start=({"wait": "3s"},), play=presses("Left", "Up", "Up")
    ),
    "mono": Engine(
        "mono {built}/Coins.exe",
        "Coins",
        build="mcs -r:System.Windows.Forms -r:System.Drawing -out:{built}/Coins.exe {games}/Coins.cs",
    ),
    "wine": Engine(
        "env WINEPREFIX={built}/wine wine {built}/coins.exe",
        "Coins",
        build="x86_64-w64-mingw32-gcc -mwindows -o {built}/coins.exe {games}/for_windows.c "
        "&& export WINEPREFIX={built}/wine && env -u DISPLAY wineboot && wineserver -w",
    ),
    "vkcube": Engine("vkcube", uncapped=True, play=presses("space")),
}


class FrameCounter:
    """Counts the images that reach the screen. The server's events pile up unread, so counting slows no game."""

    def __init__(self, address: Address) -> None:
        self._connection = Connection(address)
        opcode, damage = self._connection.opcode("DAMAGE"), self._connection.allocate_resource_id()
        self._connection.socket.setblocking(True)
        query_version = struct.pack("=BBHII", opcode, 0, 3, 1, 1)
        report_every_rectangle = struct.pack("=BBHIIB3x", opcode, 1, 4, damage, self._connection.root.id, 0)
        self._connection.socket.sendall(query_version + report_every_rectangle)
        self._connection.socket.recv(32, socket.MSG_WAITALL)
        self._count()

    def _count(self) -> int:
        self._connection.socket.sendall(struct.pack("=BxH", 43, 1))  # GetInputFocus, whose reply follows the events
        images = 0
        while (packet := self._connection.socket.recv(32, socket.MSG_WAITALL))[0] != 1:
            images += not packet[1] & 0x80  # the bit says that more rectangles of this image follow
        return images

    def finish(self) -> int:
        with contextlib.closing(self._connection.socket):
            return self._count()


class Trial:
    def __init__(self, name: str, options: argparse.Namespace, built: str) -> None:
        self.engine, self.options, self.out = ENGINES[name], options, options.out / name
        places = {"games": GAMES, "built": built, "python": options.python}
        self.places = {key: shlex.quote(str(place)) for key, place in places.items()}
        subprocess.run(self.engine.build.format(**self.places), shell=True, check=True, capture_output=True)

    @contextlib.contextmanager
    def started(self, label: str, clock: str = "virtual", seed: int = 1) -> Iterator[gbscript.Session]:
        command = shlex.split(self.engine.command.format(fps=60 if clock == "virtual" else 0, **self.places))
        window = {"timeout": "60s"} | ({"title": self.engine.title} if self.engine.title else {})
        launch = {"command": command}
        with gbscript.Session(self.out / label, clock=clock, variables={"seed": seed}, report=False) as session:
            session.execute([{"launch": launch}, {"wait_for_window": window}, *self.engine.start])
            yield session

    def frames(self, label: str, seed: int = 1, keys: bool = True) -> tuple[bytes, ...]:
        """Plays, and returns a digest of the frame after each step."""
        digests = []
        with self.started(label, seed=seed) as session:
            for number, step in enumerate(self.engine.play):
                without_key = {"wait": step["hold"]["duration"]} if "hold" in step else step
                session.execute([step if keys else without_key, {"screenshot": f"{number}.png"}])
                digests.append(hashlib.sha256(session.context.desktop.capture().pixels.tobytes()).digest())
        return tuple(digests)

    def repeats(self) -> list[str]:
        runs = []
        for number in range(self.options.runs):
            with busy_cores(len(os.sched_getaffinity(0)) * (number % 2) * self.options.busy):
                runs.append(self.frames(f"run-{number + 1}"))
        identical = max(map(runs.count, runs))
        keys, seed = self.frames("no-keys", keys=False), self.frames("other-seed", seed=2)
        told_apart = ["no" if other in runs else "yes" if identical > 1 else "?" for other in (keys, seed)]
        return [told_apart[0], f"{identical} of {len(runs)}", told_apart[1]]

    def rate(self, session: gbscript.Session, seconds: float) -> tuple[float, float]:
        """Returns frames and seconds of the session's clock, each for a real second."""
        counter, began = FrameCounter(session.context.desktop.address), time.monotonic()
        session.execute([{"wait": f"{seconds}s"}])
        taken = time.monotonic() - began
        return counter.finish() / taken, seconds / taken

    def speed(self) -> list[str]:
        virtual, real = [], []
        for _ in range(self.options.turns):
            with self.started("speed") as session:
                virtual.append(self.rate(session, self.options.seconds))
            if self.engine.uncapped:
                with self.started("uncapped", "real") as session:
                    real.append(self.rate(session, self.options.seconds / virtual[-1][1])[0])
        frames, speed = max(virtual)
        return [f"{speed:.1f}", f"{frames / max(real):.2f} ({frames:.0f} of {max(real):.0f})" if real else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engines", nargs="*", default=list(ENGINES), help=", ".join(ENGINES))
    parser.add_argument("--runs", type=int, default=10, help="0 leaves out all but speed")
    parser.add_argument("--seconds", type=float, default=10, help="game time for which speed is measured")
    parser.add_argument("--turns", type=int, default=TURNS, help="0 leaves out speed")
    parser.add_argument("--busy", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--out", type=Path, default=Path("results/engines"))
    options = parser.parse_args()
    print("| Engine | Takes keys | Identical runs | Another seed differs | Game s a real s | Of uncapped |")
    print("|---" * 6 + "|")
    for name in options.engines:
        with tempfile.TemporaryDirectory() as built:
            try:
                trial = Trial(name, options, built)
                cells = (trial.repeats() if options.runs else [""] * 3) + (trial.speed() if options.turns else [""] * 2)
            except (gbscript.GbscriptError, subprocess.CalledProcessError) as error:
                cells = [f"failed: {str(error).splitlines()[0]}"]
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()

"""Records a game's frames on either clock, however it draws them."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from gbscript.clock import CHECK_EVERY, Clock
from gbscript.game_time.clock import VirtualClock
from gbscript.processes.programs import Programs
from gbscript.x11.connection import Address
from gbscript.x11.damage import ScreenDamage

_LIST_EVERY = 0.5
"""Real seconds between listings of the programs' processes."""


class Frame(NamedTuple):
    at: float
    """The clock's instant at which it reached the screen."""
    processor_seconds: float
    """What all threads of the launched programs have used since the frame before, or since the recording began."""


class _ProcessorTime:
    def __init__(self, programs: Programs) -> None:
        self._programs, self._listed, self._launches = programs, -math.inf, 0
        self._used: dict[int, float] = {}
        self.take()

    def take(self) -> float:
        """Returns the seconds used since the last call."""
        games = [program for program in self._programs.launched if program.limits]
        before, pids = self._used, list(self._used)
        if len(games) != self._launches or time.monotonic() - self._listed > _LIST_EVERY:
            pids = [pid for game in games for pid in game.process.members()]
            self._listed, self._launches = time.monotonic(), len(games)
        self._used = {}
        for pid in pids:
            with contextlib.suppress(OSError):  # it has ended
                self._used[pid] = time.clock_gettime(~pid << 3 | 2)  # the clock of clock_getcpuclockid
        return sum(used - before.get(pid, used) for pid, used in self._used.items())


@contextlib.contextmanager
def recording_frames(address: Address, clock: Clock, programs: Programs) -> Iterator[list[Frame]]:
    """Gives a list that grows by a frame whenever drawing reaches the screen: on game time, once in an instant."""
    frames: list[Frame] = []
    clock.settle()
    with contextlib.closing(ScreenDamage(address)) as drawn:
        drawn.clear()
        used = _ProcessorTime(programs)

        def note_frame() -> None:
            if drawn.is_set():
                frames.append(Frame(clock.now(), used.take()))
                drawn.clear()

        def follow(stop: threading.Event) -> None:
            while not stop.is_set():
                if drawn.wait(CHECK_EVERY):
                    note_frame()

        with clock.each_instant(note_frame) if isinstance(clock, VirtualClock) else clock.alongside(follow):
            yield frames

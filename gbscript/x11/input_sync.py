"""Waiting until a program has read its input and has reacted to it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gbscript.clock import Clock
from gbscript.x11.connection import Address
from gbscript.x11.ping import Pinger
from gbscript.x11.windows import Window, Windows

_RUNNABLE = (b"R", b"D")
_NAP = 0.005
_LONGEST_WAIT = 5.0
"""Seconds that a program may take to answer a ping, and again to come to rest."""
_REACTION_CPU_SECONDS, _RESTLESS_CPU_SECONDS = 0.8, 0.1
"""Processor time after which a program that has not come to rest is taken to have reacted. The shorter time applies
once a program has failed to rest, as many games never do."""


def wait_until(clock: Clock, condition: Callable[[], object], seconds: float) -> bool:
    """Returns whether the condition came true. Naps are counted, so a busy machine stretches the limit."""
    for _ in range(round(seconds / _NAP)):
        if condition():
            return True
        clock.sleep(_NAP)
    return bool(condition())


class ProcessorUse(NamedTuple):
    busy: bool
    """Whether any thread is running, or waiting for a core or the disk."""
    cpu_seconds: float


def processor_use(pid: int) -> ProcessorUse:
    """Returns how a process and its descendants use the processor. A process that cannot be seen counts as idle."""
    busy, ticks, processes = False, 0, [str(pid)]
    for process in processes:
        with contextlib.suppress(OSError):
            for thread in list(Path("/proc", process, "task").iterdir()):
                with contextlib.suppress(OSError):
                    state, *fields = (thread / "stat").read_bytes().rpartition(b")")[2].split()
                    busy |= state in _RUNNABLE
                    ticks += int(fields[10]) + int(fields[11])
                    processes += (thread / "children").read_text().split()
    return ProcessorUse(busy, ticks / os.sysconf("SC_CLK_TCK"))


class ReactionWaiter:
    """Waits for programs that lag behind their input."""

    def __init__(self, address: Address, windows: Windows, clock: Clock) -> None:
        self._address, self._windows, self._clock = address, windows, clock
        self._pinger: Pinger | None = None
        self._restless: int | None = None

    def answers(self, window: Window, seconds: float) -> bool:
        """Returns False if the window takes pings, and neither answers one nor closes in this time."""
        pinger = self._pinger = self._pinger or Pinger(self._address)
        pinger.ask(window.id)
        return wait_until(self._clock, lambda: pinger.answered() or not self._windows.locate(window.id), seconds)

    def wait(self, window: Window) -> bool:
        """Waits for the window's program, and returns False if the program takes pings and has not answered one.

        The answer comes from one thread only, and many programs take no pings, so all the program's threads and
        children must also be at rest.
        """
        if not self.answers(window, _LONGEST_WAIT):
            return False
        if not self._clock.runs_while_we_work:  # one sleep is enough, and counting looks would vary from run to run
            self._clock.sleep(_NAP)
        elif window.pid:
            self._await_rest(window.pid)
        return True

    def _await_rest(self, pid: int) -> None:
        samples = [processor_use(pid)]
        allowed = _RESTLESS_CPU_SECONDS if pid == self._restless else _REACTION_CPU_SECONDS

        def at_rest() -> bool:
            samples.append(processor_use(pid))
            # Work that passes from one thread to another can slip through a single look.
            resting = len(samples) > 2 and not any(sample.busy for sample in samples[-2:])
            return resting or samples[-1].cpu_seconds - samples[0].cpu_seconds >= allowed

        wait_until(self._clock, at_rest, _LONGEST_WAIT)
        self._restless = pid if samples[-1].busy else None

    def close(self) -> None:
        if self._pinger:
            self._pinger.close()

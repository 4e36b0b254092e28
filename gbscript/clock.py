"""The clock through which every step reads and spends time."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

CHECK_EVERY = 0.02
"""Seconds that may pass before a sleeping run notices that it has to stop."""


@dataclass(eq=False)
class Repeating:
    due: float
    interval: float
    work: Callable[[], None]

    def act(self) -> None:
        self.due += self.interval
        self.work()


class Clock:
    """The real, monotonic clock. Another kind of time overrides `now` and `advance`.

    `check` is called throughout every sleep, even one of no length, and raises when the run has to stop.
    """

    virtual = False
    """Whether programs stand still except while this clock sleeps."""
    lead = 0.002
    """Seconds for the dispatcher to hear of an event before the event is due."""

    def __init__(self, check: Callable[[], None] = lambda: None) -> None:
        self.check = check
        self._repeating: list[Repeating] = []
        self._busy = threading.local()
        """Has `now` set in a thread that must not do repeating work."""

    @property
    def real(self) -> Clock:
        """The real clock, with the same check: for waits that must cost a game no time."""
        return self

    @property
    def runs_while_we_work(self) -> bool:
        """Whether programs go on between sleeps. If not, work costs them no time, and a sleep leaves them at rest."""
        return not self.virtual

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float, until: threading.Event | None = None) -> None:
        """Lets `seconds` pass, or fewer if the event `until` is set."""
        end = self.now() + seconds
        self._between_naps()
        while (now := self.now()) < end and not (until and until.is_set()):
            self.advance(min(end, now + CHECK_EVERY), until)
            self._between_naps()

    def _between_naps(self) -> None:
        if self._repeating and not getattr(self._busy, "now", False):
            self._busy.now = True
            try:
                for repeating in [repeating for repeating in self._repeating if repeating.due <= self.now()]:
                    repeating.due = self.now()
                    repeating.act()
            finally:
                self._busy.now = False
        self.check()

    @contextlib.contextmanager
    def every(self, interval: float, work: Callable[[], None]) -> Iterator[None]:
        """Calls `work` during the sleeps in the block, each time that `interval` has passed."""
        self._repeating.append(repeating := Repeating(self.now(), interval, work))
        try:
            yield
        finally:
            self._repeating.remove(repeating)

    def advance(self, instant: float, until: threading.Event | None) -> None:
        """Moves time toward `instant`, with no check. It may stop short."""
        (until.wait if until else time.sleep)(max(0.0, instant - self.now()))

    def settle(self) -> None:
        """Returns when programs have done all that they can do at this instant. Real time has no such point."""

    def describe(self) -> dict[str, object]:
        """Returns the script's `clock` setting that gives this clock."""
        return {"virtual": False}

    @contextlib.contextmanager
    def alongside(self, work: Callable[[threading.Event], None]) -> Iterator[None]:
        """Runs `work` in a thread during the block. It waits only by `sleep`, and returns once its event is set."""
        from concurrent.futures import ThreadPoolExecutor

        stop = threading.Event()
        with ThreadPoolExecutor(1, "gbscript-clock", setattr, (self._busy, "now", True)) as thread:
            result = thread.submit(work, stop)
            try:
                yield
            finally:
                stop.set()
        result.result()

    def age_of(self, file: Path) -> float:
        """Returns the seconds since a file was last written."""
        return time.time() - file.stat().st_mtime

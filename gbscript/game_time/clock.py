"""The session's clock when programs run on game time."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

from gbscript.clock import CHECK_EVERY, Clock, Repeating
from gbscript.game_time.scheduler import Scheduler
from gbscript.game_time.shared_state import MICROSECOND, SECOND
from gbscript.processes.scheduling import on_this_core

DEFAULT_FPS = 60
TICK = MICROSECOND / SECOND
"""The smallest step of game time, in seconds."""
_ORIGIN = 1000.0
"""What `now` gives at first. It is the same in every run, so that sums of times round in the same way."""
_ROUNDING = 1e-9
"""Seconds by which a sum of times may miss the microsecond that was meant."""
_STRIDE = 0.1
"""Seconds of game time between checks. A check costs as much as a light frame."""
_LONG_SLEEP = 2.0
"""Seconds of game time without drawing from which it pays to move all threads to one core."""
_FRAMES_DRAWN = 4
"""Refreshes before the end of `dropping_draws` from which all is drawn again."""
_PACE_SLACK = 0.005
"""Real seconds that a paced clock may make up for after falling behind."""


class Scheduled(Protocol):
    """Work that gbscript does at instants of game time, such as sending input."""

    @property
    def due(self) -> float: ...

    def act(self) -> None: ...


class VirtualClock(Clock):
    """Game time, which passes only in `sleep` and as fast as the programs can follow."""

    virtual = True
    lead = 0.0

    def __init__(
        self, check: Callable[[], None], folder: Path, seed: int, hang_timeout: float, fps: int = DEFAULT_FPS
    ) -> None:
        super().__init__(check)
        self._seed, self._fps = seed, fps
        self.scheduler = Scheduler(folder, seed, fps, hang_timeout, check)
        self.scheduled: list[Scheduled] = []
        self._looks: list[Callable[[], None]] = []
        self.paced: Callable[[], bool] = lambda: False
        """Tells whether something on real time takes part, which game time must not outrun."""
        self._now = _ORIGIN
        self._real_due = 0.0
        self._followers: dict[threading.Thread, _Follower] = {}
        self._moving = threading.RLock()

    @property
    def real(self) -> Clock:
        return Clock(self.check)

    def now(self) -> float:
        return self._now

    def sleep(self, seconds: float, until: threading.Event | None = None) -> None:
        if seconds > 0:
            self.settle()
            seconds = max(seconds, _ROUNDING / 100)  # a remainder that cannot change `now` would be slept for ever
        end = self._now + seconds
        self.check()
        nothing_to_draw = seconds > _LONG_SLEEP and self.drops_draws
        with on_this_core(self.scheduler.threads) if nothing_to_draw else contextlib.nullcontext():
            while self._now < end and not (until and until.is_set()):
                self.advance(min(end, self._now + (CHECK_EVERY if self.paced() else _STRIDE)), until)
                self.check()

    def reset(self, seed: int) -> None:
        """Starts game time again, as in a new session with `seed`. Every launched program must have ended."""
        with self._moving:
            self.scheduler.reset(seed)
            for work in self.scheduled:
                if isinstance(work, Repeating):
                    work.due -= self._now - _ORIGIN
            self._now, self._seed = _ORIGIN, seed

    def settle(self) -> None:
        with contextlib.nullcontext() if threading.current_thread() in self._followers else self._moving:
            self.scheduler.settle()

    def advance(self, instant: float, until: threading.Event | None) -> None:
        """Moves to `instant`, or to the first instant before it at which there may be something to see to."""
        if follower := self._followers.get(threading.current_thread()):
            follower.await_turn(instant)
            return
        with self._moving:
            before, state = self._now, self.scheduler.state
            instant = min([instant, *(work.due for work in self.scheduled)])
            target = math.ceil((max(instant, before) - _ORIGIN - _ROUNDING) / TICK) * MICROSECOND
            try:
                # Only gbscript sets a plain flag, while a program can set another kind, as by drawing.
                watched = (until is not None and type(until) is not threading.Event) or bool(self._looks)
                self.scheduler.advance(target, one_step=watched or self.paced())
            finally:
                self._now = max(before, _ORIGIN + state.now / SECOND, instant if state.now >= target else before)
            while due := [work for work in self.scheduled if work.due <= self._now + _ROUNDING]:
                self._now = max(self._now, due[0].due)
                due[0].act()
                self.scheduler.settle()
            for look in self._looks:
                look()
            if self.paced():
                self._real_due = max(self._real_due, time.monotonic() - _PACE_SLACK) + self._now - before
                time.sleep(max(0.0, self._real_due - time.monotonic()))

    @contextlib.contextmanager
    def dropping_draws(self, until: float) -> Iterator[None]:
        """Has OpenGL leave out the draws of all but the last frames before the instant `until`."""
        state = self.scheduler.state
        state.draws_from = int((until - _ORIGIN - _FRAMES_DRAWN / state.fps) * SECOND)
        try:
            yield
        finally:
            state.draws_from = 0

    @property
    def drops_draws(self) -> bool:
        return bool(self.scheduler.state.now < self.scheduler.state.draws_from)

    @property
    def missed_draws(self) -> bool:
        """Whether a window or a texture lacks draws that were left out, or a program has read pixels that did."""
        return bool(self.scheduler.state.undrawn)

    @contextlib.contextmanager
    def each_instant(self, look: Callable[[], None]) -> Iterator[None]:
        """Calls `look` during the block whenever the programs have done the work of an instant."""
        self._looks.append(look)
        try:
            yield
        finally:
            self._looks.remove(look)

    @contextlib.contextmanager
    def every(self, interval: float, work: Callable[[], None]) -> Iterator[None]:
        """Calls `work` now, and each time that `interval` has passed during the block."""
        self.scheduled.append(repeating := Repeating(self._now, interval, work))
        try:
            repeating.act()
            yield
        finally:
            self.scheduled.remove(repeating)

    @contextlib.contextmanager
    def alongside(self, work: Callable[[threading.Event], None]) -> Iterator[None]:
        follower = _Follower(self._now)

        def take_turns() -> None:
            self._followers[threading.current_thread()] = follower
            try:
                follower.turn.acquire()
                work(follower.stop)
            finally:
                del self._followers[threading.current_thread()]
                follower.end()

        with ThreadPoolExecutor(1, "gbscript-clock") as thread:
            result = thread.submit(take_turns)
            self.scheduled.append(follower)
            try:
                yield
            finally:
                self.scheduled.remove(follower)
                follower.stop.set()
                if follower.due < math.inf:
                    follower.act()
        with contextlib.suppress(_Dismissed):
            result.result()

    def describe(self) -> dict[str, object]:
        hang_timeout = f"{round(self.scheduler.hang_timeout * 1000)}ms"
        settings: dict[str, object] = {"virtual": True, "seed": self._seed, "hang_timeout": hang_timeout}
        return settings | ({} if self._fps == DEFAULT_FPS else {"fps": self._fps})

    def age_of(self, file: Path) -> float:
        """Returns 0, since a file's time stamp tells nothing of game time."""
        return 0.0


class _Dismissed(BaseException):
    """Ends a follower in the middle of a sleep, since no more time will pass for it."""


class _Follower:
    """A thread that sleeps on game time beside the script's thread. Only one of the two runs at a time."""

    def __init__(self, due: float) -> None:
        self.due = due
        self.stop = threading.Event()
        self.turn, self._done = threading.Semaphore(0), threading.Semaphore(0)

    def act(self) -> None:
        self.turn.release()
        self._done.acquire()

    def await_turn(self, instant: float) -> None:
        if not self.stop.is_set():
            self.due = instant
            self._done.release()
            self.turn.acquire()
        if self.stop.is_set():
            raise _Dismissed

    def end(self) -> None:
        self.due = math.inf
        self._done.release()

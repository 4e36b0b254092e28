"""Whether a session has to stop, for a reason other than its game."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator

from gbscript.errors import Interrupted, OutOfTime
from gbscript.language.durations import show_duration
from gbscript.runtime.cancellation import Cancellation


class StopCheck:
    """Raises on an interruption or a timeout. `real_timeout` is the real seconds that the steps may take from now."""

    def __init__(self, cancellation: Cancellation, real_timeout: float | None = None) -> None:
        self.is_cleaning_up = False
        self._cancellation = cancellation
        self._timeout = self._deadline = math.inf
        self._real_timeout = math.inf if real_timeout is None else real_timeout
        self._real_deadline = time.monotonic() + self._real_timeout

    def start_timeout(self, now: float, seconds: float | None, scale: float) -> None:
        self._timeout = math.inf if seconds is None else seconds
        self._deadline = now + self._timeout * scale

    def __call__(self, now: float) -> None:
        if self._cancellation.requested:
            raise Interrupted
        if time.monotonic() > self._real_deadline:
            self._real_deadline = time.monotonic() + self._real_timeout  # cleaning up may take as long again
            raise OutOfTime(f"the real timeout of {show_duration(self._real_timeout)} has passed")
        if now > self._deadline and not self.is_cleaning_up:
            raise OutOfTime(f"the script's timeout of {show_duration(self._timeout)} has passed")

    @contextlib.contextmanager
    def cleaning_up(self) -> Iterator[None]:
        """Keeps the script's timeout, faults and an earlier interruption from stopping the steps in the block."""
        before = self.is_cleaning_up, self._cancellation.requested
        self.is_cleaning_up, self._cancellation.requested = True, False
        try:
            yield
        finally:
            self.is_cleaning_up = before[0]
            self._cancellation.requested |= before[1]

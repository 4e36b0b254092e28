"""A timeline being played: events can be added, and its zero moved, while it runs."""

from __future__ import annotations

import bisect
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gbscript.clock import Clock
from gbscript.errors import StepFailure
from gbscript.timeline.commands import Add, Cancel, MoveZero
from gbscript.timeline.events import INPUTS, RELEASES, Event
from gbscript.timeline.link import DispatcherLink
from gbscript.x11.xtest import Stroke

_INPUTS_IN_A_COMMAND = 64
"""Few enough that reading a command does not make the dispatcher late."""

Encode = Callable[[Sequence[Event]], list[tuple[Stroke, ...]]]


class Outcome(NamedTuple):
    sent: float | None
    """Seconds from `zero` at which the event was sent, or None if it was skipped."""
    zero: float
    """Time zero as it stood then, on the session's clock."""


@dataclass(eq=False)
class Playback:
    """One track of the dispatcher. Nothing plays until `move_zero` is first called. Safe in any thread."""

    link: DispatcherLink
    command: Add
    """The track's number and options, with no cues."""
    encode: Encode
    clock: Clock
    events: list[Event] = field(default_factory=list)
    outcomes: dict[Event, Outcome] = field(default_factory=dict)
    """Of each event whose moment has come."""
    down: list[Event] = field(default_factory=list)
    """The presses that have been sent and not yet released."""
    zeros: list[tuple[float, float]] = field(default_factory=list)
    """When each time zero was set, and that zero."""
    measured: dict[str, Any] = field(default_factory=dict)
    """What the clock measured, for the run record."""
    settled: int = 0
    """How many input events have been sent or skipped."""
    lost_focus: bool = False
    _moments: list[float] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _over: threading.Event = field(default_factory=threading.Event)
    _idle: threading.Event = field(default_factory=threading.Event)
    """Set while no input waits to be sent."""

    def __post_init__(self) -> None:
        self._idle.set()

    @property
    def zero(self) -> float:
        return self.zeros[-1][1]

    def add(self, events: Sequence[Event]) -> None:
        """Queues the events that are input. The others are only kept, for the caller to carry out."""
        with self._lock:
            numbered = [(n, e) for n, e in enumerate(events, len(self.events)) if e.action in INPUTS]
            strokes = self.encode([event for _, event in numbered])
            self.events += events
            for _, event in numbered:
                bisect.insort(self._moments, event.at)
            if numbered and not self._over.is_set():
                self._idle.clear()
        inputs = [(event.at, n, requests) for (n, event), requests in zip(numbered, strokes, strict=True)]
        for start in range(0, len(inputs), _INPUTS_IN_A_COMMAND):
            self.link.command(self.command._replace(inputs=inputs[start : start + _INPUTS_IN_A_COMMAND]))

    def move_zero(self, zero: float) -> None:
        """Puts time zero at this instant of the clock, for every event not yet sent."""
        if not self.zeros and not self._moments:  # the dispatcher has not heard of the track
            self.link.command(self.command)
        self.zeros.append((self.clock.now(), zero))
        self.link.command(MoveZero(self.command.track, zero))

    def cancel(self) -> None:
        """Ends the playback: drops what has not been sent, and lets go of what it holds."""
        try:
            self.link.command(Cancel(self.command.track))
        except StepFailure:
            return
        if self.down or not self._idle.is_set():
            self._over.wait(timeout=2)

    def wait(self, seconds: float) -> bool:
        """Waits at most this long for all input to be sent, and tells whether it has been."""
        self.clock.sleep(seconds, until=self._idle)
        if self.lost_focus:
            raise StepFailure("the window lost the focus or closed, so input was stopped")
        if self.settled < len(self._moments) and not self.link.alive:
            raise self.link.loss()
        return self._idle.is_set()

    def next_due(self, after: float) -> float:
        """Returns the first instant after `after` at which input is to be sent."""
        if not self.zeros or self._idle.is_set():
            return math.inf
        index = bisect.bisect(self._moments, after - self.zero)
        return self.zero + self._moments[index] if index < len(self._moments) else math.inf

    def more_to_press(self, after: float) -> bool:
        """Tells whether anything but releases is due after the instant `after`."""
        return any(self.zero + e.at > after and e.action not in (*RELEASES, "wait") for e in reversed(self.events))

    def settle(self, number: int, sent: float | None, zero: float) -> None:
        with self._lock:
            event = self.events[number]
            self.outcomes[event] = Outcome(None if sent is None else sent - zero, zero)
            if sent is not None and event.action in RELEASES:
                self.down = [down for down in self.down if (down.key, down.button) != (event.key, event.button)]
            elif sent is not None and event.action.endswith("_down"):
                self.down.append(event)
            self.settled += 1
            if self.settled == len(self._moments):
                self._idle.set()

    def end(self, lost_focus: bool) -> None:
        with self._lock:
            self.lost_focus |= lost_focus
            self.down = []
            self._over.set()
            self._idle.set()

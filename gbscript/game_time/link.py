"""Sends input at exact instants of game time, from the script's own thread."""

from __future__ import annotations

import math
from collections.abc import Callable

from gbscript.game_time.clock import TICK, VirtualClock
from gbscript.pads.sink import Pads
from gbscript.timeline.commands import Add, Cancel, Command, Ready, Report
from gbscript.timeline.input_queue import InputQueue
from gbscript.timeline.link import DispatcherLink
from gbscript.x11.connection import Address, server_alive
from gbscript.x11.xtest import RawConnection


class GameTimeLink(DispatcherLink):
    """Keeps the queue of inputs in this process. The dispatcher only lets go of the keys when the run ends or dies.

    An input never shares its instant with a look that came before it: one that is due at once goes a tick later. So
    the instants alone tell the order of inputs and screenshots, and a replay can keep that order.
    """

    longest_yield = 0.0

    def __init__(self, clock: VirtualClock, pads: Pads | None = None) -> None:
        super().__init__(pads)
        self._clock = clock
        self._commanded_at = -math.inf
        self._guarded: set[bytes] = set()
        self._raw: RawConnection | None = None

    def connect(self, address: Address, on_report: Callable[[Report | None], None]) -> None:
        super().connect(address, on_report)
        self.ready = Ready(0.0, realtime=False)
        self._on_report, self._raw = on_report, RawConnection(address)
        self._queue = InputQueue(self._raw, self._clock.now, self.pads)
        self._clock.scheduled.insert(0, self)

    def key_path(self, server: int | None) -> list[int]:
        return []

    @property
    def due(self) -> float:
        return max(self._queue.due, self._commanded_at + TICK)

    @server_alive()
    def act(self) -> None:
        self._queue.send_next()
        self._report(after_input=True)

    @server_alive()
    def command(self, command: Command) -> None:
        if isinstance(command, Add):
            releases = {stroke.release for _, _, strokes in command.inputs for stroke in strokes} - self._guarded
            self._guarded |= releases
            if releases or command.at_exit:
                super().command(Add(0, [], at_exit=b"".join(releases) + command.at_exit))
        releasing = isinstance(command, Cancel) and self._queue.holds(command.track)
        try:
            if releasing:
                self._clock.settle()
                self._clock.advance(self._clock.now() + TICK, None)
        finally:
            self._commanded_at = self._clock.now()
            self._queue.apply(command)
            self._report(after_input=releasing)

    def _report(self, after_input: bool) -> None:
        try:
            if after_input:  # a program may grab the server in answer, and then lets go only when it gets its turn
                self._clock.settle()
        finally:
            self._on_report(self._queue.take_report())

    def close(self) -> None:
        if self._raw:
            self._clock.scheduled.remove(self)
            self._raw.socket.close()
        super().close()

"""The monitor that raises a fault when a program stops reading its events."""

from __future__ import annotations

import math

from gbscript.clock import Clock
from gbscript.errors import Fault
from gbscript.language.durations import show_duration
from gbscript.processes.program import Program
from gbscript.processes.programs import Programs
from gbscript.runtime.display import Display
from gbscript.x11.connection import server_alive
from gbscript.x11.ping import Pinger
from gbscript.x11.unread import oldest_unread_input, peer_pid
from gbscript.x11.windows import Window

_ANSWERS_AT_THE_END = 3
"""The first may be to an old ping, and the second come with the last input. The third shows that it was dealt with."""
_REACTION_SECONDS = 0.2
"""The least time from the last input to the verdict."""
_SHORTEST_NAP, _LONGEST_NAP = 0.002, 0.05


class FreezeMonitor:
    """Watches the current window, or else the topmost."""

    interval = 1.0

    def __init__(self, display: Display, programs: Programs, clock: Clock) -> None:
        self._desktop, self._controls, self._programs, self._clock = display.desktop, display.controls, programs, clock
        self._pinger, self._server = Pinger(self._desktop.address), peer_pid(self._desktop.connection.socket)
        self._waiting: tuple[int, bytes | None] | None = None
        """The window that has something to read, and the input event, if that something is no ping."""
        self._since = 0.0

    def look(self) -> None:
        self._has_caught_up()

    def look_last(self) -> None:
        """Does nothing: `await_reading` comes before the last look of every monitor."""

    def await_reading(self) -> None:
        """Waits until the program has dealt with all input, which a frozen one does not do."""
        began, answers = self._clock.now(), 0
        while self._watched() and (answers := answers + self._has_caught_up()) < _ANSWERS_AT_THE_END:
            self._clock.sleep(min(_LONGEST_NAP, _SHORTEST_NAP + (self._clock.now() - began) / 8))
        if any(program.limits and not program.ended() for program in self._programs.launched):
            self._clock.sleep(max(0.0, self._controls.last_input + _REACTION_SECONDS - self._clock.now()))

    def close(self) -> None:
        self._pinger.close()

    @server_alive()
    def _watched(self) -> tuple[Window, int, Program, float] | None:
        """Returns the window to watch, its process and its program, and how long that may leave events unread."""
        window = self._desktop.current
        if self._programs.launched and not (window and self._desktop.windows.locate(window.id)):
            window = next((other for other in self._desktop.visible() if self._programs.owner(other.pid)), None)
        if window and window.pid and (program := self._programs.owner(window.pid)) and program.limits:
            limit = program.limits.hang_timeout
            return (window, window.pid, program, limit) if limit < math.inf else None
        return None

    @server_alive()
    def _has_caught_up(self) -> bool:
        """Tells whether the program has read what waited for it at the last call, and then gives it a new ping."""
        if (watched := self._watched()) is None:
            self._waiting = None
            return True
        window, pid, program, limit = watched
        if self._waiting != (window.id, None) or self._pinger.answered():
            pinged, before = self._pinger.ask(window.id), self._waiting
            event = None if pinged else oldest_unread_input(pid, self._server)
            self._waiting = (window.id, event) if pinged or event else None
            if event is None or self._waiting != before:
                self._since = self._clock.now()
                return event is None
        if self._clock.now() - self._since < limit:
            return False
        self._programs.kill(program)
        message = f"{program.name} is frozen: it has not read its events for {show_duration(limit)}"
        hint = "if it is only slow, give its `launch` more time: hang_timeout: 2m"
        raise Fault("freeze", f"{program.name} hangs", f"{message}\n{program.output_tail()}", hint)

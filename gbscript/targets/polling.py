"""Waiting for something, no longer than the timeout or the program's life."""

from __future__ import annotations

from collections.abc import Iterator
from threading import Event as Flag
from typing import TYPE_CHECKING

from gbscript.clock import Clock
from gbscript.errors import InvalidInput, StepFailure, WindowGone
from gbscript.geometry import Box
from gbscript.language.durations import show_duration
from gbscript.step_api.context import Context

if TYPE_CHECKING:
    from gbscript.processes.program import Program
    from gbscript.x11.capture import Frame


def program_named(ctx: Context, pid: int | None) -> Program:
    """Returns the program that `of` names, or else the latest."""
    named = (program for program in reversed(ctx.programs.launched) if program.id == pid)
    if program := ctx.programs.latest if pid is None else next(named, None):
        return program
    raise InvalidInput("no program has been launched yet")


def program_on_screen(ctx: Context) -> Program | None:
    """Returns the program whose end would leave nothing to look at."""
    window = ctx.desktop.current
    return ctx.programs.owner(window.pid) if window else expected_program(ctx)


def expected_program(ctx: Context) -> Program | None:
    """Returns the latest program, unless it has ended by design while there are others to wait for."""
    latest = ctx.programs.latest
    if latest is None or latest.exit_accepted:
        return None
    if latest.code == 0 and (not ctx.desktop.private or any(p.code is None for p in ctx.programs.launched)):
        return None
    return latest


class Poll:
    """Paces a waiting step: each iteration is one try. The last try comes after the timeout or the program's end.

    Open watches look between tries. The flag `wake` cuts the pause before the next try short.
    """

    def __init__(
        self,
        ctx: Context,
        timeout: float,
        program: Program | None,
        every: float = 0.02,
        clock: Clock | None = None,
        wake: Flag | None = None,
        least_pause: float = 0.0,
    ) -> None:
        self._wake = wake
        self._least_pause = least_pause
        self._ctx = ctx
        self._clock = clock or ctx.clock
        self._program = program
        self._every = every
        self._timeout = timeout * ctx.timeout_scale
        self._started = self._clock.now()
        self.program_ended = False
        self._closed: str | None = None
        self._tries = 0
        self.last_try = False

    @property
    def elapsed(self) -> float:
        return self._clock.now() - self._started

    @property
    def cut_short(self) -> bool:
        """Whether the program has ended before the time was up."""
        return self.program_ended and self.elapsed < self._timeout

    def __iter__(self) -> Iterator[None]:
        self._clock.settle()
        while True:
            self.program_ended = self._program is not None and self._program.ended()
            self.last_try = self.program_ended or self.elapsed >= self._timeout
            self._tries += 1
            yield
            if self.last_try:
                return
            # What comes soon is seen soon, and a long wait costs little.
            pause = max(self._least_pause, min(self._every, 0.0002 + self.elapsed / 8))
            self._clock.sleep(min(pause, max(0, self._timeout - self.elapsed)), self._wake)
            if self._clock is self._ctx.clock:  # a wait that costs no game time must not run steps that do
                self._ctx.reactions.run_watches()

    def keep_going(self) -> bool:
        """Tells a long try, between its parts, whether to go on. The first try may always finish."""
        self._ctx.sleep(0)
        died = self._program is not None and bool(self._program.code)
        return not died and (self._tries == 1 or self.elapsed < self._timeout)

    def frames(self, region: Box | None = None) -> Iterator[Frame]:
        """Gives a fresh frame for each try at which the window is there."""
        for _ in self:
            try:
                frame = self._ctx.desktop.capture(region, popups=True)
            except WindowGone as gone:
                self._closed = gone.message
            else:
                self._closed = frame.covered
                yield frame

    def failure(self, wanted: str, saw: str | None = None, hint: str | None = None) -> StepFailure:
        lines = [f"waited {show_duration(self._timeout)} for {wanted}", self._closed, saw]
        if not self._timeout:
            lines[0] = f"did not find {wanted}"
        if self.program_ended and self._program:
            lines[0] = f"{self._program.exit_description()} while waiting for {wanted}"
            words = self._program.output_tail()
            lines.append(None if words == saw else words)
        return StepFailure("\n".join(filter(None, lines)), hint)

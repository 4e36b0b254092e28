"""Plays a timeline: the dispatcher sends the input, and the runner takes screenshots and checks the window."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial

from gbscript.errors import StepFailure, WindowGone
from gbscript.language.durations import show_duration
from gbscript.step_api.base import TimeZero
from gbscript.step_api.context import Context
from gbscript.targets.polling import program_on_screen
from gbscript.timeline.events import INPUTS, LONG_PAST, RELEASES, Check, Task
from gbscript.timeline.playback import Outcome, Playback

_TICK = 0.02
_LOOK_EVERY = 0.1
_WINDOW_GRACE = 1.0
"""How long a program may be between closing its window and opening the next."""


class TimelineRunner:
    def __init__(self, ctx: Context, playback: Playback, progress: Callable[[float, float], None]) -> None:
        self._ctx = ctx
        self._playback = playback
        self._progress = progress
        self._program = program_on_screen(ctx)
        self._length = playback.events[-1].at if playback.events else 0.0
        self._looked = self._window_seen = self._ctx.clock.now()

    def play(self, zero: TimeZero) -> None:
        playback = self._playback
        playback.measured = zero.measured
        if not playback.zeros:
            playback.move_zero(zero.instant)
        with self._ctx.clock.alongside(partial(zero.follow, playback)) if zero.follow else contextlib.nullcontext():
            for event in [event for event in playback.events if event.action not in INPUTS]:
                while (remaining := playback.zero + event.at - self._ctx.clock.now()) > 0:
                    self._ctx.sleep(min(remaining, _TICK))
                    playback.wait(0)
                    if remaining > 2 * _TICK:
                        self._check_window()
                late = self._ctx.clock.now() - playback.zero - event.at
                skipped = isinstance(event, Task) and late > LONG_PAST * max(1, self._ctx.timeout_scale)
                playback.outcomes[event] = Outcome(None if skipped else event.at + late, playback.zero)
                if isinstance(event, Task) and not skipped:
                    event.run(self._ctx)
            while not playback.wait(_TICK):
                self._check_window()
        self._check_skipped(zero.max_skipped)

    def _check_skipped(self, most: int) -> None:
        events = [event for event in self._playback.events if isinstance(event, Task) or event.action in INPUTS]
        events = [event for event in events if event.action not in RELEASES]
        skipped = [event for event in events if self._playback.outcomes.get(event, (None,))[0] is None]
        if check := next((event for event in skipped if isinstance(event, Check)), None):
            hint = "on the virtual clock no moment is missed"
            raise StepFailure(
                f"the {check.action} at {show_duration(check.at)} was skipped, as its moment had passed", hint
            )
        if len(skipped) > most:
            what = f"{len(skipped)} of the timeline's {len(events)} presses, moves and screenshots were skipped"
            hint = f"if that is fine, say so: start_clock: {{max_skipped: {len(skipped)}}}"
            raise StepFailure(f"{what}, as their moments had long passed", hint)

    def _check_window(self) -> None:
        now = self._ctx.clock.now()
        if now - self._looked < _LOOK_EVERY:
            return
        self._looked = now
        self._progress(now - self._playback.zero, self._length)
        problem = None
        try:
            self._ctx.desktop.claim_input(patient=False)  # waiting would make the next screenshot late
            self._window_seen = now
        except WindowGone as gone:
            problem = gone.message if now - self._window_seen > _WINDOW_GRACE else None
        program = self._program
        if program and not program.exit_accepted and program.ended():
            problem = f"{program.exit_description()} in mid-timeline\n{program.output_tail()}"
        if problem and self._playback.more_to_press(now):
            raise StepFailure(problem)

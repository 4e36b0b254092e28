"""The frame loop: steps that run on every new frame, the things that it tracks, and the keys that it holds."""

from __future__ import annotations

import contextlib
import importlib
import math
from collections import deque
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from pydantic import ValidationInfo, model_validator

from gbscript.errors import InvalidInput, StepFailure, WindowGone
from gbscript.geometry import Box, WindowImage
from gbscript.language.durations import show_duration
from gbscript.pads.layout import split_name
from gbscript.step_api.arguments import Condition, Duration, Key, Name, Steps
from gbscript.step_api.base import Step
from gbscript.step_api.context import Context
from gbscript.targets.arguments import Target, VisibleTarget, named_targets, prepare_targets
from gbscript.targets.lookout import Lookout
from gbscript.targets.polling import Poll, program_on_screen
from gbscript.targets.wait import (
    Finder,
    Sighting,
    await_first_draw,
    await_target,
    capture_view,
    show_view,
    with_changes,
)
from gbscript.timeline.events import Event
from gbscript.x11.keysyms import parse_chord

if TYPE_CHECKING:
    from gbscript.timeline.playback import Playback

_PATH_POINTS = 600
"""The evidence shows this many of a tracked thing's last places: ten seconds at 60 frames a second."""
_CLOSING_SECONDS = 2.0
"""After the window has closed, the program has this long to end or print what `until` asks for."""


class EachFrame(Step):
    """Runs steps on every new frame. A slow turn skips frames and never queues them; a still picture causes no turn.

    Gives `frames`, the number of turns; `seconds`; and `until`, which says whether `until` ended the loop.
    """

    one_of = ("duration", "until")
    loops = True

    duration: Duration | None = None
    """How long the loop runs, at most."""
    until: Condition | Target | None = None
    """Ends the loop: a condition, which is tested after each turn, or a target."""
    track: dict[Name, VisibleTarget] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Targets to follow. Each name is null, or holds `x`, `y`, `box`, `vx` and `vy` in pixels a second, and `dt`: the
    seconds since the last turn, or 0 if the thing did not show then."""
    steps: Steps | None = None
    """The steps of a turn. `look`, `read_grid` and `read_pixel` share the turn's frame."""
    timeout: Duration | None = None
    """Fails the step if `until` has not held by then. By default there is no limit."""

    @model_validator(mode="after")
    def _one_limit(self) -> EachFrame:
        if self.timeout is not None and (self.until is None or self.duration is not None):
            raise ValueError("timeout goes with until, in place of duration")
        return self

    @classmethod
    def assigned_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        return list(track) if isinstance(track := arguments.get("track"), dict) else ()

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx, arguments.get("until"), *named_targets(arguments.get("track")))
        for module in ("vision.tracking", "x11.damage"):
            importlib.import_module(f"gbscript.{module}")

    def run(self, ctx: Context) -> dict[str, Any]:
        loop, began = _FrameLoop(self, ctx), ctx.clock.now()
        outcome = "failed"
        try:
            held = loop.run()
            outcome = "until held" if held else "until never held" if self.until else ""
        finally:
            seconds = ctx.clock.now() - began
            loop.leave_evidence(seconds, outcome)
        return {"frames": loop.turns, "seconds": round(seconds, 3), "until": held}


class Steer(Step, extra="allow"):
    """Keeps each key down while its condition holds: `steer: {Left: "${ball.x < paddle.x}"}`.

    It stands inside `each_frame`. A key stays as it is until the next `steer` names it, and goes up when the loop ends.
    """

    __pydantic_extra__: dict[str, Condition]

    extra_kinds = Key, Condition
    keeps_frame = True
    only_inside = "each_frame"

    @model_validator(mode="after")
    def _has_keys(self, info: ValidationInfo) -> Steer:
        if not self.__pydantic_extra__:
            raise ValueError("steer needs a key and its condition")
        on_pads = filter(None, (split_name(key) for chord in self.__pydantic_extra__ for key in chord.split("+")))
        for index, _ in on_pads:
            if info.context:
                info.context.devices.require_pad(index)
        return self

    def run(self, ctx: Context) -> None:
        if ctx.reactions.steering is None:
            raise InvalidInput("steer works only inside each_frame")
        wanted: dict[tuple[str, ...], bool] = {}
        for key, condition in self.__pydantic_extra__.items():
            chord = parse_chord(key)
            wanted[chord] = bool(ctx.evaluate(condition)) or wanted.get(chord, False)
        ctx.reactions.steering.set(wanted)


class _HeldKeys:
    """The keys that `steer` holds. They are on one playback, whose end lets go of them however the loop ends."""

    def __init__(self, ctx: Context, playback: Playback) -> None:
        self.down: set[tuple[str, ...]] = set()
        self._ctx, self._playback = ctx, playback
        playback.move_zero(ctx.clock.now())

    def set(self, wanted: Mapping[tuple[str, ...], bool]) -> None:
        changes = {chord: down for chord, down in wanted.items() if down != (chord in self.down)}
        if not changes:
            return
        at = self._ctx.clock.now() - self._playback.zero
        ups = [Event(at, "key_up", key) for chord, down in changes.items() if not down for key in chord[::-1]]
        downs = [Event(at, "key_down", key) for chord, down in changes.items() if down for key in chord]
        self._playback.add(ups + downs)
        self.down ^= changes.keys()
        self._ctx.controls.finish(self._playback)


class _Track:
    """One tracked name."""

    def __init__(self, finder: Finder) -> None:
        from gbscript.vision.tracking import Tracker

        self.finder = finder
        self.box: Box | None = None
        self.path: deque[tuple[int, int]] = deque(maxlen=_PATH_POINTS)
        self.seen = 0
        self._tracker = Tracker()
        self._last_turn = 0.0

    def update(self, view: WindowImage) -> dict[str, Any] | None:
        finds = self.finder.look(view, every=True).finds
        dt, self._last_turn = view.time - self._last_turn if self.box else 0.0, view.time
        if (motion := self._tracker.update(view.time, [find.box for find in finds if find.box])) is None:
            self.box = None
            return None
        find = finds[motion.candidate]
        assert find.box
        self.box, self.seen = find.box, self.seen + 1
        if not self.path or self.path[-1] != find.box.centre:
            self.path.append(find.box.centre)
        return find.fields | {"vx": round(motion.vx, 1), "vy": round(motion.vy, 1), "dt": round(dt, 4)}


class _FrameLoop:
    """One run of an `each_frame`."""

    def __init__(self, step: EachFrame, ctx: Context) -> None:
        self.turns = 0
        self._step, self._ctx = step, ctx
        self._tracks = {name: _Track(target.finder(ctx)) for name, target in step.track.items()}
        self._lookout = Lookout(ctx, step.until.finder(ctx)) if isinstance(step.until, Target) else None
        self._view: WindowImage | None = None
        self._ending: Sighting | None = None
        for name in self._tracks:
            ctx.assign(name, None)

    def run(self) -> bool:
        """Returns whether `until` held."""
        step, ctx, lookout = self._step, self._ctx, self._lookout
        with contextlib.ExitStack() as stack:
            if lookout:
                stack.callback(lookout.close)
            try:
                wait, held = self._turn_until_the_end()
            except WindowGone:
                if lookout is None or lookout.finder.needs_view:
                    raise
                await_target(ctx, lookout.finder, _CLOSING_SECONDS)
                return True
            if lookout and not held:  # the last frames may have come while the lookout rested
                self._ending = lookout.look_now(lambda: self._view or capture_view(ctx))
            if lookout and self._ending:
                lookout.finder.accept(self._ending)
        if held or self._ending:
            return True
        if step.duration is None or wait.program_ended:
            if isinstance(step.until, Condition):
                raise wait.failure(f"{step.until.source} to hold", "\n".join(step.until.values(ctx.names)))
            raise wait.failure(lookout.finder.describe() if lookout else "the loop to end")
        return False

    def _turn_until_the_end(self) -> tuple[Poll, bool]:
        from gbscript.x11.damage import ScreenDamage

        step, ctx = self._step, self._ctx
        await_first_draw(ctx)
        limit = math.inf if step.timeout is None else step.timeout
        if step.duration is not None:
            limit = step.duration / ctx.timeout_scale  # a duration is no timeout, and is not scaled
        with (
            contextlib.closing(ScreenDamage(ctx.desktop.address)) as drawn,
            ctx.controls.playback(never_skip=True) as playback,
            ctx.reactions.frame_loop(_HeldKeys(ctx, playback)),
            contextlib.ExitStack() as afterwards,
        ):
            afterwards.callback(ctx.keep_timeline, playback)
            wait = Poll(ctx, limit, program_on_screen(ctx), wake=drawn)
            interruptions = ctx.reactions.interruptions
            for _ in wait:
                interrupted, interruptions = interruptions != ctx.reactions.interruptions, ctx.reactions.interruptions
                if interrupted or drawn.is_set():
                    drawn.clear()
                    view, changed = with_changes(capture_view(ctx), self._view)
                    if view.covered:
                        raise StepFailure(f"the frame loop cannot see: {view.doubt}")
                    self._view = view
                    if changed or interrupted:  # a watch lets go of the keys, so they have to be set again
                        self._turn(view)
                if self._until_holds():
                    return wait, True
        return wait, False

    def _turn(self, view: WindowImage) -> None:
        ctx = self._ctx
        self.turns += 1
        for name, track in self._tracks.items():
            ctx.assign(name, track.update(view))
        if self._step.steps:
            ctx.reactions.turn_view = view
            with ctx.unrecorded():
                ctx.run_steps(self._step.steps)
            ctx.reactions.turn_view = None

    def _until_holds(self) -> bool:
        if isinstance(self._step.until, Condition):
            return bool(self._ctx.evaluate(self._step.until))
        if self._lookout and (view := self._view):
            self._ending = self._lookout.look_if_due(lambda: view)
        return self._ending is not None

    def leave_evidence(self, seconds: float, outcome: str) -> None:
        """Sums the loop up in a note, and keeps its last frame with each track's path."""
        seen = [f"{name} seen in {track.seen}" for name, track in self._tracks.items()]
        turns = f"{self.turns} frame{'s' * (self.turns != 1)} in {show_duration(round(seconds, 2))}"
        self._ctx.note("; ".join(filter(None, [turns, *seen, outcome])))
        marks = [(track.box, name) for name, track in self._tracks.items() if track.box]
        marks += [(track.finder.region, "region") for track in self._tracks.values() if track.finder.region]
        if self._lookout and self._ending and self._ending.view:
            show_view(self._ctx, self._ending.view, self._lookout.finder.marks(self._ending))
        if self._view:
            paths = [(name, list(track.path)) for name, track in self._tracks.items() if track.path]
            show_view(self._ctx, self._view, marks, paths=paths)

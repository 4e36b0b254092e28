"""Keeps the game's latest frames in memory, and puts them in the record of a run that has failed."""

from __future__ import annotations

import contextlib
import math
from collections import deque
from typing import NamedTuple

from gbscript.errors import GbscriptError
from gbscript.geometry import Image
from gbscript.results.record import Entry
from gbscript.runtime.step_context import StepContext
from gbscript.timeline.events import milliseconds

_MOST_FRAMES, _MOST_PIXELS = 16, 1280 * 720
"""Together they take at most 44 MB."""


class _Frame(NamedTuple):
    at: float
    pixels: Image
    stride: int
    """Of every so many pixels across and down, one was kept."""


class LastSeconds:
    """A monitor. It keeps only frames that differ from the one before, so a freeze does not push out what led to it."""

    interval = 0.25

    def __init__(self, ctx: StepContext) -> None:
        self._ctx = ctx
        self._frames: deque[_Frame] = deque(maxlen=_MOST_FRAMES)
        self._window_shows = False

    def look(self) -> None:
        from gbscript.vision.comparison import changed_rows

        if self._ctx.world.drops_draws:
            return
        display, frame = self._ctx.world.display, None
        with contextlib.suppress(GbscriptError):  # a step will meet the same trouble, and say so
            frame = display.desktop.glance(self._ctx.programs.owner) if display else None
        self._window_shows = frame is not None
        if frame is None:
            return
        stride = math.ceil(math.sqrt(frame.box.w * frame.box.h / _MOST_PIXELS))
        pixels = frame.pixels[::stride, ::stride].copy() if stride > 1 else frame.pixels
        before = self._frames[-1].pixels if self._frames else None
        if before is None or before.shape != pixels.shape or changed_rows(before, pixels).any():
            self._frames.append(_Frame(frame.time, pixels, stride))

    def look_last(self) -> None:
        pass

    def close(self) -> None:
        self._frames.clear()

    def keep_failure(self) -> None:
        """Gives the failed step its evidence. If the game's window has gone, that is its last frame."""
        self.look()
        evidence, display = self._ctx.evidence, self._ctx.world.display
        if not evidence.keep_judged_frames():
            if self._frames and not self._window_shows:
                evidence.keep(self._frames[-1].pixels, "last", at=self._frames[-1].at)
            elif display and (screen := display.overview()) is not None:
                evidence.keep(screen, "aftermath")

    def describe(self, hide_keys: bool) -> Entry:
        """Writes the frames, and returns them with the inputs of their time, as `last_seconds` of run.json."""
        evidence, display = self._ctx.evidence, self._ctx.world.display
        entry: Entry = {"index": None, "name": "last-seconds", "frames": []}
        evidence.entry = entry
        for frame in self._frames:
            evidence.keep(frame.pixels, "recent", at=frame.at)
            entry["frames"][-1]["stride"] = frame.stride
        inputs = []
        for instant, event, released in list(display.controls.recent) if display else ():
            row = event.describe() | {"at_ms": milliseconds(instant - evidence.recorder.began)}
            row |= {"action": event.action.replace("_down", "_up")} if released else {}
            inputs.append(row | ({"key": "***"} if hide_keys and event.key else {}))
        return {"frames": entry["frames"], "inputs": inputs}

"""A playfield's frames, each with the moment it first appeared."""

from __future__ import annotations

import functools
import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from statistics import median

import cv2

from gbscript.clock import Clock
from gbscript.geometry import Box, Image
from gbscript.lanes.playfield import Lane, Playfield
from gbscript.x11.capture import Frame

_POLL, _IDLE_POLL = 0.0015, 0.008
_AHEAD = 0.003
"""How long before the next frame is expected to start looking for it."""
_STILL = 0.07
_INTERVALS_NEEDED = 5


class FrameSampler:
    """A capture says only what was there; two that differ also say when it came.

    So it sleeps until a frame is nearly due, then captures until the picture changes. `capture` takes a region
    of the window, and `self.playfield` is in the pixels of the frames given out.
    """

    def __init__(self, capture: Callable[[Box], Frame], playfield: Playfield, clock: Clock) -> None:
        self.clock = clock
        left = math.floor(min(lane.x - lane.width / 2 for lane in playfield.lanes))
        right = math.ceil(max(lane.x + lane.width / 2 for lane in playfield.lanes))
        line = round(playfield.judge_y)
        top, bottom = (line, playfield.bottom) if playfield.upward else (playfield.top, line)
        self._capture = functools.partial(capture, Box(left, top, right - left, max(1, bottom - top)))
        self._last = self._capture()
        x, y = self._last.offset
        self.playfield = replace(
            playfield,
            lanes=tuple(Lane(lane.x - x, lane.width) for lane in playfield.lanes),
            judge_y=playfield.judge_y - y,
            top=0,
            bottom=self._last.box.h,
        )
        self._appeared: float | None = None
        self._intervals: deque[float] = deque(maxlen=31)
        self._ages: deque[float] = deque(maxlen=101)

    @property
    def frame_interval(self) -> float | None:
        return median(self._intervals) if self._intervals else None

    @property
    def capture_age(self) -> float:
        """How long a frame had typically been on screen when its capture came back."""
        return median(self._ages or [0.0])

    def next(self, pace: float) -> tuple[Image, float]:
        """The next frame that is `pace` seconds or more after the last; the same again if nothing moves."""
        interval = self.frame_interval
        if self._appeared is not None and interval and len(self._intervals) >= _INTERVALS_NEEDED:
            due = self._appeared + math.ceil(pace / interval) * interval
            self.clock.sleep(max(0.0, min(due - _AHEAD - self.clock.now(), _STILL)))
        first = before = self._capture()
        none_missed = _alike(first, self._last)
        previous, self._appeared = self._appeared, None
        while before.time - first.time < (_STILL if none_missed else _STILL / 2):
            self.clock.sleep(_IDLE_POLL if previous is None else _POLL)
            self._last = frame = self._capture()
            if not _alike(frame, before):
                age = min(_taken(frame) - _taken(before), interval or math.inf) / 2
                self._appeared = _taken(frame) - age
                self._ages.append(frame.time - self._appeared)
                if none_missed and previous is not None:
                    self._intervals.append(self._appeared - previous)
                return frame.pixels, self._appeared
            before = frame
        # A frame that was there at the first look is at least that old.
        return before.pixels, before.time if none_missed else first.asked


def _taken(frame: Frame) -> float:
    # A capture that took long most likely waited for its turn first.
    return max((frame.asked + frame.time) / 2, frame.time - 0.001)


def _alike(one: Frame, other: Frame) -> bool:
    return one.pixels.shape == other.pixels.shape and not cv2.norm(one.pixels, other.pixels, cv2.NORM_INF)

"""Measuring a game's frames and memory."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gbscript.processes.program import MEGABYTE
from gbscript.step_api.arguments import Steps
from gbscript.step_api.base import Step
from gbscript.step_api.context import Context

if TYPE_CHECKING:
    from gbscript.game_time.frames import Frame

_WEIGH_EVERY = 0.1
"""Seconds between readings of the game's memory."""
_MOST_PLOTTED = 600

Series = list[tuple[float, float]]
"""Values, each after its instant on the clock."""


class Measure(Step):
    """Runs steps, and measures the launched programs meanwhile. The report plots their frame times and memory.

    Gives `frames`, `fps`, `frame_ms` (`median`, `p99` and `max`) and `memory_mb` (`start`, `end` and `peak`).
    A frame's time is the time since the frame before or, on the virtual clock, the processor time spent on it.
    """

    steps: Steps
    """What happens meanwhile."""

    def run(self, ctx: Context) -> dict[str, Any]:
        from gbscript.game_time.frames import recording_frames

        memory: Series = []

        def weigh() -> None:
            if used := sum(game.memory() for game in ctx.programs.launched if game.limits and not game.ended()):
                memory.append((ctx.clock.now(), round(used / MEGABYTE, 1)))

        with recording_frames(ctx.desktop.address, ctx.clock, ctx.programs) as frames:
            weigh()
            began = ctx.clock.now()
            with ctx.clock.every(_WEIGH_EVERY, weigh):
                ctx.run_steps(self.steps)
            ended = ctx.clock.now()
        weigh()
        spent = [(frame.at, frame.processor_seconds) for frame in frames]
        times = [(at, round(1000 * s, 2)) for at, s in (spent if ctx.clock.virtual else _gaps(frames, began, ended))]
        ctx.plot("processor ms a frame" if ctx.clock.virtual else "ms a frame", _thinned(times, began))
        ctx.plot("MB of memory", _thinned(memory, began))
        ordered, sizes = sorted(ms for _, ms in times), [size for _, size in memory]
        shares = {"median": 0.5, "p99": 0.99, "max": 1.0}
        fps = round(len(frames) / (ended - began), 1) if ended > began else 0
        ctx.note(f"{len(frames)} frames, {fps:g} a second")
        # What was not measured is null, which fails a budget where 0 would pass it.
        return {
            "frames": len(frames),
            "fps": fps,
            "frame_ms": {name: _percentile(ordered, share) for name, share in shares.items()},
            "memory_mb": {"start": sizes[0], "end": sizes[-1], "peak": max(sizes)}
            if sizes
            else dict.fromkeys(("start", "end", "peak")),
        }


def _percentile(ordered: Sequence[float], share: float) -> float | None:
    return ordered[math.ceil(share * len(ordered)) - 1] if ordered else None


def _gaps(frames: Sequence[Frame], began: float, ended: float) -> Series:
    """Returns the seconds between frames. The gaps at both ends are cut short, so they count only as stalls."""
    if not frames:
        return []
    instants = [began, *(frame.at for frame in frames), ended]
    first, *whole, last = [(after, after - before) for before, after in itertools.pairwise(instants)]
    usual = statistics.median(gap for _, gap in whole) if whole else 0
    return [*[first] * (first[1] > usual), *whole, *[last] * (last[1] > usual)]


def _thinned(series: Series, began: float) -> Series:
    """Returns few enough points to plot, with their times from `began`. Of neighbours, the highest is kept."""
    size = math.ceil(len(series) / _MOST_PLOTTED) or 1
    peaks = (max(series[start : start + size], key=lambda point: point[1]) for start in range(0, len(series), size))
    return [(round(max(0, at - began), 3), value) for at, value in peaks]

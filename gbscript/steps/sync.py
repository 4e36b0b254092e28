"""Locking a timeline's clock to the notes on screen."""

from __future__ import annotations

import math

from gbscript.steps.base import Arguments, Clock
from gbscript.steps.context import Context
from gbscript.steps.lanes import Calibration
from gbscript.steps.waits import Wait, program_on_screen


class Note(Arguments, extra="ignore"):
    target_ms: float
    lane: int


class Sync(Arguments):
    lanes: Calibration
    """The result of `calibrate_lanes`."""
    notes: list[Note]
    """Rows with `target_ms` and `lane`."""

    def lock(self, ctx: Context, timeout: float | None, offset: float) -> Clock:
        from gbscript.sight.film import Film
        from gbscript.sight.song_clock import SongClock
        from gbscript.vision.notes.beatmap import Arrival, Beatmap

        area, camera = ctx.desktop.area(), ctx.desktop.camera
        film = Film(lambda box: camera.capture(box.moved(area.x, area.y), area[:2]), self.lanes.playfield(area.h))
        beatmap = Beatmap(Arrival(note.target_ms / 1000, note.lane) for note in self.notes)
        clock = SongClock(film, beatmap, offset - ctx.controls.latency)
        wait = Wait(ctx, math.inf if timeout is None else timeout, program_on_screen(ctx), every=0)
        for _ in wait:
            if (zero := clock.look()) is not None:
                clock.measured["lock_ms"] = round(wait.elapsed * 1000, 1)
                return Clock(zero, clock.measured, clock.follow)
        if clock.last_frame is not None:
            ctx.show(clock.last_frame)
        raise wait.failure("notes that fit the beatmap", clock.doubt())

"""Locking a timeline's clock to the notes on screen."""

from __future__ import annotations

import importlib
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, model_validator

from gbscript.errors import InvalidInput
from gbscript.lanes.steps.calibrate import Calibration
from gbscript.step_api.base import Arguments, TimeZero
from gbscript.step_api.context import Context
from gbscript.steps import real_time
from gbscript.targets.polling import Poll, program_on_screen

if TYPE_CHECKING:
    from gbscript.timeline.playback import Playback


class Note(Arguments, extra="ignore"):
    target_ms: float
    lane: int


class Sync(Arguments):
    lanes: Calibration
    """The result of `calibrate_lanes`."""
    notes: Annotated[list[Note], Field(min_length=1)]
    """Rows with `target_ms` and `lane`."""

    @model_validator(mode="after")
    def _in_the_lanes(self) -> Sync:
        count = len(self.lanes.lanes)
        for note in self.notes:
            if not 0 <= note.lane < count:
                where = f"the note at {note.target_ms:g} ms is in lane {note.lane}"
                raise InvalidInput(f"{where}, but the lanes are 0 to {count - 1}")
        return self

    def lock(self, ctx: Context, timeout: float | None, offset: float) -> TimeZero:
        from gbscript.lanes.notes.beatmap import Arrival, Beatmap
        from gbscript.lanes.steps.song_clock import SongClock

        beatmap = Beatmap(Arrival(note.target_ms / 1000, note.lane) for note in self.notes)
        clock = SongClock(self.lanes.sampler(ctx), beatmap, offset - ctx.controls.latency, ctx.warn)
        wait = Poll(ctx, math.inf if timeout is None else timeout, program_on_screen(ctx), every=0)
        for _ in wait:
            if (zero := clock.look()) is not None:
                clock.measured["lock_ms"] = round(wait.elapsed * 1000, 1)
                return TimeZero(zero, clock.measured, clock.follow)
        if clock.last_frame is not None:
            ctx.show(clock.last_frame)
        raise wait.failure("notes that fit the beatmap", clock.doubt())


class StartClock(real_time.StartClock):
    """Fixes time zero for the timeline that follows it. With no arguments, that is now.

    Gives `zero`, on the session's clock, `input_latency_ms`, and what `sync` measured.
    """

    exclusive = (("log", "sync"),)

    sync: Sync | None = None
    """Time zero is inferred from the notes moving toward the judgment line, and then kept in step."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        if "sync" in arguments:
            importlib.import_module("gbscript.lanes.steps.song_clock")

    def find_zero(self, ctx: Context, key: Playback | None, lead: float) -> TimeZero:
        if self.sync is None:
            return super().find_zero(ctx, key, lead)
        # After a start key the lead-in may be any length.
        timeout = self.timeout if not key or "timeout" in self.model_fields_set else None
        return self.sync.lock(ctx, timeout, self.offset)

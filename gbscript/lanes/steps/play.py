"""Playing a lane game by sight."""

from __future__ import annotations

import importlib
import math
from collections.abc import Mapping
from time import process_time
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from gbscript.errors import InvalidInput, WindowGone
from gbscript.lanes.steps.calibrate import Calibration
from gbscript.language.durations import show_duration
from gbscript.step_api.arguments import Duration, Key, Offset
from gbscript.step_api.base import Step
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll, program_on_screen

_CHECK_EVERY = 0.2


class PlayLanes(Step):
    """Plays a lane game with no beatmap: it tracks the notes, and presses each lane's key as they reach the line.

    Hold notes are held. Gives `presses`, `frames` (looked at), `speed_px_s` and `core_share`: the processor time
    that this took, over its duration.
    """

    lanes: Calibration
    """The result of `calibrate_lanes`."""
    keys: list[Key]
    """One for each lane, from the left."""
    until: Annotated[Literal["exit"] | Duration, Field(union_mode="left_to_right")] = "exit"
    """How long to play. It also ends when the window closes."""
    offset: Offset = 0.0
    """Added to each press, for a game that judges later or sooner than it shows. It may be negative."""
    holds: bool | None = None
    """Whether a long shape is a hold (`true`) or notes that overlap (`false`). By default its looks decide."""
    timeout: Duration | None = None
    """The step fails if it is still playing after this long."""

    @model_validator(mode="after")
    def _a_key_for_each_lane(self) -> PlayLanes:
        if len(self.keys) != len(self.lanes.lanes):
            raise InvalidInput(f"there are {len(self.keys)} keys for {len(self.lanes.lanes)} lanes")
        return self

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        importlib.import_module("gbscript.lanes.steps.lane_player")

    def run(self, ctx: Context) -> dict[str, Any]:
        from gbscript.lanes.steps.lane_player import LanePlayer

        program = program_on_screen(ctx)
        wait = Poll(ctx, math.inf if self.timeout is None else self.timeout, program, every=0)
        length = math.inf if self.until == "exit" else self.until
        worked, checked = process_time(), 0.0
        with ctx.timeline() as playback:
            shift = self.offset - ctx.controls.latency
            player = LanePlayer(self.lanes.sampler(ctx), playback, self.keys, shift, self.holds)
            for _ in wait:
                if wait.elapsed >= length or (program and program.ended()):
                    break
                if playback.lost_focus or wait.elapsed - checked >= _CHECK_EVERY:
                    checked = wait.elapsed
                    try:
                        ctx.desktop.claim_input()
                    except WindowGone:
                        if program:
                            program.ends_soon()
                        break
                playback.wait(0)
                player.look()
            else:
                ctx.show(ctx.desktop.capture().pixels)
                raise wait.failure("the game to exit" if self.until == "exit" else f"{show_duration(length)} of play")
        if not player.measured["presses"]:
            ctx.warn("play_lanes saw no note reach the line")
        player.measured["core_share"] = round((process_time() - worked) / wait.elapsed, 3)
        return player.measured

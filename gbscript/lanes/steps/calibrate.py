"""Finding a lane game's lanes."""

from __future__ import annotations

import importlib
import itertools
import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from gbscript.errors import StepFailure
from gbscript.geometry import Box, Image
from gbscript.lanes.playfield import FEWEST_LANES, MOST_LANES, Lane, Playfield
from gbscript.step_api.arguments import OutputPath, Region
from gbscript.step_api.base import Arguments, Waiting
from gbscript.step_api.context import Context
from gbscript.step_api.suggesting import SuggestingStep, Suggestion
from gbscript.targets.polling import Poll, program_on_screen

if TYPE_CHECKING:
    from gbscript.lanes.steps.frame_sampler import FrameSampler

_FRAME_GAP = 0.03
_LEAST_WAIT = 0.5
"""An answer takes two frames, which even `timeout: 0s` must allow."""
_PATIENT_WAIT = 2.0
"""A shorter timeout leaves no time to watch a crowded picture for long, so two frames that agree are enough."""


class CalibratedLane(Arguments, extra="ignore"):
    idx: int
    x_px: float
    width_px: float | None = None


class Calibration(Arguments, extra="ignore"):
    """Lanes in screen pixels, with where the window was when they were found."""

    window_x: int
    window_y: int
    lanes: Annotated[list[CalibratedLane], Field(min_length=1)]
    judge_line_y_px: float
    top_px: int | None = None
    bottom_px: int | None = None
    upward: bool = False

    def playfield(self, height: int) -> Playfield:
        """The lanes in the pixels of a window this high, wherever it is now."""
        centres = [lane.x_px for lane in self.lanes]
        pitch = min((b - a for a, b in itertools.pairwise(centres)), default=40)
        return Playfield(
            tuple(Lane(lane.x_px - self.window_x, lane.width_px or pitch) for lane in self.lanes),
            self.judge_line_y_px - self.window_y,
            0 if self.top_px is None else self.top_px - self.window_y,
            height if self.bottom_px is None else self.bottom_px - self.window_y,
            self.upward,
        )

    def sampler(self, ctx: Context) -> FrameSampler:
        """The live frames of these lanes in the current window."""
        from gbscript.lanes.steps.frame_sampler import FrameSampler

        area, grabber = ctx.desktop.area(), ctx.desktop.grabber
        playfield = self.playfield(area.h)
        if not (0 <= playfield.judge_y < area.h and all(0 <= lane.x < area.w for lane in playfield.lanes)):
            raise StepFailure(f"the calibrated lanes do not fit the {area.w}x{area.h} window", "calibrate them again")
        return FrameSampler(lambda box: grabber.capture(box.moved(area.x, area.y), area[:2]), playfield, ctx.clock)


class CalibrateLanes(Waiting, SuggestingStep):
    """Finds the lanes and the judgment line in the live picture. If it does not become sure, it fails.

    Gives `window_x`, `window_y`, `lanes` (each with `idx`, its centre `x_px` and `width_px`), `judge_line_y_px`,
    `top_px`, `bottom_px` and `upward`, in screen pixels.
    """

    count: Annotated[int, Field(ge=FEWEST_LANES, le=MOST_LANES)] | None = None
    """How many lanes there are, from 2 to 10."""
    region: Region | None = None
    """Where to look; by default the whole window."""
    save: OutputPath | None = None
    """A JSON file for the result."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        importlib.import_module("gbscript.lanes.calibration")

    @classmethod
    def suggest(cls, frames: Sequence[Image], offset: tuple[int, int]) -> Suggestion | None:
        from gbscript.lanes.calibration import NotSure, find_playfield

        try:
            *lanes, line = (box.moved(*offset) for box, _ in marks_of(find_playfield(frames)))
        except NotSure:
            return None
        what = f"x = {', '.join(str(lane.centre[0]) for lane in lanes)}; judgment line at y = {line.y}"
        box = Box(line.x, lanes[0].y, line.w, lanes[0].h)
        return Suggestion("lanes", what, box, (*lanes, line), {"count": len(lanes), "as": "lanes"})

    def run(self, ctx: Context) -> dict[str, Any]:
        from gbscript.lanes.calibration import LaneFinder, NotSure

        wait = Poll(ctx, max(self.timeout, _LEAST_WAIT), program_on_screen(ctx))
        calibration = LaneFinder(self.count, patient=self.timeout >= _PATIENT_WAIT)
        doubt, last = None, None
        for frame in wait.frames(self.region):
            if last and frame.time - last.time < _FRAME_GAP:
                continue
            last = frame
            try:
                playfield = calibration.offer(frame.pixels)
            except NotSure as refusal:
                doubt = refusal.message
                continue
            ctx.show(frame.pixels, marks_of(playfield))
            result = _on_screen(playfield, frame.box, frame.offset)
            if self.save:
                with ctx.output(self.save) as path:
                    path.write_text(json.dumps(result, indent=2) + "\n")
            return result
        if last:
            ctx.show(last.pixels)
        raise wait.failure(f"{self.count or 'the'} lanes and a judgment line", doubt)


def _on_screen(playfield: Playfield, box: Box, offset: tuple[int, int]) -> dict[str, Any]:
    lanes = [
        {"idx": index, "x_px": round(box.x + lane.x), "width_px": round(lane.width)}
        for index, lane in enumerate(playfield.lanes)
    ]
    return {
        "window_x": box.x - offset[0],
        "window_y": box.y - offset[1],
        "lanes": lanes,
        "judge_line_y_px": round(box.y + playfield.judge_y, 2),
        "top_px": box.y + playfield.top,
        "bottom_px": box.y + playfield.bottom,
        "upward": playfield.upward,
    }


def marks_of(playfield: Playfield) -> list[tuple[Box, str]]:
    height = playfield.bottom - playfield.top
    boxes = [Box(round(lane.x - lane.width / 2), playfield.top, round(lane.width), height) for lane in playfield.lanes]
    line = Box(boxes[0].x, round(playfield.judge_y), boxes[-1].x + boxes[-1].w - boxes[0].x, 1)
    return [*((box, f"lane {index}") for index, box in enumerate(boxes)), (line, "judgment line")]

"""The steps that find or read one thing in the window, and those that keep its picture."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from gbscript.geometry import Box
from gbscript.step_api.arguments import Colour, Duration, InputPath, OutputPath, Point, Region
from gbscript.step_api.base import Step, Timeable, Waiting
from gbscript.step_api.context import Context
from gbscript.targets.arguments import Scale, Share, Tolerance, prepare_targets
from gbscript.targets.picture_finders import PictureFinder, PixelFinder, colour_at, pixel_marks
from gbscript.targets.polling import Poll, program_on_screen
from gbscript.targets.stillness import await_stillness
from gbscript.targets.wait import await_first_draw, await_target, current_view, show_view, uncovered_part
from gbscript.timeline.events import Event, Task


class ImageFind(Waiting):
    """Waits for a picture to show, in its colours. Its transparent pixels match anything.

    Gives `score`, the centre `x` and `y`, `box` and, if `scale` was given, the `scale` at which the picture shows.
    """

    path: InputPath
    """The picture."""
    region: Region | None = None
    """Where to look; by default the whole window."""
    threshold: Share = 0.9
    """The least score that counts, where 1 is a perfect match."""
    scale: Scale | None = None
    """The picture's size as a multiple of its file's, as in `1.5`, or a range of sizes, as in `[0.5, 2]`."""
    save: OutputPath | None = None
    """Keeps the very frame in which the picture was found."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx)

    def run(self, ctx: Context) -> dict[str, Any]:
        finder = PictureFinder(ctx, self.path, self.threshold, self.scale).in_window(self.region)
        return await_target(ctx, finder, self.timeout, self.save)


class WaitForPixel(Waiting):
    """Waits for a pixel to have a colour."""

    point: Point
    """The pixel."""
    color: Colour
    """`"#ff8800"` or `[255, 136, 0]`."""
    tolerance: Tolerance = 8
    """By how much red, green and blue may each differ."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx)

    def run(self, ctx: Context) -> None:
        await_target(ctx, PixelFinder(ctx, self.point, self.color, self.tolerance), self.timeout)


class ReadPixel(Step):
    """Reads the colour of one pixel.

    Gives the colour as text, such as `"#ff8800"`.
    """

    keeps_frame = True

    point: Point
    """The pixel."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx)

    def run(self, ctx: Context) -> str:
        view = current_view(ctx)
        colour = colour_at(view, self.point)
        uncovered_part(view, Box(*self.point, 1, 1))
        show_view(ctx, view, pixel_marks(self.point, colour))
        return colour


class WaitUntilStill(Waiting):
    """Waits until the picture has stopped changing."""

    duration: Duration = 0.3
    """How long the picture must stay the same."""
    region: Region | None = None
    """Where to look; by default the whole window."""
    tolerance: Share = 0.0
    """The share of pixels that may change all the same."""

    def run(self, ctx: Context) -> None:
        wait = Poll(ctx, self.timeout, program_on_screen(ctx))
        await_stillness(ctx, wait, wait.frames(self.region), self.duration, tolerance=self.tolerance)


class Screenshot(Timeable):
    """Saves the window as a PNG. The encoding happens in the background, and delays nothing."""

    path: OutputPath
    """The file."""
    region: Region | None = None
    """The part to save."""
    screen: bool = False
    """The whole screen instead of the window."""
    compression: Annotated[int, Field(ge=0, le=9)] = 3
    """From 0 (none) to 9 (smallest and slowest)."""

    def events(self) -> list[Event]:
        return [Task(0, "screenshot", run=self._take, details=self.details())]

    def details(self) -> dict[str, Any]:
        """Returns the arguments that decide what is saved, and where."""
        chosen = {"path": str(self.path), "region": self.region and list(self.region), "screen": self.screen}
        return {name: value for name, value in chosen.items() if value}

    def run(self, ctx: Context) -> None:
        await_first_draw(ctx)
        self._take(ctx)

    def _take(self, ctx: Context) -> None:
        ctx.save_image(ctx.desktop.capture(self.region, screen=self.screen).pixels, self.path, self.compression)

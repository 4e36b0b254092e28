"""Comparing the window with a baseline picture."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from gbscript.errors import InvalidInput, StepFailure, WindowGone
from gbscript.geometry import Image, WindowImage
from gbscript.language.diagnostics import shown_path
from gbscript.language.values import number_or_text
from gbscript.step_api.arguments import ExpectedPath, Region
from gbscript.step_api.base import Waiting
from gbscript.step_api.context import Context
from gbscript.targets.arguments import prepare_targets
from gbscript.targets.polling import Poll, program_on_screen
from gbscript.targets.wait import capture_view, part_of, show_view, view_of_file

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

BASELINES_USED = "GBSCRIPT_BASELINES_USED"
"""The environment variable that names a file in which the runs of one command list the baselines they update."""
_STILL_SECONDS = 0.5
"""A picture must stay the same for this long to become a baseline or a candidate for one."""
_MOST_BOXES = 12
_COMPRESSION = 6
_UPDATE_HINT = "if the window is right, run the script again with --update-baselines"


def _regions(value: Any) -> Any:
    """Lets one region stand for a list of one."""
    if isinstance(value, list) and value and all(isinstance(item, str | int | float) for item in value):
        return [[number_or_text(str(item)) for item in value]]
    return [value] if isinstance(value, dict) else value


class AssertScreen(Waiting):
    """Waits until the window matches a baseline picture. A failure keeps the expected, actual and difference pictures.

    A missing baseline fails, and leaves a candidate in the results folder. `--update-baselines` writes baselines.
    """

    path: ExpectedPath
    """The baseline, a PNG file found from the script's folder."""
    region: Region | None = None
    """The part of the window that the baseline shows; by default all of it."""
    mask: Annotated[list[Region], BeforeValidator(_regions, json_schema_input_type=list[Region] | Region)] = []  # noqa: RUF012
    """Regions of the window that are not compared, such as a clock."""
    tolerance: Annotated[float, Field(ge=0, lt=255)] = 0
    """From 1 up, by how much red, green and blue may each differ. Below 1, the share of pixels that may differ."""

    @field_validator("path")
    @classmethod
    def _is_png(cls, path: Path) -> Path:
        if path.suffix.lower() != ".png":
            raise ValueError(f"a baseline is a .png file, not {path.name}")
        return path

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx)

    def run(self, ctx: Context) -> None:
        path = Path(os.path.abspath(ctx.script_dir / self.path))
        expected = self._expected(ctx, path)
        wait = Poll(ctx, self.timeout, program_on_screen(ctx))
        actual, since, closed = None, 0.0, None
        for _ in wait:
            try:
                view, closed = part_of(capture_view(ctx), self.region), None
            except WindowGone as gone:
                closed = gone.message
                continue
            if view.covered:
                closed = view.doubt
                continue
            if expected is not None and self._matches(expected, view):
                if ctx.update_baselines:
                    self._update(ctx, path, view)
                return show_view(ctx, view, [(mask, "mask") for mask in self.mask])
            if actual is None or view.doubt or not self._matches(actual.pixels, view):
                actual, since = view, view.time
            elif expected is None and view.time - since >= _STILL_SECONDS:
                break
        if actual is None or closed:
            raise wait.failure(f"the window to match {path.name}", closed)
        if ctx.update_baselines:
            ctx.show(actual.pixels, role="actual")
            if ctx.clock.now() - since >= _STILL_SECONDS:
                return self._update(ctx, path, actual)
            reason = actual.doubt or "the picture was not still for half a second"
            raise StepFailure(f"{path.name} was not written: {reason}", "`mask` what moves, or raise the `timeout`")
        if expected is None:
            candidate = Path("candidates", *(part for part in self.path.parts[-2:] if part not in ("/", "..")))
            ctx.show(actual.pixels, save=candidate, role="actual")
            message = f"there is no baseline {shown_path(path)}\nthe candidate is {shown_path(ctx.out / candidate)}"
            raise StepFailure(message, _UPDATE_HINT)
        saw = self._show_difference(ctx, expected, actual)
        raise wait.failure(f"the window to match {path.name}", saw, _UPDATE_HINT)

    def _expected(self, ctx: Context, path: Path) -> Image | None:
        try:
            return view_of_file(path).pixels if path.exists() else None
        except InvalidInput:
            if ctx.update_baselines:  # a damaged baseline is replaced
                return None
            raise

    def _compared(self, view: WindowImage) -> NDArray[np.bool_]:
        from gbscript.vision.comparison import outside

        compared = outside([mask.moved(-view.box.x, -view.box.y) for mask in self.mask], view.box.w, view.box.h)
        if not compared.any():
            raise InvalidInput("the masks cover the whole picture, so nothing would be compared")
        return compared

    def _different(self, expected: Image, view: WindowImage) -> NDArray[np.bool_]:
        from gbscript.vision.comparison import differing

        return differing(expected, view.pixels, int(self.tolerance)) & self._compared(view)

    def _matches(self, expected: Image, view: WindowImage) -> bool:
        if expected.shape != view.pixels.shape:
            return False
        allowed = self.tolerance * self._compared(view).sum() if 0 < self.tolerance < 1 else 0
        return bool(self._different(expected, view).sum() <= allowed)

    def _show_difference(self, ctx: Context, expected: Image, actual: WindowImage) -> str:
        """Keeps the three pictures, and returns the difference in words."""
        from gbscript.vision.comparison import difference_boxes, difference_picture, overlaid

        sizes = [f"{pixels.shape[1]}x{pixels.shape[0]}" for pixels in (expected, actual.pixels)]
        different, compared = self._different(overlaid(expected, actual.pixels), actual), self._compared(actual)
        boxes = difference_boxes(different, _MOST_BOXES)
        ctx.show(expected, role="expected")
        ctx.show(actual.pixels, [(box, "differs") for box in boxes], role="actual")
        ctx.show(difference_picture(actual.pixels, different, compared), role="difference")
        if sizes[0] != sizes[1]:
            return f"the baseline is {sizes[0]}, and the {'region' if self.region else 'window'} is {sizes[1]}"
        places = ", ".join(str(list(box.moved(*actual.offset))) for box in boxes[:3]) + ", ..." * (len(boxes) > 3)
        return f"{different.sum()} of {compared.sum()} pixels differ, in {places}"

    def _update(self, ctx: Context, path: Path, actual: WindowImage) -> None:
        """Makes the baseline match the picture, unless a step of this run or its suite needs the baseline as it is."""
        from gbscript.vision.png import encode_png

        with open(os.environ.get(BASELINES_USED) or ctx.tmp / ".baselines", "a+b") as used:
            fcntl.flock(used, fcntl.LOCK_EX)
            used.seek(0)
            name, earlier = bytes(path.resolve()), used.read().split(b"\0")
            used.write(name + b"\0")
            if (expected := self._expected(ctx, path)) is not None and self._matches(expected, actual):
                return
            if name in earlier:
                message = f"{shown_path(path)} was not written: another assert_screen needs a different picture there"
                raise StepFailure(message, "give each picture a path of its own")
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
            try:
                partial.write_bytes(encode_png(actual.pixels, _COMPRESSION))
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        ctx.say(f"wrote the baseline {shown_path(path)}")
        ctx.note(f"wrote the baseline {path.name}, and compared nothing")

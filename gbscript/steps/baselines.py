"""Comparing the window with a baseline picture."""

from __future__ import annotations

import fcntl
import os
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, field_validator
from pydantic_core import to_jsonable_python

from gbscript.errors import InvalidInput, StepFailure, WindowGone
from gbscript.geometry import Image, WindowImage
from gbscript.language.diagnostics import shown_path
from gbscript.language.durations import show_duration
from gbscript.language.values import number_or_text
from gbscript.step_api.arguments import ExpectedPath, Region
from gbscript.step_api.base import Timeable, Waiting
from gbscript.step_api.context import Context
from gbscript.targets.arguments import prepare_targets
from gbscript.targets.polling import Poll, program_on_screen
from gbscript.targets.wait import capture_view, part_of, show_view, uncovered_part, view_of_file
from gbscript.timeline.events import Check, Event

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

BASELINES_USED = "GBSCRIPT_BASELINES_USED"
"""The environment variable that names a file in which the runs of one command list the baselines they update."""
_STILL_SECONDS = 0.5
"""A picture must stay the same for this long to become a baseline or a candidate for one."""
_LOOK_SECONDS = 0.02
"""The longest time from one look to the next, by which a change may be seen late."""
_MOST_BOXES = 12
_COMPRESSION = 6
_UPDATE_HINT = "if the window is right, run the script again with --update-baselines"
_AT_HINT = "the picture moves, so name an instant with `at`, as in {at: 1s, path: ...}; or `mask` what moves"


def _regions(value: Any) -> Any:
    """Lets one region stand for a list of one."""
    if isinstance(value, list) and value and all(isinstance(item, str | int | float) for item in value):
        return [[number_or_text(str(item)) for item in value]]
    return [value] if isinstance(value, dict) else value


class _Motion:
    """The last instants at which a new picture showed, counting the first look."""

    def __init__(self) -> None:
        self.changes: deque[float] = deque(maxlen=3)

    def goes_on(self, now: float) -> bool:
        """Tells whether the picture has changed twice, and has not since rested for twice as long as between them."""
        if len(self.changes) < 3:
            return False
        _, before, last = self.changes
        return last - before < _STILL_SECONDS and now - last < min(2 * (last - before) + _LOOK_SECONDS, _STILL_SECONDS)


class AssertScreen(Timeable, Waiting):
    """Waits until the window matches a baseline picture. A failure keeps the expected, actual and difference pictures.

    With `at`, it compares the frame of that instant and does not wait, which is how to check a picture that moves.
    A missing baseline fails, and leaves a candidate in the results folder. `--update-baselines` writes baselines.
    """

    exclusive = (("at", "timeout"),)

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

    def must_look(self) -> bool:
        return True

    def aim(self, ctx: Context) -> None:
        """Places a missing baseline beside the script, which may be an included one."""
        self.path = Path(os.path.abspath(ctx.script_dir / self.path))

    def events(self) -> list[Event]:
        given = {"path": str(self.path), "region": self.region, "mask": self.mask, "tolerance": self.tolerance}
        details = {name: to_jsonable_python(value) for name, value in given.items() if value}
        return [Check(0, "assert_screen", run=self._compare_once, details=details)]

    def _compare_once(self, ctx: Context) -> None:
        view = uncovered_part(capture_view(ctx), self.region)
        expected = self._expected(ctx, self.path)
        if expected is not None and self._matches(expected, view):
            return self._accept(ctx, self.path, view)
        if ctx.update_baselines:
            ctx.show(view.pixels, role="actual")
            if view.doubt:
                raise StepFailure(f"{self.path.name} was not written: {view.doubt}", "give it a later `at`")
            return self._update(ctx, self.path, view)
        if expected is None:
            raise self._missing(ctx, self.path, view, _UPDATE_HINT)
        saw = self._show_difference(ctx, expected, view)
        message = f"at {show_duration(self.at or 0)} the window does not match {self.path.name}\n{saw}"
        raise StepFailure(message, _UPDATE_HINT)

    def run(self, ctx: Context) -> None:
        path = Path(os.path.abspath(ctx.script_dir / self.path))
        expected = self._expected(ctx, path)
        wait = Poll(ctx, self.timeout, program_on_screen(ctx), every=_LOOK_SECONDS)
        actual, motion, closed = None, _Motion(), None
        for _ in wait:
            try:
                view, closed = part_of(capture_view(ctx), self.region), None
            except WindowGone as gone:
                closed = gone.message
                continue
            if view.covered:
                closed = view.doubt
                continue
            if actual is None or view.doubt or not self._matches(actual.pixels, view):
                actual = view
                if not view.doubt:
                    motion.changes.append(view.time)
            if expected is not None and self._matches(expected, view):
                # Game time runs for as long as this step waits, so a game that is behind would catch up.
                if not (ctx.clock.virtual and motion.goes_on(view.time)):
                    return self._accept(ctx, path, view)
            elif expected is None and view.time - actual.time >= _STILL_SECONDS:
                break
        if actual is None or closed:
            raise wait.failure(f"the window to match {path.name}", closed)
        needs_at = ctx.clock.virtual and not actual.doubt and motion.goes_on(ctx.clock.now())
        hint = _AT_HINT if needs_at else _UPDATE_HINT
        if ctx.update_baselines:
            ctx.show(actual.pixels, role="actual")
            if ctx.clock.now() - actual.time >= _STILL_SECONDS:
                return self._update(ctx, path, actual)
            reason = actual.doubt or "the picture was not still for half a second"
            hint = _AT_HINT if needs_at else "`mask` what moves, or raise the `timeout`"
            raise StepFailure(f"{path.name} was not written: {reason}", hint)
        if expected is None:
            raise self._missing(ctx, path, actual, hint)
        raise wait.failure(f"the window to match {path.name}", self._show_difference(ctx, expected, actual), hint)

    def _accept(self, ctx: Context, path: Path, view: WindowImage) -> None:
        if ctx.update_baselines:
            self._update(ctx, path, view)
        show_view(ctx, view, [(mask, "mask") for mask in self.mask])

    def _missing(self, ctx: Context, path: Path, actual: WindowImage, hint: str) -> StepFailure:
        """Keeps the picture as a candidate, and returns the failure for a baseline that is not there."""
        candidate = Path("candidates", *(part for part in self.path.parts[-2:] if part not in ("/", "..")))
        ctx.show(actual.pixels, save=candidate, role="actual")
        message = f"there is no baseline {shown_path(path)}\nthe candidate is {shown_path(ctx.out / candidate)}"
        return StepFailure(message, hint)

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

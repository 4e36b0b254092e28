"""The finder of what has changed in the window since the last input."""

from __future__ import annotations

from collections.abc import Callable

from gbscript.errors import InvalidInput
from gbscript.geometry import Box, WindowImage
from gbscript.step_api.context import Context
from gbscript.targets.screen_finder import ScreenFinder
from gbscript.targets.wait import Find, Sighting


class ChangeFinder(ScreenFinder):
    """Finds the box around all the pixels that differ from those before the last input that preceded the step."""

    wanted = "a change since the last input"
    may_be_misread = False

    def __init__(self, ctx: Context, min_area: int) -> None:
        super().__init__(ctx)
        if (frame := ctx.desktop.frame_before_input) is None:
            raise InvalidInput("`changed` has nothing to compare with", "send some input to the current window first")
        self._before = WindowImage(frame.pixels, frame.offset, doubt=frame.covered)
        self._min_area = min_area

    def search(self, part: WindowImage, keep_going: Callable[[], bool], every: bool) -> Sighting:
        import cv2

        from gbscript.vision.comparison import differing

        if doubt := part.doubt if part.covered else self._before.doubt:  # blanked pixels are no change
            return Sighting(doubt=doubt, saw=doubt)
        before = self._before.part(self.region)
        if before is None or before.box != part.box:
            box, area = part.box, part.box.w * part.box.h
        else:
            different = differing(before.pixels, part.pixels)
            box, area = Box(*cv2.boundingRect(different.view("uint8"))).moved(*part.offset), int(different.sum())
        if area < self._min_area:
            return Sighting(saw=f"{area} pixels have changed" if area else "the picture is the same")
        return Sighting([Find.at(box, f"{area} px changed", area=area)])

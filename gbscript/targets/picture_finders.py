"""The finders of pictures and colours in the window."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from gbscript.errors import StepFailure
from gbscript.geometry import Box, Marks, WindowImage
from gbscript.step_api.context import Context
from gbscript.targets.screen_finder import MOST_FINDS, ScreenFinder
from gbscript.targets.wait import Find, Sighting, part_of

_OTHER_SIZES = 0.5, 3.0
"""The scales at which a picture that was not found is looked for, to say so in the failure."""


def hex_colour(colour: Sequence[int]) -> str:
    return f"#{bytes(colour).hex()}"


class PictureFinder(ScreenFinder):
    """Finds a picture at any scale from `scales[0]` to `scales[1]` or, with no `scales`, at the size of its file."""

    def __init__(self, ctx: Context, path: Path, threshold: float, scales: tuple[float, float] | None) -> None:
        from gbscript.vision.scaling import ScaledPicture

        super().__init__(ctx)
        self._path, self._threshold, self._scales = path, threshold, scales
        self._picture = ScaledPicture(path, *scales or (1, 1))
        self.wanted = f"the image {path.name}"

    def search(self, part: WindowImage, keep_going: Callable[[], bool], every: bool) -> Sighting:
        from gbscript.vision.likeness import FLAWLESS

        w, h = self._picture.templates()[0].size
        if w > part.box.w or h > part.box.h:
            too_large = f"the picture is {w}x{h}, larger than the {part.box.w}x{part.box.h} that were searched"
            return Sighting(doubt=too_large, saw=f"the best score is 0.00: {too_large}")
        if every:
            found = itertools.islice(self._picture.every(part.pixels, self._threshold, keep_going), MOST_FINDS)
            matches = sorted(found, key=lambda match: -match.score)
        else:
            matches = [best := self._picture.best(part.pixels, keep_going, max(self._threshold, FLAWLESS))]
            if best.score < self._threshold:
                saw = f"the best score is {best.score:.2f}, below the threshold of {self._threshold:g}"
                return Sighting(near=[(best.box.moved(*part.offset), f"best score {best.score:.2f}")], saw=saw)
        return Sighting(
            [
                Find.at(
                    match.box.moved(*part.offset),
                    f"{self._path.name} {match.score:.2f}",
                    score=round(match.score, 4),
                    **({"scale": round(match.scale, 3)} if self._scales else {}),
                )
                for match in matches
            ]
        )

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        from gbscript.vision.likeness import NEAR_MISS
        from gbscript.vision.scaling import ScaledPicture

        saw, hint = super().explain(sighting)
        if self.gone or not sighting.view:
            return saw, hint
        pixels, template = part_of(sighting.view, self.region).pixels, self._picture.templates()[0]
        match = ScaledPicture(self._path, *_OTHER_SIZES if self._picture.can_be_scaled() else (1, 1)).best(
            pixels, lambda: self._ctx.sleep(0)
        )
        if match.score < self._threshold or math.isclose(match.scale, template.scale, rel_tol=0.02):
            if template.translucent:
                hint = "the picture is partly transparent, and a busy ground can drown it; cut one from a screenshot"
            elif template.flat:
                hint = "the picture has one colour, so its whole outline must stand out from the ground"
            elif match.score >= NEAR_MISS:
                hint = (
                    f"something nearly the same shows; `threshold: {NEAR_MISS}` forgives a detail, even another digit"
                )
            return saw, hint
        return f"{saw}\nthe picture shows at {match.scale:.0%} of its size", f"add `scale: {match.scale:.3g}`"


class ColourFinder(ScreenFinder):
    """Finds connected patches of a colour, the largest first."""

    def __init__(
        self, ctx: Context, colour: tuple[int, ...], tolerance: int, min_area: int = 1, max_area: int | None = None
    ) -> None:
        from gbscript.vision.colours import ColourSearch

        super().__init__(ctx)
        self._colour, self._tolerance = colour, tolerance
        self._search = ColourSearch(colour, tolerance, min_area, max_area)
        self.wanted = f"the colour {hex_colour(colour)}"

    def search(self, part: WindowImage, keep_going: Callable[[], bool], every: bool) -> Sighting:
        from gbscript.x11.view import BLANK

        changed = part.changes[1] if part.changes else None
        patches = self._search.patches(
            part.pixels, changed, MOST_FINDS if every else 1, BLANK if part.covered else None
        )
        return Sighting([Find.at(box.moved(*part.offset), f"{area} px", area=area) for box, area in patches])

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        from gbscript.vision.colours import ColourSearch, colour_mask, nearest_colour

        if self.gone or not sighting.view:
            return super().explain(sighting)
        pixels = part_of(sighting.view, self.region).pixels
        if patches := ColourSearch(self._colour, self._tolerance).patches(pixels):
            sizes = " to ".join(map(str, sorted({patches[-1].area, patches[0].area})))
            return f"the colour shows in patches of {sizes} pixels, none within min_area and max_area", None
        if colour_mask(pixels, self._colour, self._tolerance).any():
            return "the colour shows only in the soft edges between other colours", None
        return f"the nearest colour is {hex_colour(nearest_colour(pixels, self._colour))}", None


class PixelFinder(ColourFinder):
    """Finds a colour in one pixel."""

    def __init__(self, ctx: Context, point: tuple[int, int], colour: tuple[int, ...], tolerance: int) -> None:
        super().__init__(ctx, colour, tolerance)
        self._point = point
        self.in_window(Box(*point, 1, 1))
        self.wanted = f"{list(point)} to be {hex_colour(colour)}"

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        assert view
        colour = colour_at(view, self._point)
        return replace(super().look(view), saw=f"it is {colour}", near=pixel_marks(self._point, colour))

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        return "\n".join(filter(None, [sighting.saw, sighting.doubt])), None

    def marks(self, sighting: Sighting) -> Marks:
        return sighting.near


def colour_at(view: WindowImage, point: tuple[int, int]) -> str:
    if (pixel := view.part(Box(*point, 1, 1))) is None:
        raise StepFailure(f"the point {list(point)} lies outside the window or off the screen")
    return hex_colour(pixel.pixels[0, 0].tolist())


def pixel_marks(point: tuple[int, int], label: str) -> Marks:
    """Returns a box around a pixel that is large enough to see."""
    return [(Box(point[0] - 4, point[1] - 4, 9, 9), label)]

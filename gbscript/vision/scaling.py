"""Finding a picture that shows at another size than its file has."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from gbscript.geometry import Box, Image
from gbscript.vision.likeness import FLAWLESS
from gbscript.vision.templates import ImageMatch, ImageTemplate, all_matches, best_match, load_template, rough_match

SIZE_STEP = 1.07
"""The ratio between the sizes of the rough search. At thumbnail size, half of this step is under a pixel."""
THUMBNAIL_PX = 20
"""The rough search shrinks the screen until the picture is about this many pixels across."""
ROUGH_FINALISTS = 3
"""This many of the rough search's best sizes are tried to the pixel."""
LEAST_LIKENESS = 0.3
"""A size that scores less than this in the rough search is not tried to the pixel. A true one scores about 0.8."""
FINE_STEPS = 9
"""The number of sizes that are tried around each rough one."""
SMALLEST_PX = 8
"""A range leaves out sizes at which the picture is shorter than this, since so few pixels match by chance."""
_FILTERS = (PIL.Image.Resampling.BICUBIC, PIL.Image.Resampling.NEAREST)
"""Programs resize smoothly or, for pixel art, by repeating pixels."""


class ScaledPicture:
    """A picture to look for at any size from `least` to `most` times that of its file."""

    def __init__(self, path: Path, least: float = 1, most: float = 1) -> None:
        status = path.stat()
        self._template = _loaded(path, status.st_mtime_ns, status.st_size)
        self._least, self._most = least, most

    def can_be_scaled(self) -> bool:
        """Returns whether the picture has enough pixels and variety for its size to be told."""
        template = self._template
        return max(template.size) >= SMALLEST_PX and (template.flat or template.variety > 0)

    def templates(self) -> list[ImageTemplate]:
        """Returns the picture at its least size, in each way that a program may have resized it."""
        return self._at(self._least)

    def best(
        self, image: Image, checkpoint: Callable[[], object] = lambda: None, enough: float = FLAWLESS
    ) -> ImageMatch:
        """Returns the best match of any size. `checkpoint` is called now and then, and may raise."""
        matches = (best_match(image, template, enough) for template in self._likely(image, checkpoint))
        return max(matches, key=lambda match: match.score)

    def every(
        self, image: Image, threshold: float, checkpoint: Callable[[], object] = lambda: None
    ) -> Iterator[ImageMatch]:
        """Yields every match that scores at least `threshold`. They may differ in size."""
        if self._least == self._most == 1:
            yield from all_matches(image, self._template, threshold)
            return
        image = image.copy()
        taken: list[Box] = []
        while True:
            before = len(taken)
            for template in self._likely(image, checkpoint):
                earlier = list(taken)
                for match in all_matches(image, template, threshold):
                    if not any(box.intersection(Box(*match.box.centre, 1, 1)) for box in earlier):
                        taken.append(match.box)
                        yield match
            if len(taken) == before or self._least == self._most:
                return
            for box in taken[before:]:  # painted over, so that the next search turns to another size
                box.crop(image)[:] = self._template.other_colour

    def _at(self, scale: float) -> list[ImageTemplate]:
        return [self._template] if scale == 1 else [_resized(self._template, scale, way) for way in _FILTERS]

    def _likely(self, image: Image, checkpoint: Callable[[], object]) -> list[ImageTemplate]:
        """Returns the picture at the size at which it most likely shows."""
        if self._least == self._most:
            return self.templates()
        w, h = self._template.size
        least = max(self._least, min(1, SMALLEST_PX / max(w, h)))
        most = min(self._most, image.shape[0] / h, image.shape[1] / w)
        if most <= least:
            return self._at(min(least, self._most))
        rough, halved = [], [image]
        while min(halved[-1].shape[:2]) > 2 * THUMBNAIL_PX:
            halved.append(_shrunk(halved[-1], 0.5))
        for scale in np.geomspace(least, most, 1 + math.ceil(math.log(most / least, SIZE_STEP))).tolist():
            checkpoint()
            rough.append(self._rough_match(halved, scale))
        rough.sort(key=lambda match: -match.score)
        best, best_rank = self._at(rough[0].scale)[0], (-1.0, False)
        for match in (match for match in rough[:ROUGH_FINALISTS] if match.score >= LEAST_LIKENESS):
            margin = max(match.box.w, match.box.h) // 8 + 4
            left, top = max(0, match.box.x - margin), max(0, match.box.y - margin)
            near = Box(left, top, match.box.w + 2 * margin, match.box.h + 2 * margin).crop(image)
            for scale in self._scales_around(match.scale, least, most):
                checkpoint()
                for template in self._at(scale):
                    found = rough_match(near, template)
                    if found and (rank := (found.score, scale == 1)) > best_rank:
                        best, best_rank = template, rank
        return [best]

    def _scales_around(self, scale: float, least: float, most: float) -> list[float]:
        """Returns scales near this one that give the picture a whole number of pixels, and the round scales there."""
        low, high = max(least, scale / SIZE_STEP), min(most, scale * SIZE_STEP)
        side = max(self._template.source.shape[:2])
        whole = {round(side * near) / side for near in np.linspace(low, high, FINE_STEPS).tolist()}
        twentieths = {step / 20 for step in range(math.ceil(low * 20), math.floor(high * 20) + 1)}
        return sorted({min(most, max(least, near)) for near in whole | twentieths})

    def _rough_match(self, halved: list[Image], scale: float) -> ImageMatch:
        """Returns the best place for one size, with a score that only serves to rank sizes.

        `halved` holds the screen, the screen at half its size, and so on.
        """
        shrink = min(1, THUMBNAIL_PX / (scale * math.sqrt(math.prod(self._template.size))))
        halvings = min(len(halved) - 1, int(-math.log2(shrink)))
        small = _shrunk(halved[halvings], shrink * 2**halvings)
        thumbnail = _resized(self._template, scale * shrink, PIL.Image.Resampling.BOX)
        match = rough_match(small, thumbnail) or ImageMatch(Box(0, 0, 1, 1), -math.inf)
        return ImageMatch(Box(*(round(number / shrink) for number in match.box)), match.score, scale)


def _shrunk(image: Image, factor: float) -> Image:
    size = max(1, round(image.shape[1] * factor)), max(1, round(image.shape[0] * factor))
    return np.asarray(cv2.resize(image, size), np.uint8)


@functools.lru_cache(maxsize=256)
def _loaded(path: Path, *_version: int) -> ImageTemplate:
    """Returns a file's template. A loop loads the file once, and again when its time or size has changed."""
    return load_template(path)


@functools.lru_cache(maxsize=128)
def _resized(template: ImageTemplate, scale: float, way: PIL.Image.Resampling) -> ImageTemplate:
    h, w = template.source.shape[:2]
    size = max(1, round(w * scale)), max(1, round(h * scale))
    return ImageTemplate(np.asarray(PIL.Image.fromarray(template.source).resize(size, way)), scale)

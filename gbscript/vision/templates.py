"""Finding a picture on the screen.

Every position is tried on a few telling pixels of the picture, and the best go on to more of them. That is much cheaper
than correlating the whole picture everywhere. Only the few positions that are left are scored.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.errors import InvalidInput
from gbscript.geometry import Box, Image
from gbscript.vision.colours import distance
from gbscript.vision.files import read_rgba
from gbscript.vision.likeness import DETAIL, FLAWLESS, LOOK_ALIKE, MARGIN_PX, Drawing, Levels, concordance, with_margin

FIRST_PROBES = 24
"""Every position is compared on this many pixels."""
PRUNING_STAGES = ((2000, 64), (300, 1024), (32, 16384))
"""How many positions enter each stage, and on how many pixels they are compared there."""
QUICK_STAGES = ((200, 64), (12, 512))
"""The stages of a search that is made many times over, and may be wrong now and then."""
ROOM_STAGE = 8, 256
"""The one stage of a search in a cell of a board."""
MAX_ERROR_GAP = 40
"""A position drops out when its mean error, in levels of a channel, is this far above the leader's."""
MAX_MISSES, MAX_NEAR_MISSES = 3, 100
"""A search ends after so many failures in a row. Look-alikes may well come before the real thing."""
_RULED_OUT = 2**16 - 1
_STRIP_PIXELS = 120_000
"""So many pixels of a screen stay in the processor's cache while they are compared."""
_SAMPLE_STRIDE = 37
"""The limit for the first stage is judged from one position in so many."""
_NEARBY = np.ones((5, 5), np.uint8)


class ImageTemplate(Drawing):
    """A picture to look for. `source` is the whole picture, and `scale` its size as a multiple of its file's."""

    def __init__(self, source: Image, scale: float = 1.0) -> None:
        super().__init__(source)
        self.source, self.scale = source, scale
        inner = Box(MARGIN_PX, MARGIN_PX, *self.size)
        shown = self.on(self.other_colour if self.flat else [128] * 3) if self.flat or self.translucent else self.pixels
        searched = Box(MARGIN_PX, MARGIN_PX, *self.solid.shape[::-1]) if self.flat else inner
        self.wanted = searched.crop(self.features(shown))
        """The features to look for. Those of a flat shape include its margin, and so do those of an image."""
        solid = self.solid.view(np.uint8)
        self._telling: Image = np.asarray(cv2.dilate(solid, _NEARBY)) if self.flat else inner.crop(solid)

    def features(self, image: Image) -> Image:
        """Returns what the search compares: the colours or, where those depend on the ground, something that does not.

        For a flat shape, that is how near each pixel is to the shape's colour, as compared with the pixels around it.
        For a translucent picture it is how each pixel differs from those around it.
        """
        if self.flat:
            apart = with_margin(distance(image, self.colour), [DETAIL])
            return np.asarray(
                cv2.merge([cv2.divide(apart, cv2.max(cv2.dilate(apart, _NEARBY), DETAIL), scale=128)] * 3)
            )
        if self.translucent:
            return np.asarray(cv2.addWeighted(image, 2.5, cv2.blur(image, (5, 5)), -2, 64))
        return np.ascontiguousarray(image)

    def fits(self, image: Image) -> bool:
        return bool(self.size[0] <= image.shape[1] and self.size[1] <= image.shape[0])

    def rough_score(self, features: Image, x: int, y: int) -> float:
        """Returns a quick score of a place, which only serves to rank places."""
        return concordance(Box(x, y, *self._telling.shape[::-1]).crop(features), self.wanted, self._telling)

    @functools.cached_property
    def probes(self) -> NDArray[np.intp]:
        """The row and column of the pixels to compare: a fixed shuffle that favours detail, led by unlike ones."""
        telling, most = self._telling.view(np.bool_), PRUNING_STAGES[-1][1]
        points = np.argwhere(telling)
        spread: Levels = cv2.morphologyEx(self.wanted, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        detail = (distance(spread, (0, 0, 0)) >= DETAIL) & (cv2.erode(self._telling, np.ones((3, 3), np.uint8)) > 0)
        lots = np.random.default_rng(0).exponential(size=len(points)) / (1 + 7 * detail[telling])
        drawn = np.argpartition(lots, min(len(lots), most) - 1)[:most]
        points = points[drawn[np.argsort(lots[drawn])]]
        pool = points[:500]
        traits = np.hstack([self.wanted[pool[:, 0], pool[:, 1]], 128 * pool / telling.shape])
        apart = np.full(len(pool), np.inf)
        leaders = []
        for _ in range(min(FIRST_PROBES, len(pool))):
            leaders.append(int(apart.argmax()))
            apart = np.minimum(apart, np.abs(traits - traits[leaders[-1]]).sum(axis=1))
        return np.vstack([points[leaders], np.delete(points, leaders, axis=0)])

    def first_probes(self) -> Iterator[tuple[int, int, int, int]]:
        """Yields the row, column, channel and level of each probe on which every position is compared."""
        for turn in range(FIRST_PROBES):
            lap, index = divmod(turn, len(self.probes))
            y, x = self.probes[index].tolist()
            channel = (index + lap) % 3
            yield y, x, channel, int(self.wanted[y, x, channel])

    def errors_at(self, features: Image, places: NDArray[np.intp], count: int) -> NDArray[np.float64]:
        """Returns the mean difference at `count` probes. A place is the index of its top left pixel."""
        probes = self.probes[:count]
        seen = features.reshape(-1, 3).take(places[:, None] + probes @ (features.shape[1], 1), axis=0)
        wanted = np.tile(self.wanted[probes[:, 0], probes[:, 1]].ravel(), (len(places), 1))
        difference = cv2.absdiff(seen.reshape(wanted.shape), wanted)
        return np.asarray(cv2.reduce(difference, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() / wanted.shape[1])


@dataclass(frozen=True)
class ImageMatch:
    box: Box
    score: float
    """1 for an exact copy, 0 for nothing alike."""
    scale: float = 1.0


def load_template(path: Path) -> ImageTemplate:
    rgba = read_rgba(path)
    if not rgba[..., 3].any():
        raise InvalidInput(f"{path} is wholly transparent, so there is nothing to look for")
    return ImageTemplate(rgba)


def best_match(image: Image, template: ImageTemplate, enough: float = FLAWLESS) -> ImageMatch:
    """Returns the likeliest place that scores `enough`, or else the best. A template that does not fit scores 0."""
    best = ImageMatch(Box(0, 0, image.shape[1], image.shape[0]), 0.0, template.scale)
    for number, match in enumerate(_scored_places(image, template, enough)):
        best = match if not number or match.score > best.score else best
        if best.score >= enough:
            break
    return best


def all_matches(image: Image, template: ImageTemplate, threshold: float) -> Iterator[ImageMatch]:
    """Yields every place that scores at least `threshold`, the likeliest first. No two overlap by more than half."""
    return (match for match in _scored_places(image, template, threshold) if match.score >= threshold)


def rough_match(image: Image, template: ImageTemplate) -> ImageMatch | None:
    """Returns the place that a quick search finds, with its rough score, or None if the template does not fit."""
    if not template.fits(image):
        return None
    features = template.features(image)
    x, y = _leaders(features, template, _errors_everywhere(features, template), QUICK_STAGES)[0]
    return ImageMatch(Box(x, y, *template.size), template.rough_score(features, x, y), template.scale)


def places_in_rooms(rooms: Image, sizes: NDArray[np.intp], template: ImageTemplate) -> list[tuple[float, int, int]]:
    """Returns for each of many small images the mean error, x and y of the likeliest place.

    The images are the top left parts of `rooms`, with the widths and heights `sizes`.
    """
    count, height, width, _ = rooms.shape
    features = template.features(rooms.reshape(-1, width, 3))
    errors = _errors_everywhere(features, template)
    errors = np.pad(errors, ((0, count * height - len(errors)), (0, 0))).reshape(count, height, -1)
    last_x, last_y = (sizes - template.size).T[..., None, None]
    errors[(np.arange(errors.shape[2]) > last_x) | (np.arange(height)[:, None] > last_y)] = _RULED_OUT
    entrants, probes = min(ROOM_STAGE[0], int(((last_x + 1) * (last_y + 1)).min())), ROOM_STAGE[1]
    errors = errors[:, : last_y.max() + 1]
    ys, xs = np.divmod(np.argpartition(errors.reshape(count, -1), entrants - 1)[:, :entrants], errors.shape[2])
    places = (ys + height * np.arange(count)[:, None]) * features.shape[1] + xs
    second = template.errors_at(features, places.ravel(), probes).reshape(count, -1)
    best = np.arange(count), second.argmin(axis=1)
    return list(zip(second[best].tolist(), xs[best].tolist(), ys[best].tolist(), strict=True))


def _scored_places(image: Image, template: ImageTemplate, threshold: float) -> Iterator[ImageMatch]:
    """Yields places with their scores, the likeliest first, for as long as a further match may be among them."""
    if not template.fits(image):
        return
    features = template.features(image)
    errors = _errors_everywhere(features, template)
    misses = near_misses = 0
    while leaders := _leaders(features, template, errors, PRUNING_STAGES):
        for x, y in leaders:
            if errors[y, x] == _RULED_OUT:
                continue
            score = template.score_at(image, x, y)
            yield ImageMatch(Box(x, y, *template.size), score, template.scale)
            across, down = (side // 2 if score >= threshold else 1 for side in template.size)
            errors[max(0, y - down) : y + down + 1, max(0, x - across) : x + across + 1] = _RULED_OUT
            if score >= threshold:
                misses = near_misses = 0
            elif score >= LOOK_ALIKE:
                near_misses += 1
            else:
                misses += 1
            if misses == MAX_MISSES or near_misses == MAX_NEAR_MISSES:
                return


def _errors_everywhere(features: Image, template: ImageTemplate) -> NDArray[np.uint16]:
    """Returns for every position the summed difference at the first probes, in one channel each."""
    rows, columns = np.subtract(features.shape[:2], template.wanted.shape[:2]) + 1
    planes, probes = cv2.split(features), list(template.first_probes())
    errors = np.zeros((rows, columns), np.uint16)
    for top in range(0, rows, step := _STRIP_PIXELS // columns + 1):
        strip = errors[top : top + step]
        tiny = strip.size <= 4  # OpenCV takes such an array for one number, unless it is given two
        differences = (
            cv2.absdiff(
                planes[channel][top + y : top + y + len(strip), x : x + columns],
                np.full(strip.shape, level, np.uint8) if tiny else np.array([level], float),
            )
            for y, x, channel, level in probes
        )
        for first, second, third in zip(*[differences] * 3, strict=True):
            strip += cv2.add(cv2.add(first, second), third)  # bytes are added sooner, and 255 is hopeless anyway
    return errors


def _leaders(
    features: Image, template: ImageTemplate, first_errors: NDArray[np.uint16], stages: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Returns the x and y of the positions that are left after every stage, the best first."""
    columns = first_errors.shape[1]
    errors: NDArray[np.number] = first_errors.ravel()
    places = _least(errors, stages[0][0])
    places = places[errors[places] < min(_RULED_OUT, int(errors.min()) + MAX_ERROR_GAP * FIRST_PROBES)]
    if not len(places):
        return []
    errors = errors[places]
    for entrants, probes in stages:
        places = places[_least(errors, entrants)]
        errors = template.errors_at(features, places // columns * features.shape[1] + places % columns, probes)
        hopeful = errors <= errors.min() + MAX_ERROR_GAP
        places, errors = places[hopeful], errors[hopeful]
    return [(place % columns, place // columns) for place in places[np.argsort(errors, kind="stable")].tolist()]


def _least(errors: NDArray[np.number], count: int) -> NDArray[np.intp]:
    """Returns the indices of about `count` of the least errors, in their own order. Ties go to the earlier."""
    if len(errors) <= count:
        return np.arange(len(errors))
    stride = _SAMPLE_STRIDE if len(errors) > _SAMPLE_STRIDE * count else 1
    limit = np.partition(errors[::stride], (count - 1) // stride)[(count - 1) // stride]
    below = np.flatnonzero(errors < limit)
    if len(below) >= count // 2:
        return below
    return np.sort(np.concatenate([below, np.flatnonzero(errors == limit)[: count - len(below)]]))

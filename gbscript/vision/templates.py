"""Finding a picture on the screen.

Every position is tried on a few telling pixels of the template, and the best go on to more of them. That
is much cheaper than correlating the whole template everywhere, and transparent pixels are simply never asked.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.errors import InvalidInput
from gbscript.geometry import Box, Image
from gbscript.vision.files import read_rgba

FIRST_PROBES = 24
"""Every position is compared on this many pixels."""
HEATS = ((4000, 64), (300, 1024), (32, 16384))
"""How many positions enter each heat, and on how many pixels they are compared there."""
QUICK_HEATS = ((200, 64), (12, 512))
"""The heats of a search that is made many times over, and may be wrong now and then."""
HOPELESS = 40
"""A position drops out when its mean error, in levels of a channel, is this far above the leader's."""
FINALISTS = 4
"""A search ends after this many of the best positions have been scored and have failed."""

NOISE = 12
"""The spread, per channel, that a flat picture is credited with. It lets a flat colour be off by 4."""
DETAIL = 32
"""A change of this many levels between neighbouring pixels is detail."""
WRONG = 60
"""A pixel of detail whose brightness is off by this many levels is wrong. A third of them wrong scores 0."""
OTHER_HUE = 64
"""A pixel has another hue when its channels' errors lie this many levels apart. JPEG's errors stay below that."""
SMALLEST_MARK_PX = 8
"""Fewer pixels than this in another hue are stray pixels, and not a lamp or a letter."""
OPAQUE_SHARE = 0.9
"""Pixels with less of the picture's greatest opacity are a soft edge, which takes the colour of what is behind it."""
_RULED_OUT = 2**16 - 1


@dataclass(frozen=True, eq=False)
class ImageTemplate:
    """A picture to look for, cut down to its opaque part."""

    pixels: Image
    opaque: NDArray[np.bool_]
    probes: NDArray[np.intp]
    """The row and column of the opaque pixels that a search compares, the most telling first."""
    source: Image
    """The whole picture, with its alpha channel, from which other sizes are made."""
    scale: float = 1.0
    """Its size as a multiple of the file's."""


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
    return template_of(rgba)


def template_of(rgba: Image, scale: float = 1.0) -> ImageTemplate:
    alpha = rgba[..., 3]
    opaque = alpha >= OPAQUE_SHARE * alpha.max()
    box = Box(*cv2.boundingRect(opaque.view(np.uint8)))
    pixels = np.ascontiguousarray(box.crop(rgba)[..., :3])
    opaque = box.crop(opaque.view(np.uint8)).astype(bool)
    return ImageTemplate(pixels, opaque, _choose_probes(pixels, opaque), rgba, scale)


def best_match(image: Image, template: ImageTemplate) -> ImageMatch:
    """Returns the place most like the template: of equals, the topmost. A template that does not fit scores 0."""
    if not fits(image, template):
        return ImageMatch(Box(0, 0, image.shape[1], image.shape[0]), 0.0, template.scale)
    image = np.ascontiguousarray(image)
    finalists = sorted(_leaders(image, template, _errors_everywhere(image, template))[:FINALISTS], key=_top_first)
    return max((_scored(image, template, box) for box in finalists), key=lambda match: match.score)


def all_matches(image: Image, template: ImageTemplate, threshold: float) -> Iterator[ImageMatch]:
    """Yields every place that scores at least `threshold`, the best first. No two overlap by more than half."""
    if not fits(image, template):
        return
    image = np.ascontiguousarray(image)
    errors = _errors_everywhere(image, template)
    misses = 0
    while leaders := _leaders(image, template, errors):
        for box in leaders:
            if errors[box.y, box.x] == _RULED_OUT:
                continue
            if (match := _scored(image, template, box)).score >= threshold:
                yield match
                across, down = box.w // 2, box.h // 2
                errors[max(0, box.y - down) : box.y + down + 1, max(0, box.x - across) : box.x + across + 1] = (
                    _RULED_OUT
                )
                misses = 0
            else:
                errors[box.y, box.x] = _RULED_OUT
                if (misses := misses + 1) == FINALISTS:
                    return


def likeliest_place(image: Image, template: ImageTemplate) -> Box | None:
    """Returns the place that a quick search finds, or None if the template does not fit."""
    if not fits(image, template):
        return None
    image = np.ascontiguousarray(image)
    return _leaders(image, template, _errors_everywhere(image, template), QUICK_HEATS)[0]


def fits(image: Image, template: ImageTemplate) -> bool:
    return bool(template.opaque.shape[0] <= image.shape[0] and template.opaque.shape[1] <= image.shape[1])


def _top_first(box: Box) -> tuple[int, int]:
    return box.y, box.x


def _scored(image: Image, template: ImageTemplate, box: Box) -> ImageMatch:
    return ImageMatch(box, score(box.crop(image), template), template.scale)


def _leaders(
    image: Image, template: ImageTemplate, first_errors: NDArray[np.uint16], heats: Sequence[tuple[int, int]] = HEATS
) -> list[Box]:
    """Returns the positions that are left after every heat, the best first."""
    columns = first_errors.shape[1]
    places = np.flatnonzero(first_errors < min(_RULED_OUT, int(first_errors.min()) + HOPELESS * FIRST_PROBES))
    if not len(places):
        return []
    errors: NDArray[np.integer] = first_errors.ravel()[places]
    compared = 0
    for entrants, probes in heats:
        kept = _least(errors, entrants)
        places, errors = places[kept], errors[kept]
        if compared < len(template.probes):
            compared = min(probes, len(template.probes))
            errors = errors_at(image, template, places // columns * image.shape[1] + places % columns, compared)
            hopeful = errors <= errors.min() + HOPELESS * 3 * compared
            places, errors = places[hopeful], errors[hopeful]
    h, w = template.opaque.shape
    return [
        Box(place % columns, place // columns, w, h) for place in places[np.argsort(errors, kind="stable")].tolist()
    ]


def _choose_probes(pixels: Image, opaque: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Returns opaque pixels in a fixed shuffle that favours detail, led by ones far apart in colour and place."""
    points = np.argwhere(opaque)
    weight = 1 + 7 * _detail(pixels, opaque)[opaque]
    lots = np.random.default_rng(0).exponential(size=len(points)) / weight
    drawn = np.argpartition(lots, min(len(lots), HEATS[-1][1]) - 1)[: HEATS[-1][1]]
    points = points[drawn[np.argsort(lots[drawn])]]
    pool = points[:500]
    traits = np.hstack([pixels[pool[:, 0], pool[:, 1]], 128 * pool / opaque.shape])
    distance = np.full(len(pool), np.inf)
    leaders = []
    for _ in range(min(FIRST_PROBES, len(pool))):
        leaders.append(int(distance.argmax()))
        distance = np.minimum(distance, np.abs(traits - traits[leaders[-1]]).sum(axis=1))
    return np.vstack([points[leaders], np.delete(points, leaders, axis=0)])


def _detail(pixels: Image, opaque: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Returns where the colour changes between opaque pixels."""
    neighbours = np.ones((3, 3), np.uint8)
    shown = opaque[..., None]
    highest = cv2.dilate(np.where(shown, pixels, np.uint8(0)), neighbours)
    lowest = cv2.erode(np.where(shown, pixels, np.uint8(255)), neighbours)
    red, green, blue = cv2.split(cv2.subtract(highest, lowest))
    return np.asarray(opaque & (np.maximum(np.maximum(red, green), blue) >= DETAIL))


def first_probes(template: ImageTemplate) -> Iterator[tuple[int, int, int, int]]:
    """Yields the row, column, channel and level of each probe on which every position is compared."""
    for turn in range(FIRST_PROBES):
        lap, index = divmod(turn, len(template.probes))
        y, x = template.probes[index].tolist()
        channel = (index + lap) % 3
        yield y, x, channel, int(template.pixels[y, x, channel])


def _errors_everywhere(image: Image, template: ImageTemplate) -> NDArray[np.uint16]:
    """Returns for every position the summed difference at the first probes, in one channel each."""
    rows, columns = np.subtract(image.shape[:2], template.opaque.shape) + 1
    planes = cv2.split(image)
    errors = np.zeros((rows, columns), np.uint16)
    for y, x, channel, level in first_probes(template):
        expected = np.full((rows, columns), level, np.uint8)
        np.add(errors, cv2.absdiff(planes[channel][y : y + rows, x : x + columns], expected), out=errors)
    return errors


def errors_at(image: Image, template: ImageTemplate, places: NDArray[np.intp], count: int) -> NDArray[np.int64]:
    """Returns the summed difference at `count` probes. A place is the index of its top left pixel."""
    probes = template.probes[:count]
    seen = image.reshape(-1, 3).take(places[:, None] + probes @ (image.shape[1], 1), axis=0)
    wanted = np.tile(template.pixels[probes[:, 0], probes[:, 1]].ravel(), (len(places), 1))
    difference = cv2.absdiff(seen.reshape(wanted.shape), wanted)
    return np.asarray(cv2.reduce(difference, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S), np.int64).ravel()


def _least(errors: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    """Returns the indices of the `count` least errors, in their own order. Ties go to the earlier."""
    if len(errors) <= count:
        return np.arange(len(errors))
    limit = np.partition(errors, count - 1)[count - 1]
    below = np.flatnonzero(errors < limit)
    return np.sort(np.concatenate([below, np.flatnonzero(errors == limit)[: count - len(below)]]))


def least_score(patch: Image, template: ImageTemplate) -> float:
    """Returns, far sooner than `score`, a number that the score is sure to reach. It is 0 unless the patch is close."""
    mask = template.opaque.view(np.uint8)
    if cv2.norm(patch, template.pixels, cv2.NORM_INF, mask) >= OTHER_HUE // 2:
        return 0.0
    mean_square = cv2.norm(patch, template.pixels, cv2.NORM_L2SQR, mask) / cv2.countNonZero(mask)
    return max(0.0, 1 - mean_square / (3 * NOISE**2))


def score(patch: Image, template: ImageTemplate) -> float:
    """Returns the least of three agreements between a patch and a template: as a whole, in detail and in hue.

    The first is the concordance correlation, which unlike plain correlation minds brightness and is defined for flat
    colours. The second tells apart buttons that share a large frame and differ in a label. The third tells apart
    pictures that differ only in the colour of a small part.
    """
    opaque = template.opaque
    if not cv2.norm(patch, template.pixels, cv2.NORM_INF, opaque.view(np.uint8)):
        return 1.0
    seen, wanted = patch, template.pixels
    if template.scale != 1:  # programs resize with different filters, which agree once edges are softened
        seen, wanted = (_softened(pixels, opaque) for pixels in (seen, wanted))
    difference = (seen.astype(np.float32) - wanted) * opaque[..., None]
    (_, seen_spread), (_, wanted_spread), (bias, scatter) = (
        cv2.meanStdDev(pixels, mask=opaque.view(np.uint8)) for pixels in (seen, wanted, difference)
    )
    concordance = 1 - (bias**2 + scatter**2).sum() / (seen_spread**2 + wanted_spread**2 + bias**2 + NOISE**2).sum()
    # Brightness alone, because compression smears the colour of edges.
    brightness = cv2.cvtColor(difference, cv2.COLOR_RGB2GRAY)
    wrong = np.abs(brightness[_detail(patch, opaque) | _detail(template.pixels, opaque)]) >= WRONG
    in_detail = 1 - 3 * float(wrong.mean()) if wrong.size else 1.0
    return max(0.0, min(float(concordance), in_detail, _hue_agreement(difference, template)))


def _softened(pixels: Image, opaque: NDArray[np.bool_]) -> Image:
    """Returns a slight blur of the opaque pixels, into which the transparent ones do not bleed."""
    weight = opaque.astype(np.float32)
    blurred = cv2.GaussianBlur(pixels * weight[..., None], (3, 3), 0)
    return np.asarray(blurred / np.maximum(cv2.GaussianBlur(weight, (3, 3), 0), 1e-6)[..., None] + 0.5, np.uint8)


def _hue_agreement(difference: NDArray[np.floating], template: ImageTemplate) -> float:
    """Returns the share of its pixels that show in the right hue, for the template's colour that fares worst."""
    red, green, blue = cv2.split(cv2.blur(difference, (3, 3)))  # compression's errors cancel out over a few pixels
    apart = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    wrong = (apart >= OTHER_HUE) & template.opaque
    if np.count_nonzero(wrong) < SMALLEST_MARK_PX:
        return 1.0
    corners = [0, 0, -1, -1], [0, -1, 0, -1]
    if wrong[corners].sum() > 2:  # the scenery around a rounded shape, which is no part of the thing
        labels = cv2.connectedComponents(wrong.view(np.uint8))[1]
        wrong &= ~np.isin(labels, labels[corners])
    colours = (template.pixels >> 6) @ np.array([16, 4, 1], np.uint8)  # four levels of each channel
    counts, wrong_counts = (np.bincount(colours[where], minlength=64) for where in (template.opaque, wrong))
    return 1 - float(np.max(wrong_counts / np.maximum(counts, 1), where=wrong_counts >= SMALLEST_MARK_PX, initial=0))

"""Scoring how well a patch of the screen shows a picture.

The picture is drawn as the program would have drawn it: moved by the part of a pixel that fits best, and blended with
the ground. What then still differs is judged, as a whole and at its worst spot.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Box, Image
from gbscript.vision.colours import distance

Levels: TypeAlias = NDArray[Any]
"""Pixels from 0 to 255, as bytes or as 32-bit floats."""

MARGIN_PX = 3
"""A picture is compared together with this much of its surroundings."""
SOLID_SHARE = 0.9
"""Pixels with less of the picture's greatest opacity are a soft edge, which is not counted in its size."""
NOISE = 12
"""The spread, per channel, that a flat picture is credited with. It lets a flat colour be off by 4."""
DETAIL = 32
"""A change of this many levels between neighbouring pixels is detail."""
FLAT_SHARE = 0.95
"""A shape is flat if this share of it has one colour. Only its outline tells it from a plain area of that colour."""
UNLIKE = 0.35
"""A patch whose concordance is below this is not looked at more closely. Thin text half a pixel off has about 0.6."""
LOOK_ALIKE = 0.68
"""A patch that scores this much may differ only by a shift, or by a stroke."""
NEAR_MISS, FLAWLESS = 0.8, 0.9
"""A patch with one flaw, such as another digit, scores between these."""
PART_PX = 11
"""Parts of this size have their own contrast and their own shift, as a box snaps to pixels and its label does not."""
MOST_BLUR = 0.3
"""The most blur that is forgiven, as half its variance in square pixels. A shift by half a pixel makes 0.125."""
MOST_LOCAL_GAIN = 0.25
"""A part may have this share more or less contrast, as a thin line has when it is drawn between two pixels."""
SPOT_LIMITS = 0.06, 4.5, 0.17
"""A spot may be off by the first share of the contrast, plus the second times the usual error, up to the third."""
MARK_LIMITS = 9, 0.8
"""Nor may it be off by more than the first in levels, plus the second share of the edge that both have there."""
FAINT_LIMITS = 5, 0.25
"""Nor by more than the first plus the second share of the contrast around it, so a faint box is no faint circle."""
LEAST_CONTRAST = 96
"""A fainter picture is judged as if it had this many levels of contrast, since compression's errors do not shrink."""
GROUND_SHARE = 0.3
"""The ground's own edges are taken to span this share of all levels, where they show through a picture."""
OUTLINE_LIMIT = 0.22
"""A flat shape's colour may fill this share more or less of a spot than it should."""
OTHER_HUE = 5
"""A pixel that is no blend of a flat shape's colour and the usual ground is scenery. Being off counts so many times."""
PRESENCE_LIMIT = 0.35
"""A translucent picture's detail may show this share weaker or stronger than its opacity says."""
LEAST_INSIDE = 30
"""A translucent picture with fewer pixels away from its outline has little detail, so its ground must be usual."""
CONTRAST_LIMIT = 0.15
"""More or less contrast by this share is a flaw, as in a greyed button."""
HUE_LIMITS = 24, 0.1
"""The channels' errors may lie the first in levels apart, plus the second share of the saturation, as in JPEG."""
WRONG = 40
"""A softened pixel of detail whose brightness is off by this many levels is wrong. A third of them wrong scores 0."""


class Drawing:
    """A picture cut down to its solid part and a margin, ready to be compared with patches of that size."""

    def __init__(self, rgba: Image) -> None:
        self._opacity = int(rgba[..., 3].max())
        x, y, w, h = cv2.boundingRect((rgba[..., 3] >= SOLID_SHARE * self._opacity).view(np.uint8))
        cut = Box(x, y, w + 2 * MARGIN_PX, h + 2 * MARGIN_PX).crop(with_margin(rgba, (0, 0, 0, 0)))
        self.pixels, alpha = np.ascontiguousarray(cut[..., :3]), cut[..., 3]
        self.size = w, h
        self.solid = alpha >= SOLID_SHARE * self._opacity
        self.variety = float(cv2.meanStdDev(self.pixels, mask=self.solid.view(np.uint8))[1].sum())
        self.translucent = self._opacity < SOLID_SHARE * 255
        self.colour: list[int] = np.median(self.pixels[self.solid], axis=0).astype(int).tolist()
        alike = distance(self.pixels, self.colour) < DETAIL
        self._of_its_colour = cv2.dilate((~alike & (alpha > 0)).view(np.uint8), np.ones((3, 3), np.uint8)) == 0
        self._hue_limit = HUE_LIMITS[0] + HUE_LIMITS[1] * float(np.ptp(_saturation(self.pixels)[self.solid]))
        self.flat = bool(alike[self.solid].mean() >= FLAT_SHARE and rgba[..., 3].min() < self._opacity / 2)
        self.other_colour = [0 if level > 127 else 255 for level in self.colour]
        self._cover: Levels = alpha / np.float32(255)
        self._thin = self.translucent and np.count_nonzero(_inside(self._cover)) < LEAST_INSIDE
        self._paint = self.pixels * self._cover[..., None]
        # A rounded button that was cut from a screenshot has scenery in its corners.
        radius = min(w, h) // 4
        down, across = (np.abs(np.arange(n + 2 * MARGIN_PX) + 0.5 - MARGIN_PX - n / 2) - n / 2 for n in (h, w))
        self._rounded = np.hypot(np.maximum(down[:, None] + radius, 0), np.maximum(across + radius, 0)) <= radius

    def on(self, colour: Sequence[int]) -> Image:
        """Returns the picture as it shows on a plain ground."""
        return np.asarray(self._paint + (1 - self._cover[..., None]) * colour + 0.5, np.uint8)

    def score_at(self, image: Image, x: int, y: int) -> float:
        """Returns 1 if the solid part shows exactly with its corner at this place, and 0 if nothing like it does."""
        patch, mask = self._patch(image, x, y), self.solid.view(np.uint8)
        if not self.translucent:
            exact = cv2.norm(patch, self.pixels, cv2.NORM_INF, mask) < NOISE // 2
            rough = self._outline_agreement(patch, self._cover) if self.flat else concordance(patch, self.pixels, mask)
            if exact and rough >= FLAWLESS:
                return concordance(patch, self.pixels, mask)
            if rough < (LOOK_ALIKE if self.flat else UNLIKE):
                return max(0.0, rough)
        seen = patch.astype(np.float32)
        places = self._places_in(patch)
        paint, cover = _moved(self._paint, places), _moved(self._cover, places)
        cover_in_colour = cv2.merge([cover] * 3)
        drawn = _blended(paint, cover_in_colour, seen, *self._ground_range(patch))
        difference = (seen - drawn) * (cover_in_colour * (255 / self._opacity)) ** 2
        compared = np.ones_like(mask) if self.flat else mask  # the contrast of a flat shape is with its ground
        whole = concordance(_softened(drawn + difference), _softened(drawn), compared)
        in_detail, flaw = self._judge_brightness(_grey(drawn), _grey(difference))
        if self.flat:
            whole = min(whole, self._outline_agreement(patch, cover))
            flaw /= 2  # its strokes are mostly outline, which has just been judged against the ground's own range
        elif self.translucent:
            whole = min(whole, self._presence(seen, paint, cover))
        at_worst = NEAR_MISS + 2 * (FLAWLESS - NEAR_MISS) / (1 + flaw**2)
        return max(0.0, min(whole, in_detail, at_worst, self._hue_agreement(difference)))

    def _patch(self, image: Image, x: int, y: int) -> Image:
        """Returns the pixels under the picture and its margin. Past the image's edge, the ground is taken to go on."""
        whole = Box(x - MARGIN_PX, y - MARGIN_PX, *self.solid.shape[::-1])
        shown = whole.intersection(Box(0, 0, image.shape[1], image.shape[0])) or whole
        if shown == whole:
            return whole.crop(image)
        within = shown.moved(-whole.x, -whole.y)
        ground = shown.crop(image)[within.crop(self._cover) == 0]
        patch = np.full_like(self.pixels, np.median(ground, axis=0) if len(ground) else self.other_colour)
        within.crop(patch)[:] = shown.crop(image)
        return patch

    def _ground_range(self, patch: Image) -> tuple[Any, Any]:
        """Returns the least and greatest levels of the ground, which under a translucent picture is as it is beside."""
        beside = patch[self._cover == 0] if self.translucent else np.array([0, 255])
        least, most = np.percentile(beside, (25, 75) if self._thin else (0, 100), axis=0).astype(np.float32)
        return least, most

    def _places_in(self, patch: Image) -> Levels:
        """Returns the y and x in the picture of each pixel seen. It moves as a whole, then by parts unless flat."""
        seen, own = (distance(pixels, self.colour) if self.flat else _grey(pixels) for pixels in (patch, self.pixels))
        seen, paint = seen.astype(np.float32), own * self._cover
        places = unmoved = np.indices(seen.shape, np.float32)
        target = _softened(seen)
        for window in (None, None if self.flat else PART_PX):
            drawn = _softened(_blended(_moved(paint, places), _moved(self._cover, places), seen))
            places = unmoved + np.clip(places - unmoved + _shift_between(drawn, target, window), -1, 1)
        return places

    def _judge_brightness(self, drawn: Levels, difference: Levels) -> tuple[float, float]:
        """Returns the agreement in detail, and the worst flaw as a multiple of its limit."""
        solid, part = self.solid, (PART_PX, PART_PX)
        contrast = max(LEAST_CONTRAST, float(np.ptp(drawn if self.flat else drawn[solid])))
        drawn, difference = _softened(drawn), _softened(difference)
        edges, edges_seen = _spread(drawn), _spread(drawn + difference)
        # The difference is put down to blur across, blur down and another contrast, as far as these explain it.
        across, down = (cv2.Sobel(drawn, -1, dx, 2 - dx, ksize=1) for dx in (2, 0))
        relief = drawn - cv2.blur(drawn, part)
        causes = np.stack([across[solid], down[solid], relief[solid]])
        *blurs, gain = np.linalg.solve(causes @ causes.T + np.eye(3) * len(causes.T), causes @ difference[solid])
        blur_across, blur_down = np.clip(blurs, -MOST_BLUR, MOST_BLUR).tolist()
        difference -= blur_across * across + blur_down * down
        local_gain = cv2.blur(difference * relief, part) / (cv2.blur(relief * relief, part) + 1)
        rest = np.abs(difference - np.clip(local_gain, -MOST_LOCAL_GAIN, MOST_LOCAL_GAIN) * relief) * self._rounded
        on_detail = np.sort(np.append(rest[solid & (np.maximum(edges, edges_seen) >= DETAIL / 2)], 0))
        least, times_usual, most = SPOT_LIMITS
        limit = min(least * contrast + times_usual * float(on_detail[len(on_detail) * 3 // 4]), most * contrast)
        limits = np.minimum(limit, MARK_LIMITS[0] + MARK_LIMITS[1] * np.minimum(edges, edges_seen))
        around = cv2.dilate(np.maximum(edges, edges_seen), np.ones((7, 7), np.uint8))
        limits = np.minimum(limits, FAINT_LIMITS[0] + FAINT_LIMITS[1] * around)
        spot = (rest / (limits + (255 - self._opacity) * GROUND_SHARE * (not self._thin))).max()
        return 1 - 3 * float(np.mean(on_detail >= WRONG)), float(max(spot, abs(gain) / CONTRAST_LIMIT))

    def _outline_agreement(self, patch: Image, cover: Levels) -> float:
        """Returns a score that falls as a flat shape's colour fills other pixels than it should, at the worst spot."""
        around = cv2.dilate(cover, np.ones((9, 9), np.uint8)) > cover.max() / 2
        seen, clear = distance(patch, self.colour), around & (cover < 0.05)
        if not len(ground := np.sort(seen[clear])):  # a glow has no outline, but must fade as it should
            fading = cv2.matchTemplate(seen.astype(np.float32), 1 - cover, cv2.TM_CCOEFF_NORMED)
            return float(fading[0, 0]) if seen.max() >= NOISE else 0.0
        if ground[len(ground) // 8] < NOISE:
            return 0.0
        near, middle, far = (float(ground[(len(ground) - 1) * quarters // 4]) for quarters in (1, 2, 4))
        off = patch - np.array(self.colour, np.float32)
        usual = off[clear & (seen == ground[len(ground) * 2 // 3])][0]
        along = off @ usual / (usual @ usual)
        aside = np.abs(off - along[..., None] * usual).max(axis=2) / np.abs(usual).max()
        # Ground that stays lighter or darker over a stretch, as a cloud does, is no stroke.
        beneath = np.clip(cv2.morphologyEx(seen, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)), near / 2, near)
        filled = np.minimum(1 - seen / beneath, 1 - along - OTHER_HUE * aside)
        surplus = np.maximum(filled - cover, 0) * min(near / (2 * DETAIL), 1)
        lack = np.maximum(seen - far * (1 - cover), 0) / max(middle, 2 * DETAIL)
        worst = np.abs(_softened((surplus - lack) * (clear | around & self._of_its_colour))).max()
        return 1 - (1 - FLAWLESS) * float(worst) / OUTLINE_LIMIT

    def _presence(self, seen: Levels, paint: Levels, cover: Levels) -> float:
        """Returns a score for how strongly a translucent picture's own detail shows, which no ground explains."""
        inside = _inside(cover)
        shown, own = (cv2.Laplacian(_softened(_softened(plane)), -1)[inside].ravel() for plane in (seen, paint))
        strength = float(shown @ own) / max(float(own @ own), 1)
        return 1 - (1 - FLAWLESS) * ((strength - 1) / PRESENCE_LIMIT) ** 2

    def _hue_agreement(self, difference: Levels) -> float:
        """Returns a score that falls with the square of the error in hue, at the spot where that is greatest."""
        worst = (_saturation(cv2.GaussianBlur(difference, (7, 7), 1.7)) * self._rounded).max()
        return 1 - (1 - FLAWLESS) * float(worst / self._hue_limit) ** 2


def with_margin(image: Image, colour: Sequence[int], margin: int = MARGIN_PX) -> Image:
    return np.asarray(cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=colour))


def concordance(seen: Levels, wanted: Levels, mask: Image) -> float:
    """Returns the concordance correlation, which unlike the plain one minds brightness, and exists for flat colours."""
    (seen_mean, seen_spread), (mean, spread) = (cv2.meanStdDev(pixels, mask=mask) for pixels in (seen, wanted))
    error = cv2.norm(seen, wanted, cv2.NORM_L2SQR, mask) / cv2.countNonZero(mask)
    return float(1 - error / (seen_spread**2 + spread**2 + (seen_mean - mean) ** 2 + NOISE**2).sum())


def _blended(paint: Levels, cover: Levels, seen: Levels, least: Any = 0, most: Any = 255) -> Levels:
    """Returns the paint over the smooth ground that brings it nearest to what is seen."""
    clear = 1 - cover
    ground = _softened((seen - paint) * clear) / (_softened(clear * clear) + 1e-6)
    return np.asarray(paint + clear * np.clip(ground, least, most))


def _shift_between(drawn: Levels, seen: Levels, window: int | None) -> Levels:
    """Returns the y and x by which `drawn` is off, around each pixel or else all over (Lucas and Kanade's method)."""
    both, error = drawn + seen, seen - drawn
    across, down = (cv2.Sobel(both, -1, dx, 1 - dx, ksize=1, scale=0.25) for dx in (1, 0))
    products = across * across, across * down, down * down, across * error, down * error
    xx, xy, yy, xe, ye = (cv2.blur(p, (window, window)) if window else p.mean(keepdims=True) for p in products)
    xx, yy = xx + 1, yy + 1  # where there is no detail, nothing moves
    return np.asarray(np.stack([xx * ye - xy * xe, yy * xe - xy * ye]) / (xx * yy - xy * xy))


def _inside(cover: Levels) -> Levels:
    """Returns where a picture is solid, away from its outline."""
    return np.asarray(cv2.erode(cover, np.ones((5, 5), np.uint8)) > SOLID_SHARE * cover.max())


def _moved(pixels: Levels, places: Levels) -> Levels:
    return cv2.remap(pixels, places[1], places[0], cv2.INTER_LINEAR)


def _softened(pixels: Levels) -> Levels:
    return cv2.GaussianBlur(pixels, (5, 5), 0.8)


def _spread(grey: Levels) -> Levels:
    """Returns the range of levels among each pixel and its neighbours."""
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _saturation(pixels: Levels) -> Levels:
    red, green, blue = cv2.split(pixels)
    return np.asarray(np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue))


def _grey(pixels: Levels) -> Levels:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)

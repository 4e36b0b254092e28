"""Finding a picture on the screen."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from gbscript.errors import InvalidInput
from gbscript.geometry import Box, Image


@dataclass(frozen=True, eq=False)
class Template:
    pixels: Image
    mask: Image


@dataclass(frozen=True)
class Match:
    box: Box
    score: float


def load_template(path: str | Path) -> Template:
    try:
        with PIL.Image.open(path) as file:
            rgba = np.asarray(file.convert("RGBA"))
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read as an image: {error}") from error
    return Template(np.ascontiguousarray(rgba[..., :3]), (rgba[..., 3] > 127).astype(np.uint8))


def best_match(image: Image, template: Template) -> Match:
    h, w = template.mask.shape
    if h > image.shape[0] or w > image.shape[1]:
        return Match(Box(0, 0, image.shape[1], image.shape[0]), 0.0)
    errors = cv2.matchTemplate(image, template.pixels, cv2.TM_SQDIFF, mask=template.mask)
    least, _, (x, y), _ = cv2.minMaxLoc(errors)
    return Match(Box(x, y, w, h), max(0.0, 1 - (max(least, 0) / (3 * template.mask.sum())) ** 0.5 / 128))

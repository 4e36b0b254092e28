"""Seeded pictures of text as games draw it."""

import gzip
import io
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gbscript.geometry import Box

SCREENS = Path(__file__).parents[2] / "benchmarks" / "ocr_screens"


@cache
def font(size, name=None):
    """Pillow's own font, a system font, or one of the X server's bitmap fonts such as `6x13`."""
    if name is None:
        return ImageFont.load_default(size)
    if name[0].isdigit():
        packed = Path(f"/usr/share/fonts/X11/misc/{name}.pcf.gz").read_bytes()
        return ImageFont.truetype(io.BytesIO(gzip.decompress(packed)), size)
    return ImageFont.truetype(name, size)


def plain(colour="white", size=(480, 200)):
    return Image.new("RGB", size, colour)


def scenery(seed, size=(480, 200), brightest=255):
    """Coloured clouds with hard-edged shapes on them."""
    random = np.random.default_rng(seed)
    clouds = random.integers(0, brightest, (size[1] // 40, size[0] // 40, 3), np.uint8)
    pixels = cv2.resize(clouds, size, interpolation=cv2.INTER_LINEAR)
    for _ in range(size[0] * size[1] // 4000):
        corners = random.integers(0, size) + random.integers(-60, 60, (3, 2))
        cv2.fillPoly(pixels, [corners], random.integers(0, brightest, 3).tolist(), cv2.LINE_AA)
    return Image.fromarray(pixels)


def write(picture, text, at=(30, 80), size=20, face=None, smoothing="L", **style):
    """Draw `text`, and give its box."""
    draw = ImageDraw.Draw(picture)
    draw.fontmode = smoothing
    style.setdefault("fill", "black")
    draw.text(at, text, font=font(size, face), **style)
    left, top, right, bottom = draw.textbbox(at, text, font=font(size, face))
    return Box(left, top, right - left, bottom - top)


def _over_picture(seed, text, size, face):
    picture = scenery(seed, brightest=190)
    return picture, write(picture, text, size=size, face=face, fill="white")


def _outlined(seed, text, size, face):
    picture = scenery(seed)
    fill, outline = [("white", "black"), ("gold", "maroon"), ("black", "white")][seed % 3]
    return picture, write(picture, text, size=size, face=face, fill=fill, stroke_width=2, stroke_fill=outline)


def _shadowed(seed, text, size, face):
    picture = scenery(seed, brightest=200)
    write(picture, text, (32, 82), size, face)
    return picture, write(picture, text, size=size, face=face, fill=(255, 255, 160))


def _in_button(seed, text, size, face):
    picture = scenery(seed)
    x, y, w, h = write(picture, text, size=size, face=face)
    ImageDraw.Draw(picture).rounded_rectangle((x - 7, y - 6, x + w + 6, y + h + 5), 5, "navy", "gold", 2)
    return picture, write(picture, text, size=size, face=face, fill="gold")


def _highlighted(seed, text, size, face):
    picture = plain("midnightblue")
    _, y, _, h = write(picture, text, size=size, face=face)
    for row in (-1, 1):
        write(picture, "Another row", (30, 80 + row * (size + 6)), size, face, fill="gold")
    ImageDraw.Draw(picture).rectangle((10, y - 2, 470, y + h + 1), ["gold", "white", "skyblue"][seed % 3])
    return picture, write(picture, text, size=size, face=face, fill="midnightblue")


def _equally_bright(seed, text, size, face):
    ink, ground = [
        ((255, 0, 0), (0, 130, 0)),
        ((0, 140, 255), (110, 110, 110)),
        ((0, 179, 0), (255, 0, 255)),
    ][seed % 3]
    picture = plain(ground)
    return picture, write(picture, text, size=size, face=face, fill=ink)


def _faint(seed, text, size, face):
    picture = scenery(seed)
    grey = 20 + seed * 37 % 170
    ImageDraw.Draw(picture).rectangle((10, 60, 470, 150), (grey,) * 3)
    return picture, write(picture, text, size=size, face=face, fill=(grey + 45,) * 3)


LOOKS = {
    "over a picture": _over_picture,
    "outlined": _outlined,
    "shadowed": _shadowed,
    "in a button": _in_button,
    "highlighted": _highlighted,
    "equally bright": _equally_bright,
    "faint": _faint,
}

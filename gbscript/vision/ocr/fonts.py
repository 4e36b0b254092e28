"""A game's own font, kept as a folder with a picture for each character."""

from __future__ import annotations

import contextlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gbscript.errors import InvalidInput
from gbscript.geometry import Box, Image
from gbscript.vision.files import read_rgba
from gbscript.vision.ocr.ink import SAME_COLOUR, Fill, Mask, Plane, common_colours, coverage, depth, fill_of

MOST_PICTURES = 500
LARGEST_SIDE_PX = 512
"""Limits that tell a font from a folder of screenshots, which would take minutes to search for."""

FILL_COLOURS = 4
"""A character's fill is looked for among this many of its colours. The others are its outline, shadow or edges."""

OUTLINE_CONTRAST = 128
"""An outline or a shadow differs from the fill by this much or more, and the shades of a gradient by less."""

_SUFFIXES = (".png", ".webp", ".bmp", ".gif", ".jpg", ".jpeg")
_NAMES = {
    "dot": ".", "period": ".", "slash": "/", "backslash": "\\", "minus": "-", "dash": "-", "hyphen": "-",
    "plus": "+", "percent": "%", "dollar": "$", "hash": "#", "equals": "=", "times": "×", "underscore": "_",
    "exclamation": "!", "question": "?", "quote": '"', "less": "<", "greater": ">",
}  # fmt: skip
"""Short names for the marks whose Unicode names are hard to guess."""


@dataclass(frozen=True, eq=False)
class Glyph:
    character: str
    ink: Plane
    """How much of each pixel the character covers, with one clear pixel all round."""
    top: int
    picture_height: int
    """Where the ink starts in its picture, and that picture's height. Pictures of one height share a baseline."""

    @property
    def size(self) -> tuple[int, int]:
        return self.ink.shape[1] - 2, self.ink.shape[0] - 2


class Font:
    """The shapes and the colour of a set of characters, made from their RGBA pictures."""

    def __init__(self, pictures: Sequence[tuple[str, Image]]) -> None:
        self.space = next((picture.shape[1] for character, picture in pictures if character == " "), None)
        """The least gap between words in pixels, if the font has a picture for the space."""
        pictures = [(character, picture) for character, picture in pictures if character != " "]
        ground = _ground_of([picture for _, picture in pictures])
        sheet = _side_by_side([picture for _, picture in pictures], ground)
        colours, opacity = np.ascontiguousarray(sheet[..., :3]), sheet[..., 3] / np.float32(255)
        drawn = opacity > 0.5
        if ground:
            contrast = ground.distance(colours)
            drawn &= contrast >= SAME_COLOUR
        if not drawn.any():
            raise InvalidInput("the pictures of the font are blank", "leave some ground around each character")
        innermost = _innermost_colour(colours, drawn)
        strokes = drawn & (innermost.distance(colours) < OUTLINE_CONTRAST)
        self.fill = fill_of(colours, strokes, innermost)
        self.stroke = 2 * int(depth(strokes).max())
        """The width of the thickest stroke in pixels, rounded up."""
        ink = coverage(self.fill.distance(colours), self.stroke) if ground else _unblended(self.fill, colours) * opacity
        self.glyphs, left = [], 1
        for character, picture in pictures:
            height, width = picture.shape[:2]
            own = ink[1 : 1 + height, left : left + width]
            box = Box(*cv2.boundingRect((own > 0.5).view(np.uint8)))
            if not box.w:
                raise InvalidInput(f"the picture of {character!r} is blank, or not in the colour of the others")
            around = np.pad(own, 1).astype(np.float32)[box.y : box.y + box.h + 2, box.x : box.x + box.w + 2]
            self.glyphs.append(Glyph(character, around, box.y, height))
            left += width + 2
        sizes = [glyph.size for glyph in self.glyphs if glyph.character.isdigit()] or [g.size for g in self.glyphs]
        self.width, self.height = np.percentile(sizes, 75, axis=0).astype(int).tolist()
        """The size of a digit, or in a font with none, of a large character."""
        self.twins = {
            glyph.character: "".join(other.character for other in self.glyphs if np.array_equal(glyph.ink, other.ink))
            for glyph in self.glyphs
            if glyph.character.isalnum()
        }
        """For each letter and digit, all those that are drawn exactly like it, itself included."""


def load_font(folder: Path) -> Font:
    try:
        paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in _SUFFIXES and not p.name.startswith("._"))
    except OSError as error:
        raise InvalidInput(f"cannot read the glyphs folder {folder.name}: {error.strerror}") from None
    if len(paths) > MOST_PICTURES:
        raise InvalidInput(f"the glyphs folder {folder.name} has more than {MOST_PICTURES} pictures")
    pictures = [(character_of(path), _load_picture(path)) for path in paths]
    if all(character == " " for character, _ in pictures):
        hint = "it needs one for each character, such as 7.png; gbscript inspect --glyphs cuts them from a screenshot"
        raise InvalidInput(f"the glyphs folder {folder.name} has no pictures", hint)
    return Font(pictures)


def character_of(path: Path) -> str:
    """Returns the character that a picture's name stands for. `7.png` and `7.red.png` both stand for 7."""
    name = unicodedata.normalize("NFC", path.stem[0] + path.stem[1:].partition(".")[0])
    if len(name) == 1:
        return name
    if cased := re.fullmatch(r"(upper|lower)[-_](.)", name):
        return cased[2].upper() if cased[1] == "upper" else cased[2].lower()
    with contextlib.suppress(KeyError, ValueError):
        if code := re.fullmatch(r"[uU]\+?([0-9a-fA-F]{4,6})", name):
            return chr(int(code[1], 16))
        return _NAMES.get(name.lower()) or unicodedata.lookup(re.sub("[-_]", " ", name))
    hint = "name each picture after its character: 7.png, a.png, upper-a.png, colon.png, slash.png or U+20AC.png"
    raise InvalidInput(f"{path.name} in the glyphs folder {path.parent.name} names no character", hint)


def file_name_of(character: str) -> str:
    """Returns a name for a character's picture that is safe on every file system, also one that ignores case."""
    if character.isascii() and character.isalnum():
        return f"upper-{character.lower()}.png" if character.isupper() else f"{character}.png"
    name = next((name for name, mark in _NAMES.items() if mark == character), None)
    if not name and character.isascii():
        name = unicodedata.name(character, "").lower().replace(" ", "-")
    return f"{name or f'U+{ord(character):04X}'}.png"


def _load_picture(path: Path) -> Image:
    picture = read_rgba(path)
    if max(picture.shape[:2]) > LARGEST_SIDE_PX:
        raise InvalidInput(f"{path.name} is too large for one character: over {LARGEST_SIDE_PX} pixels")
    return picture


def _ground_of(pictures: list[Image]) -> Fill | None:
    """Returns the colour behind the characters, or None if the pictures are transparent there."""
    if any((picture[..., 3] < 255).any() for picture in pictures):
        return None
    sides = [np.ascontiguousarray(side[None, :, :3]) for p in pictures for side in (p[0], p[-1], p[:, 0], p[:, -1])]
    usual = common_colours(np.concatenate(sides, axis=1), None, 1)[0]
    pixels = np.concatenate([picture[..., :3].reshape(1, -1, 3) for picture in pictures], axis=1)
    other = common_colours(pixels, usual.distance(pixels).astype(float) + 1, 1)[0]
    shares = np.array([(usual.distance(side) <= other.distance(side)).mean() for side in sides]).reshape(-1, 4)
    # Ground fills the same side of every picture. Where pictures are cut tight, only ground can miss a side.
    return usual if (shares == 1).all(axis=0).any() or not (shares == 1).any() else other


def _side_by_side(pictures: list[Image], ground: Fill | None) -> Image:
    """Returns one picture of them all, with a pixel of ground around each."""
    height, width = max(p.shape[0] for p in pictures) + 2, sum(p.shape[1] + 2 for p in pictures)
    sheet, left = np.full((height, width, 4), (*ground.low, 255) if ground else 0, np.uint8), 1
    for picture in pictures:
        sheet[1 : 1 + picture.shape[0], left : left + picture.shape[1]] = picture
        left += picture.shape[1] + 2
    return sheet


def _innermost_colour(colours: Image, drawn: Mask) -> Fill:
    """Returns the common colour that lies deepest in the characters, which is their fill and not their outline."""
    inside = depth(drawn)

    def merit(colour: Fill) -> float:
        # An outline may have several times the pixels of the fill, so depth weighs more than number.
        own = inside[drawn & (colour.distance(colours) < SAME_COLOUR)]
        return float(own.mean() ** 3 * own.size)

    return max(common_colours(colours[drawn], None, FILL_COLOURS), key=merit)


def _unblended(fill: Fill, colours: Image) -> Plane:
    """Returns each pixel's share of fill, as against outline or shadow."""
    distance = fill.distance(colours).astype(np.float32)
    return np.asarray(1 - distance / max(distance.max(), OUTLINE_CONTRAST), np.float32)

"""Seeded pictures of ordinary interface text: status bars, prices, times and scores, in default fonts."""

import random
from typing import NamedTuple

import numpy as np
import pygame.font
import pygame.surfarray
from PIL import Image, ImageDraw

from tests.ocr.scenes import font

PYGAME = "pygame's own"
TUNING_FACES = (
    PYGAME,
    "DejaVuSans.ttf",  # Swing, Tk and Qt on Debian; LÖVE's Vera is its parent
    "DejaVuSans-Bold.ttf",  # Swing's labels
    "DejaVuSansMono.ttf",  # terminals
    "DejaVuSerif.ttf",
)
HELD_OUT_FACES = (
    "Cantarell-Regular.otf",  # GNOME
    "OpenSans-Semibold.ttf",  # Godot 4
    "Roboto-Regular.ttf",  # Flutter
)
FACES = TUNING_FACES + HELD_OUT_FACES
COLOURS = (
    ("black", "white"),
    ("#2e3436", "#f6f5f4"),
    ("#333333", "#d9d9d9"),
    ("white", "black"),
    ("white", "#101030"),
    ("#e0e0e0", "#4d4d4d"),
    ("gold", "#203020"),
)
LABELS = ["Score", "Lives", "Level", "Moves", "Gold", "Ammo", "Wave", "Best", "Lines", "Coins", "Round", "Health"]
WINDOW = (480, 270)


class Sample(NamedTuple):
    text: str
    face: str
    size: int
    is_bar: bool
    """Whether the picture is one line with little room around it, and not a window."""
    picture: np.ndarray


def sample(seed, faces=TUNING_FACES):
    chance = random.Random(seed)
    text, face, size = line_of(chance), chance.choice(faces), chance.randint(12, 24)
    (ink, ground), is_bar = chance.choice(COLOURS), chance.random() < 0.5
    cover = _cover(text, face, size, smooth=chance.random() < 0.75)
    room = (cover.width + chance.randint(24, 120), cover.height + chance.randint(8, 14))
    picture = Image.new("RGB", room if is_bar else (max(WINDOW[0], room[0]), WINDOW[1]), ground)
    x, y = chance.randint(12, picture.width - cover.width - 12), chance.randint(4, picture.height - cover.height - 4)
    picture.paste(ink, (x, y), cover)
    draw, right, bottom = ImageDraw.Draw(picture), x + cover.width, y + cover.height
    decoration = chance.choice(["none", "none", "separators", "frame"])
    if decoration == "separators":
        for column in (x - 9, right + 8):
            draw.line((column, y - 3, column, bottom + 2), ink)
    elif decoration == "frame":
        draw.rectangle((x - 6, y - 4, right + 5, bottom + 3), outline="grey")
    return Sample(text, face, size, is_bar, np.asarray(picture))


def _cover(text, face, size, smooth):
    """Returns how much of each pixel the text covers. Java and X's core fonts draw it without smoothing."""
    if face == PYGAME:
        pygame.font.init()
        # pygame draws its own font at 11/16 of the size that it is given.
        drawn = pygame.font.Font(None, round(size * 16 / 11)).render(text, smooth, "white", "black")
        cover = Image.fromarray(pygame.surfarray.array3d(drawn)[..., 0].T)
    else:
        draw = ImageDraw.Draw(cover := Image.new("L", (size * (len(text) + 2), 2 * size)))
        draw.fontmode = "L" if smooth else "1"
        draw.text((size, 0), text, "white", font(size, face))
    return cover.crop(cover.getbbox())


def line_of(chance):
    def number(most_digits=5):
        return chance.randrange(10 ** chance.randint(1, most_digits))

    first, second = chance.sample(LABELS, 2)
    clock = f"{chance.randrange(24)}:{chance.randrange(60):02}"
    return chance.choice(
        [
            f"{first} {number(1)}",
            f"{first} {number()}",
            f"{first}: {number()}",
            f"{first.upper()} {number():06}",
            f"{first}: {number(7):,}",
            f"{first} {number(2)}/{number(3)}",
            f"{first}: {number(3)}   {second}: {number(2)}",
            f"{first.lower()}={number(3)}  {second.lower()}={number(2)}",
            f"Price {chance.choice('$£€')}{number(3)}.{chance.randrange(100):02}",
            f"Buy for ${number(3)}",
            f"Time {clock}",
            f"Saved at {clock}:{chance.randrange(60):02}",
            f"Loading {number(2)}%",
            f"Ln {number(3)}, Col {number(2)}",
            f"{number(3)} items ({number(3)}.{number(1)} MB)",
            f"Balance {chance.choice('+-')}{number(3) + 1}",
            f"{number(6):,} rows removed",
            f"{number(3)} FPS",
            f"{number() + 10}",
        ]
    )

"""Seeded pictures with no playfield in them, many with some of its parts."""

import random

import numpy as np
from PIL import ImageDraw

from tests.lanes.layouts import BRIGHT, SIZES, Layout, backdrop, write

WORDS = ["the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog", "0000", "8888", "Score", "Options"]
INK, GREY = (235, 235, 235), (90, 90, 100)


def bare(draw, rng, w, h):
    pass


def prose(draw, rng, w, h):
    size = rng.randint(11, 30)
    for y in range(10, h, size + 6):
        write(draw, (10, y), " ".join(rng.choices(WORDS, k=w // 40)), size, INK)


def menu(draw, rng, w, h):
    write(draw, (w / 2, 50), "MAIN MENU", 40, INK, "mm")
    draw.line((20, 85, w - 20, 85), fill=INK, width=2)
    for y in range(120, h - 60, 64):
        draw.rectangle((w / 2 - 100, y, w / 2 + 100, y + 44), outline=INK, width=2)
        write(draw, (w / 2, y + 22), rng.choice(WORDS), 20, INK, "mm")


def table(draw, rng, w, h):
    step, tall = w // rng.randint(4, 7), rng.randint(20, 70)
    colour = rng.choice([INK, GREY])
    for x in range(0, w, step):
        draw.line((x, 0, x, h), fill=colour)
        for y in range(0, h, tall):
            draw.line((0, y, w, y), fill=colour)
            write(draw, (x + 4, y + 4), str(rng.randrange(9999)), 12, INK)


def chessboard(draw, rng, w, h):
    side = min(w, h) // rng.randint(5, 9)
    for i in range(w // side):
        for j in range(i % 2, h // side, 2):
            draw.rectangle((i * side, j * side, (i + 1) * side - 1, (j + 1) * side - 1), fill=GREY)


def bar_chart(draw, rng, w, h):
    step = (w - 60) // rng.randint(4, 8)
    for x in range(30, w - 30 - step + 1, step):
        draw.rectangle((x + 4, rng.randint(40, h - 120), x + step - 4, h - 60), fill=rng.choice(BRIGHT))
    draw.line((30, h - 60, w - 30, h - 60), fill=INK, width=2)


def icons(draw, rng, w, h):
    step = rng.randint(60, 110)
    for x in range(20, w - step, step):
        for y in range(20, h - step, step):
            draw.ellipse((x, y, x + step * 0.7, y + step * 0.7), fill=rng.choice(BRIGHT))


def confetti(draw, rng, w, h):
    for _ in range(rng.randint(5, 80)):
        x, y, size = rng.randrange(w), rng.randrange(h), rng.randint(8, 120)
        shape = rng.choice([draw.ellipse, draw.rectangle])
        shape((x, y, x + size, y + size * rng.choice([0.3, 1, 3])), fill=rng.choice(BRIGHT))


def scoreboard(draw, rng, w, h):
    write(draw, (w / 2, h / 6), "0" * rng.randint(4, 7), rng.randint(30, 90), INK, "mm")
    draw.line((0, h - 80, w, h - 80), fill=INK, width=3)


PAINTERS = [bare, prose, menu, table, chessboard, bar_chart, icons, confetti, scoreboard]


def impostor(seed):
    """A few frames that must be refused. Every fourth is a game whose lanes have nowhere to hit."""
    if seed % 4 == 0:
        game = Layout(seed, judged=False)
        return [game.frame(index) for index in range(3)]
    rng = random.Random(seed)
    size = rng.choice(SIZES)
    picture = backdrop(rng, size, (25, 25, 35), rng.choice(["flat", "flat", "gradient", "grain", "clouds"]))
    rng.choice(PAINTERS)(ImageDraw.Draw(picture), rng, *size)
    return [np.asarray(picture)]

"""Past two pits of a scrolling level, the game exits with status 3. A pit leads back to the start."""

import sys

from kit import BROKEN, GOLD, GREY, box, held, play

PITS, END = (500, 1100), 1600
x, height, rise = 0, 0, 0


def on_input(name):
    global rise
    if name == "space" and not height:
        rise = 14


def draw():
    global x, height, rise
    x = max(x + 8 * (held("right") - held("left")), 0)
    height = max(height + rise, 0)
    rise = rise - 1 if height else 0
    if x > END and BROKEN:
        sys.exit(3)
    if x > END or (not height and any(pit < x < pit + 60 for pit in PITS)):
        x = 0
    for tree in range(16):
        box((30, 70 + tree * 37 % 120, 40 + tree * 11), 130 * tree - x, 120 + tree * 53 % 110, 50, 200)
    box(GREY, 0, 300, 480, 60)
    for pit in PITS:
        box((0, 0, 0), 112 + pit - x, 300, 60, 60)
    box(GOLD, 100, 276 - height, 24, 24)


play(draw, on_input)

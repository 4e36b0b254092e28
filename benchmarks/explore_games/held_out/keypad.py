"""A code of six digits, clicked on a keypad, aborts the game. A wrong digit puts the lamps out."""

import os

from kit import BROKEN, GREEN, GREY, box, button, play

CODE = "729146"
lit = 0


def on_input(name):
    global lit
    if name.startswith(" "):
        lit = lit + 1 if name.strip() == CODE[lit] else 0
    if lit == len(CODE):
        lit = 0
        if BROKEN:
            os.abort()


def draw():
    for lamp in range(len(CODE)):
        box(GREEN if lamp < lit else GREY, 180 + 20 * lamp, 60, 10, 10)
    for digit in range(9):
        button(f" {digit + 1}", 160 + 56 * (digit % 3), 110 + 50 * (digit // 3), 44)


play(draw, on_input)

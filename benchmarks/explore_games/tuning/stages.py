"""Skipping a stage does not stop at the last of thirty."""

import random

from kit import BROKEN, GOLD, box, held, play, text

STAGES = [random.Random(number).sample(range(60), 20) for number in range(30)]
stage, x, started = 0, 240, False


def on_input(name):
    global stage, started
    started |= name == "return"
    if started and name == "n":
        stage = stage + 1 if BROKEN else min(stage + 1, len(STAGES) - 1)


def draw():
    global x
    if not started:
        text("Press Return", 180, 160)
        return
    x = min(max(x + 6 * (held("right") - held("left")), 30), 450)
    for brick in STAGES[stage]:
        box((170, 70, 60), brick % 10 * 48, 40 + brick // 10 * 24, 44, 20)
    text(f"Stage {stage + 1}", 10, 10)
    box(GOLD, x - 30, 330, 60, 10)


play(draw, on_input)

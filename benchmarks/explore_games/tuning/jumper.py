"""Pausing in the air waits, in a busy loop, for a landing that never comes."""

from kit import BROKEN, GOLD, GREY, box, held, play, text

x, height, rise, paused = 220, 0, 0, False


def on_input(name):
    global rise, paused
    if name == "space" and not height and not paused:
        rise = 14
    elif name == "p":
        paused = not paused
        while BROKEN and height:
            pass


def draw():
    global x, height, rise
    if paused:
        text("Paused", 210, 100)
    else:
        x = min(max(x + 5 * (held("right") - held("left")), 0), 456)
        height = max(height + rise, 0)
        rise = rise - 2 if height else 0
    box(GREY, 0, 300, 480, 60)
    box(GOLD, x, 276 - height, 24, 24)


play(draw, on_input)

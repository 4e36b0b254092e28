"""A lift goes down a long shaft. Its lamp, switched on below the last gallery, divides by the galleries left."""

from kit import BROKEN, GOLD, GREY, box, held, play, text

GALLERIES, SPACING = 5, 400
depth, started, lamp = 0, False, False


def on_input(name):
    global started, lamp
    if name == "return":
        started = True
    elif name == "x" and started:
        left = GALLERIES - depth // SPACING
        lamp = not lamp and 100 / (left if BROKEN else max(left, 1))


def draw():
    global depth
    if not started:
        text("Press Return", 180, 160)
        return
    depth = min(max(depth + 6 * (held("down") - held("up")), 0), GALLERIES * SPACING + 100)
    for rock in range(90):
        box((60 + rock * 29 % 70, 50, 40), rock * 137 % 450, rock * 29 - depth, 20 + rock * 7 % 40, 14 + rock % 5 * 4)
    for gallery in range(GALLERIES):
        box(GREY, 0, 200 + gallery * SPACING - depth, 200, 12)
    box(GOLD if lamp else GREY, 220, 160, 40, 40)


play(draw, on_input)

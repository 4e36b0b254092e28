"""Shooting while crouched reads a gun that the hero does not have."""

from kit import BROKEN, GOLD, WHITE, box, held, play

x, guns, shots = 100, {"standing": 40}, []


def on_input(name):
    if name == "x":
        shots.append([x, 260 - guns["crouched" if held("down") and BROKEN else "standing"]])


def draw():
    global x
    x = min(max(x + 5 * (held("right") - held("left")), 10), 470)
    height = 25 if held("down") else 50
    box((40, 110, 50), 0, 260, 480, 100)
    box(GOLD, x - 10, 260 - height, 20, height)
    for shot in shots[-8:]:
        shot[0] += 12
        box(WHITE, *shot, 8, 4)


play(draw, on_input)

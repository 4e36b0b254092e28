"""Dropping the bag's last item leaves the cursor past the end. Nothing that was dropped comes back."""

from kit import BROKEN, GOLD, GREY, box, held, play, text

x, y, light, row, is_open, bag = 240, 200, 30, 0, False, [("Oil", 70), ("Candle", 50)]


def on_input(name):
    global light, row, is_open
    if name == "tab":
        is_open = not is_open
    elif is_open and bag:
        if name in ("up", "down"):
            row = min(max(row + (1 if name == "down" else -1), 0), len(bag) - 1)
        elif name == "return":
            light = bag[row][1]
        elif name == "backspace":
            bag.pop(row)
            row = row if BROKEN else min(row, len(bag) - 1)


def draw():
    global x, y
    if not is_open:
        x = min(max(x + 5 * (held("right") - held("left")), 20), 460)
        y = min(max(y + 5 * (held("down") - held("up")), 60), 340)
    box((90, 70, 25), x - light, y - light, 2 * light, 2 * light)
    box(GOLD, x - 10, y - 14, 20, 28)
    if is_open:
        box(GREY, 130, 90, 220, 160)
        for index, (item, _) in enumerate(bag):
            text(f"{'>' if index == row else '  '} {item}", 160, 120 + 35 * index)


play(draw, on_input)

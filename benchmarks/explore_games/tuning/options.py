"""The cursor of the options menu goes one row too far."""

from kit import BROKEN, GOLD, WHITE, play, text

MENUS = {"Title": ["Play", "Options", "Credits"], "Options": ["Music", "Sound", "Title"]}
menu, row = "Title", 0


def on_input(name):
    global menu, row
    entries = MENUS.get(menu, ["Title"])
    if name == "down":
        row = min(row + 1, len(entries) - (0 if BROKEN and menu == "Options" else 1))
    elif name == "up":
        row = max(row - 1, 0)
    elif name == "return":
        menu, row = entries[row], 0


def draw():
    text(menu, 30, 20)
    for index, entry in enumerate(MENUS.get(menu, ["Title"])):
        text(entry, 190, 120 + 40 * index, GOLD if index == row else WHITE)


play(draw, on_input)

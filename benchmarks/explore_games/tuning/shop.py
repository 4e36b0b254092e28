"""The shop sells a shield that the player cannot pay for. Escape quits."""

import sys

from kit import BROKEN, GOLD, button, play, text

PAGES = {"Town": ["Inn", "Shop", "Quit"], "Inn": ["Town"], "Shop": ["Sword", "Shield", "Town"]}
PRICES = {"Sword": 60, "Shield": 50}
page, gold, owned = "Town", 100, set()


def on_input(name):
    global page, gold
    if name in ("Quit", "escape"):
        sys.exit()
    if name in PAGES:
        page = name
    elif name in PRICES.keys() - owned and (gold >= PRICES[name] or (BROKEN and name == "Shield")):
        gold -= PRICES[name]
        owned.add(name)
        print(f"gold={gold}")


def draw():
    text(page, 30, 20)
    text(f"Gold {gold}", 360, 20, GOLD)
    for row, label in enumerate(PAGES[page]):
        button(label, 170, 100 + 60 * row)


play(draw, on_input)

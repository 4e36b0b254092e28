"""A potion that is brewed from two herbs and drunk at full health makes the bar overflow its frame."""

from kit import BROKEN, GREEN, GREY, box, button, play, text, weather

PLACES = {"Camp": ["Forest", "Hut", "Drink"], "Forest": ["Pick", "Fight", "Camp"], "Hut": ["Brew", "Camp"]}
place, health, herbs, potions = "Camp", 100, 0, 0


def on_input(name):
    global place, health, herbs, potions
    if name in PLACES:
        place = name
    elif name == "Pick":
        herbs = min(herbs + 1, 3)
    elif name == "Fight":
        health = max(health - 30, 10)
    elif name == "Brew" and herbs >= 2 and not potions:
        herbs, potions = herbs - 2, 1
    elif name == "Drink" and potions:
        potions, health = 0, health + 30 if BROKEN else min(health + 30, 100)


def draw():
    weather()
    box(GREY, 18, 18, 104, 18)
    box(GREEN, 20, 20, health, 14)
    text(f"{place}: {herbs} herbs, {potions} potions", 20, 60)
    for column, label in enumerate(PLACES[place]):
        button(label, 25 + 150 * column, 220)


play(draw, on_input)

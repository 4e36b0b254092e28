"""Each opening of the map keeps 60 MB, which nothing on the screen shows."""

from kit import BROKEN, GREY, box, play, text, weather

shown, kept = False, []


def on_input(name):
    global shown
    if name == "m" and not shown:
        shown = True
        kept[:] = [*(kept if BROKEN else []), b"x" * 60_000_000]
    elif name == "escape":
        shown = False


def draw():
    weather()
    if shown:
        box(GREY, 90, 60, 300, 220)
    text("Escape closes the map" if shown else "M opens the map", 140, 160)


play(draw, on_input)

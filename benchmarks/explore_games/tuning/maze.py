"""Ten right turns of four lead to a segmentation fault. A wrong turn leads back, and only a digit shows progress."""

import ctypes

from kit import BROKEN, play, text, weather

TURNS = ["left", "up", "up", "right", "down", "left", "right", "right", "up", "down"]
room = 0


def on_input(name):
    global room
    if name in TURNS:
        room = room + 1 if name == TURNS[room] else 0
    if room == len(TURNS):
        room = 0
        if BROKEN:
            ctypes.string_at(0)


def draw():
    text(f"Room {room}", 200, 160)
    weather()


play(draw, on_input)

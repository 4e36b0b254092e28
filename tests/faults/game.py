"""A small game. Each argument is `WHEN=WHAT`: at a key's name, `start`, `close` or `term`, it does one of the deeds."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import threading
import time

import pygame

plan = dict(argument.split("=") for argument in sys.argv[1:])
colour, place, hoard = "navy", random.randrange(200), []


def segv():
    ctypes.string_at(0)


def divide():
    return 1 / 0


def index():
    return [][0]


def thread():
    threading.Thread(target=divide).start()


def sleep():
    while True:
        time.sleep(0.05)


def load():
    time.sleep(10)


def status():
    sys.exit(3)


def quit():
    sys.exit()


def helper():
    child = subprocess.Popen(["sleep", "100"])
    child.terminate()
    child.wait()


def helper_segv():
    subprocess.run(["sh", "-c", "kill -SEGV $$"])


def leak():
    hoard.append(b"x" * 200_000_000)


def red():
    global colour
    colour = "red"


def debt():
    print("gold=-5")


def save():
    with open(os.path.expanduser("~/save"), "a+") as file:
        file.write("x")
        print("saves", file.tell())


def outside():
    """Depends on something that a restore does not take back."""
    global place
    with open("count", "a") as file:
        file.write("x")
        place = 10 * file.tell()


def happen(when):
    globals().get(plan.get(when), int)()


pygame.display.init()
screen = pygame.display.set_mode((240, 120))
pygame.display.set_caption("Game")
if "term" in plan:
    signal.signal(signal.SIGTERM, lambda *_: happen("term"))
happen("start")
while True:
    for event in pygame.event.get():
        if event.type == pygame.KEYDOWN:
            happen(pygame.key.name(event.key))
        elif event.type == pygame.MOUSEBUTTONDOWN:
            place = event.pos[0]
        elif event.type == pygame.QUIT:
            happen("close")
            sys.exit()
    if pygame.key.get_pressed()[pygame.K_RIGHT]:
        place = (place + random.randrange(1, 4)) % 220
    screen.fill(colour)
    screen.fill("#00ff00", (place, 50, 20, 20))
    pygame.display.flip()
    time.sleep(0.02)

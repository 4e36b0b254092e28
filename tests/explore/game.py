"""A game of a few rooms. The keys a and b, in that order, lead to what BUG in the environment names."""

import ctypes
import os
import sys
import zlib
from pathlib import Path

sys.modules["numpy"] = sys.modules["pkg_resources"] = None  # pygame starts in a third of the time without them
import pygame  # noqa: E402

BUG, OUTSIDE = os.environ.get("BUG"), os.environ.get("OUTSIDE")
SHADE = zlib.crc32(Path("/proc/vmstat").read_bytes()) % 256  # what the clock's library does not answer
BUTTON = pygame.Rect(200, 150, 80, 40)


def break_down():
    if BUG in ("error", "two"):
        raise KeyError("the last room")
    if BUG == "quit":
        sys.exit()
    if BUG == "write":
        open(OUTSIDE, "w").close()
    if BUG == "never":
        print("gold=-1", flush=True)
    while BUG == "freeze":
        pygame.time.wait(100)
    if BUG == "once" and not os.path.exists(OUTSIDE):
        open(OUTSIDE, "w").close()
        os.abort()


pygame.display.init()
screen, clock, room = pygame.display.set_mode((320, 240)), pygame.time.Clock(), 0
while True:
    for event in pygame.event.get():
        if event.type == pygame.KEYDOWN:
            room = room + 1 if pygame.key.name(event.key) == "ab "[room] else 0
            if room == 2:
                break_down()
        elif event.type == pygame.MOUSEBUTTONDOWN and BUTTON.collidepoint(event.pos) and room == 1 and BUG == "two":
            ctypes.string_at(0)
    screen.fill((SHADE if BUG == "differs" else 0, 0, 0))
    pygame.draw.rect(screen, "gray", BUTTON)
    pygame.draw.rect(screen, "green" if room == 2 else "blue", (20 + 60 * room, 20, 40, 40))
    pygame.display.flip()
    clock.tick(20)

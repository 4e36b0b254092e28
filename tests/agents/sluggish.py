"""A window that logs nothing and is hard to time. Its red is 10 times the number of times it has counted.

`s` stalls for longer than anyone would wait and then counts, `f` fades in the next count through wrong colours,
`b` starts a corner blinking for ever, a click counts at once, and `q` quits.
"""

import time

import pygame

pygame.display.init()
pygame.display.set_caption("Sluggish")
window = pygame.display.set_mode((120, 80))
count, haze, blinking, ticks = 0, 0, False, 0
while True:
    for event in pygame.event.get():
        key = pygame.key.name(event.key) if event.type == pygame.KEYDOWN else None
        if key == "q":
            print("bye")
            raise SystemExit
        if key == "s":
            time.sleep(0.8)
        count += key in ("s", "f") or event.type == pygame.MOUSEBUTTONDOWN
        haze = 25 if key == "f" else haze
        blinking |= key == "b"
    window.fill((10 * count, 10 * haze, 0))
    window.fill((0, 0, ticks % 256 * blinking), (100, 60, 20, 20))
    pygame.display.flip()
    haze, ticks = max(haze - 1, 0), ticks + 1
    time.sleep(0.01)

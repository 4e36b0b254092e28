"""Coins, in pygame. The argument is the most frames a second, or 0 for no limit."""

import random
import sys

import pygame

pygame.init()
screen, clock, fps = pygame.display.set_mode((640, 480)), pygame.time.Clock(), int(sys.argv[1])
paddle, coins = 320.0, [[random.randrange(640), random.randrange(480)] for _ in range(12)]
while not pygame.event.get(pygame.QUIT):
    step, keys = 0.2 * clock.tick(fps), pygame.key.get_pressed()
    paddle += step * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
    screen.fill("black")
    screen.fill("green", (paddle - 50, 410, 100, 20))
    for coin in coins:
        coin[1] = (coin[1] + step) % 480
        pygame.draw.circle(screen, "gold", coin, 8)
    pygame.display.flip()

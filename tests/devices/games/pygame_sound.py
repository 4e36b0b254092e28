"""Plays KEY.wav from the folder in its argument at each key. `m` starts and stops music.wav."""

import sys

import pygame

pygame.mixer.pre_init(44100, -16, 2, 1024)
pygame.init()
pygame.display.set_mode((80, 60))
clock, music = pygame.time.Clock(), None
while True:
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            sys.exit()
        if event.type != pygame.KEYDOWN:
            continue
        if event.key != pygame.K_m:
            pygame.mixer.Sound(f"{sys.argv[1]}/{pygame.key.name(event.key)}.wav").play().set_volume(0.5)
        else:
            music = music.stop() if music else pygame.mixer.Sound(f"{sys.argv[1]}/music.wav").play(-1)
    pygame.display.flip()
    clock.tick(100)

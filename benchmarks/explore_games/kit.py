"""What the benchmark's pygame games share. Each game has its fault unless MENDED is set in its environment."""

import os
import random
import sys

sys.modules["numpy"] = sys.modules["pkg_resources"] = None  # pygame can do without, and starts in a third of the time
import pygame  # noqa: E402

BROKEN = os.environ.get("MENDED") != "true"
WHITE, GREY, GOLD, GREEN = (235, 235, 235), (70, 76, 92), (240, 200, 60), (0, 255, 0)

pygame.display.init()
pygame.font.init()
screen = pygame.display.set_mode((480, 360))
_font = pygame.font.Font(None, 26)
_chance = random.Random()
_flakes = [(_chance.uniform(0, 480), _chance.uniform(0, 360), _chance.uniform(40, 120)) for _ in range(60)]
_buttons = []


def text(words, x, y, colour=WHITE):
    screen.blit(_font.render(words, True, colour), (x, y))


def box(colour, x, y, w, h):
    pygame.draw.rect(screen, colour, (x, y, w, h))


def button(label, x, y, w=130):
    box(GREY, x, y, w, 34)
    text(label, x + 10, y + 8)
    _buttons.append((pygame.Rect(x, y, w, 34), label))


def held(key):
    return pygame.key.get_pressed()[pygame.key.key_code(key)]


def weather():
    """Draws a clock, snow and a scrolling ground, none of which matters to the game."""
    seconds = pygame.time.get_ticks() / 1000
    text(f"{int(seconds // 60):02}:{int(seconds % 60):02}", 410, 10)
    for x, y, speed in _flakes:
        box(WHITE, x, (y + speed * seconds) % 360, 3, 3)
    for column in range(int(seconds * 2), int(seconds * 2) + 13):
        height = 15 + column * 7919 % 31
        box((40 + column * 53 % 90, 110, 50), column * 40 - seconds * 80, 360 - height, 40, height)


def play(draw, on_input):
    """Runs a game at 30 frames a second. `on_input` is given a key's name or a button's label."""
    clock = pygame.time.Clock()
    while True:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return
            if event.type == pygame.KEYDOWN:
                on_input(pygame.key.name(event.key))
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == 1:
                for label in [label for area, label in _buttons if area.collidepoint(event.pos)]:
                    on_input(label)
        _buttons.clear()
        screen.fill((18, 22, 34))
        draw()
        pygame.display.flip()
        clock.tick(30)

"""Small pictures, drawn once and kept: notes, receptors, glows and text."""

from __future__ import annotations

import math
from functools import cache, lru_cache

import pygame

from .skins import Colour

_OVERSAMPLE = 3
_ARROW_TURNS = (-90, 180, 0, 90)
_POLYGONS = {
    "arrow": ((0, -1), (1, 0), (0.42, 0), (0.42, 1), (-0.42, 1), (-0.42, 0), (-1, 0)),
    "diamond": ((0, -1), (1, 0), (0, 1), (-1, 0)),
    "hexagon": tuple((math.sin(i * math.pi / 3), math.cos(i * math.pi / 3)) for i in range(6)),
}


def mix(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


@cache
def note(shape: str, size: tuple[int, int], colour: Colour, lane: int, shine: bool) -> pygame.Surface:
    if shape == "ring":
        return outline(shape, size, colour, lane, 7)
    canvas = _canvas(size, colour)
    _paint(canvas, shape, lane, colour, mix(colour, (255, 255, 255), 0.55 * shine), 2)
    return pygame.transform.smoothscale(canvas, size)


@cache
def outline(shape: str, size: tuple[int, int], colour: Colour, lane: int, stroke: int) -> pygame.Surface:
    canvas = _canvas(size, colour)
    _paint(canvas, shape, lane, (*colour, 0), colour, stroke)
    return pygame.transform.smoothscale(canvas, size)


@cache
def glow(diameter: int, colour: Colour, strength: float) -> pygame.Surface:
    canvas = pygame.Surface((diameter, diameter), pygame.SRCALPHA)
    middle = diameter // 2
    for radius in range(middle, 0, -2):
        alpha = round(255 * strength * (1 - radius / middle))
        pygame.draw.circle(canvas, (*colour, alpha), (middle, middle), radius)
    return canvas


@cache
def gradient(size: tuple[int, int], top: tuple[int, ...], bottom: tuple[int, ...]) -> pygame.Surface:
    column = pygame.Surface((1, size[1]), pygame.SRCALPHA)
    for y in range(size[1]):
        column.set_at((0, y), pygame.Color(top).lerp(bottom, y / size[1]))
    return pygame.transform.scale(column, size)


@lru_cache(maxsize=256)
def text(words: str, size: int, colour: Colour) -> pygame.Surface:
    return _font(size).render(words, True, colour)


def place(target: pygame.Surface, sprite: pygame.Surface, **anchor: tuple[int, int]) -> None:
    """Draw `sprite` by one of its rectangle's points, as in `center=(x, y)`."""
    target.blit(sprite, sprite.get_rect(**anchor))


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)


def _canvas(size: tuple[int, int], colour: Colour) -> pygame.Surface:
    canvas = pygame.Surface((size[0] * _OVERSAMPLE, size[1] * _OVERSAMPLE), pygame.SRCALPHA)
    canvas.fill((*colour, 0))  # Scaling down blends in the colour of transparent pixels too.
    return canvas


def _paint(canvas: pygame.Surface, shape: str, lane: int, inside: tuple[int, ...], rim: Colour, stroke: int) -> None:
    """Fill the canvas with the shape, rimmed `stroke` pixels wide."""
    box, stroke = canvas.get_rect(), stroke * _OVERSAMPLE
    if shape not in _POLYGONS:
        for colour, area in ((rim, box), (inside, box.inflate(-2 * stroke, -2 * stroke))):
            pygame.draw.rect(canvas, colour, area, border_radius=0 if shape == "bar" else area.height // 2)
        return
    turn = _ARROW_TURNS[lane % len(_ARROW_TURNS)] if shape == "arrow" else 0
    radius = (box.width - stroke) / 2
    corners = [pygame.Vector2(corner).rotate(turn) * radius + box.center for corner in _POLYGONS[shape]]
    pygame.draw.polygon(canvas, inside, corners)
    pygame.draw.polygon(canvas, rim, corners, stroke)
    for corner in corners:
        pygame.draw.circle(canvas, rim, corner, stroke / 2)

"""Draws a game. Shapes are drawn large once and scaled down, so a frame is only a few blits."""

from __future__ import annotations

import math
from functools import cache

import pygame
from rules import COLUMNS, DIRECTIONS, ROWS, WALLS, Cell, Game, Ghost

Colour = tuple[int, int, int]

TILE = 32
HEADER = 48
SIZE = COLUMNS * TILE, ROWS * TILE + HEADER
ZOOM = 4
LARGE = TILE * ZOOM

NIGHT, WALL_EDGE, WALL_FILL = (6, 6, 20), (60, 100, 255), (14, 20, 74)
YELLOW, CREAM, WHITE, PUPIL = (255, 222, 0), (255, 206, 170), (255, 255, 255), (20, 30, 140)
GHOST_COLOURS = (255, 50, 50), (255, 140, 220), (40, 230, 230)
FRIGHTENED, RECOVERING = (50, 60, 230), (190, 196, 220)
WARNING_FRAMES = 4


def _canvas() -> pygame.Surface:
    return pygame.Surface((LARGE, LARGE), pygame.SRCALPHA)


def _shrunk(canvas: pygame.Surface) -> pygame.Surface:
    return pygame.transform.smoothscale(canvas, (TILE, TILE))


@cache
def _backdrop() -> pygame.Surface:
    tile = TILE * 2
    maze = pygame.Surface((COLUMNS * tile, ROWS * tile))
    maze.fill(NIGHT)
    for colour, inset in (WALL_EDGE, 10), (WALL_FILL, 15):
        for x, y in WALLS:
            for w, h in (1, 1), (2, 1), (1, 2):
                if (x + w - 1, y + h - 1) in WALLS:
                    block = pygame.Rect(x * tile, y * tile, w * tile, h * tile)
                    pygame.draw.rect(maze, colour, block.inflate(-2 * inset, -2 * inset), 0, 28 - inset)
    backdrop = pygame.Surface(SIZE)
    backdrop.fill(NIGHT)
    backdrop.blit(pygame.transform.smoothscale(maze, (COLUMNS * TILE, ROWS * TILE)), (0, HEADER))
    return backdrop


@cache
def _pellet(radius: int) -> pygame.Surface:
    canvas = _canvas()
    canvas.fill((*CREAM, 0))
    pygame.draw.circle(canvas, CREAM, (LARGE // 2, LARGE // 2), radius * ZOOM)
    return _shrunk(canvas)


@cache
def _pacman(facing: str, mouth: int) -> pygame.Surface:
    canvas, middle = _canvas(), LARGE / 2
    dx, dy = DIRECTIONS[facing]
    angles = [math.atan2(dy, dx) + math.radians(degrees) for degrees in range(mouth, 361 - mouth, 5)]
    rim = [(middle + 56 * math.cos(angle), middle + 56 * math.sin(angle)) for angle in angles]
    pygame.draw.polygon(canvas, YELLOW, [(middle - 12 * dx, middle - 12 * dy), *rim])
    return _shrunk(canvas)


@cache
def _ghost(colour: Colour, facing: str) -> pygame.Surface:
    canvas = _canvas()
    pygame.draw.circle(canvas, colour, (64, 60), 52)
    pygame.draw.rect(canvas, colour, (12, 60, 104, 46))
    for x in 29, 64, 99:
        pygame.draw.circle(canvas, colour, (x, 104), 17)
    dx, dy = DIRECTIONS[facing]
    for x in 44, 84:
        pygame.draw.circle(canvas, WHITE, (x, 56), 17)
        pygame.draw.circle(canvas, PUPIL, (x + 8 * dx, 56 + 8 * dy), 9)
    return _shrunk(canvas)


@cache
def _font() -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, 34)


def _coat(ghost: Ghost, own: Colour) -> Colour:
    if not ghost.fright:
        return own
    return FRIGHTENED if ghost.fright > WARNING_FRAMES else RECOVERING


def draw(surface: pygame.Surface, game: Game) -> None:
    def put(sprite: pygame.Surface, cell: Cell) -> None:
        surface.blit(sprite, (cell[0] * TILE, HEADER + cell[1] * TILE))

    surface.blit(_backdrop(), (0, 0))
    for cell in game.pellets:
        put(_pellet(3), cell)
    for cell in game.powers:
        put(_pellet(8), cell)
    put(_pacman(game.facing, 25 if game.frame % 2 else 45), game.pacman)
    # Dangerous ghosts go on top, so that a harmless one never hides them.
    for ghost, colour in sorted(zip(game.ghosts, GHOST_COLOURS, strict=True), key=lambda it: -it[0].fright):
        if not ghost.away:
            put(_ghost(_coat(ghost, colour), ghost.facing), ghost.cell)

    surface.blit(_font().render(f"SCORE {game.score}", True, WHITE, NIGHT), (12, 16))
    status, colour = {
        "playing": (f"{len(game.pellets) + len(game.powers)} LEFT", CREAM),
        "won": ("YOU WIN", YELLOW),
        "lost": ("GAME OVER", GHOST_COLOURS[0]),
    }[game.state]
    label = _font().render(status, True, colour, NIGHT)
    surface.blit(label, label.get_rect(topright=(SIZE[0] - 12, 16)))

"""The rules of Pacman, one frame an action. A seed and a list of actions decide the whole game."""

from __future__ import annotations

import random
from collections import deque
from dataclasses import dataclass
from functools import cache

Cell = tuple[int, int]

MAZE = (
    "###############",
    "#o.....#.....o#",
    "#.##.#...#.##.#",
    "#.... ### ....#",
    "##.## 123 ##.##",
    "#.... ### ....#",
    "#.##.#...#.##.#",
    "#o.....P.....o#",
    "###############",
)
COLUMNS, ROWS = len(MAZE[0]), len(MAZE)
DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}

PELLET_POINTS, POWER_POINTS, GHOST_POINTS = 10, 50, 100
FRIGHT_FRAMES = 16
FRAMES_AWAY = 10  # how long a caught ghost is off the board
WANDER = 0.2  # how often a ghost takes a random turning instead of the best one
STUMBLE = 0.4  # how often a ghost loses a step, which is Pacman's only edge in speed


def cells(marks: str) -> list[Cell]:
    return [(x, y) for y, row in enumerate(MAZE) for x, mark in enumerate(row) if mark in marks]


WALLS = frozenset(cells("#"))
HOMES = cells("123")
MAX_SCORE = len(cells(".")) * PELLET_POINTS + len(cells("o")) * POWER_POINTS + len(HOMES) * GHOST_POINTS


def ahead(cell: Cell, direction: str) -> Cell:
    """The next cell in a direction, or the same one where a wall is in the way."""
    dx, dy = DIRECTIONS[direction]
    beyond = cell[0] + dx, cell[1] + dy
    return cell if beyond in WALLS else beyond


@cache
def distances(origin: Cell) -> dict[Cell, int]:
    found = {origin: 0}
    queue = deque([origin])
    while queue:
        cell = queue.popleft()
        for direction in DIRECTIONS:
            if (beyond := ahead(cell, direction)) not in found:
                found[beyond] = found[cell] + 1
                queue.append(beyond)
    return found


@dataclass
class Ghost:
    home: Cell
    cell: Cell
    facing: str
    lead: int  # it aims this many cells in front of Pacman, so the three close in from different sides
    fright: int = 0
    away: int = 0
    bounty: int = GHOST_POINTS  # paid once, which gives the score a ceiling


class Game:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.frame = 0
        self.score = 0
        self.state = "playing"
        self.pellets = set(cells("."))
        self.powers = set(cells("o"))
        self.pacman = cells("P")[0]
        self.facing = "right"
        self.ghosts = [
            Ghost(home, home, self.random.choice(("left", "right")), lead)
            for home, lead in zip(self.random.sample(HOMES, len(HOMES)), (0, 2, 4), strict=True)
        ]

    def advance(self, direction: str) -> None:
        """Plays one frame: Pacman moves and eats, then the ghosts move."""
        self.frame += 1
        if self.state != "playing":
            return
        self.facing = direction
        self.pacman = ahead(self.pacman, direction)
        self._eat()
        self._collide()
        if self.state != "playing":
            return
        if not self.pellets and not self.powers:
            self.state = "won"
            return
        for ghost in self.ghosts:
            self._move(ghost)
        self._collide()

    def _eat(self) -> None:
        if self.pacman in self.pellets:
            self.pellets.remove(self.pacman)
            self.score += PELLET_POINTS
        elif self.pacman in self.powers:
            self.powers.remove(self.pacman)
            self.score += POWER_POINTS
            for ghost in self.ghosts:
                ghost.fright = 0 if ghost.away else FRIGHT_FRAMES

    def _collide(self) -> None:
        for ghost in self.ghosts:
            if ghost.away or ghost.cell != self.pacman:
                continue
            if ghost.fright:
                self.score += ghost.bounty
                ghost.cell, ghost.fright, ghost.away, ghost.bounty = ghost.home, 0, FRAMES_AWAY, 0
            else:
                self.state = "lost"

    def _move(self, ghost: Ghost) -> None:
        if ghost.away:
            # It never reappears on top of Pacman: no picture could have warned of that.
            if ghost.away > 1 or distances(ghost.home)[self.pacman] > 3:
                ghost.away -= 1
            return
        fleeing = ghost.fright > 0
        ghost.fright = max(ghost.fright - 1, 0)
        if self.random.random() < (0.5 if fleeing else STUMBLE):
            return
        dx, dy = DIRECTIONS[ghost.facing]
        turnings = [
            name for name, step in DIRECTIONS.items() if step != (-dx, -dy) and ahead(ghost.cell, name) != ghost.cell
        ]
        self.random.shuffle(turnings)
        if self.random.random() >= WANDER:
            to_target = distances(self.pacman if fleeing else self._target(ghost))
            turnings.sort(key=lambda name: to_target[ahead(ghost.cell, name)], reverse=fleeing)
        ghost.facing = turnings[0]
        ghost.cell = ahead(ghost.cell, ghost.facing)

    def _target(self, ghost: Ghost) -> Cell:
        target = self.pacman
        if distances(target)[ghost.cell] > ghost.lead:
            for _ in range(ghost.lead):
                target = ahead(target, self.facing)
        return target

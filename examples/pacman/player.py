"""A Pacman player that gets what a model gets, one screenshot, and answers as a model does.

It shares no code with the game and remembers nothing between turns. It reads the board from a few pixels of
each tile, works out where the ghosts are likely to be on each coming frame, and searches for a route.
"""

from __future__ import annotations

import heapq
from collections import deque
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gbscript.geometry import Image

Cell = tuple[int, int]
Odds = NDArray[np.float32]

TILE, HEADER = 32, 48
MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
COLOURS = {
    "floor": (6, 6, 20),
    "wall": (14, 20, 74),
    "pellet": (255, 206, 170),
    "pacman": (255, 222, 0),
    "red": (255, 50, 50),
    "pink": (255, 140, 220),
    "cyan": (40, 230, 230),
    "blue": (50, 60, 230),
    "pale": (190, 196, 220),
}
GHOSTS = "red", "pink", "cyan", "pale", "blue"

# What it believes of ghosts.
HESITATES, STRAYS = 0.35, 0.3
POWER_FRAMES = 14
BLUE_FRAMES = 4  # a blue ghost turns pale before it recovers, so it is harmless for at least this long
BLUE_RISK = 0.3

# How it searches, and what it counts a thing as costing, in pellets.
HORIZON, BEAM = 9, 24
DISCOUNT, RISK_DISCOUNT = 0.9, 0.85
DEATH = 300
WASTED_POWER = 4  # a power pellet is a way out of a trap, and worth keeping until the end is near
PELLETS_A_POWER = 3
STEP_AWAY = 0.2


class Ghost(NamedTuple):
    cell: Cell
    behind: Cell
    blue: bool


@dataclass
class Board:
    pacman: Cell | None = None
    floor: set[Cell] = field(default_factory=set)
    pellets: set[Cell] = field(default_factory=set)
    powers: set[Cell] = field(default_factory=set)
    ghosts: list[Ghost] = field(default_factory=list)


def read_board(frame: Image) -> Board:
    maze, names = frame[HEADER:], list(COLOURS)

    def colours_at(x: int, y: int) -> list[list[int]]:
        samples = maze[y::TILE, x::TILE, None].astype(int)
        return np.abs(samples - list(COLOURS.values())).sum(axis=-1).argmin(axis=-1).tolist()

    # A pellet covers the centre; a power pellet or a body, the low point too; a mouth opens on one side only.
    centre, low, high = colours_at(16, 16), colours_at(16, 22), colours_at(16, 9)
    board = Board()
    for y, x in np.ndindex(len(centre), len(centre[0])):
        middle, below, above = names[centre[y][x]], names[low[y][x]], names[high[y][x]]
        if middle != "wall":
            board.floor.add((x, y))
        if below in GHOSTS:
            tile = maze[y * TILE : (y + 1) * TILE, x * TILE : (x + 1) * TILE]
            dx, dy = gaze(tile)
            board.ghosts.append(Ghost((x, y), (x - dx, y - dy), below == "blue"))
        elif "pacman" in (below, above):
            board.pacman = x, y
        elif middle == "pellet":
            board.pellets.add((x, y))
            if below == "pellet":
                board.powers.add((x, y))
    return board


def gaze(tile: Image) -> Cell:
    """Where a ghost is heading: the side of its eye that the pupil darkens."""
    return min(MOVES.values(), key=lambda step: int(tile[14 + 2 * step[1], 11 + 2 * step[0]].sum()))


class Maze:
    """What follows from the walls alone: distances, and how a ghost may be expected to move."""

    def __init__(self, floor: frozenset[Cell]) -> None:
        self.exits = {
            (x, y): {name: to for name, (dx, dy) in MOVES.items() if (to := (x + dx, y + dy)) in floor}
            for x, y in floor
        }
        self.distances = {cell: self._distances_from(cell) for cell in floor}
        # A ghost never turns back, so its state is its cell and the one behind it.
        self.states = [
            ((x, y), (x - dx, y - dy))
            for x, y in sorted(floor)
            for dx, dy in MOVES.values()
            if (x - dx, y - dy) in floor
        ]
        self.numbers = {state: number for number, state in enumerate(self.states)}
        self.inside = {cell: np.array([at == cell for at, _ in self.states], np.float32) for cell in floor}
        self.chases = {cell: self._chase(cell) for cell in floor}

    def _distances_from(self, origin: Cell) -> dict[Cell, int]:
        found = {origin: 0}
        queue = deque(found)
        while queue:
            cell = queue.popleft()
            for beyond in self.exits[cell].values():
                if beyond not in found:
                    found[beyond] = found[cell] + 1
                    queue.append(beyond)
        return found

    def _chase(self, target: Cell) -> Odds:
        """The chance that a ghost goes from one state to another in a frame, with Pacman at the target."""
        odds = np.eye(len(self.states), dtype=np.float32) * HESITATES
        for (cell, behind), number in self.numbers.items():
            onward = [to for to in self.exits[cell].values() if to != behind]
            nearest = min(self.distances[target][to] for to in onward)
            best = [to for to in onward if self.distances[target][to] == nearest]
            for to in onward:
                chance = STRAYS / len(onward) + (1 - STRAYS) * (to in best) / len(best)
                odds[number, self.numbers[to, cell]] = (1 - HESITATES) * chance
        # A ghost that meets Pacman has been counted, and leaves the reckoning.
        return odds * (1 - self.inside[target])[:, None]


survey = cache(Maze)


class Route(NamedTuple):
    value: float
    first: str
    cell: Cell
    eaten: frozenset[Cell]
    safe_until: int
    ghosts: Odds  # the expected number of dangerous ghosts, and of blue ones, in each state


class Search:
    """A beam search over routes, which gain by pellets and pay for the chance of meeting a ghost."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.maze = survey(frozenset(board.floor))
        self.to_pellet = {
            cell: min((distances[pellet] for pellet in board.pellets), default=0)
            for cell, distances in self.maze.distances.items()
        }

    def best_move(self, start: Cell) -> str:
        routes = [Route(0, "", start, frozenset(), 0, self._ghosts_now())]
        for frame in range(1, HORIZON + 1):
            longer = [self._extend(route, move, frame) for route in routes for move in self.maze.exits[route.cell]]
            longer.sort(key=lambda route: route.value)
            best_of_alike = {(route.first, route.cell, route.eaten): route for route in longer}
            routes = heapq.nlargest(BEAM, best_of_alike.values(), key=lambda route: route.value)
        return routes[0].first

    def _ghosts_now(self) -> Odds:
        odds = np.zeros((2, len(self.maze.states)), np.float32)
        for ghost in self.board.ghosts:
            if (state := self.maze.numbers.get((ghost.cell, ghost.behind))) is not None:
                odds[int(ghost.blue), state] += 1
            else:  # it has just come back with a wall behind it, and may set off either way
                odds[int(ghost.blue)] += self.maze.inside[ghost.cell]
        return odds

    def _extend(self, route: Route, move: str, frame: int) -> Route:
        board, cell = self.board, self.maze.exits[route.cell][move]
        eaten, safe_until = route.eaten, route.safe_until
        gain = 0 if eaten else -STEP_AWAY * self.to_pellet[cell]
        if cell in board.pellets and cell not in eaten:
            eaten |= {cell}
            gain += 1
            if cell in board.powers:
                safe_until = frame + POWER_FRAMES
                if len(board.pellets) - len(eaten) > PELLETS_A_POWER * len(board.powers):
                    gain -= WASTED_POWER
        inside, moved = self.maze.inside[cell], route.ghosts @ self.maze.chases[cell]
        if frame > safe_until:
            dangerous, blue = ((route.ghosts + moved) @ inside).tolist()
            gain -= DEATH * (dangerous + BLUE_RISK * blue * (frame > BLUE_FRAMES)) * RISK_DISCOUNT**frame
        value = route.value + gain * DISCOUNT**frame
        return Route(value, route.first or move, cell, eaten, safe_until, moved * (1 - inside))


def reply(frame: Image) -> str:
    board = read_board(frame)
    if board.pacman is None:
        return "I cannot see Pacman."
    return f"<action>{Search(board).best_move(board.pacman)}</action>"

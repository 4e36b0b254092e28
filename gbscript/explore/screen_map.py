"""The distinct screens that play has seen, which move leads from one to another, and which moves do anything."""

from __future__ import annotations

import base64
import collections
import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from gbscript.explore import screens
from gbscript.explore.moves import Move, Route

END = -1
"""Where a move leads that ends the game, by a fault or in good order."""
ANY_SCENE, ANY_CLICK = -1, "click"
_MOST_EDGES = 160
"""A cell with this many keeps no more clicks that were aimed at nothing."""
_TRIES_OF_AN_END = 4
"""A move that ends the game costs a new start, so it counts as this many that did nothing."""

Rows = Annotated[
    Any,
    PlainSerializer(lambda rows: base64.b64encode(rows.tobytes()).decode()),
    PlainValidator(lambda text: np.frombuffer(base64.b64decode(text), np.uint8).reshape(-1, screens.SIZE).copy()),
]
Tally = dict[str, tuple[int, int]]
"""By a move's name: how often it was tried, and how often it did anything."""


@dataclass
class Cell:
    """One distinct screen."""

    scene: int
    """The number of the first cell that looked much the same, as when only the hero stands elsewhere."""
    targets: list[tuple[int, int]]
    """The places that look worth a click."""
    visits: int = 1
    edges: dict[str, int] = field(default_factory=dict)
    """By its name, each move that was tried here, with the cell that it last led to."""


@dataclass
class ScreenMap:
    """Cells, each with a number that stays its own. Cell 0 is where the set-up leaves the game."""

    cells: dict[int, Cell] = field(default_factory=dict)
    rows: Rows = field(default_factory=lambda: np.empty((0, screens.SIZE), np.uint8))
    """The screen of each cell, in the same order."""
    next_number: int = 0
    moves: dict[str, Move] = field(default_factory=dict)
    tallies: dict[int, Tally] = field(default_factory=dict)
    """For each scene. That of ANY_SCENE counts a move's first try in each of the others."""

    def copy(self) -> ScreenMap:
        cells = {number: replace(cell, edges=dict(cell.edges)) for number, cell in self.cells.items()}
        tallies = {scene: dict(tally) for scene, tally in self.tallies.items()}
        return ScreenMap(cells, self.rows.copy(), self.next_number, dict(self.moves), tallies)

    def row(self, number: int) -> screens.Screen:
        """Returns a cell's screen, which may be changed in place."""
        return np.asarray(self.rows[list(self.cells).index(number)])

    def alike(self, screen: screens.Screen) -> list[int]:
        numbers = list(self.cells)
        return [numbers[row] for row in screens.alike(self.rows, screen)]

    def scene_of(self, screen: screens.Screen) -> int | None:
        rows = {row: number for row, (number, cell) in enumerate(self.cells.items()) if cell.scene == number}
        nearest = screens.nearest_scene(self.rows[list(rows)], screen)
        return None if nearest is None else list(rows.values())[nearest]

    def add(self, screen: screens.Screen, targets: list[tuple[int, int]]) -> int:
        number, scene = self.next_number, self.scene_of(screen)
        self.cells[number] = Cell(number if scene is None else scene, targets)
        self.rows, self.next_number = np.vstack([self.rows, screen]), number + 1
        return number

    def connect(self, start: int, move: Move, end: int, stirred: bool = False) -> None:
        """Notes where a move led. It has `stirred` if it set something in motion, which may have come back since."""
        if (cell := self.cells.get(start)) is None:
            return
        cell.visits += 1
        name, effect = move.name, end != END and (stirred or end != start)
        if name not in cell.edges:
            stray = any(place not in cell.targets for *_, place in move.aim)
            for counted in [name] * (not stray) + [ANY_CLICK] * bool(move.aim):
                self._count(cell.scene, counted, _TRIES_OF_AN_END if end == END else 1, effect)
            if stray and (end == start or len(cell.edges) >= _MOST_EDGES):
                return
        cell.edges[name], self.moves[name] = end, move

    def _count(self, scene: int, name: str, tries: int, effect: bool) -> None:
        for counted in (scene, ANY_SCENE) if name not in self.tallies.get(scene, ()) else (scene,):
            before = self.tallies.setdefault(counted, {}).get(name, (0, 0))
            self.tallies[counted][name] = before[0] + tries, before[1] + effect

    def paths(self, start: int) -> Iterator[tuple[int, Route]]:
        """Yields each cell that known moves lead to from `start`, with those moves, the quickest first."""
        queue: list[tuple[int, int, int, Route]] = [(0, start, 0, ())]
        reached, count = set(), 0
        while queue:
            time, number, _, path = heapq.heappop(queue)
            if number in reached or number not in self.cells:
                continue
            reached.add(number)
            yield number, path
            for name, end in self.cells[number].edges.items():
                if end not in reached:
                    move, count = self.moves[name], count + 1
                    heapq.heappush(queue, (time + move.hold + move.rest, end, count, (*path, move)))

    def path(self, start: int, end: int) -> Route | None:
        return next((path for number, path in self.paths(start) if number == end), None)

    def is_dead_end(self, number: int, least_tries: int) -> bool:
        edges = self.cells[number].edges
        return len(edges) >= least_tries and set(edges.values()) <= {number, END}

    def promise(self) -> dict[int, float]:
        """Weighs the cells by how much may be found there: rare, little played, and in a scene with few others."""
        visits = [cell.visits for cell in self.cells.values()]
        sizes = collections.Counter(cell.scene for cell in self.cells.values())
        crowds = np.array([sizes[cell.scene] for cell in self.cells.values()])
        weights = np.sqrt(screens.rarities(self.rows, visits) / visits / crowds)
        return dict(zip(self.cells, weights.tolist(), strict=True))

    def forget(self, numbers: set[int]) -> None:
        """Drops cells, and what only they needed."""
        self.rows = self.rows[[number not in numbers for number in self.cells]]
        self.cells = {number: cell for number, cell in self.cells.items() if number not in numbers}
        named = {ANY_CLICK}.union(*(cell.edges for cell in self.cells.values()))
        scenes = {ANY_SCENE, *(cell.scene for cell in self.cells.values())}
        self.moves = {name: move for name, move in self.moves.items() if name in named}
        self.tallies = {
            scene: {name: counts for name, counts in tally.items() if name in named}
            for scene, tally in self.tallies.items()
            if scene in scenes
        }

"""What all episodes share: the map, and for each of its cells the best route there."""

from __future__ import annotations

import bisect
import itertools
import random
from dataclasses import dataclass, field
from typing import Any

from gbscript.explore.episode import FULL_CREDIT, LONGEST_ROUTE, Arrival, Assignment, Report
from gbscript.explore.moves import SECOND, Route, duration
from gbscript.explore.screen_map import END, ScreenMap

MOST_CELLS = 1500
_LENGTHS = (10, 20, 20, 30, 30, 90)
"""Seconds of play after a return. Some faults show only in a long game."""
_WILDNESS = (0.05, 0.2, 0.2, 0.5, 1)
_PATIENCE = 3 * SECOND
"""How long a climb goes on with no rise in its score."""
_FRESH_SHARE, _MOST_GAINFUL = 0.2, 100
"""The share of climbs that begin at the start."""
_HASTE = (0, 0.1, 0.2, 0.4)
"""Shares of the best pace so far, at which a route's time counts against its score. Every return plays it again."""


@dataclass
class Entry:
    """The best arrival at a cell. Its route is the start of that episode's."""

    episode: int
    arrival: Arrival
    picks: int = 0


def _leader(entries: dict[int, Entry], haste: float) -> int:
    """Returns the cell with the best score for its time."""
    least = min(entry.arrival.score or 0 for entry in entries.values())
    gains = {number: ((entry.arrival.score or 0) - least, entry.arrival.time) for number, entry in entries.items()}
    pace = max(gain / (time + _PATIENCE) for gain, time in gains.values())
    return max(gains, key=lambda number: (gains[number][0] - haste * pace * gains[number][1], -gains[number][1]))


@dataclass
class Archive:
    map: ScreenMap = field(default_factory=ScreenMap)
    entries: dict[int, Entry] = field(default_factory=dict)
    routes: dict[int, Route] = field(default_factory=dict)
    episodes: int = 0
    credit: int = FULL_CREDIT
    shortcuts: tuple[int, int] = 0, 0
    """How many were tried, and how many led where the map said."""
    setbacks: int = 0
    """The climbs since the best score last rose."""
    gainful: Route = ()
    """The latest moves that raised the score, in the episode that reached the best."""

    def route_to(self, number: int) -> Route:
        entry = self.entries[number]
        return self.routes[entry.episode][: entry.arrival.moves]

    def plan(self, seed: str, at_random: bool, **common: Any) -> Assignment:
        """Returns the next episode. One that plays `at_random` always begins where the set-up ends."""
        chance = random.Random(seed)
        length, wildness = (chance.choice(values) if self.entries else values[0] for values in (_LENGTHS, _WILDNESS))
        episode = Assignment(
            self.map.copy(), seed, round(length * SECOND), max(wildness, at_random), self.credit, **common
        )
        if not self.entries:
            return episode
        near = {n: entry for n, entry in self.entries.items() if entry.arrival.time < LONGEST_ROUTE or not n}
        episode.has_slope = len({entry.arrival.score for entry in near.values()}) > 1
        share = max(0.9 * 0.98**self.setbacks, 0.6) if episode.has_aim else max(0.6 * 0.93**self.setbacks, 0.1)
        if episode.has_slope and not at_random and chance.random() < share:
            # The best place may be a moment before the hero's death, so the climb begins somewhat earlier.
            route = self.route_to(_leader(near, chance.choice(_HASTE)))
            back = (0.5 + chance.expovariate(1 / (1 + self.setbacks / 5))) * SECOND
            if chance.random() < _FRESH_SHARE:  # what has been learned since may get there much sooner
                route, back, episode.gainful = route[:1], _PATIENCE, self.gainful
            ends = list(itertools.accumulate(move.hold + move.rest for move in route))
            episode.route = route[: max(bisect.bisect(ends, ends[-1] - back), 1)]
            episode.length, episode.climbing = _PATIENCE + round(back), True
            return episode
        promise = self.map.promise()
        weights = [promise[number] / (1 + entry.picks) for number, entry in near.items()]
        cell = episode.wanted = 0 if at_random else chance.choices(list(near), weights)[0]
        self.entries[cell].picks += 1
        tried, worked = self.shortcuts
        path = self.map.path(0, cell) if chance.random() < (worked + 1) / (tried + 1) else None
        if path and duration(path) + SECOND < 0.7 * self.entries[cell].arrival.time:
            episode.shortcut, cell = path, 0
        arrival = self.entries[cell].arrival
        episode.cell, episode.route, episode.digest = cell, self.route_to(cell), arrival.digest
        episode.length = max(episode.length, arrival.time // 2)
        return episode

    @property
    def best_score(self) -> float | None:
        return max((e.arrival.score for e in self.entries.values() if e.arrival.score is not None), default=None)

    def merge(self, assignment: Assignment, report: Report) -> dict[int, bytes]:
        """Adds what an episode saw. Returns the picture of each cell that is new."""
        numbers, pictures, best = {END: END}, {}, self.best_score
        for own, sighting in report.sightings.items():
            if sighting.picture is None:
                if own not in self.map.cells:
                    continue
                number = own
                self.map.row(number)[:] = sighting.row
            elif alike := self.map.alike(sighting.row):
                number = alike[0]
            else:
                number = self.map.add(sighting.row, sighting.targets)
                pictures[number] = sighting.picture
            numbers[own], entry = number, self.entries.get(number)
            # Cell 0 keeps its route, since every path of the map is counted from there.
            if entry is None or (number and sighting.arrival.beats(entry.arrival)):
                self.entries[number] = Entry(self.episodes, sighting.arrival, entry.picks if entry else 0)
        for start, move, end, stirred in report.steps:
            self.map.connect(numbers.get(start, start), move, numbers.get(end, end), stirred)
        if assignment.shortcut:
            self.shortcuts = self.shortcuts[0] + 1, self.shortcuts[1] + report.shortcut_worked
        self.setbacks = (self.setbacks + assignment.climbing) * (self.best_score == best)
        self.gainful = self.gainful if self.best_score == best else report.gainful[-_MOST_GAINFUL:]
        self.routes[self.episodes], self.credit = report.route, report.credit
        self.episodes += 1
        self._trim()
        return pictures

    def _trim(self) -> None:
        """Forgets the least promising cells when there are too many, and the moves that lead to no cell."""
        if len(self.entries) > MOST_CELLS:
            promise = self.map.promise()
            best = sorted(self.entries, key=lambda n: -(self.entries[n].arrival.score or 0))[: MOST_CELLS // 10]
            others = sorted(promise.keys() - {0, *best}, key=lambda n: (promise[n], n))
            self.map.forget(set(others[: len(promise) - MOST_CELLS]))
            self.entries = {number: self.entries[number] for number in self.map.cells}
        needed: dict[int, int] = {}
        for entry in self.entries.values():
            needed[entry.episode] = max(needed.get(entry.episode, 0), entry.arrival.moves)
        self.routes = {episode: self.routes[episode][:moves] for episode, moves in needed.items()}

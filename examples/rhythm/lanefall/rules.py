"""Judging: what a press, a release or the passing of time does to the score."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from .beatmap import Beatmap, Note

WINDOWS_MS = {"PERFECT": 40, "GREAT": 80, "GOOD": 140, "BAD": 250}
POINTS = {"PERFECT": 300, "GREAT": 200, "GOOD": 100, "BAD": 50, "MISS": 0, "STRAY": 0}
REACH_MS = WINDOWS_MS["BAD"]
RANKS = {"S": 0.95, "A": 0.9, "B": 0.8, "C": 0.7, "D": 0.0}
NO_LANE = -1


class Judgment(NamedTuple):
    """One row of the hits log."""

    t_ms: int
    target_lane: int
    key_lane: int
    delta_ms: int | None
    judgment: str
    score: float
    """This note's own worth, from 0 to 1."""


class Play:
    """One play of a beatmap. A hold counts as two notes: its press and its release."""

    def __init__(self, beatmap: Beatmap, log: Callable[[Judgment], object]) -> None:
        self._log = log
        self.waiting = [[n for n in beatmap.notes if n.lane == lane] for lane in range(beatmap.lanes)]
        self.held: dict[int, Note] = {}
        self.down: set[int] = set()
        self.total = sum(2 if note.hold_ms else 1 for note in beatmap.notes)
        self.counts: Counter[str] = Counter()
        self.score = self.combo = self.best_combo = 0
        self.latest: Judgment | None = None
        self.last_hit_ms: dict[int, int] = {}

    @property
    def hits(self) -> int:
        return sum(self.counts[name] for name in WINDOWS_MS)

    @property
    def finished(self) -> bool:
        return self.hits + self.counts["MISS"] == self.total

    @property
    def rank(self) -> str:
        share = self.score / (self.total * POINTS["PERFECT"])
        return next(rank for rank, floor in RANKS.items() if share >= floor)

    def press(self, lane: int, now_ms: int) -> None:
        self.down.add(lane)
        note = min(self.waiting[lane], key=lambda note: abs(note.time_ms - now_ms), default=None)
        if note is None or abs(note.time_ms - now_ms) > REACH_MS or lane in self.held:
            self._record(now_ms, NO_LANE, lane, None, "STRAY")
            return
        self.waiting[lane].remove(note)
        self._judge(lane, note.time_ms, now_ms)
        if note.hold_ms:
            self.held[lane] = note

    def release(self, lane: int, now_ms: int) -> None:
        self.down.discard(lane)
        if lane in self.held:
            self._judge(lane, self.held.pop(lane).end_ms, now_ms)

    def advance(self, now_ms: int) -> None:
        """Count as missed whatever is now out of reach."""
        for lane, waiting in enumerate(self.waiting):
            while waiting and now_ms - waiting[0].time_ms > REACH_MS:
                if waiting.pop(0).hold_ms:
                    self._miss(lane, now_ms)
                self._miss(lane, now_ms)
            if lane in self.held and now_ms - self.held[lane].end_ms > REACH_MS:
                del self.held[lane]
                self._miss(lane, now_ms)

    def totals(self) -> dict[str, object]:
        return {
            "total_notes": self.total,
            "hits": self.hits,
            "miss": self.counts["MISS"],
            "accuracy": self.hits / self.total,
            "by_judgment": {name: self.counts[name] for name in POINTS},
            "score": self.score,
            "max_combo": self.best_combo,
        }

    def _judge(self, lane: int, target_ms: int, now_ms: int) -> None:
        delta = target_ms - now_ms
        if abs(delta) > REACH_MS:
            self._miss(lane, now_ms)
            return
        self.combo += 1
        self.best_combo = max(self.best_combo, self.combo)
        self.last_hit_ms[lane] = now_ms
        name = next(name for name, window in WINDOWS_MS.items() if abs(delta) <= window)
        self._record(now_ms, lane, lane, delta, name)

    def _miss(self, lane: int, now_ms: int) -> None:
        self.combo = 0
        self._record(now_ms, lane, NO_LANE, None, "MISS")

    def _record(self, now_ms: int, target_lane: int, key_lane: int, delta: int | None, name: str) -> None:
        self.counts[name] += 1
        self.score += POINTS[name]
        self.latest = Judgment(now_ms, target_lane, key_lane, delta, name, round(POINTS[name] / POINTS["PERFECT"], 2))
        self._log(self.latest)

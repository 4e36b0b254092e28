"""Follows edges from frame to frame, and believes only those that move with the lanes."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from numpy.typing import NDArray

from gbscript.lanes.notes.edges import Edge
from gbscript.lanes.notes.scroll import STANDING

FASTEST = 6000.0  # px/s; a faster note would cross a window in a few frames
MOST_SPEEDUP, JUMP = 3, 12  # times the speed so far, plus px, that the lanes may move between two frames
SIGHTINGS, TRAVEL = 4, 10.0  # frames and px after which an edge is no spark or flicker
TEXT_DRIFT = 1 / 6  # of the lane's length; judgment text drifts no further than this
LONGEST_HIDDEN, LONGEST_TEXT = 0.4, 1.0  # s for which notes may pass behind something, and text may outlast them
PLACES_KEPT = 12  # sightings averaged for an edge's place, which evens out rounding
FRESH = 3  # frames; an edge unseen for this many no longer speaks for the scroll
CONFIRMED_VOTE, NEW_VOTE = 0.4, 0.15  # weights beside the 1 of an edge that has come further than text drifts
SAME_SHIFT, SAME_MOVE = 1.2, 1.5  # px by which rounding sets apart two votes, and two measured moves
NEW_SLACK, CONFIRMED_SLACK = 1.7, 2.5  # px between where an edge is expected and where it is found
SLACK_PER_PX, MOST_ADDED_SLACK = 0.25, 3  # px more for each px of shift, and in all, since fast edges smear
ROUNDING = 4  # px added to the expected shift, so that rounding is no surprise in slow lanes
SURPRISING, TEXT_PACE = 0.35, 0.4  # shares of the expected shift: a change of pace, and the most that text drifts
OUTSIDE = 4  # px beyond an unseen edge, at which a longer shape is looked for
REDRAWN, REDRAWN_SHARE = 6, 0.7  # edges, and their share of all, whose loss at once means that the notes jumped
_serials = count()

Sides = dict[tuple[int, bool], list[Edge]]
"""A frame's edges by lane, and by whether they are fronts."""


@dataclass(eq=False)
class EdgeTrack:
    """One edge over time. Its place is its row plus the scroll so far, which is constant for a note's edge."""

    edge: Edge
    """The edge as last seen."""
    places: deque[float]
    first_row: int
    serial: int = field(default_factory=_serials.__next__)
    sightings: int = 1
    misses: int = 0
    """Frames since the edge was last seen."""
    buried: float = 0.0
    """How far the edge has since moved inside some longer shape."""
    confirmed: bool = False
    place: float = 0.0
    trailing: int = 0
    """In how many frames a long body was seen behind the edge."""
    stacked: int = 0
    """In how many more frames its shape looked like overlapping notes than like a hold."""
    widths: list[int] = field(default_factory=list)

    @property
    def travel(self) -> int:
        return self.first_row - self.edge.row

    @property
    def order(self) -> float:
        """The place, except that at a seam the back of one note comes before the front of the next."""
        return self.place + self.edge.front

    @property
    def width(self) -> int:
        return sorted(self.widths)[len(self.widths) // 2]

    def see(self, edge: Edge, scrolled: float) -> None:
        self.edge, self.misses, self.buried = edge, 0, 0.0
        self.sightings += 1
        self.places.append(edge.row + scrolled)
        self.widths.append(edge.width)
        self.confirmed = self.confirmed or (self.sightings >= SIGHTINGS and self.travel >= TRAVEL)
        middle = sorted(self.places)[len(self.places) // 4 : len(self.places) - len(self.places) // 4]
        self.place = sum(middle) / len(middle)


class Tracks:
    """All the edges that are being followed. Those of text and flashes do not keep pace, and are dropped."""

    def __init__(self, rows: int) -> None:
        self.all: list[EdgeTrack] = []
        self.scrolled = 0.0
        self._rows = rows
        self._blind = 0.0
        """Seconds since the scroll was last measured."""
        self._stood = 0.0
        """Seconds for which the notes have been seen not to move."""
        self._before: set[tuple[int, bool, int]] = set()

    def advance(self, edges: list[Edge], covered: NDArray[np.bool_], elapsed: float, speed: float) -> bool:
        """Takes the next frame, given the speed so far. Returns whether its scroll could be measured."""
        sides: Sides = defaultdict(list)
        for edge in edges:
            sides[edge.lane, edge.front].append(edge)
        shift = self._vote(sides, elapsed, speed)
        pairs = [] if shift is None else self._pair(sides, shift)
        trusted = [pair for pair in pairs if pair[0].confirmed] or ([] if self._visible() else pairs)
        moves = sorted(self._row(track) - edge.row for track, edge in trusted)
        if moves:
            agreed = [move for move in moves if abs(move - moves[len(moves) // 2]) <= SAME_MOVE]
            step = sum(agreed) / len(agreed)
        else:
            step = speed * elapsed if shift is None else shift
        self.scrolled += step
        self._blind = 0.0 if moves else self._blind + elapsed
        self._stood = self._stood + elapsed if moves and step < STANDING else 0.0
        self._before = {edge[:3] for edge in edges}
        if step >= STANDING or not moves:
            self._update(pairs, edges)
        for track in self.all:
            outside = round(self._row(track)) + (-1 - OUTSIDE if track.edge.front else OUTSIDE)
            if track.misses and 0 <= outside < self._rows and covered[track.edge.lane, outside]:
                track.buried += step
        return bool(moves)

    def _row(self, track: EdgeTrack) -> float:
        return track.places[-1] - self.scrolled

    def _visible(self) -> bool:
        return any(track.confirmed and track.misses < 2 for track in self.all)

    def _proven(self, track: EdgeTrack) -> bool:
        """Returns whether the edge has come further than any text drifts."""
        return track.confirmed and track.travel > self._rows * TEXT_DRIFT

    def _vote(self, sides: Sides, elapsed: float, speed: float) -> float | None:
        """Returns the shift that carries the most tracks onto edges; among equals, the nearest to the expected."""
        reach = int(min(self._rows, (MOST_SPEEDUP * speed or FASTEST) * (elapsed + self._stood) + JUMP))
        votes = []
        for track in self.all:
            row = self._row(track)
            proven = self._proven(track) and track.misses < FRESH
            weight = 1.0 if proven else CONFIRMED_VOTE if track.confirmed and track.misses < FRESH else NEW_VOTE
            for edge in sides[track.edge.lane, track.edge.front]:
                shift = row - edge.row
                stalled = track.confirmed and not track.misses and shift < 1
                if -1 <= shift <= reach and (stalled or edge[:3] not in self._before):
                    votes.append((shift, weight, proven))
        if not votes:
            return None
        shifts, weights, proofs = np.array(votes).T
        agree = np.abs(shifts[:, None] - shifts) <= SAME_SHIFT
        # After a standstill, a game either goes on where it stopped or jumps to where its clock has got to.
        likely = speed * np.array([[elapsed], [elapsed + self._stood]])
        surprise = (np.abs(shifts - likely) / (likely + ROUNDING)).min(axis=0)
        support = (agree @ weights) * (1 + 1 / (1 + surprise))
        # Only notes can change the pace: while they are hidden or absent, text's drift must not be taken for theirs.
        if any(self._proven(track) and self._row(track) > 0 for track in self.all):
            plausible = (surprise < SURPRISING) | (self._blind > LONGEST_HIDDEN)
        else:
            plausible = (shifts > TEXT_PACE * speed * elapsed) | (self._blind > LONGEST_TEXT)
        if speed:
            support *= plausible | (agree @ proofs >= 2)
        return float(shifts[np.argmax(support)]) if support.any() else None

    def _pair(self, sides: Sides, shift: float) -> list[tuple[EdgeTrack, Edge]]:
        pairs: dict[Edge, EdgeTrack] = {}
        for track in sorted(self.all, key=lambda track: -track.sightings):
            row = self._row(track) - shift
            best = None
            slack = CONFIRMED_SLACK + min(shift * SLACK_PER_PX, MOST_ADDED_SLACK) if track.confirmed else NEW_SLACK
            for edge in sides[track.edge.lane, track.edge.front]:
                if abs(edge.row - row) <= slack and edge not in pairs and (shift < 2 or edge[:3] not in self._before):
                    best, slack = edge, abs(edge.row - row)
            if best:
                pairs[best] = track
        return [(track, edge) for edge, track in pairs.items()]

    def _update(self, pairs: list[tuple[EdgeTrack, Edge]], edges: list[Edge]) -> None:
        watched = [track for track in self.all if track.confirmed and not track.misses and self._row(track) > 0]
        for track in self.all:
            track.misses += 1
        for track, edge in pairs:
            track.see(edge, self.scrolled)
        lost = [track for track in watched if track.misses]
        # When most notes jump at once the picture was redrawn, and they will be found again where they now are.
        redrawn = set(lost) if len(lost) >= REDRAWN and len(lost) > REDRAWN_SHARE * len(watched) else set()
        gone = sorted((t for t in self.all if self._row(t) < -self._rows / 2), key=lambda t: t.order)
        # The head of a hold note is remembered until its tail has gone by too.
        last_gone = {track.edge.lane: track for track in gone}.values()
        dropped = redrawn | (set(gone) - {track for track in last_gone if track.edge.front})
        self.all = [track for track in self.all if track not in dropped and self._lives(track)]
        taken = {edge for _, edge in pairs}
        self.all += [
            EdgeTrack(edge, deque([edge.row + self.scrolled], maxlen=PLACES_KEPT), edge.row)
            for edge in edges
            if edge not in taken
        ]

    def _lives(self, track: EdgeTrack) -> bool:
        """Returns whether to keep the edge: a note followed for a good way is still coming, even if now hidden."""
        if not track.confirmed:
            return track.misses < min(track.sightings, 2)
        return self._proven(track) or (
            track.misses <= track.sightings and track.edge.row - self._row(track) < 2 * track.travel
        )

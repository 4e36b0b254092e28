"""Learns how long a plain note is, which tells one note from several that overlap and from a hold."""

from __future__ import annotations

import math
from collections import deque

KEPT = 300  # latest measurements in each lane, which is a dozen notes or more
OWN = 5  # shapes let a lane go by its own length, as turned arrows need
SHORTEST_PART = 4  # a quarter of the measurements lie below a plain note's, since fragments are seen only briefly
SPREAD, SLACK = 1.15, 3  # ratio and px by which plain notes may differ until they are known to be all alike
ALIKE, EXACT_SLACK = 1.5, 3.5  # px within which notes are alike, and by which a shape must then be longer


class NoteLengths:
    """The lengths in pixels of the latest shapes in each lane, measured anew in each frame."""

    def __init__(self, lanes: int) -> None:
        self._spans: list[deque[float]] = [deque(maxlen=KEPT) for _ in range(lanes)]
        self._shapes: list[set[int]] = [set() for _ in range(lanes)]
        self.plain: list[float | None] = [None] * lanes
        """Each lane's plain note, once any lane has had one."""
        self.longest = [0.0] * lanes
        """The length beyond which a shape in each lane is more than one plain note."""

    def measure(self, lane: int, serial: int, span: float) -> None:
        """Records the length that the shape with this number has in the latest frame."""
        self._spans[lane].append(span)
        self._shapes[lane].add(serial)

    def update(self) -> None:
        """Works out `plain` and `longest`. Holds and overlapping notes are longer, so short shapes decide."""
        everywhere = sorted(span for spans in self._spans for span in spans)
        if not everywhere:
            return
        usual = everywhere[len(everywhere) // SHORTEST_PART]
        shortest = [sorted(spans)[len(spans) // SHORTEST_PART] if spans else math.inf for spans in self._spans]
        alike = [abs(span - usual) <= ALIKE for span in shortest]
        for lane, shapes in enumerate(self._shapes):
            own = len(shapes) >= OWN
            self.plain[lane] = length = shortest[lane] if own else usual
            exact = own or alike[lane] or alike.count(False) == 1 < alike.count(True)
            self.longest[lane] = length + EXACT_SLACK if exact else length * SPREAD + SLACK

"""The song's sound: a tick for each note."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pygame

TICK = Path(__file__).parent.parent / "tick.wav"
RATE, SAMPLE_BYTES = 44_100, 2
LONGEST_MS = 3_600_000
"""Later notes have no tick."""


def tick_track(moments_ms: Sequence[float]) -> pygame.mixer.Sound | None:
    """One sound with all the ticks, so that they keep their time whatever the frames do. None if nothing can play."""
    try:
        pygame.mixer.init(RATE, -8 * SAMPLE_BYTES, 1, buffer=256, allowedchanges=0)
        tick = pygame.mixer.Sound(TICK).get_raw()
    except (pygame.error, FileNotFoundError):
        return None
    starts = [round(ms * RATE / 1000) * SAMPLE_BYTES for ms in moments_ms if 0 <= ms < LONGEST_MS]
    track = bytearray(max(starts, default=0) + len(tick))
    for start in starts:
        track[start : start + len(tick)] = tick
    return pygame.mixer.Sound(buffer=track)

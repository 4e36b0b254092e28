"""Where a lane game's lanes and judgment line are."""

from __future__ import annotations

from dataclasses import dataclass

FEWEST_LANES, MOST_LANES = 2, 10
"""The numbers of lanes that calibration can find: one column is not a playfield, and a player has ten fingers."""


@dataclass(frozen=True)
class Lane:
    """One lane's place and width, in pixels."""

    x: float
    """The centre's column."""
    width: float


@dataclass(frozen=True)
class Playfield:
    """Lanes from left to right, in the pixels of the picture they were found in."""

    lanes: tuple[Lane, ...]
    judge_y: float
    """The middle of the judgment line, or of the receptors where there is none."""
    top: int
    bottom: int
    """The rows between which the lanes run, as far as the picture shows."""
    upward: bool = False
    """Whether notes rise to the line."""

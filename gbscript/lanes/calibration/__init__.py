"""Finds a lane game's lanes and judgment line in pictures of its window."""

from gbscript.lanes.calibration.calibrate import LaneFinder, find_playfield
from gbscript.lanes.calibration.pixels import NotSure

__all__ = ["LaneFinder", "NotSure", "find_playfield"]

"""The steps for lane games, which join live captures, note tracking and timelines."""

from gbscript.lanes.steps.calibrate import CalibrateLanes
from gbscript.lanes.steps.play import PlayLanes

__all__ = ["CalibrateLanes", "PlayLanes"]

"""The steps for lane games, which join live captures, note tracking and timelines.

The registry loads them by name, last, so the `start_clock` here, which adds `sync`, takes the place of the plain one.
"""

from gbscript.lanes.steps.calibrate import CalibrateLanes
from gbscript.lanes.steps.play import PlayLanes
from gbscript.lanes.steps.sync import StartClock

__all__ = ["CalibrateLanes", "PlayLanes", "StartClock"]

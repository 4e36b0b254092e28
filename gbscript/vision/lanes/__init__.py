"""Finding a lane game's lanes and judgment line in pictures of its window."""

from gbscript.vision.lanes.agreement import Calibration
from gbscript.vision.lanes.calibrate import find_playfield
from gbscript.vision.lanes.scene import NotSure

__all__ = ["Calibration", "NotSure", "find_playfield"]

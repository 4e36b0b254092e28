"""Locking a timeline's clock to the notes on screen."""

from __future__ import annotations

from gbscript.errors import StepFailure
from gbscript.steps.base import Arguments, Clock
from gbscript.steps.context import Context
from gbscript.steps.lanes import Calibration


class Note(Arguments, extra="ignore"):
    target_ms: float
    lane: int


class Sync(Arguments):
    lanes: Calibration
    """The result of `calibrate_lanes`."""
    notes: list[Note]
    """Rows with `target_ms` and `lane`."""

    def lock(self, ctx: Context, timeout: float | None, offset: float) -> Clock:
        raise StepFailure("sync is not connected to note tracking")

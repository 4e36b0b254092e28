"""Asks the kernel to run the dispatcher promptly. None of it is required."""

from __future__ import annotations

import contextlib
import os
import threading

NO_PRIORITY = "GBSCRIPT_NO_PRIORITY"


def claim(server: int | None) -> bool:
    """Called by the dispatcher, with the pid of the run's own X server. Tells whether it got real-time priority."""
    if os.environ.get(NO_PRIORITY):
        return False
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(2))
    except OSError:
        return False
    return True


def give_way() -> None:
    """Lowers the calling thread's priority, for work that can wait."""
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)

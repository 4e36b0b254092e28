"""The file that gbscript shares with the preloaded library: the game time, the seed, and each thread's deadline."""

from __future__ import annotations

import ctypes
import mmap
import os
import time
from pathlib import Path

MICROSECOND, SECOND = 1000, 1_000_000_000
NEVER = 2**63 - 1
_WAKE_SIGNAL = 60
_FIRST_DATE = 1_735_732_800 * SECOND
"""Noon UTC on 1 January 2025: the date that programs see as a session with seed 0 begins."""
_FIRST_UPTIME = 1000 * SECOND
_SEED_STEP, _SEED_STEPS = 1_001_000_000, 1_000_003
"""Many games seed their randomness from the seconds or their fraction, so each seed starts the clocks 1.001 s later.
The steps wrap around, so that an uptime in milliseconds fits 31 bits."""

_libc = ctypes.CDLL(None)


class _Slot(ctypes.Structure):
    _fields_ = (("deadline", ctypes.c_int64), ("thread", ctypes.c_int32), ("serial", ctypes.c_uint32))


class SharedState(ctypes.Structure):
    """`struct shared_state` of preload/preload.h, which describes the fields."""

    _fields_ = (
        ("fell_asleep", ctypes.c_int64 * 4),
        ("now", ctypes.c_int64),
        ("monotonic_start", ctypes.c_int64),
        ("date_start", ctypes.c_int64),
        ("seed", ctypes.c_uint64),
        ("fps", ctypes.c_int64),
        ("resets", ctypes.c_int64),
        ("driver", ctypes.c_int64),
        ("x_writes", ctypes.c_int64),
        ("slots_used", ctypes.c_int64),
        ("starts", ctypes.c_uint32 * 256),
        ("slots", _Slot * 1024),
    )

    @classmethod
    def create(cls, path: Path, seed: int, fps: int) -> SharedState:
        with path.open("w+b") as file:
            file.write(bytes(ctypes.sizeof(cls)))
            file.flush()
            state = cls.from_buffer(mmap.mmap(file.fileno(), 0))
        _libc.sem_init(state.fell_asleep, True, 0)
        state.fps, state.driver = fps, os.getpid()
        state.reset(seed)
        return state

    def reset(self, seed: int) -> None:
        """Puts the time and every counter back to the start. The waits of the servers that live on are due at once."""
        later = seed % _SEED_STEPS * _SEED_STEP
        self.monotonic_start, self.date_start = _FIRST_UPTIME + later, _FIRST_DATE + later
        self.seed, self.now, self.x_writes = seed % 2**64, 0, 0
        self.resets += 1
        ctypes.memset(self.starts, 0, ctypes.sizeof(self.starts))
        for slot in self.slots[: self.slots_used]:
            if slot.deadline != NEVER:
                slot.deadline = 0

    def await_sleeper(self, seconds: float) -> None:
        """Returns when a thread has begun a wait since the last call, or after `seconds` of real time."""
        until = (ctypes.c_int64 * 2)(*divmod(time.monotonic_ns() + int(seconds * SECOND), SECOND))
        _libc.sem_clockwait(self.fell_asleep, time.CLOCK_MONOTONIC, until)
        while _libc.sem_trywait(self.fell_asleep) == 0:
            pass


def wake(pid: int, thread: int) -> None:
    """Ends the wait of a thread whose deadline has come."""
    _libc.tgkill(pid, thread, _WAKE_SIGNAL)

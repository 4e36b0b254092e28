"""The file that gbscript shares with the preloaded library: the game time, the seed, and each thread's deadline."""

from __future__ import annotations

import ctypes
import mmap
import os
from pathlib import Path

MICROSECOND, SECOND = 1000, 1_000_000_000
NEVER = 2**63 - 1
_FIRST_DATE = 1_735_732_800 * SECOND
"""Noon UTC on 1 January 2025: the date that programs see as a session with seed 0 begins."""
_FIRST_UPTIME = 1000 * SECOND
_SEED_STEP, _SEED_STEPS = 1_001_000_000, 1_000_003
"""Many games seed their randomness from the seconds or their fraction, so each seed starts the clocks 1.001 s later.
The steps wrap around, so that an uptime in milliseconds fits 31 bits."""


class _Slot(ctypes.Structure):
    _fields_ = (
        ("deadline", ctypes.c_int64),
        ("namespace", ctypes.c_uint64),
        *((name, ctypes.c_int32) for name in ("thread", "known_as", "serial", "woken")),
    )


class SharedState(ctypes.Structure):
    """`struct shared_state` of state.h, which describes the fields."""

    _fields_ = (
        ("fell_asleep", ctypes.c_int64 * 4),
        *((name, ctypes.c_int64) for name in ("now", "monotonic_start", "date_start", "loading_time")),
        ("seed", ctypes.c_uint64),
        *((name, ctypes.c_int64) for name in ("fps", "draws_from", "undrawn", "resets", "driver")),
        *((name, ctypes.c_int64) for name in ("server_awaited", "out_of_slots", "slots_used")),
        ("starts", ctypes.c_uint32 * 256),
        ("slots", _Slot * 4096),
    )

    @classmethod
    def create(cls, path: Path, seed: int, fps: int) -> SharedState:
        with path.open("w+b") as file:
            file.write(bytes(ctypes.sizeof(cls)))
            file.flush()
            state = cls.from_buffer(mmap.mmap(file.fileno(), 0))
        ctypes.CDLL(None).sem_init(state.fell_asleep, True, 0)
        state.fps, state.driver = fps, os.getpid()
        state.reset(seed)
        return state

    def reset(self, seed: int) -> None:
        """Puts the time and every counter back to the start. The waits of the servers that live on are due at once."""
        later = seed % _SEED_STEPS * _SEED_STEP
        self.monotonic_start, self.date_start = _FIRST_UPTIME + later, _FIRST_DATE + later
        self.seed = seed % 2**64
        self.now = self.loading_time = self.draws_from = self.undrawn = self.out_of_slots = 0
        self.resets += 1
        ctypes.memset(self.starts, 0, ctypes.sizeof(self.starts))
        for slot in self.slots[: self.slots_used]:
            if slot.deadline != NEVER:
                slot.deadline = 0

    def vary_loading_time(self) -> None:
        """Makes the next program seem to load for up to a second, by the seed, as it opens its display.

        Some engines seed their randomness from how long they have run, in milliseconds or in microseconds.
        """
        microseconds, milliseconds = divmod(self.seed % _SEED_STEPS, 1000)
        self.loading_time = (milliseconds * 1000 + microseconds) * MICROSECOND

    def waiting_threads(self) -> set[int]:
        """Returns the threads that were in a wait of the library's when all were last asleep."""
        return {slot.known_as for slot in self.slots[: self.slots_used] if slot.thread}

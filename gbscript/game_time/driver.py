"""The threads of the controlled programs, and the loop in C that wakes them."""

from __future__ import annotations

import contextlib
import ctypes
import enum
import functools
import os
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path

from gbscript.game_time.shared_state import NEVER, SECOND, SharedState
from gbscript.processes.library import built_library


class Outcome(enum.IntEnum):
    ASLEEP, AWAKE, CHANGED = 0, 1, 2


class Role(enum.Enum):
    """What a process is to the driver."""

    PROGRAM = enum.auto()
    SERVER = enum.auto()
    X_SERVER = enum.auto()
    """Its other threads render for indirect GLX, which is turned off, or read a person's input."""
    KEEPER = enum.auto()
    """It wakes only when a process ends."""


class _Thread(ctypes.Structure):
    """`struct thread` of loop/driver.c, which describes the fields."""

    _fields_ = (
        *((name, ctypes.c_int32) for name in ("id", "process", "own_id", "stat_file")),
        *((name, ctypes.c_uint64) for name in ("namespace", "image", "seldom", "serves")),
    )


class _Driver(ctypes.Structure):
    """`struct driver` of loop/driver.c."""

    _fields_ = (
        ("state", ctypes.POINTER(SharedState)),
        ("threads", ctypes.POINTER(_Thread)),
        *((name, ctypes.c_int64) for name in ("count", "load_file", "newest_id", "last_awake", "next_deadline")),
        *((name, ctypes.c_int64) for name in ("instant_began", "work_began", "used", "just_listed")),
    )


def library_of(folder: str) -> Path:
    """Returns the library that is built from one of this package's folders of C."""
    return built_library(Path(__file__).with_name(folder))


@functools.cache
def _loop() -> ctypes.CDLL:
    library = ctypes.CDLL(str(library_of("loop")))
    library.run.argtypes = (ctypes.POINTER(_Driver), ctypes.c_int64, ctypes.c_int64, ctypes.c_int)
    library.newest_id.restype = ctypes.c_int64
    return library


def prepare_thread() -> None:
    """Gives the calling thread, for good, the settings that programs on game time inherit."""
    _loop().prepare_thread()


class Driver:
    """Runs the processes that `role_of` gives a role, as they come and go."""

    def __init__(self, state: SharedState, role_of: Callable[[int], Role | None]) -> None:
        self.threads: dict[int, int] = {}
        """Each thread's process."""
        self.images: dict[int, int] = {}
        """For each live process, a value that changes when the process loads another program."""
        self.own_threads: list[threading.Thread] = []
        """Threads of gbscript's that serve the programs, and are waited for like them."""
        self._role_of, self._loop = role_of, _loop()
        self._roles: dict[int, Role] = {}
        self._listed_up_to = 0
        self._strangers: set[tuple[int, int]] = set()
        """Each by its id and by its folder's inode, which tells it from a later process with that id."""
        self._table: dict[int, _Thread] = {}
        load_file = os.open("/proc/loadavg", os.O_RDONLY)
        self._driver = _Driver(ctypes.pointer(state), load_file=load_file, next_deadline=NEVER)

    @property
    def programs(self) -> set[int]:
        """The launched programs' processes at the last listing."""
        return {pid for pid, role in self._roles.items() if role == Role.PROGRAM}

    @property
    def next_deadline(self) -> int:
        return int(self._driver.next_deadline)

    @property
    def instant_seconds(self) -> float:
        """The real time that this instant has taken so far."""
        return time.monotonic() - int(self._driver.instant_began) / SECOND

    @property
    def work_seconds(self) -> float:
        """The real time since a thread was last woken."""
        return time.monotonic() - int(self._driver.work_began) / SECOND

    def begin_instant(self) -> None:
        self._driver.instant_began = self._driver.work_began = time.monotonic_ns()

    def run(self, limit: int, patience: float, settled: bool) -> int:
        """Calls `run` of loop/driver.c, which gives an `Outcome`."""
        return int(self._loop.run(self._driver, limit, int(patience * SECOND), settled))

    def undisturbed(self) -> bool:
        """Tells whether no thread has run since all were last seen asleep."""
        return bool(self._loop.is_undisturbed(ctypes.byref(self._driver)))

    def wake_next(self) -> None:
        """Wakes a thread that is due, though others are still at work."""
        self._loop.wake_next(ctypes.byref(self._driver), False)

    def awake(self) -> list[int]:
        """Returns the processes that have a thread which is not asleep."""
        self.list_threads()
        busy = [row.process for row in self._table.values() if self._state_of(row) == Outcome.AWAKE]
        return list(dict.fromkeys(busy))

    def list_threads(self, strangers_too: bool = False) -> None:
        """Lists the threads anew. `strangers_too` is for when `role_of` has changed for an old process."""
        newest = self._loop.newest_id(ctypes.byref(self._driver))
        # A fork takes its id before it shows in /proc. With no id to compare, the loop asks for one more list later.
        unborn = newest != self._listed_up_to and not os.path.exists(f"/proc/{newest}")
        self._driver.newest_id, self._listed_up_to = 0 if unborn else newest, newest
        everyone = {(int(entry.name), entry.inode()) for entry in os.scandir("/proc") if entry.name.isdigit()}
        candidates = sorted(everyone if strangers_too else everyone - self._strangers)
        self._roles = {pid: role for pid, _ in candidates if (role := self._roles.get(pid) or self._role_of(pid))}
        self._strangers = {process for process in everyone if process[0] not in self._roles}
        self.own_threads = [thread for thread in self.own_threads if thread.is_alive()]
        wanted = [(os.getpid(), thread.native_id or 0, Role.SERVER) for thread in self.own_threads]
        for pid, role in self._roles.items():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                wanted += [(pid, int(thread), role) for thread in os.listdir(f"/proc/{pid}/task")]
        rows = []
        for pid, thread, role in wanted:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                rows.append(self._table.pop(thread) if thread in self._table else _new_row(pid, thread, role))
        for ended in self._table.values():
            os.close(ended.stat_file)
        table = (_Thread * len(rows))(*rows)
        self._driver.threads, self._driver.count, self._driver.last_awake = table, len(rows), 0
        self._driver.just_listed = True
        self._table = {row.id: row for row in table}
        self.threads = {row.id: row.process for row in table if row.process in self._roles}
        self.images = {row.id: row.image for row in table if row.image}

    def close(self) -> None:
        for file in (self._driver.load_file, *(row.stat_file for row in self._table.values())):
            os.close(file)
        self._table, self._driver.count = {}, 0

    def _state_of(self, row: _Thread) -> int:
        return int(self._loop.state_of(ctypes.byref(row)))


def _new_row(pid: int, thread: int, role: Role) -> _Thread:
    folder = f"/proc/{pid}/task/{thread}"
    innermost = re.search(rb"^NSpid:.*\t(\d+)$", Path(folder, "status").read_bytes(), re.MULTILINE)
    own_id = int(innermost[1]) if innermost else thread
    seldom = role == Role.KEEPER or (role == Role.X_SERVER and thread != pid)
    stat_file = os.open(f"{folder}/stat", os.O_RDONLY)
    return _Thread(thread, pid, own_id, stat_file, _pid_namespace(folder), seldom=seldom, serves=role != Role.PROGRAM)


def _pid_namespace(thread_folder: str) -> int:
    """Returns the inode of a thread's pid namespace, or 0 if the process hides it."""
    try:
        return os.stat(f"{thread_folder}/ns/pid").st_ino
    except OSError:
        return 0

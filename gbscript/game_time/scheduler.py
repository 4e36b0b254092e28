"""Moves game time from one deadline to the next, and lets the programs do the work of each instant."""

from __future__ import annotations

import ctypes
import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gbscript.errors import Fault
from gbscript.game_time import unsupported
from gbscript.game_time.activity import Activity
from gbscript.game_time.library import built_library
from gbscript.game_time.shared_state import MICROSECOND, NEVER, SECOND, SharedState, wake
from gbscript.language.durations import show_duration

T = TypeVar("T")

_SHORTEST_LOOK, _LONGEST_LOOK = 0.00005, 0.002
"""Real seconds between looks at busy threads. A thread that ends, or waits with no timeout, does not tell us."""
_CHECK_EVERY = 0.02
_AUDIT_EVERY = 0.25
"""Real seconds between searches for threads that sleep on real time."""
_LONG_WORK = 2.0
"""Real seconds of unbroken work, after which the busy thread may be spinning for one that waits for its turn."""
_PR_SET_NO_NEW_PRIVS, _ADDR_NO_RANDOMIZE = 38, 0x40000


@dataclass(eq=False)
class Member:
    """A program on game time, with all the processes that it starts."""

    name: str
    owns: Callable[[int], bool]
    kill: Callable[[], None] | None = None
    """None for the X server and the window manager, which are waited for but never refused or ended."""
    hang_timeout: float | None = None
    """The real seconds for which it may work in one instant, or `math.inf`. None leaves that to the scheduler."""


class Scheduler:
    """Runs its members on game time, which counts nanoseconds from the session's start and stops at whole microseconds.

    `hang_timeout` is for the members that have none of their own. `check` is called while the programs work, and raises
    when the run has to stop.
    """

    def __init__(self, folder: Path, seed: int, fps: int, hang_timeout: float, check: Callable[[], None]) -> None:
        self._link, self._state_file = folder / "game-time.so", folder / "game-time"
        self.state = SharedState.create(self._state_file, seed, fps)
        self.next_deadline = NEVER
        self.hang_timeout, self.check = hang_timeout, check
        self.longest_instant = math.inf
        """Real seconds after which any member counts as hung, whatever its own timeout."""
        self._members: list[Member] = []
        self._activity = Activity(lambda pid: self._owner(pid) is not None)
        self._woken: dict[int, int] = {}
        self._audited: dict[int, list[bytes]] = {}
        self._audit_due = 0.0

    def environment(self, preloaded: str, server: bool = False) -> dict[str, str]:
        """Returns the variables that put a program on game time. `preloaded` is the LD_PRELOAD that it would have."""
        if not self._link.exists():
            self._link.symlink_to(built_library())  # LD_PRELOAD cannot hold a path with a space, as a home may have
        variables = {"LD_PRELOAD": f"{self._link} {preloaded}".strip(), "GBSCRIPT_CLOCK": str(self._state_file)}
        return variables | ({"GBSCRIPT_CLOCK_SERVER": "1"} if server else {})

    @property
    def live(self) -> list[int]:
        """The members' processes that were alive when they last settled."""
        return list(self._activity.live)

    def add(self, member: Member) -> None:
        self._members.append(member)
        self._activity.list_again(strangers_too=True)

    def settle(self) -> None:
        """Returns when the programs have done all that they can do without time passing."""
        began = time.monotonic()
        while self._members:
            asleep = self._await_sleep(began)
            deadline, _, thread, index = min(self._waits(), default=(NEVER, False, 0, 0))
            if deadline <= self.state.now:
                self._woken[index] = self.state.slots[index].serial
                wake(self._activity.threads[thread], thread)
                self.state.await_sleeper(_LONGEST_LOOK)
            elif asleep:
                self.next_deadline = -(-deadline // MICROSECOND) * MICROSECOND
                self._audit()
                return

    def advance(self, instant: int) -> None:
        """Moves the settled programs to `instant` or, if one of them is due sooner, to that deadline."""
        self.state.now = max(self.state.now, min(instant, self.next_deadline))
        if self.state.now == self.next_deadline:
            self.settle()

    def reset(self, seed: int) -> None:
        """Forgets the launched programs, which must have ended, and starts game time again for the servers."""
        self._members = [member for member in self._members if not member.kill]
        self._activity.list_again(strangers_too=True)
        self.settle()
        self.state.reset(seed)
        self.settle()

    def close(self) -> None:
        self._activity.close()

    def _owner(self, pid: int) -> Member | None:
        return next((member for member in reversed(self._members) if member.owns(pid)), None)

    def _waits(self) -> list[tuple[int, bool, int, int]]:
        """Returns the waits that are not over, so that they sort by deadline and then by the thread's age."""
        waits = []
        for index, slot in enumerate(self.state.slots[: self.state.slots_used]):
            if (thread := slot.thread) in self._activity.threads:
                if self._woken.get(index) != slot.serial:
                    waits.append((slot.deadline, thread < self.state.driver, thread, index))  # ids wrap around
            elif thread and not os.path.exists(f"/proc/{thread}"):
                slot.deadline, slot.thread = NEVER, 0
        return waits

    def _await_sleep(self, instant_began: float) -> bool:
        """Waits for all threads to sleep, and tells whether they did so within `_LONG_WORK`."""
        began = checked = time.monotonic()
        while not self._activity.all_asleep():
            now = time.monotonic()
            self.state.await_sleeper(min(_LONGEST_LOOK, _SHORTEST_LOOK + (now - began) / 4))
            if now - checked > _CHECK_EVERY:
                checked = now
                self.check()
            if now - began > _LONG_WORK or now - instant_began > min(map(self._patience, self._members)):
                busy = [member for member in map(self._owner, self._activity.awake()) if member]
                self._audit()
                for member in [member for member in busy if member.kill] or busy:
                    if now - instant_began > self._patience(member):
                        raise self._freeze(member)
                if now - began > _LONG_WORK:
                    return False
        return True

    def _audit(self) -> None:
        """Refuses a program that has a process outside the library's control."""
        images = self._activity.images
        if images == self._audited and time.monotonic() < self._audit_due:
            return
        changed = [pid for pid in images if images[pid] != self._audited.get(pid)]
        faults = {pid: unsupported.fault_of_process(pid, self._link.resolve()) for pid in changed}
        self._audited, self._audit_due = dict(images), time.monotonic() + _AUDIT_EVERY
        for thread, pid in self._activity.threads.items():
            if self._sleeps_on_real_time(thread) and not faults.get(pid):
                faults[pid] = "it sleeps by asking the kernel directly, and not through the clock's library"
        for pid, fault in faults.items():
            if fault and (member := self._owner(pid)) and member.kill:
                process = unsupported.process_name(pid)
                name = member.name if member.name.startswith(process) else f"{process}, which {member.name} started,"
                member.kill()
                raise unsupported.refusal(name, fault)

    def _sleeps_on_real_time(self, thread: int) -> bool:
        def has_slot() -> bool:
            return any(slot.thread == thread for slot in self.state.slots[: self.state.slots_used])

        return not has_slot() and unsupported.sleeps_on_real_time(thread) and not has_slot()

    def _patience(self, member: Member) -> float:
        return min(self.hang_timeout if member.hang_timeout is None else member.hang_timeout, self.longest_instant)

    def _freeze(self, member: Member) -> Fault:
        if member.kill:
            member.kill()
        else:
            self._members.remove(member)
        return Fault(
            "freeze",
            f"{member.name} hangs",
            f"{member.name} hangs: at {show_duration(round(self.state.now / SECOND, 3))} of game time it neither slept "
            f"nor let time pass for {show_duration(self._patience(member))} of real time",
            "if it is only slow, give its `launch` more time: hang_timeout: 2m",
        )


def start_controllable(start: Callable[[], T]) -> T:
    """Calls `start`, which starts a process, in a thread whose settings the process inherits.

    With no new privileges, the loader preloads into a setgid program too. With a fixed address space, what a
    program derives from its pointers, such as the order of a hash table, is the same in every run.
    """

    def configure_and_start() -> T:
        libc = ctypes.CDLL(None)
        libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        libc.personality(_ADDR_NO_RANDOMIZE)
        return start()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(configure_and_start).result()

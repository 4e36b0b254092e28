"""Moves game time from one deadline to the next, and lets the programs do the work of each instant."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gbscript.errors import Fault
from gbscript.game_time import unsupported
from gbscript.game_time.driver import Driver, Outcome, Role, library_of, prepare_thread
from gbscript.game_time.shared_state import SECOND, SharedState
from gbscript.language.durations import show_duration

T = TypeVar("T")

_CHECK_EVERY = 0.02
"""Real seconds between checks while the programs work."""
_AUDIT_WAITS_EVERY, _AUDIT_TIMERS_EVERY = SECOND // 10, 2 * SECOND
"""Game time between searches for what runs on real time. A search of timers costs as much as a light frame."""
_LONG_WORK = 2.0
"""Real seconds of unbroken work, after which the busy thread may be spinning for one that waits for its turn."""


@dataclass(eq=False)
class Member:
    """A program on game time, with all the processes that it starts."""

    name: str
    role: Role
    owns: Callable[[int], bool]
    kill: Callable[[], None] | None = None
    """None for servers and keepers, which are waited for but never refused or ended."""
    hang_timeout: float | None = None
    """The real seconds for which it may work in one instant, or `math.inf`. None leaves that to the scheduler."""


class Scheduler:
    """Runs its members on game time, which counts nanoseconds from the session's start and stops at whole microseconds.

    `hang_timeout` is for the members that have none of their own. `check` is called while the programs work, and raises
    when the run has to stop.
    """

    def __init__(self, folder: Path, seed: int, fps: int, hang_timeout: float, check: Callable[[], None]) -> None:
        self._link, self._state_file = folder / "game-time.so", folder / "game-time.so.state"
        self.state = SharedState.create(self._state_file, seed, fps)
        self.hang_timeout, self.check = hang_timeout, check
        self.keep: Callable[[Fault], Fault] = lambda fault: fault
        """Is told of a hang, and returns the fault to raise."""
        self.longest_instant = math.inf
        """Real seconds after which any member counts as hung, whatever its own timeout."""
        self._members: list[Member] = []
        self._driver = Driver(self.state, self._role_of)
        self._audited_images: dict[int, int] = {}
        self._audited_threads: dict[int, int] = {}
        self._waits_due = self._timers_due = 0

    def environment(self, preloaded: str, server: bool = False) -> dict[str, str]:
        """Returns the variables that put the next program on game time. `preloaded` is its LD_PRELOAD otherwise."""
        if not self._link.exists():
            self._link.symlink_to(library_of("preload"))  # LD_PRELOAD cannot hold a space, as a home may have
        if not server and not self._running():  # a game that is running would see the clocks skip
            self.state.vary_loading_time()
        variables = {"LD_PRELOAD": f"{self._link} {preloaded}".strip()}
        return variables | ({"GBSCRIPT_CLOCK_SERVER": "1"} if server else {})

    def wait_for(self, thread: threading.Thread) -> None:
        """Has every instant wait for a thread of gbscript's own that serves the programs."""
        self._driver.own_threads.append(thread)
        self._driver.list_threads()

    def add(self, member: Member, just_started: bool = True) -> None:
        self._members.append(member)
        self._driver.list_threads(strangers_too=not just_started)

    def settle(self) -> None:
        """Returns when the programs have done all that they can do without time passing."""
        self._run(self.state.now, settled=False)

    def advance(self, instant: int, one_step: bool) -> None:
        """Moves the settled programs to `instant`.

        It stops sooner at the instant in which a process starts or ends or, with `one_step`, at the first deadline.
        """
        if one_step:
            instant = max(self.state.now, min(instant, self._driver.next_deadline))
        images = self._driver.images
        while self.state.now < instant and self._driver.images == images:
            self._run(instant, settled=True)

    def threads(self) -> list[int]:
        self._driver.list_threads()
        return list(self._driver.threads)

    def reset(self, seed: int) -> None:
        """Forgets the launched programs, which must have ended, and starts game time again for the servers."""
        self._members = [member for member in self._members if not member.kill]
        self.settle()
        self.state.reset(seed)
        self._waits_due = self._timers_due = 0
        self.settle()

    def close(self) -> None:
        self._driver.close()

    def _owner(self, pid: int) -> Member | None:
        return next((member for member in reversed(self._members) if member.owns(pid)), None)

    def _running(self) -> bool:
        return any(self._owner(pid) for pid in self._driver.programs)

    def _role_of(self, pid: int) -> Role | None:
        return member.role if (member := self._owner(pid)) else None

    def _run(self, limit: int, settled: bool) -> None:
        """Runs the programs up to `limit`, or to the end of an instant in which the machine's threads have changed."""
        self._driver.begin_instant()
        checked = time.monotonic()
        while (outcome := self._driver.run(limit, _CHECK_EVERY, settled)) != Outcome.ASLEEP:
            settled = False
            if outcome == Outcome.CHANGED:
                self._driver.list_threads()
                limit = self.state.now
            if time.monotonic() - checked >= _CHECK_EVERY:
                checked = time.monotonic()
                self.check()
                self._deal_with_long_work()
        self._audit()

    def _deal_with_long_work(self) -> None:
        taken, stuck = self._driver.instant_seconds, self._driver.work_seconds > _LONG_WORK
        if stuck or taken > min(map(self._patience, self._members), default=math.inf):
            busy = [member for member in map(self._owner, self._driver.awake()) if member]
            self._refuse(self._uncontrolled_processes())
            for member in [member for member in busy if member.kill] or busy:
                if taken > self._patience(member):
                    raise self.keep(self._freeze(member))
        if stuck:
            self._driver.wake_next()

    def _audit(self) -> None:
        """Refuses a settled program that has a process or a wait outside the library's control."""
        driver, now = self._driver, self.state.now
        changed = driver.images != self._audited_images or driver.threads != self._audited_threads
        if not changed and now < self._waits_due:
            return
        self._audited_threads, programs = driver.threads, driver.programs
        self._refuse(self._uncontrolled_processes())
        self._waits_due = now + _AUDIT_WAITS_EVERY
        reasons: dict[int, str | None] = {}
        waiting = self.state.waiting_threads()
        for thread, pid in driver.threads.items():
            if pid in programs and thread not in waiting and not reasons.get(pid):
                reasons[pid] = unsupported.fault_of_thread(thread, self.state)
        if changed or now >= self._timers_due:
            self._timers_due = now + _AUDIT_TIMERS_EVERY
            reasons |= {pid: reasons.get(pid) or unsupported.fault_of_timers(pid) for pid in programs}
        # A signal, or a program on real time, may have made a thread begin another wait meanwhile.
        if any(reasons.values()) and driver.undisturbed():
            self._refuse(reasons)

    def _uncontrolled_processes(self) -> dict[int, str | None]:
        images = self._driver.images
        changed = [pid for pid in images if images[pid] != self._audited_images.get(pid)]
        self._audited_images = images
        return {pid: unsupported.fault_of_process(pid, self._link.resolve()) for pid in changed}

    def _refuse(self, reasons: dict[int, str | None]) -> None:
        for pid, reason in reasons.items():
            if reason and (member := self._owner(pid)) and member.kill:
                process = unsupported.process_name(pid)
                name = member.name if member.name.startswith(process) else f"{process}, which {member.name} started,"
                member.kill()
                raise unsupported.refusal(name, reason)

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
    """Calls `start`, which starts a process, in a thread whose settings the process inherits."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(prepare_thread).result()
        return thread.submit(start).result()

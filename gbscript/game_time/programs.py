"""Starts and ends a session's programs on game time."""

from __future__ import annotations

import contextlib
import math
import os
import re
import socket
from collections.abc import Callable, Sequence
from dataclasses import replace

from gbscript.errors import GbscriptError, InvalidInput
from gbscript.game_time import unsupported
from gbscript.game_time.clock import VirtualClock
from gbscript.game_time.driver import Role
from gbscript.game_time.scheduler import Member, start_controllable
from gbscript.processes.engines import needs_of
from gbscript.processes.process import Process, Start
from gbscript.processes.program import Limits, Program
from gbscript.processes.programs import Programs
from gbscript.x11.unread import peer_pid

_WITHOUT_A_GPU = {"SDL_RENDER_DRIVER": "software"}
"""SDL's own renderer is three times as fast as OpenGL in software, and starts no threads."""
_LOWEST_ID, _IDS, _SEED_STEP, _LAUNCH_STEP = 10_000, 20_000, 7919, 1009
"""Process ids stay below every machine's limit, and differ from seed to seed and from launch to launch."""
_LARGEST_SEED = 2**31 - 1
_LAST_HANG_TIMEOUT = 2.0
"""Real seconds that an instant may take once the session is closing."""


class GameTimePrograms(Programs):
    """Programs that live on `clock`, except those launched with `real_time`."""

    def __init__(self, check: Callable[[], None], seed: int, fps: int) -> None:
        super().__init__()
        self.clock = VirtualClock(check, self.folder, seed, self.hang_timeout, fps)
        self.clock.paced = self._shares_real_time
        self._scheduler = self.clock.scheduler
        self._on_real_time: list[Process] = []
        self._keepers: set[int] = set()
        self._foreign_display = False
        # An end is known only once its keeper has written it down, so each instant waits for the keepers too.
        self._scheduler.add(Member("a keeper", Role.KEEPER, self._keepers.__contains__))

    def set_hang_timeout(self, seconds: float) -> None:
        self.hang_timeout = self._scheduler.hang_timeout = seconds

    def start_server(self, start: Start) -> Process:
        variables = self._scheduler.environment(start.environment.get("LD_PRELOAD", ""), server=True)
        process = self._start(replace(start, environment=start.environment | variables))
        role = Role.X_SERVER if start.command[0] in ("Xvfb", "Xephyr") else Role.SERVER
        self._scheduler.add(Member(start.command[0], role, process.owns))
        return process

    def use_foreign_server(self, connection: socket.socket) -> None:
        """Has every instant wait for that server."""
        server = peer_pid(connection)
        if not os.path.exists(f"/proc/{server}"):
            message = "the virtual clock has to see the X server's process, and that of --display is out of sight"
            raise InvalidInput(message, "leave out --display")
        self._foreign_display = True
        self._scheduler.add(Member("the X server", Role.SERVER, lambda pid: pid == server), just_started=False)

    def _start_program(self, name: str, start: Start, limits: Limits | None, real_time: bool) -> Process:
        if real_time or limits is None:
            self._on_real_time.append(self._start(start))
            return self._on_real_time[-1]
        if fault := unsupported.fault_of_file(start.file):
            raise unsupported.refusal(name, fault)
        variables = self._scheduler.environment(start.environment.get("LD_PRELOAD", ""))
        needs, (program, *arguments) = needs_of(start.command), start.command
        variables |= {"GBSCRIPT_CLOCK_THREADS_RACE": "1"} if needs.threads_race else {}
        flags = [flag.format(1 + self._scheduler.state.seed % _LARGEST_SEED) for flag in needs.seed_flags]
        environment = _WITHOUT_A_GPU | start.environment | variables
        first_id = self._first_id(start)
        start = replace(start, command=[program, *flags, *arguments], environment=environment, first_id=first_id)
        process = start_controllable(lambda: self._start(start))
        self._keepers |= process.keepers

        def kill() -> None:
            self.kill(next(program for program in self.launched if program.process is process))

        self._scheduler.add(Member(name, Role.PROGRAM, process.owns, kill, limits.hang_timeout))
        return process

    def _first_id(self, start: Start) -> int | None:
        """Returns the process id that a program is to see, or None if it is told another's, which it must reach."""
        words = set(re.findall(r"\d+", " ".join([*start.command, *start.environment.values()])))
        if any(str(program.id) in words for program in self.launched if not program.process.gone):
            return None
        earlier = sum(program.limits is not None for program in self.launched)
        return _LOWEST_ID + (self._scheduler.state.seed * _SEED_STEP + earlier * _LAUNCH_STEP) % _IDS

    def launch(self, name: str, start: Start, limits: Limits | None, real_time: bool = False) -> Program:
        program = super().launch(name, start, limits, real_time)
        if program.process not in self._on_real_time:
            if reason := needs_of(start.command).differs:
                program.caveat = f"{name} may not repeat exactly on the virtual clock: {reason}"
            self.clock.settle()
        return program

    def kill(self, program: Program) -> None:
        super().kill(program)
        self._keepers -= program.process.keepers

    def stop_all(self, keep_restartable: bool = False) -> None:
        self._scheduler.longest_instant = _LAST_HANG_TIMEOUT
        try:
            with contextlib.suppress(GbscriptError):
                super().stop_all()
        finally:
            self._scheduler.longest_instant = math.inf

    def close(self) -> None:
        self._scheduler.close()
        super().close()

    def _await_ends(self, programs: Sequence[Program], grace: float) -> None:
        """Lets up to `grace` of game time pass, since a game acts on a signal at its next frame."""
        super()._await_ends([program for program in programs if program.process in self._on_real_time], grace)
        games = [program.process for program in programs if program.process not in self._on_real_time]
        end = self.clock.now() + grace
        self.clock.settle()
        while self.clock.now() < end and not all(process.gone for process in games):
            self.clock.advance(end, None)
            self._scheduler.check()

    def _shares_real_time(self) -> bool:
        self._on_real_time = [process for process in self._on_real_time if not (process.poll() or process.gone)]
        only_strangers = self._foreign_display and all(program.code is not None for program in self.launched)
        return bool(self._on_real_time) or only_strangers

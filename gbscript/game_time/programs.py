"""Starts and ends a session's programs on game time."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import socket
import struct
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from gbscript.errors import GbscriptError, InvalidInput
from gbscript.game_time import unsupported
from gbscript.game_time.clock import VirtualClock
from gbscript.game_time.scheduler import Member, start_controllable
from gbscript.processes import janitor
from gbscript.processes.programs import Program, Programs

_WITHOUT_A_GPU = {"SDL_RENDER_DRIVER": "software"}
"""SDL's own renderer is three times as fast as OpenGL in software, and starts no threads."""
_LAST_HANG_TIMEOUT = 2.0
"""Real seconds that an instant may take once the session is closing."""


def server_pid(connection: socket.socket) -> int:
    """Returns the process at the other end of a socket, or 0 if that is on another machine or in another container."""
    return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])


class GameTimePrograms(Programs):
    """Programs that live on `clock`, except those launched with `real_time`."""

    def __init__(self, check: Callable[[], None], seed: int, hang_timeout: float) -> None:
        super().__init__()
        self.clock = VirtualClock(check, self.folder, seed, hang_timeout)
        self.clock.paced = self._shares_real_time
        self._scheduler = self.clock.scheduler
        self._on_real_time: list[Program] = []
        self._foreign_display = False

    def spawn_server(self, command: list[str], log: Path, pass_fds: Sequence[int] = ()) -> subprocess.Popen[bytes]:
        env = self._scheduler.environment(self.environment.get("LD_PRELOAD", ""), server=True)
        process = self.spawn(command, log, env, pass_fds=pass_fds)
        self._scheduler.add(Member(command[0], lambda pid: pid == process.pid))
        return process

    def use_foreign_server(self, connection: socket.socket) -> None:
        """Has every instant wait for an X server that the session did not start."""
        server = server_pid(connection)
        if not os.path.exists(f"/proc/{server}"):
            message = "the virtual clock has to see the X server's process, and that of --display is out of sight"
            raise InvalidInput(message, "leave out --display")
        self._foreign_display = True
        self._scheduler.add(Member("the X server", lambda pid: pid == server))

    def launch(
        self, name: str, command: list[str], log: Path, env: dict[str, str], cwd: Path, real_time: bool = False
    ) -> Program:
        start = super().launch
        if real_time:
            self._on_real_time.append(start(name, command, log, env, cwd))
            return self._on_real_time[-1]
        given = self.environment | env
        file = cwd / command[0] if "/" in command[0] else shutil.which(command[0], path=given["PATH"])
        if file and (fault := unsupported.fault_of_file(Path(file))):
            raise unsupported.refusal(name, fault)
        env = _WITHOUT_A_GPU | given | self._scheduler.environment(given.get("LD_PRELOAD", ""))
        program = start_controllable(lambda: start(name, command, log, env, cwd))
        self._scheduler.add(
            Member(name, lambda pid: not program.gone and program.owns(pid), lambda: self._kill(program))
        )
        self.clock.settle()
        return program

    def stop(self, program: Program, grace: float = janitor.GRACE_SECONDS) -> None:
        if program in self._on_real_time:
            super().stop(program, grace)
            return
        try:
            self._let_end([program], grace)
        finally:
            self._kill(program)

    def stop_all(self, keep_restartable: bool = False) -> None:
        self._scheduler.check = lambda: None
        self._scheduler.hang_timeout = min(self._scheduler.hang_timeout, _LAST_HANG_TIMEOUT)
        running = [p for p in self.launched if p.code is None and p not in self._on_real_time]
        with contextlib.suppress(GbscriptError):
            self._let_end(running, janitor.GRACE_SECONDS)
        for program in running:
            self._kill(program)
        super().stop_all()

    def close(self) -> None:
        self._scheduler.close()
        super().close()

    def _let_end(self, programs: list[Program], grace: float) -> None:
        """Sends SIGTERM, and lets up to `grace` of game time pass: a game acts on the signal at its next frame."""
        alive = []
        for program in programs:
            program.exit_accepted |= program.code is None
            alive += [] if program.gone else janitor.members([program.process.pid], program.mark)
        for pid in alive:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGTERM)
        end = self.clock.now() + grace
        self.clock.settle()
        while self.clock.now() < end and any(p.owns(pid) for pid in self._scheduler.live for p in programs):
            self.clock.advance(end, None)
            self._scheduler.check()

    def _kill(self, program: Program) -> None:
        super().stop(program, grace=0)

    def _shares_real_time(self) -> bool:
        self._on_real_time = [program for program in self._on_real_time if not program.ended()]
        only_strangers = self._foreign_display and all(program.code is not None for program in self.launched)
        return bool(self._on_real_time) or only_strangers

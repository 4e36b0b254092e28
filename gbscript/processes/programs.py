"""The processes of one run: its programs and its servers. None outlives the run."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gbscript.errors import Fault, MachineError, StepFailure
from gbscript.machine import cache_folder, require_programs, search_path
from gbscript.processes.engines import needs_of
from gbscript.processes.environment import NO_SESSION_BUS, preloading
from gbscript.processes.keeper import GRACE_SECONDS
from gbscript.processes.library import built_library
from gbscript.processes.logs import Mark, tail
from gbscript.processes.process import Process, Start
from gbscript.processes.program import Limits, Program

_PRELOAD = Path(__file__).with_name("preload")
_REMOVE_AT_THE_END = 'read -r line; chmod -R u+rwx -- "$0"; rm -rf -- "$0"'
"""Waits for a line, or until the run and every keeper have gone, and removes a folder."""


class Programs:
    """Programs on real time. `folder` is the run's temporary one, which holds `tmp` and `home`."""

    def __init__(self) -> None:
        self.launched: list[Program] = []
        self.latest: Program | None = None
        self.restartable: dict[Path, Program] = {}
        """By their logs, the programs that a later session on the same display may restart in place."""
        self.log_marks: dict[Path, Mark] = {}
        """For each log, how far it had been searched at the last match."""
        self.open_input = False
        """Whether launched programs get a pipe as their standard input."""
        self.awaited_codes: set[int | None] = set()
        """The exit statuses that a later step accepts of the next program to be launched. None stands for any."""
        self.sandbox = False
        """Whether every launch is in the sandbox."""
        self.hang_timeout = 20.0
        """For the launches that have none of their own."""
        self.longest_hang = math.inf
        """Lowers the `hang_timeout` of every later launch that has one."""
        self.environment = dict(os.environ, PYTHONUNBUFFERED="1", PATH=search_path())
        self.folder = Path(tempfile.mkdtemp(prefix="gbscript-"))
        self.tmp, self.home = self.folder / "tmp", self.folder / "home"
        self.empty_folders()
        self._numbers = itertools.count()
        self._owners: dict[int | None, Program | None] = {}
        self._processes: list[Process] = []
        self._watched: list[Program] = []
        self._libraries: list[Path] = []
        self._bus: Process | None = None
        reading, self._held = os.pipe()
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", _REMOVE_AT_THE_END, self.folder],
            stdin=reading,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(reading)

    def set_hang_timeout(self, seconds: float) -> None:
        self.hang_timeout = seconds

    def use_foreign_server(self, connection: socket.socket) -> None:
        """Takes note of an X server that the session did not start."""

    def copy_folders(self) -> Path | None:
        """Returns a folder with copies of `tmp` and `home`, unless they are empty. It lasts as long as they do."""
        if not any([*self.tmp.iterdir(), *self.home.iterdir()]):
            return None
        (copy := self.folder / f"copy-{next(self._numbers)}").mkdir()
        _copy([self.tmp, self.home], copy)
        return copy

    def put_back_folders(self, copy: Path | None) -> None:
        if copy:
            _copy(list(copy.iterdir()), self.folder)

    def empty_folders(self) -> None:
        for folder in (self.tmp, self.home):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()

    def _start(self, start: Start) -> Process:
        self._processes.append(Process(start, self.folder / f"ends-{next(self._numbers)}", self._held))
        return self._processes[-1]

    def spawn(self, command: list[str], log: Path, stdin: int = subprocess.DEVNULL) -> Process:
        """Starts a helper of gbscript's own, on real time."""
        return self._start(Start(command, log, self.environment, stdin=stdin))

    def start_server(self, start: Start) -> Process:
        """Starts a process that serves the programs, and lives on their clock."""
        return self._start(start)

    def spawn_server(self, command: list[str], log: Path, pass_fds: Sequence[int] = ()) -> Process:
        return self.start_server(Start(command, log, self.environment, pass_fds=pass_fds))

    def launch(self, name: str, start: Start, limits: Limits | None, real_time: bool = False) -> Program:
        """Starts a program. `real_time` keeps it off the virtual clock, in a session that has one."""
        started_ns = self._next_file_time()
        command = [start.command[0], *(needs_of(start.command).flags if limits else ()), *start.command[1:]]
        process = self._start_program(name, replace(start, command=command), limits, real_time)
        program = Program(name, start.command, start.log, process, started_ns, limits)
        program.awaited_codes |= self.awaited_codes
        return self._add(program)

    def _start_program(self, name: str, start: Start, limits: Limits | None, real_time: bool) -> Process:
        return self._start(start)

    def _add(self, program: Program) -> Program:
        self.launched.append(program)
        # A tool that runs beside a game does not take the game's place.
        if program.limits or not (self.latest and self.latest.limits):
            self.latest = program
        self._watched += [program] if program.limits else []
        self.log_marks.pop(program.log, None)
        return program

    def launch_variables(self, sandboxed: bool) -> dict[str, str]:
        """Returns the variables that every launched program gets, but for its home and its libraries."""
        shaders = (self.folder if sandboxed else cache_folder()) / "shaders"
        with contextlib.suppress(OSError):  # the cache only saves time
            shaders.mkdir(parents=True, exist_ok=True)
        return {"MESA_SHADER_CACHE_DIR": str(shaders)} | self.environment | NO_SESSION_BUS

    def preload(self, name: str, source: Path) -> None:
        """Has launched programs preload the library that a folder of C files makes, or raises if it cannot be built."""
        if not (link := self.folder / f"{name}.so").exists():  # LD_PRELOAD cannot hold a space, as a home's path may
            link.symlink_to(built_library(source))
            self._libraries.append(link)

    def library_variables(self, environment: dict[str, str]) -> dict[str, str]:
        """Returns the variables that preload the libraries of launched programs, or raises if one cannot be built."""
        self.preload("launched", _PRELOAD)
        return preloading(self._libraries, environment)

    def bus_variables(self, like: Start) -> dict[str, str]:
        """Returns the variables that name the run's own session bus, which begins with the first call."""
        address = f"unix:path={self.folder / 'bus'}"
        if self._bus is None:
            require_programs({"dbus-daemon": "dbus-daemon dbus-session-bus-common"})
            reading, writing = os.pipe()
            command = ["dbus-daemon", "--session", "--nofork", f"--address={address}", f"--print-address={writing}"]
            log = self.folder / "dbus.log"
            with open(reading, "rb") as announcement:
                with open(writing, "wb"):
                    start = replace(like, command=command, log=log, stdin=subprocess.DEVNULL, pass_fds=[writing])
                    self._bus = self.start_server(start)
                if not announcement.readline():
                    raise MachineError(f"dbus-daemon did not start: {tail(log)}")
        return {"DBUS_SESSION_BUS_ADDRESS": address}

    def take_over(self, log: Path) -> Program | None:
        """Returns the program that an earlier session has left running with this log, which is emptied."""
        if (program := self.restartable.pop(log, None)) is None or program in self.launched:
            return None
        if program.code is not None:
            self.kill(program)
            return None
        os.truncate(log, 0)
        program.started_ns = self._next_file_time()  # what the last episode wrote is not this one's output
        return self._add(program)

    def start_again(self, keep_restartable: bool = False) -> None:
        """Ends and forgets a session's programs with all that they started, and empties its temporary folders."""
        kept = {log: p for log, p in self.restartable.items() if keep_restartable and p.code is None}
        for program in {*self.launched, *self.restartable.values()} - {*kept.values()}:
            self.kill(program)
        self.latest, self.restartable = None, kept
        for table in (self.launched, self._watched, self.log_marks, self._owners):
            table.clear()
        if not kept:  # a program that goes on running has its home there
            if self._bus:
                self._bus.kill()
            self._bus = None
            self.empty_folders()
        self._processes = [process for process in self._processes if not process.gone]

    def new_fault(self, now: float, last: bool = False) -> Fault | None:
        """Returns a fault of a launched program that has not been returned before."""
        for program in list(self._watched):
            over = program.process.gone and not program.awaited_codes
            if fault := program.new_fault(now, last):
                return fault
            if over and program in self._watched:
                self._watched.remove(program)
        return None

    def memory_fault(self) -> Fault | None:
        return next(filter(None, (program.memory_fault() for program in self._watched)), None)

    def _next_file_time(self) -> int:
        """Waits for the next tick of file times, some milliseconds long, so that older files have older times."""
        clock = self.folder / "clock"
        clock.touch()
        before = clock.stat().st_mtime_ns
        for _ in range(20):
            clock.touch()
            if (now := clock.stat().st_mtime_ns) > before:
                break
            time.sleep(0.0005)
        return now

    def owner(self, pid: int | None) -> Program | None:
        """Returns the launched program that a process is part of. The answer outlasts the process."""
        if pid not in self._owners:
            self._owners[pid] = next((program for program in reversed(self.launched) if program.owns(pid)), None)
        return self._owners[pid]

    def stop(self, programs: Sequence[Program], grace: float = GRACE_SECONDS) -> None:
        """Ends programs with SIGTERM and, after `grace`, with SIGKILL."""
        running = [program for program in programs if not program.process.gone]
        for program in running:
            self._claim_end(program)
            program.process.send_signal(signal.SIGTERM)
        try:
            self._await_ends(running, grace)
        finally:
            for program in programs:
                self.kill(program)

    def stop_all(self, keep_restartable: bool = False) -> None:
        """Ends the launched programs while their display is still there, so that they can leave in good order."""
        kept = list(self.restartable.values()) if keep_restartable else []
        self.stop([program for program in self.launched if program not in kept])

    def stop_server(self, process: Process) -> None:
        process.send_signal(signal.SIGTERM)
        _await_gone([process], GRACE_SECONDS)
        process.kill()

    def kill(self, program: Program) -> None:
        if not program.process.gone:
            self._claim_end(program)
        program.process.kill()

    def _claim_end(self, program: Program) -> None:
        program.exit_accepted |= program.code is None  # a crash that came first stands
        program.closing |= not program.code
        program.stopped = True

    def _await_ends(self, programs: Sequence[Program], grace: float) -> None:
        _await_gone([program.process for program in programs], grace)

    def close(self) -> None:
        for process in self._processes:
            process.send_signal(signal.SIGTERM)
        _await_gone(self._processes, GRACE_SECONDS)
        for process in self._processes:
            process.kill()
        with contextlib.suppress(BrokenPipeError):  # closing the pipe is not enough if our caller has forked since
            os.write(self._held, b"\n")
        os.close(self._held)
        if self._janitor.wait():  # someone killed it
            shutil.rmtree(self.folder, ignore_errors=True)


def _copy(folders: list[Path], into: Path) -> None:
    """Copies with times, links and sockets, over what is there."""
    result = subprocess.run(["cp", "-af", "--reflink=auto", *folders, into], capture_output=True, text=True)
    if result.returncode:
        raise StepFailure(f"cannot copy the programs' home: {result.stderr.strip()}")


def _await_gone(processes: Sequence[Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not all(process.gone for process in processes) and time.monotonic() < deadline:
        time.sleep(0.002)

"""A process that runs under a keeper, with all the processes that it starts."""

from __future__ import annotations

import contextlib
import marshal
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gbscript.errors import InvalidInput, MachineError
from gbscript.processes import keeper
from gbscript.processes.logs import tail
from gbscript.processes.process_ids import children, with_ids_from
from gbscript.processes.sandbox import VARIABLES, confined
from gbscript.processes.scheduling import shorten_turns

_WALKS = 3
"""How often a process's ancestors are read, since one of them may end during the reading."""


@dataclass(frozen=True)
class Start:
    """How a process is started."""

    command: list[str]
    log: Path
    environment: dict[str, str]
    cwd: Path | None = None
    stdin: int = subprocess.DEVNULL
    pass_fds: Sequence[int] = ()
    writable: Sequence[Path] | None = None
    """Puts it in a sandbox, in which it can write in these folders alone."""
    first_id: int | None = None
    """Where the process ids that it sees begin, if the machine allows it a pid namespace."""

    @property
    def file(self) -> Path:
        """The executable file."""
        name = self.command[0]
        if "/" in name:
            return Path(self.cwd or "", name).absolute()
        if found := shutil.which(name, path=self.environment.get("PATH")):
            return Path(found).absolute()
        raise MachineError(f"there is no program '{name}' on PATH")


class Process:
    """Has the part of Popen's interface that a run needs. `ends` is a new file, and the keeper holds `held` open."""

    def __init__(self, start: Start, ends: Path, held: int) -> None:
        self.returncode: int | None = None
        self.fault_signals: list[int] = []
        """The signals of faults that have ended processes other than the first."""
        self._size = 0
        environment = start.environment | {"GBSCRIPT_ENDS": str(ends)} | ({} if start.writable is None else VARIABLES)
        order = marshal.dumps((str(start.file), start.command, environment, list(start.pass_fds)))
        self._ends = ends.open("a+b", buffering=0)
        self._channel, theirs = socket.socketpair()
        own = theirs.fileno(), self._ends.fileno(), held
        command = [sys.executable, "-I", "-S", keeper.__file__, *map(str, own)]
        if start.writable is not None:  # the sandbox shows the files that its command names
            named = [*command, str(start.file), *start.command[1:]]
            command = confined(named, start.writable, start.cwd or Path.cwd(), start.environment)
        apart = start.first_id and with_ids_from(start.first_id, command)
        try:
            with theirs, start.log.open("ab") as output:
                output.truncate(0)
                self._keeper = subprocess.Popen(
                    apart or command,
                    stdin=start.stdin,
                    stdout=output,
                    stderr=output,
                    cwd=start.cwd,
                    pass_fds=(*own, *start.pass_fds),
                    start_new_session=True,
                )
            self._channel.sendall(order)
            answer = self._channel.recv(1024).decode()
        except OSError as error:
            answer = f"{error.filename}: {error.strerror}" if error.filename else ""
        if not answer[:1].isdigit():
            self._close()
            raise InvalidInput(f"cannot start {start.command[0]}: {answer or tail(start.log)}")
        chain = [self._keeper.pid]
        if apart:  # the keeper's ids are not ours: it is the last of the wrappers, which have one child each
            for _ in range(1 if start.writable is None else 2):
                chain += children(chain[-1])
        self._root, self.pid = (chain[-1], children(chain[-1])[0]) if apart else map(int, answer.split())
        self.keepers = {*chain, self._root}
        """The processes that stand between gbscript and this one."""
        self._channel.sendall(b"\n")
        self.stdin = self._keeper.stdin
        shorten_turns(self.pid)

    def poll(self) -> int | None:
        """Returns the exit status, or minus the signal that ended the first process, or None while it runs."""
        if not self._ends.closed and (size := os.fstat(self._ends.fileno()).st_size) != self._size:
            self._size = size
            ends = [line.split() for line in os.pread(self._ends.fileno(), size, 0).splitlines()]
            self.returncode = next((int(code) for which, code in ends if which == b"first"), None)
            self.fault_signals = [-int(code) for which, code in ends if which == b"other"]
            if self.returncode is not None and not self.members():  # the keeper is about to exit
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._keeper.wait(1)
        return self.returncode

    def wait(self, timeout: float) -> int | None:
        """Waits at most this many seconds for the first process to end, and returns what `poll` does."""
        deadline = time.monotonic() + timeout
        while self.poll() is None and not self.gone and time.monotonic() < deadline:
            time.sleep(0.002)
        return self.poll()

    @property
    def gone(self) -> bool:
        """Whether every process has ended."""
        return self._keeper.poll() is not None

    def members(self) -> list[int]:
        return [] if self.gone else keeper.descendants(self._root)

    def owns(self, pid: int) -> bool:
        """Tells whether a live process is this one, or was started by it however indirectly."""
        for _ in range(0 if self.gone else _WALKS):
            ancestor = keeper.parent_of(pid)
            while ancestor and ancestor != self._root:
                ancestor = keeper.parent_of(ancestor)
            if ancestor is not None:
                return ancestor == self._root
        return False

    def send_signal(self, number: int) -> None:
        """Sends a signal to every process."""
        keeper.send_to_all(self.members(), number)

    def kill(self) -> None:
        """Ends every process at once, and frees what the keeper held."""
        while not self.gone:
            keeper.kill_descendants(self._root)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._keeper.wait(0.1)
            if self.members():  # past all killing
                break
        if self.poll() is None and not self._ends.closed:  # the keeper was killed
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        self._close()
        if self.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.stdin.close()

    def _close(self) -> None:
        self._channel.close()
        self._ends.close()

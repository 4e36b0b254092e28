"""A process that does one job after another, and cannot outlive the process that started it."""

from __future__ import annotations

import contextlib
import fcntl
import math
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, TypeVar

from gbscript.errors import GbscriptError, Interrupted, MachineError
from gbscript.language.diagnostics import ScriptError
from gbscript.processes.program import describe_exit
from gbscript.suite.job import Job, Outcome

Kept = TypeVar("Kept")

# The worker imports from where its parent does, and not from whatever folder it starts in.
_START = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve(*map(int, sys.argv[1:3]))"
_GRACE = 20.0
"""Seconds that an interrupted job has for its `finally` steps and its record, and a worker for closing what it kept."""
_POLL = 0.05
"""Seconds between looks for an interruption."""
_OUR_CODE = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]))

_kept: dict[str, Any] = {}
_kept_exits = contextlib.ExitStack()


def kept(key: object, make: Callable[[], AbstractContextManager[Kept]]) -> Kept:
    """Returns, in a job, what `make` opened for an earlier job of this worker with an equal `key`, or else opens it.

    A worker keeps one such thing. It is closed when another key is asked for, when a job raises, and at the end.
    """
    if not _kept or _kept["key"] != key:
        _close_kept()
        _kept.update(key=key, value=_kept_exits.enter_context(make()))
    value: Kept = _kept["value"]
    return value


def _close_kept() -> None:
    _kept.clear()
    _kept_exits.close()


class WorkerProcess:
    """A child process, which is started for the first job and again whenever the last one has ended."""

    def __init__(self, cwd: Path | None = None) -> None:
        self._cwd = cwd
        self._process: subprocess.Popen[bytes] | None = None

    def do(self, job: Job, interruptions: Callable[[], int]) -> Outcome:
        """Does a job and waits for it. The job gets a Ctrl-C each time that the count of `interruptions` rises."""
        if self._process and self._process.poll() is not None:
            self.close()
        process = self._process = self._process or self._start()
        passed_on, deadline = 0, math.inf
        try:
            self._connection.send(job)
            while not self._connection.poll(_POLL):
                if passed_on < (count := interruptions()):
                    passed_on, deadline = count, min(deadline, time.monotonic() + _GRACE)
                    process.send_signal(signal.SIGINT)
                if time.monotonic() > deadline or process.poll() is not None:
                    self.kill()
                    raise EOFError
            outcome, reusable = self._connection.recv()
        except (EOFError, OSError):
            self.close()
            ended = f"the process of this run {describe_exit(process.returncode)}"
            return Outcome(error=Interrupted() if passed_on else GbscriptError(ended))
        if passed_on or not reusable:
            self.close()
        assert isinstance(outcome, Outcome)
        return outcome

    def _start(self) -> subprocess.Popen[bytes]:
        try:
            (self._connection, served), (lifeline, self._lifeline) = Pipe(), Pipe(duplex=False)
            with served, lifeline:
                passed = lifeline.fileno(), served.fileno()
                return subprocess.Popen(
                    [sys.executable, "-c", _START, *map(str, passed), *sys.path],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                    cwd=self._cwd,
                    pass_fds=passed,
                    start_new_session=True,
                )
        except OSError as error:
            raise MachineError(f"cannot start a process for a run: {error.strerror}", "try fewer --jobs") from None

    def kill(self) -> None:
        """Ends the process at once. Any thread may call this."""
        if process := self._process:
            process.kill()
            process.wait()

    def close(self) -> None:
        """Ends the process, once it has closed what it kept."""
        if self._process:
            self._connection.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE)
            self.kill()
            self._lifeline.close()
            self._process = None


def serve(lifeline: int, served: int) -> None:
    """Does jobs, in the child process, until the parent hangs up."""
    # The kernel sends the signal when the parent's end closes, so it works even on a job stuck in a C call.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:
        return
    with Connection(served) as connection, _kept_exits, contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            job = connection.recv()
            before = set(sys.modules)
            outcome = _attempt(job)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            if outcome.error:
                _close_kept()
            connection.send((outcome, bool(_kept) or not _has_users_code(sys.modules.keys() - before)))


def _has_users_code(modules: set[str]) -> bool:
    """Tells whether any of the modules is a user's own, which may hold state that no later job should meet."""
    files = (vars(sys.modules[name]).get("__file__") for name in modules if sys.modules[name])
    return any(file and os.path.isabs(file) and not file.startswith(_OUR_CODE) for file in files)


def _attempt(job: Job) -> Outcome:
    try:
        return Outcome(job.function(job))
    except KeyboardInterrupt:
        return Outcome(error=Interrupted())
    except ScriptError as error:
        return Outcome(error=error)
    except GbscriptError as error:
        # A subclass may take other arguments, and would then not unpickle.
        plain = GbscriptError(error.message, error.hint)
        plain.exit_code = error.exit_code
        return Outcome(error=plain)
    except Exception as error:
        return Outcome(error=GbscriptError(f"the run broke off with {type(error).__name__}: {error}"))

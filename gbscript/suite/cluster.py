"""Jobs on the workers of a Dask scheduler. No disk is shared: files go out with a job, and results come back with it.

A result counts only when its task returns. Dask gives the task of a lost worker to another, so each job ends once.
"""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import os
import shutil
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import Any

from gbscript.errors import GbscriptError, Interrupted, InvalidInput, MachineError
from gbscript.machine import extra_command
from gbscript.results.folder import RECORD, Results
from gbscript.suite.job import Job, Outcome
from gbscript.suite.job_archive import JobArchive, belongs_to_machine, files_of, pack, unpack
from gbscript.suite.process import WorkerProcess

try:
    import distributed
except ImportError:
    raise MachineError("--cluster needs Dask's distributed package", extra_command("cluster")) from None

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
"""How long a scheduler may be without workers."""
_POLL = 0.2
"""Seconds between a waiting job's looks at the scheduler and for an interruption."""
_COUNT_EVERY = 2
"""Seconds between two questions to the scheduler about its workers."""


class Cluster:
    """A connection to a scheduler. Several threads may each `do` a job, until the count of `interruptions` rises."""

    def __init__(self, address: str, interruptions: Callable[[], int]) -> None:
        # Dask logs tracebacks for faults that it also reports through futures, where they become messages.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", "Sending large graph")
        dask: Any = distributed
        try:
            dask.comm.get_address_host_port(address)  # Client would take an empty address for some default
            self._client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise InvalidInput(f"--cluster {address}: {error}", "an address looks like tcp://HOST:8786") from None
        except (OSError, RuntimeError, TypeError) as error:
            hint = "`dask scheduler` starts one"
            raise MachineError(f"no Dask scheduler answers at {address}: {error}", hint) from None
        self._address, self._interruptions = address, interruptions
        self._executor = self._client.get_executor(pure=False)
        self._packing = threading.Lock()
        self._paths: dict[tuple[Path, str], tuple[Path, ...]] = {}
        self._archives: dict[tuple[Path, ...], Any] = {}
        self._looked = self._staffed = time.monotonic()

    def do(self, job: Job) -> Outcome:
        """Has a worker do a job, and waits until what the job wrote has arrived."""
        job = dataclasses.replace(job, script=Path(os.path.abspath(job.script)), out=Path(os.path.abspath(job.out)))
        with self._packing:
            self._check()
            sent = self._send_files(job)
            future = self._executor.submit(_work, _Order(job, Path.cwd()), self._archives[sent])
        while not wait([future], _POLL).done:
            self._check()
        try:
            outcome, results = future.result()
        except distributed.KilledWorker:
            raise MachineError("worker after worker died while it had this run") from None
        except Exception as error:
            self._check()
            hint = "the scheduler and the workers need the same gbscript and Dask as this machine"
            raise MachineError(f"the cluster failed with {type(error).__name__}: {error}", hint) from None
        if results.archive:
            _receive(results.archive, job.out, sent)
        assert isinstance(outcome, Outcome)
        return outcome

    def close(self) -> None:
        self._client.close()

    def _send_files(self, job: Job) -> tuple[Path, ...]:
        """Sends a script's files once for all its jobs, as a task, since scattered data would die with its worker."""
        try:
            if (key := (job.script, repr(job.variables))) not in self._paths:
                self._paths[key] = tuple(files_of(job.script, job.variables))
            if (paths := self._paths[key]) not in self._archives:
                self._archives[paths] = self._client.submit(_hold, _Files(pack(paths, Path("/"))), pure=False)
        except OSError as error:
            raise InvalidInput(f"cannot read {error.filename}: {error.strerror}") from None
        return paths

    def _check(self) -> None:
        """Raises after an interruption, and if the scheduler is gone or has no worker, where Dask waits for ever."""
        if self._interruptions():
            raise Interrupted
        now = time.monotonic()
        if self._client.status != "running":
            raise MachineError(f"the scheduler at {self._address} is gone")
        if now - self._looked > _COUNT_EVERY:
            self._looked = now
            with contextlib.suppress(OSError):
                self._staffed = now if self._client.nthreads() else self._staffed
        if self._looked - self._staffed > _WORKER_SECONDS:
            raise MachineError(
                f"the scheduler at {self._address} has had no worker for {_WORKER_SECONDS} s",
                f"`dask worker {self._address}` starts one",
            )


def _receive(archive: JobArchive, out: Path, sent: tuple[Path, ...]) -> None:
    with contextlib.closing(Results(out)) as folder:
        folder.refuse_foreign_files()
        folder.clear(keep=set(sent))
        try:
            unpack(archive, folder.folder)
        except OSError as error:
            raise GbscriptError(f"cannot make {error.filename}: {error.strerror}") from None


class _Order:
    """A job for a worker. Dask would search a dataclass, list or dict for tasks, so this is a plain class."""

    def __init__(self, job: Job, cwd: Path) -> None:
        self.job, self.cwd = job, cwd


class _Files:
    def __init__(self, archive: JobArchive) -> None:
        self.archive = archive


def _hold(files: _Files) -> _Files:
    return files


class _Mirror:
    """A worker's copy of a script's files, with the process that does their jobs.

    Every path lies under one folder, so `../` leads where it did. Both go when Dask drops the files, as it does once
    their client has closed or died.
    """

    def __init__(self, files: _Files, cwd: Path, parent: str) -> None:
        self.root, self.files = Path(tempfile.mkdtemp(prefix="gbscript-", dir=parent)), weakref.ref(files)
        self.process = WorkerProcess(self.place_of(cwd))
        self.remove = weakref.finalize(files, self._remove)
        self.place_of(cwd).mkdir(parents=True, exist_ok=True)
        unpack(files.archive, self.root)

    def place_of(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def _remove(self) -> None:
        self.process.kill()
        shutil.rmtree(self.root, ignore_errors=True)


_thread = threading.local()
"""Each of a worker's threads keeps the `mirror` of its latest job."""


def _work(order: _Order, files: _Files) -> tuple[Outcome, _Files]:
    """Does a job, on a worker."""
    worker, job = distributed.get_worker(), order.job
    mirror: _Mirror | None = getattr(_thread, "mirror", None)
    if mirror is None or mirror.files() is not files:
        if mirror:
            mirror.remove()
        mirror = _thread.mirror = _Mirror(files, order.cwd, worker.local_directory)
    process, task = mirror.process, worker.state.tasks[worker.get_current_task()]

    def kill_if_unwanted() -> int:
        # Dask cannot stop a thread. It marks a task whose client cancels or dies, and a closing worker waits.
        if task.state == "cancelled" or worker.status.name.startswith("clos"):
            process.kill()
            raise Interrupted
        return 0

    script, out = mirror.place_of(job.script), mirror.place_of(job.out)
    job = dataclasses.replace(job, script=script, out=out, variables=_mirrored(job.variables, str(mirror.root)))
    outcome = process.do(job, kill_if_unwanted)
    # Inputs that lie in the results folder stay here, or they would undo the user's edits since.
    sent = {(mirror.root / file.name, file.modified_ns) for file in files.archive}
    made = [path for path in out.rglob("*") if path.is_file() and (path, path.stat().st_mtime_ns) not in sent]
    made.sort(key=lambda path: path.name == RECORD)  # last, so that it names no file that has not arrived
    results = _Files(pack(made, out))
    for path in made:
        path.unlink()
    return dataclasses.replace(outcome, worker=worker.address), results


def _mirrored(value: Any, root: str) -> Any:
    if isinstance(value, dict):
        return {name: _mirrored(item, root) for name, item in value.items()}
    if isinstance(value, list):
        return [_mirrored(item, root) for item in value]
    sent = isinstance(value, str) and value.startswith("/") and os.path.exists(root + value)
    return type(value)(root + value) if sent and not belongs_to_machine(value) else value

"""Worker processes that take jobs as they come, on this machine or on a cluster."""

from __future__ import annotations

import contextlib
import itertools
import queue
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from gbscript.errors import GbscriptError, Interrupted
from gbscript.signals import handling_stop_signals
from gbscript.suite.job import Job, Outcome
from gbscript.suite.process import WorkerProcess

_MOST_ON_A_CLUSTER = 512
"""Jobs that a scheduler is given at a time, unless the caller chooses. Each has a thread that waits for it."""


class Workers:
    """Does jobs, `at_once` at a time: one by default, and on a cluster as many as its workers take.

    A worker's process outlives its job, so `kept` can hand something slow to make from one job to the next. Inside
    the `with` block, Ctrl-C, SIGTERM and SIGHUP interrupt the jobs. Leaving the block does too, and ends the processes.
    """

    def __init__(self, at_once: int | None = None, cluster: str | None = None) -> None:
        self.at_once = at_once or (1 if cluster is None else _MOST_ON_A_CLUSTER)
        self.interruptions = 0
        """How often the jobs were told to stop. A signal is counted and not raised, so that no result is lost."""
        self._address = cluster
        self._idle: queue.LifoQueue[WorkerProcess] = queue.LifoQueue()

    def __enter__(self) -> Workers:
        with contextlib.ExitStack() as exits:
            self._do = self._do_here
            if self._address is not None:
                from gbscript.suite.cluster import Cluster

                self._do = exits.enter_context(contextlib.closing(Cluster(self._address, self._interruptions))).do
            exits.enter_context(handling_stop_signals(self.interrupt))
            exits.callback(self._end_processes)
            self._threads = exits.enter_context(ThreadPoolExecutor(self.at_once, "gbscript-job"))
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.interrupt()
        self._exits.close()

    def submit(self, job: Job) -> Future[Outcome]:
        """Queues a job. Its future raises nothing: a failure, a dead process or an interruption is the `error`."""
        return self._threads.submit(self._attempt, job)

    def interrupt(self) -> None:
        """Gives Ctrl-C to the jobs that run, and lets no other begin."""
        self.interruptions += 1

    def _interruptions(self) -> int:
        return self.interruptions

    def _attempt(self, job: Job) -> Outcome:
        try:
            return Outcome(error=Interrupted()) if self.interruptions else self._do(job)
        except GbscriptError as error:
            return Outcome(error=error)

    def _do_here(self, job: Job) -> Outcome:
        try:
            process = self._idle.get_nowait()
        except queue.Empty:
            process = WorkerProcess()
        try:
            return process.do(job, self._interruptions)
        finally:
            self._idle.put(process)

    def _end_processes(self) -> None:
        with ThreadPoolExecutor(self.at_once) as closers:
            closers.map(WorkerProcess.close, self._idle.queue)


def run_jobs(
    jobs: Iterable[Job], at_once: int | None = None, cluster: str | None = None
) -> Generator[tuple[Job, Outcome], None, None]:
    """Gives each job once, as it ends.

    After Ctrl-C, SIGTERM or SIGHUP it starts no more, interrupts and gives those that run, and raises Interrupted.
    """
    waiting = iter(jobs)
    running: dict[Future[Outcome], Job] = {}
    with Workers(at_once, cluster) as workers:
        while True:
            room = 0 if workers.interruptions else workers.at_once - len(running)
            running |= {workers.submit(job): job for job in itertools.islice(waiting, room)}
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
        if workers.interruptions:
            raise Interrupted

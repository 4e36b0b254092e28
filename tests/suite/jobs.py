"""Functions for workers to do."""

import contextlib
import os
import sys
import time

from gbscript.errors import StepFailure
from gbscript.suite.process import kept


@contextlib.contextmanager
def tally(folder):
    yield []
    (folder / "closed").touch()


def count_jobs(job):
    """Returns the worker's process id, and how many jobs it has had since it last closed its tally."""
    jobs = kept("tally", lambda: tally(job.script.parent))
    jobs.append(job)
    if job.settings == "fail":
        raise StepFailure("as asked")
    if job.settings == "die":
        os._exit(7)
    if job.settings == "wait":
        job.out.mkdir()
        time.sleep(300)
    return os.getpid(), len(jobs)


class SlowResult:
    """Takes over a second to leave a Dask worker, as a large result does on a slow link."""

    arrived = True

    def __reduce__(self):
        time.sleep(1.1 if "distributed" in sys.modules else 0)
        return SlowResult, ()


def slow_to_arrive(job):
    return SlowResult()

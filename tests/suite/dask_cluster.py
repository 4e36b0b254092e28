"""A real scheduler and its workers, on the loopback interface and with no dashboards."""

import contextlib
import json
import os
import subprocess
import sys

from distributed import Client

from tests.support.harness import ROOT, eventually, marked_processes


class Cluster:
    def __init__(self, folder, exits):
        self.folder, self._exits = folder, exits
        self._mark = f"GBSCRIPT_TEST_CLUSTER_{os.getpid()}"
        self.workers = []
        described = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", described)
        eventually(lambda: described.exists() and described.read_text().rstrip().endswith("}"), 90)
        self.address = json.loads(described.read_text())["address"]

    def _start(self, role, *arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", role, *loopback, *arguments]
        with (self.folder / f"{role}.log").open("ab") as log:
            environment = os.environ | {self._mark: "1", "PYTHONPATH": str(ROOT)}
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        self._exits.callback(process.wait)
        self._exits.callback(process.kill)
        return process

    def staff(self, count):
        """Starts workers until so many are alive."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        for _ in range(count - len(self.workers)):
            options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
            self.workers.append(self._start("worker", self.address, *options))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=90)

    def run_processes(self):
        """The live processes that the workers have led to."""
        workers = {worker.pid for worker in self.workers}
        return set(marked_processes(self._mark)) - workers - {self.scheduler.pid}


@contextlib.contextmanager
def own_cluster(folder):
    with contextlib.ExitStack() as exits:
        yield Cluster(folder, exits)

"""`gbscript run --cluster`."""

import json
import shutil
import signal
import socket

import pytest
from junitparser import JUnitXml

from gbscript.errors import InvalidInput, MachineError
from gbscript.suite.cluster import Cluster
from gbscript.suite.job import Job
from gbscript.suite.workers import Workers
from tests.suite.dask_cluster import own_cluster
from tests.suite.jobs import count_jobs, slow_to_arrive
from tests.support.harness import eventually


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with own_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.staff(2)
    return shared_cluster


def gate(folder):
    """A step that leaves its worker's process id in `folder`, and waits there for a file named `open`."""
    folder.mkdir()
    worker = 'p=$PPID; for up in run worker; do p=$(cut -d" " -f4 /proc/$p/stat); done'  # the parent is a keeper
    wait = f"{worker}; echo $p >> $0/arrivals; until [ -e $0/open ]; do sleep 0.05; done"
    return f"- run: {{command: [sh, -c, '{wait}', {folder}], timeout: 3m}}\n"


def arrivals(folder):
    return list(map(int, (folder / "arrivals").read_text().split())) if (folder / "arrivals").exists() else []


def test_files_go_out_and_results_come_back_with_no_shared_disk(workspace, cluster):
    held = workspace.folder / "gate"
    workspace.write("WORD = 'sibling'", "project/steps/words.py")
    workspace.write(
        """
        from gbscript import Step

        class Word(Step):
            "Gives a word."
            def run(self, ctx):
                from .words import WORD
                return WORD
        """,
        "project/steps/own.py",
    )
    workspace.write("#!/bin/sh\ncat $1 $2", "project/tools/show").chmod(0o755)
    workspace.write("near ", "project/near.txt")
    workspace.write("far", "project/far.txt")
    workspace.write(gate(held), "project/scripts/_gate.gbs.yaml")
    script = workspace.write(
        """
        uses: [../steps/own.py]
        vars: {near: "", far: "", notes: ""}
        steps:
          - include: _gate.gbs.yaml
          - word: {as: word}
          - run: {command: ["${script_dir}/../tools/show", "${near}", "${far}"], as: shown}
          - write: {path: deep/all.txt, text: "${word} ${shown.output}"}
          - screenshot: screen.png
        """,
        "project/scripts/main.gbs.yaml",
    )
    given = ["--set", "near=project/near.txt", "--set", f"far={workspace.folder}/project/far.txt"]
    notes = workspace.write("first draft", "out/notes.txt")
    given += ["--set", "notes=out/notes.txt"]
    process = workspace.start("run", script, "--out", "out", "--cluster", cluster.address, *given)
    eventually(lambda: arrivals(held) or process.poll() is not None, 90)
    shutil.rmtree(workspace.folder / "project")
    assert list(workspace.out.iterdir()) == [notes]
    notes.write_text("edited meanwhile")
    (held / "open").touch()
    assert (process.communicate()[1], process.returncode) == ("", 0)
    assert (workspace.out / "deep/all.txt").read_text() == "sibling near far"
    assert notes.read_text() == "edited meanwhile"
    assert "data:image/png" in (workspace.out / "report.html").read_text()
    assert list(cluster.folder.rglob("all.txt")) == []

    workspace.passes("- say: the next run knows those files for an earlier run's")
    assert not (workspace.out / "screen.png").exists()


def test_a_worker_keeps_its_process_from_job_to_job_and_a_slow_result_arrives(workspace, cluster):
    script = workspace.write("- say: hello")
    with Workers(cluster=cluster.address) as workers:
        outcomes = [workers.submit(Job(count_jobs, script, workspace.out / str(n))).result() for n in range(3)]
        assert max(outcome.result[1] for outcome in outcomes) >= 2
        assert workers.submit(Job(slow_to_arrive, script, workspace.out)).result(60).result.arrived
    eventually(lambda: not cluster.run_processes())


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
@pytest.mark.long
def test_runs_end_with_their_caller(workspace, cluster, number, status):
    held = workspace.folder / "gate"
    process = workspace.start("run", workspace.write(gate(held)), "--repeat", 3, "--cluster", cluster.address)
    eventually(lambda: len(arrivals(held)) == 2, 90)
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1] and process.returncode == status
    eventually(lambda: not cluster.run_processes())


@pytest.mark.long
def test_a_worker_killed_in_mid_suite_loses_no_result_and_doubles_none(workspace, cluster):
    held, names = workspace.folder / "gate", ["a", "b", "c", "d", "e"]
    waiting = gate(held)
    for name in names:
        steps = ("" if name == "a" else waiting) + f"- write: {{path: name.txt, text: {name}}}"
        workspace.write(steps, f"s/{name}.gbs.yaml")
    workspace.write("- wiat: 1s", "s/invalid.gbs.yaml")
    process = workspace.start("run", "s", "--out", "out", "--cluster", cluster.address, "--json", "--junit", "j.xml")
    eventually(lambda: len(arrivals(held)) == 2 and (workspace.out / "a/run.json").exists(), 90)
    next(worker for worker in cluster.workers if worker.pid == arrivals(held)[0]).kill()
    (held / "open").touch()
    stdout, stderr = process.communicate()

    runs = [(run["name"], run["exit_code"]) for run in json.loads(stdout)["runs"]]
    assert runs == [*((name, 0) for name in names), ("invalid", 2)], stderr
    assert len(arrivals(held)) == 5, "four runs pass the gate, and the killed one comes again"
    assert sorted(line.split()[-1] for line in stderr.splitlines() if line.startswith("ok")) == names
    assert [(workspace.out / name / "name.txt").read_text() for name in names] == names
    assert JUnitXml.fromfile(str(workspace.folder / "j.xml")).tests == 6
    eventually(lambda: not cluster.run_processes())


@pytest.mark.long
def test_losing_the_scheduler_ends_the_suite_and_its_runs(workspace, tmp_path_factory):
    held = workspace.folder / "gate"
    with own_cluster(tmp_path_factory.mktemp("doomed")) as cluster:
        cluster.staff(1)
        process = workspace.start("run", workspace.write(gate(held)), "--cluster", cluster.address)
        eventually(lambda: arrivals(held), 90)
        cluster.scheduler.kill()
        assert process.communicate()[1] == f"error: the scheduler at {cluster.address} is gone\n"
        assert process.returncode == 3
        eventually(lambda: not cluster.run_processes())


@pytest.mark.parametrize("address", ["", "127.0.0.1"])
def test_an_address_needs_a_port(address):
    with pytest.raises(InvalidInput, match="missing port"):
        Cluster(address, int)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("gbscript.suite.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(MachineError, match="no Dask scheduler answers"):
            Cluster(address, int)

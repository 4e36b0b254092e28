"""Worker processes on this machine."""

import pytest

from gbscript.errors import Interrupted
from gbscript.suite.job import Job
from gbscript.suite.workers import Workers
from tests.suite.jobs import count_jobs
from tests.support.harness import eventually


@pytest.fixture
def job(tmp_path):
    return lambda settings=None: Job(count_jobs, tmp_path / "unused", tmp_path / "out", settings=settings)


def test_a_worker_keeps_its_state_until_a_job_fails_and_is_replaced_when_it_dies(job, tmp_path):
    with Workers() as workers:
        futures = [workers.submit(job(how)) for how in (None, None, "fail", None, "die", None)]
        first, second, failed, third, died, fourth = (future.result() for future in futures)
        (tmp_path / "closed").unlink()
    pid = first.result[0]
    assert [first.result, second.result, third.result] == [(pid, 1), (pid, 2), (pid, 1)]
    assert failed.error.message == "as asked" and "7" in died.error.message
    assert fourth.result[0] != pid and (tmp_path / "closed").exists()


def test_leaving_the_block_interrupts_the_job_that_runs_and_starts_no_other(job, tmp_path):
    with Workers() as workers:
        running, waiting = workers.submit(job("wait")), workers.submit(job())
        eventually((tmp_path / "out").exists)
    assert isinstance(running.result().error, Interrupted) and isinstance(waiting.result().error, Interrupted)
    assert (tmp_path / "closed").exists()


def test_a_run_does_not_meet_what_an_earlier_runs_python_changed(workspace):
    step = 'import os, gbscript\n@gbscript.function\ndef spoil():\n    return os.environ.setdefault("SPOILT", "yes")'
    workspace.write(step, "s/own.py")
    note = "run: [sh, -c, 'echo x $SPOILT > seen']"
    workspace.write("uses: [own.py]\nsteps:\n  - say: ${spoil()}", "s/a.gbs.yaml")
    workspace.write(f"- {note}", "s/b.gbs.yaml")
    assert workspace.command("run", "s", "--out", "out").returncode == 0
    assert (workspace.out / "b/seen").read_text() == "x\n"

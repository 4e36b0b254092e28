"""`gbscript run` with more than one run."""

import json
import signal
from pathlib import Path

import pytest
from junitparser import JUnitXml

from benchmarks.suite import strays, write_scripts
from gbscript.errors import InvalidInput
from gbscript.suite.discovery import distinct_names, find_scripts
from tests.support.harness import SLOW_MACHINE, eventually


def statuses(summary):
    return {run["name"]: run["status"] for run in summary["runs"]}


def test_runs_side_by_side_get_only_their_own_keys(workspace):
    tokens = write_scripts(workspace.folder / "suite", 4)
    result = workspace.command("run", "suite", "--jobs", 4, "--out", "out", "--timeout-scale", SLOW_MACHINE)
    assert result.returncode == 0 and "PASSED 4 passed" in result.stdout, result.stderr
    assert strays(workspace.out, tokens) == {}


def test_a_crash_a_failure_and_an_invalid_script_stop_no_other(workspace):
    workspace.write("- run: [sh, -c, 'sleep 1; set -- $(cat /proc/$PPID/stat); kill -KILL $4']", "s/a_crash.gbs.yaml")
    workspace.write("- assert: ${1 > 2}", "s/b_failure.gbs.yaml")
    workspace.write("- wiat: 1s", "s/c_invalid.gbs.yaml")
    workspace.write("- write: {path: a.txt, text: one}", "s/one/same.gbs.yaml")
    workspace.write("- write: {path: a.txt, text: two}", "s/two/same.gbs.yaml")
    process = workspace.start("run", "s", "--jobs", 2, "--out", "out", "--json", "--junit", "j.xml")
    stdout, stderr = process.communicate()
    summary = json.loads(stdout)
    assert process.returncode == summary["exit_code"] == 2
    assert [run["exit_code"] for run in summary["runs"]] == [1, 1, 2, 0, 0]
    assert "killed by signal 9" in summary["runs"][0]["error"] and "did you mean 'wait'?" in stderr
    assert "was killed" in (workspace.out / "a_crash/report.html").read_text()
    assert [(workspace.out / f"{name}-same/a.txt").read_text() for name in ("one", "two")] == ["one", "two"]
    xml = JUnitXml.fromfile(str(workspace.folder / "j.xml"))
    assert (xml.tests, xml.failures, xml.errors) == (5, 1, 2)
    eventually(lambda: not workspace.processes())


def test_repeating_tells_a_flaky_script_and_keeps_its_secret(workspace):
    script = workspace.write("""
        vars: {token: ""}
        secrets: [token]
        steps:
          - say: ${token}
          - run: [sh, -c, 'echo $0; mkdir $1/once', "${token}", "${script_dir}"]
    """)
    result = workspace.command("run", script, "--repeat", 2, "--set", "token=hunter2", "--json", "--junit", "j.xml")
    summary = json.loads(result.stdout)
    assert (result.returncode, summary["flaky"]) == (1, ["test"])
    assert "FLAKY test: 1 of 2 runs failed" in result.stderr
    assert "flaky: 1 of 2 passed" in (workspace.folder / "results/test/index.html").read_text()
    left = [path for path in workspace.folder.rglob("*") if path.is_file()]
    assert {"j.xml", "index.html", "report.html", "run.json"} <= {path.name for path in left}
    assert "hunter2" not in result.stdout + result.stderr
    assert [path for path in left if b"hunter2" in path.read_bytes()] == []
    workspace.command("run", script)
    assert not (workspace.folder / "results/test/index.html").exists()  # it would tell of the earlier runs


# Each run shows another colour, until the last picture, which is the same in all.
DIFFERING = """
    clock: CLOCK
    display: {size: 99x99}
    steps:
      - run: [sh, -c, 'echo >> $0/runs; xsetroot -solid "#00000$(wc -l < $0/runs)"', "${script_dir}"]
      - STEP
      - run: xsetroot -solid red
      - screenshot: end.png
"""


@pytest.mark.parametrize(
    ("step", "picture"),
    [
        ("screenshot: end.png", "end.png"),
        ("screenshot: ${tmp}/outside.png", "outside.png"),
        ('wait_for: {color: "#000000", tolerance: 9, save: found.png}', "found.png"),
    ],
)
def test_every_picture_of_repeated_runs_is_compared(workspace, step, picture):
    script = workspace.write(DIFFERING.replace("CLOCK", "real").replace("STEP", step))
    result = workspace.command("run", script, "--repeat", 2)
    assert result.returncode == 0 and f"first differ at the screenshot {picture} " in result.stdout


def test_runs_that_differ_on_the_virtual_clock_have_failed(workspace):
    script = workspace.write(DIFFERING.replace("CLOCK", "virtual").replace("STEP", "screenshot: shot.png"))
    assert workspace.command("run", script, "--repeat", 2, "--out=out", "--junit=j.xml").returncode == 1
    assert JUnitXml.fromfile(str(workspace.folder / "j.xml")).failures == 1
    assert workspace.command("report", "out").returncode == 0
    page = (workspace.out / "index.html").read_text()
    assert 'id="verdict">failed' in page and "did not repeat: shot.png differs" in page


def test_the_index_counts_only_failures_that_are_alike(workspace):
    script = workspace.write("""
        - run: {command: [sh, -c, 'echo >> $0/runs; wc -l < $0/runs', "${script_dir}"], as: count}
        - assert: ${int(count.output) > 5}
    """)
    workspace.command("run", script, "--repeat", 2, "--out=out")
    page = (workspace.out / "index.html").read_text()
    assert "<b>#1</b>" in page and "<b>#2</b>" in page and "2×" not in page


@pytest.fixture
def halfway(workspace):
    """A suite with one run finished, one under way and one not begun."""
    workspace.write("- say: done", "s/a.gbs.yaml")
    workspace.write("steps:\n- run: {command: sh -c 'touch began; sleep 300', timeout: 5m}", "s/b.gbs.yaml")
    workspace.write("- say: never", "s/c.gbs.yaml")
    process = workspace.start("run", "s", "--out", "out", "--json", "--junit", "j.xml")
    eventually((workspace.out / "b/began").exists, 60)
    yield process
    process.kill()
    process.communicate()


def test_ctrl_c_keeps_what_is_finished(workspace, halfway):
    assert "another run is writing to out" in workspace.start("run", "s", "--out", "out").communicate()[1]
    halfway.send_signal(signal.SIGINT)
    summary = json.loads(halfway.communicate()[0])
    assert halfway.returncode == 130
    assert statuses(summary) == {"a": "passed", "b": "interrupted", "c": "unfinished"}
    assert json.loads((workspace.out / "b/run.json").read_text())["status"] == "interrupted"
    assert workspace.processes() == []


def test_a_killed_suite_leaves_no_process_and_passes_for_no_success(workspace, halfway):
    halfway.kill()
    eventually(lambda: not workspace.processes())
    xml = JUnitXml.fromfile(str(workspace.folder / "j.xml"))
    assert [case.is_passed for suite in xml for case in suite] == [True, False, False]
    assert "the suite was killed" in (workspace.out / "index.html").read_text()
    assert workspace.command("report", "out").returncode == 0
    assert "a later run" not in (workspace.out / "index.html").read_text()


def test_someone_elses_index_is_not_written_over(workspace):
    workspace.write("- say: hello", "s/a.gbs.yaml")
    index = workspace.write("my home page", "out/index.html")
    result = workspace.command("run", "s", "--out", "out")
    assert result.returncode == 2 and "choose another --out" in result.stderr
    assert index.read_text() == "my home page"


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--repeat 2 --jobs 2 --display unused", "each other's keys"), ("--watch --cluster unused", "for this machine")],
)
def test_flags_that_clash(workspace, flags, message):
    result = workspace.command("run", workspace.write("- say: hello"), *flags.split())
    assert result.returncode == 2 and message in result.stderr


def test_a_folder_stands_for_its_scripts(workspace):
    for name in ("b.gbs.yaml", "deep/a.gbs.yml", "_part.gbs.yaml", "_parts/c.gbs.yaml", ".x/d.gbs.yaml", "e/f.yaml"):
        workspace.write("- say: hello", name)
    found = find_scripts([str(workspace.folder), str(workspace.folder / "b.gbs.yaml")])
    assert found == [workspace.folder / "b.gbs.yaml", workspace.folder / "deep/a.gbs.yml"]
    with pytest.raises(InvalidInput, match="there is no script in"):
        find_scripts([str(workspace.folder / "e")])


def test_no_two_scripts_share_a_folder():
    paths = ["/p/a/x.gbs.yaml", "/p/b/x.gbs.yaml", "/p/a-x.gbs.yaml", "/p/y.yaml", "/p/y.gbs.yaml", "/p/...yaml"]
    assert distinct_names(list(map(Path, paths))) == ["a-x", "b-x", "a-x-2", "y", "y-2", "run"]

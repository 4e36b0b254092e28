import json
import os
import pty
import shutil
import subprocess

import pytest

from gbscript.cli.assignments import read_assignments


def path_without(folder, *missing):
    """A PATH that lacks some programs."""
    (folder / "bin").mkdir()
    for name in {"Xvfb", "tesseract", "sh", "xkbcomp"} - set(missing):
        (folder / "bin" / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder / "bin")}


@pytest.mark.parametrize(("program", "package"), [("Xvfb", "xvfb"), ("tesseract", "tesseract-ocr")])
def test_a_missing_program_is_exit_3_with_the_command_that_installs_it(workspace, program, package):
    env = path_without(workspace.folder, program)
    script = workspace.write("- run: sh -c 'echo > started'\n- ocr_find: Start")
    for arguments in (["run", script, "--out", "out"], ["doctor"]):
        result = workspace.command(*arguments, env=env)
        assert (result.returncode, f"install -y {package}" in result.stdout + result.stderr) == (3, True), result
    assert not (workspace.out / "started").exists()


def test_doctor_is_content_with_a_machine_that_runs_the_tests(workspace):
    result = workspace.command("doctor")
    assert (result.returncode, "MISSING" in result.stdout) == (0, False)


def test_json_is_all_that_is_printed_even_with_an_empty_authority_file(workspace, users_display):
    from Xlib.protocol import request

    from gbscript.x11.connection import Connection

    address, _ = users_display
    connection = Connection(address)
    request.SetAccessControl(display=connection, mode=0)
    connection.focus()
    workspace.write(
        "from gbscript import Step\nprint('noise')\nclass Shout(Step):\n  def run(self, ctx): print('noise')", "loud.py"
    )
    script = workspace.write("uses: loud.py\nsteps: [shout, {press: a}]")
    env = {"XAUTHORITY": str(workspace.write("", "empty"))}
    assert (
        json.loads(workspace.command("run", script, "--json", "--display", address.name, env=env).stdout)["status"]
        == "passed"
    )
    assert json.loads(workspace.command("run", script, "--json", "--dry-run").stdout)["timelines"] == []


def test_set_reads_yaml_and_never_evaluates():
    given = read_assignments(["a=3", "b=[d, 1]", "c=no: #1", "d=", "e='5'", "f=${1 + 1}", "g=true", "h=x=y"])
    assert given == {"a": 3, "b": ["d", 1], "c": "no: #1", "d": "", "e": "5", "f": "${1 + 1}", "g": True, "h": "x=y"}


def test_a_path_given_with_set_resolves_against_the_working_directory(workspace):
    workspace.write("1,2", "mine/song.csv")
    workspace.write("3,4", "task/song.csv")
    script = workspace.write(
        """
        vars: {song: song.csv, tool: none, to: copy.csv, word: mine}
        steps:
          - read_table: {path: "${song}", columns: [a, b], as: rows}
          - run: {command: "cat ${tool}", as: cat}
          - copy: {from: "${song}", to: "${to}"}
          - say: ${rows[0].a} ${cat.output} ${word}
        """,
        "task/task.gbs.yaml",
    )
    sets = [
        f"--set={assignment}"
        for assignment in ("song=mine/song.csv", "tool=mine/song.csv", "to=made/copy.csv", "word=mine")
    ]
    result = workspace.command("run", script, *sets)
    assert " 1 1,2 mine\n" in result.stdout, result
    assert (workspace.folder / "results/task/made/copy.csv").read_text() == "1,2"
    assert (workspace.folder / "results/task/run.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "rythm"], "did you mean 'rhythm'?"),
        (["run", "test.gbs.yaml", "--set", "speeed=2"], "did you mean 'speed'?"),
        (["run", "test.gbs.yaml", "--set", "speed"], "--set takes NAME=VALUE"),
        (["run", "test.gbs.yaml", "--out", "test.gbs.yaml"], "cannot make the results folder"),
        (["steps", "pres"], "did you mean 'press'?"),
    ],
)
def test_a_bad_call_is_exit_2(workspace, arguments, message):
    workspace.write("vars: {speed: 1}\nsteps: []")
    result = workspace.command(*arguments)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_the_timeout_scale_stretches_waits_and_leaves_timelines_alone(workspace):
    script = workspace.write("- press_at: {at: 30ms, key: a}\n- wait_for_window: {title: X, timeout: 10ms}")
    result = workspace.command("run", script, "--out", "out", "--timeout-scale", "5")
    assert "waited 50ms" in result.stderr
    assert [event["at_ms"] for event in workspace.record()["timelines"][0]["events"]] == [30, 70]


def test_a_terminal_shows_progress_and_a_pipe_plain_lines(workspace):
    script = workspace.write('- say: "[red]\\e[31m"\n- wait: {at: 0s, duration: 1s}')
    piped = workspace.command("run", script).stdout
    assert ("\x1b" in piped, "[red]\\x1b[31m" in piped, "PASSED test" in piped) == (False, True, True)
    ours, theirs = pty.openpty()
    shown = b""
    with workspace.start("run", script, stdout=theirs, stderr=subprocess.DEVNULL, env={"TERM": "xterm"}):
        os.close(theirs)
        while b"PASSED" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"s of 1.0s" in shown

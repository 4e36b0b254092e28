"""A program that ends badly fails the run, unless the script caused or accepted its end."""

import pytest
from junitparser import JUnitXml

import gbscript
from tests.support.harness import SLOW_MACHINE

CRASH = '- launch: {command: [sh, -c, "echo last words; sleep 0.2; kill -SEGV $$"]}\n'
EXIT = '- launch: {command: [sh, -c, "exit 3"]%s}\n'


@pytest.mark.parametrize(
    "steps",
    [
        "- wait: 1h",
        "- assert_log: {absent: ERROR, timeout: 1h}",
        "- run: {command: sleep 3600, timeout: 1h}",
        "- retry: {times: 1000000, delay: 10ms, steps: [{assert: false}]}",
        "- repeat: {duration: 1h, steps: [{set: {n: 1}}]}",
        "- launch: sleep 3600\n- wait_for_exit: {timeout: 1h}",
        "- press_at: {at: 1h, key: a}",
        "- wait: 1h\n- wait_for_exit: {codes: [3]}",
    ],
)
def test_a_crash_ends_whatever_step_is_waiting(workspace, steps):
    printed = workspace.fails(CRASH + steps + "\n- say: reached")
    assert "sh was killed by signal 11" in printed and "last words" in printed and "codes: [0, -11]" in printed
    assert workspace.record()["messages"] == []


def test_the_terminal_the_report_and_junit_tell_of_a_crash_and_finally_still_runs(workspace):
    script = workspace.write(f"steps:\n{CRASH}- wait: 1h\nfinally:\n- wait: 50ms\n- write: {{path: a, text: b}}")
    result = workspace.command("run", script, "--out", "out", "--junit", "junit.xml")
    ((case,),) = JUnitXml.fromfile(str(workspace.folder / "junit.xml"))
    for text in (result.stderr, (workspace.out / "report.html").read_text(), case.result[0].text):
        assert "killed by signal 11" in text and "last words" in text
    assert (result.returncode, (workspace.out / "a").read_text(), workspace.record()["warnings"]) == (1, "b", [])


@pytest.mark.parametrize(
    "script",
    [
        f"steps:\n{EXIT % ''}- wait: 1s\n- stop\n- wait_for_exit: {{codes: 3, if: false}}",
        f"steps:\n- say: hello\nfinally:\n{EXIT % ''}- wait: 1s\n- stop",
        EXIT % ", codes: [4]" + "- wait: 1h",
    ],
)
def test_an_exit_that_nothing_accepted_fails_even_after_a_stop(workspace, script):
    assert "sh exited with status 3" in workspace.fails(script)


@pytest.mark.parametrize(
    "steps",
    [
        EXIT % ", codes: [3]" + "- wait_for_exit",
        EXIT % ", codes: any" + "- wait: 200ms",
        EXIT % "" + "- wait: 200ms\n- wait_for_exit: {codes: 3}",
        EXIT % "" + "- wait_for_exit: {codes: any}",
        CRASH.replace("]}", "], codes: -11}") + "- wait_for_exit",
        "- launch: [sh, -c, 'trap \"exit 9\" TERM; echo up; sleep 60']\n- assert_log: up\n- stop\n- wait: 50ms",
        "- launch: sleep 60\n- run: {command: 'false', codes: any}",
        "- retry: [{launch: [sh, -c, 'test -e once || ! touch once']}, {wait_for_exit: {codes: any, as: end}}, "
        "{assert: '${end.code == 0}'}]",
    ],
)
def test_an_end_that_the_script_caused_or_accepted_passes(workspace, steps):
    assert workspace.passes(steps).data["warnings"] == []


def test_a_session_goes_on_after_a_crash(workspace):
    with gbscript.Session(workspace.out, timeout_scale=SLOW_MACHINE) as session:
        with pytest.raises(gbscript.StepFailure, match="signal 11"):
            session.execute(CRASH + "- wait: 1h")
        session.execute("- wait: 50ms")
    assert session.record.passed


@pytest.mark.parametrize("first", ["run: echo ok", "launch: sleep 60"])
def test_text_is_not_absent_if_the_latest_run_printed_it(workspace, first):
    assert "has 'ERROR'" in workspace.fails(f"- {first}\n- run: echo ERROR\n- assert_log: {{absent: ERROR}}")


def test_a_run_beside_a_launched_program_does_not_take_its_place(workspace):
    workspace.passes("- launch: [sh, -c, 'echo game; sleep 60']\n- run: echo helper\n- assert_log: game\n- stop")


def test_home_holds_the_xdg_folders(workspace, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "/elsewhere")
    workspace.passes("""
        - launch: {command: [sh, -c, 'touch ~/saved "$XDG_CONFIG_HOME/set" "$XDG_DATA_HOME/data"'], home: clean}
        - wait_for_exit
    """)
    assert all((workspace.out / "clean" / name).exists() for name in ("saved", ".config/set", ".local/share/data"))

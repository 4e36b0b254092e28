"""A broken game fails, whatever the script was looking at, and a sound one does not."""

import os
import shutil
import subprocess

import pytest

from tests.faults.scripts import fault_of, script

SEGV, REAL = ("crash", "SIGSEGV"), "clock: real"


@pytest.mark.parametrize("shell", ['"$@" | tee game.txt', '"$@" & sleep 100', '("$@" &); sleep 100'])
def test_a_segfault_behind_a_shell_is_a_crash(workspace, shell):
    text = script("a=segv", "- press: a\n- wait: 60s", wrapper=["sh", "-c", shell, "sh"])
    assert fault_of(workspace, text) == SEGV
    assert workspace.record()["duration_ms"] < 5000


@pytest.mark.parametrize(
    ("plan", "steps", "top"),
    [
        ("a=segv", "- press: a", REAL),
        ("a=segv", "- press: a\n- stop", REAL),
        ("a=segv", "- press: a\n- wait_for: {exit: true}", "clock: virtual"),
        ("a=helper_segv", "- press: a", "clock: virtual"),
        ("term=segv", "- stop", "clock: virtual"),
        ("term=segv", "", REAL),
        ("close=segv", "- close_window", "clock: virtual"),
        ("a=segv", "- retry: [{press: a}, {wait: 1s}]", "clock: virtual"),
    ],
)
def test_a_crash_on_the_way_out_or_at_the_last_key_counts(workspace, plan, steps, top):
    assert fault_of(workspace, script(plan, steps, top)) == SEGV


def test_an_exception_while_closing_is_a_crash(workspace):
    kind, signature = fault_of(workspace, script("close=divide", "- close_window"))
    assert kind == "crash" and signature.startswith("Python ZeroDivisionError at game.py:")


def test_codes_accept_an_end(workspace):
    assert fault_of(workspace, script("a=status", "- press: a\n- wait_for: {exit: true}")) == ("crash", "status 3")
    workspace.passes(script("a=status", "- press: a\n- wait_for: {exit: true}", codes=3))
    workspace.passes(script("a=segv", "- press: a\n- wait: 1s\n- wait_for_exit: {codes: -11}"))


def test_a_later_wait_for_another_program_does_not_put_a_crash_off(workspace):
    text = """
        clock: virtual
        steps:
          - launch: [sh, -c, "sleep 1; kill -SEGV $$"]
          - wait: 60s
          - launch: [sh, -c, "exit 2"]
          - wait_for_exit: {codes: any}
    """
    assert fault_of(workspace, text) == SEGV
    error = workspace.record()["error"]
    assert error["line"] == 4 and 1000 <= error["fault"]["at_ms"] < 1100


def test_a_dead_thread_is_an_error_unless_fail_on_says_otherwise(workspace):
    assert fault_of(workspace, script("a=thread", "- press: a"))[0] == "error"
    workspace.passes(script("a=thread", "- press: a", fail_on=[]))
    assert fault_of(workspace, script("a=debt", "- press: a", fail_on="gold=-")) == ("error", "/gold=-/ in gold=-N")


@pytest.mark.parametrize("top", ["clock: virtual", REAL])
def test_a_game_that_stops_reading_its_events_is_frozen(workspace, top):
    text = script("a=sleep", "- press: a\n- stop", top, hang_timeout="1500ms")
    assert fault_of(workspace, text) == ("freeze", "game.py hangs")


def test_a_game_that_takes_no_pings_is_frozen_once_input_waits(workspace):
    text = """
        - launch: {command: xterm -title Term, hang_timeout: 1s, as: term}
        - wait_for_window: Term
        - run: [sh, -c, "kill -STOP ${term.pid}"]
        - wait: 2500ms
    """
    workspace.passes(text, timeout_scale=1)
    assert fault_of(workspace, text.replace("wait: 2500ms", "press: a"))[0] == "freeze"


def test_retry_cannot_swallow_a_hang(workspace):
    text = """
        clock: {virtual: true, hang_timeout: 500ms}
        steps:
          - launch: [sh, -c, "sleep 2; while :; do :; done"]
          - retry: [{wait: 1m}]
    """
    assert fault_of(workspace, text) == ("freeze", "sh hangs")


@pytest.mark.parametrize(
    ("plan", "launch"),
    [("", {}), ("a=load", {}), ("a=helper", {}), ("a=quit", {}), ("a=sleep", {"hang_timeout": "none"})],
)
def test_a_sound_game_raises_no_fault(workspace, plan, launch):
    record = workspace.passes(script(plan, "- press: a\n- wait: 25s", **launch), timeout_scale=1)
    assert record.data["warnings"] == []


def test_memory_past_the_limit_is_a_fault(workspace):
    assert fault_of(workspace, script("a=leak", "- press: a", max_memory="150MB"))[0] == "memory"
    workspace.passes(script("", "- press: a", max_memory="150MB"))
    assert "write a number and a unit" in workspace.fails(script("", max_memory=500), code=2)


@pytest.mark.parametrize("clock", ["virtual", "real"])
@pytest.mark.parametrize(("plan", "target"), [("a=red", "{color: '#ff0000'}"), ("a=debt", "{log: 'gold=-'}")])
def test_never_is_looked_for_in_a_timeline_too(workspace, clock, plan, target):
    steps = "- press_at: {at: 100ms, key: a}\n- press_at: {at: 60s, key: b}"
    assert fault_of(workspace, script(plan, steps, f"clock: {clock}\nnever: [{target}]"))[0] == "never"
    assert workspace.record()["timelines"][0]["never_sent"] >= 2


def test_never_is_looked_for_after_the_last_step(workspace):
    top = "clock: virtual\nnever: {color: '#ff0000'}"
    workspace.passes(script("a=red", "- press: b", top))
    assert fault_of(workspace, script("a=red", "- press: {key: a, hold: 1ms}", top))[0] == "never"
    assert workspace.record()["steps"][-1]["frames"]


def test_buffered_output_is_seen(workspace):
    source = workspace.write('#include <stdio.h>\nint pause(void);\nint main() { puts("ERROR"); pause(); }', "game.c")
    subprocess.run(["cc", "-o", workspace.folder / "game", source], check=True)
    assert "ERROR" in workspace.fails("- launch: ./game\n- assert_log: {absent: ERROR, timeout: 20s}")


def test_a_failed_assertion_in_c_has_its_place_in_its_signature(workspace):
    source = workspace.write("#include <assert.h>\nint main(int count, char **words) { assert(count > 1); }", "game.c")
    subprocess.run(["cc", "-o", workspace.folder / "game", source], check=True)
    assert fault_of(workspace, "- launch: ./game\n- wait: 20s") == ("crash", "SIGABRT at game.c:2")


def test_launches_share_a_private_home_and_have_no_bus_of_the_users(workspace, monkeypatch):
    (home := workspace.folder / "user").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nowhere/users-bus")
    names = workspace.passes("""
        - for_each:
            in: [1, 2]
            steps:
              - launch: [sh, -c, "echo x >> ~/save; echo $DBUS_SESSION_BUS_ADDRESS > ~/bus"]
              - wait_for_exit
        - run: {command: [cat, "${home}/save", "${home}/bus"], as: private}
        - launch: {command: [sh, -c, "touch ~/inherited"], home: inherit}
        - wait_for_exit
        - run: [sh, -c, "touch ~/tool"]
    """).names
    assert names["private"]["output"] == "x\nx\ndisabled:\n"
    assert sorted(os.listdir(home)) == ["inherited", "tool"]


def test_a_script_may_have_a_home_of_its_own(workspace):
    workspace.passes("vars: {home: 3}\nsteps:\n  - assert: ${home == 3}\n  - set: {home: 4}\n  - assert: ${home == 4}")


@pytest.mark.skipif(not shutil.which("dbus-send"), reason="needs dbus-send")
def test_dbus_starts_a_private_bus(workspace):
    ask = "dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames"
    workspace.passes(f"- launch: {{command: {ask}, dbus: true}}\n- wait_for_exit")
    assert "status 1" in workspace.fails(f"- launch: {ask}\n- wait_for_exit")


@pytest.mark.parametrize("clock", ["virtual", "real"])
def test_a_script_talks_to_a_program(workspace, clock):
    names = workspace.passes(
        r"""
        - launch: {command: [sed, "s/ping/pong/"], as: engine}
        - run: {command: [tr, a-z, A-Z], input: "quiet\n", as: tool}
        - send: {text: "ping 1\n", of: engine}
        - assert_log: pong 1
        """,
        clock=clock,
    ).names
    assert names["tool"]["output"] == "QUIET\n"
    assert "to read its standard input" in workspace.fails(
        "- launch: sleep 100\n- send: {text: '${join([str(n) for n in range(40000)], \" \")}', timeout: 100ms}"
    )


def test_a_real_timeout_bounds_a_run_on_game_time(workspace):
    path = workspace.write(script("", "- wait: 100h"))
    result = workspace.command("run", path, "--real-timeout", "2s")
    assert result.returncode == 1 and "the real timeout of 2s has passed" in result.stdout + result.stderr

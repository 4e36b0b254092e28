"""Programs and their logs."""

import psutil
import pytest

from gbscript.processes.logs import LogReader


def test_run_gives_the_code_and_the_output_and_no_shell_sees_a_value(workspace):
    record = workspace.passes("""
        vars: {word: "a b; echo $HOME"}
        steps:
          - run: {command: "printf [%s] ${word} 007", as: plain}
          - run: {command: [sh, -c, "echo $WHO; pwd; exit 3"], env: {WHO: me}, codes: [0, 3], as: shell}
    """)
    assert record.names["plain"] == {"code": 0, "output": "[a b; echo $HOME][007]"}
    assert record.names["shell"] == {"code": 3, "output": f"me\n{workspace.out}\n"}


@pytest.mark.parametrize(
    ("steps", "code", "message"),
    [
        ("- run: sh -c 'echo oops; exit 4'", 1, "sh exited with status 4\nthe output of sh ends:\noops"),
        ("- run: {command: sleep 99, timeout: 50ms}", 1, "waited 50ms for sleep to exit"),
        ("- launch: no-such-game", 3, "there is no program 'no-such-game' on PATH"),
        ("- launch: ./no-such-game", 2, "cannot start ./no-such-game: No such file"),
        ("requires: {no-such-game: its-package}\nsteps: []", 3, "apt-get install -y its-package"),
        (
            "- launch: sh -c 'echo boom; exit 9'\n- wait_for_window: {title: X, timeout: 1h}",
            1,
            "sh exited with status 9",
        ),
        ("- launch: 'true'\n- ocr_find: {text: X, timeout: 1h}", 1, "true exited with status 0 while waiting"),
        ("- launch: sh -c 'kill -SEGV $$'\n- wait_for_exit", 1, "killed by signal 11"),
        ("- launch: echo score 1\n- assert_log: {contains: won, timeout: 1h}", 1, "ends:\nscore 1"),
        (
            "- launch: sh -c 'echo Error x; sleep 99'\n- assert_log: {contains: a, fail_on: Error, timeout: 1h}",
            1,
            "has 'Error'",
        ),
        ("- run: echo MISS\n- assert_log: {contains: MISS, absent: true}", 1, "line 1 of 1-echo.log has 'MISS'"),
        ("- run: echo\n- assert_log: {path: typo.log, absent: MISS}", 1, "typo.log does not exist"),
        ("display: {layout: nowhere}\nsteps: [{press: a}]", 2, "unknown keyboard layout 'nowhere'"),
    ],
    ids=lambda text: str(text)[:28],
)
def test_failures(workspace, steps, code, message):
    assert message in workspace.fails(steps, code)


def test_a_log_is_searched_literally_from_the_start_and_after_the_programs_end(workspace):
    names = workspace.passes(r"""
        - launch: [printf, 'score (x2)\nhit 1 ok\r\nhit 22 \033[1mlate\033[0m']
        - wait_for_exit
        - assert_log: score (x2)
        - assert_log: {regex: '^hit (?P<n>\d+) (?P<how>\w+)$', as: hits}
        - assert_log: {absent: score x2}
        - set: {first: "${hits.n}", all: "${[[hit.n, hit.how, hit.number] for hit in hits]}"}
    """).names
    assert (names["first"], names["all"]) == (1, [[1, "ok", 2], [22, "late", 3]])


@pytest.mark.parametrize("redirect", [">", ">>"])
def test_lines_of_an_earlier_launch_do_not_match(workspace, redirect):
    names = workspace.passes(rf"""
        - launch: sh -c 'echo won 1 > game.log'
        - assert_log: {{path: game.log, contains: won 1}}
        - wait_for_exit
        - launch: sh -c 'sleep 0.3; echo won 2 {redirect} game.log'
        - assert_log: {{path: game.log, regex: 'won (\d)', as: wins}}
    """).names
    assert [match["groups"] for match in names["wins"]] == [[2]]


def test_a_log_that_is_rewritten_longer_is_read_from_its_start(tmp_path):
    path = tmp_path / "game.log"
    reader = LogReader(path)
    assert list(reader.read()) == []
    path.write_text("one\ntw")
    assert [(p.text, p.whole) for p in reader.read()] == [("one\n", True), ("tw", False)]
    path.write_text("first\nsecond\n")
    assert [(p.text, p.line) for p in reader.read()] == [("first\nsecond\n", 1)]


def test_stubborn_programs_and_their_children_are_gone_at_the_end(workspace):
    script = workspace.write("""
        - launch: [sh, -c, "trap '' TERM; for how in env setsid env.setsid; do env -i $(echo $how | tr . ' ') sleep 99 &
                   echo $! >> pids; done; echo up; wait"]
        - assert_log: {contains: up, timeout: 40s}
        - run: sh -c 'setsid sleep 99 & echo $! >> pids'
    """)
    assert workspace.command("run", script, "--out", "out").returncode == 0
    sleepers = (workspace.out / "pids").read_text().split()
    assert len(sleepers) == 4 and not any(map(psutil.pid_exists, map(int, sleepers)))


def test_a_program_can_quit_and_be_launched_again(workspace):
    record = workspace.passes("""
        - repeat:
            times: 3
            steps:
              - launch: $PROBE --quit-on q
              - wait_for_window: Probe
              - press: q
              - wait_for_exit
    """)
    assert [program["exit_code"] for program in record.data["programs"]] == [0, 0, 0]

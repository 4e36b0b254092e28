"""Nothing of the user's is lost, and a long run's record stays small."""

import json
import os
import signal

import pytest

import gbscript
from tests.support.harness import eventually

PART = "steps:\n- %s\nfinally:\n- wait: 50ms\n- write: {path: tidied, text: done}\n- assert: ${2 > %d}"


@pytest.mark.parametrize("name", ["run.json", "report.html", "logs/1-echo.log", "frames/001-mine.png"])
@pytest.mark.parametrize("used_before", [False, True])
def test_a_users_file_with_one_of_gbscripts_names_is_refused(workspace, name, used_before):
    if used_before:
        workspace.passes("- say: hello")
    mine = workspace.write('{"mine": true}', f"out/{name}")
    with pytest.raises(gbscript.InvalidInput, match=f"{name} is not gbscript's"):
        workspace.run("- run: echo hello")
    assert mine.read_text() == '{"mine": true}'


def test_the_files_of_a_killed_or_copied_run_are_gbscripts_own(workspace):
    with workspace.start("run", workspace.write("- run: echo one\n- wait: 1h"), "--out", "out") as process:
        eventually((workspace.out / "logs/1-echo.log").exists)
        process.kill()
    workspace.passes("- run: 'true'")
    os.utime(workspace.out / "logs/1-true.log", (0, 0))
    workspace.passes("- say: again")
    assert list(workspace.out.glob("logs/*")) == []


@pytest.mark.parametrize("secret", ["pass", "run", "log", "20"])
def test_a_secret_masks_only_the_users_data(workspace, secret):
    script = workspace.write(f"vars: {{pw: '{secret}'}}\nsecrets: [pw]\nsteps:\n- run: echo ${{pw}}\n- say: is ${{pw}}")
    assert workspace.command("run", script, "--out", "out").returncode == 0
    record = workspace.record()
    assert [(step["name"], step["status"]) for step in record["steps"]] == [("run", "passed"), ("say", "passed")]
    assert (record["status"], record["started"][:2], record["programs"][0]["log"]) == (
        "passed",
        "20",
        "logs/1-echo.log",
    )
    assert (record["vars"], record["messages"], record["steps"][1]["summary"]) == ({"pw": "***"}, ["is ***"], "is ***")
    assert secret not in json.dumps([record["steps"][0]["result"], record["programs"][0]["command"]])


def test_an_includes_finally_runs_after_the_timeout(workspace):
    workspace.write(PART % ("wait: 1h", 1), "part.yaml")
    assert "timeout of 50ms" in workspace.fails("timeout: 50ms\nsteps: [{include: part.yaml}]")
    assert (workspace.out / "tidied").exists()


def test_an_includes_finally_runs_after_ctrl_c(workspace):
    workspace.write(PART % ("run: touch began\n- wait: 1h", 1), "part.yaml")
    with workspace.start("run", workspace.write("[{include: part.yaml}, {say: never}]"), "--out", "out") as process:
        eventually((workspace.out / "began").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert (workspace.out / "tidied").exists() and workspace.record()["messages"] == []


def test_an_includes_finally_that_fails_too_keeps_both_errors(workspace):
    workspace.write(PART % ("assert: ${1 > 2}", 3), "part.yaml")
    assert "part.yaml:2:3: error: ${1 > 2} is false" in workspace.fails("- include: part.yaml")
    assert workspace.record()["warnings"] == ["afterwards: line 6: ${2 > 3} is false"]


def test_finally_writes_after_the_x_server_died(workspace):
    printed = workspace.fails("""
        steps:
          - screenshot: before.png
          - run: [sh, -c, 'kill -KILL $(pgrep -f "^Xvfb .*$XAUTHORITY")']
          - wait: 1h
        finally:
          - write: {path: a, text: b}
    """)
    assert "the X server has gone" in printed and (workspace.out / "a").exists()


def test_a_long_loop_is_summed_up_and_keeps_its_failure_and_screenshots(workspace):
    script = workspace.write("""
        - repeat:
            times: 3000
            steps:
              - screenshot: {path: late.png, if: "${index == 2000}"}
              - assert: ${index < 2999}
        - say: never
    """)
    result = workspace.command("run", script, "--out", "out")
    loop, *inner = workspace.record()["steps"]
    assert (loop["turns"], len(inner), loop["left_out"]) == (3000, 162, 5838)
    kept = [(step["name"], step["status"]) for step in inner]
    assert ("screenshot", "passed") in kept and kept[-1] == ("assert", "failed")
    assert "3,000 turns in all; 5,898 more steps not listed" in result.stdout and len(result.stdout.splitlines()) < 120


def test_steps_after_a_long_loop_are_listed_again_even_if_it_failed(workspace):
    workspace.fails("steps: [{repeat: {times: 300, steps: [{assert: '${index < 200}'}]}}]\nfinally: [{say: listed}]")
    assert workspace.record()["steps"][-1]["name"] == "say"


@pytest.mark.parametrize("more", [[], ["--repeat", 2]])
def test_quiet_prints_only_failures(workspace, more):
    script = workspace.write("vars: {ok: true}\nsteps: [{say: hello}, {assert: '${ok}'}]")
    passed = workspace.command("run", script, "--quiet", *more)
    assert (passed.returncode, passed.stdout, passed.stderr) == (0, "", "")
    failed = workspace.command("run", script, "--quiet", "--set", "ok=false", *more)
    assert failed.returncode == 1 and "${ok} is false" in failed.stderr and "hello" not in failed.stdout


LATE = "- start_clock: {offset: -5s%s}\n- repeat: {times: 10, steps: [{%s: {at: '${index * 100}ms', %s}}]}\n"


def test_a_timeline_that_sent_nothing_fails_unless_the_script_allows_it(workspace):
    keys = LATE % ("%s", "press_at", "key: a")
    printed = workspace.fails(keys % "" + "- screenshot: {at: 5.1s, path: a.png}")
    assert "timeline's 11 presses" in printed and "max_skipped: 1" in printed
    assert workspace.passes(keys % ", max_skipped: 10").timelines[0]["sent"] == 0
    assert "were skipped" in workspace.fails(keys % ", max_skipped: 9" + "- press_at: {at: 5.2s, key: b}")


def test_screenshots_whose_moments_have_passed_are_skipped(workspace):
    record = workspace.passes(
        LATE % (", max_skipped: 10", "screenshot", "path: '${index}.png'") + "- screenshot: {at: 5.2s, path: a.png}"
    )
    assert ([path.name for path in workspace.out.glob("*.png")], record.timelines[0]["skipped"]) == (["a.png"], 10)

"""Timelines played for real. How close to its moment a key is, is the benchmark's business."""

import os
import signal

import pytest

from tests.support.harness import eventually, probe_events

pytestmark = pytest.mark.realtime
OPEN = """
- launch: {command: $PROBE --quit-on q --code %d, log: probe.log}
- wait_for_window: Probe
"""


def played(workspace, steps):
    record = workspace.passes(OPEN % 0 + steps + "\n- press: q\n- wait_for_exit")
    return record, probe_events(workspace.out / "probe.log")[:-1]


def test_a_dense_timeline_with_captures_arrives_whole_in_order_and_never_early(workspace):
    record, arrived = played(
        workspace,
        """
- repeat:
    times: 200
    steps:
      - press_at: {at: "${index * 5}ms", key: "${'abcdef'[index % 6]}", hold: 12ms}
      - screenshot: {at: "${index * 5}ms", path: "shots/${index}.png", screen: true, if: "${index % 10 == 0}"}""",
    )
    (timeline,) = record.timelines
    sent = [event for event in timeline["events"] if "key" in event]
    assert (len(sent), timeline["skipped"], timeline["never_sent"]) == (400, 0, 0)
    assert [(e["action"], e["key"]) for e in arrived] == [(e["action"], e["key"]) for e in sent]
    for event, arrival in zip(sent, arrived, strict=True):
        assert event["at_ms"] <= min(event["sent_ms"], (arrival["time"] - timeline["zero"]) * 1000)
    assert len(list(workspace.out.glob("shots/*.png"))) == 20


def test_events_long_past_are_skipped_and_not_fired_in_a_burst(workspace):
    record, arrived = played(
        workspace,
        """
- start_clock: {offset: -2s, max_skipped: 2}
- press_at: {at: 0s, key: a}
- press_at: {at: 1s, key: b, hold: 1.2s}
- press_at: {at: 2.4s, key: c}""",
    )
    assert [event["key"] for event in arrived] == ["c", "c"]
    events = record.timelines[0]["events"]
    assert [(e["key"], e["sent_ms"]) for e in events if e.get("skipped")] == [("a", None)] * 2 + [("b", None)] * 2
    assert "4 events were skipped" in record.data["warnings"][0]


def test_time_zero_is_the_start_key(workspace):
    record, arrived = played(
        workspace, "- start_clock: {press: s, offset: 100ms, as: clock}\n- press_at: {at: 200ms, key: a}"
    )
    assert [event["key"] for event in arrived] == ["s", "s", "a", "a"]
    zero = record.timelines[0]["zero"]
    assert record.steps[2]["start_ms"] / 1000 + record.data["started_monotonic"] < zero - 0.1 <= arrived[0]["time"]
    assert arrived[2]["time"] >= zero + 0.2
    assert record.names["clock"]["input_latency_ms"] > 0


def test_time_zero_is_a_line_of_the_log(workspace):
    program = (
        "import time; time.sleep(0.3); print('ready'); time.sleep(0.2); print('GO', time.monotonic()); time.sleep(9)"
    )
    record = workspace.passes(f"""
        - launch: ["${{python}}", -c, "{program}"]
        - start_clock: {{log: GO}}
        - press_at: {{at: 0ms, key: a}}
        - assert_log: {{regex: 'GO (?P<at>.*)', as: go}}
    """)
    assert record.names["go"][0]["at"] < record.timelines[0]["zero"]
    assert record.timelines[0]["events"][0]["sent_ms"] >= 0


def test_a_game_that_crashes_ends_its_timeline(workspace):
    printed = workspace.fails(OPEN % 7 + "- press_at: {at: 0s, key: q}\n- press_at: {at: 1h, key: a}", timeout_scale=4)
    assert "probe.py exited with status 7" in printed
    assert workspace.record()["timelines"][0]["events"][-1]["cancelled"]


def test_keys_go_on_while_the_interpreter_is_stopped(workspace):
    script = workspace.write(OPEN % 0 + "- repeat: {times: 40, steps: [{press_at: {at: '${index * 50}ms', key: a}}]}")
    with workspace.start("run", script, "--out", "out") as process:
        eventually(lambda: probe_events(workspace.out / "probe.log"))
        os.kill(process.pid, signal.SIGSTOP)
        try:
            eventually(lambda: len(probe_events(workspace.out / "probe.log")) >= 60)
        finally:
            os.kill(process.pid, signal.SIGCONT)
        assert process.wait() == 0


def test_the_cores_are_given_back_after_a_timeline(workspace):
    cores = os.sched_getaffinity(0)
    record = workspace.passes("""
        - press_at: {at: 10ms, key: a}
        - run: {command: ["${python}", -c, "import os; print(len(os.sched_getaffinity(0)))"], as: child}
    """)
    assert int(record.names["child"]["output"]) == len(cores)
    assert os.sched_getaffinity(0) == cores

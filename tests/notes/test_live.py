"""`start_clock: sync` and `play_lanes` against the real game."""

import json
from collections import Counter

import pytest

import gbscript
from tests.notes.synced import EXAMPLE, late_by, play_synced
from tests.notes.trials import Trial

LANES = "{window_x: 0, window_y: 0, lanes: [{idx: 0, x_px: 20}, {idx: 1, x_px: 60}], judge_line_y_px: 90}"
ON_A_PROBE = """
    - launch: $PROBE
    - wait_for_window: Probe
"""


def play_on_game_time(workspace, **environment):
    environment |= {"RHYTHM_INPUT_HZ": "1000", "RHYTHM_SEED": "1"}
    return play_synced(workspace, environment, until_ms=4500, clock="virtual")


def test_every_press_is_within_3_ms_before_a_stall_and_from_a_second_after_it(workspace):
    record, log = play_on_game_time(workspace, RHYTHM_STALL="2300:200")
    before = late_by(row for row in log if int(row["t_ms"]) < 2100)
    for errors in (before, late_by(log, since_ms=3300)):
        assert len(errors) >= 5 and max(map(abs, errors)) <= 3
    assert record.timelines[0]["clock"]["drift_ms"] == pytest.approx(200, abs=3)


@pytest.mark.long
def test_every_press_is_within_3_ms_of_a_clock_that_runs_fast(workspace):
    _, log = play_on_game_time(workspace, RHYTHM_CLOCK_RATE="1.005")
    assert max(map(abs, late_by(log))) <= 3


@pytest.mark.realtime
@pytest.mark.parametrize("seed", [8, 11])
def test_a_song_is_played_by_sight_and_its_presses_are_recorded(workspace, monkeypatch, seed):
    trial = Trial(seed, seconds=4)
    for name, value in trial.environment.items():
        monkeypatch.setenv(name, value)
    variables = {"song": trial.write_beatmap(workspace.folder / "song"), "keys": trial.keys}
    record = gbscript.run(EXAMPLE / "by_sight.gbs.yaml", out=workspace.out, variables=variables)
    assert record.passed, record.diagnostics
    score = json.loads((workspace.out / "score.json").read_text())
    assert score["hits"] >= 0.9 * trial.notes
    sent = Counter(event["action"] for event in record.timelines[0]["events"] if event["sent_ms"] is not None)
    assert sent["key_down"] == sent["key_up"] == pytest.approx(len(trial.rows), rel=0.1)


def test_a_still_window_gets_no_keys_and_a_warning(workspace):
    record = workspace.passes(ON_A_PROBE + f"    - play_lanes: {{lanes: {LANES}, keys: [a, b], until: 300ms}}")
    assert record.timelines[0]["events"] == []
    assert record.data["warnings"] == ["play_lanes saw no note reach the line"]


@pytest.mark.parametrize(
    ("step", "code", "message"),
    [
        ("play_lanes: {lanes: LANES, keys: [a, b], timeout: 200ms}", 1, "waited 200ms for the game to exit"),
        ("play_lanes: {lanes: LANES, keys: [a, b, c]}", 2, "there are 3 keys for 2 lanes"),
        ("play_lanes: {lanes: LANES, keys: [a, b], until: 5}", 2, "5s"),
        ("play_lanes: {lanes: FAR, keys: [a, b]}", 1, "the calibrated lanes do not fit"),
        ("start_clock: {sync: {lanes: LANES, notes: [NOTE]}, timeout: 300ms}", 1, "no notes were seen moving"),
        ("start_clock: {sync: {lanes: LANES, notes: [{target_ms: 5, lane: 7}]}}", 2, "the lanes are 0 to 1"),
        ("start_clock: {sync: {lanes: LANES, notes: []}}", 2, "at least 1 item"),
    ],
)
def test_a_failure_names_its_cause(workspace, step, code, message):
    step = step.replace("FAR", LANES.replace("90", "9000")).replace("LANES", LANES)
    script = (
        f"{ON_A_PROBE}    - {step.replace('NOTE', '{target_ms: 500, lane: 0}')}\n    - press_at: {{at: 0s, key: a}}"
    )
    assert message in workspace.fails(script, code)


def test_a_game_that_crashes_in_mid_song_fails_the_step(workspace):
    assert "sh exited with status 9" in workspace.fails(f"""
        - launch: sh -c "$PROBE & until [ -e go ]; do sleep 0.05; done; sleep 1; kill $!; exit 9"
        - wait_for_window: {{title: Probe, timeout: 40s}}
        - write: {{path: go, text: now}}
        - play_lanes: {{lanes: {LANES}, keys: [a, b]}}
    """)

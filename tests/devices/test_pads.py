"""Gamepads, as real engines report them."""

import importlib.util
import itertools
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import gbscript
from gbscript.pads.layout import FACE_BUTTONS
from tests.support.harness import descendants, eventually

GAMES = Path(__file__).with_name("games")
PYGAME, READER = (f"{sys.executable} {GAMES / name}" for name in ("pygame_pads.py", "joystick_reader.py"))
ENGINES = {
    "pygame": (PYGAME, True),
    "love": (f"love {GAMES / 'love_pads'}", shutil.which("love")),
    "godot": (f"godot3 --audio-driver Dummy --path {GAMES / 'godot_pads'}", shutil.which("godot3")),
    "raylib": (f"{sys.executable} {GAMES / 'raylib_pads.py'}", importlib.util.find_spec("raylib")),
}
BUTTONS = [*FACE_BUTTONS, "dpup", "dpdown", "dpleft", "dpright"]


def script(steps, command=PYGAME, pads=1, more=""):
    opening = f"- launch: {{command: {command}, log: game.log}}\n- wait_for_window\n- wait_for: {{log: pads {pads}}}"
    return f"gamepads: {pads}\n{more}\nsteps:\n{opening}\n" + "\n".join(f"- {step}" for step in steps)


def reported(folder):
    """Each control's values in turn, to one decimal place, from the first that is not 0."""
    values = {}
    for index, name, value in re.findall(r"^(\d) (\w+) (\S+)$", (folder / "game.log").read_text(), re.MULTILINE):
        if (value := round(float(value), 1)) != values.get((int(index), name), [0])[-1]:
            values.setdefault((int(index), name), []).append(value)
    return values


@pytest.mark.parametrize(
    ("engine", "clock"),
    [
        pytest.param(engine, clock, marks=() if (engine, clock) == ("pygame", "virtual") else pytest.mark.long)
        for engine in ENGINES
        for clock in ("virtual", "real")
    ],
)
def test_an_engine_reports_every_control(workspace, engine, clock):
    command, installed = ENGINES[engine]
    if not installed:
        pytest.skip(f"{engine} is not installed")
    buttons = [button for button in BUTTONS if (engine, button) != ("godot", "guide")]  # Godot 3.2 has no such button
    inputs = [f"pad: {{button: {button}, hold: 200ms}}" for button in buttons] + [
        "pad: {left_stick: [1, -0.5], right_stick: [-0.3, 0.8], left_trigger: 0.4, right_trigger: 1}",
        "pad: {left_stick: [-1, 0], right_stick: [0, 0], left_trigger: 0, right_trigger: 0.7}",
        "pad: {index: 3, button: b, hold: 200ms, left_stick: [0, 1]}",
    ]
    steps = ["wait: 500ms", *(step for input_ in inputs for step in (input_, "wait: 200ms"))]
    workspace.passes(script([*steps, "stop"], command, pads=4), clock=clock)
    godot = engine == "godot"  # which makes up a value near the middle when an axis leaps across it
    assert reported(workspace.out) == {(0, button): [1, 0] for button in buttons} | {
        (0, "leftx"): [1, *[0.1] * godot, -1],
        (0, "lefty"): [-0.5, 0],
        (0, "rightx"): [-0.3, 0],
        (0, "righty"): [0.8, 0],
        (0, "lefttrigger"): [0.4, 0],
        (0, "righttrigger"): [*[0.4] * godot, 1, 0.7],
        (3, "b"): [1, 0],
        (3, "lefty"): [1],
    }


def test_the_joystick_interface_and_udev_show_only_the_runs_pads_in_the_sandbox(workspace):
    workspace.passes(f"""
        gamepads: 2
        sandbox: true
        steps:
          - pad: {{left_stick: [0, -1]}}
          - launch: {{command: {READER}, log: game.log}}
          - wait_for: {{log: first axis 7}}
          - pad: {{at: 0ms, button: start+dpleft, right_trigger: 1}}
          - pad: {{at: 10ms, button: a, index: 1}}
          - wait_for: {{log: then button 7 0}}
    """)
    lines = (workspace.out / "game.log").read_text().splitlines()
    assert lines[:6] == [
        *(f"udev /dev/input/{name}" for name in ("event0", "js0", "event1", "js1")),
        "folder event0 event1 js0 js1",
        "name Microsoft X-Box 360 pad",
    ]
    assert {"first axis 0 0", "first axis 1 -32767", "first axis 2 -32767", "first button 10 0"} < set(lines)
    assert [line.removeprefix("then ") for line in lines if line.startswith("then")] == [
        *("axis 5 32767", "button 7 1", "axis 6 -32767", "axis 6 0", "button 7 0"),
        *("axis 1 0", "axis 5 -32767"),  # the end of the run lets go
    ]


@pytest.mark.parametrize(
    ("victim", "clock"),
    [
        ("run", "real"),
        *(pytest.param(*case, marks=pytest.mark.long) for case in [("run", "virtual"), ("dispatcher", "real")]),
    ],
)
def test_a_kill_lets_go_of_the_pad(workspace, victim, clock):
    """The reader is the test's own, so that it outlives the run."""
    workspace.write(f"""
        gamepads: 1
        clock: {clock}
        steps:
          - launch: {{command: [sh, -c, "echo $GBSCRIPT_PADS $LD_PRELOAD"], log: game.log}}
          - pad: {{left_stick: [1, 0]}}
          - hold: {{key: "pad:a", steps: [{{run: {{command: sleep 100, timeout: 100s}}}}]}}
    """)
    run, log = workspace.start("run", "test.gbs.yaml", "--out", workspace.out), workspace.out / "game.log"
    folder, *_, library = eventually(lambda: log.exists() and [w for w in log.read_text().split() if "pads" in w])
    eventually(lambda: descendants("sleep", run.pid))
    environment = {"GBSCRIPT_PADS": folder, "LD_PRELOAD": library, "PYTHONUNBUFFERED": "1"}
    reader = subprocess.Popen(READER.split(), env=environment, stdout=subprocess.PIPE, text=True)
    first = list(itertools.takewhile(lambda line: line != "first axis 7 0\n", reader.stdout))
    (dispatcher,) = descendants("gbscript.timeline.dispatcher", run.pid)
    (run if victim == "run" else dispatcher).send_signal(signal.SIGKILL)
    run.communicate()
    eventually(lambda: not workspace.processes())
    reader.terminate()
    assert {"first button 0 1\n", "first axis 0 32767\n"} < set(first)
    assert reader.communicate()[0].splitlines() == ["then button 0 0", "then axis 0 0"]


def test_a_pads_buttons_are_keys_and_a_replay_repeats_them(workspace):
    steps = [
        'press: "pad:x"',
        "pad: {at: 100ms, button: y, hold: 70ms, left_stick: [-0.5, 0]}",
        "each_frame: {duration: 100ms, steps: [{steer: {pad:leftstick_right: true, pad:righttrigger: true}}]}",
        "wait: 50ms",
        "screenshot: end.png",
        "stop",
    ]
    record = workspace.passes(script(steps, more="clock: virtual"))
    expected = {(0, name): [1, 0] for name in ("x", "y", "righttrigger")} | {(0, "leftx"): [-0.5, 0.5, -0.5]}
    assert reported(workspace.out) == expected
    assert "pad:left_stick" in (record.folder / "report.html").read_text()
    again = workspace.folder / "again"
    assert workspace.command("replay", workspace.out, "--out", again).returncode == 0
    assert reported(again) == expected
    assert (again / "end.png").read_bytes() == (workspace.out / "end.png").read_bytes()


def test_an_agent_plays_by_pad(workspace):
    loop = "agent_loop: {prompt: Go, reward: 0, actions: {up: pad:a}, player: [up, up], max_turns: 2, turn_time: 99ms}"
    workspace.passes(script([loop], more="clock: virtual"))
    assert reported(workspace.out) == {(0, "a"): [1, 0, 1, 0]}


def test_exploring_finds_a_fault_by_pad_and_its_script_has_the_pad(workspace):
    workspace.write(script(["wait: 0s"], more="clock: virtual\nnever: [log: 0 b 1]"))
    assert workspace.command("explore", "test.gbs.yaml", "--out", "out", "--max-findings", 1).returncode == 1
    (finding,) = json.loads((workspace.out / "explore.json").read_text())["findings"]
    assert (finding["inputs"], finding["repeats"]) == (1, True)
    assert "button: b" in (workspace.out / finding["script"]).read_text()


def test_a_checkpoint_keeps_a_stick_where_it_was(workspace):
    with gbscript.Session(workspace.out, clock="virtual", gamepads=1) as session:
        session.execute([{"launch": PYGAME}, "wait_for_window", {"pad": {"left_stick": [1, 0]}}, {"wait": "200ms"}])
        point = session.checkpoint()
        session.execute("[wait: 200ms, look: {color: '#00ff00', as: first}, pad: {left_stick: [-1, 0]}]")
        first = session.names["first"]
        session.restore(point)
        session.execute("[wait: 200ms, look: {color: '#00ff00', as: second}]")
        assert session.names["second"] == first and first[0]["x"] > 120


def test_a_dry_run_lists_a_pads_events(workspace):
    plan = workspace.plan("{gamepads: 2, steps: [pad: {at: 1s, index: 1, button: A, left_trigger: 0.5}]}")
    assert [(e["at_ms"], e["action"], e["key"], e.get("to")) for e in plan["timelines"][0]["events"]] == [
        (1000, "axis", "pad1:left_trigger", [0.5]),
        (1000, "key_down", "pad1:a", None),
        (1040, "key_up", "pad1:a", None),
    ]


@pytest.mark.parametrize(
    ("pads", "step", "message"),
    [
        (0, "pad: a", "give the script `gamepads: 1`"),
        (0, "pad: {left_stick: '${found}'}", "give the script `gamepads: 1`"),
        (0, "press: pad:a", "there is no gamepad"),
        (0, "each_frame: {duration: 1s, steps: [steer: {pad:a: true}]}", "there is no gamepad"),
        (0, "agent_loop: {prompt: Win, reward: 0, actions: {jump: pad:a}}", "there is no gamepad"),
        (1, "pad: {button: a, index: 1}", "there is no gamepad 1, as they count from 0"),
        (1, "pad: strat", "did you mean 'start'?"),
        (1, "press: pad4:a", "there are at most 4"),
        (1, "pad: {left_stick: [2, 0]}", "left_stick[0] must be less than or equal to 1"),
        (1, "pad: {left_stick: [1, 0], hold: 1s}", "hold goes with button"),
        (5, "pad: a", "gamepads must be less than or equal to 4"),
    ],
)
def test_a_mistake_is_named_before_the_game_starts(workspace, pads, step, message):
    text = f"gamepads: {pads}\nsteps:\n- launch: {{command: 'true', log: game.log, as: found}}\n- {step}"
    assert message in workspace.fails(text, code=2)
    assert not (workspace.out / "game.log").exists()

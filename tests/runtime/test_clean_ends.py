"""Runs broken at seeded random moments. FAULT_TRIALS=200 gives the long form."""

import json
import os
import random
import resource
import signal
import time
from pathlib import Path

import pytest
from PIL import Image
from Xlib.protocol import request

from gbscript.x11.connection import Connection
from tests.support.harness import eventually

# It never ends by itself, so that any fault finds it at work and no run may pass.
SCRIPT = """
- launch: $PROBE
- launch: [sh, -c, "trap '' TERM; setsid sleep 999 & sleep 999"]
- wait_for_window: {title: Probe, timeout: 60s}
- repeat:
    times: 100000
    steps:
      - hold:
          key: shift
          steps:
            - type: żółw
            - write: {path: state.json, json: "${range(3000)}"}
            - drag: {from: [5, 5], to: [50, 50], duration: 60ms}
            - press_at: {at: 0ms, key: ctrl+a, hold: 150ms}
            - screenshot: {at: 50ms, path: shot.png, compression: 0}
      - wait_for_pixel: {point: [1, 1], color: "#2060c0"}
"""
SIGNALS = {"SIGINT": 130, "SIGTERM": 130, "SIGKILL": -signal.SIGKILL}
VICTIMS = {"game": b"probe.py", "dispatcher": b"timeline.dispatcher", "server": b"Xvfb"}
FAULTS = [*SIGNALS, *VICTIMS, "writes"]


def process_running(workspace, word):
    for pid in workspace.processes():
        try:
            if word in Path(f"/proc/{pid}/cmdline").read_bytes():
                return pid
        except OSError:
            continue
    return None


def input_state(connection):
    keymap = request.GetKeyboardMapping(display=connection, first_keycode=8, count=248).keysyms
    keys = any(request.QueryKeymap(display=connection).map)
    return keys, connection.root.query_pointer().mask, [list(row) for row in keymap]


@pytest.mark.parametrize("seed", range(int(os.environ.get("FAULT_TRIALS", len(FAULTS)))))
def test_a_run_ends_cleanly_whatever_happens(workspace, users_display, seed):
    chance, fault = random.Random(seed), FAULTS[seed % len(FAULTS)]
    # Keys can be checked only on a display that outlives the run.
    private = fault == "server" or seed // len(FAULTS) % 3 == 1
    address, _ = users_display
    connection = Connection(address)
    before = input_state(connection)
    arguments = ["run", workspace.write(SCRIPT), "--out", "out", *([] if private else ["--display", address.name])]
    record = workspace.out / "run.json"
    # Under the limit on file sizes, Python would leave cut-off bytecode that breaks every later test.
    env = {"XAUTHORITY": address.authority, "TMPDIR": str(workspace.folder), "PYTHONDONTWRITEBYTECODE": "1"}
    with workspace.start(*arguments, env=env) as run:
        try:
            eventually(record.exists, 60)
            victim = eventually(lambda: process_running(workspace, VICTIMS[fault]), 60) if fault in VICTIMS else None
            if chance.random() < 0.75:  # the others strike during set-up
                eventually((workspace.out / "state.json").exists, 60)
            time.sleep(chance.uniform(0, 0.7))
            if victim:
                os.kill(victim, signal.SIGKILL)
            elif fault == "writes":
                resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (2000, 2000))
            else:
                run.send_signal(getattr(signal, fault))
            _, errors = run.communicate(timeout=90 if fault == "game" else 30)
        finally:
            run.kill()

    assert run.returncode == SIGNALS[fault] if fault in SIGNALS else run.returncode in (1, 3), errors
    assert "Traceback" not in errors or "probe.py printed an error" in errors
    assert "internal error" not in errors
    eventually(lambda: not workspace.processes(), seconds=5)
    assert input_state(connection) == before
    connection.disconnect()
    assert not list(workspace.folder.glob("gbscript-*"))
    wanted = "running" if fault == "SIGKILL" else "interrupted" if fault in SIGNALS else "failed"
    assert workspace.record()["status"] == wanted
    for path in workspace.out.rglob("*.json"):
        json.loads(path.read_text())
    for path in workspace.out.rglob("*.png"):
        with Image.open(path) as picture:
            picture.load()

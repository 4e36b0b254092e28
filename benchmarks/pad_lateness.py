"""How late a pad's button arrives in a program, beside a key in the same timeline.

The program waits for its X connection and for the pad's device at once, and notes the time as soon as either has input.
"""

from __future__ import annotations

import statistics
import sys
import tempfile
from pathlib import Path

import gbscript

PRESSES, GAP_MS, MOST_RATIO = 400, 25, 1.5
LISTENER = """
import os, select, time
from Xlib import X, display
screen = display.Display()
keys = X.KeyPressMask | X.KeyReleaseMask
window = screen.screen().root.create_window(0, 0, 99, 99, 0, X.CopyFromParent, event_mask=keys)
window.set_wm_name("Listener"), window.map(), screen.sync()
devices = {screen.fileno(): "key", os.open("/dev/input/event0", os.O_RDONLY): "pad"}
while True:
    ready, now = select.select(list(devices), [], [])[0], time.monotonic()
    for device in ready:
        os.read(device, 4096)
        print(devices[device], now)
"""


def main() -> None:
    keys = [{"press_at": {"at": f"{2 * GAP_MS * n}ms", "key": "a", "hold": "12ms"}} for n in range(PRESSES)]
    pads = [{"pad": {"at": f"{GAP_MS * (2 * n + 1)}ms", "button": "a", "hold": "12ms"}} for n in range(PRESSES)]
    with tempfile.TemporaryDirectory() as out:
        with gbscript.Session(out, gamepads=1, report=False) as session:
            launch = {"command": [sys.executable, "-c", LISTENER], "log": "times.log"}
            session.execute([{"launch": launch}, "wait_for_window", {"start_clock": {"offset": "300ms"}}, *keys, *pads])
        arrivals = [line.split() for line in Path(out, "times.log").read_text().splitlines()]
    timeline, medians = session.close().timelines[0], {}
    for device in ("key", "pad"):
        times = [float(at) for name, at in arrivals if name == device]
        events = [event for event in timeline["events"] if event["key"].startswith("pad:") == (device == "pad")]
        planned = [timeline["zero"] + event["at_ms"] / 1000 for event in events]
        late = [1000 * (next(at for at in times if at >= due) - due) for due in planned[:-1]]
        medians[device] = statistics.median(late)
        print(
            f"{device}: median {medians[device]:.2f} ms, 99th percentile {statistics.quantiles(late, n=100)[-1]:.2f} ms"
        )
    print(f"a pad is {medians['pad'] / medians['key']:.2f} times as late as a key")
    sys.exit(medians["pad"] > MOST_RATIO * medians["key"])


if __name__ == "__main__":
    main()

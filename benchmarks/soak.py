"""A long timeline at 100 events a second: is anything lost or reordered, and do lateness or memory grow?"""

from __future__ import annotations

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import contenders


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6


def dispatcher_of(pid: int) -> int:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return next(int(child) for child in children if b"dispatcher" in Path(f"/proc/{child}/cmdline").read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    seconds = parser.parse_args().minutes * 60
    with tempfile.TemporaryDirectory() as name:
        folder, memory = Path(name), []
        contenders.build(folder)
        variables = {"keys": round(seconds * 50), "gap_ms": 20, "letters": "abcdefg"}
        with contenders.started(*contenders.gbscript_command(folder, folder / "out", **variables)) as run:
            for _ in range(5):
                time.sleep(seconds / 5)
                memory.append((megabytes(run.pid), megabytes(dispatcher_of(run.pid))))
            run.communicate()
        (timeline,) = json.loads((folder / "out/run.json").read_text())["timelines"]
        arrived = contenders.arrivals((folder / "out/arrivals.log").read_text())
    events = timeline["events"]
    keycodes = {event["key"]: keycode for event, (_, keycode, _) in zip(events[:14], arrived, strict=False)}
    in_order = [(f"key_{action}", code) for action, code, _ in arrived] == [
        (e["action"], keycodes[e["key"]]) for e in events
    ]
    print(f"{len(events)} events planned, {timeline['skipped']} skipped, {len(arrived)} arrived; in order: {in_order}")
    late = [
        (arrival[2] - timeline["zero"]) * 1000 - event["at_ms"] for event, arrival in zip(events, arrived, strict=True)
    ]
    print("| Fifth | Median (ms) | 99th percentile (ms) | Interpreter (MB) | Dispatcher (MB) |\n" + "|---" * 5 + "|")
    for fifth, (part, (interpreter, dispatcher)) in enumerate(zip(np.array_split(late, 5), memory, strict=True), 1):
        median, tail = np.percentile(part, [50, 99])
        print(f"| {fifth} | {median:.3f} | {tail:.3f} | {interpreter:.1f} | {dispatcher:.1f} |")


if __name__ == "__main__":
    main()

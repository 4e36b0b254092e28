"""How quickly scripts are checked, how a dry run scales, and how quickly one past a limit is refused."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.checker.test_limits import PAST_LIMITS

GBSCRIPT = [sys.executable, "-m", "gbscript"]
DEPENDENCIES = "import lark, ruamel.yaml, typer, rich.console; from pydantic import BaseModel, Field"


def measure(*command: object) -> tuple[float, float, int]:
    """Seconds, peak megabytes and the exit status."""
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - began, usage.ru_maxrss / 1000, os.waitstatus_to_exitcode(status)


def main() -> None:
    rounds = [
        (measure(*GBSCRIPT, "check", "rhythm")[0], measure(sys.executable, "-c", DEPENDENCIES)[0]) for _ in range(15)
    ]
    check, imports = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"check {check * 1000:.0f} ms, importing its dependencies {imports * 1000:.0f} ms: {check / imports:.2f} times"
    )
    with tempfile.TemporaryDirectory() as name:
        file, taken = Path(name, "input"), []
        for notes in (10_000, 100_000):
            file.write_text("".join(f"{1200 + 20 * index},{index % 4}\n" for index in range(notes)))
            seconds, megabytes, status = measure(
                *GBSCRIPT, "run", "--dry-run", "--json", "rhythm", f"--set=easy={file}"
            )
            taken.append(seconds)
            print(
                f"{notes:,} notes: exit {status}, {seconds:.2f} s ({seconds / taken[0]:.1f} times), {megabytes:.0f} MB"
            )
        for case, (text, _) in PAST_LIMITS.items():
            file.write_text(text)
            seconds, megabytes, status = measure(*GBSCRIPT, "check", file)
            print(f"past a limit, {case}: exit {status}, {seconds:.2f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()

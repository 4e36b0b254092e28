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
from tests.support.harness import ROOT

GBSCRIPT = [sys.executable, "-m", "gbscript"]
LIBRARIES = "import lark, ruamel.yaml, typer; from pydantic import BaseModel, Field"
SMALL_SCRIPT = """
vars: {word: hello}
steps:
  - launch: xterm
  - wait_for_window: {class: xterm}
  - type: ${word}
  - ocr_find: ${word}
"""
ROUNDS = 11


def measure(*command: object) -> tuple[float, float, int]:
    """Returns a command's seconds, peak megabytes and exit status."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": ROOT, "env": environment}
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - began, usage.ru_maxrss / 1000, os.waitstatus_to_exitcode(status)


def compare_start_up(script: object) -> None:
    """Prints the time of `check` beside that of only importing its libraries, the two taking turns."""
    commands = [*GBSCRIPT, "check", script], [sys.executable, "-c", LIBRARIES]
    rounds = [[measure(*command) for command in commands] for _ in range(ROUNDS + 1)]
    assert not any(status for pair in rounds for _, _, status in pair), f"{script} does not pass"
    # The first round compiles the modules and fills the parser's cache.
    ours, floor = (statistics.median(pair[side][0] for pair in rounds[1:]) for side in (0, 1))
    print(f"check {script}: {ours * 1000:.0f} ms, its libraries {floor * 1000:.0f} ms: {ours / floor:.2f} times")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (small := Path(name, "small.gbs.yaml")).write_text(SMALL_SCRIPT)
        for script in (small, "rhythm"):
            compare_start_up(script)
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

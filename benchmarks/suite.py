"""Many short runs at once, each typing a token of its own into a terminal of its own.

    python benchmarks/suite.py [--runs 64] [--jobs 16]

Each terminal saves all that it is typed, so a key that strays shows in two files. Exits with 1 unless all is well.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

# Every window has the same title, so only the display tells them apart.
SCRIPT = """\
display: {{size: 640x480}}
steps:
  - launch: xterm -T Token -e sh -c 'exec cat > typed.txt'
  - wait_for_window: Token
  - type: "{token}\\n"
  - assert_log: {{path: typed.txt, contains: "{token}"}}
  - press: ctrl+d
  - wait_for_exit
"""


def write_scripts(folder: Path, count: int) -> dict[str, str]:
    """Gives each script's token."""
    folder.mkdir()
    tokens = {f"run{number:03}": f"{random.Random(number).getrandbits(64):016x}" for number in range(count)}
    for name, token in tokens.items():
        (folder / f"{name}.gbs.yaml").write_text(SCRIPT.format(token=token))
    return tokens


def strays(results: Path, tokens: dict[str, str]) -> dict[str, str | None]:
    """What each terminal got, where that is not exactly its own token."""
    files = {name: results / name / "typed.txt" for name in tokens}
    typed = {name: path.read_text() if path.exists() else None for name, path in files.items()}
    return {name: text for name, text in typed.items() if text != f"{tokens[name]}\n"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=64)
    parser.add_argument("--jobs", type=int, default=16)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tokens = write_scripts(Path(folder, "suite"), options.runs)
        command = [sys.executable, "-m", "gbscript", "run", "suite", "--jobs", str(options.jobs), "--json"]
        summary = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout)
        wrong = strays(Path(folder, "results"), tokens)
    print(
        f"{summary['counts']['passed']} of {options.runs} passed with --jobs {options.jobs} on {os.cpu_count()} cores "
        f"in {summary['duration_ms'] / 1000:.0f} s; {len(wrong)} windows got anything but their own token"
    )
    for name, text in wrong.items():
        print(f"{name}: {text!r}")
    return int(bool(wrong or summary["exit_code"]))


if __name__ == "__main__":
    sys.exit(main())

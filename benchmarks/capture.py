"""Capturing a 1280x720 screen, beside Pillow's ImageGrab (which PyAutoGUI uses) and ImageMagick's import.

Each tool has a process to itself: ImageGrab's time is mostly page faults, so it depends on what else has used the heap.
"""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing.contenders import plain_display

OURS = "from gbscript.x11.desktop import Address, Desktop; capture = Desktop(Address(display), private=True).capture"
PILLOW = "from PIL import ImageGrab; capture = lambda: ImageGrab.grab(xdisplay=display)"
MAGICK = "import subprocess; capture = lambda: subprocess.check_output('import -silent -window root ppm:-'.split())"
KEPT_HEAP = {"MALLOC_MMAP_THRESHOLD_": "30000000", "MALLOC_TRIM_THRESHOLD_": "200000000"}
TOOLS = {
    "gbscript": (OURS, {}),
    "ImageGrab": (PILLOW, {}),
    "ImageGrab, with malloc told to keep its memory": (PILLOW, KEPT_HEAP),
    "import": (MAGICK, {}),
}
PROGRAM = "import os, timeit; display = os.environ['DISPLAY']; {}; print(*timeit.repeat(capture, number=1, repeat=40))"


def main() -> None:
    times: dict[str, list[float]] = {tool: [] for tool in TOOLS}
    with tempfile.TemporaryDirectory() as name, plain_display(Path(name)) as env:
        for tool, (setup, extra) in [*TOOLS.items()] * 5:
            printed = subprocess.check_output([sys.executable, "-c", PROGRAM.format(setup)], env=env | extra)
            times[tool] += map(float, printed.split())
    medians = {tool: statistics.median(taken) * 1000 for tool, taken in times.items()}
    for tool, median in medians.items():
        print(f"| {tool} | {median:.2f} ms | {median / medians['gbscript']:.1f} times gbscript's |")


if __name__ == "__main__":
    main()

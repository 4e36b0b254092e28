"""Capturing a 1280x720 screen, beside Pillow's ImageGrab (which PyAutoGUI uses) and ImageMagick's import."""

from __future__ import annotations

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from PIL import ImageGrab

from benchmarks.timing.contenders import plain_display
from gbscript.x11.connection import Address
from gbscript.x11.desktop import Desktop


def main() -> None:
    with tempfile.TemporaryDirectory() as name, plain_display(Path(name)) as env:
        desktop = Desktop(Address(env["DISPLAY"]), private=True)
        tools = {
            "gbscript": desktop.capture,
            "ImageGrab": lambda: ImageGrab.grab(xdisplay=env["DISPLAY"]),
            "import": lambda: subprocess.run(
                ["import", "-silent", "-window", "root", "ppm:-"], env=env, capture_output=True, check=True
            ),
        }
        times: dict[str, list[float]] = {tool: [] for tool in tools}
        for _ in range(10):
            for tool, capture in tools.items():
                for _ in range(10):
                    began = time.perf_counter()
                    capture()
                    times[tool].append(time.perf_counter() - began)
        desktop.close()
    medians = {tool: statistics.median(taken) * 1000 for tool, taken in times.items()}
    for tool, median in medians.items():
        print(f"{tool:10} {median:6.2f} ms  {median / medians['gbscript']:5.1f} times gbscript's")


if __name__ == "__main__":
    main()

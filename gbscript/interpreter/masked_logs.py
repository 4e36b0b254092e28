"""Keeps the raw output of programs out of the results folder, also when the run is killed.

While a run with secrets lasts, each log in the results folder is a link into a private folder, so steps search the real
text. Run as a program, this file reads lines of JSON, each with a `log` or the latest `pattern`. When its input closes,
which the kernel sees to however the run dies, it replaces each log with a masked copy and removes the private folder.
"""

from __future__ import annotations

import contextlib
import json
import mmap
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MASK = "***"
_MOST_COPIED_BYTES = 1 << 20
"""How much of a log is held in memory at a time."""


class MaskedLogs:
    """The run's side: it starts the program and tells it what to mask."""

    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="gbscript-logs-")
        command = [sys.executable, "-I", "-S", __file__, self._folder]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)

    def tell(self, **message: str) -> None:
        assert self._process.stdin
        self._process.stdin.write(f"{json.dumps(message)}\n".encode())

    def divert(self, log: Path) -> None:
        """Turns an empty log into a link to a private file."""
        private = Path(tempfile.mkdtemp(dir=self._folder), log.name)
        private.touch()
        log.unlink()
        log.symlink_to(private)

    def close(self) -> None:
        """Waits until the logs are masked."""
        self._process.communicate(b"\n")  # closing the pipe is not enough if our caller has forked since


def _mask(log: Path, pattern: re.Pattern[bytes]) -> None:
    with log.open("rb") as source:
        size = os.fstat(source.fileno()).st_size
        log.unlink()
        with log.open("xb") as copy:
            text = mmap.mmap(source.fileno(), size, access=mmap.ACCESS_READ) if size else b""
            done = 0
            for start, end in [*(match.span() for match in pattern.finditer(text)), (size, size)]:
                for offset in range(done, start, _MOST_COPIED_BYTES):
                    copy.write(text[offset : min(start, offset + _MOST_COPIED_BYTES)])
                copy.write(MASK.encode() if end > start else b"")
                done = end


def main(folder: str) -> None:
    logs, pattern = set(), ""
    for line in sys.stdin:
        if line == "\n" or not line.endswith("\n"):
            break
        message = json.loads(line)
        pattern = message.get("pattern", pattern)
        if "log" in message:
            logs.add(Path(message["log"]))
    for log in logs:
        with contextlib.suppress(OSError):  # a log that cannot be copied is lost, and so shows nothing
            _mask(log, re.compile(pattern.encode(errors="replace")))
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])

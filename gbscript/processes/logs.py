"""Following a log as it grows, in bounded memory, through truncation and replacement."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_CHUNK_BYTES = 1 << 20
_WITNESS_BYTES = 256
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r(?=\n)")


class Mark(NamedTuple):
    """A place in a log, with the bytes before it, by which a rewritten file is told from a longer one."""

    offset: int = 0
    line: int = 1
    witness: bytes = b""


class Passage(NamedTuple):
    text: str
    line: int
    """The number of its first line."""
    whole: bool
    """False for a last line with no newline yet, which may still grow and will then come again."""


def _decode(data: bytes) -> str:
    text = data.decode("utf-8-sig", "replace")
    return _TERMINAL_CODES.sub("", text) if "\x1b" in text or "\r" in text else text


class LogReader:
    """Reads from `mark` on. What a file held when it was last written before `fresh_ns` is passed over."""

    def __init__(self, path: Path, mark: Mark | None = None, fresh_ns: int = 0) -> None:
        self.path = path
        self.mark = mark or Mark()
        self.stale = False
        self._fresh_ns = fresh_ns
        self._passed_over = False

    def read(self) -> Iterator[Passage]:
        """What has come since the last call, up to the size that the file has now."""
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            return
        with file:
            status = os.fstat(file.fileno())
            self.stale = status.st_mtime_ns < self._fresh_ns
            offset, line, witness = self.mark
            if os.pread(file.fileno(), len(witness), offset - len(witness)) != witness:
                offset, line, witness = self.mark = Mark()
            if self._passed_over and not self.stale:
                self._passed_over = False
                if status.st_size == offset:  # written anew with the very same text
                    offset, line, witness = self.mark = Mark()
            while data := os.pread(file.fileno(), max(0, min(_CHUNK_BYTES, status.st_size - offset)), offset):
                complete = data.rfind(b"\n") + 1 or (len(data) if len(data) == _CHUNK_BYTES else 0)
                if self.stale:
                    self._passed_over = True
                    complete = len(data)
                elif not complete:
                    yield Passage(_decode(data), line, whole=False)
                    return
                data, first = data[:complete], line
                offset, line = offset + complete, line + data.count(b"\n")
                witness = (witness + data[-_WITNESS_BYTES:])[-_WITNESS_BYTES:]
                self.mark = Mark(offset, line, witness)
                if not self.stale:
                    yield Passage(_decode(data), first, whole=True)


def tail(path: Path, lines: int = 10, most_bytes: int = 2000) -> str:
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - most_bytes))
            return "\n".join(_decode(file.read(most_bytes)).splitlines()[-lines:])
    except OSError:
        return ""

"""Following a log as it grows, in bounded memory, through truncation and replacement."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gbscript.errors import InvalidInput
from gbscript.processes.old_text import OldText

_CHUNK_BYTES = 1 << 20
_WITNESS_BYTES = 256
_OVERLAP_BYTES = 8192
"""How much of a log is searched again with what follows, so that a match may span two writes."""
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[A-Za-z]|\([A-Z0-9]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))|\r+(?=\n)")


class Mark(NamedTuple):
    """A place in a log, from which reading goes on."""

    offset: int = 0
    line: int = 1
    witness: bytes = b""
    """The last bytes before the place, by which a rewritten file is told from a longer one."""
    overlap: bytes = b""
    """The bytes before the place in which a match may begin."""

    def after(self, data: bytes) -> Mark:
        witness = (self.witness + data[-_WITNESS_BYTES:])[-_WITNESS_BYTES:]
        overlap = (self.overlap + data[-_OVERLAP_BYTES:])[-_OVERLAP_BYTES:]
        return Mark(self.offset + len(data), self.line + data.count(b"\n"), witness, overlap)

    def fits(self, descriptor: int) -> bool:
        """Returns whether the open file still has the bytes that stood before this place."""
        return os.pread(descriptor, len(self.witness), self.offset - len(self.witness)) == self.witness


@dataclass
class Passage:
    """Some bytes of a log, and the place where they start."""

    start: Mark
    data: bytes
    whole: bool
    """False for a last line with no newline yet, which may still grow and will then come again."""

    @property
    def text(self) -> str:
        return _decode(self.data)

    @property
    def line(self) -> int:
        return self.start.line

    @property
    def overlap(self) -> str:
        """The text of the overlap, which has been searched before."""
        return _decode(self.start.overlap)

    @functools.cached_property
    def searched(self) -> str:
        """The text of the overlap and of the new bytes together."""
        return _decode(self.start.overlap + self.data)

    @property
    def first_searched_line(self) -> int:
        return self.line - self.start.overlap.count(b"\n")

    def mark_after(self, line: int) -> Mark:
        """Returns the end of the line with that number, as far as the line has been written."""
        lines = max(0, line - self.line + 1)
        pieces = self.data.split(b"\n", lines)
        used = len(self.data) - (len(pieces[-1]) if len(pieces) > lines else 0)
        mark = self.start.after(self.data[:used])
        return mark._replace(overlap=mark.overlap.rpartition(b"\n")[2])


def _decode(data: bytes) -> str:
    text = data.decode("utf-8-sig", "replace")
    return _TERMINAL_CODES.sub("", text) if "\x1b" in text or "\r" in text else text


class LogReader:
    """Reads a log from `mark` on, and passes over any of the `old` texts with which it still begins."""

    def __init__(self, path: Path, mark: Mark | None = None, old: Sequence[OldText] = ()) -> None:
        self.path = path
        self.mark = mark or Mark()
        self.passed_over = 0
        """The length of the old text at the last reading, in bytes."""
        self._old = old

    def read(self) -> Iterator[Passage]:
        """Yields what has come since the last call, up to the size that the file has now."""
        if self.path.exists() and not self.path.is_file():
            raise InvalidInput(f"{self.path} is not a regular file, so it cannot be searched as a log")
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            return
        with file:
            end = os.fstat(descriptor := file.fileno()).st_size
            old_length = max((text.length_in(descriptor) for text in self._old), default=0)
            if old_length < self.passed_over or not self.mark.fits(descriptor):
                self.mark = Mark()
            self.passed_over = old_length
            while (size := min(_CHUNK_BYTES, end - self.mark.offset)) > 0:
                if not (data := os.pread(descriptor, size, self.mark.offset)):
                    return
                if self.mark.offset < old_length:
                    self.mark = self.mark.after(data[: old_length - self.mark.offset])._replace(overlap=b"")
                elif complete := data.rfind(b"\n") + 1 or (len(data) == _CHUNK_BYTES and _CHUNK_BYTES):
                    passage = Passage(self.mark, data[:complete], whole=True)
                    self.mark = self.mark.after(passage.data)
                    yield passage
                else:
                    yield Passage(self.mark, data, whole=False)
                    return

    def further(self, mark: Mark, earlier: Mark | None) -> Mark:
        """Returns the further of two marks, leaving out an earlier one from before the log was rewritten."""
        if earlier is None or earlier.offset <= mark.offset or not self.path.exists():
            return mark
        with self.path.open("rb") as file:
            return earlier if earlier.fits(file.fileno()) else mark


def tail(path: Path, lines: int = 10, most_bytes: int = 2000) -> str:
    """Returns the last lines of a file, or nothing if it cannot be read."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - most_bytes))
            return "\n".join(_decode(file.read(most_bytes)).splitlines()[-lines:])
    except OSError:
        return ""

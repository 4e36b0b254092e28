"""What log files held when a program was launched, which is no output of that program."""

from __future__ import annotations

import contextlib
import mmap
import os
import re
from collections.abc import Iterable
from pathlib import Path

_WITNESS_BYTES = 256
_LOG_NAME = re.compile(r"log|\.(txt|csv|jsonl|out)$", re.IGNORECASE)
_MOST_UNNAMED = 32
"""How many files are noted for their names alone. Each keeps a descriptor open."""


class OldText:
    """The bytes that an open file has now, to be told from those that come later.

    A file that is emptied and written again with the same text looks like one that was appended to. But Linux drops a
    private copy of a page when the file is truncated, so a changed copy of the first byte tells the two apart.
    """

    def __init__(self, descriptor: int) -> None:
        self._status = os.fstat(descriptor)
        self._end = self._read_end(descriptor)
        self._copy = mmap.mmap(descriptor, 1, access=mmap.ACCESS_COPY)
        self._changed_byte = bytes([self._copy[0] ^ 0xFF])
        self._copy.write(self._changed_byte)

    def is_of(self, file: os.stat_result) -> bool:
        return os.path.samestat(self._status, file)

    def length_in(self, descriptor: int) -> int:
        """Returns how many bytes at the start of an open file are this old text: all of it, or none."""
        same = self.is_of(os.fstat(descriptor)) and self._read_end(descriptor) == self._end
        return self._status.st_size if same and not self._truncated() else 0

    def _read_end(self, descriptor: int) -> bytes:
        length = min(_WITNESS_BYTES, self._status.st_size)
        return os.pread(descriptor, length, self._status.st_size - length)

    def _truncated(self) -> bool:
        # Reading the copy directly while the file is empty would raise SIGBUS. A system call only fails.
        output, entrance = os.pipe()
        try:
            os.write(entrance, self._copy)
            return os.read(output, 1) != self._changed_byte
        except OSError:
            return True
        finally:
            os.close(output)
            os.close(entrance)


def old_text_of(paths: Iterable[Path]) -> list[OldText]:
    """Returns what each of these files holds, leaving out those that are missing or empty."""
    noted = []
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(OSError, ValueError), path.open("rb") as file:  # an empty file cannot be mapped
            noted.append(OldText(file.fileno()))
    return noted


def likely_logs(folders: Iterable[Path]) -> list[Path]:
    """Returns the files in these folders whose names are those of logs, the last written first."""
    written = {}
    for parent, _, names in (entry for folder in folders for entry in os.walk(folder)):
        for path in (Path(parent, name) for name in names if _LOG_NAME.search(name)):
            with contextlib.suppress(OSError):
                written[path] = path.stat().st_mtime_ns
    return sorted(written, key=written.__getitem__, reverse=True)[:_MOST_UNNAMED]

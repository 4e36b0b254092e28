"""Finds uncaught errors in a program's output, and gives each a signature."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gbscript.processes.engines import LIBRARY_PLACE, RUNTIMES, Runtime
from gbscript.processes.logs import LogReader

_QUIET_SECONDS, _PRINTING_SECONDS = 0.05, 0.3
"""An error has been printed whole once the output has rested for the first time, or gone on for the second."""
_MOST_CHARACTERS = 200_000
"""How much of the output from an error's start is read."""
_FIRST_LINES, _LAST_LINES, _LINE_CHARACTERS = 12, 12, 300
"""How much of an error is quoted."""
_CHAINED = re.compile(r"\n\n(?:During handling of the above|The above exception was).*\n\n")
"""Joins an exception of Python's to the one that it led to."""
_NUMBER = re.compile(r"0x[0-9a-fA-F]+|\d+")


class PrintedError(NamedTuple):
    signature: str
    text: str


class ErrorOutput:
    """Follows a log. `patterns` are a script's own, which replace those of the known runtimes."""

    def __init__(self, log: Path, patterns: Sequence[re.Pattern[str]] | None) -> None:
        self._reader, self._size = LogReader(log), 0
        known = [(re.compile(runtime.begins, re.MULTILINE), runtime) for runtime in RUNTIMES]
        self._patterns = known if patterns is None else [(pattern, None) for pattern in patterns]

    def find(self) -> PrintedError | None:
        """Returns the first error that has been printed since the last call."""
        if not self._patterns or not self._has_changed():
            return None
        passages = self._reader.read()
        for passage in passages:
            text, seen = passage.searched, len(passage.overlap)
            matches = ((m, runtime) for p, runtime in self._patterns for m in p.finditer(text) if m.end() > seen)
            if found := min(matches, key=lambda pair: pair[0].start(), default=None):
                match, runtime = found
                whole_lines = text if passage.whole else text[: text.rfind("\n") + 1]  # the rest comes again
                text = (whole_lines[text.rfind("\n", 0, match.start()) + 1 :] + self._rest())[:_MOST_CHARACTERS]
                return _described(runtime, text) if runtime else _matched(match.re.pattern, text)
        return None

    def _has_changed(self) -> bool:
        try:
            before, self._size = self._size, os.stat(self._reader.path).st_size
        except FileNotFoundError:
            return False
        return before != self._size

    def _rest(self) -> str:
        """Waits for the program to finish printing, and returns the output that has not been read."""
        give_up = time.monotonic() + _PRINTING_SECONDS
        time.sleep(_QUIET_SECONDS)
        while self._has_changed() and time.monotonic() < give_up:
            time.sleep(_QUIET_SECONDS)
        return "".join(passage.text[:_MOST_CHARACTERS] for passage in self._reader.read())


def _matched(pattern: str, text: str) -> PrintedError:
    line = text.partition("\n")[0]
    return PrintedError(f"/{pattern}/ in {_NUMBER.sub('N', line)[:_LINE_CHARACTERS]}", _quoted(text))


def _described(runtime: Runtime, text: str) -> PrintedError:
    """Describes the error with which a text begins."""
    first = re.compile(runtime.begins, re.MULTILINE).match(text)
    following = re.compile(runtime.begins, re.MULTILINE).finditer(text, first.end() if first else 1)
    chained = {link.end() for link in _CHAINED.finditer(text)}
    text = text[: next((m.start() for m in following if m.start() not in chained), len(text))]
    last = _CHAINED.split(text)[-1]
    type_ = re.search(runtime.type, last, re.MULTILINE)
    if runtime.innermost_last and type_:  # the type ends the error, and what follows is other output
        text = text[: len(text) - len(last) + (last + "\n").index("\n", type_.end())]
        last = last[: type_.start()]
    places = [[*filter(None, m.groups())] or ["?"] for m in re.finditer(runtime.place, last, re.MULTILINE)]
    places = places[::-1] if runtime.innermost_last else places
    own = (place for place in places if not re.search(LIBRARY_PLACE, place[0]))
    file, *line = next(own, places[0] if places else [""])
    place = ":".join([os.path.basename(file.partition("?")[0]), *line])
    return PrintedError(
        f"{runtime.name} {type_[1] if type_ else 'error'}" + f" at {place}" * bool(place), _quoted(text)
    )


def _quoted(text: str) -> str:
    lines = [line[:_LINE_CHARACTERS] for line in text.rstrip().splitlines()]
    if len(lines) > _FIRST_LINES + _LAST_LINES:
        lines[_FIRST_LINES:-_LAST_LINES] = ["..."]
    return "\n".join(lines)

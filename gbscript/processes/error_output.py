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

_QUIET_SECONDS = 0.03
"""An error that seems whole is so once the output has rested for this long."""
_PRINTING_SECONDS = 0.5
"""How long a program may take to print an error."""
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
    whole: bool = True
    """Whether it has a type, and a place in the program's own code."""


class ErrorOutput:
    """Follows a log. `patterns` are a script's own, which replace those of the known runtimes."""

    def __init__(self, log: Path, patterns: Sequence[re.Pattern[str]] | None) -> None:
        self._reader, self._size = LogReader(log), 0
        known = [(re.compile(runtime.begins, re.MULTILINE), runtime) for runtime in RUNTIMES]
        self._patterns = known if patterns is None else [(pattern, None) for pattern in patterns]
        self._begun: tuple[re.Pattern[str], Runtime | None] | None = None
        self._text, self._began = "", 0.0

    def find(self, now: float, last: bool) -> PrintedError | None:
        """Returns the next error once it is whole, or if there is no later look. `now` is the program's time."""
        if not self._begun:
            if not (self._patterns and self._has_changed() and self._find_beginning()):
                return None
            self._began = now
        if not (self._read_on().whole or last or now - self._began >= _PRINTING_SECONDS):
            return None
        give_up = time.monotonic() + _PRINTING_SECONDS
        while True:
            time.sleep(_QUIET_SECONDS)
            resting, error = not self._has_changed(), self._read_on()
            if (resting and (error.whole or not last)) or time.monotonic() > give_up:
                self._begun = None
                return error

    def _find_beginning(self) -> bool:
        for passage in self._reader.read():
            text, seen = passage.searched, len(passage.overlap)
            matches = ((m, runtime) for p, runtime in self._patterns for m in p.finditer(text) if m.end() > seen)
            if found := min(matches, key=lambda pair: pair[0].start(), default=None):
                match, runtime = found
                whole_lines = text if passage.whole else text[: text.rfind("\n") + 1]  # the rest comes again
                self._text = whole_lines[text.rfind("\n", 0, match.start()) + 1 :]
                self._begun = match.re, runtime
                return True
        return False

    def _read_on(self) -> PrintedError:
        assert self._begun
        (pattern, runtime), unfinished = self._begun, ""
        for passage in self._reader.read():
            if passage.whole:
                self._text = (self._text + passage.text)[:_MOST_CHARACTERS]
            else:
                unfinished = passage.text
        text = self._text + unfinished
        error = _described(runtime, text) if runtime else _matched(pattern.pattern, text)
        return error._replace(whole=False) if unfinished and error.text.endswith(unfinished.rstrip()) else error

    def _has_changed(self) -> bool:
        try:
            before, self._size = self._size, os.stat(self._reader.path).st_size
        except FileNotFoundError:
            return False
        return before != self._size


def _matched(pattern: str, text: str) -> PrintedError:
    line = text.partition("\n")[0]
    return PrintedError(f"/{pattern}/ in {_NUMBER.sub('N', line)[:_LINE_CHARACTERS]}", _quoted(text))


def _described(runtime: Runtime, text: str) -> PrintedError:
    """Describes the error with which a text begins."""
    chained = {link.end() for link in _CHAINED.finditer(text)}
    own_type = re.search(runtime.type, text, re.MULTILINE)
    after = own_type.end() if own_type and runtime.innermost_last else 1
    following = re.compile(runtime.begins, re.MULTILINE).finditer(text, after)
    text = text[: next((m.start() for m in following if m.start() not in chained), len(text))]
    last = _CHAINED.split(text)[-1]
    type_ = re.search(runtime.type, last, re.MULTILINE)
    if runtime.innermost_last and type_:  # the type ends the error, and what follows is other output
        text = text[: len(text) - len(last) + (last + "\n").index("\n", type_.end())]
        last = last[: type_.start()]
    places = [[*filter(None, m.groups())] or ["?"] for m in re.finditer(runtime.place, last, re.MULTILINE)]
    places = places[::-1] if runtime.innermost_last else places
    own = [place for place in places if not re.search(LIBRARY_PLACE, place[0])]
    file, *line = (own or places or [[""]])[0]
    place = ":".join([os.path.basename(file.partition("?")[0]), *line])
    signature = f"{runtime.name} {type_[1] if type_ else 'error'}" + (f" at {place}" if place else "")
    return PrintedError(signature, _quoted(text), whole=bool(own and (type_ or not runtime.innermost_last)))


def _quoted(text: str) -> str:
    lines = [line[:_LINE_CHARACTERS] for line in text.rstrip().splitlines()]
    if len(lines) > _FIRST_LINES + _LAST_LINES:
        lines[_FIRST_LINES:-_LAST_LINES] = ["..."]
    return "\n".join(lines)

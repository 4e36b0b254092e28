"""Searching a program's output, or a log file that it writes."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from gbscript.errors import InvalidInput, StepFailure
from gbscript.language.durations import show_duration
from gbscript.language.stopping import until_stopped
from gbscript.language.values import Matches
from gbscript.processes.logs import LogReader, Mark, Passage, tail
from gbscript.processes.old_text import likely_logs, old_text_of
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll, program_named
from gbscript.targets.wait import groups_of

MOST_MATCHES = 100_000
_LONGEST_LINE = 1000
_UNFINISHED_GRACE = 0.05
"""Seconds that a line with no newline must stay as it is before a regex may match in it."""
_OPEN_ENDED_GRACE = 0.5
"""The same for a match that reaches the end of such a line, since its number may be half written."""
_BUFFER_BYTES = 4096
"""C programs write to a file in blocks of this size, so a line that ends with a block has been cut."""
_NULS = re.compile(rb"\0[^\0]?\0")
"""NULs this close together are UTF-16, UTF-32 or binary data. A stray NUL hides no text."""
_REMEMBERED_LAUNCHES = 8
"""For how many of the last programs the old text of logs is remembered once they have ended."""
_ANYTHING = re.compile(".*", re.DOTALL)

_EARLIER_MARKS: ContextVar[dict[Path, Mark] | None] = ContextVar("earlier_marks", default=None)

Wanted = str | re.Pattern[str]


@contextlib.contextmanager
def rereading(marks: dict[Path, Mark]) -> Iterator[None]:
    """Makes a search for new lines that finds none go back to `marks`, where it would otherwise wait."""
    token = _EARLIER_MARKS.set(marks)
    try:
        yield
    finally:
        _EARLIER_MARKS.reset(token)


def note_old_text(ctx: Context, log: Path) -> None:
    """Notes what log files hold, just before the launch of the program whose own output goes to `log`."""
    launched, noted = ctx.programs.launched, ctx.reactions.old_text
    for program in launched[:-_REMEMBERED_LAUNCHES]:
        if program.code is not None:
            noted.pop(program.log, None)
    others = {*ctx.reactions.log_files, *likely_logs([ctx.out, ctx.programs.folder])} - {log}
    noted[log] = old_text_of(others)


def describe(wanted: Wanted) -> str:
    return f"'{wanted}'" if isinstance(wanted, str) else f"/{wanted.pattern}/"


def _matches(wanted: Wanted, text: str) -> Iterator[re.Match[str]]:
    """Yields the matches in `text`. Plain text is not compiled, since `re` would keep each new text in its cache."""
    if not isinstance(wanted, str):
        yield from wanted.finditer(text)
        return
    start = text.find(wanted)
    while start >= 0 and (match := _ANYTHING.match(text, start, start + len(wanted))):
        yield match
        start = text.find(wanted, max(match.end(), start + 1))


def _new_matches(wanted: Wanted, passage: Passage) -> Iterator[re.Match[str]]:
    """Yields the matches in a passage, without those that its overlap had on its own."""

    def in_lines(text: str) -> Iterator[re.Match[str]]:
        # No line follows the last newline yet, though `^$` matches there.
        end = len(text) + (not text.endswith("\n")) if text else 0
        return (match for match in _matches(wanted, text) if match.start() < end)

    old_starts = {match.start() for match in in_lines(passage.overlap)}
    yield from (match for match in until_stopped(in_lines(passage.searched)) if match.start() not in old_starts)


def _described(matches: Sequence[re.Match[str]], passage: Passage) -> Iterator[dict[str, Any]]:
    """Yields each match as a script sees it."""
    text, number, counted = passage.searched, passage.first_searched_line, 0
    for match in until_stopped(matches):
        start = match.start()
        number, counted = number + text.count("\n", counted, start), start
        before = text[max(0, start - _LONGEST_LINE) : start].rpartition("\n")[2]
        line = before + text[start : start + _LONGEST_LINE].partition("\n")[0]
        yield {"text": match[0][:_LONGEST_LINE], "line": line, "number": number} | groups_of(match)


class LogSearch:
    """One search of one log. With `new`, the search starts below the last line that an earlier one matched."""

    def __init__(self, ctx: Context, of: int | None, path: Path | None, new: bool, moves_mark: bool = True) -> None:
        self._ctx = ctx
        self._marks = ctx.programs.log_marks if moves_mark else {}
        self.program = ctx.programs.latest if path and of is None else program_named(ctx, of)
        if path:
            self.path = ctx.out / path
            if not self.path.exists() and (ctx.script_dir / path).is_file():
                self.path = ctx.script_dir / path
        elif self.program:
            self.path = self.program.log
        self._launched_ns = self.program.started_ns if self.program and path else 0
        old = ctx.reactions.old_text.setdefault(self.program.log, []) if self.program and path else []
        if self._stale() and not any(text.is_of(self.path.stat()) for text in old):  # the launch did not know of it
            old += old_text_of([self.path])
        if path:
            ctx.reactions.log_files.add(self.path)
        self._reader = LogReader(self.path, ctx.programs.log_marks.get(self.path) if new else None, old)
        earlier = _EARLIER_MARKS.get() if new else None
        self._earlier_reader = None if earlier is None else LogReader(self.path, earlier.get(self.path), old)
        self._found = Matches()
        self._unfinished = b"", 0.0
        """The last line with no newline, and since when it has been so."""
        self._has_nuls = False
        self.tries = 0

    def _stale(self) -> bool:
        """Returns whether the file was last written before the program's launch."""
        return self.path.exists() and self.path.stat().st_mtime_ns < self._launched_ns

    def look(self, wanted: Wanted | None, final: bool = False, banned: Sequence[Wanted] = ()) -> Matches:
        """Returns every match so far, without waiting, and fails on any `banned` text.

        Each call reads only what has come since the last, so `wanted` must stay the same. With `final`, a last line
        with no newline counts as it is.
        """
        self.tries += 1
        for passage in self._reader.read():
            self._has_nuls |= b"\0" in passage.data and bool(_NULS.search(passage.data))
            for text in banned:
                self._forbid_in(passage, text)
            if wanted is not None:
                self._collect(passage, wanted, final)
            if len(self._found) == MOST_MATCHES and not banned:
                break
            self._ctx.sleep(0)
        if self._has_nuls and (banned or (final and not self._found)):
            raise self._not_utf8("it has NUL bytes, as UTF-16 does")
        if self._earlier_reader and wanted is not None and not self._found:
            self._reader, self._earlier_reader = self._earlier_reader, None
            return self.look(wanted, final, banned)
        return self._found

    def _collect(self, passage: Passage, wanted: Wanted, final: bool) -> None:
        matches = list(itertools.islice(_new_matches(wanted, passage), MOST_MATCHES - len(self._found)))
        if not matches or not (passage.whole or final or isinstance(wanted, str) or self._settled(passage, matches)):
            return
        self._found += _described(matches, passage)
        last = matches[-1]
        lines_before = passage.searched.count("\n", 0, max(last.start(), last.end() - 1))
        mark = passage.mark_after(passage.first_searched_line + lines_before)
        if not passage.whole:
            self._reader.mark = mark
        self._marks[self.path] = self._reader.further(mark, self._marks.get(self.path))

    def _settled(self, passage: Passage, matches: Sequence[re.Match[str]]) -> bool:
        """Returns whether a line with no newline has stayed as it is for long enough to be taken as complete."""
        now = self._ctx.clock.now()
        if passage.data != self._unfinished[0]:
            self._unfinished = passage.data, now
        if matches[-1].end() < len(passage.searched):
            return now - self._unfinished[1] >= _UNFINISHED_GRACE
        cut = (passage.start.offset + len(passage.data)) % _BUFFER_BYTES == 0
        return not cut and now - self._unfinished[1] >= _OPEN_ENDED_GRACE

    def _forbid_in(self, passage: Passage, banned: Wanted) -> None:
        if match := next(_new_matches(banned, passage), None):
            found = next(_described([match], passage))
            raise StepFailure(f"line {found['number']} of {self.path.name} has {describe(banned)}:\n{found['line']}")
        if passage.whole and not describe(banned).isascii() and "\ufffd" in passage.text:
            raise self._not_utf8(f"{describe(banned)} could be there in another encoding")

    def _not_utf8(self, reason: str) -> InvalidInput:
        hint = "make the program write UTF-8, or convert the log with iconv"
        return InvalidInput(f"{self.path.name} is not UTF-8 text: {reason}", hint)

    def wait_for(self, wanted: Wanted, timeout: float, banned: Sequence[Wanted] = (), every: float = 0.01) -> Matches:
        """Returns every match there is, as soon as there is one."""
        wait = Poll(self._ctx, timeout, self.program, every)
        for _ in wait:
            if found := self.look(wanted, wait.last_try, banned):
                return found
        raise wait.failure(f"{describe(wanted)} in {self.path.name}", *self.what_it_holds())

    def forbid(self, banned: Sequence[Wanted], watch: float) -> None:
        """Fails if a banned text is in the log or comes within `watch` seconds, or if that cannot be judged."""
        # The log of a program that the script has already stopped or awaited is whole.
        must_run = watch > 0 and self.program is not None and not self.program.exit_accepted
        wait = Poll(self._ctx, watch, self.program)
        for _ in wait:
            self.look(None, banned=banned)
        if must_run and wait.cut_short:
            hint = "to check all that it printed, use wait_for_exit and then assert_log with no timeout"
            raise wait.failure(
                f"{show_duration(watch)} to pass without {' or '.join(map(describe, banned))}", hint=hint
            )
        if not self.path.exists() or self._stale():
            raise StepFailure(*self.what_it_holds())

    def what_it_holds(self) -> tuple[str, str | None]:
        """Returns the state of the log for a failure's message, and a hint."""
        if not self.path.exists():
            return f"{self.path} does not exist", None
        hint = "if an earlier program wrote it, name that one with `of`"
        if self.program and self._stale():
            return f"{self.path.name} has not been written since {self.program.name} was launched", hint
        if self.program and self._reader.passed_over:
            old = f"its first {self._reader.passed_over} bytes are from before {self.program.name} was launched"
            return f"{old}, and do not count; it ends:\n{tail(self.path)}", hint
        if self.program and self.path == self.program.log:
            return self.program.output_tail(), None
        return f"it ends:\n{text}" if (text := tail(self.path)) else "it is empty", None

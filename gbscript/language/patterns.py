"""Users' regular expressions: the syntax and methods of `re`, with searches that a timeout or a signal can end.

A search in `re` cannot be stopped, and may backtrack for hours. The `regex` package takes a time limit and lets other
threads run, so a search that is not over at once moves to a thread, and the caller waits for it or gives it up.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

from gbscript.errors import InvalidInput, StepFailure
from gbscript.language import limits
from gbscript.language.stopping import in_thread, step_is_overdue, stop_if_asked

_QUICK_SECONDS = 0.02
"""The CPU time that a search may take in the caller's thread."""
_QUICK_CHARACTERS = 10_000
"""`regex` may pass over the text hundreds of times between looks at its clock, so longer text goes to a thread."""
_LEAST_PATIENCE = 0.5
"""Seconds that a search gets even after its step's timeout, since a wait's last look comes after that timeout."""
_MATCHES_AT_ONCE = 1000
_ESCAPE_OR_LITERAL_BRACE = re.compile(r"(\\N\{|\\.)|\{(?![\d,]+\})", re.DOTALL)
_COUNTED_REPEAT = re.compile(r"(\)?)\{(\d+)")


class SlowSearch(StepFailure):
    """A regex was given up at its step's timeout."""


@functools.lru_cache(maxsize=256)
def compile_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Compiles a user's regex. The result is used like any `re.Pattern`, and its searches end with the run."""
    try:
        checked = re.compile(source, flags)
    except (re.error, RecursionError, OverflowError) as error:
        raise InvalidInput(f"bad regex: {error}") from None
    # `regex` writes out each counted repeat as it compiles, and a group's count multiplies those inside the group.
    counts = [(group, max(1, int(count))) for group, count in _COUNTED_REPEAT.findall(source)]
    longest = max((count for group, count in counts if not group), default=1)
    if longest * math.prod(count for group, count in counts if group) > limits.REGEX_REPEATS:
        raise limits.PastLimit("the counted repetition in this regex", limits.REGEX_REPEATS, "repeats")
    return cast("re.Pattern[str]", _StoppablePattern(checked))


class _StoppablePattern:
    """Has the attributes of a pattern from `re`, and searches with the same pattern from `regex`."""

    def __init__(self, checked: re.Pattern[str]) -> None:
        self._checked = checked
        self.pattern, self.flags = checked.pattern, checked.flags
        self.groups, self.groupindex = checked.groups, checked.groupindex

    @functools.cached_property
    def _engine(self) -> Any:
        import regex

        # To `re`, the braces in `name={s}` are plain text. To `regex` they would ask for a fuzzy match.
        source = _ESCAPE_OR_LITERAL_BRACE.sub(lambda match: match[1] or r"\{", self.pattern)
        flags = sum(getattr(regex, name) for name in "AIMSX" if self.flags & getattr(re, name))
        try:
            return regex.compile(source, flags)
        except (regex.error, RecursionError) as error:
            raise InvalidInput(f"bad regex: {error}") from None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(pattern, re.Pattern)` true, which `re.search(pattern, text)` in a user's step needs."""
        return re.Pattern

    def __reduce__(self) -> tuple[Any, ...]:
        return compile_pattern, (self.pattern, self.flags & ~re.UNICODE)

    def __repr__(self) -> str:
        return repr(self._checked)

    def __eq__(self, other: object) -> bool:
        return self._checked == getattr(other, "_checked", other)

    def __hash__(self) -> int:
        return hash(self._checked)

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        length = max((len(text) for text in (*arguments, *options.values()) if isinstance(text, str)), default=0)
        return self._finish(functools.partial(getattr(self._engine, method), *arguments, **options), length)

    search = functools.partialmethod(_call, "search")
    match = functools.partialmethod(_call, "match")
    fullmatch = functools.partialmethod(_call, "fullmatch")
    findall = functools.partialmethod(_call, "findall")
    split = functools.partialmethod(_call, "split")

    def subn(self, repl: Any, string: str, count: int = 0) -> tuple[str, int]:
        # A search may be started again, so `repl` is kept out of it: a function is called once for each match.
        pieces, done = [], 0
        for match in itertools.islice(self.finditer(string), count or None):
            pieces += [string[done : match.start()], (repl(match) if callable(repl) else match.expand(repl)) or ""]
            done = match.end()
        return "".join(pieces) + string[done:], len(pieces) // 2

    def sub(self, repl: Any, string: str, count: int = 0) -> str:
        return self.subn(repl, string, count)[0]

    def finditer(self, string: str, pos: int = 0, endpos: int = sys.maxsize) -> Iterator[re.Match[str]]:
        repeated = 0

        def next_matches(**options: Any) -> list[re.Match[str]]:
            matches = self._engine.finditer(string, pos, min(endpos, len(string)), **options)
            return list(itertools.islice(matches, repeated, repeated + _MATCHES_AT_ONCE))

        while True:
            yield from (matches := self._finish(next_matches, len(string)))
            if len(matches) < _MATCHES_AT_ONCE:
                return
            # A search that starts where an empty match was finds that match again.
            pos, repeated = matches[-1].end(), int(not matches[-1][0])

    def _finish(self, search: Callable[..., Any], characters: int) -> Any:
        """Returns the result of `search`, unless the run stops or the step's timeout passes first."""
        stop_if_asked()
        if characters <= _QUICK_CHARACTERS:
            with contextlib.suppress(TimeoutError):
                return search(timeout=_QUICK_SECONDS, concurrent=False)
        began = time.monotonic()

        def check() -> None:
            stop_if_asked()
            if time.monotonic() - began > _LEAST_PATIENCE and step_is_overdue():
                hint = "a leading .* or a repeat inside a repeat, as in (a+)+, can make a search take hours"
                raise SlowSearch(f"the regex /{self.pattern}/ was still searching when the step's timeout passed", hint)

        return in_thread(_keep_trying, check)(search)


def _keep_trying(search: Callable[..., Any]) -> Any:
    """Repeats a search with twice the time until it ends, since its thread can be ended only between two tries."""
    seconds = 1.0
    while True:
        with contextlib.suppress(TimeoutError):
            return search(timeout=seconds, concurrent=True)
        seconds *= 2

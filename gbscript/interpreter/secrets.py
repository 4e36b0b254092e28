"""Keeps the values of secret variables out of everything that a run shows or leaves."""

from __future__ import annotations

import difflib
import re
from pathlib import Path
from typing import Any

from gbscript.checker.script import Script
from gbscript.interpreter.masked_logs import MASK, MaskedLogs
from gbscript.interpreter.spellings import pattern_of
from gbscript.language.diagnostics import Diagnostic
from gbscript.language.values import as_text, has_unknown

_MISREAD_SHARE = 0.6
"""A line from the screen counts as a secret if it holds this share of the secret, in order and close together."""
_LONG_PIECE = 6
"""Characters in a row that give away part of a secret, as when it wraps to the next line."""


class Secrets:
    """The secret values of one run, and the masking of text, data and logs."""

    def __init__(self, script: Script) -> None:
        self._values: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._logs: set[Path] = set()
        self._masker: MaskedLogs | None = None
        if script.secrets:
            # The default stands in the script's text, which messages quote.
            defaults = script.initial_names(
                {k: v for k, v in script.given.items() if k not in script.secrets or k not in script.variables}
            )
            self.learn(script, defaults)
            self.learn(script, script.initial_names(script.given))

    @property
    def known(self) -> bool:
        """Whether the run has any secret so far."""
        return bool(self._values)

    def learn(self, script: Script, names: dict[str, Any]) -> None:
        """Adds the values that a script's secret variables have among `names`."""
        before = len(self._values)
        for name in script.secrets:
            self._add(names.get(name))
        if len(self._values) > before:
            cases = {case for value in self._values for case in (value, value.upper(), value.lower())}
            self._pattern = re.compile("|".join(map(pattern_of, sorted(cases, key=len, reverse=True))))
            if self._masker:
                self._masker.tell(pattern=self._pattern.pattern)
            elif self._logs:
                self._start_masker()

    def _add(self, value: Any) -> None:
        if isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self._add(item)
        elif value is not None and not has_unknown(value):
            self._values.update(filter(str.strip, [as_text(value), *map(str.strip, as_text(value).splitlines())]))

    def within(self, values: dict[str, Any]) -> bool:
        """Returns whether arguments hold a secret. The keys that spell a secret must not be shown either."""
        return self._pattern is not None and self.hide_data(values) != values

    def hide(self, value: Any, misread: bool = False) -> Any:
        """Masks secrets in text. With `misread`, for text from the screen, a line that is like a secret goes too."""
        if self._pattern is None:
            return value
        if isinstance(value, dict):
            return {key: self.hide(item, misread) for key, item in list(value.items())}
        if isinstance(value, list):
            return [self.hide(item, misread) for item in value]
        if not isinstance(value, str):
            return value
        text = self._pattern.sub(MASK, value)
        if not misread:
            return text
        return "\n".join(MASK if any(_is_like(line, v) for v in self._values) else line for line in text.split("\n"))

    def hide_data(self, value: Any) -> Any:
        """Masks secrets in a script's own values, where a secret may also be a number or a mapping's key."""
        if self._pattern is None:
            return value
        if isinstance(value, dict):
            return {self.hide(key): self.hide_data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide_data(item) for item in value]
        if isinstance(value, int | float) and {as_text(value), str(value)} & self._values:
            return MASK
        return self.hide(value)

    def hide_diagnostic(self, diagnostic: Diagnostic) -> Diagnostic:
        if position := diagnostic.position:
            position = position._replace(source=self.hide(position.source), text=self.hide(position.text))
        return Diagnostic(self.hide(diagnostic.message), position, self.hide(diagnostic.hint), diagnostic.severity)

    def guard_log(self, log: Path) -> None:
        """Takes an empty log that a program is about to fill, and sees that no secret is left in it."""
        if log in self._logs or not log.is_file():  # a device or a pipe is not ours to replace
            return
        self._logs.add(log)
        if self.known:
            masker = self._masker or self._start_masker()
            masker.tell(log=str(log))
            masker.divert(log)

    def _start_masker(self) -> MaskedLogs:
        assert self._pattern
        self._masker = MaskedLogs()
        self._masker.tell(pattern=self._pattern.pattern)
        for log in self._logs:  # an included script may bring the first secret
            self._masker.tell(log=str(log))
        return self._masker

    def close_logs(self) -> None:
        """Leaves a masked copy in the place of each log. The programs must have ended."""
        if self._masker:
            self._masker.close()
        self._logs, self._masker = set(), None


def _is_like(line: str, secret: str) -> bool:
    line, secret = ("".join(text.lower().split()) for text in (line, secret))
    longest = difflib.SequenceMatcher(None, line, secret, autojunk=False).find_longest_match()
    start = longest.a - longest.b
    around = line[max(0, start - 1) : start + len(secret) + 1]
    shared = sum(block.size for block in difflib.SequenceMatcher(None, around, secret).get_matching_blocks())
    return longest.size >= _LONG_PIECE or shared >= _MISREAD_SHARE * len(secret)

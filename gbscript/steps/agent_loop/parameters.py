"""The kinds of argument that an action can take: how each is described to a model, checked and drawn at random."""

from __future__ import annotations

import math
import random
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gbscript.language.values import as_text, brief, number_or_text
from gbscript.steps.agent_loop.turns import named

LONGEST_TEXT = 1000
"""Characters in a text argument. Typing this many takes 12 s."""
SAMPLED_RANGE, SAMPLED_LETTERS = 100, 12
"""How far from its one bound, or from 0, a random number may lie, and the most letters in a random text."""
_LARGEST_NUMBER = 10**9
_WORD = r"\S+"
_WHOLE, _DECIMAL = re.compile(r"[-+]?[0-9]{1,9}"), re.compile(r"[-+]?(?:[0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})")


class MalformedReply(Exception):
    """A reply asks for nothing that can be carried out. The message says why."""


@dataclass(frozen=True)
class NumberParameter:
    whole: bool
    low: float | None = None
    high: float | None = None
    meaning: str = ""

    def description(self) -> str:
        low, high = (None if bound is None else f"{bound:.10g}" for bound in (self.low, self.high))
        bounds = f" from {low} to {high}" if low and high else f" of at least {low}" if low else ""
        bounds = bounds or (f" of at most {high}" if high else "")
        return f"a {'whole number' if self.whole else 'number'}{bounds}{self.meaning}"

    def pattern(self, last: bool) -> str:
        return _WORD

    def read(self, given: Any) -> float:
        spelled = isinstance(given, str) and (_WHOLE if self.whole else _DECIMAL).fullmatch(given)
        value = float(given) if spelled else given if isinstance(given, int | float) else math.nan
        within = (self.low is None or value >= self.low) and (self.high is None or value <= self.high)
        if within and abs(value) < _LARGEST_NUMBER and not (self.whole and value % 1):
            return int(value) if self.whole else float(value)
        raise MalformedReply(f"{brief(given)} is not {self.description()}")

    def sampled_range(self) -> tuple[float, float]:
        low = self.low if self.low is not None else 0 if self.high is None else self.high - SAMPLED_RANGE
        return low, low + SAMPLED_RANGE if self.high is None else self.high

    def sample(self, chooser: random.Random) -> float:
        low, high = self.sampled_range()
        return chooser.randint(int(low), int(high)) if self.whole else round(chooser.uniform(low, high), 12)


@dataclass(frozen=True)
class TextParameter:
    def description(self) -> str:
        return "text on one line"

    def pattern(self, last: bool) -> str:
        return ".+" if last else _WORD

    def read(self, given: Any) -> str:
        # A newline or a tab would press a key that the script has not offered.
        if not (0 < len(text := str(given)) <= LONGEST_TEXT and text.isprintable()):
            raise MalformedReply(f"{brief(text)} is not one line of at most {LONGEST_TEXT} printable characters")
        return text

    def sample(self, chooser: random.Random) -> str:
        return "".join(chooser.choices(string.ascii_lowercase, k=chooser.randint(1, SAMPLED_LETTERS)))


@dataclass(frozen=True)
class ChoiceParameter:
    choices: Sequence[str]

    def description(self) -> str:
        return f"one of {', '.join(self.choices)}"

    def pattern(self, last: bool) -> str:
        return "|".join([*(re.escape(choice) for choice in self.choices if " " in choice), _WORD])

    def read(self, given: Any) -> Any:
        if (choice := named(as_text(given), self.choices)) is None:
            raise MalformedReply(f"{brief(given)} is not {self.description()}")
        return {as_text(True): True, as_text(False): False}.get(choice, number_or_text(choice))

    def sample(self, chooser: random.Random) -> str:
        return chooser.choice(self.choices)


Parameter = NumberParameter | TextParameter | ChoiceParameter

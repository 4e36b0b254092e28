"""The differences between a wanted text and its reading that are forgiven."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from gbscript.vision.ocr.words import DOUBT, NUMBER, TextBox, plain

LETTERS_PER_MISREAD = 5
"""A text may hold one wrong letter in this many. With fewer letters, one change often makes another word."""

LONG_WORD = 7
"""From this many letters on, a word with one usual slip is hardly ever another word."""

_LOOKALIKES = {"l": "I1|", "i": "|1", "I": "l1|", "o": "0", "O": "0", "S": "5", "B": "8"}
"""What a letter may be read as, however sure the recogniser is, because fonts draw them alike."""

_SLIPS = {frozenset(pair.split()) for pair in ("i l", "c e", "a o", "m n", "m rn", "u w", "w vv", "d cl", "f t")}
"""Misreadings that Tesseract makes with confidence. They are forgiven inside long words only."""


def misread_spans(run: Sequence[TextBox], wanted: str) -> Iterator[tuple[int, int]]:
    """Yields the first and last word of each stretch that differs from `wanted` only as misreadings do."""
    allowance = sum(c.isalpha() for c in wanted) // LETTERS_PER_MISREAD

    def counts(c: str) -> bool:
        # In a short text every mark counts: `<a>` is not `a`.
        return (c.isalnum() or c == "|") if allowance else c != " "

    target = "".join(filter(counts, wanted))
    spelled = [[(c, word) for c in plain(word.text) if counts(c)] for word in run]
    for first in range(len(run)):
        seen: list[tuple[str, TextBox]] = []
        for last in range(first, len(run)):
            seen += spelled[last]
            if len(seen) > len(target) + allowance or not spelled[first]:
                break
            if (
                spelled[last]
                and len(seen) >= len(target) - allowance
                and _is_misreading(seen, target, allowance)
                and _same_numbers(run[first : last + 1], wanted)
            ):
                yield first, last


def _is_misreading(seen: list[tuple[str, TextBox]], target: str, allowance: int) -> bool:
    """Returns whether the letters, each given with its word, differ from `target` only in forgiven ways."""
    letters = [c.lower() for c, _ in seen]
    if (Counter(letters) - Counter(target.lower())).total() > allowance + 2:
        return False
    wrong: Counter[TextBox] = Counter()
    edits = SequenceMatcher(None, letters, [c.lower() for c in target], autojunk=False).get_opcodes()
    for kind, start, end, target_start, target_end in edits:
        got, meant = "".join(c for c, _ in seen[start:end]), target[target_start:target_end]
        if kind == "equal" or _look_alike(got, meant):
            continue
        word = seen[min(start, len(seen) - 1)][1]
        inside = start > 0 and seen[start - 1][1] is word
        slip = inside and len(word.text) >= LONG_WORD and frozenset((got.lower(), meant.lower())) in _SLIPS
        if (word.confidence >= DOUBT or word.text in word.other_readings) and not slip:
            return False
        wrong[word] += 1 if slip else max(len(got), len(meant))
    return wrong.total() <= allowance and all(n <= 1 + len(word.text) // (LONG_WORD + 1) for word, n in wrong.items())


def _look_alike(got: str, meant: str) -> bool:
    return len(got) == len(meant) and all(a in _LOOKALIKES.get(b, "") for a, b in zip(got, meant, strict=True))


def _same_numbers(words: Sequence[TextBox], wanted: str) -> bool:
    """Returns whether both hold the same numbers. A digit may stand for a letter inside a word, as in `Leve1`."""
    seen = " ".join(plain(word.text) for word in words).lower()
    numbers = NUMBER.findall(wanted.lower())
    return numbers in (NUMBER.findall(seen), NUMBER.findall(re.sub(r"(?<=[^\W\d])\d(?!\d)", "", seen)))

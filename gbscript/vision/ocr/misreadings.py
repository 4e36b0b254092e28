"""The differences between a wanted text and its reading that are forgiven."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from gbscript.vision.ocr.words import DOUBT, NUMBER, TextBox, plain

LETTERS_PER_MISREAD = 5
"""A text may hold one wrong letter in this many. With fewer letters, one change often makes another word."""

SHORT_WORD, LONG_WORD = 2, 8
"""A word of more than `SHORT_WORD` letters may hold a wrong one, and a further one for every `LONG_WORD`."""

_LOOKALIKES = {"l": "I1|", "i": "|1", "I": "l1|", "o": "0", "O": "0", "S": "5", "B": "8"}
"""What a letter may be read as, however sure the recogniser is, because fonts draw them alike."""

_SIGN = re.compile(r"[+#%&@=$£€¥]|-(?!\w)")
"""A mark that bears on the meaning, and is never forgiven. A hyphen inside a word is none, and a number has its own."""


def misread_spans(run: Sequence[TextBox], wanted: str) -> Iterator[tuple[int, int]]:
    """Yields the first and last word of each stretch that differs from `wanted` only as misreadings do."""
    allowance = sum(c.isalpha() for c in wanted) // LETTERS_PER_MISREAD

    def counts(c: str) -> bool:
        # In a short text every mark counts: `<a>` is not `a`.
        return (c.isalnum() or c in "|'") if allowance else c != " "

    target = ["".join(filter(counts, word)) for word in wanted.split()]
    length = sum(map(len, target))
    spelled = [[(c, word) for c in plain(word.text) if counts(c)] for word in run]
    for first in range(len(run)):
        seen: list[tuple[str, TextBox]] = []
        for last in range(first, len(run)):
            seen += spelled[last]
            if len(seen) > length + allowance or not spelled[first]:
                break
            if (
                spelled[last]
                and len(seen) >= length - allowance
                and _is_misreading(seen, target, allowance)
                and _same_values(run[first : last + 1], wanted)
            ):
                yield first, last


def _is_misreading(seen: list[tuple[str, TextBox]], words: list[str], allowance: int) -> bool:
    """Returns whether the letters, each given with its word, differ from `words` only in forgiven ways."""
    letters, target = [c.lower() for c, _ in seen], "".join(words)
    # One wrong letter makes another word of the A in `Press A`.
    in_short_word = [len(word) <= SHORT_WORD for word in words for _ in word]
    if (Counter(letters) - Counter(target.lower())).total() > allowance + 2:
        return False
    wrong: Counter[TextBox] = Counter()
    edits = SequenceMatcher(None, letters, [c.lower() for c in target], autojunk=False).get_opcodes()
    for kind, start, end, at, to in edits:
        got, meant = "".join(c for c, _ in seen[start:end]), target[at:to]
        if kind == "equal" or _look_alike(got, meant):
            continue
        word = seen[min(start, len(seen) - 1)][1]
        if word.confidence >= DOUBT or word.text in word.other_readings or any(in_short_word[at:to]):
            return False
        wrong[word] += max(len(got), len(meant))
    return wrong.total() <= allowance and all(n <= 1 + len(word.text) // LONG_WORD for word, n in wrong.items())


def _look_alike(got: str, meant: str) -> bool:
    return len(got) == len(meant) and all(a in _LOOKALIKES.get(b, "") for a, b in zip(got, meant, strict=True))


def _same_values(words: Sequence[TextBox], wanted: str) -> bool:
    """Returns whether both hold the same numbers and signs. A digit may stand for a letter, as in `Leve1`."""
    seen = " ".join(plain(word.text) for word in words).lower()
    if _SIGN.findall(seen) != _SIGN.findall(wanted):
        return False
    numbers = NUMBER.findall(wanted.lower())
    return numbers in (NUMBER.findall(seen), NUMBER.findall(re.sub(r"(?<=[^\W\d])\d(?!\d)", "", seen)))

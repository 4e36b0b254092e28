"""Whether the words on the screen say what is wanted, and how closely."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from typing import NamedTuple

from gbscript.vision.ocr.words import SURE, TextBox, join, lines, passages

LETTERS_PER_MISREAD = 5
LONG_WORD = 7
DOUBT = 0.75
"""Below this confidence, a word may hold any wrong letter."""

_PLAIN_MARKS = str.maketrans("‘’“”–—−", "''\"\"---")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*")
_LOOKALIKES = {"l": "I1|", "i": "|1", "I": "l1|", "o": "0", "O": "0", "S": "5", "B": "8"}
"""What a letter may be read as, however sure Tesseract is, because fonts draw them alike."""

_SLIPS = {frozenset(pair.split()) for pair in ("i l", "c e", "a o", "m n", "m rn", "u w", "w vv", "d cl", "f t")}
"""Misreadings that Tesseract makes with confidence. They are forgiven inside long words only."""


class Fit(IntEnum):
    LOOSE = 1
    PART_OF_A_WORD = 2
    WHOLE_WORDS = 3


class Hit(NamedTuple):
    words: TextBox
    fit: Fit
    whole_line: bool
    same_case: bool

    @property
    def is_sure(self) -> bool:
        return self.words.confidence >= SURE


def best_hit(words: Sequence[TextBox], wanted: str | re.Pattern[str], loose: bool) -> Hit | None:
    """The closest match. Among equals, the first in reading order, and one on a single line."""
    spelling = _plain(wanted) if isinstance(wanted, str) else ""
    hits = []
    for run in dict.fromkeys(map(tuple, (*lines(words), *passages(words)))):
        for first, last, fit in _spans(run, wanted, loose):
            matched = join(run[first : last + 1])
            text = _plain(matched.text)
            alone = last - first + 1 == len(run) and len(text) <= len(spelling)
            hits.append(Hit(matched, fit, alone, spelling in text))
    return max(hits, key=_rank if isinstance(wanted, str) else lambda hit: hit.fit, default=None)


def _rank(hit: Hit) -> tuple[Fit, bool, bool, bool]:
    may_be_stray = len(hit.words.text) <= 2 and (not hit.is_sure or hit.words.box.h < 7)
    return hit.fit, not may_be_stray, hit.whole_line, hit.same_case


def nearest(words: Sequence[TextBox], wanted: str | re.Pattern[str], count: int = 5) -> list[TextBox]:
    """The lines most like what is wanted, best first."""
    text = (wanted if isinstance(wanted, str) else wanted.pattern).lower()

    def likeness(line: TextBox) -> float:
        matcher = SequenceMatcher(None, text, line.text.lower())
        return matcher.ratio() + matcher.find_longest_match().size / max(len(text), 1)

    return sorted(map(join, lines(words)), key=likeness, reverse=True)[:count]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).split())


def _spans(run: Sequence[TextBox], wanted: str | re.Pattern[str], loose: bool) -> Iterator[tuple[int, int, Fit]]:
    """The first and last word of each match."""
    if not isinstance(wanted, str):
        yield from _exact_spans([word.text for word in run], wanted)
    elif text := _plain(wanted):
        folded = [_plain(word.text).replace(" ", "").casefold() for word in run]
        yield from _exact_spans(folded, _literal(text.casefold()))
        if loose:
            yield from _loose_spans(run, text)


def _literal(text: str) -> re.Pattern[str]:
    """A pattern for `text` that does not stop in the middle of a number."""
    before = r"(?<!\d)(?<!\d[.,])(?<!^-)(?<!\s-)" if text[0].isdigit() else ""
    after = r"(?![.,]?\d)" if text[-1].isdigit() else ""
    return re.compile(before + re.escape(text) + after)


def _exact_spans(texts: list[str], pattern: re.Pattern[str]) -> Iterator[tuple[int, int, Fit]]:
    text = " ".join(texts)
    for match in pattern.finditer(text):
        if body := match[0].strip():
            start = text.index(body, match.start())
            end = start + len(body)
            cut = any(at and text[at - 1 : at].isalnum() and text[at : at + 1].isalnum() for at in (start, end))
            fit = Fit.PART_OF_A_WORD if cut else Fit.WHOLE_WORDS
            yield text.count(" ", 0, start), text.count(" ", 0, end), fit


def _loose_spans(run: Sequence[TextBox], wanted: str) -> Iterator[tuple[int, int, Fit]]:
    """Whole words that differ from `wanted` only as misreadings do."""
    allowance = sum(c.isalpha() for c in wanted) // LETTERS_PER_MISREAD

    def counts(c: str) -> bool:
        # In a short text every mark counts: `<a>` is not `a`.
        return (c.isalnum() or c == "|") if allowance else c != " "

    target = "".join(filter(counts, wanted))
    spelled = [[(c, word) for c in _plain(word.text) if counts(c)] for word in run]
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
                yield first, last, Fit.LOOSE


def _is_misreading(seen: list[tuple[str, TextBox]], target: str, allowance: int) -> bool:
    """Each letter of `seen` comes with its word. Only a word that Tesseract doubts may hold a wrong one."""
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
        if word.confidence >= DOUBT and not slip:
            return False
        wrong[word] += 1 if slip else max(len(got), len(meant))
    return wrong.total() <= allowance and all(n <= 1 + len(word.text) // 8 for word, n in wrong.items())


def _look_alike(got: str, meant: str) -> bool:
    return len(got) == len(meant) and all(a in _LOOKALIKES.get(b, "") for a, b in zip(got, meant, strict=True))


def _same_numbers(words: Sequence[TextBox], wanted: str) -> bool:
    """A digit may stand for a letter inside a word (`Leve1`), but a number is only ever itself."""
    seen = " ".join(_plain(word.text) for word in words)
    numbers = _NUMBER.findall(wanted)
    return numbers in (_NUMBER.findall(seen), _NUMBER.findall(re.sub(r"(?<=[^\W\d])\d(?!\d)", "", seen)))

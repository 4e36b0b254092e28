"""Whether the words on the screen say what is wanted, and how closely."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from typing import NamedTuple

from gbscript.vision.ocr.words import SURE, TextBox, join, lines, passages

LETTERS_PER_MISREAD = 5

_PLAIN_MARKS = str.maketrans("‘’“”–—−", "''\"\"---")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*")
_LOOKALIKES = {"l": "I1|", "i": "|1", "I": "l1|", "o": "0", "O": "0", "S": "5", "B": "8"}
"""What a letter may be read as, however sure Tesseract is, because fonts draw them alike."""


class Fit(IntEnum):
    LOOSE = 1
    PART_OF_A_WORD = 2
    WHOLE_WORDS = 3


class Hit(NamedTuple):
    words: TextBox
    fit: Fit
    whole_line: bool
    same_case: bool


def best_hit(words: Sequence[TextBox], wanted: str | re.Pattern[str]) -> Hit | None:
    """The closest match. Among equals, the first in reading order, and one on a single line."""
    hits = []
    for run in (*lines(words), *passages(words)):
        for first, last, fit in _spans(run, wanted):
            matched = join(run[first : last + 1])
            same_case = isinstance(wanted, str) and _plain(wanted) in _plain(matched.text)
            hits.append(Hit(matched, fit, last - first + 1 == len(run), same_case))
    if isinstance(wanted, str):
        return max(hits, key=lambda hit: (hit.fit, hit.whole_line, hit.same_case), default=None)
    return max(hits, key=lambda hit: hit.fit, default=None)


def nearest(words: Sequence[TextBox], wanted: str | re.Pattern[str], count: int = 5) -> list[TextBox]:
    """The lines most like what is wanted, best first."""
    text = (wanted if isinstance(wanted, str) else wanted.pattern).lower()

    def likeness(line: TextBox) -> float:
        matcher = SequenceMatcher(None, text, line.text.lower())
        return matcher.ratio() + matcher.find_longest_match().size / max(len(text), 1)

    return sorted(map(join, lines(words)), key=likeness, reverse=True)[:count]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).split())


def _spans(run: Sequence[TextBox], wanted: str | re.Pattern[str]) -> Iterator[tuple[int, int, Fit]]:
    """The first and last word of each match."""
    if not isinstance(wanted, str):
        yield from _exact_spans([word.text for word in run], wanted)
    elif text := _plain(wanted):
        folded = [_plain(word.text).replace(" ", "").casefold() for word in run]
        yield from _exact_spans(folded, _literal(text.casefold()))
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
    # In a short text every mark counts: `<a>` is not `a`.
    counts = (lambda c: c.isalnum() or c == "|") if allowance else (lambda c: c != " ")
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
    if len(set(letters) - set(target.lower())) > allowance + 2:
        return False
    wrong: dict[TextBox, int] = {}
    edits = SequenceMatcher(None, letters, [c.lower() for c in target], autojunk=False).get_opcodes()
    for kind, start, end, target_start, target_end in edits:
        got, meant = seen[start:end], target[target_start:target_end]
        alike = len(got) == len(meant) and all(
            c in _LOOKALIKES.get(letter, "") for (c, _), letter in zip(got, meant, strict=True)
        )
        if kind != "equal" and not alike:
            word = seen[min(start, len(seen) - 1)][1]
            wrong[word] = wrong.get(word, 0) + max(len(got), len(meant))
    return sum(wrong.values()) <= allowance and all(
        word.confidence < SURE and count <= 1 + len(word.text) // 8 for word, count in wrong.items()
    )


def _same_numbers(words: Sequence[TextBox], wanted: str) -> bool:
    """A digit may stand for a letter inside a word (`Leve1`), but a number is only ever itself."""
    seen = " ".join(_plain(word.text) for word in words)
    numbers = _NUMBER.findall(wanted)
    return numbers in (_NUMBER.findall(seen), _NUMBER.findall(re.sub(r"(?<=[^\W\d])\d(?!\d)", "", seen)))

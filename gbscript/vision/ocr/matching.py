"""Where the words on the screen say what is wanted, and how closely."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from gbscript.vision.ocr.misreadings import misread_spans
from gbscript.vision.ocr.words import (
    BEYOND_DOUBT,
    LEGIBLE,
    NUMBER,
    SURE,
    UNREADABLE,
    UNSPACED,
    TextBox,
    in_one_line,
    join,
    lines,
    passages,
    plain,
)

Wanted: TypeAlias = "str | re.Pattern[str]"

NEAREST_LINES = 5
"""How many lines a miss reports: enough to show a misreading, and few enough for one message."""

CLOSER_LOOKS = 2
RESEMBLANCE = 0.6
"""Before a miss, at most so many lines are read again, if they share this part of their letters with what is wanted."""

LEAST_IF_ILLEGIBLE = 5
"""Words that may be scenery match only a text of this many letters, exactly, which chance hardly ever spells."""

STRAY_LETTERS = 2
STRAY_HEIGHT_PX = 7
"""Scenery is often read as this many letters or fewer, lower than this. Such a match gives way to any other."""

_BETWEEN_UNSPACED = re.compile(f"(?<={UNSPACED})(?={UNSPACED})")
"""Where Tesseract puts a space as it pleases."""

_LETTER = rf"(?: (?!{UNSPACED}) [^\W_] | {UNREADABLE} )"
_WORD = re.compile(
    rf"""
    \b [A-Za-z] [-+#]+ (?!\w)                   # A+, C#
    | {_LETTER}+ (?: ['’] {_LETTER}+ )*         # won't
    """,
    re.VERBOSE,
)


class Fit(IntEnum):
    MISREAD = 1
    INSIDE_A_WORD = 2
    WHOLE_WORDS = 3


class Hit(NamedTuple):
    """One match: the words that it touches, and what ranks it among the others."""

    words: TextBox
    touched: frozenset[TextBox]
    fit: Fit
    whole_line: bool
    same_case: bool
    match: re.Match[str] | None


def find_hits(words: Sequence[TextBox], wanted: Wanted, *, forgiving: bool, whole: bool = True) -> list[Hit]:
    """Returns the matches, closest first. Among equals, one on a single line leads, then reading order."""
    spelling = plain(wanted) if isinstance(wanted, str) else ""
    if forgiving and len(spelling) > STRAY_LETTERS:
        wanted_words = _plain_words(spelling)
        words = [_nearest_reading(word, wanted_words) for word in words]
    if not forgiving and spelling:
        # Most passes of a miss end here, before any lines are put together.
        seen = "".join(plain(word.text) for word in words).replace(" ", "").casefold()
        if not all(piece in seen for piece in spelling.casefold().split()):
            return []
    hits = []
    for run in dict.fromkeys(map(tuple, (*lines(words), *passages(words)))):
        for first, last, fit, match in _spans(run, wanted, forgiving):
            matched = join(run[first : last + 1])
            guessed = matched.confidence < LEGIBLE and (len(spelling) < LEAST_IF_ILLEGIBLE or fit != Fit.WHOLE_WORDS)
            if not guessed and not (whole and fit == Fit.INSIDE_A_WORD):
                text = plain(matched.text)
                alone = last - first + 1 == len(run) and len(text) <= len(spelling)
                hits.append(Hit(matched, frozenset(run[first : last + 1]), fit, alone, spelling in text, match))
    return sorted(hits, key=_rank if isinstance(wanted, str) else lambda hit: hit.fit, reverse=True)


def _nearest_reading(word: TextBox, wanted: set[str]) -> TextBox:
    """Returns a word under another of its readings, if that reading is a word of the wanted text and its own is not."""
    own = word.text.casefold()
    if not word.other_readings or _plain_words(own) <= wanted:
        return word
    # A reading that only lacks letters is a piece of the word.
    fitting = (text for text in word.other_readings if _plain_words(text) <= wanted and text.casefold() not in own)
    return replace(word, text=next(filter(_plain_words, fitting), word.text))


def _plain_words(text: str) -> set[str]:
    return set(re.findall(rf"[\w{UNREADABLE}]+", text.casefold()))


def _rank(hit: Hit) -> tuple[Fit, bool, bool, bool]:
    words = hit.words
    may_be_stray = len(words.text) <= STRAY_LETTERS and (words.confidence < SURE or words.box.h < STRAY_HEIGHT_PX)
    return hit.fit, not may_be_stray, hit.whole_line, hit.same_case


def nearest(words: Sequence[TextBox], wanted: Wanted) -> list[TextBox]:
    """Returns the lines most like what is wanted, best first."""
    text = (wanted if isinstance(wanted, str) else wanted.pattern).lower()

    def likeness(line: TextBox) -> float:
        matcher = SequenceMatcher(None, text, line.text.lower())
        return matcher.ratio() + matcher.find_longest_match().size / max(len(text), 1)

    return sorted(map(join, lines(words)), key=likeness, reverse=True)[:NEAREST_LINES]


def resembling(words: Sequence[TextBox], wanted: Wanted) -> list[TextBox]:
    """Returns the few lines that may be a poor or partial reading of what is wanted, likeliest first."""
    if not isinstance(wanted, str):
        return nearest(words, wanted)[:CLOSER_LOOKS]
    text = plain(wanted).lower()
    number = next(iter(NUMBER.findall(text)), UNREADABLE)
    wanted_words = _plain_words(text)

    @functools.cache
    def may_belong(word: TextBox) -> bool:
        """A word that is beyond doubt must hold a word of the wanted text, or be a piece of one."""
        pairs = itertools.product(_plain_words(word.text), wanted_words)
        return word.confidence < BEYOND_DOUBT or not word.text.isalpha() or any(a in b or b in a for a, b in pairs)

    def likeness(line: list[TextBox]) -> float:
        ends = itertools.combinations(range(len(line) + 1), 2)
        spans = (line[a:b] for a, b in ends if b - a <= text.count(" ") + 2)
        # An unreadable number may be the wanted one.
        seen = (join(span).text.lower().replace(UNREADABLE, number) for span in spans if all(map(may_belong, span)))
        return max((SequenceMatcher(None, text, part).ratio() for part in seen), default=0)

    ranked = sorted(((likeness(line), join(line)) for line in lines(words)), key=lambda pair: -pair[0])
    return [line for score, line in ranked[:CLOSER_LOOKS] if score >= RESEMBLANCE]


def _spans(
    run: Sequence[TextBox], wanted: Wanted, forgiving: bool
) -> Iterator[tuple[int, int, Fit, re.Match[str] | None]]:
    """Yields the first and last word of each match that neither starts nor ends inside a number, but after its sign."""
    if isinstance(wanted, str):
        texts = [plain(word.text).replace(" ", "").casefold() for word in run]
        pattern = re.compile(_BETWEEN_UNSPACED.sub(" ?", re.escape(plain(wanted).casefold())))
    else:
        texts, pattern = [word.text for word in run], wanted
    text, inside_numbers = " ".join(texts), _inside_numbers(run, texts)
    inside_words = _inside(_WORD, text)
    position = 0
    while position < len(text) and (match := pattern.search(text, position)):
        body = match[0].strip()
        start = text.index(body, match.start())
        end = start + len(body)
        splits_a_number = start in inside_numbers or (end in inside_numbers and plain(body[-1:]) != "-")
        if not body or splits_a_number or _takes_dash_for_sign(text, start, end):
            position = match.start() + 1
            continue
        fit = Fit.INSIDE_A_WORD if {start, end} & inside_words else Fit.WHOLE_WORDS
        yield text.count(" ", 0, start), text.count(" ", 0, end), fit, None if isinstance(wanted, str) else match
        position = match.end()
    if forgiving and isinstance(wanted, str):
        starts = [0, *itertools.accumulate(len(word) + 1 for word in texts)]
        for first, last in misread_spans(run, plain(wanted)):
            if not {starts[first], starts[last + 1] - 1} & inside_numbers:
                yield first, last, Fit.MISREAD, None


def _inside_numbers(run: Sequence[TextBox], texts: list[str]) -> set[int]:
    """Returns the positions in the joined texts that split a number. A number does not span a wide gap."""
    gaps = [" " if in_one_line(left.box, right.box) else "\n" for left, right in itertools.pairwise(run)]
    text = "".join(word + gap for word, gap in zip(texts, [*gaps, ""], strict=True))
    return _inside(NUMBER, text)


def _inside(pattern: re.Pattern[str], text: str) -> set[int]:
    """Returns the positions that split a match of the pattern."""
    return {at for match in pattern.finditer(text) for at in range(match.start() + 1, match.end())}


def _takes_dash_for_sign(text: str, start: int, end: int) -> bool:
    """Returns whether a match starts at the dash between two numbers, as `-2` would in `3-2`."""
    return start > 0 and end > start + 1 and bool(re.fullmatch(r"\d-\d", plain(text[start - 1 : start + 2])))

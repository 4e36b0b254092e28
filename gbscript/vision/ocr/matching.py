"""Whether the words on the screen say what is wanted, and how closely."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from gbscript.vision.ocr.words import TextBox, join


class Fit(IntEnum):
    LOOSE = 1
    PART_OF_A_WORD = 2
    WHOLE_WORDS = 3


class Hit(NamedTuple):
    fit: Fit
    words: TextBox


def hits(line: Sequence[TextBox], wanted: str | re.Pattern[str]) -> list[Hit]:
    if isinstance(wanted, str):
        body = r"\s*".join(map(re.escape, wanted.split()))
        wanted = re.compile(rf"(?<!\d(?=\d)){body}(?!(?<=\d)\d)", re.IGNORECASE)
    text = " ".join(word.text for word in line)
    found = []
    for match in wanted.finditer(text):
        if match[0].strip():
            first, last = text.count(" ", 0, match.start()), text.count(" ", 0, match.end() - 1)
            words = join(line[first : last + 1])
            found.append(Hit(Fit.WHOLE_WORDS if words.text == match[0] else Fit.PART_OF_A_WORD, words))
    return found

"""Random text to learn from: dictionary words, numbers, marks, and strings that no dictionary could help to guess."""

from __future__ import annotations

import random
import string

NUMBER_FORMS = (
    *("#", "#", "#", "##", "##", "###", "###", "####", "#####", "######", "00#", "000##", "#00", "#0", "0", "0000"),
    *(
        "00000000",
        "00000###",
        "#.#",
        "#.##",
        "#,###",
        "#:##",
        "##:##",
        "0#:##:##",
        "#/##",
        "##/###",
        "#-#",
        "#.#.#",
        "###x###",
    ),
    *("-#", "-##", "+##", "$##", "##%", "x#", "v#.#", "#s", "##k", "#P", "F#", "(#)", "#st", "#th"),
)
"""Each # stands for a random digit."""

WORD_FORMS = (
    *("@:", "@:", "@:", "@.", "@.", "@,", "@,", "@!", "@!", "@?", "@...", "@'s", "@’s", "@;", "@-", "@_", "@/"),
    *("(@)", "[@]", "<@>", '"@"', "'@'", "“@”", "@ -", "@ =", "@ &", "> @", "* @"),
)
"""Each @ stands for a word."""

SHORT_WORD_WEIGHTS = {1: 60, 2: 40, 3: 10, 4: 4, 5: 2}
"""Short words are few in a dictionary and many on a screen."""


class Phrases:
    def __init__(self, words: list[str], alphabet: str, chance: random.Random) -> None:
        self._words = [word for word in words for _ in range(SHORT_WORD_WEIGHTS.get(len(word), 1))]
        self._alphabet, self._chance = alphabet, chance

    def next(self) -> str:
        case = self._chance.choices((str.upper, string.capwords, str.capitalize, str), (2, 2, 2, 1))[0]
        count = self._chance.choices((1, 2, 3, 4, 7), (32, 36, 22, 8, 2))[0]
        return case(" ".join(self._token() for _ in range(count)))

    def _token(self) -> str:
        chance = self._chance
        word = chance.choice(self._words)
        kind = chance.choices(("word", "marked", "number", "letters", "anything"), (52, 13, 21, 10, 4))[0]
        if kind == "marked":
            return chance.choice(WORD_FORMS).replace("@", word)
        if kind == "number":
            number = "".join(chance.choice(string.digits) if c == "#" else c for c in chance.choice(NUMBER_FORMS))
            return chance.choice((word, f"{word}:", f"{word}-", "#")) + number if chance.random() < 0.08 else number
        if kind == "letters":
            return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(1, 6)))
        if kind == "anything":
            return "".join(chance.choices(self._alphabet, k=chance.randint(1, 4)))
        return word

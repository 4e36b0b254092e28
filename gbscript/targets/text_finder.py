"""The finder of text in the window."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from gbscript.geometry import WindowImage
from gbscript.step_api.context import Context
from gbscript.targets.screen_finder import MOST_FINDS, ScreenFinder
from gbscript.targets.wait import Find, Sighting, groups_of

if TYPE_CHECKING:
    from gbscript.vision.ocr import Reader, Search

_NEARLY_READ = 0.75
"""A line that shares this much with the wanted text may be a misreading of it."""


def why_unread(text: str) -> str | None:
    """Returns what the mark for something unread means, if the text holds one."""
    from gbscript.vision.ocr import UNREADABLE

    if UNREADABLE not in text:
        return None
    return (
        f"{UNREADABLE} stands for a number or a character that was left unread, since its shapes fit no reading well "
        "enough; `glyphs` reads a game's own font, if its folder has every character"
    )


class TextFinder(ScreenFinder):
    """Finds a text or a pattern. `open_reader` opens a reader like `reader`, for another thread."""

    game_time_between_looks = 0.1

    def __init__(
        self, ctx: Context, text: str | re.Pattern[str], whole: bool, reader: Reader, open_reader: Callable[[], Reader]
    ) -> None:
        super().__init__(ctx)
        self.reader, self.open_reader = reader, open_reader
        self._text, self._whole, self._hide = text, whole, ctx.hide
        spelling = text if isinstance(text, str) else text.pattern
        self._secret = ctx.hide(spelling) != spelling
        self.wanted = f"the text '{text}'" if isinstance(text, str) else f"text matching /{spelling}/"
        self.wanted = "a secret text" if self._secret else self.wanted
        self._last: Sighting | None = None

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        # With no time left, a hasty reading of a new frame would only replace a good reading as the evidence.
        if self._last is None or self.holds(self._last) or keep_going():
            self._last = super().look(view, keep_going, every)
        return self._last

    def search(self, part: WindowImage, keep_going: Callable[[], bool], every: bool) -> Sighting:
        if every:
            searches = self.reader.find_all(part.pixels, self._text, whole=self._whole)
            return Sighting([self._find(search, part) for search in searches[:MOST_FINDS]])
        answers = [True]

        def may_go_on() -> bool:
            answers.append(keep_going())
            return answers[-1]

        search = self.reader.find(part.pixels, self._text, may_go_on, whole=self._whole)
        if search.found:
            return Sighting([self._find(search, part)])
        missed = Sighting(doubt=None if all(answers) else "the time was up before all the text had been read")
        if self._secret:  # a near miss would give the secret away
            return missed
        near = [(line.box.moved(*part.offset), self._hide(line.text, misread=True)) for line in search.nearest]
        lines = ", ".join(f"'{text}'" for _, text in near)
        return replace(missed, near=near, saw=f"the nearest text is {lines}" if lines else "no text was read")

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        saw, hint = super().explain(sighting)
        if sighting.near and (reason := why_unread(sighting.near[0][1])):
            hint = reason
        elif isinstance(self._text, str):
            text, lines = self._text.lower(), [line.lower() for _, line in sighting.near]
            if self._whole and any(text in line for line in lines):
                hint = "only whole words and numbers count; `whole: false` also finds a part of a word"
            elif difflib.get_close_matches(text, lines, cutoff=_NEARLY_READ):
                hint = "if the text does show, ask for it as it was read, or try `engine: neural` or `glyphs`"
        return saw, hint

    def _find(self, search: Search, part: WindowImage) -> Find:
        found = search.found
        assert found
        label = f"{found.text} (inside a word)" if search.inside_word else found.text
        fields = {"text": found.text, "confidence": found.confidence, "inside_word": search.inside_word}
        return Find.at(found.box.moved(*part.offset), label, **fields | groups_of(search.match))

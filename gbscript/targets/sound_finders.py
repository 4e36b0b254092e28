"""The finders of sounds: a known one, and anything audible."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gbscript.geometry import WindowImage
from gbscript.sound.search import AUDIBLE, Search, load_sound
from gbscript.sound.server import RATE
from gbscript.step_api.context import Context
from gbscript.targets.wait import Find, Finder, Sighting
from gbscript.timeline.events import milliseconds

_MOMENT = RATE // 10
"""Frames. A sound this recent is audible now, and a shorter gap is no silence."""
_LONGEST_LOOK_BACK = 60 * RATE


def _at_ms(ctx: Context, frame: int) -> float:
    return round(milliseconds(ctx.sound.instant_of(frame) - ctx.origin), 1)


class SoundFinder(Finder):
    """Finds the playings of a sound that began since the last input did, and that no step has accepted."""

    game_time_between_looks = 0.05

    def __init__(self, ctx: Context, path: Path) -> None:
        self._ctx, self._sound = ctx, load_sound(path)
        self.wanted, self.lag = f"the sound {path.name}", (self._sound.after + 2 * _MOMENT) / RATE
        self._since, self._made = ctx.sound.frame_at(ctx.controls.input_began), ctx.sound.length
        self._search: Search | None = None
        self._starts: list[int] = []

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        ctx, lasts = self._ctx, round(self._sound.seconds * RATE)
        first = self._made - lasts if self.gone else max(self._since, ctx.reactions.heard_to.get(self._sound, 0))
        search = self._search or ctx.reactions.sound_searches.get(self._sound)
        if search is None or not search.first <= first <= search.searched_to:
            search = ctx.reactions.sound_searches[self._sound] = Search(self._sound, ctx.sound.read, first)
        self._search = search
        # Once the program has ended, nothing more will come to complete its last sound.
        search.catch_up(ctx.sound.length + self._sound.after * bool(self.program and self.program.ended()), keep_going)
        first = search.searched_to - lasts if self.gone else first
        heard = [heard for heard in search.finds if heard.start >= first][: None if every else 1]
        self._starts = [playing.start for playing in heard]
        finds = [
            Find(
                {"at_ms": (at := _at_ms(ctx, start)), "volume": round(volume, 3), "score": round(score, 3)}, f"{at} ms"
            )
            for start, volume, score in heard
        ]
        unsure = self.gone and search.searched_to < self._made
        return Sighting(finds, "it may have just begun" if unsure else None)

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        if self.gone:
            return super().explain(sighting)
        if not len(_audible_frames(self._ctx, self._since)):
            return "there has been no sound since the last input", None
        return "there were other sounds", "a sound is not found at another pitch, or if its first 2 s are cut short"

    def accept(self, sighting: Sighting) -> dict[str, Any]:
        if self._starts:
            self._ctx.reactions.heard_to[self._sound] = self._starts[-1] + 1
        return super().accept(sighting)

    def forget(self) -> bool:
        return not self.gone


class AudibleFinder(Finder):
    """Finds sound in the last moment, or at any time since the finder was made."""

    wanted = "any sound"

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._first = ctx, ctx.sound.length - _MOMENT
        self._heard_from = ctx.controls.input_began + 2 * _MOMENT / RATE
        """Before this instant, a sound that the last input has set off may still be on its way."""
        self.lag = max(0.0, self._heard_from - ctx.clock.now())

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        ctx, length = self._ctx, self._ctx.sound.length
        audible = _audible_frames(ctx, self._first)
        if self.gone or not len(audible):
            self._first = max(self._first, length - _MOMENT)
        if not len(audible):
            unsure = self.gone and ctx.clock.now() < self._heard_from
            return Sighting(doubt="it may have just begun" if unsure else None, saw="there was silence")
        start = int(audible[0])
        while len(earlier := _audible_frames(ctx, start - _MOMENT, start)) and start > audible[0] - RATE:
            start = int(earlier[0])
        return Sighting([Find({"at_ms": _at_ms(ctx, start)}, f"{_at_ms(ctx, start)} ms")])

    def describe(self) -> str:
        return "silence" if self.gone else self.wanted

    def accept(self, sighting: Sighting) -> dict[str, Any]:
        self._first = self._ctx.sound.length
        return super().accept(sighting)


def _audible_frames(ctx: Context, first: int, end: int | None = None) -> np.typing.NDArray[np.intp]:
    end = ctx.sound.length if end is None else end
    first = max(first, end - _LONGEST_LOOK_BACK)
    return first + np.flatnonzero(np.abs(ctx.sound.read(first, end)).reshape(-1) > AUDIBLE * 2**15) // 2

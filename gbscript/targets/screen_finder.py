"""The base of the finders whose targets show in the window."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from gbscript.geometry import Box, WindowImage
from gbscript.step_api.context import Context
from gbscript.targets.polling import program_on_screen
from gbscript.targets.wait import Finder, Sighting, is_blank, part_of, with_changes

MOST_FINDS = 5000
"""The most matches that one look gives."""
_GROUND_SHARE = 0.5
"""A colour that fills this much of a picture is its ground."""


class ScreenFinder(Finder):
    """Searches a region of each view, unless the region's pixels are those that were searched last."""

    needs_view = True
    may_be_misread = True
    """Whether the target can show and yet not be found, so that its absence says little until it has been seen."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._searched: tuple[WindowImage, bool, Sighting] | None = None

    def in_window(self, region: Box | None) -> Finder:
        """Aims the finder at a region of the current window, and returns the finder."""
        self.region, self.program = region, program_on_screen(self._ctx)
        return self

    @abstractmethod
    def search(self, part: WindowImage, keep_going: Callable[[], bool], every: bool) -> Sighting:
        """Searches all of `part`, and places what it finds in the window."""

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        assert view
        part = part_of(view, self.region)
        before, all_of_them, sighting = self._searched or (None, every, None)
        part, changed = with_changes(part, before)
        if sighting is None or sighting.doubt or all_of_them != every or changed:
            sighting = self.search(part, keep_going, every)
        self._searched = part, every, sighting
        if sighting.finds:
            self._ctx.reactions.seen.add(self.wanted.casefold())
        return Sighting(sighting.finds, sighting.doubt or part.doubt, view, sighting.near, sighting.saw)

    def vetted(self, view: WindowImage | None) -> WindowImage | None:
        """Doubts a blank window, unless it is the ground on which things stood and its program still answers."""
        if not (view and self.gone) or view.doubt or not is_blank(view.pixels):
            return view
        drawn = self._ctx.reactions.last_drawn
        if drawn is not None and (drawn == view.pixels[0, 0]).all(axis=2).mean() < _GROUND_SHARE:
            return view._replace(doubt="the whole window has gone blank")
        if not self._ctx.desktop.answers():
            return view._replace(doubt="the window is blank, and its program is not reading its events")
        return view

    def accept(self, sighting: Sighting) -> dict[str, Any]:
        if self.gone and self.may_be_misread and self.wanted.casefold() not in self._ctx.reactions.seen:
            self._ctx.warn(f"{self.wanted} counts as gone, but was never seen: it may show in a form that is not found")
        for box in (find.box for find in sighting.finds if find.box):
            self._ctx.reactions.known_windows.update((w.id, w.pid) for w in self._ctx.desktop.attached_at(box.centre))
        return super().accept(sighting)

"""The base of the finders whose targets show in the window."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

from gbscript.geometry import Box, WindowImage
from gbscript.step_api.context import Context
from gbscript.targets.polling import program_on_screen
from gbscript.targets.wait import Finder, Sighting, part_of, with_changes

if TYPE_CHECKING:
    pass

MOST_FINDS = 5000
"""The most matches that one look gives."""


class ScreenFinder(Finder):
    """Searches a region of each view, unless the region's pixels are those that were searched last."""

    needs_view = True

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
        return Sighting(sighting.finds, sighting.doubt or part.doubt, view, sighting.near, sighting.saw)

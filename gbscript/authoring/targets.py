"""Naming a window: finding the one that a user means, and the step that finds it again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gbscript.errors import StepFailure
from gbscript.runtime.script_writer import step_line

if TYPE_CHECKING:
    from gbscript.x11.windows import Window


def window_titled(title: str, windows: Sequence[Window]) -> Window:
    """Returns the topmost window with exactly this title, or else the topmost whose title contains the text."""
    if found := [window for window in windows if title in window.title]:
        return max(found, key=lambda window: window.title == title)
    titles = ", ".join(f"'{window.title}'" for window in windows if window.title)
    raise StepFailure(f"no window is titled '{title}'", f"the windows are: {titles}" if titles else "there are none")


def window_step(window: Window, title: str | None = None) -> str:
    """Returns the step that waits for a window. `title` is the part of the window's title to wait for."""
    if title := title or window.title:
        return step_line("wait_for_window", title)
    return step_line("wait_for_window", {"class": window.classes[-1]}) if window.classes else "- wait_for_window"

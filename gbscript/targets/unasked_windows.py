"""Telling of windows that a script has overlooked, such as an error dialog beside the game."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gbscript.step_api.context import Context

if TYPE_CHECKING:
    from gbscript.processes.program import Program


def name_unasked_windows(ctx: Context, of: Program | None = None) -> None:
    """Warns once of each open window that no step chose or looked for, and keeps its picture.

    A program none of whose windows was chosen is left out: launching it was asking for them.
    """
    if not (ctx.programs.launched and (desktop := ctx.desktop).ever_chosen):
        return
    played = {ctx.programs.owner(pid) for pid in desktop.ever_chosen.values()}
    if desktop.private:  # a window of no program was opened on a program's behalf, as by a session bus
        played.add(None)
    else:
        played.discard(None)
    known = ctx.reactions.known_windows
    known.update(desktop.ever_chosen.items())
    for window in desktop.visible():
        owner = ctx.programs.owner(window.pid)
        if window.popup or (window.id, window.pid) in known or owner not in played or of not in (None, owner):
            continue
        known.add((window.id, window.pid))
        warning = f"{window.description} is open, and no step asked for it"
        if window.box.intersection(desktop.screen):
            path = Path("frames", f"unasked-window-{len(known)}.png")
            ctx.save_image(desktop.capture_other(window).pixels, path)
            warning += f"; see {path}"
        ctx.warn(warning)

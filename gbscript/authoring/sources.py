"""Where `inspect` gets its pictures: a file, a display, a command, or a script stopped at a line."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gbscript.authoring.targets import window_titled
from gbscript.checker.script import Block, Script, Statement, TimedRun
from gbscript.errors import InvalidInput, WindowGone
from gbscript.geometry import Image
from gbscript.language.diagnostics import shown_path
from gbscript.language.files import read_text
from gbscript.language.limits import SCRIPT_BYTES
from gbscript.runtime.options import Options
from gbscript.runtime.script_writer import step_line
from gbscript.runtime.session import Session
from gbscript.targets.wait import view_of_file
from gbscript.x11.capture import Frame
from gbscript.x11.connection import Address
from gbscript.x11.desktop import Desktop
from gbscript.x11.windows import Window

_FRAMES, _FRAME_GAP = 5, 0.08
"""Moving notes show lanes that one frame does not."""
_DRAWING_SECONDS = 5.0


@dataclass(frozen=True)
class SnapshotOptions:
    title: str | None = None
    """Of the window to look at; by default the current one, or else the screen."""
    delay: float = 0.0
    settling: float = 0.0
    """How long a moving picture gets to come to rest."""


@dataclass
class Snapshot:
    frames: list[Image]
    """Oldest first."""
    offset: tuple[int, int] = (0, 0)
    """Where their corner is in the window."""
    window: Window | None = None
    """The window that they show; None for a whole screen or a file."""
    windows: list[Window] = field(default_factory=list)


def snapshot_of_file(path: Path) -> Snapshot:
    return Snapshot([view_of_file(path, None)[0]])


def snapshot_of_display(display: str, look: SnapshotOptions) -> Snapshot:
    """Looks at a display. The focus and the order of the windows stay as they are."""
    with contextlib.closing(Desktop(Address(display), private=False)) as desktop:
        time.sleep(look.delay)
        return _take_snapshot(desktop, look, time.sleep)


def _take_snapshot(desktop: Desktop, look: SnapshotOptions, sleep: Callable[[float], None]) -> Snapshot:
    if look.title:
        desktop.current = window_titled(look.title, desktop.visible())
    may_draw = desktop.private and bool(desktop.visible())
    began = time.monotonic()
    frames: list[Frame] = []
    while len(frames) < _FRAMES or time.monotonic() - began < _patience(frames, look, may_draw):
        sleep(_FRAME_GAP if frames else 0)
        frame = desktop.capture()
        frames = [*(last for last in frames[1 - _FRAMES :] if last.box == frame.box), frame]
    windows, current = desktop.visible(), desktop.current
    shown = next((window for window in windows if current and window.id == current.id), current)
    return Snapshot([frame.pixels for frame in frames], frames[-1].offset, shown, windows)


def _patience(frames: Sequence[Frame], look: SnapshotOptions, may_draw: bool) -> float:
    """Returns how long a better picture is worth waiting for."""
    first, last = frames[0].pixels, frames[-1].pixels
    if may_draw and (first == first[0, 0]).all():
        return _DRAWING_SECONDS
    return 0 if (first == last).all() else look.settling


def snapshot_of_session(session: Session, look: SnapshotOptions) -> Snapshot:
    ctx = session.context
    ctx.sleep(look.delay)
    try:
        return _take_snapshot(ctx.desktop, look, ctx.sleep)
    except WindowGone:
        if not ctx.desktop.private:  # the rest of a user's own screen is not looked at unasked
            raise
        ctx.desktop.current = None
        return _take_snapshot(ctx.desktop, SnapshotOptions(), ctx.sleep)


def snapshot_of_command(command: Sequence[str], look: SnapshotOptions, out: Path, options: Options) -> Snapshot:
    """Starts a command in the working directory, and looks at its window."""
    with Session(out, **vars(options)) as session:
        session.execute(step_line("launch", {"command": command, "cwd": str(Path.cwd()), "log": "program.log"}))
        session.execute(step_line("wait_for_window", {"title": look.title} if look.title else {}))
        return snapshot_of_session(session, replace(look, title=None))


def _line_of(part: Statement | TimedRun) -> int:
    return (part.statements[0] if isinstance(part, TimedRun) else part).position.line


def _stops(block: Block) -> Iterator[tuple[int, int]]:
    """Gives each statement's line, with that of the step before which a run can stop for it."""
    for part in block.parts:
        if isinstance(part, TimedRun):
            if part.clock:
                yield _line_of(part.clock), _line_of(part.clock)
            yield from ((_line_of(inner), _line_of(part)) for timed in part.statements for inner in timed.walk())
        else:
            yield _line_of(part), _line_of(part)
            for inner_block in part.blocks:
                yield from _stops(inner_block)


def stop_line(script: Script, line: int) -> int | None:
    """Returns the line of the step that `line` is part of or, for a blank line or a comment, of the next step."""
    lines = read_text(script.path, SCRIPT_BYTES).split("\n")
    if line > len(lines):
        raise InvalidInput(f"{shown_path(script.path)} has no line {line}", "without --line, it runs to its end")
    stops = sorted(_stops(script.steps))
    earlier = [stop for start, stop in stops if start <= line]
    if script.final.statements and line >= _line_of(script.final.statements[0]) > max(stops, default=(0, 0))[0]:
        return None
    if earlier and lines[line - 1].partition("#")[0].strip() not in ("", "finally:"):
        return earlier[-1]
    return next((stop for start, stop in stops if start > line), None)

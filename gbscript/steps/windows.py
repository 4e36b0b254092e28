"""Choosing, resizing and closing windows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from gbscript.errors import InvalidInput, StepFailure
from gbscript.geometry import Image
from gbscript.step_api.arguments import Phrase, ProgramId, Regex
from gbscript.step_api.base import Waiting
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll, expected_program, program_named, program_on_screen

if TYPE_CHECKING:
    from gbscript.processes.program import Program
    from gbscript.x11.windows import Window

_EXIT_SECONDS = 2.0
"""How long a program whose last window has closed is watched for its exit."""
_REDRAW_SECONDS = 1.0
"""How long a resized window may keep its old picture. One whose content stays in its corner always does."""
_SHELL_SIGNAL_BASE = 128
"""A shell reports a child that a signal ended as this status plus the signal."""


class WaitForWindow(Waiting):
    """Waits for a window and makes it current: keys go to that window, and points and pictures are relative to it.

    Of several matches, a window of the latest program wins, then one whose whole title matches, then the topmost.
    Gives `title`, `id`, and `x`, `y`, `w` and `h` on the screen.
    """

    exclusive = (("title", "regex"),)

    title: Phrase | None = None
    """Text in the title."""
    regex: Regex | None = None
    """A pattern in the title."""
    class_: Phrase | None = Field(None, alias="class")
    """Text in the WM_CLASS, in any letter case."""
    of: ProgramId | None = None
    """The program that owns the window; by default any."""
    id: Annotated[int, Field(ge=1)] | None = None
    """The `id` that `look: {window: ...}` or this step gave, which tells windows of one title apart."""

    def _matches(self, window: Window) -> bool:
        return (
            self.id in (None, window.id)
            and (self.title or "") in window.title
            and (self.regex is None or bool(self.regex.search(window.title)))
            and (self.class_ is None or any(self.class_.lower() in name.lower() for name in window.classes))
        )

    def run(self, ctx: Context) -> dict[str, Any]:
        program = program_named(ctx, self.of) if self.of else expected_program(ctx)
        wait = Poll(ctx, self.timeout, program, every=0.005)
        saw = None

        def is_ours(window: Window) -> bool:
            return program is not None and ctx.programs.owner(window.pid) is program

        for _ in wait:
            windows = ctx.desktop.visible()
            if found := [w for w in windows if self._matches(w) and (not self.of or is_ours(w))]:
                window = max(found, key=lambda w: (is_ours(w), w.title == self.title, bool(w.title)))
                if ctx.desktop.choose(window, self._matches):
                    return window.fields()
                saw = f"the window '{window.title}' is there but does not take the focus"
            else:
                titles = ", ".join(f"'{w.title}'" + (f" ({w.classes[-1]})" if w.classes else "") for w in windows)
                saw = f"the windows are: {titles}" if windows else "there are no windows"
        raise wait.failure(self._wanted(program.name if program and self.of else None), saw)

    def _wanted(self, program: str | None) -> str:
        parts = {
            "titled": self.title and f"'{self.title}'",
            "with a title matching": self.regex and f"/{self.regex.pattern}/",
            "of class": self.class_ and f"'{self.class_}'",
            "with the id": self.id,
            "of": program,
        }
        return " ".join(["a window", *(f"{words} {value}" for words, value in parts.items() if value)])


def _current_window(ctx: Context) -> Window:
    ctx.desktop.area()
    if ctx.desktop.current is None:
        raise InvalidInput("there is no current window", "choose one with wait_for_window first")
    return ctx.desktop.current


class ResizeWindow(Waiting):
    """Gives the current window's content a new size, and waits until the program has drawn itself at that size.

    A window that would reach past the screen's edge is moved back onto the screen.
    """

    size: Annotated[list[Annotated[int, Field(ge=2)]], Field(min_length=2, max_length=2)]
    """`[width, height]` in pixels."""

    def run(self, ctx: Context) -> None:
        window, desktop, (width, height) = _current_window(ctx), ctx.desktop, self.size
        screen, (least, most) = desktop.screen, desktop.windows.size_limits(window.id)
        if width > screen.w or height > screen.h:
            hint = "ask for a larger screen with display.size"
            raise StepFailure(f"a {width}x{height} window does not fit the {screen.w}x{screen.h} screen", hint)
        if not all(low <= side <= high for low, side, high in zip(least, self.size, most, strict=True)):
            bound, (w, h) = ("smaller", least) if width < least[0] or height < least[1] else ("larger", most)
            raise StepFailure(f"the program does not let {window.description} become {bound} than {w}x{h}")
        before = desktop.capture().pixels
        desktop.windows.resize(window, width, height)
        wait = Poll(ctx, self.timeout, program_on_screen(ctx), every=0.005)
        for _ in wait:
            if desktop.area()[2:] == (width, height):
                desktop.catch_up()  # the program may choose another size in return
                if desktop.area()[2:] == (width, height):
                    _await_redraw(ctx, before)
                    return
        got = desktop.area()
        raise wait.failure(f"{window.description} to become {width}x{height}", f"its size is {got.w}x{got.h}")


def _await_redraw(ctx: Context, before: Image) -> None:
    """Waits briefly for the old picture to go, since a step that read it would click where nothing is any more."""
    for frame in Poll(ctx, _REDRAW_SECONDS, program_on_screen(ctx)).frames():
        height, width = map(min, before.shape[:2], frame.pixels.shape[:2])
        if frame.pixels.shape == before.shape or (frame.pixels[:height, :width] != before[:height, :width]).any():
            ctx.desktop.catch_up()
            return


class CloseWindow(Waiting):
    """Asks the current window to close, as its close button does, and waits until it has closed or opens a dialog.

    The program may then exit with any status, but a crash fails the step. Gives `closed`, which is false if the
    window is still open.
    """

    wait: bool = True
    """False only asks, for a program that answers inside its own window."""

    def run(self, ctx: Context) -> dict[str, bool]:
        window = _current_window(ctx)
        program = ctx.programs.owner(window.pid)
        if program is None or program.code is not None:
            return self._close(ctx, window, None)
        program.exit_accepted = program.closing = True
        try:
            return self._close(ctx, window, program)
        finally:
            program.exit_accepted, program.closing = program.code is not None, program.code is not None or not self.wait

    def _close(self, ctx: Context, window: Window, program: Program | None) -> dict[str, bool]:
        desktop = ctx.desktop
        known = {other.id for other in desktop.visible()}
        asked = desktop.windows.ask_to_close(window.id)
        if program and not asked:
            program.stopped = True  # it may well complain of the lost display
        if not self.wait:
            return {"closed": False}
        wait = Poll(ctx, self.timeout, None, every=0.005)
        for _ in wait:
            own = [other for other in desktop.visible() if other.same_program(window)]
            if all(other.id != window.id for other in own):
                if program and not own:
                    _judge_exit(ctx, program, asked)
                return {"closed": True}
            if dialog := next((other for other in own if other.id not in known and not other.popup), None):
                ctx.note(f"{window.description} is still open, and {dialog.description} has opened")
                return {"closed": False}
        hint = "if the program asks a question inside its window, give `wait: false` and answer the question"
        raise wait.failure(f"{window.description} to close", hint=hint)


def _judge_exit(ctx: Context, program: Program, asked: bool) -> None:
    """Accepts the exit that follows the closing of a program's last window, unless the exit is a crash."""
    if not any(program.code is not None for _ in Poll(ctx, _EXIT_SECONDS, None, every=0.005)):
        return
    ctx.sleep(0)  # raises if the end is a crash
    code = program.code or 0
    if not asked:
        ctx.note("the window takes no request to close, so its program was disconnected from the display")
    elif not 0 <= code <= _SHELL_SIGNAL_BASE:
        raise StepFailure(f"{program.exit_description()} while closing\n{program.output_tail()}")
    elif code:
        ctx.warn(f"{program.exit_description()} when its window was closed")

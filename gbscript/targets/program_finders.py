"""The finders of targets that need no pixels: windows, lines of output and the ends of programs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gbscript.geometry import WindowImage
from gbscript.step_api.context import Context
from gbscript.targets.log_search import LogSearch
from gbscript.targets.polling import expected_program, program_named
from gbscript.targets.wait import Find, Finder, Sighting


class WindowFinder(Finder):
    """Finds the windows with a text in their title, the topmost first."""

    def __init__(self, ctx: Context, title: str, of: int | None, gone: bool) -> None:
        self._ctx, self._title = ctx, title
        self._owner = None if of is None else program_named(ctx, of)
        # A window outlives its program by a moment, so a wait for it to go does not end with the program.
        self.program = None if gone else self._owner or expected_program(ctx)
        self.wanted = f"a window titled '{title}'"

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        windows = self._ctx.desktop.visible()
        found = [
            w for w in windows if self._title in w.title and self._owner in (None, self._ctx.programs.owner(w.pid))
        ]
        self._ctx.reactions.known_windows.update((window.id, window.pid) for window in found)
        finds = [Find(window.fields(), window.title) for window in found]
        titles = ", ".join(f"'{window.title}'" for window in windows)
        return Sighting(finds, saw=f"the windows are: {titles}" if windows else "there are no windows")


class LogFinder(Finder):
    """Finds the lines of a program's output that hold a text."""

    def __init__(self, ctx: Context, text: str, of: int | None) -> None:
        self._ctx, self._text, self._of = ctx, text, of
        self._search: LogSearch | None = None
        self._forgotten = 0
        self.wanted = f"'{text}' in the output"
        if ctx.programs.latest:
            self.program = program_named(ctx, of)

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        if self._ctx.programs.latest is None:
            return Sighting(doubt=_NO_PROGRAM, saw=_NO_PROGRAM)
        if self._search is None or self._search.program is not program_named(self._ctx, self._of):
            # Only `assert_log` moves the place from which `assert_log: {new: true}` searches.
            self._search, self._forgotten = LogSearch(self._ctx, self._of, None, new=False, moves_mark=False), 0
        matches = self._search.look(self._text, final=self.gone)[self._forgotten :]
        return Sighting([Find(match, match["line"]) for match in (matches if every else matches[:1])])

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        if sighting.finds:
            return f"line {sighting.finds[0].fields['number']} has it:\n{sighting.finds[0].label}", None
        return self._search.what_it_holds() if self._search else (sighting.saw, None)

    def forget(self) -> bool:
        self._forgotten += not self.gone
        return not self.gone


class ExitFinder(Finder):
    """Finds that a program has ended. An end that its `codes` do not accept is a crash all the same."""

    def __init__(self, ctx: Context, of: int | None) -> None:
        self._ctx = ctx
        self._awaited = program_named(ctx, of)
        self._forgotten = False
        self.wanted = f"{self._awaited.name} to exit"

    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        if (code := self._awaited.code) is None or self._forgotten:
            return Sighting(saw="it is still running")
        return Sighting([Find({"code": code}, self._awaited.exit_description())])

    def describe(self) -> str:
        return f"{self._awaited.name} to be running" if self.gone else self.wanted

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        return sighting.finds[0].label if sighting.finds else sighting.saw, None

    def accept(self, sighting: Sighting) -> dict[str, Any]:
        if not self.gone:
            self._ctx.sleep(0)  # raises if the end is a crash
            self._awaited.exit_accepted = True
        return super().accept(sighting)

    def forget(self) -> bool:
        self._forgotten = not self.gone
        return self._forgotten


_NO_PROGRAM = "no program has been launched yet"

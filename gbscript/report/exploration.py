"""An exploration's index.html, and its findings as the cases of a JUnit file."""

from __future__ import annotations

import collections
from pathlib import Path
from typing import NamedTuple

from gbscript.language.diagnostics import Diagnostic
from gbscript.report.cases import Case, Verdict
from gbscript.report.frames import animation_urls
from gbscript.report.index import refuse_foreign_index
from gbscript.report.markup import write_page
from gbscript.results.explore_record import Exploration, MappedScreen
from gbscript.results.folder import INDEX

_MOST_SHOWN, _MOST_DEAD_ENDS = 60, 12
_COLUMN, _ROW = 250, 124
"""Pixels from one screen of the map to the next."""


class Placed(NamedTuple):
    screen: MappedScreen
    x: int
    y: int
    like_it: int
    """How many screens that are not shown look much the same."""


class Arrow(NamedTuple):
    start: Placed
    end: Placed
    move: str
    first: bool
    """It is the way by which the map reaches its end."""


def write_exploration_page(folder: Path, record: Exploration) -> Path:
    refuse_foreign_index(folder)
    placed, arrows = _lay_out(record.map)
    dead_ends = [screen for screen in record.map if screen.dead_end]
    names = {"placed": placed, "arrows": arrows, "dead_ends": dead_ends, "most_dead_ends": _MOST_DEAD_ENDS}
    films = [found.replay for found in (*record.findings, record.route) if found and found.replay]
    replays = {name: animation_urls(folder / name) for name in films}
    return write_page(folder / INDEX, "exploration.html.j2", record=record, replays=replays, **names)


def _lay_out(screens: list[MappedScreen]) -> tuple[list[Placed], list[Arrow]]:
    """Places screens as a tree, by their moves from the start. Of many screens, the first of a scene stands for all."""
    firsts: dict[int, MappedScreen] = {}
    for screen in screens:
        firsts.setdefault(screen.scene if len(screens) > _MOST_SHOWN else screen.number, screen)
    shown = {s.number: firsts[s.scene if len(screens) > _MOST_SHOWN else s.number] for s in screens}
    sizes = collections.Counter(first.number for first in shown.values())
    links: dict[int, dict[int, str]] = collections.defaultdict(dict)
    for screen in screens:
        for end, move in screen.leads_to.items():
            if end in shown and shown[end] is not shown[screen.number]:
                links[shown[screen.number].number].setdefault(shown[end].number, move)
    parents: dict[int, int | None] = {screen.number: None for screen in screens[:1]}
    for number in (queue := list(parents)):
        for end in links[number]:
            if end not in parents and len(parents) < _MOST_SHOWN:
                parents[end] = number
                queue.append(end)
    placed: dict[int, Placed] = {}

    def place(number: int, column: int, row: int) -> int:
        """Places a screen and those after it, and returns the first row that is free."""
        placed[number], free = Placed(shown[number], column * _COLUMN, row * _ROW, sizes[number] - 1), row
        for child in (child for child, parent in parents.items() if parent == number):
            free = place(child, column + 1, free)
        return max(free, row + 1)

    for screen in screens[:1]:
        place(screen.number, 0, 0)
    pairs = ((start, end, move) for start in placed for end, move in links[start].items() if end in placed)
    return list(placed.values()), [Arrow(placed[a], placed[b], move, parents[b] == a) for a, b, move in pairs]


def cases_of(folder: Path, record: Exploration, script: Path) -> list[Case]:
    """Returns a failed case for each finding, and one case for the exploration itself."""

    def failed(message: str, output: str = "") -> Verdict:
        return Verdict("failed", 1, 0, (Diagnostic(message),), output)

    warnings = "\n".join(f"warning: {text}" for text in record.warnings)
    if record.status != "finished":
        whole = Verdict("interrupted")
    elif record.has_goal and not record.reached_goal:
        whole = failed("the goal was not reached", warnings)
    else:
        whole = Verdict("passed", 0, record.seconds * 1000, (), warnings)
    return [Case(record.name, script, folder, verdict=whole)] + [
        Case(f"{record.name}: {found.signature}", folder / found.script, folder, verdict=failed(found.message, steps))
        for found in record.findings
        for steps in ["\n".join(found.steps)]
    ]

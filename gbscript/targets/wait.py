"""What all kinds of target share: the view that is judged, the result of judging it, and the one wait for targets."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gbscript.errors import InvalidInput, StepFailure, WindowGone
from gbscript.geometry import Box, Image, Marks, Paths, WindowImage
from gbscript.language.durations import show_duration
from gbscript.language.values import number_or_text
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll

if TYPE_CHECKING:
    from gbscript.processes.program import Program

_FIRST_DRAW_SECONDS = 0.5
"""A step that looks only once waits this long for a new window to draw something."""
_BLANK_SECONDS = 2.0
"""A new window that stays blank for this long is taken to show just that, so that a target can be gone from it."""
_SAMPLE_STEP_PX = 16


class RegionOutside(StepFailure):
    """A target's region has no pixel in the window."""


@dataclass
class Find:
    """One match of a target."""

    fields: dict[str, Any]
    """What a script is given."""
    label: str
    box: Box | None = None
    """Its place in the window, if it has one."""

    @classmethod
    def at(cls, box: Box, label: str, **fields: Any) -> Find:
        """Returns a find whose fields have its centre, which is also a point, and its box, which is also a region."""
        return cls({"x": box.centre[0], "y": box.centre[1], "box": list(box)} | fields, label, box)


@dataclass
class Sighting:
    """The result of looking for a target once."""

    finds: list[Find] = field(default_factory=list)
    """The best first."""
    doubt: str | None = None
    """Why finding nothing does not show that the target is absent."""
    view: WindowImage | None = None
    near: Marks = ()
    """The nearest misses, in the window."""
    saw: str | None = None
    """What was there instead, in words."""


class Finder(ABC):
    """Looks for one target, again and again."""

    wanted: str
    """The target in words, such as "the text 'Start'"."""
    region: Box | None = None
    gone = False
    needs_view = False
    game_time_between_looks = 0.0
    """Seconds. On the virtual clock a look costs the game nothing, so a dear look would be made at every frame."""
    lag = 0.0
    """Seconds for which a look has to wait, to know of all that has happened by now. A sound takes time to be heard."""
    program: Program | None = None
    """The program after whose end there is no use in waiting."""

    @abstractmethod
    def look(
        self, view: WindowImage | None, keep_going: Callable[[], bool] = lambda: True, every: bool = False
    ) -> Sighting:
        """Returns the best match or, with `every`, all of them. A long search asks `keep_going` between its parts."""

    def vetted(self, view: WindowImage | None) -> WindowImage | None:
        """Returns a view of the live window with any doubt that this target casts on it. It may talk to the display."""
        return view

    def holds(self, sighting: Sighting) -> bool:
        return not (sighting.finds or sighting.doubt) if self.gone else bool(sighting.finds)

    def describe(self) -> str:
        return f"{self.wanted} to be gone" if self.gone else self.wanted

    def explain(self, sighting: Sighting) -> tuple[str | None, str | None]:
        """Returns what was seen in place of the target, and a hint."""
        if self.gone:
            return "it is still there" if sighting.finds else sighting.doubt, None
        return sighting.saw, None

    def accept(self, sighting: Sighting) -> dict[str, Any]:
        """Returns the fields for the script, once a step has settled on a sighting in which the target holds."""
        return {} if self.gone else sighting.finds[0].fields

    def forget(self) -> bool:
        """Puts what has been found so far in the past, and returns whether the target is an event that allows that."""
        return False

    def marks(self, sighting: Sighting) -> Marks:
        found = [(find.box, find.label) for find in sighting.finds if find.box]
        return [*([(self.region, "region")] if self.region else []), *(found or (() if self.gone else sighting.near))]


def is_blank(pixels: Image) -> bool:
    """Returns whether a picture has one colour. A sample rules most pictures out, at a fraction of the cost."""
    from gbscript.vision.comparison import is_flat

    return is_flat(pixels[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX]) and is_flat(pixels)


def capture_view(ctx: Context) -> WindowImage:
    """Returns the current window with its pop-ups, as it is now."""
    desktop, reactions = ctx.desktop, ctx.reactions
    frame = desktop.capture(popups=True)
    doubt, window = frame.covered, desktop.current
    if not is_blank(frame.pixels):
        reactions.drawn_window, reactions.last_drawn = (window.id, window.pid) if window else None, frame.pixels
    elif window is None:
        doubt = "no window shows"
    elif reactions.drawn_window != (window.id, window.pid):
        reactions.last_drawn = None
        if ctx.clock.now() < desktop.chosen_at + _BLANK_SECONDS:
            doubt = "the window has drawn nothing yet"
    return WindowImage(frame.pixels, frame.offset, ctx.clock.now(), doubt, bool(frame.covered))


def current_view(ctx: Context) -> WindowImage:
    """Returns the view for a step that looks once: a frame loop's own, or a capture once a new window has drawn."""
    if ctx.reactions.turn_view:
        return ctx.reactions.turn_view
    await_first_draw(ctx)
    return capture_view(ctx)


def await_first_draw(ctx: Context) -> None:
    """Waits briefly for a window that has only just opened to draw something."""
    desktop = ctx.desktop
    while (window := desktop.current) and ctx.reactions.drawn_window != (window.id, window.pid):
        if ctx.clock.now() >= desktop.chosen_at + _FIRST_DRAW_SECONDS or not capture_view(ctx).doubt:
            return
        ctx.sleep(0.005)


def view_of_file(path: Path, region: Box | None = None) -> WindowImage:
    from gbscript.vision.files import read_rgb

    view = WindowImage(read_rgb(path))
    if (part := view.part(region)) is None:
        raise InvalidInput(f"the region {list(region or ())} lies outside the {view.box.w}x{view.box.h} picture")
    return part


def part_of(view: WindowImage, region: Box | None) -> WindowImage:
    """Returns the part of the window's view that lies in a region, and fails if there is none."""
    if (part := view.part(region)) is None:
        raise RegionOutside(f"the region {list(region or ())} lies outside {describe_view(view)}")
    if part.covered:
        from gbscript.vision.colours import colour_mask
        from gbscript.x11.view import BLANK

        if not colour_mask(part.pixels, BLANK, 0).any():
            return part._replace(covered=False, doubt=None)
    return part


def uncovered_part(view: WindowImage, region: Box | None) -> WindowImage:
    """Returns the part of the window's view that lies in a region, and fails if another program may hide some of it."""
    if (part := part_of(view, region)).covered:
        raise StepFailure(f"cannot read the window: {part.doubt}")
    return part


def with_changes(view: WindowImage, before: WindowImage | None) -> tuple[WindowImage, bool]:
    """Returns the view with its `changes` since an earlier one, and whether there are any."""
    from gbscript.vision.comparison import changed_rows

    if before is None or before.box != view.box:
        return view._replace(changes=None), True
    if view.changes is None or view.changes[0] is not before.pixels:
        view = view._replace(changes=(before.pixels, changed_rows(before.pixels, view.pixels)))
    return view, view.changes is None or bool(view.changes[1].any())


def describe_view(view: WindowImage) -> str:
    size = f"{view.box.w}x{view.box.h}"
    return f"the {size} part of the window that is on the screen" if max(view.offset) > 0 else f"the {size} window"


def show_view(ctx: Context, view: WindowImage, marks: Marks, save: Path | None = None, paths: Paths = ()) -> None:
    """Keeps a view as evidence, with marks and paths that are placed in the window."""
    left, top = view.offset
    if left or top:
        marks = [(box.moved(-left, -top), label) for box, label in marks]
        paths = [(label, [(x - left, y - top) for x, y in points]) for label, points in paths]
    ctx.show(view.pixels, marks, save, paths=paths)


def await_target(
    ctx: Context, finder: Finder, timeout: float, save: Path | None = None, file: WindowImage | None = None
) -> dict[str, Any]:
    """Waits until a target holds, and returns its fields. With `file`, that picture is judged once instead."""
    return await_any(ctx, {"": finder}, timeout, save=save, file=file)[1]


def await_any(
    ctx: Context,
    finders: Mapping[str, Finder],
    timeout: float,
    stable: float = 0.0,
    save: Path | None = None,
    file: WindowImage | None = None,
) -> tuple[str, dict[str, Any]]:
    """Waits until one of the targets has held for `stable` seconds, and returns its name and its fields."""
    sightings: dict[str, Sighting] = {}
    since: dict[str, float] = {}
    needs_view = any(finder.needs_view for finder in finders.values())
    interruptions, closed = ctx.reactions.interruptions, None
    # The wait ends early only if the end of one program leaves all the targets without hope.
    program, *others = {finder.program for finder in finders.values()}
    pause = 0 if ctx.clock.runs_while_we_work else max(finder.game_time_between_looks for finder in finders.values())
    wait = Poll(ctx, 0 if file else timeout, None if others else program, least_pause=pause)
    for _ in wait:
        if interruptions != ctx.reactions.interruptions:
            interruptions, since = ctx.reactions.interruptions, {}
        try:
            view, closed = file or (capture_view(ctx) if needs_view else None), None
        except WindowGone as gone:
            view, closed = None, gone.message
        for name, finder in finders.items():
            if finder.needs_view and view is None:  # what a closed window shows is neither there nor gone
                since.pop(name, None)
                continue
            sighting = sightings[name] = finder.look(view if file else finder.vetted(view), wait.keep_going)
            seen = sighting.view.time if sighting.view else ctx.clock.now()
            if not finder.holds(sighting):
                since.pop(name, None)
            elif seen - since.setdefault(name, seen) >= stable:
                if finder.gone and ctx.reactions.run_watches(at_once=True):
                    break  # the interruption may only have hidden the target
                fields = finder.accept(sighting)
                if shown := sighting.view or view:
                    show_view(ctx, shown, _named(name, finder.marks(sighting)), save)
                return name, fields
    raise _failure(ctx, wait, finders, sightings, stable, closed)


def _named(name: str, marks: Marks) -> Marks:
    return [(box, f"{name}: {label}" if name and label != "region" else label) for box, label in marks]


def _failure(
    ctx: Context,
    wait: Poll,
    finders: Mapping[str, Finder],
    sightings: Mapping[str, Sighting],
    stable: float,
    closed: str | None,
) -> StepFailure:
    """Keeps the last frame that was judged, and returns the failure that says what each target's finder saw."""
    lines, hints = [closed], []
    marks: list[tuple[Box, str]] = []
    for name, sighting in sightings.items():
        finder = finders[name]
        saw, hint = ("it did not stay so", None) if finder.holds(sighting) else finder.explain(sighting)
        if not (closed and finder.gone and finder.needs_view):
            lines.append(f"{name}: {saw}" if name and saw else saw)
        hints.append(hint)
        marks += _named(name, finder.marks(sighting))
    if views := [sighting.view for sighting in sightings.values() if sighting.view]:
        show_view(ctx, max(views, key=lambda view: view.time), marks)
    wanted = " or ".join(finder.describe() for finder in finders.values())
    wanted += f", for {show_duration(stable)} on end" if stable else ""
    return wait.failure(wanted, "\n".join(filter(None, lines)), next(filter(None, hints), None))


def groups_of(match: re.Match[str] | None) -> dict[str, Any]:
    """Returns a regex's groups with numbers typed: each named one as a field, and all of them as `groups`."""
    if match is None:
        return {}
    named = {name: text and number_or_text(text) for name, text in match.groupdict().items()}
    return {"groups": [text and number_or_text(text) for text in match.groups()]} | named

"""Targets: the arguments that say what to look for, which are the same wherever they stand."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field, model_validator

from gbscript.errors import InvalidInput
from gbscript.language.values import brief
from gbscript.step_api.arguments import AnySound, Colour, InputPath, Kind, Phrase, ProgramId, Regex, Region
from gbscript.step_api.base import Arguments, Step
from gbscript.step_api.context import Context
from gbscript.targets.change_finder import ChangeFinder
from gbscript.targets.picture_finders import ColourFinder, PictureFinder
from gbscript.targets.polling import program_on_screen
from gbscript.targets.program_finders import ExitFinder, LogFinder, WindowFinder
from gbscript.targets.screen_finder import ScreenFinder
from gbscript.targets.text_options import TextOptions, prepare_reader
from gbscript.targets.wait import Finder

VISIBLE_KINDS = ("text", "regex", "image", "color")
KINDS = (*VISIBLE_KINDS, "changed", "window", "log", "exit", "sound")
_SCALES = 0.1, 10
_OPTION_OF = {
    "region": (*VISIBLE_KINDS, "changed"),
    "min_area": ("color", "changed"),
    **dict.fromkeys(("whole", "engine", "glyphs"), ("text", "regex")),
    "scale": ("image",),
    **dict.fromkeys(("tolerance", "max_area"), ("color",)),
    "of": ("window", "log", "exit"),
}
"""The kinds of target that each option applies to. With another kind it would be ignored, so it is refused."""


def _scales(value: Any, _: object) -> tuple[float, float]:
    try:
        least, most = (float(n) for n in (value if isinstance(value, list) else [value, value]) if n is not True)
    except (TypeError, ValueError):
        raise InvalidInput(
            f"{brief(value)} is not a scale", "write a number, as in 1.5, or a range: [0.5, 2]"
        ) from None
    if not _SCALES[0] <= least <= most <= _SCALES[1]:
        raise InvalidInput(f"a scale lies from {_SCALES[0]} to {_SCALES[1]}, and a range has the smaller one first")
    return least, most


_NUMBER_OR_TWO = {"anyOf": [{"type": "number"}, {"type": "array", "items": {"type": "number"}, "maxItems": 2}]}
Scale = Annotated[tuple[float, float], Kind("scale", _scales, _NUMBER_OR_TWO)]
Share = Annotated[float, Field(ge=0, le=1)]
Tolerance = Annotated[int, Field(ge=0, le=255)]


class _VisibleKinds(Arguments):
    text: Phrase | None = None
    """Text that shows. Letter case and some usual misreadings are forgiven; digits never are."""
    regex: Regex | None = None
    """A pattern in the text that shows."""
    image: InputPath | None = None
    """A picture that shows, in its colours. Its transparent pixels match anything."""
    color: Colour | None = None
    """The colour of a connected patch that shows: `"#ff8800"` or `[255, 136, 0]`."""
    region: Region | None = None
    """Where to look; by default the whole window."""
    threshold: Share = 0.9
    """The least score that counts for a picture, where 1 is a perfect match."""
    scale: Scale | None = None
    """The size of a picture as a multiple of its file's, as in `1.5`, or a range of sizes, as in `[0.5, 2]`."""
    tolerance: Tolerance = 8
    """By how much the red, green and blue of a colour may each differ."""
    min_area: Annotated[int, Field(ge=1)] = 1
    """The fewest pixels in a patch of colour, or in a change."""
    max_area: Annotated[int, Field(ge=1)] | None = None
    """The most pixels in a patch of colour."""
    whole: bool = True
    """Text counts only as whole words. With `false` it may also lie inside a longer word."""


class VisibleTarget(TextOptions, _VisibleKinds):
    """A target that has a place in the window."""

    model_config = ConfigDict(title="a target")
    one_of: ClassVar[tuple[str, ...]] = VISIBLE_KINDS
    exclusive: ClassVar[tuple[tuple[str, ...], ...]] = (VISIBLE_KINDS,)

    @model_validator(mode="after")
    def _consistent(self) -> VisibleTarget:
        given = {name.rstrip("_") for name in self.model_fields_set if getattr(self, name) is not None}
        if len(kinds := [kind for kind in self.exclusive[0] if kind in given]) != 1:
            if isinstance(self, Step):  # the checker reports this for a step's own arguments
                return self
            if kinds:
                raise ValueError(f"a target takes {kinds[0]} or {kinds[1]}, not both")
            raise ValueError(f"a target needs one of {', '.join(self.one_of)}")
        for option, its_kinds in _OPTION_OF.items():
            if (
                option in self.model_fields_set
                and option in given
                and kinds[0] not in ("point", "by", "any", *its_kinds)
            ):
                raise ValueError(f"{option} goes with {' or '.join(its_kinds)}, not with {kinds[0]}")
        if self.max_area and self.max_area < self.min_area:
            raise ValueError("max_area is less than min_area")
        return self

    def finder(self, ctx: Context) -> Finder:
        if self.image:
            finder: ScreenFinder = PictureFinder(ctx, self.image, self.threshold, self.scale)
        elif self.color:
            finder = ColourFinder(ctx, self.color, self.tolerance, self.min_area, self.max_area)
        else:
            finder = self.text_finder(ctx, self.text or self.regex, self.whole)
        return finder.in_window(self.region)


class Target(VisibleTarget):
    """Any target."""

    one_of: ClassVar[tuple[str, ...]] = KINDS
    exclusive: ClassVar[tuple[tuple[str, ...], ...]] = (KINDS,)

    changed: Literal[True] | None = None
    """The picture differs from what showed just before the last input. A timeline or a frame loop is one input."""
    window: Phrase | None = None
    """Text in the title of a window that exists."""
    log: Phrase | None = None
    """Text that the program has printed."""
    exit: Literal[True] | None = None
    """The program has ended. A status that the `codes` of its launch do not accept is a crash."""
    sound: AnySound | None = None
    """A sound file that has played since the last input began, or `true` for anything that is audible now."""
    of: ProgramId | None = None
    """The program for `log` and `exit`, by default the latest; or for `window`, by default any."""
    gone: bool = False
    """Turns the target round, so that it holds when the thing is not there."""

    def finder(self, ctx: Context) -> Finder:
        if self.window:
            finder: Finder = WindowFinder(ctx, self.window, self.of, self.gone)
        elif self.changed:
            finder = ChangeFinder(ctx, self.min_area).in_window(self.region)
        elif self.log:
            finder = LogFinder(ctx, self.log, self.of)
        elif self.exit:
            finder = ExitFinder(ctx, self.of)
        elif self.sound:
            from gbscript.targets.sound_finders import AudibleFinder, SoundFinder

            finder = SoundFinder(ctx, self.sound) if isinstance(self.sound, Path) else AudibleFinder(ctx)
            finder.program = None if self.gone else program_on_screen(ctx)
        else:
            finder = super().finder(ctx)
        finder.gone = self.gone
        return finder


def prepare_targets(ctx: Context, *targets: Any) -> None:
    """Loads what targets will need. Each is a mapping of arguments as a dry run has them, or is not known yet."""
    for module in ("colours", "comparison", "scaling"):
        importlib.import_module(f"gbscript.vision.{module}")
    for target in (target for target in targets if isinstance(target, Mapping)):
        if "text" in target or "regex" in target:
            prepare_reader(ctx, target)
        if "changed" in target:
            ctx.desktop.keeps_frames = True
        if "sound" in target:
            importlib.import_module("gbscript.targets.sound_finders")


def named_targets(mapping: Any) -> list[Any]:
    """Returns the targets of an argument that names several, or none if the argument is not known yet."""
    return list(mapping.values()) if isinstance(mapping, Mapping) else []

"""The steps that find and read text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gbscript.step_api.arguments import InputPath, OutputPath, Phrase, Regex, Region
from gbscript.step_api.base import Step, Waiting
from gbscript.step_api.context import Context
from gbscript.targets.arguments import prepare_targets
from gbscript.targets.text_finder import why_unread
from gbscript.targets.text_options import TextOptions, prepare_reader
from gbscript.targets.wait import await_target, current_view, uncovered_part, view_of_file


class _Source(Step):
    region: Region | None = None
    """Where to look; by default the whole window."""
    image: InputPath | None = None
    """A picture file to read instead of the window."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        prepare_targets(ctx)
        prepare_reader(ctx, arguments)


class OcrFind(TextOptions, _Source, Waiting):
    """Waits for text to show. Letter case and some doubtful readings are forgiven; digits and signs never are.

    Gives `text`, `confidence`, the centre `x` and `y`, `box`, `inside_word`, and a regex's `groups`, the named ones
    also as fields.
    """

    one_of = ("text", "regex")
    exclusive = (one_of,)

    text: Phrase | None = None
    """The words to find."""
    regex: Regex | None = None
    """A pattern to find instead."""
    whole: bool = True
    """Text counts only as whole words. With `false` it may also lie inside a longer word."""
    save: OutputPath | None = None
    """Keeps the very frame in which the text was found."""

    def run(self, ctx: Context) -> dict[str, Any]:
        finder = self.text_finder(ctx, self.text or self.regex, self.whole)
        if self.image:
            file = view_of_file(self.image, self.region)
            return await_target(ctx, finder, 0, self.save, file)
        return await_target(ctx, finder.in_window(self.region), self.timeout, self.save)


class OcrRead(TextOptions, _Source):
    """Reads the text that shows now.

    Gives the text, a line for each line on screen. A number that shows but cannot be read with certainty is `�`.
    """

    keeps_frame = True

    def run(self, ctx: Context) -> str:
        from gbscript.vision.ocr import as_text

        part = view_of_file(self.image, self.region) if self.image else uncovered_part(current_view(ctx), self.region)
        lines = self.reader(ctx).read(part.pixels)
        ctx.show(part.pixels, [(line.box, ctx.hide(line.text, misread=True)) for line in lines])
        text = as_text(lines)
        if reason := why_unread(text):
            ctx.warn(reason)
        return text

"""The arguments that choose how text is read."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from pydantic import model_validator

from gbscript.step_api.arguments import InputPath, Phrase
from gbscript.step_api.base import Arguments
from gbscript.step_api.context import Context, EngineName
from gbscript.targets.text_finder import TextFinder

if TYPE_CHECKING:
    from gbscript.vision.ocr import Reader


class TextOptions(Arguments):
    """The arguments that choose how text is read."""

    language: Phrase = "eng"
    """Tesseract's name for the text's language, as in `deu` or `eng+deu`."""
    engine: EngineName = "tesseract"
    """What reads the text. `neural` needs the extra of that name."""
    glyphs: InputPath | None = None
    """A folder with a picture of each character, which reads a game's own font in place of an engine."""

    @model_validator(mode="after")
    def _one_way_to_read(self) -> TextOptions:
        if self.glyphs and (clash := sorted({"language", "engine"} & self.model_fields_set)):
            raise ValueError(f"glyphs reads without an engine, so it takes no {clash[0]}")
        return self

    def reader(self, ctx: Context) -> Reader:
        return ctx.reader(self.language, self.engine, self.glyphs)

    def text_finder(self, ctx: Context, text: Any, whole: bool) -> TextFinder:
        from gbscript.vision.ocr import Reader

        return TextFinder(ctx, text, whole, self.reader(ctx), lambda: Reader(self.language, self.engine, self.glyphs))


def prepare_reader(ctx: Context, arguments: Mapping[str, Any]) -> None:
    language, engine, glyphs = (
        arguments.get("language", "eng"),
        arguments.get("engine", "tesseract"),
        arguments.get("glyphs"),
    )
    if not (isinstance(language, str) and isinstance(engine, str) and engine in get_args(EngineName)):
        return
    engine = cast(EngineName, engine)
    if glyphs is None:
        ctx.reader(language, engine)
    elif isinstance(glyphs, str) and (folder := ctx.script_dir / glyphs).is_dir():
        ctx.reader(language, engine, Path(os.path.abspath(folder)))

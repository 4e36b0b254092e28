"""What gbscript makes out in a picture, each thing with the step that uses it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gbscript.authoring.cells import cut_cells
from gbscript.authoring.files import write_new
from gbscript.authoring.sources import Snapshot
from gbscript.authoring.targets import window_step
from gbscript.checker.registry import built_in_steps
from gbscript.errors import InvalidInput
from gbscript.geometry import Box, Image
from gbscript.runtime.script_writer import step_line
from gbscript.step_api.suggesting import SuggestingStep
from gbscript.vision.grids import cell_boxes
from gbscript.vision.ocr import Reader, TextBox, as_text
from gbscript.vision.ocr.cutting import cut_glyphs
from gbscript.vision.ocr.fonts import file_name_of, load_font
from gbscript.vision.png import encode_png
from gbscript.vision.templates import best_match, load_template

_LEAST_CONFIDENCE = 0.5
"""Below this, what Tesseract reads is mostly scenery."""


@dataclass(frozen=True)
class Finding:
    kind: str
    what: str
    box: Box
    """In the pixels that steps count in: the window's, or else the screen's or the file's."""
    step: str
    parts: tuple[Box, ...] = ()
    """What to draw for it, if that is more than its box."""


def survey(snapshot: Snapshot, language: str) -> list[Finding]:
    return [*_windows(snapshot), *_texts(snapshot, language), *_suggestions(snapshot)]


def _windows(snapshot: Snapshot) -> Iterator[Finding]:
    x, y = snapshot.window.box[:2] if snapshot.window else (0, 0)
    for window in snapshot.windows:
        yield Finding("window", window.title, window.box.moved(-x, -y), window_step(window))


def _texts(snapshot: Snapshot, language: str) -> Iterator[Finding]:
    pixels = snapshot.frames[-1]
    with contextlib.closing(Reader(language)) as reader:
        for line in reader.read(pixels):
            if line.confidence >= _LEAST_CONFIDENCE and any(map(str.isalnum, line.text)):
                aim = _aim(reader, pixels, line, snapshot.offset)
                if "text" in aim and language != "eng":
                    aim["language"] = language
                yield Finding("text", line.text, line.box.moved(*snapshot.offset), step_line("click", aim))


def _aim(reader: Reader, pixels: Image, line: TextBox, offset: tuple[int, int]) -> dict[str, object]:
    """Returns the simplest target that, tried on this picture, finds this line of text and no other."""
    whole = Box(0, 0, pixels.shape[1], pixels.shape[0])
    x, y, w, h = line.box
    around = whole.intersection(Box(x - h, y - h // 2, w + 2 * h, 2 * h)) or whole
    for region in (whole, around):
        found = reader.find(region.crop(pixels), line.text).found
        if found and line.box.intersection(Box(*found.box.moved(region.x, region.y).centre, 1, 1)):
            return {"text": line.text, **({} if region == whole else {"region": region.moved(*offset)})}
    return {"point": line.box.moved(*offset).centre}


def _suggestions(snapshot: Snapshot) -> Iterator[Finding]:
    for name, step in built_in_steps().items():
        if issubclass(step, SuggestingStep) and (seen := step.suggest(snapshot.frames, snapshot.offset)):
            yield Finding(seen.kind, seen.what, seen.box, step_line(name, seen.arguments), seen.parts)


def cut_template(snapshot: Snapshot, region: Box, path: Path) -> tuple[Finding, str | None]:
    """Saves a region for image_find. Gives a warning too, if a search for it ends up elsewhere."""
    pixels = snapshot.frames[-1]
    write_new({path: encode_png(_cropped(snapshot, region))})
    found = best_match(pixels, load_template(path)).box.moved(*snapshot.offset)
    warning = f"{path} matches at {list(found)} as well; cut a region with more detail, or give image_find a region"
    finding = Finding("template", str(path), region, step_line("image_find", str(path)))
    return finding, None if found == region else warning


def cut_font(snapshot: Snapshot, region: Box | None, text: str, folder: Path) -> Finding:
    """Saves a picture of each character of `text` that `folder` still lacks. The region must show only that text."""
    height, width = snapshot.frames[-1].shape[:2]
    region = region or Box(*snapshot.offset, width, height)
    pixels = _cropped(snapshot, region)
    pictures = {folder / file_name_of(character): glyph for character, glyph in cut_glyphs(pixels, text).items()}
    write_new({path: encode_png(glyph) for path, glyph in pictures.items() if not path.exists()})
    held = "".join(sorted({glyph.character for glyph in load_font(folder).glyphs}))
    what = f"the folder holds {held} and reads {as_text(Reader(glyphs=folder).read(pixels))!r} here"
    return Finding(
        "glyphs", what, region, step_line("ocr_read", {"region": region, "glyphs": str(folder), "as": "text"})
    )


def cut_board(
    snapshot: Snapshot, region: Box | None, rows: int, columns: int, names: list[str], folder: Path
) -> Finding:
    """Saves the pictures that `folder` still lacks for read_grid to give a board these names."""
    height, width = snapshot.frames[-1].shape[:2]
    region = region or Box(*snapshot.offset, width, height)
    if min(region.w // columns, region.h // rows) < 1:
        raise InvalidInput(f"the region {list(region)} is too small for {columns}x{rows} cells")
    added = cut_cells(_cropped(snapshot, region), cell_boxes(Box(0, 0, *region[2:]), rows, columns), names, folder)
    grid = {"region": region, "rows": rows, "columns": columns, "cells": f"{folder}/", "unknown": "fail", "as": "board"}
    what = f"pictures added: {added}; the folder reads every named cell right"
    return Finding("cells", what, region, step_line("read_grid", grid), cell_boxes(region, rows, columns))


def _cropped(snapshot: Snapshot, region: Box) -> Image:
    pixels = snapshot.frames[-1]
    whole, box = Box(0, 0, pixels.shape[1], pixels.shape[0]), region.moved(-snapshot.offset[0], -snapshot.offset[1])
    if whole.intersection(box) != box:
        raise InvalidInput(f"the region {list(region)} does not lie within the {whole.w}x{whole.h} picture")
    return box.crop(pixels)

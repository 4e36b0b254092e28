"""Cutting a board's cells into the folder of pictures that `read_grid` reads."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from gbscript.authoring.files import write_new
from gbscript.errors import InvalidInput
from gbscript.geometry import Box, Image
from gbscript.vision.colours import distance
from gbscript.vision.files import PICTURE_SUFFIXES
from gbscript.vision.grids import cells_by_picture, file_stem, inside, is_blank, pictures_in
from gbscript.vision.likeness import FLAWLESS, NOISE
from gbscript.vision.png import encode_png
from gbscript.vision.templates import ImageTemplate, load_template

EMPTY = "."
SKIPPED = "?"
GROUND_SHARE = 0.5
"""A cell has a ground that can be made transparent if this share of its rim has one colour."""


def parse_names(text: str, rows: int, columns: int) -> list[str]:
    """Returns a name for each cell. Rows are split at `/`, and names at commas, at spaces or else into characters."""
    lines = [line.strip() for line in text.strip().split("/")]
    table = [re.split(r"\s*,\s*|\s+", line) if re.search(r"[,\s]", text.strip()) else list(line) for line in lines]
    # As in chess's FEN, a number may stand for so many empty cells.
    counted = [list(re.sub(r"\d{1,3}", lambda count: EMPTY * int(count[0]), line)) for line in lines]
    for names in (table, counted):
        if [len(row) for row in names] == [columns] * rows and all(map(all, names)):
            return list(itertools.chain(*names))
    found = f"{len(table)} with {', '.join(str(len(row)) for row in table)}"
    hint = f"write rows as in xo./.x./..o or king,queen/pawn,pawn; {SKIPPED} skips a cell"
    raise InvalidInput(f"--names needs {rows} rows with {columns} names each, and has {found}", hint)


def cut_cells(image: Image, boxes: Sequence[Box], names: Sequence[str], folder: Path) -> int:
    """Adds a picture to the folder for each cell that the folder does not yet read right, and returns how many."""
    has_pictures = folder.is_dir() and any(path.suffix.lower() in PICTURE_SUFFIXES for path in folder.iterdir())
    pictures = [(name, load_template(path), FLAWLESS) for name, path in (pictures_in(folder) if has_pictures else [])]
    named = [(box, name) for box, name in zip(boxes, names, strict=True) if name != SKIPPED]
    files: dict[Path, bytes] = {}

    def read(box: Box) -> str | int | None:
        reading = cells_by_picture(image, [box], pictures)[0] if pictures else None
        return reading.name if reading and reading.shown else None

    for box, name in named:
        for cut in (_without_ground, _whole):
            if read(box) == name:
                break
            pictures.append((name, ImageTemplate(rgba := cut(inside(box.crop(image)))), FLAWLESS))
            if read(box) != name:
                pictures.pop()
            else:
                forms = (folder / f"{file_stem(name)}{f'.{n}' if n > 1 else ''}.png" for n in itertools.count(1))
                files[next(path for path in forms if path not in files and not path.exists())] = encode_png(rgba)
    for box, name in named:
        if (other := read(box)) != name:
            hint = "check --names, and that --crop follows the board's outer edge"
            raise InvalidInput(f"the cell at {list(box)} is named '{name}', but looks the same as '{other}'", hint)
    write_new(files)
    return len(files)


def _whole(cell: Image) -> Image:
    return np.asarray(cv2.cvtColor(cell, cv2.COLOR_RGB2RGBA))


def _without_ground(cell: Image) -> Image:
    """Returns a cell with the colour of its rim made transparent, and taken out of the soft edges of what it shows."""
    rim = np.concatenate([cell[0], cell[-1], cell[:, 0], cell[:, -1]])[None]
    ground = np.median(rim[0], axis=0).astype(int).tolist()
    if is_blank(cell) or np.mean(distance(rim, ground) < NOISE) < GROUND_SHARE:
        return _whole(cell)
    apart, neighbours = distance(cell, ground), np.ones((3, 3), np.uint8)
    clear = apart < NOISE
    edge = cv2.dilate(clear.view(np.uint8), neighbours) > 0
    cover = np.where(clear, 0, np.where(edge, apart / np.maximum(cv2.dilate(apart, neighbours), 1), 1))[..., None]
    colours = ground + (cell - np.array(ground)) / np.maximum(cover, 1 / 255)
    return np.asarray(np.dstack([colours, 255 * cover]).clip(0, 255).round(), np.uint8)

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
from gbscript.vision.grids import EMPTY, GRAIN_LEVELS, cells_by_picture, file_stem, inside, is_blank, pictures_in
from gbscript.vision.likeness import FLAWLESS, NOISE
from gbscript.vision.png import encode_png
from gbscript.vision.templates import ImageTemplate, load_template

SKIPPED = "?"
GROUND_SHARE = 0.7
"""At least this share of a cell's rim is taken to be ground. A piece may touch the rest."""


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
        for cut in [_whole] if name == EMPTY else [_without_ground, _whole]:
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
    """Returns a cell with the ground of its rim made transparent, and taken out of the soft edges of what it shows."""
    rim = np.ones(cell.shape[:2], bool)
    rim[1:-1, 1:-1] = False
    ground = np.median(cell[rim], axis=0).astype(int).tolist()
    apart, neighbours = distance(cell, ground), np.ones((3, 3), np.uint8)
    grain = np.quantile(apart[rim], GROUND_SHARE)
    count, labels = cv2.connectedComponents((apart < NOISE + 3 * grain).view(np.uint8), connectivity=4)
    # An enclosed area is ground if it has the ground's very colour. Otherwise it is a pale part of the piece.
    areas = [labels == label for label in range(1, count)]
    clear = np.any([area for area in areas if (area & rim).any() or np.median(apart[area]) < NOISE + grain], axis=0)
    if 2 * grain > GRAIN_LEVELS or is_blank(cell) or clear.all():
        return _whole(cell)
    count, labels = cv2.connectedComponents((~clear).view(np.uint8))
    for speck in (labels == label for label in range(1, count)):
        clear |= speck & (apart[speck].max() < NOISE + 10 * grain < apart.max())
    edge, farthest = cv2.dilate(clear.view(np.uint8), neighbours) > 0, cv2.dilate(apart, neighbours, iterations=2)
    cover = np.where(clear, 0, np.where(edge, apart / np.maximum(farthest, 1), 1))[..., None]
    colours = ground + (cell - np.array(ground)) / np.maximum(cover, 1 / 255)
    return np.asarray(np.dstack([colours, 255 * cover]).clip(0, 255).round(), np.uint8)

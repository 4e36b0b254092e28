"""Tesseract's own page layout, for the pictures that it reads better than rows that are cut out.

Those are pages full of print, and scripts whose characters have parts above each other, which look like two rows.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from gbscript.errors import MachineError
from gbscript.geometry import Box, Image
from gbscript.vision.ocr.candidates import MIN_CONTRAST, MIN_LINE_HEIGHT, Candidate, grey
from gbscript.vision.ocr.strips import Strip
from gbscript.vision.ocr.tesseract import lines_in
from gbscript.vision.ocr.words import TextBox

PLAIN_SHARE = 0.6
"""A picture is a page if this share of it has one brightness. On scenery, the layout finds only noise."""

FULL_PAGE = 500
"""From this many shapes on, one call for the page is quicker than a call for each row."""

LEAST_FORMS = 20
"""Print has shapes of at least this many sizes. A board of tiles has fewer."""

SMALL_PRINT_PX = 20
"""A page whose shapes are mostly lower than this is read at twice its size."""

_STACKED_SCRIPT = re.compile(r"\b(chi_|jpn|kor|Han|Japanese)")


def read_layout(image: Image, language: str) -> Iterator[tuple[list[TextBox], Candidate]]:
    """Yields the words of each line and the line's shapes, or nothing if the picture is better read by rows."""
    plane = grey(image)
    ground = int(np.bincount(plane.ravel()).argmax())
    if (cv2.absdiff(plane, np.full_like(plane, ground)) < MIN_CONTRAST).mean() < PLAIN_SHARE:
        return
    plane = plane if plane.mean() > ground else ~plane
    level = int(cv2.threshold(plane, 0, 1, cv2.THRESH_OTSU)[0])
    ink = (plane > level).view(np.uint8)
    sizes = cv2.connectedComponentsWithStats(ink)[2][1:, cv2.CC_STAT_WIDTH :]
    sizes = sizes[sizes[:, 1] >= MIN_LINE_HEIGHT]
    is_full = len(sizes) >= FULL_PAGE and len(np.unique(sizes, axis=0)) >= LEAST_FORMS
    if not (is_full or (len(sizes) and _STACKED_SCRIPT.search(language))):
        return
    zoom = 2 if np.percentile(sizes[:, 1], 90) < SMALL_PRINT_PX else 1
    page = ~np.asarray(cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), np.uint8)
    for line, words in lines_in(_table_of(page, language)):
        # Tesseract's boxes often take in empty rows.
        loose = Box(*(n // zoom for n in line))
        box = Box(*cv2.boundingRect(loose.crop(ink))).moved(loose.x, loose.y)
        if words and box.w:
            strip = Strip(page[line.y : line.y + line.h], box._replace(x=0, w=plane.shape[1]), 1, whole=True, margin=0)
            yield strip.place(words), Candidate(box, plane, level, span=0, likeness=0)


def _table_of(page: Image, language: str) -> str:
    import pytesseract  # it imports pandas, if that is installed

    if pytesseract.pytesseract.tesseract_cmd == "tesseract":
        pytesseract.pytesseract.tesseract_cmd = str(Path(__file__).with_name("one-thread.sh"))
    try:
        # The other modes look for columns, and pass over the short lines of a menu.
        return str(pytesseract.image_to_data(page, language, "--psm 6"))
    except (pytesseract.TesseractError, OSError) as error:
        raise MachineError(f"Tesseract failed to read a page: {error}") from None

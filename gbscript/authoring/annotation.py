"""A picture with its findings boxed and numbered, and rulers to read points and regions from."""

from __future__ import annotations

from collections.abc import Sequence

import PIL.Image
from PIL import ImageDraw, ImageFont

from gbscript.authoring.inspection import Finding
from gbscript.geometry import Box, Image

_COLOURS = {"window": "#4cc9f0", "text": "#7bf17b", "lanes": "#ffb703"}
_COLOURS |= dict.fromkeys(("template", "glyphs", "cells"), "#ff70c8")
_LEFT, _TOP, _MARGIN = 40, 26, 16
_TICK, _LABELLED_TICK = 10, 50
_SMALL = 500
"""A picture no larger is drawn at twice its size, to leave room for the numbers."""
_PAPER, _INK = "#15181f", "#c9ced8"


def annotate(pixels: Image, offset: tuple[int, int], findings: Sequence[Finding]) -> PIL.Image.Image:
    """Draws the findings, numbered from 1, on a picture whose corner lies at `offset` in their coordinates."""
    shown = Box(*offset, pixels.shape[1], pixels.shape[0])
    zoom = 2 if max(shown.w, shown.h) <= _SMALL else 1

    def placed(box: Box) -> Box:
        return Box(*(zoom * number for number in box.moved(-shown.x, -shown.y))).moved(_LEFT, _TOP)

    x, y, w, h = placed(shown)
    picture = PIL.Image.new("RGB", (x + w + _MARGIN, y + h + _MARGIN), _PAPER)
    picture.paste(PIL.Image.fromarray(pixels).resize((w, h), PIL.Image.Resampling.NEAREST), (x, y))
    draw = ImageDraw.Draw(picture)
    draw.font = ImageFont.load_default(12)
    _rulers(draw, shown, zoom)
    for number, finding in enumerate(findings, 1):
        parts = (part.intersection(shown) for part in finding.parts or [finding.box])
        boxes = [placed(part) for part in parts if part]
        for x, y, w, h in boxes:
            draw.rectangle((x - 2, y - 2, x + w + 1, y + h + 1), outline=_COLOURS[finding.kind])
        if boxes:
            _tag(draw, str(number), boxes[0], finding.kind)
    return picture


def _rulers(draw: ImageDraw.ImageDraw, shown: Box, zoom: int) -> None:
    for x in range(shown.x + -shown.x % _TICK, shown.x + shown.w, _TICK):
        at, labelled = _LEFT + zoom * (x - shown.x), x % _LABELLED_TICK == 0
        draw.line((at, _TOP - (10 if labelled else 6), at, _TOP - 4), _INK)
        if labelled:
            draw.text((at, _TOP - 12), str(x), _INK, anchor="ms")
    for y in range(shown.y + -shown.y % _TICK, shown.y + shown.h, _TICK):
        at, labelled = _TOP + zoom * (y - shown.y), y % _LABELLED_TICK == 0
        draw.line((_LEFT - (10 if labelled else 6), at, _LEFT - 4, at), _INK)
        if labelled:
            draw.text((_LEFT - 12, at), str(y), _INK, anchor="rm")


def _tag(draw: ImageDraw.ImageDraw, label: str, box: Box, kind: str) -> None:
    """Draws a finding's number: beside a text, which then stays readable, or in the corner of anything larger."""
    width = round(draw.textlength(label)) + 5
    x, y = (box.x - 2 - width, box.y - 2) if kind == "text" else (box.x + box.w + 1 - width, box.y + box.h - 12)
    draw.rectangle((x, y, x + width, y + 13), _COLOURS[kind])
    draw.text((x + 3, y), label, "black")

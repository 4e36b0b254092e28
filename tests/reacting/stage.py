"""A session with a canvas window, which the tests of one module share."""

import json
import sys
import textwrap
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

import gbscript
from tests.support.harness import eventually

CANVAS = Path(__file__).with_name("canvas.py")
GROUND = "#203040"


def picture(*things):
    """A 400x300 picture of things: (text, x, y), (colour, x, y, w, h) or (picture, x, y)."""
    result = Image.new("RGB", (400, 300), GROUND)
    draw = ImageDraw.Draw(result)
    for what, x, y, *size in things:
        if size:
            draw.rectangle((x, y, x + size[0] - 1, y + size[1] - 1), what)
        elif isinstance(what, str):
            draw.text((x, y), what, "white", ImageFont.load_default(22))
        else:
            result.paste(what, (x, y))
    return result


def coin(colour="gold", size=24):
    large = Image.new("RGB", (192, 192), GROUND)
    ImageDraw.Draw(large).ellipse((8, 8, 184, 184), colour, "white", 12)
    ImageDraw.Draw(large).rectangle((80, 48, 112, 144), "black")
    return large.resize((size, size), Image.Resampling.LANCZOS)


class Stage:
    """In steps, $DIR stands for the folder in which `save` puts pictures."""

    def __init__(self, folder, **options):
        self.folder = folder
        self.session = gbscript.Session(folder / "out", size="800x600", report=False, **options)
        self.open()

    def open(self, codes=(0,)):
        self.run(f"""
            - launch: {{command: [{sys.executable}, {CANVAS}, $DIR, Canvas], codes: {list(codes)}, as: canvas}}
            - wait_for_window: {{title: Canvas, of: canvas, timeout: 60s}}
        """)
        self._log, self._read = Path(self.session.names["canvas"]["log"]), 0

    def save(self, name, image):
        image.save(self.folder / name)

    def play(self, *items):
        """Shows pictures in turn. Each but the last is followed by its seconds, or by "input"."""
        if self.session.context.programs.latest.code is not None:
            self.open()
        pairs = list(zip(items[::2], [*items[1::2], "input"], strict=True))
        for number, (image, _) in enumerate(pairs):
            self.save(f"{number}.bmp", image)
        (self.folder / "playlist.json").write_text(json.dumps([(f"{n}.bmp", end) for n, (_, end) in enumerate(pairs)]))
        before = self._log.read_text().count("playing")
        self.run("- press: {key: F5, hold: 1ms}")
        eventually(lambda: self._log.read_text().count("playing") > before)
        self._read = len(self._log.read_text())

    def inputs(self):
        """What the window has got since `play`."""
        self.run("- press: {key: F9, hold: 1ms}")
        eventually(lambda: "up f9" in self._log.read_text()[self._read :])
        text = self._log.read_text()
        lines, self._read = text[self._read :].splitlines(), len(text)
        return [line for line in lines if "f9" not in line]

    def run(self, steps):
        self.session.execute(textwrap.dedent(steps).replace("$DIR", str(self.folder)))
        return self.session.names

    def fails(self, steps, kind=gbscript.StepFailure):
        """The failure's message and hint."""
        with pytest.raises(kind) as caught:
            self.run(steps)
        return f"{caught.value.message}\n{caught.value.hint or ''}"

    def entry(self, name):
        """The record of the last step of this name."""
        return next(s for s in reversed(self.session.context.evidence.recorder.data["steps"]) if s["name"] == name)

    def evidence(self, frame):
        self.session.context.flush()
        return Image.open(self.folder / "out" / frame["path"])


def labels(frame):
    return [mark["label"] for mark in frame["marks"]]

"""Screenshots and OCR without a pause: a step for gbscript's own run, and a program to run beside a peer."""

import contextlib
import io
import itertools
import os
import threading
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gbscript.step_api.base import ClockStep, TimeZero
from gbscript.step_api.context import Context
from gbscript.vision.ocr import Reader
from gbscript.x11.connection import Address
from gbscript.x11.desktop import Desktop


def keep_looking(desktop: Desktop, reader: Reader, stop: threading.Event) -> None:
    font = ImageFont.load_default(24)
    for turn in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
        picture = Image.fromarray(desktop.grabber.capture(desktop.screen).pixels)
        picture.save(io.BytesIO(), "PNG", compress_level=1)
        # The listener's window is blank, so each turn is given new text to read.
        label = Image.new("RGB", (300, 60), "black")
        ImageDraw.Draw(label).text((10, 10), f"Score {turn * 37}", "white", font)
        reader.read(np.asarray(label))


class StartLooking(ClockStep):
    """Starts the clock, and looks at the screen from this run's interpreter while the timeline plays."""

    @contextlib.contextmanager
    def start(self, ctx: Context) -> Iterator[TimeZero]:
        reader = ctx.reader()
        yield TimeZero(ctx.clock.now() + 0.1, follow=lambda _, stop: keep_looking(ctx.desktop, reader, stop))


if __name__ == "__main__":
    ready = Desktop(Address(os.environ["DISPLAY"]), private=True), Reader()
    print("ready", flush=True)
    keep_looking(*ready, threading.Event())

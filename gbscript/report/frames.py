"""The pictures of a report, embedded in the page up to a size limit. The saved files are only read."""

from __future__ import annotations

import base64
import functools
import io
import math
import os
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageSequence

from gbscript.results.record import Entry

_MOST_BYTES = 10_000_000
"""For all the pictures of a page, so that the page opens quickly and can be mailed."""
_SMALL_BYTES = 60_000
"""A larger picture is embedded as JPEG."""
_LOSSLESS_BYTES = 4_000_000
"""The same limit for a failure's frames, in which a single pixel may matter."""
_MOST_ANIMATED = 40


class Picture(NamedTuple):
    number: int
    path: str
    size: list[int]
    embedded: str | None
    """A data URL. Without one, the page refers to the file."""


def file_of(frame: Entry) -> str:
    """Returns a frame's file, preferring the copy in the results folder of a picture that was saved elsewhere."""
    return str(frame.get("copy", frame["path"]))


def data_url(path: Path, lossless_bytes: int = _SMALL_BYTES) -> str:
    """Returns a picture file as a data URL, in JPEG if the file is over `lossless_bytes` and JPEG is smaller."""
    with Image.open(path) as image:
        kind, content = Image.MIME[image.format or ""], path.read_bytes()
        if len(content) > lossless_bytes and len(lossy := _jpeg(image)) < len(content):
            kind, content = "image/jpeg", lossy
    return _as_url(kind, content)


def _as_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _jpeg(image: Image.Image) -> bytes:
    image.convert("RGB").save(lossy := io.BytesIO(), "JPEG", quality=80)
    return lossy.getvalue()


def animation_urls(path: Path) -> list[str]:
    """Returns some frames of an animation, the last among them, as data URLs. A missing file has none."""
    status = path.stat() if path.is_file() else None
    return _animation_urls(path, status.st_mtime_ns) if status else []


@functools.lru_cache(maxsize=32)  # an exploration writes its page again and again
def _animation_urls(path: Path, modified: int) -> list[str]:
    with Image.open(path) as film:
        count = getattr(film, "n_frames", 1)
        wanted = range(count)[:: -math.ceil(count / _MOST_ANIMATED)]
        frames = enumerate(ImageSequence.Iterator(film))
        return [_as_url("image/jpeg", _jpeg(frame)) for number, frame in frames if number in wanted]


class Gallery:
    """The frames of a run in the order in which they were taken, and the picture of each by its file."""

    def __init__(self, folder: Path, steps: list[Entry], failed_step: Entry | None) -> None:
        taken = sorted(((f, step) for step in steps for f in step["frames"]), key=lambda pair: pair[0]["at_ms"])
        # A file that several steps wrote holds the last one's picture, which must not pass for the others'.
        self._last = {file_of(frame): frame for frame, _ in taken}
        shown = [(frame, step) for frame, step in taken if not self.overwritten(frame)]
        self.frames = [(frame, step) for frame, step in shown if frame["role"] != "recent"]
        self.pictures: dict[str, Picture] = {}
        room = _MOST_BYTES
        for frame, step in sorted(shown, key=lambda pair: (pair[1] is not failed_step, -pair[0]["at_ms"])):
            name, embedded = file_of(frame), None
            try:
                # A file outside the folder is always embedded, since a copy of the folder would lack it.
                if room > 0 or os.path.isabs(name):
                    embedded = data_url(folder / name, _LOSSLESS_BYTES if step is failed_step else _SMALL_BYTES)
                    room -= len(embedded)
                else:
                    (folder / name).stat()
            except OSError:  # deleted since, or the run was killed before the file was written
                continue
            self.pictures[name] = Picture(len(self.pictures), name, frame["size"], embedded)

    def overwritten(self, frame: Entry) -> bool:
        return frame["role"] != "recent" and self._last[file_of(frame)] is not frame

    def picture(self, frame: Entry) -> Picture | None:
        return None if self.overwritten(frame) else self.pictures.get(file_of(frame))

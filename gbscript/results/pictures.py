"""Encodes PNGs, at once or in the background."""

from __future__ import annotations

import os
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from gbscript.geometry import Image
from gbscript.processes.scheduling import give_way
from gbscript.results.folder import Results

QUICK = 1
"""The level of compression for pictures that gbscript makes for itself."""
_MOST_WAITING_BYTES = 133_000_000
"""Pixels held in memory before a step has to wait for the encoder: 48 frames at 1280x720, or 5 at 3840x2160."""


def encode_png(pixels: Image, compression: int = QUICK) -> bytes:
    """Returns a grey, RGB or RGBA picture as a PNG file."""
    import cv2

    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA if pixels.shape[2] == 4 else cv2.COLOR_RGB2BGR).view("uint8")
    # With no level, OpenCV tries one row filter in place of five, which halves the time. On the flat colours of games,
    # zlib's usual strategy is quicker than OpenCV's run lengths, and half the size.
    level = () if compression == QUICK else (cv2.IMWRITE_PNG_COMPRESSION, compression)
    return cv2.imencode(".png", pixels, (*level, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_DEFAULT))[
        1
    ].tobytes()


def checksum(pixels: Image) -> str:
    """Returns a short text that is the same for equal pictures, however they are encoded."""
    return f"{pixels.shape[1]}x{pixels.shape[0]}-{zlib.crc32(pixels.tobytes()):08x}"


class PictureWriter:
    """Writes pictures in their order, in one thread that gives way to the run's others."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._encoder = ThreadPoolExecutor(1, "gbscript-png", initializer=give_way)
        self._room, self._waiting_bytes = threading.Condition(), 0
        self._waiting: dict[Future[None], Path] = {}

    def save(self, pixels: Image, path: Path, compression: int, then: Callable[[], None] | None = None) -> None:
        """Queues a picture. The encoder's thread calls `then` once the file is whole."""
        cores = os.sched_getaffinity(0)  # the caller's, which during a timeline leave one to the keys

        def write() -> None:
            try:
                os.sched_setaffinity(0, cores)
                with self._results.output(path) as partial:
                    partial.write_bytes(encode_png(pixels, compression))
                if then:
                    then()
            finally:
                with self._room:
                    self._waiting_bytes -= pixels.nbytes
                    self._room.notify()

        with self._room:
            self._room.wait_for(lambda: self._waiting_bytes < _MOST_WAITING_BYTES)
            self._waiting_bytes += pixels.nbytes
        self._waiting[self._encoder.submit(write)] = path

    def collect(self, wait: bool, only: Path | None = None) -> None:
        """Raises if a picture could not be written."""
        for future, path in list(self._waiting.items()):
            if future.done() or (wait and only in (None, path)):
                del self._waiting[future]
                future.result()

    def close(self) -> None:
        self._encoder.shutdown()
        self.collect(wait=True)

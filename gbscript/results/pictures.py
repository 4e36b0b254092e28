"""Writes PNGs in the background."""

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
from gbscript.vision.png import encode_png

_MOST_WAITING_BYTES = 133_000_000
"""Pixels held in memory before a step has to wait for the encoder: 48 frames at 1280x720, or 5 at 3840x2160."""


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

"""The pictures that steps leave in the record: screenshots, and the frames that they judged."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from gbscript.geometry import Image, Marks, Paths
from gbscript.results.folder import Results
from gbscript.results.pictures import PictureWriter, checksum
from gbscript.results.record import Entry, Recorder
from gbscript.timeline.events import milliseconds
from gbscript.vision.png import QUICK

_MOST_FRAMES = 200
"""Frames kept for steps that passed. A failure's frames are always kept."""
_USUAL = 3
"""The level of PNG compression for a picture that a script asks for."""


class Evidence:
    """Attaches pictures and notes to `entry`, the record of the step that is running."""

    def __init__(self, results: Results, recorder: Recorder) -> None:
        self.results, self.recorder = results, recorder
        self.pictures = PictureWriter(results)
        self.entry: Entry = {"index": None, "frames": []}
        self.listed = True
        """Whether steps that pass are listed in the record."""
        self._kept = self._copies = 0
        self._held: dict[str, tuple[Entry, Image, Marks, Paths]] = {}
        """By role, the last frames that are to be kept only if their step fails."""

    @property
    def keeps_frames(self) -> bool:
        """Whether a frame that is shown now is kept even if its step passes."""
        return self.listed and self._kept < _MOST_FRAMES

    def save_image(self, pixels: Image, path: Path, compression: int = _USUAL) -> None:
        self._save(pixels, path, compression, "screenshot", (), ())

    def show(
        self, pixels: Image, marks: Marks = (), save: Path | None = None, *, role: str = "judged", paths: Paths = ()
    ) -> None:
        self._held.pop(role, None)
        if save or self.keeps_frames:
            self.keep(pixels, role, marks, paths, save)
        else:
            self._held[role] = self.entry, pixels, marks, paths

    def note(self, text: str) -> None:
        self.entry["note"] = text

    def keep_judged_frames(self) -> bool:
        """Keeps the frames that a failed step has judged, and tells whether there are any."""
        for role, (entry, pixels, marks, paths) in self._held.items():
            if entry is self.entry:
                self.keep(pixels, role, marks, paths)
        return any(frame["role"] not in ("screenshot", "aimed") for frame in self.entry["frames"])

    @contextlib.contextmanager
    def unrecorded(self) -> Iterator[None]:
        before, self.listed = self.listed, False
        try:
            yield
        finally:
            self.listed = before

    def close(self) -> None:
        # A closed session is freed only by a full garbage collection, which may be dozens of episodes away.
        self._held.clear()
        self.pictures.close()

    def keep(
        self,
        pixels: Image,
        role: str,
        marks: Marks = (),
        paths: Paths = (),
        save: Path | None = None,
        at: float | None = None,
    ) -> None:
        """Saves a frame, which was taken now or at the clock's instant `at`."""
        self._kept += 1
        path = save or Path("frames", f"{self._kept:03}-{self.entry.get('name', 'run')}.png")
        self._save(pixels, path, _USUAL if save else QUICK, role, marks, paths)
        if at is not None:
            self.entry["frames"][-1]["at_ms"] = milliseconds(at - self.recorder.began)

    def _save(self, pixels: Image, path: Path, compression: int, role: str, marks: Marks, paths: Paths) -> None:
        self.pictures.collect(wait=False)
        path = self.results.folder / path
        frame: Entry = {"path": self.results.name_of(path), "role": role, "at_ms": self.recorder.now_ms()}
        frame["checksum"] = None  # by which runs are compared, even if a later step writes over the file
        self.pictures.save(pixels, path, compression, then=lambda: frame.update(checksum=checksum(pixels)))
        if not path.is_relative_to(self.results.folder):  # or a copy of the results folder would lack the picture
            self._copies += 1
            frame["copy"] = f"frames/{self._copies:03}-copy-{path.stem[:100]}.png"
            self.pictures.save(pixels, self.results.folder / frame["copy"], compression)
        frame["size"] = [pixels.shape[1], pixels.shape[0]]
        frame["marks"] = [{**box._asdict(), "label": label} for box, label in marks]
        if paths:
            frame["paths"] = [{"label": label, "points": list(map(list, points))} for label, points in paths]
        self.entry["frames"].append(frame)

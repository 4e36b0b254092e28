"""What a live run lends to its steps: the rest of the Context protocol."""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from gbscript.checker.script import Display, Script
from gbscript.errors import GbscriptError, Interrupted, InvalidInput
from gbscript.geometry import Box, Image
from gbscript.language.diagnostics import shown_path
from gbscript.language.durations import show_duration
from gbscript.processes.programs import Programs
from gbscript.runtime.interpreter import Interpreter
from gbscript.runtime.options import Options
from gbscript.runtime.pictures import PictureWriter
from gbscript.runtime.record import Entry, Recorder
from gbscript.runtime.results import Results

if TYPE_CHECKING:
    from gbscript.runtime.station import Station
    from gbscript.timeline.controls import Controls
    from gbscript.timeline.playback import Playback
    from gbscript.vision.ocr import Reader
    from gbscript.x11.desktop import Desktop

_LONGEST_NAP = 0.02
_MOST_EVIDENCE = 200
"""Frames kept for steps that passed. A failure's frame is always kept."""
_MOST_MESSAGES = 1000


class OutOfTime(GbscriptError):
    """No StepFailure, so that `retry` does not try again."""


class _Folders:
    """Fills the Places protocol."""

    def __init__(self, run: Equipment) -> None:
        self._run = run

    def input(self, path: Path) -> Path:
        beside, made = (Path(os.path.abspath(folder / path)) for folder in (self._run.script_dir, self._run.out))
        self._run.pictures.collect(wait=True, only=made)
        found = beside if beside.exists() or not made.exists() else made
        if not found.exists():
            raise InvalidInput(f"there is no file {shown_path(found)}")
        if self._run.results.is_left_over(found):
            raise InvalidInput(f"{shown_path(found)} is left over from an earlier run; this run has not written it")
        return found

    def output(self, path: Path) -> Path:
        found = self._run.out / path
        if not path.is_absolute() and not found.parent.resolve().is_relative_to(self._run.out.resolve()):
            raise InvalidInput(f"{path} leads out of the results folder")
        return found


class Equipment(Interpreter):
    """All that it opens is closed by `exits`, in reverse."""

    def __init__(
        self,
        script: Script,
        options: Options,
        results: Results,
        recorder: Recorder,
        exits: contextlib.ExitStack,
    ) -> None:
        super().__init__(script)
        self.places = _Folders(self)
        self.results, self.out, self.recorder = results, results.folder, recorder
        self.observer, self.driver, self.timeout_scale = (
            options.observer,
            options.driver,
            options.timeout_scale,
        )
        self.interrupted = False
        self.deadline = math.inf
        self.listed = True
        self.entry: Entry = {"index": None, "frames": []}
        self.station: Station | None = None
        self._display = script.display, options.display, options.watch
        self._time_limit = script.timeout
        self._exits = exits
        self._readers: dict[str, Reader] = {}
        self._evidence = 0
        self._unsaved: tuple[Entry, Image, Sequence[tuple[Box, str]]] | None = None
        """The last judged frame, if it is to be kept only should its step fail."""
        self.pictures = PictureWriter(results)
        exits.callback(self.pictures.close)
        self.programs = Programs()
        exits.callback(self.programs.close)
        self.tmp = self.programs.folder / "tmp"
        self.tmp.mkdir()

    def open_display(self) -> Station:
        if self.station is None:
            from gbscript.runtime.station import Station

            self.station = Station(*self._display, self.programs, self.sleep, self._exits)
            if self._display[1] and self._display[0] != Display():
                self.warn("the script's `display` settings do not apply to a display given with --display")
            self.recorder.data["display"] = self.station.describe()
        return self.station

    @property
    def desktop(self) -> Desktop:
        return self.open_display().desktop

    @property
    def controls(self) -> Controls:
        return self.open_display().controls

    def reader(self, language: str = "eng") -> Reader:
        if language not in self._readers:
            from gbscript.vision.ocr import Reader

            self._readers[language] = Reader(language)
            self._exits.callback(self._readers[language].close)
        return self._readers[language]

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while True:
            now = time.monotonic()
            if self.interrupted:
                raise Interrupted("interrupted")
            if now > self.deadline:
                raise OutOfTime(f"the script's timeout of {show_duration(self._time_limit or 0)} has passed")
            if self.station:
                self.station.check()
            if now >= until:
                return
            time.sleep(min(until - now, _LONGEST_NAP))

    @contextlib.contextmanager
    def recorded(self, playback: Playback) -> Iterator[None]:
        number = self.recorder.open_timeline(playback, self.entry)
        try:
            yield
        finally:
            playback.cancel()
            self.recorder.close_timeline(number)
            if skipped := sum(event.zero is not None and event.sent is None for event in playback.events):
                self.warn(f"line {self.entry['line']}: {skipped} events were skipped, as their moment had long passed")

    @contextlib.contextmanager
    def timeline(self) -> Iterator[Playback]:
        with self.controls.playback() as playback, self.recorded(playback):
            yield playback

    def output(self, path: Path) -> AbstractContextManager[Path]:
        return self.results.output(self.out / path)

    def _keep(self, pixels: Image, path: Path, compression: int, role: str, marks: Sequence[tuple[Box, str]]) -> None:
        self.pictures.collect(wait=False)
        self.pictures.save(pixels, self.out / path, compression)
        frame = {"path": self.results.name_of(self.out / path), "role": role, "at_ms": self.recorder.now_ms()}
        boxes = [{**box._asdict(), "label": label} for box, label in marks]
        self.entry["frames"].append(frame | {"size": [pixels.shape[1], pixels.shape[0]], "marks": boxes})

    def save_image(self, pixels: Image, path: Path, compression: int = 3) -> None:
        self._keep(pixels, path, compression, "screenshot", ())

    def show(self, pixels: Image, marks: Sequence[tuple[Box, str]] = (), save: Path | None = None) -> None:
        self._unsaved = None
        if save or (self.listed and self._evidence < _MOST_EVIDENCE):
            self._keep_evidence(pixels, "judged", marks, save)
        else:
            self._unsaved = self.entry, pixels, marks

    def _keep_evidence(self, pixels: Image, role: str, marks: Sequence[tuple[Box, str]], save: Path | None) -> None:
        self._evidence += 1
        path = save or Path("frames", f"{self._evidence:03}-{self.entry.get('name', 'run')}.png")
        self._keep(pixels, path, 3 if save else 1, role, marks)

    def keep_failure(self) -> None:
        """Evidence for the current step: the frame that it judged, or else the screen as it is now."""
        with contextlib.suppress(GbscriptError):
            if self._unsaved and self._unsaved[0] is self.entry:
                self._keep_evidence(self._unsaved[1], "judged", self._unsaved[2], None)
            elif self.station and not any(frame["role"] == "judged" for frame in self.entry["frames"]):
                desktop = self.station.desktop
                # The rest of a user's own screen is none of the run's business.
                if desktop.private or desktop.current:
                    self._keep_evidence(desktop.capture(screen=desktop.private).pixels, "aftermath", (), None)

    def flush(self) -> None:
        self.pictures.collect(wait=True)

    def hide(self, text: str) -> str:
        return str(self.secrets.hide(text))

    def say(self, text: str) -> None:
        if len(messages := self.recorder.data["messages"]) < _MOST_MESSAGES:
            messages.append(text)
        self.observer.said(self.secrets.hide(text))

    def warn(self, text: str) -> None:
        if len(warnings := self.recorder.data["warnings"]) < _MOST_MESSAGES and text not in warnings:
            warnings.append(text)

    @contextlib.contextmanager
    def unrecorded(self) -> Iterator[None]:
        before, self.listed = self.listed, False
        try:
            yield
        finally:
            self.listed = before

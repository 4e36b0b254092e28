"""The `ctx` that a live step is given."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gbscript.interpreter.interpreter import Interpreter
from gbscript.results.evidence import Evidence
from gbscript.runtime.options import Options
from gbscript.runtime.resources import Resources
from gbscript.step_api.context import EngineName
from gbscript.step_api.watch_state import Reactions

if TYPE_CHECKING:
    from gbscript.runtime.display import Display
    from gbscript.timeline.controls import Controls
    from gbscript.timeline.playback import Playback
    from gbscript.vision.ocr import Reader
    from gbscript.x11.desktop import Desktop


class StepContext:
    """Implements the Context protocol by lending out the parts of a session."""

    def __init__(
        self,
        interpreter: Interpreter,
        evidence: Evidence,
        resources: Resources,
        options: Options,
        open_display: Callable[[], Display],
    ) -> None:
        programs, clock = resources.programs, resources.clock
        self.evidence, self.programs, self.clock, self.options = evidence, programs, clock, options
        self.out, self.tmp = evidence.results.folder, programs.folder / "tmp"
        self.timeout_scale, self.driver = options.timeout_scale, options.driver
        self.evaluate, self.assign, self.turns = interpreter.evaluate, interpreter.assign, interpreter.turns
        self.run_steps, self.include, self.call = interpreter.run_steps, interpreter.include, interpreter.call
        self.bind_steps, self.reactions = interpreter.bind_steps, Reactions()
        self.update_baselines = options.update_baselines
        self.show, self.save_image, self.note = evidence.show, evidence.save_image, evidence.note
        self.unrecorded, self.warn, self.sleep = evidence.unrecorded, evidence.recorder.warn, clock.sleep
        self.flush = functools.partial(evidence.pictures.collect, wait=True)
        self.hide: Callable[[str], str] = interpreter.secrets.hide
        self.display: Display | None = None
        """The session's display, once a step has needed it."""
        self._interpreter, self._open_display, self._exits = interpreter, open_display, resources.exits
        self._readers: dict[tuple[str, str, Path | None], Reader] = resources.readers

    @property
    def names(self) -> dict[str, Any]:
        return self._interpreter.names

    @property
    def script_dir(self) -> Path:
        return self._interpreter.script.path.parent

    def open_display(self) -> Display:
        self.display = self.display or self._open_display()
        return self.display

    @property
    def desktop(self) -> Desktop:
        return self.open_display().desktop

    @property
    def controls(self) -> Controls:
        return self.open_display().controls

    def reader(self, language: str = "eng", engine: EngineName = "tesseract", glyphs: Path | None = None) -> Reader:
        if (key := (language, engine, glyphs)) not in self._readers:
            from gbscript.vision.ocr import Reader

            self._readers[key] = Reader(language, engine, glyphs)
            self._exits.callback(self._readers[key].close)
        return self._readers[key]

    @contextmanager
    def timeline(self) -> Iterator[Playback]:
        with (
            self.reactions.unwatched(),
            self.controls.playback() as playback,
            self.evidence.recorder.timeline(playback, self.evidence.entry),
        ):
            yield playback

    def output(self, path: Path) -> AbstractContextManager[Path]:
        return self.evidence.results.output(self.out / path)

    def say(self, text: str) -> None:
        self.evidence.recorder.say(text)
        self.options.observer.said(self.hide(text))

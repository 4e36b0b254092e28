"""The `ctx` that a live step is given."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gbscript.interpreter.interpreter import Interpreter
from gbscript.language.diagnostics import Position
from gbscript.results.evidence import Evidence
from gbscript.runtime.options import Options
from gbscript.runtime.world import World
from gbscript.step_api.arguments import Steps
from gbscript.step_api.context import EngineName
from gbscript.step_api.watch_state import Reactions

if TYPE_CHECKING:
    from gbscript.sound.server import SoundServer
    from gbscript.timeline.controls import Controls
    from gbscript.timeline.playback import Playback
    from gbscript.vision.ocr import Reader
    from gbscript.x11.desktop import Desktop


class StepContext:
    """Implements the Context protocol by lending out the parts of a session."""

    def __init__(
        self, interpreter: Interpreter, evidence: Evidence, world: World, readers: dict[Any, Reader], options: Options
    ) -> None:
        self.evidence, self.world, self.options = evidence, world, options
        self.programs, self.clock, self.sleep = world.programs, world.clock, world.advance
        self.monitor, self.catch_up, self.require_virtual = world.monitor, world.catch_up, world.require_virtual
        self.out, self.tmp = evidence.results.folder, world.programs.tmp
        self.timeout_scale = options.timeout_scale
        self.evaluate, self.assign, self.turns = interpreter.evaluate, interpreter.assign, interpreter.turns
        self.run_steps, self.include, self.call = interpreter.run_steps, interpreter.include, interpreter.call
        self.reactions = Reactions()
        self.update_baselines = options.update_baselines
        self.show, self.save_image, self.note = evidence.show, evidence.save_image, evidence.note
        self.unrecorded, self.warn = evidence.unrecorded, evidence.recorder.warn
        self.flush = functools.partial(evidence.pictures.collect, wait=True)
        self.guard_log = interpreter.secrets.guard_log
        self._interpreter, self._readers = interpreter, readers

    @property
    def names(self) -> dict[str, Any]:
        return self._interpreter.names

    @property
    def script_dir(self) -> Path:
        return self._interpreter.script.folder

    @property
    def desktop(self) -> Desktop:
        return self.world.open_display().desktop

    @property
    def controls(self) -> Controls:
        return self.world.open_display().controls

    @property
    def sound(self) -> SoundServer:
        self.world.settings.devices.require_sound()
        assert self.world.sound
        return self.world.sound

    @property
    def origin(self) -> float:
        return self.world.origin

    def hide(self, text: str, misread: bool = False) -> str:
        return str(self._interpreter.secrets.hide(text, misread))

    def reader(self, language: str = "eng", engine: EngineName = "tesseract", glyphs: Path | None = None) -> Reader:
        if (key := (language, engine, glyphs)) not in self._readers:
            from gbscript.vision.ocr import Reader

            self._readers[key] = Reader(language, engine, glyphs)
        return self._readers[key]

    @contextmanager
    def timeline(self) -> Iterator[Playback]:
        with (
            self.reactions.unwatched(),
            self.controls.playback() as playback,
            self.evidence.recorder.timeline(playback, self.evidence.entry),
        ):
            yield playback

    def keep_timeline(self, playback: Playback) -> None:
        if self.evidence.listed and playback.events:
            with self.evidence.recorder.timeline(playback, self.evidence.entry):
                pass

    def bind_steps(self, steps: Steps, name: str) -> Callable[[str], AbstractContextManager[Callable[[], None]]]:
        evidence, run = self.evidence, self._interpreter.bind_steps(steps)
        owner, listed = evidence.entry, evidence.listed

        @contextmanager
        def opening(summary: str) -> Iterator[Callable[[], None]]:
            position = Position(owner["file"], owner["line"], owner["column"], owner["source"])
            entry, status = evidence.recorder.begin(name, position, owner["depth"] + 1, listed), "failed"
            outer = evidence.entry, evidence.listed
            evidence.entry, evidence.listed, entry["summary"] = entry, listed, summary
            try:
                yield run
                status = "passed"
            finally:
                evidence.entry, evidence.listed = outer
                evidence.recorder.end(entry, status)

        return opening

    def show_pointer(self, points: Sequence[tuple[int, int]]) -> None:
        evidence = self.evidence
        evidence.note(f"at {list(points[0])}" if len(points) == 1 else f"from {list(points[0])} to {list(points[-1])}")
        wanted = evidence.keeps_frames and not evidence.entry["frames"] and not self.options.scratch
        if wanted and (frame := self.desktop.current and self.desktop.glance(self.programs.owner)):
            way = [(x - frame.offset[0], y - frame.offset[1]) for x, y in points]
            evidence.show(frame.pixels, role="aimed", paths=[("pointer", way)])

    def output(self, path: Path) -> AbstractContextManager[Path]:
        return self.evidence.results.output(self.out / path)

    def plot(self, label: str, points: Sequence[tuple[float, float]]) -> None:
        self.evidence.entry.setdefault("plots", []).append({"label": label, "points": list(map(list, points))})

    def say(self, text: str) -> None:
        self.evidence.recorder.say(text)
        self.options.observer.said(self.hide(text))

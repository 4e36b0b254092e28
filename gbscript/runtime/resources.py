"""What a session opens and is slow to open: its script, its world and its OCR readers."""

from __future__ import annotations

import contextlib
import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gbscript.checker.loading import load_script
from gbscript.checker.script import Script
from gbscript.errors import GbscriptError
from gbscript.language import limits
from gbscript.language.diagnostics import shown_path
from gbscript.language.files import read_text
from gbscript.language.nodes import Document
from gbscript.runtime.options import Options
from gbscript.runtime.stop_check import StopCheck
from gbscript.runtime.virtual_world import seed_of, world_for
from gbscript.runtime.world import World, WorldSettings

if TYPE_CHECKING:
    from gbscript.vision.ocr import Reader


class Resources:
    """The resources of one session or, with `keep`, of one session after another, until `close`."""

    def __init__(self, keep: bool = False) -> None:
        self.keep = keep
        self.world: World | None = None
        self.readers: dict[Any, Reader] = {}
        self.warm = False
        """Whether the next session may be given what an earlier one opened."""
        self._documents: dict[Path, Document] = {}
        self._task: object = None
        """What a session must have in common with the last to restart its programs."""

    def load(self, path: Path, variables: dict[str, Any]) -> Script:
        """Returns a checked script. A kept script is parsed only once, since parsing would be most of a reset."""
        if not self.keep:
            return load_script(path, variables)
        if path not in self._documents:
            self._documents[path] = Document(read_text(path, limits.SCRIPT_BYTES), shown_path(path))
        document = copy.copy(self._documents[path])
        document.root = copy.deepcopy(document.root)  # checking takes the nodes apart
        return load_script(path, variables, document)

    def open(self, script: Script, options: Options, out: Path) -> World:
        """Returns a world that is ready for a session."""
        kind, seed = world_for(script, options.clock), seed_of(script)
        settings = WorldSettings(script.display, options.display, options.watch, script.clock.fps, script.devices)
        stop = StopCheck(options.cancellation, options.real_timeout)
        task, last_task = (script.path, out, options.variables | {"seed": None}), self._task
        self._task, self.warm = task, False
        if self.world and (type(self.world), self.world.settings) == (kind, settings):
            self.world.stop = stop
            with contextlib.suppress(GbscriptError, OSError):
                self.world.reset(seed, keep_restartable=task == last_task)
                self.warm = True
        if not (self.world and self.warm):
            self.close()
            self.world = kind(settings, seed)
        self.world.stop, self.world.programs.sandbox = stop, options.sandbox or script.sandbox
        self.world.programs.set_hang_timeout(script.clock.hang_timeout * options.timeout_scale)
        return self.world

    def release(self, reusable: bool) -> None:
        """Ends a session's use."""
        self.warm = self.keep and reusable
        if not self.warm:
            self.close()

    def close(self) -> None:
        with contextlib.ExitStack() as exits:
            for opened in filter(None, (self.world, *self.readers.values())):
                exits.callback(opened.close)
            self.warm, self.world = False, None
            self.readers.clear()

"""What each tool of the MCP server does to a session. This module knows nothing of the protocol."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import json
import math
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import cv2

from gbscript.checker.loading import find_script, load_script
from gbscript.checker.reference import describe_step, summary_of
from gbscript.checker.registry import built_in_steps
from gbscript.errors import GbscriptError, InvalidInput, WindowGone
from gbscript.geometry import Image
from gbscript.interpreter.dry_run import plan_script
from gbscript.language import limits
from gbscript.language.diagnostics import Diagnostic, diagnostics_of, did_you_mean, shown_path
from gbscript.language.durations import show_duration
from gbscript.language.nodes import Document, Mapping
from gbscript.report.frames import file_of
from gbscript.results.folder import REPORT, written_whole
from gbscript.results.record import Entry
from gbscript.runtime.checkpoints import Checkpoint
from gbscript.runtime.options import Options
from gbscript.runtime.session import Session
from gbscript.vision.files import read_rgb
from gbscript.vision.png import encode_png

_MOST_LINES, _LONGEST_LINE = 40, 2000
"""Limits on the steps, messages and faults in an answer, since a model pays for every character."""
_REDRAW_SECONDS = 0.1
"""Time for a program to draw what the last input did, before the picture is taken."""
_LONGER_SIDE, _SHORTER_SIDE = 1366, 768
"""Pixels. Clients and models shrink a larger picture without saying so, and points in it then miss."""
_JUDGED_ROLES = ("judged", "expected", "actual", "difference")


class Answer(NamedTuple):
    text: str
    pictures: Sequence[bytes] = ()
    """PNG files."""
    failed: bool = False


def answer_of_error(error: GbscriptError) -> Answer:
    return Answer(_rendered(diagnostics_of(error)), failed=True)


class SessionTools:
    """The tools, whose docstrings a model reads. Each session gets the next numbered folder in `out`."""

    def __init__(self, out: Path, size: str | None, options: Options) -> None:
        self._out, self._size, self._options = out, size, options
        self._session: Session | None = None
        self._saved: dict[Path, bytes] = {}
        self._checkpoints: dict[str, Checkpoint] = {}

    def execute(self, steps: str) -> Answer:
        """Run gbscript steps, given as a YAML list, in the open session. Programs and names last between calls.

        Gives each step's result and a picture of the current window. A failure gives the error and the frame that
        was judged, and the session stays open.
        """
        session = self._open()
        record = session.context.evidence.recorder.data
        known = {name: len(record[name]) for name in ("steps", "messages", "warnings")}
        with contextlib.suppress(GbscriptError):  # the session keeps the error, with its place
            session.execute(steps)
        new = {name: record[name][count:] for name, count in known.items()}
        lines = _shortened([*map(_step_line, new["steps"])]) + _shortened([f"said: {t}" for t in new["messages"]])
        lines += _shortened([f"warning: {text}" for text in new["warnings"]])
        views: list[Answer] = []
        if failure := session.failures.first:
            lines += [_rendered(failure.diagnostics), "The session is still open."]
            frames = [f for step in new["steps"] if step["index"] == failure.step for f in step["frames"]]
            frames = list({frame["role"]: frame for frame in frames if frame["role"] in _JUDGED_ROLES}.values())
            views = _judged_pictures(session, frames)
        if not views and session.world.display:
            time.sleep(_REDRAW_SECONDS)
            views = [_view(session)]
        lines, pictures = lines + [view.text for view in views], [png for view in views for png in view.pictures]
        return Answer(session.context.hide("\n".join(lines)) or "There were no steps.", pictures, bool(failure))

    def look(self) -> Answer:
        """Give a picture of the current window, or of the screen while no window has been chosen."""
        return _view(self._open())

    def steps(self, name: str | None = None) -> Answer:
        """List the steps of the language or, given a step's `name`, describe that step and its arguments."""
        registry = built_in_steps()
        if name is None:
            return Answer("\n".join(f"{name}: {summary_of(step)}" for name, step in sorted(registry.items())))
        if name not in registry:
            raise InvalidInput(f"unknown step '{name}'", did_you_mean(name, registry))
        return Answer(json.dumps(describe_step(name, registry[name]), ensure_ascii=False))

    def check(self, steps: str = "", path: str = "") -> Answer:
        """Find errors without running anything: in `steps` (YAML steps or a whole script) or in the file at `path`."""
        if bool(steps) == bool(path):
            raise InvalidInput("check takes either `steps` or `path`")
        if path:
            plan = plan_script(load_script(find_script(path)))
        elif script := _whole_script(steps):
            plan = plan_script(load_script(Path.cwd() / "script.gbs.yaml", None, script))
        else:
            plan = self._open().check(steps)
        return Answer("\n".join(filter(None, ["ok", _rendered(plan.warnings)])))

    def save_script(self, path: str) -> Answer:
        """Save the steps that have passed in this session as a script for `gbscript run`, named like NAME.gbs.yaml."""
        target = Path(os.path.abspath(os.path.expanduser(path)))
        if self._session is None:
            raise InvalidInput("no step has been executed, so there is no script to save")
        if target.exists() and not (target.is_file() and target.read_bytes() in (b"", self._saved.get(target))):
            raise InvalidInput(f"{shown_path(target)} exists, and would be lost", "choose another path, or delete it")
        text = self._session.script()
        with written_whole(target) as partial:
            partial.write_bytes(text.encode())
        self._saved[target] = text.encode()
        lines = [f"Saved {target}. `gbscript run` runs it.", text]
        moved = f"This session reads paths from {Path.cwd()}, and the saved script reads them from {target.parent}."
        try:
            plan_script(load_script(target))
        except GbscriptError as error:
            faults = f"Saved {target}, but the script does not pass `check`.\n{_rendered(diagnostics_of(error))}"
            return Answer(faults if target.parent == Path.cwd() else f"{faults}\n{moved}", failed=True)
        if "script_dir" in text and target.parent != Path.cwd():
            lines.append(f"warning: the script uses script_dir. {moved}")
        return Answer("\n".join(lines))

    def checkpoint(self, name: str = "last") -> Answer:
        """Remember this instant of the game under a name, for `restore`. It needs the virtual clock: see `reset`."""
        if self._options.clock != "virtual":
            raise InvalidInput("a checkpoint needs the virtual clock", "call `reset` with the clock `virtual`")
        point = self._checkpoints[name] = self._open().checkpoint()
        return Answer(f"The checkpoint '{name}' is at {show_duration(point.at)} of game time.")

    def restore(self, name: str = "last") -> Answer:
        """Return to a checkpoint: its frame, game time and names. The steps since then will not be saved."""
        if (point := self._checkpoints.get(name)) is None:
            hint = did_you_mean(name, self._checkpoints, "the checkpoints are")
            raise InvalidInput(f"this session has no checkpoint '{name}'", hint)
        self._open().restore(point)
        view = self.look()
        return Answer(
            f"The game is back at '{name}', {show_duration(point.at)} of game time. {view.text}", view.pictures
        )

    def reset(self, size: str | None = None, clock: Literal["real", "virtual"] | None = None) -> Answer:
        """Stop any steps under way, end the programs, forget all steps and names, and start afresh.

        `size` is the display's, as in 800x600. On the `virtual` clock, a game stands still between your calls.
        """
        size, options = size or self._size, dataclasses.replace(self._options, clock=clock or self._options.clock)
        fresh = self._new_session(size, options)  # first, so that a bad size costs no work
        closed = self.close()
        self._session, self._size, self._options = fresh, size, options
        return Answer("\n".join(filter(None, [closed, "A new session is open, with no programs, names or steps."])))

    def close(self) -> str | None:
        """Ends the session's programs and display, and returns a sentence that says where its report is."""
        session, self._session, self._checkpoints = self._session, None, {}
        if session is None:
            return None
        record = session.close()
        return record.report_error or f"The last session's report is {record.folder / REPORT}."

    def _open(self) -> Session:
        self._session = self._session or self._new_session(self._size, self._options)
        return self._session

    def _new_session(self, size: str | None, options: Options) -> Session:
        folder = _claim_numbered_folder(self._out)
        try:
            return Session(folder, size=size, **vars(options))
        except GbscriptError:
            with contextlib.suppress(OSError):
                folder.rmdir()
            raise


def _whole_script(text: str) -> Document | None:
    """Returns text as a document if it has top-level settings, which steps for an open session cannot have."""
    if len(text) > limits.SCRIPT_BYTES:
        return None  # the session refuses it
    root = (document := Document(text, "<script>")).root
    keys = root.items.keys() if isinstance(root, Mapping) else set()
    return document if "steps" in keys and keys - {"steps", "vars", "uses", "define"} else None


def _claim_numbered_folder(parent: Path) -> Path:
    """Makes the first folder of 1, 2, 3... that is not there, so that no two sessions share one."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                (parent / str(number)).mkdir()
                break
    except OSError as error:
        hint = "start `gbscript mcp` in a folder that can be written, or give it --out"
        raise InvalidInput(f"cannot make a results folder in {parent}: {error.strerror}", hint) from None
    return parent / str(number)


def _view(session: Session) -> Answer:
    """Returns a picture of the current window or, while there is none, of the screen."""
    try:
        desktop = session.context.desktop
        try:
            pixels = session.capture()
            subject = f"the window '{desktop.current.title}'" if desktop.current else "the whole screen"
        except WindowGone as gone:
            if not desktop.private:  # the rest of a user's own screen is not the session's to show
                raise
            pixels, subject = desktop.capture(screen=True).pixels, f"the whole screen, as {gone.message}"
    except GbscriptError as error:
        return Answer(f"There is no picture: {error.message}", failed=True)
    return _picture(pixels, subject)


def _picture(pixels: Image, subject: str) -> Answer:
    """Returns a picture that no client will shrink, with a sentence that says how its points map to the subject's."""
    height, width = pixels.shape[:2]
    text = f"The picture shows {subject}, {width}x{height}."
    excess = max(max(width, height) / _LONGER_SIDE, min(width, height) / _SHORTER_SIDE)
    if (factor := math.ceil(4 * excess) / 4) > 1:  # in quarters, which are easy to multiply by
        size = math.ceil(width / factor), math.ceil(height / factor)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).view("uint8")
        text += (
            f" It is shrunk to {size[0]}x{size[1]}: multiply a point in it by {factor:g} to get the point for a step."
        )
    return Answer(text, [encode_png(pixels)])


def _judged_pictures(session: Session, frames: list[Entry]) -> list[Answer]:
    try:
        session.context.flush()
        return [
            _picture(read_rgb(session.context.out / file_of(f)), f"the failure's {f['role']} frame") for f in frames
        ]
    except (GbscriptError, OSError):  # a full disk must not hide the step's own error
        return []


def _step_line(step: Entry) -> str:
    words = ["  " * step["depth"] + step["status"], step["name"], step.get("label") or step["summary"]]
    words += [f"({show_duration((step['duration_ms'] or 0) / 1000)})", step.get("note")]
    if "result" in step:
        words.append(f"-> {json.dumps(step['result'], ensure_ascii=False, default=str)}")
    return " ".join(filter(None, words))


def _shortened(lines: list[str]) -> list[str]:
    if (over := len(lines) - _MOST_LINES) > 0:
        lines = [*lines[: _MOST_LINES // 2], f"... {over} more ...", *lines[-_MOST_LINES // 2 :]]
    return [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in lines]


def _rendered(diagnostics: Iterable[Diagnostic]) -> str:
    return "\n".join(diagnostic.render() for diagnostic in itertools.islice(diagnostics, _MOST_LINES))

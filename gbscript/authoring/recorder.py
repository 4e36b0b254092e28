"""Recording a person's play in one window as a script."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from Xlib import X

from gbscript.authoring.files import new_file
from gbscript.authoring.starting import schema_line
from gbscript.authoring.targets import window_step, window_titled
from gbscript.authoring.transcription import Transcription, transcribe
from gbscript.errors import StepFailure
from gbscript.runtime.script_writer import to_yaml
from gbscript.x11.connection import Address, Connection, ServerGone, server_alive
from gbscript.x11.desktop import Desktop
from gbscript.x11.recording import Recording
from gbscript.x11.windows import Window

_WINDOW_SECONDS = 10
_REPLACEMENT_SECONDS = 0.5
"""How long a program may take to put a new window in the place of the old."""
_HELD_BACK_SECONDS = 0.2
"""For a window manager to pass on the last clicks."""


@dataclass
class RecordingRequest:
    display: str
    title: str
    on_start: Callable[[Window], None]
    stopped: Callable[[], bool]


def record(path: Path, request: RecordingRequest) -> Transcription:
    """Records until the request is stopped or the window closes. With nothing recorded, it leaves no file."""
    with new_file(path) as file, contextlib.closing(Desktop(Address(request.display), private=False)) as desktop:
        window = _await_window(desktop, request)
        with server_alive():
            opening = list(_opening(desktop, window, request.title))
            recording = Recording(desktop, window)
        with contextlib.closing(recording), contextlib.suppress(ServerGone):
            request.on_start(window)
            seen = time.monotonic()
            while not request.stopped() and time.monotonic() - seen < _REPLACEMENT_SECONDS:
                if recording.listen(0.05):
                    seen = time.monotonic()
            time.sleep(_HELD_BACK_SECONDS)
            recording.finish()
        played = transcribe(recording.inputs)
        if not played.steps:
            raise StepFailure(f"the window '{window.title}' got no input, so nothing was written")
        file.write("\n".join([*opening, *(f"  {step}" for step in played.steps), ""]).encode())
    return played


def _await_window(desktop: Desktop, request: RecordingRequest) -> Window:
    deadline = time.monotonic() + _WINDOW_SECONDS
    while True:
        try:
            return window_titled(request.title, desktop.visible())
        except StepFailure:
            if request.stopped() or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def _opening(desktop: Desktop, window: Window, title: str) -> Iterator[str]:
    command = _command_of(window)
    yield schema_line()
    yield "# Recorded play. Run it with --display :N to play into the window as it is open there."
    if command:
        yield "# With --set launch=true, it starts the program itself."
        yield "vars: {launch: false}"
    yield f"display: {to_yaml({'size': f'{desktop.screen.w}x{desktop.screen.h}'} | layout_of(desktop.connection))}"
    yield "steps:"
    if command:
        yield from (
            "  - launch:",
            "      if: ${launch}",
            *(f"      {name}: {to_yaml(v)}" for name, v in command.items()),
        )
    yield f"  {window_step(window, title)}"


def _command_of(window: Window) -> dict[str, object]:
    """Returns the command that started the window's program, if this machine can tell."""
    try:
        words = Path(f"/proc/{window.pid}/cmdline").read_bytes().removesuffix(b"\0").split(b"\0")
        return {"command": list(map(os.fsdecode, words)), "cwd": os.readlink(f"/proc/{window.pid}/cwd")}
    except OSError:
        return {}


def layout_of(connection: Connection) -> dict[str, str]:
    """Returns the `display` setting for a server's first keyboard layout, by which steps name keys."""
    names = connection.root.get_property(connection.get_atom("_XKB_RULES_NAMES"), X.AnyPropertyType, 0, 1024)
    fields = bytes(names.value).decode("latin-1").split("\0") if names else []
    layout, variant = (field.split(",")[0] for field in [*fields[2:4], "", ""][:2])
    name = f"{layout}({variant})" if variant else layout
    return {} if name in ("", "us") else {"layout": name}

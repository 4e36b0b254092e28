"""`gbscript doctor`."""

from __future__ import annotations

import contextlib
import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer

from gbscript import bundle
from gbscript.checker.loading import load_script
from gbscript.errors import GbscriptError, MachineError
from gbscript.game_time.driver import library_of
from gbscript.machine import extra_command, require_programs
from gbscript.processes.sandbox import require_sandbox
from gbscript.sound.server import PACKAGES as SOUND_PACKAGES

_OPTIONAL = {
    "setxkbmap": ("x11-xkb-utils", "display.layout"),
    "ffmpeg": ("ffmpeg", "--video"),
    "Xephyr": ("xserver-xephyr", "--watch"),
}
_EXTRAS = {"neural": "rapidocr", "agents": "gymnasium", "verifiers": "verifiers", "cluster": "distributed"}


def _open_display() -> None:
    from gbscript.checker.script import DisplaySettings
    from gbscript.runtime.world import World, WorldSettings

    with contextlib.closing(World(WorldSettings(DisplaySettings()))) as world:
        world.open_display()


def _open_reader() -> None:
    from gbscript.vision.ocr import Reader

    Reader().close()


def _require_extra(extra: str, module: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise MachineError(f"{module} is not installed", extra_command(extra))


def _meet_requirements(script: Path) -> None:
    require_programs(load_script(script).requires)


def _examine(what: str, attempt: Callable[[], object], needed: bool = False) -> bool:
    """Prints how an attempt went, and returns whether it worked."""
    try:
        attempt()
    except GbscriptError as error:
        typer.echo(f"{typer.style('MISSING ', 'red') if needed else typer.style('optional', 'yellow')}  {what}")
        for line in filter(None, [error.message, error.hint]):
            typer.echo(f"{'':12}{line}")
        return False
    typer.echo(f"{typer.style('ok      ', 'green')}  {what}")
    return True


def doctor_command() -> None:
    """Tell what this machine lacks, and how to install it."""
    sound = _examine("a private display, with XTest and capture (Xvfb)", _open_display, needed=True)
    sound &= _examine("reading text (Tesseract)", _open_reader, needed=True)
    _examine("the virtual clock (cc)", partial(library_of, "preload"))
    _examine("the sandbox, for exploring (bwrap)", require_sandbox)
    _examine("sound (pulseaudio)", partial(require_programs, SOUND_PACKAGES))
    for program, (package, use) in _OPTIONAL.items():
        _examine(f"{use} ({program})", partial(require_programs, {program: package}))
    for extra, module in _EXTRAS.items():
        _examine(f"the extra '{extra}'", partial(_require_extra, extra, module))
    for name, path in bundle.bundled_scripts().items():
        _examine(f"the bundled script '{name}'", partial(_meet_requirements, path))
    raise typer.Exit(0 if sound else MachineError.exit_code)

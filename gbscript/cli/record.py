"""`gbscript record`."""

from __future__ import annotations

import os
import shlex
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gbscript.cli.terminal import print_diagnostics
from gbscript.errors import InvalidInput, MachineError
from gbscript.language.diagnostics import Diagnostic, shown_path
from gbscript.language.limits import SCRIPT_BYTES
from gbscript.report.wording import plural, printable
from gbscript.signals import handling_stop_signals

if TYPE_CHECKING:
    from gbscript.x11.windows import Window

_SLOW_SHARE = 0.9
"""Of real time. A game that ran slower gets a warning."""


def record_command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The script to write. It must not exist yet.")],
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- COMMAND]", help="The game to launch on the virtual clock.")
    ] = None,
    display: Annotated[
        str | None, typer.Option(metavar=":N", help="The display that the window is on, or is to open on.")
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Text in the title of a window that is open already.")
    ] = None,
    check_key: Annotated[str, typer.Option(metavar="KEY", help="The key that adds a baseline.")] = "F12",
    seed: Annotated[int, typer.Option(help="Picks the launched game's randomness.")] = 0,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The size of the launched game's screen.")] = None,
) -> None:
    """Record your play as a script, until Ctrl-C or the window closes."""
    if command and window is not None:
        raise InvalidInput("--window names a window that is open already, so it cannot go with a command")
    if command:
        raise typer.Exit(_record_game(file, command, display, size, seed, check_key))
    if not (display and window):
        hint = "to launch the game, write: gbscript record FILE -- COMMAND"
        raise InvalidInput("recording an open window needs --display and --window", hint)
    _record_window(file, display, window)


def _record_game(file: Path, command: list[str], display: str | None, size: str | None, seed: int, key: str) -> int:
    from gbscript.authoring.game_recorder import GameRequest, record_game
    from gbscript.x11.keysyms import parse_chord

    if not (display := display or os.environ.get("DISPLAY")):
        raise MachineError("record needs a desktop to show the game on, and DISPLAY is not set")
    if len(keys := parse_chord(key)) > 1:
        raise InvalidInput(f"--check-key is one key, not the chord {key}")

    def announce() -> None:
        how = f"{keys[0]} adds a baseline. Ctrl-C here, or closing the window, stops."
        typer.echo(f"{typer.style('Recording', 'red', bold=True)} your play on {display}. {how}")

    game, run = record_game(file, GameRequest(command, display, size, seed, keys[0], announce))
    if game.game_seconds < _SLOW_SHARE * game.real_seconds:
        speed = f"{game.game_seconds / game.real_seconds:.0%}"
        game.warnings.append(f"this machine ran the game at {speed} of its speed; the script is exact all the same")
    print_diagnostics([*(Diagnostic(warning, severity="warning") for warning in game.warnings), *run.diagnostics])
    counts = f"{game.game_seconds:.1f} s of play and {plural(len(game.baselines), 'baseline')}"
    lines = [f"wrote {file} with {counts}; play it with", f"  {shlex.join(['gbscript', 'run', str(file)])}"]
    if (run.data["error"] or {}).get("fault"):
        shrink = shlex.join(["gbscript", "shrink", shown_path(run.folder)])
        lines += ["it fails as the game did; shorten it to the inputs that matter with", f"  {shrink}"]
    typer.echo(printable("\n".join(lines)))
    return run.exit_code


def _record_window(file: Path, display: str, window: str) -> None:
    from gbscript.authoring.recorder import RecordingRequest, record

    stop = threading.Event()

    def announce(found: Window) -> None:
        what = f"every key and click that goes to '{printable(found.title)}' on {display}"
        typer.echo(f"{typer.style('Recording', 'red', bold=True)} {what}. Ctrl-C here, or closing it, stops.")

    with handling_stop_signals(stop.set):
        played = record(file, RecordingRequest(display, window, announce, stop.is_set))
    warnings = [f"{control} is left out, as no step can press it" for control in played.left_out]
    if file.stat().st_size > SCRIPT_BYTES:
        warnings.append(f"a script may have {SCRIPT_BYTES:,} bytes; shorten this one, or split it with `include`")
    print_diagnostics(Diagnostic(warning, severity="warning") for warning in warnings)
    replay = shlex.join(["gbscript", "run", str(file), "--display", display])
    typer.echo(printable(f"wrote {file} with {plural(len(played.steps), 'timed step')}; play it with\n  {replay}"))

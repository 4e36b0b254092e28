"""`gbscript inspect`."""

from __future__ import annotations

import contextlib
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gbscript import bundle
from gbscript.checker.loading import find_script, load_script
from gbscript.cli.assignments import read_assignments, refuse_unused
from gbscript.cli.completion import complete_script
from gbscript.cli.flags import Assignments
from gbscript.cli.terminal import print_diagnostics, print_json
from gbscript.errors import Interrupted, InvalidInput, StepFailure
from gbscript.geometry import Box
from gbscript.language.diagnostics import Diagnostic, Position, shown_path
from gbscript.language.durations import parse_duration
from gbscript.machine import find_program
from gbscript.report.wording import printable

if TYPE_CHECKING:
    from gbscript.authoring.inspection import Finding
    from gbscript.authoring.sources import Snapshot, SnapshotOptions
    from gbscript.runtime.options import Options

_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif")
_SCRIPTS = (".yaml", ".yml")
_SETTLING_SECONDS = 2.0
_OUT = Path("results/inspect")
_MARK = "gbscript inspect"
"""Tells the pictures of an earlier inspection from a user's own."""


def inspect_command(
    target: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PICTURE | SCRIPT | -- COMMAND...]",
            help="What to look at; with --display alone, that display.",
            autocompletion=complete_script,
        ),
    ] = None,
    line: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop the script before this line.", show_default="its end")
    ] = None,
    display: Annotated[str | None, typer.Option(metavar=":N", help="Use this display, not a private one.")] = None,
    window: Annotated[str | None, typer.Option(metavar="TITLE", help="Look at the window with this title.")] = None,
    after: Annotated[str, typer.Option(metavar="DURATION", help="Wait this long before looking.")] = "0s",
    crop: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="Cut this region out for image_find, --glyphs or --cells.")
    ] = None,
    template: Annotated[Path, typer.Option(metavar="FILE", help="Where --crop saves it.")] = Path("template.png"),
    glyphs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add a picture of each character of --text to this folder.")
    ] = None,
    text: Annotated[
        str | None, typer.Option("--text", metavar="TEXT", help="The one line that --crop, or the picture, shows.")
    ] = None,
    cells: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add a picture of each of --names to this folder, for read_grid.")
    ] = None,
    grid: Annotated[
        str | None, typer.Option(metavar="COLUMNSxROWS", help="The board that --crop, or the picture, shows.")
    ] = None,
    names: Annotated[
        str | None, typer.Option(metavar="ROW/ROW/...", help="What each cell of --grid shows, as in xo./.x./..o")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the pictures.")] = _OUT,
    language: Annotated[str, typer.Option(metavar="NAME", help="Tesseract's name for the text's language.")] = "eng",
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what was found as JSON.")] = False,
) -> None:
    """Show what gbscript sees: windows, text and lanes, each with a step to paste."""
    from gbscript.authoring import sources
    from gbscript.authoring.cells import parse_names
    from gbscript.authoring.files import refuse_existing
    from gbscript.authoring.inspection import cut_board, cut_font, cut_template, survey
    from gbscript.runtime.options import Options

    words, given, delay = target or [], read_assignments(assignments), parse_duration(after)
    kind, region = _kind_of(words, line, display), None if crop is None else _region(crop)
    if kind != "script" and (line or given):
        raise InvalidInput(f"--{'line' if line else 'set'} is for a script, and this is a {kind}")
    if delay < 0:
        raise InvalidInput(f"--after {after} is negative")
    if (glyphs is None) != (text is None):
        raise InvalidInput("--glyphs and --text go together", "as in --crop 520,4,110,24 --text 2048 --glyphs digits")
    if len({cells is None, grid is None, names is None}) > 1 or (cells and glyphs):
        hint = "as in --crop 10,10,300,300 --grid 3x3 --names xo./.x./..o --cells marks"
        raise InvalidInput("--cells, --grid and --names go together, and not with --glyphs", hint)
    columns, rows = _grid(grid or "1x1")
    cell_names = parse_names(names or "", rows, columns) if cells else []
    if region and not (glyphs or cells):
        refuse_existing(template)
    source, options = Path(words[0]) if kind == "picture" else None, Options(given, display, report=False)
    look = sources.SnapshotOptions(window, delay, _SETTLING_SECONDS if kind == "command" else 0)
    _clear(out, source)
    if source:
        snapshot = sources.snapshot_of_file(source)
    elif kind == "display":
        snapshot = sources.snapshot_of_display(display or "", look)
    elif kind == "script":
        snapshot = _snapshot_of_script(find_script(words[0]), line, look, out / "run", options)
    else:
        with options.cancellation.on_signals():
            snapshot = sources.snapshot_of_command(_command(words), look, out / "run", options)
    if cells:
        findings = [cut_board(snapshot, region, rows, columns, cell_names, cells)]
    else:
        findings = [cut_font(snapshot, region, text or "", glyphs)] if glyphs else survey(snapshot, language)
    if region and not (glyphs or cells):
        cut, warning = cut_template(snapshot, region, template)
        findings.append(cut)
        print_diagnostics([Diagnostic(warning, severity="warning")] if warning else [])
    pictures = _save(snapshot, findings, out, with_frame=source is None)
    (_print_as_json if as_json else _print_findings)(snapshot, findings, pictures)


def _kind_of(words: list[str], line: int | None, display: str | None) -> str:
    if not words:
        if not display:
            raise InvalidInput("there is nothing to inspect", "name a picture, a script, a command or a --display")
        return "display"
    name = words[0]
    if len(words) > 1 or (any(map(str.isspace, name)) and find_program(name.split()[0]) and not Path(name).exists()):
        return "command"
    if name.lower().endswith(_PICTURES):
        return "picture"
    # A bundled script may have the name of its game's program.
    is_bundled = name in bundle.bundled_scripts() and (line or not find_program(name))
    return "script" if is_bundled or name.lower().endswith(_SCRIPTS) else "command"


def _command(words: list[str]) -> list[str]:
    """A command may come as one quoted line."""
    try:
        return words if len(words) > 1 or Path(words[0]).exists() else shlex.split(words[0])
    except ValueError as error:
        raise InvalidInput(f"cannot split the command into words: {error}") from None


def _region(text: str) -> Box:
    match = re.fullmatch(r"\[?\s*" + r"[\s,]+".join([r"(\d{1,5})"] * 4) + r"\s*\]?", text)
    if not (match and int(match[3]) and int(match[4])):
        raise InvalidInput(f"--crop takes X,Y,W,H, not '{text}'", "a corner, a width and a height: 40,25,120,30")
    return Box(*map(int, match.groups()))


def _grid(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,2})\s*[xX×]\s*([1-9]\d{0,2})", text)):
        raise InvalidInput(f"--grid takes COLUMNSxROWS, not '{text}'", "as in 8x8, or 10x20 for a tall board")
    return int(match[1]), int(match[2])


def _snapshot_of_script(path: Path, line: int | None, look: SnapshotOptions, out: Path, options: Options) -> Snapshot:
    """Runs a script up to a line, or else to the end of its steps, and looks there. Its `finally` still runs."""
    from rich.console import Console

    from gbscript.authoring.sources import snapshot_of_session, stop_line
    from gbscript.cli.live import LiveView, print_result
    from gbscript.runtime.session import Session

    refuse_unused(options.variables, [path])
    console = Console(stderr=True, highlight=False)
    snapshots: list[Snapshot] = []
    view = options.observer = LiveView(console)

    def stop_at_line(position: Position) -> None:
        if (position.file, position.line) == (shown_path(path), line) and not snapshots:
            snapshots.append(snapshot_of_session(session, look))
            raise Interrupted("stopped to be inspected")

    with contextlib.redirect_stdout(sys.stderr), options.cancellation.on_signals(), view.showing():
        line, options.before_step = line and stop_line(load_script(path, options.variables), line), stop_at_line
        with Session(out, path=path, **vars(options)) as session:
            if session.run() and not line:
                snapshots.append(snapshot_of_session(session, look))
    if snapshots:
        return snapshots[0]
    if (record := session.close()).passed:
        raise StepFailure(f"the script ended without reaching line {line}")
    print_result(console, record)
    raise typer.Exit(record.exit_code)


def _clear(out: Path, source: Path | None) -> None:
    """Deletes the last inspection's pictures, which after a failure could pass for this inspection's."""
    from gbscript.results.folder import refuse_foreign

    annotated = out / "annotated.png"
    if source and source.resolve() == annotated.resolve():
        raise InvalidInput(f"{source} would be overwritten", "inspect frame.png beside it, or give another --out")
    pictures = [annotated] if source else [annotated, out / "frame.png"]
    for picture in pictures if out != _OUT else ():
        refuse_foreign(picture, _MARK.encode())
    for picture in pictures:
        with contextlib.suppress(OSError):
            picture.unlink()


def _save(snapshot: Snapshot, findings: list[Finding], out: Path, with_frame: bool) -> dict[str, str]:
    from PIL import Image, PngImagePlugin

    from gbscript.authoring.annotation import annotate
    from gbscript.results.folder import written_whole

    pictures = {"annotated": annotate(snapshot.frames[-1], snapshot.offset, findings)}
    if with_frame:
        pictures["frame"] = Image.fromarray(snapshot.frames[-1])
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", _MARK)
    for name, picture in pictures.items():
        with written_whole(out / f"{name}.png") as partial:
            picture.save(partial, "PNG", pnginfo=notes, compress_level=1)
    return {name: shown_path(out / f"{name}.png") for name in pictures}


def _print_as_json(snapshot: Snapshot, findings: list[Finding], pictures: dict[str, str]) -> None:
    rows: list[dict[str, Any]] = [{"kind": f.kind, "what": f.what, "box": f.box, "step": f.step} for f in findings]
    print_json({"window": snapshot.window and snapshot.window.title, "pictures": pictures, "findings": rows})


def _print_findings(snapshot: Snapshot, findings: list[Finding], pictures: dict[str, str]) -> None:
    height, width = snapshot.frames[-1].shape[:2]
    subject = f"window '{snapshot.window.title}'" if snapshot.window else "screen" if "frame" in pictures else "picture"
    lines = [f"The {subject}, {width}x{height}. Regions are [x, y, w, h] in it.", ""]
    for number, finding in enumerate(findings, 1):
        note = (
            ""
            if finding.kind not in ("lanes", "glyphs", "cells") and "{point:" not in finding.step
            else f"  # {finding.what}"
        )
        lines.append(f"{number:>3}  {finding.kind:<8}  {list(finding.box)!s:<22}  {finding.step}{note}")
    lines += [""] if findings else ["No windows, text or lanes were found.", ""]
    typer.echo(printable("\n".join([*lines, *(f"{name}: {path}" for name, path in pictures.items())])))

"""`gbscript report`."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Annotated

import typer

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path


def report_command(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="The results folder of a run, a suite, an evaluation or an exploration."),
    ],
) -> None:
    """Render the pages of a results folder again, from its records."""
    typer.echo(shown_path(_render(Path(os.path.abspath(folder.parent if folder.is_file() else folder)))))


def _render(folder: Path) -> Path:
    """Writes the pages that belong to a folder, and returns the one to open."""
    from gbscript.report.evaluation import write_evaluation_pages
    from gbscript.report.exploration import write_exploration_page
    from gbscript.report.index import read_index
    from gbscript.report.page import write_report
    from gbscript.results import explore_record
    from gbscript.results.eval_record import SUMMARY, read_evaluation
    from gbscript.results.folder import INDEX, RECORD, REPORT

    if (folder / explore_record.SUMMARY).exists():
        return write_exploration_page(folder, explore_record.read_exploration(folder))
    if (folder / SUMMARY).exists():
        return write_evaluation_pages(folder, read_evaluation(folder))
    if (folder.parent / SUMMARY).exists():
        summary = read_evaluation(folder.parent)
        if any(row["folder"] == folder.name for row in (*summary.episodes, *summary.errors)):
            write_evaluation_pages(folder.parent, summary, only=[folder.name])
            return folder / REPORT
    if (folder / RECORD).exists() or not (index := read_index(folder)):
        return write_report(folder)
    for case in (*index.cases, *index.earlier):
        with contextlib.suppress(InvalidInput):  # a run that never began has no record
            write_report(folder / case.folder)
    return folder / INDEX

"""An evaluation as it happens, and its table of means."""

from __future__ import annotations

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from gbscript.agents.evaluation import Evaluation, Row
from gbscript.language.diagnostics import shown_path
from gbscript.report.wording import plural, printable


def follow(console: Console, rows: Iterable[Row], count: int) -> None:
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        for number, row in enumerate(progress.track(rows, count), 1):
            console.print(Text.assemble((f"{number:>{len(str(count))}}/{count} ", "dim"), _line(row)), soft_wrap=True)


def _line(row: Row) -> Text:
    if "error" in row:
        return Text.assemble(f"seed {row['seed']}  ", ("ERROR", "bold red"), "\n", printable(row["error"]))
    scores = (f"{name} {value:.3g}" for name, value in row.items() if isinstance(value, float))
    return Text(printable("  ".join([f"seed {row['seed']}", f"turns {row['turns']}", *scores])))


def print_means(console: Console, evaluation: Evaluation) -> None:
    table = Table("", Column("mean", justify="right"), Column("95% interval", justify="right"), box=box.SIMPLE_HEAD)
    for name, (mean, low, high) in evaluation.estimates().items():
        table.add_row(Text(printable(name)), f"{mean:.3f}", "" if low is None else f"{low:.3f} to {high:.3f}")
    if table.rows:
        console.print(table)
    finished, errors = len(evaluation.episodes), len(evaluation.errors)
    unplayed = len(evaluation.seeds) - finished - errors
    parts = [f"{plural(finished, 'episode')} finished"]
    parts += [f"{errors} ended in errors, which the means leave out"] if errors else []
    parts += [f"{unplayed} not played"] if unplayed else []
    line = printable(f"{', '.join(parts)}; results in {shown_path(evaluation.out)}")
    console.print(Text(line, "bold red" if evaluation.exit_code else "bold green"), soft_wrap=True)

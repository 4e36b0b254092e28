"""An evaluation as it happens, its table of means, and the comparison of two."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from gbscript.language.diagnostics import shown_path
from gbscript.report.wording import plural, printable
from gbscript.results.eval_record import Row

if TYPE_CHECKING:
    from gbscript.agents.evaluation import Evaluation


def follow(console: Console, rows: Iterable[Row], count: int) -> None:
    """Prints each episode's row as it comes, above a progress bar."""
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
    record = evaluation.record
    for name, found in record.means.items():
        table.add_row(Text(printable(name)), f"{found['mean']:.3f}", _interval(found["low"], found["high"]))
    if table.rows:
        console.print(table)
    finished, errors = len(record.episodes), len(record.errors)
    unplayed = record.planned - finished - errors
    parts = [f"{plural(finished, 'episode')} finished"]
    parts += [f"{errors} ended in errors, which the means leave out"] if errors else []
    parts += [f"{unplayed} not played"] if unplayed else []
    line = printable(f"{', '.join(parts)}; results in {shown_path(evaluation.out)}")
    console.print(Text(line, "bold red" if evaluation.exit_code else "bold green"), soft_wrap=True)


def print_comparison(console: Console, comparison: dict[str, Any]) -> None:
    for side in "ab":
        found = comparison[side]
        left_out = {"finished here alone": len(found["unpaired"]), "ended in errors": found["errors"]}
        notes = "".join(f"; {plural(count, 'episode')} {why}" for why, count in left_out.items() if count)
        console.print(Text(printable(f"{side.upper()}  {found['path']} ({found['player']}){notes}")), soft_wrap=True)
    headings = (Column(heading, justify="right") for heading in ("A", "B", "B - A", "95% interval"))
    table = Table("", *headings, "", box=box.SIMPLE_HEAD)
    for name, score in comparison["scores"].items():
        low, high = score["low"], score["high"]
        verdict = "" if low is None or low <= 0 <= high else "B is higher" if low > 0 else "B is lower"
        numbers = f"{score['a']:.3f}", f"{score['b']:.3f}", f"{score['difference']:+.3f}"
        table.add_row(Text(printable(name)), *numbers, _interval(low, high), verdict)
    console.print(table)
    console.print(f"paired on {plural(len(comparison['seeds']), 'seed')}")
    for difference in comparison["differs_in"]:
        console.print(Text(printable(f"the two differ in {difference}"), "yellow"), soft_wrap=True)


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{low:.3f} to {high:.3f}"

"""An evaluation's index.html, and a report.html for each of its episodes."""

from __future__ import annotations

from collections.abc import Container
from pathlib import Path

from gbscript.errors import InvalidInput
from gbscript.report.index import refuse_foreign_index
from gbscript.report.markup import write_page
from gbscript.report.page import describe_run
from gbscript.report.stored import naming_damage, read_record
from gbscript.report.turns import TRANSCRIPT, EpisodeView, read_episode
from gbscript.results.eval_record import SUMMARY, EvalRecord
from gbscript.results.folder import INDEX, RECORD, REPORT
from gbscript.results.record import Entry


def write_evaluation_pages(folder: Path, summary: EvalRecord, only: Container[str] | None = None) -> Path:
    """Writes the page of each episode, or `only` of those in some folders, and then the index. Returns its path."""
    rows = sorted([*summary.episodes, *summary.errors], key=lambda row: row["seed"])
    refuse_foreign_index(folder)
    with naming_damage(folder / SUMMARY):
        for number, row in enumerate(rows):
            if only is None or row["folder"] in only:
                _write_episode(folder, summary, rows, number)
        return write_page(folder / INDEX, "evaluation.html.j2", summary=summary, rows=rows)


def _write_episode(folder: Path, summary: EvalRecord, rows: list[Entry], number: int) -> Path:
    """Writes an episode's page. If a file of the episode is damaged, the page says so in place of the turns."""
    row, own = rows[number], folder / rows[number]["folder"]
    names: Entry = {"summary": summary, "row": row, "run": None, "episode": None, "damage": None}
    names |= {"before": rows[number - 1] if number else None, "after": next(iter(rows[number + 1 : number + 2]), None)}
    try:
        with naming_damage(own):
            run = describe_run(own, read_record(own)) if (own / RECORD).exists() else {}
            return write_page(own / REPORT, "episode.html.j2", **names | run | {"episode": _episode(folder, row)})
    except InvalidInput as error:
        return write_page(own / REPORT, "episode.html.j2", **names | {"damage": error.message})


def _episode(folder: Path, row: Entry) -> EpisodeView | None:
    own = folder / row["folder"]
    if "transcript" in row:
        return read_episode(folder / row["transcript"], own)
    # An episode that ended in an error has no result that names its transcript.
    latest = max(own.rglob(TRANSCRIPT), key=lambda path: path.stat().st_mtime_ns, default=None)
    return latest and read_episode(latest, own)

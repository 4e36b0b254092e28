"""An evaluation's folder: making room in it without losing an earlier evaluation."""

from __future__ import annotations

import itertools
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.report.index import refuse_foreign_index
from gbscript.results.eval_record import SUMMARY, EvalRecord, read_evaluation
from gbscript.results.folder import INDEX

EARLIER = "earlier"
_EPISODE_FOLDER = re.compile(r"seed--?\d+")


def earlier_evaluation(folder: Path) -> EvalRecord | None:
    """Returns the evaluation in a folder. Refuses a folder whose eval.json or index.html belongs to something else."""
    if (folder / SUMMARY).exists():
        refuse_foreign_index(folder)
        return read_evaluation(folder)
    if (folder / INDEX).exists():
        raise InvalidInput(f"{shown_path(folder / INDEX)} is not an evaluation's", "give this one another --out")
    return None


def set_aside(folder: Path) -> Path:
    """Moves a folder's evaluation to earlier/N, and returns that place. eval.json goes last, in case of a kill."""
    places = (folder / EARLIER / str(number) for number in itertools.count(1))
    place = next(place for place in places if not (place / SUMMARY).exists())
    episodes = [path.name for path in folder.iterdir() if _EPISODE_FOLDER.fullmatch(path.name)]
    try:
        place.mkdir(parents=True, exist_ok=True)
        for name in (*episodes, INDEX, SUMMARY):
            if (folder / name).exists():
                (folder / name).rename(place / name)
    except OSError as error:
        raise InvalidInput(f"cannot move the earlier evaluation to {shown_path(place)}: {error.strerror}") from None
    return place


def episode_folder(folder: Path, seed: int) -> Path:
    return folder / f"seed-{seed}"


def remove_episodes(folder: Path, seeds: Iterable[int]) -> None:
    """Deletes what unfinished episodes have left, so that their frames cannot mix with those of the next try."""
    for seed in seeds:
        shutil.rmtree(episode_folder(folder, seed), ignore_errors=True)

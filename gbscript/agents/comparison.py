"""Two evaluations side by side: how their settings differ, and their scores paired by seed."""

from __future__ import annotations

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from gbscript.agents.statistics import paired_difference
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.results.eval_record import EvalRecord, read_evaluation

_PLAYER_FLAGS = {
    "name": "--model",
    "temperature": "--temperature",
    "max_tokens": "--max-tokens",
    "history": "--history",
}
"""The settings of a model that change its play. Its address, retries and timeout do not."""
_SEED_VARIABLES = {"seed", "num_examples"}


def task_differences(first: EvalRecord, second: EvalRecord) -> list[str]:
    """Returns a phrase for each thing that decides the task, that both evaluations recorded, and that differs."""
    found = _differing({"the script": (first.name, second.name)})
    if first.variables is not None and second.variables is not None:
        names = sorted((first.variables.keys() | second.variables.keys()) - _SEED_VARIABLES)
        found += _differing({f"--set {n}": (first.variables.get(n), second.variables.get(n)) for n in names})
        found += _differing({"--clock": (first.clock, second.clock)})
    if first.files and second.files:
        changed = (name for name, digest in first.files.items() if second.files.get(name, digest) != digest)
        found += [f"the content of {name}" for name in changed]
    elif first.script and second.script and first.script.get("sha256") != second.script.get("sha256"):
        found.append("the script or a file that it reads")
    return found


def model_differences(first: EvalRecord, second: EvalRecord) -> list[str]:
    """Returns a phrase for each setting that decides a model's play, and that differs."""
    one, other = first.model or {}, second.model or {}
    return _differing({flag: (one.get(name), other.get(name)) for name, flag in _PLAYER_FLAGS.items()})


def _differing(pairs: dict[str, tuple[Any, Any]]) -> list[str]:
    return [f"{name} ({json.dumps(a)} and {json.dumps(b)})" for name, (a, b) in pairs.items() if a != b]


def compare_evaluations(first: Path, second: Path) -> dict[str, Any]:
    """Returns, for each score, both means and the mean of B minus A, over the seeds that both evaluations finished."""
    paths = {"a": first, "b": second}
    saved = {side: read_evaluation(path) for side, path in paths.items()}
    rows = {side: {row["seed"]: row for row in found.episodes} for side, found in saved.items()}
    if not (seeds := sorted(rows["a"].keys() & rows["b"].keys())):
        raise InvalidInput(
            f"{shown_path(first)} and {shown_path(second)} have finished no seed in common",
            "give both the same --seeds",
        )
    scores = {}
    for name in (name for name in saved["a"].means if name in saved["b"].means):
        a, b = ([rows[side][seed][name] for seed in seeds] for side in paths)
        change = paired_difference(name, a, b, any(name in found.proportions for found in saved.values()))
        scores[name] = {"a": fmean(a), "b": fmean(b), "difference": change.mean, "low": change.low, "high": change.high}
    sides = {
        side: {
            "path": str(paths[side]),
            "name": found.name,
            "model": found.model and found.model.get("name"),
            "player": found.player,
            "unpaired": sorted(rows[side].keys() - set(seeds)),
            "errors": len(found.errors),
        }
        for side, found in saved.items()
    }
    return sides | {"seeds": seeds, "scores": scores, "differs_in": task_differences(saved["a"], saved["b"])}

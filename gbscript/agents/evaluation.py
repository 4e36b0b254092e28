"""Many episodes of one script, and what they add up to."""

from __future__ import annotations

import contextlib
import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gbscript.agents import eval_folder
from gbscript.agents.environment import ClockName, Environment, failure_of, run_episode
from gbscript.agents.eval_folder import Row, SavedEvaluation
from gbscript.agents.model import Model, ModelPlayer
from gbscript.agents.seeds import spell_seeds
from gbscript.agents.statistics import Estimate, score_estimate
from gbscript.errors import GbscriptError, Interrupted, InvalidInput, StepFailure
from gbscript.language.diagnostics import shown_path
from gbscript.results.folder import Results, written_whole
from gbscript.runtime.options import Options
from gbscript.steps.agent_loop.episode import Episode, play
from gbscript.steps.agent_loop.transcript import TRANSCRIPT
from gbscript.steps.agent_loop.turns import Player
from gbscript.suite.job import Job, Outcome
from gbscript.suite.workers import run_jobs

_ERRORS_IN_A_ROW = 3
"""After this many, the rest would most likely fail too, each as slowly."""
_MODEL_FLAGS = {"name": "model", "timeout": "request-timeout"}


@dataclass(frozen=True)
class EvaluationSettings:
    model: Model | None = None
    """With none, the script's own player plays."""
    timeout_scale: float = 1.0
    clock: ClockName | None = None
    """Overrides the script's `clock`."""


def play_episode(job: Job) -> tuple[Row, tuple[str, ...]]:
    """Plays one episode in a job's process. Returns its row of eval.json, and the scores that are proportions."""
    settings: EvaluationSettings = job.settings
    ends: list[tuple[Row, tuple[str, ...]]] = []

    def drive(episode: Episode) -> None:
        extras: Row = {}
        with contextlib.ExitStack() as exits:

            def make_player() -> Player:
                if settings.model is None:
                    return episode.player()
                player = exits.enter_context(contextlib.closing(ModelPlayer(settings.model, episode.prompt)))
                extras["usage"] = player.usage
                return player

            state = play(episode, make_player)
        assert episode.folder
        path = episode.folder / TRANSCRIPT
        name = eval_folder.episode_folder(Path(), job.variables["seed"])  # on a cluster, job.out is the worker's copy
        extras["transcript"] = str(name / path.relative_to(job.out) if path.is_relative_to(job.out) else path)
        scores = state.scores()
        ends.append((scores | extras | scores, state.proportions))  # a metric may be called `usage`

    options = Options(job.variables, timeout_scale=settings.timeout_scale, clock=settings.clock)
    record = run_episode(job.script, job.out, options, drive)
    if not (ends and record.passed):
        raise failure_of(record)
    return ends[0]


class Evaluation:
    """Plays one episode for each seed. An episode that ends in an error is listed apart, and counts in no mean."""

    def __init__(self, environment: Environment, seeds: Sequence[int], out: Path, settings: EvaluationSettings) -> None:
        self.out, self.seeds = out.absolute(), list(seeds)
        self.episodes: list[Row] = []
        self.errors: list[Row] = []
        self.status = "running"
        self.exit_code = 0
        self._environment, self._settings = environment, settings
        self._proportions: set[str] = set()
        self._version = version("gbscript")

    @contextlib.contextmanager
    def opened(self, resume: bool, seeds_given: bool = True) -> Iterator[str | None]:
        """Locks the folder, and takes over or moves aside the evaluation in it. Gives a line that says which."""
        with contextlib.closing(Results(self.out)):
            earlier, notice = eval_folder.earlier_evaluation(self.out), None
            if earlier and resume:
                notice = self._take_over(earlier, seeds_given)
            elif earlier:
                notice = (
                    f"the earlier evaluation in this folder is now in {shown_path(eval_folder.set_aside(self.out))}"
                )
            self._save()
            yield notice

    def _take_over(self, earlier: SavedEvaluation, seeds_given: bool) -> str:
        now = SavedEvaluation.model_validate(json.loads(json.dumps(self.as_json())))
        if changed := eval_folder.differences(earlier.task() | earlier.player(), now.task() | now.player()):
            raise InvalidInput(
                f"the evaluation in {shown_path(self.out)} differs from this one in {changed[0]}",
                f"it was made by: {earlier.command}" if earlier.command else "leave out --resume to start afresh",
            )
        self.episodes, self._proportions = earlier.episodes, set(earlier.proportions)
        added = self.seeds if seeds_given or not earlier.seeds else []
        self.seeds = list(dict.fromkeys([*earlier.seeds, *added, *(row["seed"] for row in self.episodes)]))
        eval_folder.remove_episodes(self.out, self.missing())
        unchecked = "; its eval.json records no --set values to compare" if earlier.format == 1 else ""
        return f"resuming after {len(self.episodes)} of {len(self.seeds)} episodes{unchecked}"

    def missing(self) -> list[int]:
        """Returns the seeds that have no finished episode."""
        finished = {row["seed"] for row in self.episodes}
        return [seed for seed in self.seeds if seed not in finished]

    def play(self, at_once: int | None, cluster: str | None) -> Iterator[Row]:
        """Plays the missing episodes, and yields the row of each once that row is on disk."""
        script, given = self._environment.path, self._environment.given
        jobs = (
            Job(
                play_episode, script, eval_folder.episode_folder(self.out, seed), given | {"seed": seed}, self._settings
            )
            for seed in self.missing()
        )
        streak = 0
        with contextlib.closing(run_jobs(jobs, at_once, cluster)) as outcomes:
            try:
                for job, outcome in outcomes:
                    if outcome.error and outcome.error.exit_code == Interrupted.exit_code:
                        continue
                    yield self._keep(job, outcome)
                    streak = streak + 1 if outcome.error else 0
                    if streak == _ERRORS_IN_A_ROW or self.exit_code > StepFailure.exit_code:
                        break
            except Interrupted:
                self.exit_code = Interrupted.exit_code
            except GbscriptError as error:
                self.exit_code = error.exit_code
                raise
            finally:
                self._finish()

    def _keep(self, job: Job, outcome: Outcome) -> Row:
        result, proportions = outcome.result or ({}, ())
        row: Row = {"seed": job.variables["seed"]} | result | {"folder": job.out.name}
        self._proportions.update(proportions)
        if error := outcome.error:
            row["error"] = error.message
            self.exit_code = max(self.exit_code, error.exit_code)
        rows = self.errors if error else self.episodes
        rows.append(row)
        rows.sort(key=lambda row: row["seed"])
        self._save()
        return row

    def _finish(self) -> None:
        if len(self.episodes) < len(self.seeds):
            self.exit_code = self.exit_code or StepFailure.exit_code
        self.status = {0: "passed", Interrupted.exit_code: "interrupted"}.get(self.exit_code, "failed")
        self._save()

    def estimates(self) -> dict[str, Estimate]:
        names = ("reward", *self._environment.metrics, "turns") if self.episodes else ()
        columns = {name: [row[name] for row in self.episodes if name in row] for name in names}
        return {
            name: score_estimate(name, found, name in self._proportions) for name, found in columns.items() if found
        }

    def as_json(self) -> dict[str, Any]:
        """Returns eval.json. No time is in it, so an evaluation that was resumed equals one that ran through."""
        model, environment = self._settings.model, self._environment
        return {
            "format": eval_folder.FORMAT,
            "gbscript": self._version,
            "name": environment.name,
            "status": self.status,
            "command": self._command(),
            "script": {"path": str(environment.path), "sha256": environment.digest},
            "variables": environment.shown_variables,
            "clock": self._settings.clock,
            "timeout_scale": self._settings.timeout_scale,
            "model": model and asdict(model.shown()),
            "seeds": self.seeds,
            "planned": len(self.seeds),
            "episodes": self.episodes,
            "errors": self.errors,
            "proportions": sorted(self._proportions),
            "means": {name: found._asdict() for name, found in self.estimates().items()},
        }

    def _command(self) -> str:
        """Returns the command line that repeats the evaluation."""
        settings, environment = self._settings, self._environment
        model = asdict(settings.model.shown()) if settings.model else {}
        flags = {"seeds": spell_seeds(self.seeds), "clock": settings.clock}
        flags |= {"timeout-scale": None if settings.timeout_scale == 1 else f"{settings.timeout_scale:g}"}
        flags |= {_MODEL_FLAGS.get(name, name.replace("_", "-")): value for name, value in model.items()}
        words = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
        for name, value in environment.shown_variables.items():
            plain = isinstance(value, str) and value.isidentifier() and value.lower() not in ("true", "false", "null")
            words.append(f"--set={name}={value if plain else json.dumps(value, ensure_ascii=False)}")
        return shlex.join(["gbscript", "eval", str(environment.path), *words])

    def _save(self) -> None:
        with written_whole(self.out / eval_folder.SUMMARY) as path:
            path.write_text(json.dumps(self.as_json(), indent=1) + "\n")

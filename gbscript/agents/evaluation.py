"""Many episodes of one script, and what they add up to."""

from __future__ import annotations

import contextlib
import json
import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from gbscript.agents import eval_folder
from gbscript.agents.comparison import model_differences, task_differences
from gbscript.agents.environment import ClockName, Environment, open_episode
from gbscript.agents.fingerprint import fingerprint
from gbscript.agents.model import Model, ModelPlayer
from gbscript.agents.seeds import spell_seeds
from gbscript.agents.statistics import score_estimate
from gbscript.errors import GbscriptError, Interrupted, InvalidInput, StepFailure
from gbscript.language.diagnostics import shown_path
from gbscript.report.evaluation import write_evaluation_pages
from gbscript.results.eval_record import FORMAT, EvalRecord, Row
from gbscript.results.folder import Results
from gbscript.runtime.options import Options
from gbscript.steps.agent_loop.transcript import TRANSCRIPT
from gbscript.suite.job import Job, Outcome
from gbscript.suite.workers import run_jobs

_ERRORS_IN_A_ROW = 3
"""After this many, the rest would most likely fail too, each as slowly."""
_PAGES_SHARE = 0.1
"""The most of its time that an evaluation spends on bringing its index up to date."""
_QUICK_INDEX_ROWS = 200
"""With no more episodes than this, the index is written after each."""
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
    options, extras = Options(job.variables, timeout_scale=settings.timeout_scale, clock=settings.clock), Row()
    with open_episode(job.script, job.out, options) as episode:
        if settings.model:
            with contextlib.closing(ModelPlayer(settings.model, episode.prompt)) as model:
                extras["usage"] = model.usage
                episode.play(model)
        else:
            episode.play(episode.player())
    assert episode.folder
    path = episode.folder / TRANSCRIPT
    name = eval_folder.episode_folder(Path(), job.variables["seed"])  # on a cluster, job.out is the worker's copy
    extras["transcript"] = str(name / path.relative_to(job.out) if path.is_relative_to(job.out) else path)
    scores = episode.state.scores()
    return scores | extras | scores, episode.state.proportions  # a metric may be called `usage`


class Evaluation:
    """Plays one episode for each seed. An episode that ends in an error is listed apart, and counts in no mean."""

    def __init__(self, environment: Environment, seeds: Sequence[int], out: Path, settings: EvaluationSettings) -> None:
        self.out, self.exit_code = out.absolute(), 0
        self._environment, self._settings = environment, settings
        self._without_page: set[str] = set()
        self._next_index = 0.0
        self.record = EvalRecord(
            format=FORMAT,
            gbscript=version("gbscript"),
            name=environment.name,
            status="running",
            script={"path": str(environment.path), "sha256": environment.digest},
            files=fingerprint(environment.plan, environment.given),
            variables=json.loads(json.dumps(environment.shown_variables)),
            clock=settings.clock,
            timeout_scale=settings.timeout_scale,
            player=settings.model.name if settings.model else environment.player,
            model=asdict(settings.model.shown()) if settings.model else None,
            seeds=list(seeds),
            planned=len(seeds),
            episodes=[],
            errors=[],
            means={},
        )

    @contextlib.contextmanager
    def opened(self, resume: bool, seeds_given: bool = True) -> Iterator[str | None]:
        """Locks the folder, and takes over or moves aside the evaluation in it. Gives a line that says which."""
        with contextlib.closing(Results(self.out)):
            earlier, notice = eval_folder.earlier_evaluation(self.out), None
            if earlier and resume:
                notice = self._take_over(earlier, seeds_given)
            elif earlier:
                place = shown_path(eval_folder.set_aside(self.out))
                notice = f"the earlier evaluation in this folder is now in {place}"
            self.record.command = self._command()
            self._save()
            yield notice

    def _take_over(self, earlier: EvalRecord, seeds_given: bool) -> str:
        record = self.record
        if changed := task_differences(earlier, record) + model_differences(earlier, record):
            made_by = f"; it was made by: {earlier.command}" if earlier.command else ""
            raise InvalidInput(
                f"the evaluation in {shown_path(self.out)} differs from this one in {changed[0]}",
                f"leave out --resume to start afresh{made_by}",
            )
        record.episodes, record.proportions = earlier.episodes, earlier.proportions
        added = record.seeds if seeds_given or not earlier.seeds else []
        record.seeds = list(dict.fromkeys([*earlier.seeds, *added, *(row["seed"] for row in record.episodes)]))
        record.planned = len(record.seeds)
        eval_folder.remove_episodes(self.out, self.missing())
        self._without_page = {row["folder"] for row in record.episodes}
        unchecked = "" if earlier.files else "; its eval.json cannot tell whether the game has changed"
        return f"resuming after {len(record.episodes)} of {record.planned} episodes{unchecked}"

    def missing(self) -> list[int]:
        """Returns the seeds that have no finished episode."""
        finished = {row["seed"] for row in self.record.episodes}
        return [seed for seed in self.record.seeds if seed not in finished]

    def play(self, at_once: int | None, cluster: str | None) -> Iterator[Row]:
        """Plays the missing episodes, and yields the row of each once that row is on disk."""
        streak = 0
        with contextlib.closing(run_jobs(map(self._job, self.missing()), at_once, cluster)) as outcomes:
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

    def _job(self, seed: int) -> Job:
        folder, variables = eval_folder.episode_folder(self.out, seed), self._environment.given | {"seed": seed}
        return Job(play_episode, self._environment.path, folder, variables, self._settings)

    def _keep(self, job: Job, outcome: Outcome) -> Row:
        result, proportions = outcome.result or ({}, ())
        row: Row = {"seed": job.variables["seed"]} | result | {"folder": job.out.name}
        self.record.proportions = sorted({*self.record.proportions, *proportions})
        if error := outcome.error:
            row["error"] = error.message
            self.exit_code = max(self.exit_code, error.exit_code)
        rows = self.record.errors if error else self.record.episodes
        rows.append(row)
        rows.sort(key=lambda row: row["seed"])
        self._without_page.add(row["folder"])
        self._save()
        return row

    def _finish(self) -> None:
        if self.missing():
            self.exit_code = self.exit_code or StepFailure.exit_code
        self.record.status = {0: "passed", Interrupted.exit_code: "interrupted"}.get(self.exit_code, "failed")
        self.record.write(self.out)
        write_evaluation_pages(self.out, self.record)  # every page, since each links to the next

    def _save(self) -> None:
        """Writes eval.json with the present means, and the pages that show it."""
        record = self.record
        for name in ("reward", *self._environment.metrics, "turns"):
            if found := [row[name] for row in record.episodes if name in row]:
                record.means[name] = score_estimate(name, found, name in record.proportions)._asdict()
        record.write(self.out)
        if (began := time.monotonic()) >= self._next_index or len(record.episodes) <= _QUICK_INDEX_ROWS:
            write_evaluation_pages(self.out, record, only=self._without_page)
            self._without_page.clear()
            self._next_index = began + (time.monotonic() - began) / _PAGES_SHARE

    def _command(self) -> str:
        """Returns the command line that repeats the evaluation."""
        settings, environment = self._settings, self._environment
        flags = {"seeds": spell_seeds(self.record.seeds), "clock": settings.clock}
        flags |= {"timeout-scale": None if settings.timeout_scale == 1 else f"{settings.timeout_scale:g}"}
        for name, value in (self.record.model or {}).items():
            flags[_MODEL_FLAGS.get(name, name.replace("_", "-"))] = value
        words = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
        for name, value in environment.shown_variables.items():
            plain = isinstance(value, str) and value.isidentifier() and value.lower() not in ("true", "false", "null")
            words.append(f"--set={name}={value if plain else json.dumps(value, ensure_ascii=False)}")
        return shlex.join(["gbscript", "eval", str(environment.path), *words])

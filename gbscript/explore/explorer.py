"""Runs an exploration: hands out episodes, merges them in their order, and has each new ending examined."""

from __future__ import annotations

import collections
import math
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gbscript.errors import GbscriptError, Interrupted, InvalidInput
from gbscript.explore.episode import GOAL, Assignment, Ending, Report, play_episode
from gbscript.explore.examination import Case, examine, write_script
from gbscript.explore.folder import FINDINGS, ROUTE, Folder
from gbscript.explore.game import Conditions
from gbscript.explore.moves import SECOND
from gbscript.language.diagnostics import diagnostics_of
from gbscript.report.exploration import write_exploration_page
from gbscript.results.explore_record import SCREENS, Finding, MappedScreen
from gbscript.results.record import Entry
from gbscript.suite.job import Job, Outcome
from gbscript.suite.workers import Workers

_MOST_EXAMINATIONS = 3
"""How many of the episodes that met a fault are tried, for one in which it comes again."""
_MOST_ERRORS = 3
"""Exploring gives up after this many episodes in a row that could not be played."""
_MOST_WARNINGS, _MOST_POINTS = 10, 400
_SAVING_SHARE = 0.03
"""The most of the time that goes on saving. A new finding is saved at once."""
_DEAD_END_TRIES = 20
_NO_EFFECT = "no input led to another screen; check `keys`, `clicks` and `actions`, or go further in the set-up"
_DOES_NOT_REPEAT = (
    "the game does not repeat: the same inputs gave another frame, so earlier screens cannot be returned to for sure, "
    "and a finding may not come again. It may depend on a file outside its home, the network or racing threads; "
    "`mask` leaves out a part of the picture that differs"
)


@dataclass
class Plan:
    script: Path
    variables: dict[str, Any] = field(default_factory=dict)
    conditions: Conditions = field(default_factory=Conditions)
    seconds: float = math.inf
    episodes: float = math.inf
    findings: float = math.inf
    """Exploring ends at the first of these three limits."""
    shrink_seconds: float = 120
    jobs: int = 1
    cluster: str | None = None
    has_aim: bool = False


class Explorer:
    """`given` is a job's function that gives an ending to examine, and the signature that the ending must have."""

    def __init__(self, plan: Plan, folder: Folder, given: tuple[Callable[[Job], Ending], str] | None = None) -> None:
        self._given = given
        self._plan, self._folder, self.record = plan, folder, folder.record
        self._archive, self._endings = folder.state.archive, folder.state.endings
        self._first_episode, self._planned = self._archive.episodes, 0
        self._episodes: collections.deque[tuple[Future[Outcome], Assignment]] = collections.deque()
        self._examinations: dict[Future[Outcome], Finding] = {}
        self._untried: dict[str, list[Ending]] = collections.defaultdict(list)
        self._renamed: set[str] = set()
        """The scripts of the findings that have taken another signature, as when the line of an error has moved."""
        self._errors, self._next_save = 0, 0.0
        self._began = time.monotonic() - self.record.seconds

    def run(self) -> Generator[Finding | str | None, None, None]:
        """Yields each finding once it has been examined, each warning, and None now and then."""
        record, self._deadline = self.record, time.time() + self._plan.seconds
        record.warnings, finished = [], False
        try:
            with Workers(self._plan.jobs, self._plan.cluster) as self._workers:
                if self._given:
                    self._take_given(*self._given)
                mended = [found for found in record.mended if not self._standing(found.signature)]
                for earlier in filter(None, [*record.findings, *mended, record.route]):
                    if earlier not in self._examinations.values():
                        self._examine(earlier, self._endings[earlier.signature])
                while self._examinations and not self._workers.interruptions:
                    yield from self._collect()
                while self._hand_out() and not self._workers.interruptions:
                    yield from self._collect()
                finished = not self._workers.interruptions
            if finished and record.screens == 1 and not record.findings:
                self._warn(_NO_EFFECT)
                yield f"warning: {_NO_EFFECT}"
        finally:
            record.status = "finished" if finished else "interrupted"
            self._save()
            write_exploration_page(self._folder.path, record)

    def _job(self, function: Any, out: Path, settings: Any) -> Job:
        return Job(function, self._plan.script, out, self._plan.variables, settings)

    def _take_given(self, function: Callable[[Job], Ending], signature: str) -> None:
        outcome = self._workers.submit(self._job(function, self._folder.path, self._plan.conditions)).result()
        if outcome.error:
            raise outcome.error
        if outcome.result.signature != signature:
            raise GbscriptError(f"played again, the run ends in another fault: {outcome.result.message}")
        self._add(outcome.result)

    def _hand_out(self) -> bool:
        """Keeps the workers supplied, and tells whether any work is left.

        An episode is planned from all but a fixed number of those before it, so no result depends on a worker's speed.
        """
        plan, record = self._plan, self.record
        done = (record.route and record.route.repeats is not False) or len(record.findings) >= plan.findings
        room = 2 * plan.jobs - 1 if self._archive.entries else 1
        while (
            len(self._episodes) < room and not done and self._planned < plan.episodes and time.time() < self._deadline
        ):
            assignment = self._archive.plan(
                f"{record.seed}/{self._first_episode + self._planned}",
                record.strategy == "random",
                conditions=plan.conditions,
                deadline=self._deadline,
                has_aim=plan.has_aim,
                known_to_freeze=any(found.kind == "freeze" for found in record.findings),
            )
            job = self._job(play_episode, self._folder.path / "episode", assignment)
            self._episodes.append((self._workers.submit(job), assignment))
            self._planned += 1
        return bool(self._episodes or self._examinations)

    def _collect(self) -> Iterator[Finding | str | None]:
        """Waits briefly, and deals with the examinations that are over and with at most one episode."""
        first = [self._episodes[0][0]] if self._episodes else []
        known = len(self.record.warnings)
        for future in wait([*first, *self._examinations], 0.25, FIRST_COMPLETED).done:
            outcome = future.result()
            if isinstance(outcome.error, Interrupted):
                self._workers.interruptions = self._workers.interruptions or 1
            elif future in self._examinations:
                yield from self._examined(self._examinations.pop(future), outcome)
            else:
                self._played(self._episodes.popleft()[1], outcome)
        self.record.seconds = round(time.monotonic() - self._began, 1)
        yield from (f"warning: {text}" for text in self.record.warnings[known:])
        yield None

    def _warn(self, text: str) -> None:
        if text not in self.record.warnings and len(self.record.warnings) < _MOST_WARNINGS:
            self.record.warnings.append(text)

    def _played(self, assignment: Assignment, outcome: Outcome) -> None:
        self._errors = self._errors + 1 if outcome.error else 0
        if error := outcome.error:
            never_played = self._archive.episodes == self._first_episode
            if never_played or self._errors == _MOST_ERRORS or error.exit_code != GbscriptError.exit_code:
                raise error
            self._warn(f"an episode could not be played: {error.message}")
        if not isinstance(report := outcome.result, Report):
            return
        record, archive = self.record, self._archive
        entry, before = archive.entries.get(assignment.cell), set(archive.entries)
        if report.strayed and entry and entry.episode >= self._first_episode:
            self._warn(_DOES_NOT_REPEAT)
        pictures = archive.merge(assignment, report)
        for number in pictures.keys() & archive.entries.keys():
            self._folder.write(f"{SCREENS}/{number}.jpg", pictures[number])
        for number in before - archive.entries.keys():
            (self._folder.path / SCREENS / f"{number}.jpg").unlink(missing_ok=True)
        record.episodes, record.screens = archive.episodes, len(archive.entries)
        record.best_score = archive.best_score if self._plan.has_aim else None
        record.game_seconds = round(record.game_seconds + report.time / SECOND, 3)
        record.progress = record.progress[:: 1 + (len(record.progress) >= _MOST_POINTS)]
        record.progress.append((record.seconds, record.screens))
        if report.warning:
            self._warn(report.warning)
        if report.ending:
            self._add(report.ending)
        elif not archive.entries and time.time() < self._deadline:
            raise InvalidInput(
                "the game ended before it could be played", "the steps must leave it running in a window"
            )
        if time.monotonic() > self._next_save:
            self._save()

    def _standing(self, signature: str) -> Finding | None:
        return next((f for f in (*self.record.findings, self.record.route) if f and f.signature == signature), None)

    def _add(self, ending: Ending) -> None:
        """Counts an ending. The first with its signature gets its script at once, and is then examined."""
        record = self.record
        if known := self._standing(ending.signature):
            known.times += 1
            if not known.repeats and (known.times <= _MOST_EXAMINATIONS or known.kind == GOAL):
                self._untried[known.signature].append(ending)
                self._examine_untried(known)
            return
        place = ROUTE if ending.kind == GOAL else f"{FINDINGS}/{len(record.findings) + len(record.mended) + 1}"
        job = self._job(examine, self._folder.path / place, None)
        finding = write_script(job, ending, ending.route, self._plan.conditions.sandbox)
        finding.script, finding.episode, finding.seconds = f"{place}/{finding.script}", record.episodes, record.seconds
        if ending.kind == GOAL:
            record.route = finding
        else:
            record.findings.append(finding)
        self._endings[ending.signature] = ending
        self._save()
        self._examine(finding, ending)

    def _examine_untried(self, finding: Finding) -> None:
        if finding.repeats is False and self._untried[finding.signature]:
            finding.repeats = None
            self._examine(finding, self._untried[finding.signature].pop(0))

    def _examine(self, finding: Finding, ending: Ending) -> None:
        seconds = 0 if finding.repeats and not finding.cut_short else self._plan.shrink_seconds
        case = Case(ending, self._plan.conditions, seconds, self._archive.map.copy())
        job = self._job(examine, (self._folder.path / finding.script).parent, case)
        self._examinations[self._workers.submit(job)] = finding

    def _examined(self, finding: Finding, outcome: Outcome) -> Iterator[Finding | str]:
        record, place = self.record, Path(finding.script).parent
        if outcome.error:
            if outcome.error.exit_code != GbscriptError.exit_code or finding.repeats:
                raise outcome.error
            self._warn(f"{finding.script} could not be tried: {diagnostics_of(outcome.error)[0].message}")
            finding.repeats = False
        else:
            result, route, error = outcome.result
            if finding.repeats and not result.repeats:
                yield from self._changed(finding, error)
                return
            self._reopen(finding)
            finding.message, finding.inputs, finding.steps = result.message, result.inputs, result.steps
            finding.report, finding.replay = (name and f"{place}/{name}" for name in (result.report, result.replay))
            finding.repeats, finding.cut_short = result.repeats, result.cut_short
            self._endings[finding.signature] = replace(self._endings[finding.signature], route=route, guesses=[])
        self._save()
        self._examine_untried(finding)
        if finding.repeats is not None and finding in (*record.findings, record.route):
            yield finding

    def _changed(self, finding: Finding, error: Entry | None) -> Iterator[str]:
        """Deals with an earlier finding whose script now ends otherwise. It is mended only if the script passes."""
        record, fault = self.record, error and error.get("fault")
        if finding.kind == GOAL:
            record.route = None
            yield "the route no longer works"
        elif fault and not self._standing(fault["signature"]) and finding.script not in self._renamed:
            self._renamed.add(finding.script)
            ending = replace(self._endings[finding.signature], kind=fault["kind"], signature=fault["signature"])
            self._endings[ending.signature] = ending
            finding.kind, finding.signature, finding.cut_short = ending.kind, ending.signature, False
            self._reopen(finding)
            self._examine(finding, ending)
        elif error and finding in record.findings:
            self._warn(f"{finding.script} now fails in another way: {error['message'].splitlines()[0]}")
        elif finding in record.findings:
            record.findings.remove(finding)
            record.mended.append(finding)
            yield f"mended: {finding.signature}"
        self._save()

    def _reopen(self, finding: Finding) -> None:
        if finding in self.record.mended and not self._standing(finding.signature):
            self.record.mended.remove(finding)
            self.record.findings.append(finding)

    def _save(self) -> None:
        began, record, screen_map = time.monotonic(), self.record, self._archive.map
        entries = self._archive.entries
        record.map = [
            MappedScreen(
                number=number,
                scene=cell.scene,
                game_seconds=entries[number].arrival.time / SECOND,
                dead_end=screen_map.is_dead_end(number, _DEAD_END_TRIES),
                leads_to={end: name for name, end in reversed(cell.edges.items()) if end != number and end in entries},
            )
            for number, cell in screen_map.cells.items()
        ]
        record.scenes = len({screen.scene for screen in record.map})
        self._folder.save()
        self._next_save = began + (time.monotonic() - began) / _SAVING_SHARE

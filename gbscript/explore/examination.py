"""Examines a fault or a route to the goal, in a worker: plays it again, shrinks it, and runs its script."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image as Pillow

from gbscript.checker.loading import load_script
from gbscript.errors import Fault, StepFailure
from gbscript.explore import screens
from gbscript.explore.episode import GOAL, Ending, thumbnail
from gbscript.explore.game import Conditions, Game, GameOver, game_of
from gbscript.explore.moves import SECOND, Move, Route, duration, presses, tidy
from gbscript.explore.screen_map import ScreenMap
from gbscript.explore.scripts import ScriptWriter
from gbscript.explore.shrinker import Shrinker
from gbscript.results.explore_record import Finding
from gbscript.results.folder import REPORT, written_whole
from gbscript.results.record import Entry
from gbscript.runtime.options import Options
from gbscript.runtime.session import run_script
from gbscript.suite.job import Job

SCRIPT, _RUN, _REPLAY = "script.gbs.yaml", "run", "replay.webp"
_FILM_WIDTH, _FILM_FRAMES, _FILM_INTERVAL = 480, 150, 0.1


@dataclass
class Case:
    ending: Ending
    conditions: Conditions
    seconds: float
    """For shrinking."""
    map: ScreenMap


class Examined(NamedTuple):
    finding: Finding
    """It `repeats` only if its script gave the same fault when it was run."""
    route: Route
    error: Entry | None
    """How the script failed, as in run.json."""


def write_script(job: Job, ending: Ending, route: Route, sandbox: bool) -> Finding:
    """Writes the script of a route into the job's folder. The finding's paths are from there."""
    writer = ScriptWriter(load_script(job.script, job.variables), job.out / SCRIPT, sandbox)
    to_goal = ending.kind == GOAL
    heading = "Plays to the goal." if to_goal else f"Fails while this {ending.kind} is there: {ending.signature}"
    with written_whole(job.out / SCRIPT) as draft:
        draft.write_text(writer.text(heading, route, to_goal), encoding="utf-8")
    steps = writer.inputs(route, to_goal)
    return Finding(
        kind=ending.kind,
        signature=ending.signature,
        message=ending.message,
        inputs=presses(route),
        steps=steps,
        script=SCRIPT,
    )


def examine(job: Job) -> Examined:
    case: Case = job.settings
    trials = Trials(game_of(job, case.conditions), case.ending)
    whole = tidy(case.ending.route)
    candidates, shrunk = [whole], False
    # A guess that works has shown that the fault comes again, at a fraction of the whole route's cost.
    if first := next(
        filter(None, map(trials.play, [*sorted(map(tidy, case.ending.guesses), key=presses), whole])), None
    ):
        shrinker = Shrinker(first, trials.play, case.seconds, lambda route: trials.places(route, case.map))
        candidates[:0] = [shrinker.shrink() if case.seconds else first]
        shrunk = not shrinker.cut_short
    for route in dict.fromkeys(candidates):
        finding = write_script(job, case.ending, route, case.conditions.sandbox)
        error = _error_of_script(job, case.conditions)
        finding.repeats, finding.report = trials.comes_again(error), f"{_RUN}/{REPORT}"
        if finding.repeats:
            finding.message = error["message"] if error else finding.message
            finding.cut_short = not shrunk or route != candidates[0]
            finding.replay = trials.film(route, job.out / _REPLAY)
            break
    return Examined(finding, route, error)


def _error_of_script(job: Job, conditions: Conditions) -> Entry | None:
    shutil.rmtree(job.out / _RUN, ignore_errors=True)
    options = Options(variables=job.variables, timeout_scale=conditions.timeout_scale)
    record = run_script(job.out / SCRIPT, job.out / _RUN, options)
    if record.data["status"] == "interrupted":
        raise KeyboardInterrupt
    error: Entry | None = record.data["error"]
    return error


class Trials:
    """Plays routes, to see whether they come to the same ending."""

    def __init__(self, game: Game, ending: Ending) -> None:
        self._game, self._ending = game, ending
        self._assertions = {ending.message.partition("\n")[0]}
        """How the failing step of an `assert` fault has put it."""

    def comes_again(self, error: Entry | None) -> bool:
        """Tells whether a script that ended with this error, or with none, has come to the ending."""
        if self._ending.kind == GOAL or not error:
            return self._ending.kind == GOAL and not error
        if self._ending.kind == "assert":
            return error["message"].partition("\n")[0] in self._assertions
        return bool((error.get("fault") or {}).get("signature") == self._ending.signature)

    def play(self, route: Route, meanwhile: contextlib.AbstractContextManager[object] | None = None) -> Route | None:
        """Returns the moves up to the ending, or None if it does not come."""
        game, kind = self._game, self._ending.kind
        try:
            game.begin(kind == "freeze")
        except (Fault, StepFailure):
            return None
        if kind in ("assert", GOAL) and game.settings.observe:
            route = tidy([*route, Move(observed=not any(move.observed for move in route[-1:]))])
        unseen = kind in ("crash", "error", "freeze", "memory") and not game.session.world.needs_all_draws
        try:
            with meanwhile or game.hurrying(route if unseen else ()), contextlib.suppress(GameOver, StepFailure):
                for move in route:
                    game.play(move)
            reached = kind == GOAL and game.at_goal()
            game.finish()
        except Fault as fault:
            if reached := game.ctx.hide(fault.signature) == self._ending.signature:
                self._assertions.add(game.ctx.hide(fault.message).partition("\n")[0])
        return (tidy(game.route) or (Move(),)) if reached else None

    def places(self, route: Route, known: ScreenMap) -> list[Hashable]:
        """Returns the cell and the controls that are down before each move, for as long as the game goes on."""
        game, places = self._game, list[Hashable]()
        with contextlib.suppress(GameOver, StepFailure):
            game.begin(self._ending.kind == "freeze")
            screen = screens.screen_of(*[game.reduced_frame()] * 2)
            for before in (Move(), *route[:-1]):
                screen = game.look(before).screen if places else screen
                places.append(((known.alike(screen) or [known.add(screen, [])])[0], before.stays_down))
        return places

    def film(self, route: Route, path: Path) -> str | None:
        """Saves an animation of a route, and returns the file's name."""
        frames: list[Pillow.Image] = []

        def take() -> None:
            with contextlib.suppress(StepFailure):
                if frame := self._game.ctx.desktop.glance(self._game.ctx.programs.owner):
                    picture = Pillow.fromarray(thumbnail(frame.pixels, _FILM_WIDTH))
                    frames.append(picture.resize(frames[0].size) if frames else picture)

        interval = max(_FILM_INTERVAL, duration(route) / SECOND / _FILM_FRAMES)
        self.play(route, self._game.ctx.clock.every(interval, take))
        if not frames:
            return None
        # A short route is shown at a third of its speed, and the last frame stays for a while.
        lengths = [300 if len(frames) < 30 else 100] * (len(frames) - 1) + [1500]
        with written_whole(path) as draft:
            frames[0].save(draft, "WEBP", save_all=True, append_images=frames[1:], duration=lengths, method=0)
        return path.name

"""Plays moves on a session, from the end of its script's set-up, exactly as a script of those moves would."""

from __future__ import annotations

import contextlib
import math
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gbscript.errors import Fault, InvalidInput, StepFailure, WindowGone
from gbscript.explore import screens
from gbscript.explore.moves import BEAT, MILLISECOND, NEXT_WINDOW, SECOND, Control, Move, Route, duration, route_of
from gbscript.geometry import Image
from gbscript.language.values import brief
from gbscript.runtime.session import Session
from gbscript.step_api.arguments import Condition, Steps
from gbscript.steps.agent_loop.actions import Action
from gbscript.steps.exploring import Explore
from gbscript.steps.windows import WaitForWindow
from gbscript.suite.job import Job
from gbscript.suite.process import kept
from gbscript.targets.wait import current_view

_QUICK_HANG, _LONGEST_QUICK_HANG = 2.0, 100.0
"""The hang_timeout, in seconds, of a game that is known to freeze. A finding's script has the full one."""
WINDOW_SECONDS = 10.0
"""How long a game whose window has closed may take to end, or to open another."""
_GLANCE = 100 * MILLISECOND
"""A tile is steady if it is the same at the end of a move and this long before."""


@dataclass(frozen=True)
class Conditions:
    """How the game is run."""

    sandbox: bool = True
    timeout_scale: float = 1.0


class Sight(NamedTuple):
    """What shows at the end of a move."""

    frame: Image
    reduced: Image
    screen: screens.Screen


class GameOver(Exception):
    """The game has ended in good order."""


class Game:
    """`route` is what has been played since `begin`. A fault is raised by whichever call meets it."""

    def __init__(self, session: Session) -> None:
        self.session, self.ctx, self._world = session, session.context, session.world
        self.route: list[Move] = []
        self._begun, self._set_up_before, self._quick_hang = False, False, _QUICK_HANG

    def begin(self, known_to_freeze: bool = False) -> None:
        """Starts the game anew. One that is known to freeze gets less time to do so."""
        self._world.programs.longest_hang = self._quick_hang if known_to_freeze else math.inf
        if self._begun:
            self.session.reset()
        self._begun = True
        try:
            self.session.set_up()
        except Fault as fault:
            if not (known_to_freeze and fault.kind == "freeze" and self._quick_hang < _LONGEST_QUICK_HANG):
                raise
            self._quick_hang *= 2  # the game is slow to load
            self.begin(known_to_freeze)
        except InvalidInput as error:
            if not self._set_up_before:
                raise
            raise StepFailure(f"the set-up, which passed before, has failed: {error.message}") from None
        self._set_up_before = True
        section = self.session.section("explore")
        self.settings = section if isinstance(section, Explore) else Explore()
        self.route = []
        self._down: tuple[Control, ...] = ()
        self._origin = self._now()
        goal = self.settings.goal
        self._goal = goal if goal is None or isinstance(goal, Condition) else goal.finder(self.ctx)

    def _now(self) -> int:
        return round(self._world.now * SECOND)

    @property
    def elapsed(self) -> int:
        return self._now() - self._origin

    def frame(self) -> Image:
        return self._world.observe()

    def reduced_frame(self) -> Image:
        return screens.reduced(self.frame(), self.settings.mask)

    def look(self, move: Move) -> Sight:
        """Plays a move, and goes on to the game's next window if that closes the current one."""
        try:
            early, frame = self.play(move, glance=True), self.frame()
        except WindowGone:
            onward = Move(rest=BEAT, action=NEXT_WINDOW, observed=move.observed)
            early, frame = self.play(onward, glance=True), self.frame()
        assert early is not None
        reduced = screens.reduced(frame, self.settings.mask)
        return Sight(frame, reduced, screens.screen_of(early, reduced))

    def finish(self) -> None:
        """Lets go of everything, and looks for faults as at the end of a script."""
        with contextlib.suppress(WindowGone):
            self._send(Move())
        self._world.verify()

    def play(self, move: Move, glance: bool = False) -> Image | None:
        """Plays a move. With `glance`, returns the reduced frame from shortly before its end."""
        if move.action:
            self.act(move)
        else:
            self.route.append(move)
        start, early = self._now(), None
        end = start + move.hold + move.rest
        try:
            self._send(move)
        except (Fault, WindowGone):
            raise
        except StepFailure:  # the click is off the screen, or would reach another program
            self.route[-1] = move._replace(held=(), hold=0, rest=end - start, aim=())
            self._send(Move())
        if glance:
            self._run_until(end - _GLANCE)
            early = self.reduced_frame()
        self._run_until(end)
        if move.observed and self.settings.observe:
            self._observe(self.settings.observe)
        return early

    def hurrying(self, route: Route) -> contextlib.AbstractContextManager[object]:
        """Lets the game leave out its drawing while it plays a route, if no step looks at it meanwhile."""
        looks = any(move.action or move.observed for move in route)
        return self._world.dropping_draws(self._world.now + (not looks) * duration(route) / SECOND)

    def _send(self, move: Move) -> None:
        if inputs := move.inputs(self._now(), self._down):
            self._world.send(*inputs)
        self._down = move.stays_down

    def _run_until(self, instant: int) -> None:
        self._world.advance(max(instant - self._now(), 0) / SECOND)
        if self._world.ended:
            raise GameOver

    def act(self, move: Move, as_inputs: bool = False) -> None:
        """Runs a move's action. One that fails joins the route `as_inputs`: what it sent, and the time that it took."""
        self._send(Move())
        self._world.advance(0)
        start, sent = self._world.now, len(self._world.trace)
        self.route.append(move)
        action = self.settings.actions.get(move.action or "")
        try:
            if move.action == NEXT_WINDOW:
                WaitForWindow.model_construct(timeout=WINDOW_SECONDS).run(self.ctx)
            elif isinstance(steps := action.steps if isinstance(action, Action) else action, Steps):
                self.ctx.run_steps(steps, **dict(move.arguments))
        except StepFailure:
            as_inputs = True
            if move.action == NEXT_WINDOW:
                raise GameOver from None
        finally:
            if as_inputs:
                inputs = route_of(self._world.trace[sent:], start, self._world.now)
                self.route[-1:] = [*inputs, Move(rest=move.rest, observed=move.observed)]

    def _observe(self, steps: Steps) -> None:
        self.ctx.desktop.area()  # a game that has closed its window fails no assertion
        try:
            self.ctx.run_steps(steps)
        except WindowGone:
            raise
        except StepFailure as failure:
            position = self.session.failures.places[failure][0]
            place = f"{os.path.basename(position.file)}:{position.line}"
            raise self._world.keep(Fault("assert", f"observe fails at {place}", failure.message)) from None

    def score(self) -> float | None:
        if self.settings.maximize is None:
            return None
        with self.session.evaluating():
            value = self.ctx.evaluate(self.settings.maximize)
        if not (isinstance(value, int | float) and math.isfinite(value)):
            raise InvalidInput(f"maximize gave {brief(value)}, which is no number", "give 0 while there is none")
        return float(value)

    def at_goal(self) -> bool:
        if self._goal is None or isinstance(self._goal, Condition):
            with self.session.evaluating():
                return bool(self._goal and self.route and self.ctx.evaluate(self._goal))
        with contextlib.suppress(StepFailure):  # there is no window to look at
            view = current_view(self.ctx) if self._goal.needs_view else None
            return self._goal.holds(self._goal.look(view, lambda: True))
        return False


@contextlib.contextmanager
def _opened(script: Path, variables: dict[str, Any], conditions: Conditions) -> Iterator[Game]:
    options: dict[str, Any] = {"variables": variables, "scratch": True, "report": False, **vars(conditions)}
    with tempfile.TemporaryDirectory(prefix="gbscript-") as out, Session(out, path=script, **options) as session:
        yield Game(session)


def game_of(job: Job, conditions: Conditions) -> Game:
    """Returns the worker's game, whose display stays open from job to job."""
    return kept((job.script, job.variables, conditions), lambda: _opened(job.script, job.variables, conditions))

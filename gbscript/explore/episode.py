"""One episode, in a worker: it returns to a cell, plays on from there, and reports what it saw."""

from __future__ import annotations

import math
import random
import re
import time
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2

from gbscript.errors import Fault, WindowGone
from gbscript.explore import screens
from gbscript.explore.game import Conditions, Game, GameOver, game_of
from gbscript.explore.moves import BEAT, REST, SECOND, TAP, Move, Route
from gbscript.explore.odometer import Odometer
from gbscript.explore.player import LIKELY, USUAL_BUTTONS, USUAL_KEYS, Choices, Player
from gbscript.explore.screen_map import END, ScreenMap
from gbscript.geometry import Box, Image
from gbscript.steps.agent_loop.actions import ActionReader
from gbscript.suite.job import Job

GOAL = "goal"
_OPENING = Move(rest=BEAT)
"""The move from the end of the set-up to cell 0."""
_STILL_BEATS, _STUDY_BEATS = 6, 11
"""How long a new screen is watched: for a clock to tick once, and if anything moves, twice."""
FULL_CREDIT, _STUDY_SHARE = 12 * SECOND, 0.2
"""The game time that may go on watching new screens at first, and the share of all play that is added to it."""
LONGEST_ROUTE = 600 * SECOND
"""A cell that takes longer to reach is not returned to."""
_LONGEST_CLIMB = 60 * SECOND
"""With no aim, a climb ends after this long, since a view may scroll by itself for ever."""
_KEEPS_PACE = 0.85
"""A move has raised the score only if it gained this share of what the move before it did."""
_MOST_IN_VAIN = 100
"""An episode ends after this many moves in a row that did nothing."""
_THUMBNAIL_WIDTH = 240
_STOPPED_BY_SANDBOX = re.compile(r"Read-only file system|Network is unreachable|name resolution|service not known")


class Arrival(NamedTuple):
    """When an episode reached a cell."""

    moves: int
    time: int
    score: float | None
    digest: int
    """Of the frame, to tell whether the same moves give it again."""

    def beats(self, other: Arrival) -> bool:
        return (self.score or 0, -self.time) > (other.score or 0, -other.time)


@dataclass
class Assignment:
    map: ScreenMap
    seed: str
    length: int
    """The game time to play for, after the return."""
    wildness: float
    """The share of gestures that are random."""
    credit: int
    """The game time that is left for watching new screens."""
    conditions: Conditions
    deadline: float
    known_to_freeze: bool = False
    has_aim: bool = False
    """The script has a `goal` or a `maximize`."""
    cell: int = 0
    route: Route = ()
    digest: int | None = None
    shortcut: Route = ()
    """Moves to go on with, which lead to the cell `wanted` if the map is right."""
    wanted: int = 0
    has_slope: bool = False
    """Some places have a higher score than others."""
    climbing: bool = False
    """The episode plays for a higher score, and lasts until the score has not risen for `length`."""
    gainful: Route = ()
    """Moves that have raised the score in an earlier episode."""


@dataclass
class Ending:
    """A fault or the goal, with the route there and some guesses at a shorter one."""

    kind: str
    signature: str
    message: str
    route: Route
    guesses: list[Route] = field(default_factory=list)


@dataclass
class Sighting:
    """A cell that an episode reached. A cell that is new to it has a `picture`, as a JPEG."""

    row: screens.Screen
    targets: list[tuple[int, int]]
    arrival: Arrival
    picture: bytes | None


@dataclass
class Report:
    """Cells have the numbers of the episode's own copy of the map."""

    route: Route = ()
    time: int = 0
    credit: int = 0
    sightings: dict[int, Sighting] = field(default_factory=dict)
    steps: list[tuple[int, Move, int, bool]] = field(default_factory=list)
    """The arguments of `ScreenMap.connect`."""
    strayed: bool = False
    """The route gave another frame than before."""
    shortcut_worked: bool = False
    gainful: Route = ()
    ending: Ending | None = None
    warning: str | None = None


def play_episode(job: Job) -> Report | None:
    """Returns None if the time was up before the episode began."""
    assignment: Assignment = job.settings
    if time.time() > assignment.deadline:
        return None
    game = game_of(job, assignment.conditions)
    game.begin(assignment.known_to_freeze)
    return Episode(game, assignment).play()


def thumbnail(frame: Image, width: int) -> Image:
    scale = min(1, width / frame.shape[1])
    size = max(1, round(frame.shape[1] * scale)), max(1, round(frame.shape[0] * scale))
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA).astype("uint8", copy=False)


def stopped_by_sandbox(fault: Fault) -> bool:
    """Tells whether the game's last words were that it could not write a file or reach the network."""
    lines = fault.message.splitlines()
    return bool(_STOPPED_BY_SANDBOX.search("\n".join(lines if fault.kind == "error" else lines[-2:])))


class _Stop(Exception):
    """The episode is over, though the game is not."""


class Episode:
    def __init__(self, game: Game, assignment: Assignment) -> None:
        self.map, self.cell = assignment.map, END
        self.effective: list[Move] = []
        self.gainful = list(assignment.gainful)
        self._odometer = None if game.settings.maximize else Odometer()
        self._best, self._best_at, self._gain = -math.inf, 0, 0.0
        self._game, self._assignment, self._chance = game, assignment, random.Random(assignment.seed)
        self._report = Report(credit=assignment.credit)
        self._trail: list[tuple[int, int]] = []
        """Each cell that play stood in, with the length of the route there."""
        self._move: Move | None = None
        """The move that is being tried."""
        self._motion = self._in_vain = 0

    def play(self) -> Report:
        game, report = self._game, self._report
        try:
            try:
                self._return()
                self._play_on()
            except (GameOver, WindowGone):
                report.ending = self._ending(GOAL, GOAL, "") if self._trail and game.at_goal() else None
            except _Stop:
                self._move = None
            game.finish()
        except Fault as fault:
            message = game.ctx.hide(fault.message)
            if self._assignment.conditions.sandbox and stopped_by_sandbox(fault):
                report.warning = f"the sandbox stopped the game, which is no finding: {message}"
            else:
                report.ending = self._ending(fault.kind, game.ctx.hide(fault.signature), message)
        if self._move:
            report.steps.append((self.cell, self._move, END, False))
        report.route, report.time, report.gainful = tuple(game.route), game.elapsed, tuple(self.gainful)
        return report

    def _ending(self, kind: str, signature: str, message: str) -> Ending:
        """The guesses go the quickest known way to a cell near the end, and from there as the episode did."""
        route = tuple(self._game.route)
        starts = (self._trail[-back] for back in (1, 2, 4, 8, 16) if back <= len(self._trail))
        paths = ((self.map.path(0, cell), moves) for cell, moves in starts)
        # A key that stayed down in two episodes has to be pressed twice when their moves are put together.
        guesses = [(_OPENING, *map(_let_go, path), *route[moves:]) for path, moves in paths if path is not None]
        return Ending(kind, signature, message, route, guesses)

    def _check_time(self) -> None:
        if time.time() > self._assignment.deadline:
            raise _Stop

    def _plays_as_before(self) -> bool:
        """Plays the assignment's route, and tells whether it ends in the frame that it did."""
        assignment, game, world = self._assignment, self._game, self._game.session.world
        follows_view = self._odometer and assignment.has_slope
        hurry = assignment.digest is not None and not (world.needs_all_draws or follows_view)
        with game.hurrying(assignment.route if hurry else ()):
            for move in assignment.route:
                self._check_time()
                game.play(move)
                if follows_view or not self._odometer:
                    self._score(move)
        same = _digest(game.reduced_frame()) == assignment.digest
        if hurry and (world.missed_draws or not same):
            world.needs_all_draws = True
            game.begin(assignment.known_to_freeze)
            self.gainful, self._best = list(assignment.gainful), -math.inf
            return self._plays_as_before()
        return same

    def _return(self) -> None:
        assignment, game = self._assignment, self._game
        if assignment.route and self._plays_as_before():
            self.cell = assignment.cell
            self._trail.append((self.cell, len(game.route)))
        else:
            self._report.strayed = assignment.digest is not None
            self._step(assignment.route[-1] if assignment.climbing else _OPENING)
        for move in assignment.shortcut:
            self._step(move)
        self._report.shortcut_worked = self.cell == assignment.wanted

    def _play_on(self) -> None:
        assignment, game = self._assignment, self._game
        player, began = Player(self._choices(), self, self._chance), game.elapsed
        longest = LONGEST_ROUTE if assignment.has_aim or not assignment.climbing else _LONGEST_CLIMB
        while self._in_vain < _MOST_IN_VAIN:
            gesture = player.wild if self._chance.random() < assignment.wildness else player.thorough
            for move in player.climbing() if assignment.climbing else gesture():
                self._step(move)
                since = max(began, self._best_at) if assignment.climbing else began
                if game.elapsed > min(since + assignment.length, began + longest):
                    return

    def _score(self, move: Move, reduced: Image | None = None) -> float | None:
        """Returns the score after a move, and notes whether the move raised it."""
        game = self._game
        if self._odometer:
            score: float | None = self._odometer.follow(game.reduced_frame() if reduced is None else reduced)
        else:
            score = game.score()
        gain, before = 0 if score is None else max(score - self._best, 0), self._gain
        self._gain = gain if gain < math.inf else 0
        if score is not None and gain:
            # A falling gain is the momentum of earlier moves. A tap scrolls the view too, but makes a slow route.
            if self._gain > _KEEPS_PACE * before and not (self._odometer and move.rest):
                self.gainful.append(move)
            self._best, self._best_at = score, game.elapsed
        return score

    def _choices(self) -> Choices:
        settings, (height, width) = self._game.settings, self._game.frame().shape[:2]
        usual = {**USUAL_KEYS, **(USUAL_BUTTONS if self._game.session.world.pads else {})}
        keys = usual if settings.keys is None else {}
        chords = [action for action in settings.actions.values() if isinstance(action, tuple)]
        keys |= dict.fromkeys([*(settings.keys or ()), *chords], LIKELY)
        with_steps = {name: action for name, action in settings.actions.items() if not isinstance(action, tuple)}
        region = settings.clicks if isinstance(settings.clicks, Box) else Box(0, 0, width, height)
        clicks = region.intersection(Box(0, 0, width, height)) if settings.clicks else None
        return Choices(keys, clicks, ActionReader(with_steps, "pixels", (width, height)).parameters)

    def _look(self, move: Move, observed: bool = True) -> screens.Screen:
        """Plays a move, and returns the steady screen that it ends in."""
        game = self._game
        self._frame, reduced, screen = game.look(move._replace(observed=observed and game.settings.observe is not None))
        self._arrival = Arrival(len(game.route), game.elapsed, self._score(move, reduced), _digest(reduced))
        return screen

    def _step(self, move: Move) -> None:
        """Plays a move, and notes in the map where it led."""
        self._check_time()
        self._move, report = move, self._report
        screen = self._look(move)
        report.credit = min(report.credit + round(_STUDY_SHARE * (move.hold + move.rest)), FULL_CREDIT)
        motion, alike = screens.motion(screen), self.map.alike(screen)
        stirred, self._motion = motion > 1.3 * self._motion + 1, motion
        if len(alike) > 1 and move.rest and 0 < motion < screens.TILES / 4:  # a particle may hide the difference
            screens.fill(screen, self._look(Move(rest=REST)))
            alike = self.map.alike(screen)
        if self._game.at_goal():
            report.ending = self._ending(GOAL, GOAL, "")
            raise _Stop
        if alike or not (move.rest and self._worth_a_study(screen)):
            self._arrive(move, screen, stirred, alike)
        else:
            self._study(move, screen)
        self._move = None

    def _worth_a_study(self, screen: screens.Screen) -> bool:
        needed = 0 if self.map.scene_of(screen) is None else FULL_CREDIT / 2
        return self._report.credit > needed and not self._assignment.climbing

    def _study(self, move: Move, first: screens.Screen) -> None:
        """Watches a new screen with no input, to learn what moves by itself and where that leads."""
        idle, before = [first], (self._frame, self._arrival)
        while len(idle) <= (_STILL_BEATS if all((later == first).all() for later in idle) else _STUDY_BEATS):
            idle.append(self._look(Move(rest=BEAT), observed=False))
        rested, waited = screens.at_rest(idle), Move(rest=(len(idle) - 1) * BEAT)
        self._report.credit -= waited.rest
        after, (self._frame, self._arrival) = (self._frame, self._arrival), before
        self._arrive(move, rested if screens.alike(rested[None], first) else first)
        self._frame, self._arrival = after
        self._arrive(waited, rested)

    def _arrive(
        self, move: Move, screen: screens.Screen, stirred: bool = False, alike: list[int] | None = None
    ) -> None:
        start, picture = self.map.cells.get(self.cell), None
        if alike := self.map.alike(screen) if alike is None else alike:
            expected = (start.edges.get(move.name) if start else None, self.cell, *alike)
            end = next(number for number in expected if number in alike)
            screens.fill(self.map.row(end), screen)
        else:
            if start and start.scene == self.map.scene_of(screen):  # what moved by itself before still does
                screen[self.map.row(self.cell) == screens.RESTLESS] = screens.RESTLESS
            end = self.map.add(screen, screens.click_targets(self._frame) if self._game.settings.clicks else [])
            small = cv2.cvtColor(thumbnail(self._frame, _THUMBNAIL_WIDTH), cv2.COLOR_RGB2BGR)
            picture = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
        sighting = Sighting(self.map.row(end).copy(), self.map.cells[end].targets, self._arrival, picture)
        known = self._report.sightings.setdefault(end, sighting)
        known.row, known.arrival = sighting.row, self._arrival if self._arrival.beats(known.arrival) else known.arrival
        self.map.connect(self.cell, move, end, stirred)
        self._report.steps.append((self.cell, move, end, stirred))
        self._trail.append((end, self._arrival.moves))
        self._in_vain += 1
        if stirred or end != self.cell:
            self.effective.append(move)
            self._in_vain = 0
        self.cell = end


def _let_go(move: Move) -> Move:
    return move._replace(rest=move.rest or TAP)


def _digest(reduced: Image) -> int:
    return zlib.crc32(reduced.tobytes())

"""Returns a game to an earlier instant, by playing it again from its start."""

from __future__ import annotations

import hashlib
import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gbscript.checker.snippets import Snippets
from gbscript.errors import StepFailure
from gbscript.language.durations import show_duration
from gbscript.processes.logs import Mark
from gbscript.results.record import Entry
from gbscript.runtime.history import Done
from gbscript.runtime.live_run import LiveRun
from gbscript.runtime.world import World
from gbscript.timeline.trace import Trace


@dataclass(frozen=True)
class Checkpoint:
    """An instant of a game, as the seed, the home and the trace that lead there. It serves only its own session."""

    seed: int
    at: float
    """Seconds of game time."""
    frame: bytes = field(repr=False)
    """A digest of the screen."""
    trace: Trace = field(repr=False)
    game_steps: tuple[Done, ...] = field(repr=False)
    actions: tuple[Entry, ...] = field(repr=False)
    first_folders: Path | None = field(repr=False)
    last_folders: Path | None = field(repr=False)
    names: dict[str, Any] = field(repr=False)
    log_marks: dict[Path, Mark] = field(repr=False)
    snippets: Snippets = field(repr=False)
    owner: LiveRun = field(repr=False)


def take_checkpoint(live: LiveRun, snippets: Snippets) -> Checkpoint:
    world, history = live.world, live.history
    world.require_virtual("a checkpoint")
    return Checkpoint(
        world.seed,
        world.now,
        _frame(world),
        world.trace,
        tuple(history.game_steps),
        tuple(history.actions),
        history.first_folders,
        world.snapshot(),
        dict(live.interpreter.names),
        dict(world.programs.log_marks),
        snippets,
        live,
    )


def restore(point: Checkpoint) -> None:
    """Plays up to a checkpoint, and raises StepFailure unless the screen is then as it was."""
    live, world = point.owner, point.owner.world
    # A game that draws into a texture once, or reads pixels back, comes out the same only with all its draws.
    for draws_dropped_until in (0.0,) if world.needs_all_draws else (point.at, 0.0):
        live.start_again(point.seed)
        with world.dropping_draws(draws_dropped_until):
            _play(point)
        if _frame(world) == point.frame and world.now == point.at and not world.missed_draws:
            world.programs.put_back_folders(point.last_folders)
            world.programs.log_marks.update(point.log_marks)
            live.interpreter.names = dict(point.names)
            live.history.game_steps, live.history.actions = list(point.game_steps), list(point.actions)
            live.history.first_folders = point.first_folders
            world.open_display().controls.input_began = world.clock.now()  # what was heard before is past
            return
        world.needs_all_draws = True
    raise StepFailure(
        f"the game does not repeat: played again up to {show_duration(point.at)}, it shows another frame",
        "it may depend on something outside its home and the virtual clock, such as a file or the network",
    )


def _play(point: Checkpoint) -> None:
    live, world, inputs = point.owner, point.owner.world, list(point.trace)
    world.programs.put_back_folders(point.first_folders)
    for done in (*point.game_steps, None):
        until = done.at if done else point.at
        if due := list(itertools.takewhile(lambda input_: input_.at <= until, inputs)):  # noqa: B023 (used at once)
            world.send(*due)
            del inputs[: len(due)]
        world.advance(max(0.0, until - world.now))
        if done:
            live.repeat(done)


def _frame(world: World) -> bytes:
    return hashlib.sha256(world.open_display().desktop.capture(screen=True).pixels.tobytes()).digest()

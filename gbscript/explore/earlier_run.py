"""Makes a run that ended in a fault into a script to explore, and a route through it."""

from __future__ import annotations

import contextlib
import itertools

from gbscript.errors import Fault, GbscriptError, StepFailure
from gbscript.explore.episode import Ending
from gbscript.explore.game import Conditions, GameOver, game_of
from gbscript.explore.moves import Move
from gbscript.explore.scripts import HEADING, one_line
from gbscript.language import nodes
from gbscript.suite.job import Job

_INPUTS = "inputs"


def script_of(replay: str) -> str:
    """Returns a replay's script, with all that follows the set-up as actions: each timeline, and each other step."""
    root = nodes.Document(replay, "the replay").root
    assert isinstance(root, nodes.Mapping)
    listed = root.items.pop("steps")
    assert isinstance(listed, nodes.Sequence)
    steps = [step for step in listed.items if _name(step) not in ("screenshot", "assert_screen")]
    launched = max((index for index, step in enumerate(steps) if _name(step) == "launch"), default=0)
    is_input = (_is_timed(step) and _name(step) != "wait" for step in steps)
    first = next((index for index, found in enumerate(is_input) if found and index > launched), len(steps))
    lines = [f"# {HEADING}", *(f"{key}: {one_line(node)}" for key, node in root.items.items()), "steps:"]
    lines += [
        *(f"  - {one_line(step)}" for step in steps[:first]),
        "explore:",
        "  actions:" + " {}" * (not steps[first:]),
    ]
    for number, (timed, group) in enumerate(itertools.groupby(steps[first:], _is_timed), 1):
        lines += [f"    {_INPUTS if timed else 'steps'} {number}:", *(f"      - {one_line(step)}" for step in group)]
    return "\n".join([*lines, ""])


def _name(step: nodes.Node) -> str:
    return next(iter(step.items)) if isinstance(step, nodes.Mapping) else one_line(step)


def _is_timed(step: nodes.Node) -> bool:
    arguments = step.items[_name(step)] if isinstance(step, nodes.Mapping) else None
    return isinstance(arguments, nodes.Mapping) and "at" in arguments.items


def play_again(job: Job) -> Ending:
    """Plays the actions of such a script in their order, in a worker, and returns the fault that they end in."""
    conditions: Conditions = job.settings
    game = game_of(job, conditions)
    try:
        game.begin()
    except Fault as fault:
        raise GbscriptError(
            f"the fault comes before any input, so there is nothing to shrink: {fault.message}"
        ) from None
    try:
        with contextlib.suppress(GameOver, StepFailure):
            for name in game.settings.actions:
                game.act(Move(action=name), as_inputs=name.startswith(_INPUTS))
        game.finish()
    except Fault as fault:
        return Ending(fault.kind, fault.signature, fault.message, tuple(game.route))
    raise GbscriptError("the fault does not come again when the run's inputs are played", "the game may have changed")

"""A script with an `agent_loop`, checked once and then run for one episode at a time."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from gbscript.agents.model import KEY_VARIABLE
from gbscript.checker.loading import find_script, load_script
from gbscript.errors import Interrupted, InvalidInput, MachineError, StepFailure
from gbscript.interpreter.dry_run import plan_script
from gbscript.interpreter.secrets import Secrets
from gbscript.language.diagnostics import did_you_mean, shown_path
from gbscript.language.values import brief
from gbscript.machine import require_programs
from gbscript.results.eval_record import SCRIPTS_PLAYER
from gbscript.runtime.live_run import Running
from gbscript.runtime.options import Options
from gbscript.runtime.resources import Resources
from gbscript.runtime.session import Session
from gbscript.runtime.virtual_world import world_for
from gbscript.steps.agent_loop.episode import Episode
from gbscript.steps.agent_loop.step import AgentLoop

ClockName = Literal["real", "virtual"]
_ERRORS = {kind.exit_code: kind for kind in (StepFailure, InvalidInput, MachineError, Interrupted)}


class Environment:
    """A checked script with its variables, so that a fault in the script is not met again in every episode."""

    def __init__(
        self, script: str | os.PathLike[str], variables: Mapping[str, Any], clock: ClockName | None = None
    ) -> None:
        self.path, self.clock = find_script(script), clock
        self.given = dict(variables)
        loaded = load_script(self.path, self.given)
        plan = plan_script(loaded)
        for name in self.given.keys() - {*loaded.variables, *loaded.names_used}:
            hint = did_you_mean(name, sorted(loaded.variables), "the variables are")
            raise InvalidInput(f"{shown_path(self.path)} has no variable '{name}'", hint)
        loops = [arguments for statement, arguments in plan.preparations.items() if statement.step is AgentLoop]
        if len(loops) != 1:
            raise InvalidInput(f"an environment has one agent_loop, and {shown_path(self.path)} has {len(loops)}")
        if loops[0].get("turn_time") is not None and not world_for(loaded, clock).virtual:
            raise InvalidInput("agent_loop's turn_time needs the virtual clock", "give the script `clock: virtual`")
        require_programs(loaded.requires)
        self.name = loaded.name
        self.shown_variables: dict[str, Any] = {
            name: Secrets(loaded).hide_data(value) for name, value in self.given.items()
        }
        """The given variables, with secrets masked."""
        files = [self.path, *loaded.files, *sorted(path for path in plan.inputs if path.is_file())]
        self.digest = hashlib.sha256(b"".join(path.read_bytes() for path in dict.fromkeys(files))).hexdigest()
        """The SHA-256 of the script, followed by the files that it includes, uses and reads."""
        self.plan, self._variables = plan, loaded.initial_names(loaded.given)
        self.player = _player_name(loops[0].get("player", "random"))
        self.metrics: tuple[str, ...] = (*loops[0].get("metrics", ()), "format_reward")

    def with_variables(self, variables: Mapping[str, Any]) -> Environment:
        """Returns the environment with some more variables set, checked again if they change anything."""
        given = self.given | dict(variables)
        return self if given == self.given else Environment(self.path, given, self.clock)

    def whole_number(self, variable: str, default: int) -> int:
        value = self._variables.get(variable, default)
        if not isinstance(value, int) or isinstance(value, bool):
            raise InvalidInput(f"{variable} must be a whole number, not {brief(value)}")
        return int(value)


def _player_name(player: Any) -> str:
    if isinstance(player, list):
        return "a list of actions"
    return os.path.basename(player) if isinstance(player, str | Path) else SCRIPTS_PLAYER


@contextlib.contextmanager
def open_episode(
    script: Path, out: Path, options: Options, resources: Resources | None = None, *, record: bool = True
) -> Iterator[Episode]:
    """Runs a script up to its `agent_loop`, and gives that episode begun. The script's other steps follow the block.

    Raises if the run fails, before, in or after the block. With `record`, the episode leaves a transcript.
    """
    reached = False

    def stand_in(running: Running) -> Iterator[Episode]:
        nonlocal reached
        if reached:
            raise InvalidInput("an environment's agent_loop can run only once")
        assert isinstance(running.step, AgentLoop)
        with contextlib.closing(Episode(running.step, session.context)) as episode:
            reached = True
            episode.begin(record=record)
            yield episode
        # Later steps would fail for want of the game, and so let an agent that quits take its loss out of the means.
        running.result, running.is_last = episode.sum_up(), episode.state.quit

    options.report = False
    with Session(out, path=script, resources=resources, **vars(options)) as session:
        session.world.programs.environment.pop(KEY_VARIABLE, None)  # what a program is not told, it cannot log
        yield from session.run_around(AgentLoop, stand_in)
    if not (run := session.close()).passed:
        raise _ERRORS[run.exit_code]("\n".join(diagnostic.render() for diagnostic in run.diagnostics))
    if not reached:
        raise InvalidInput("the script ended without reaching an agent_loop that is outside every loop and `retry`")

"""Any script with an `agent_loop` as a Gymnasium environment."""

from __future__ import annotations

import os
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from gbscript.agents.action_space import action_space, move_for
from gbscript.agents.environment import Environment
from gbscript.agents.runner import EpisodeRunner
from gbscript.errors import InvalidInput, StepFailure
from gbscript.geometry import Image
from gbscript.runtime.options import plain_variables
from gbscript.steps.agent_loop.turns import EpisodeState

_SEEDS = 2**31


class ScriptEnv(gymnasium.Env[Image, Any]):
    """An environment whose observation is the window's pixels.

    An action is a point of `action_space`, the text of an action such as `click 120 45`, or a model's whole reply.
    A step's reward is the change in the script's `reward`, so an episode's rewards add up to the script's.
    Other keyword arguments set the script's variables. Episodes are recorded only if `out` names a folder.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 7}  # type: ignore[misc]

    def __init__(
        self,
        script: str | os.PathLike[str],
        out: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
        **variables: Any,
    ) -> None:
        self.render_mode = render_mode
        self._environment = Environment(script, plain_variables(variables))
        self._out = None if out is None else Path(os.path.abspath(out))
        self._runner = EpisodeRunner()
        self._paid = 0.0
        # The collector may run in any thread, even in the middle of a turn.
        weakref.finalize(self, threading.Thread(target=self._runner.close).start).atexit = False
        # Only the real window knows its size, and a vector of environments asks before any reset.
        try:
            self._frame = self._runner.reset(self._environment, 0, record=False).frame
        except BaseException:
            self.close()
            raise
        self._runner.end_episode()
        self.prompt, self.actions = self._runner.episode.prompt, tuple(self._runner.episode.reader.parameters)
        self.observation_space = spaces.Box(0, 255, self._frame.shape, np.uint8)
        self.action_space = action_space(self._runner.episode.reader)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Image, dict[str, Any]]:
        """Starts an episode. `options` sets the script's variables, for this episode only."""
        super().reset(seed=seed)
        variables = plain_variables(options or {})
        given_seed = variables.pop("seed", None)
        if given_seed is not None and (seed not in (None, given_seed) or not isinstance(given_seed, int)):
            raise InvalidInput(f"options has the seed {given_seed!r}", "give one whole number, as reset(seed=...)")
        seed = given_seed if seed is None else seed
        seed = int(self.np_random.integers(_SEEDS)) if seed is None else seed
        environment, folder = self._environment.with_variables(variables), None
        if self._out:
            self._out.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=self._out))
        state = self._runner.reset(environment, seed, folder, record=folder is not None)
        self.prompt, self._paid = self._runner.episode.prompt, 0.0
        return self._observation(state), state.scores() | {"seed": seed}

    def step(self, action: Any) -> tuple[Image, float, bool, bool, dict[str, Any]]:
        if not self._runner.playing:
            raise gymnasium.error.ResetNeeded("call reset() before step(), and again once an episode is over")
        state = self._runner.step(move_for(self._runner.episode.reader, action))
        reward, self._paid = state.reward - self._paid, state.reward
        truncated = state.out_of_turns and not state.done
        return self._observation(state), reward, state.done, truncated, state.scores()

    def render(self) -> Any:
        return self._frame.copy() if self.render_mode else None

    def close(self) -> None:
        self._runner.close()

    def _observation(self, state: EpisodeState) -> Image:
        if state.frame.shape != self._frame.shape:
            sizes = [f"{frame.shape[1]}x{frame.shape[0]}" for frame in (self._frame, state.frame)]
            raise StepFailure(f"the window went from {sizes[0]} to {sizes[1]}, and an observation has one size")
        self._frame = state.frame
        return self._frame.copy()  # the transcript may not have written the frame yet, and the caller may draw on it


gymnasium.register("gbscript/Script-v0", f"{__name__}:ScriptEnv")

"""Any script with an `agent_loop` as an environment of `verifiers.legacy`, which ends with verifiers 0.3."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import os
from collections.abc import Callable, Iterable
from typing import Any

import verifiers.legacy as vf
from datasets import Dataset
from verifiers.legacy.clients.openai_chat_completions_client import content_to_text
from verifiers.legacy.types import Response, ResponseMessage
from verifiers.legacy.utils.message_utils import normalize_messages

from gbscript.agents.completions import broke_off
from gbscript.agents.environment import Environment
from gbscript.agents.model import NO_REPLY, frame_message, latest_turns
from gbscript.agents.runner import EpisodeRunner, RunnerPool
from gbscript.errors import GbscriptError, InvalidInput
from gbscript.runtime.options import plain_variables
from gbscript.steps.agent_loop.turns import EpisodeState, Reply


class VerifiersEnv(vf.MultiTurnEnv):
    """An environment in which a rollout is an episode and an example is a seed.

    At most `max_displays` rollouts are open at a time. `history` bounds the earlier frames that are sent again.
    """

    def __init__(
        self,
        script: str | os.PathLike[str],
        seeds: Iterable[int],
        max_displays: int = 8,
        history: int | None = None,
        **variables: Any,
    ) -> None:
        self._environment = Environment(script, plain_variables(variables))
        # A rollout's real prompt comes from its own run, as it may depend on the seed or on the screen.
        examples = [{"question": f"seed {seed}", "info": {"seed": seed}} for seed in seeds]
        if not examples or (history or 0) < 0:
            raise InvalidInput("there must be at least one example, and history cannot be negative")
        self._pool, self._history = RunnerPool(max_displays), history
        self._rollouts: dict[str, tuple[EpisodeRunner, contextlib.AsyncExitStack]] = {}
        parser = vf.XMLParser(fields=["action"], answer_field="action")
        rubric = vf.Rubric([_score("reward")], parser=parser)
        for name in self._environment.metrics:
            rubric.add_metric(_score(name))
        super().__init__(dataset=Dataset.from_list(examples), parser=parser, rubric=rubric)

    async def setup_state(self, state: vf.State) -> vf.State:
        exits = contextlib.AsyncExitStack()
        runner = await exits.enter_async_context(self._pool.runner())
        self._rollouts[state["trajectory_id"]] = runner, exits
        shown = await self._advance(state, lambda: runner.reset(self._environment, state["info"]["seed"], record=True))
        state["prompt"] = [vf.SystemMessage(content=runner.episode.prompt), *shown]
        return state

    async def get_model_response(
        self, state: vf.State, prompt: vf.Messages, client: Any = None, **options: Any
    ) -> Response:
        try:
            sent = [prompt[0], *latest_turns(prompt[1:], self._history)]
            return await super().get_model_response(
                state, sent, _refusing_fragments(client or state["client"]), **options
            )
        except vf.OverlongPromptError as error:  # verifiers would score the half-played episode like any other
            state["prompt_too_long"] = state["is_truncated"] = True
            raise vf.ModelError("prompt_too_long: bound the frames that are sent again with `history`") from error
        except vf.EmptyModelResponseError as error:
            if "no content" not in str(error):  # an answer without choices is the endpoint's failure
                raise
            # An empty reply uses up a turn, where verifiers would end the rollout.
            message = ResponseMessage(content=NO_REPLY, finish_reason="stop", is_truncated=False)
            return Response(id="empty", created=0, model=state["model"], message=message)

    async def env_response(self, messages: vf.Messages, state: vf.State, **_: Any) -> vf.Messages:
        said = state["trajectory"][-1]["response"].message
        reply = Reply(content_to_text(said.content), bool(said.is_truncated))
        shown = await self._advance(state, lambda: self._rollouts[state["trajectory_id"]][0].step(reply))
        if state["episode_over"]:
            state["final_env_response"] = shown
        return shown

    async def _advance(self, state: vf.State, turn: Callable[[], EpisodeState]) -> vf.Messages:
        def play() -> vf.Messages:
            episode_state = turn()
            state["scores"], state["episode_over"] = episode_state.scores(), episode_state.over
            return normalize_messages([frame_message(episode_state.frame)])

        try:
            return await asyncio.to_thread(play)
        except GbscriptError as error:
            raise vf.InfraError(error.message) from error

    @vf.stop(priority=1)
    async def episode_over(self, state: vf.State) -> bool:
        return bool(state.get("episode_over"))

    @vf.cleanup
    async def close_episode(self, state: vf.State) -> None:
        if rollout := self._rollouts.pop(state["trajectory_id"], None):
            await rollout[1].aclose()


def _refusing_fragments(client: Any) -> Any:
    """Returns a copy of a client that also raises for a reply that broke off, which verifiers takes for a whole one."""

    async def check(response: Any) -> None:
        for choice in getattr(response, "choices", None) or ():
            if broke_off(choice.finish_reason):
                raise vf.ModelError(f"the reply ended with finish_reason '{choice.finish_reason}'")
        await client.raise_from_native_response(response)

    checking = copy.copy(client)
    checking.raise_from_native_response = check
    return checking


def _score(name: str) -> Callable[..., float]:
    """Returns a rubric's function for one score, which is 0 for a rollout that an error cut short."""

    def score(state: vf.State, **_: Any) -> float:
        return 0.0 if state.get("error") else float(state.get("scores", {}).get(name, 0.0))

    score.__name__ = name
    return score

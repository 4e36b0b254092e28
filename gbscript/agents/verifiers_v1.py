"""Any script with an `agent_loop` as a taskset of `verifiers.v1`, the only interface that verifiers 0.4 has.

A module that exports a taskset of SeedTasks, with ScriptPlay and FrameHarness, is an id for `vf-eval`. This one is too.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf
from openai import AsyncOpenAI
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire

from gbscript.agents.completions import read_completion
from gbscript.agents.environment import Environment
from gbscript.agents.model import NO_REPLY, frame_message, latest_turns
from gbscript.agents.runner import RunnerPool
from gbscript.runtime.options import plain_variables
from gbscript.steps.agent_loop.turns import Reply

__all__ = ["FrameHarness", "ScriptPlay", "ScriptTaskset"]


class ScriptTasksetConfig(vf.TasksetConfig):
    script: str
    """A file, or the name of a bundled script."""
    num_examples: int = Field(10, ge=1)
    seed: int = 0
    """The first example's seed; the others count up."""
    variables: dict[str, Any] = {}  # noqa: RUF012

    def script_variables(self) -> dict[str, Any]:
        return self.variables


class SeedData(vf.TaskData):
    seed: int


class SeedTask(vf.Task[SeedData, vf.State, vf.TaskConfig]):
    """One seed. The task has no prompt, since the prompt may depend on the screen."""


def seed_tasks(config: ScriptTasksetConfig) -> Iterator[SeedTask]:
    for number in range(config.num_examples):
        seed = config.seed + number
        yield SeedTask(SeedData(idx=number, name=f"seed {seed}", prompt=None, seed=seed), config.task)


class ScriptTaskset(vf.Taskset[SeedTask, ScriptTasksetConfig]):
    def load(self) -> Iterator[SeedTask]:
        return seed_tasks(self.config)


class FrameHarness(vf.Harness[vf.HarnessConfig]):
    """Asks the model from this process, with as many earlier frames as the task's `history` allows."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: PlayedData
    ) -> vf.ProgramResult:
        turns = latest_turns([message_to_wire(message) for message in data.prompt], data.history)
        turns = [turn | {"content": turn.get("content") or NO_REPLY} for turn in turns]
        messages: Any = [{"role": "system", "content": data.system_prompt}, *turns]
        async with AsyncOpenAI(base_url=endpoint, api_key=secret) as client:
            raw = await client.chat.completions.with_raw_response.create(model=ctx.model, messages=messages)
        read_completion(
            raw.status_code, raw.headers, raw.text
        )  # verifiers takes a reply that broke off for a whole one
        return vf.ProgramResult(0, "", "")


class PlayedData(SeedData):
    history: int | None


class PlayedTask(vf.Task[PlayedData, vf.State, vf.TaskConfig]):
    """A seed whose episode has begun, and so has its prompt."""


class ScriptPlayConfig(vf.EnvConfig):
    # The harness runs no code, so it needs none of the remote sandboxes that are verifiers' default.
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    history: int | None = Field(None, ge=0)
    """Earlier frames that are sent again, with their replies; by default all."""
    max_displays: int = Field(8, ge=1)
    """The most episodes that are open at a time."""


class ScriptPlay(vf.Env[ScriptPlayConfig]):
    """Plays one episode for each rollout. A rollout that is cut short is an error, and gets no reward."""

    def __init__(self, config: ScriptPlayConfig) -> None:
        super().__init__(config)
        self._environment = Environment(config.taskset.script, plain_variables(config.taskset.script_variables()))
        self._pool = RunnerPool(config.max_displays)

    async def run(self, task: SeedTask, agents: Any) -> None:
        async with self._pool.runner() as runner:
            state = await asyncio.to_thread(runner.reset, self._environment, task.data.seed, record=True)
            prompt = task.data.system_prompt or runner.episode.prompt
            data = PlayedData(**task.data.model_dump() | {"system_prompt": prompt, "history": self.config.history})
            async with agents.agent.interaction(PlayedTask(data, task.config)) as interaction:
                trace = interaction.trace
                while not state.over:
                    segment = await interaction.turn([await asyncio.to_thread(frame_message, state.frame)])
                    if segment.terminated:
                        break
                    reply = Reply(segment.last_reply, cut_off=trace.calls[-1].finish_reason == "length")
                    state = await asyncio.to_thread(runner.step, reply)
                if not (state.over or trace.errors):
                    raise RuntimeError(f"verifiers ended the episode after {state.turns} turns: {trace.stop_condition}")
            if state.over:
                trace.record_reward("reward", state.reward)
                trace.record_metrics(state.metrics)

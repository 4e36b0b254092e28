"""A script as an environment: frames out, actions in."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator, model_validator

from gbscript.episode.turns import Reply, play
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.steps.arguments import Condition, Deferred, Duration, InputPath, Key, OutputPath, Phrase, Steps
from gbscript.steps.base import Step
from gbscript.steps.context import Context
from gbscript.steps.settling import Settle
from gbscript.timeline.events import DEFAULT_HOLD

_GIVEN_NAMES = ("frame", "turns", "action", "format_reward")
_TAKEN_NAMES = (*_GIVEN_NAMES, "reward", "seed", "done", "folder")


class AgentLoop(Step):
    """Shows an agent the window and carries out the action that it replies with, turn after turn.

    The steps before it are the reset. Its steps and expressions see `frame` (actions sent so far), `turns`,
    `action` and `format_reward` (the share of replies that named an action).

    Gives `turns`, `reward`, `done`, each metric, and the `folder` with the frames, transcript and replay.
    """

    loops = True
    default_vars: ClassVar[Mapping[str, Any]] = {"seed": 0}

    prompt: Phrase
    """What a model is told. It should ask for a reply such as `<action>left</action>`."""
    actions: Annotated[dict[str, Key | Steps], Field(min_length=1)]
    """For each action's name, a key or a list of steps."""
    reward: Deferred
    """The reward if the episode ended now. It sees the metrics by name."""
    max_turns: Annotated[int, Field(ge=1)] = 100
    """The most replies in an episode. A malformed reply uses up its turn, and sends nothing."""
    action_repeat: Annotated[int, Field(ge=1)] = 1
    """How often each action is carried out."""
    hold: Duration = DEFAULT_HOLD
    """How long an action's key stays down."""
    settle: Settle | bool = True
    """Waits after each action until the picture is at rest. Give `false` if `observe` knows when it is drawn."""
    observe: Steps | None = None
    """Steps that run at the start and after each action, before the capture."""
    done: Condition | None = None
    """Ends the episode."""
    metrics: dict[str, Deferred] = {}  # noqa: RUF012
    """Numbers to report, by name. Each sees those before it."""
    player: Annotated[Literal["random"] | list[Phrase] | InputPath, Field(union_mode="left_to_right")] = "random"
    """Who plays when no model does: `random`, a list of actions, or a Python file with `reply(frame) -> str`."""
    screenshot_dir: OutputPath | None = None
    """Where each episode gets a folder; by default `screenshots`."""
    timeout: Duration | None = None
    """The longest that the episode may take, with the agent's thinking."""

    @field_validator("actions")
    @classmethod
    def _sayable(cls, actions: dict[str, Any]) -> dict[str, Any]:
        for name in actions:
            if Reply.choosing(name).action(actions) != name:
                raise ValueError(f"the action '{name}' cannot be named in an <action> tag")
        return actions

    @field_validator("metrics")
    @classmethod
    def _free_names(cls, metrics: dict[str, Deferred]) -> dict[str, Deferred]:
        for name in metrics:
            if name in _TAKEN_NAMES:
                raise ValueError(f"a metric cannot be called '{name}': agent_loop gives that name itself")
        return metrics

    @model_validator(mode="after")
    def _playable(self) -> AgentLoop:
        for move in self.player if isinstance(self.player, list) else ():
            if move not in self.actions:
                raise InvalidInput(f"the player's '{move}' is no action", f"the actions are {', '.join(self.actions)}")
        return self

    @classmethod
    def inner_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        metrics = arguments.get("metrics")
        return [*_GIVEN_NAMES, *(metrics if isinstance(metrics, dict) else ())]

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        importlib.import_module("gbscript.steps.live.episode")

    def run(self, ctx: Context) -> dict[str, Any]:
        from gbscript.steps.live.episode import OpenEpisode

        with contextlib.closing(OpenEpisode(self, ctx)) as episode:
            if ctx.driver:
                ctx.driver(episode)
            else:
                play(episode, episode.player())
        standing = episode.standing
        ctx.show(standing.frame)
        ctx.say(", ".join(f"{name} {value:.4g}" for name, value in standing.scores().items()))
        if episode.folder:
            ctx.say(f"frames, transcript and replay: {shown_path(episode.folder)}")
        return standing.scores() | {"done": standing.done, "folder": episode.folder and str(episode.folder)}

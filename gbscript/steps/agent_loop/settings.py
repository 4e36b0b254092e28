"""The arguments of `agent_loop`, and their checks."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from gbscript.errors import InvalidInput
from gbscript.step_api.arguments import (
    DEFERRED_IF_INNER,
    Condition,
    Deferred,
    Duration,
    InputPath,
    OutputPath,
    Phrase,
    Region,
    Steps,
)
from gbscript.step_api.base import Arguments
from gbscript.steps.agent_loop.actions import Action, ActionReader, Coordinates, DeclaredAction
from gbscript.steps.agent_loop.parameters import MalformedReply
from gbscript.steps.agent_loop.settling import Settle
from gbscript.steps.agent_loop.turns import Reply
from gbscript.timeline.events import DEFAULT_HOLD

GIVEN_NAMES = ("frame", "turns", "action", "format_reward")
_TAKEN_NAMES = (*GIVEN_NAMES, "reward", "seed", "done", "folder")


class LoopSettings(Arguments):
    prompt: Phrase
    """What a model is told. The prompt should ask for a reply such as `<action>left</action>`. If any action has
    `args`, a list of the actions is added."""
    actions: Annotated[dict[str, DeclaredAction], Field(min_length=1)]
    """For each action's name: a key, a list of steps, or `args` with the `steps` that use them. An argument is `int`,
    `number`, `text`, a list of choices or `{type, min, max}`."""
    reward: Deferred
    """The reward if the episode ended now. The expression sees the metrics by name."""
    max_turns: Annotated[int, Field(ge=1)] = 100
    """The most replies in an episode. A malformed reply uses up its turn, and sends nothing."""
    action_repeat: Annotated[int, Field(ge=1)] = 1
    """How often each action is carried out."""
    coordinates: Coordinates = "pixels"
    """How an agent gives the arguments `x` and `y`: as pixels of its picture, or from 0 to 1000 across it."""
    region: Region | None = None
    """The part of the window that the agent sees. Its `x` and `y` count from its corner, and cannot leave it."""
    scale: Annotated[float, Field(gt=0, le=1)] = 1
    """Shrinks the agent's picture by this factor. Its points are scaled back to the window."""
    turn_time: Duration | None = None
    """The game time that each action takes, and that passes after a malformed reply. It needs the virtual clock."""
    hold: Duration = DEFAULT_HOLD
    """How long an action's key stays down. If this is `turn_time` or more, a key stays down from turn to turn for as
    long as the actions name it."""
    settle: Settle | bool = True
    """Waits after each action until the picture is at rest: the default, unless there is a `turn_time`. Give `false`
    if `observe` waits for the frame."""
    observe: Steps | None = None
    """Steps that run at the start and in every turn, before the capture."""
    done: Condition | None = None
    """Ends the episode."""
    metrics: dict[str, Deferred] = {}  # noqa: RUF012
    """Numbers to report, by name. Each sees those before it."""
    player: Annotated[
        Literal["random"] | list[Phrase] | InputPath, Field(union_mode="left_to_right"), DEFERRED_IF_INNER
    ] = "random"
    """Who plays when no model does: `random`, a list of actions, a Python file with `reply(frame) -> str`, or an
    expression over the loop's names, such as those of `observe`, that gives each turn's action."""
    screenshot_dir: OutputPath | None = None
    """Where each episode gets a folder; by default `screenshots`."""
    timeout: Duration | None = None
    """The longest that the episode may take, with the agent's thinking. On the virtual clock, game time."""

    @field_validator("actions")
    @classmethod
    def _sayable(cls, actions: dict[str, Any]) -> dict[str, Any]:
        for name, action in actions.items():
            if not name or Reply.choosing(name).tag() != name:
                raise ValueError(f"the action '{name}' cannot be named in an <action> tag")
            for arg in action.args if isinstance(action, Action) else ():
                if not arg.isidentifier() or arg in GIVEN_NAMES:
                    reason = "agent_loop gives that name itself" if arg in GIVEN_NAMES else "use letters, digits and _"
                    raise ValueError(f"an argument of '{name}' cannot be called '{arg}': {reason}")
        return actions

    @field_validator("turn_time")
    @classmethod
    def _some_time(cls, seconds: float | None) -> float | None:
        if seconds == 0:
            raise ValueError("turn_time must be longer than 0, or the game would never move")
        return seconds

    @field_validator("metrics")
    @classmethod
    def _free_names(cls, metrics: dict[str, Deferred]) -> dict[str, Deferred]:
        for name in metrics:
            if name in _TAKEN_NAMES:
                raise ValueError(f"a metric cannot be called '{name}': agent_loop gives that name itself")
        return metrics

    @model_validator(mode="after")
    def _playable(self) -> LoopSettings:
        reader = ActionReader(self.actions, self.coordinates, None)
        for move in self.player if isinstance(self.player, list) else ():
            try:
                reader.read(Reply.choosing(move))
            except MalformedReply as problem:
                message = f"the player's '{move}' is no action"
                if not str(problem).endswith("is no action"):
                    raise InvalidInput(f"{message}: {problem}") from None
                raise InvalidInput(message, f"the actions are {', '.join(self.actions)}") from None
        return self

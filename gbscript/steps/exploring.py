"""A script's top-level `explore`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field

from gbscript.step_api.arguments import Condition, Deferred, Key, Region, Steps
from gbscript.step_api.base import Step
from gbscript.step_api.context import Context
from gbscript.steps.agent_loop.actions import DeclaredAction, mapping_as
from gbscript.targets.arguments import Target


class Explore(Step):
    """How `gbscript explore` plays the game that the script's steps have set up. `gbscript run` ignores it."""

    is_section = True
    loops = True

    keys: list[Key] | None = None
    """The keys that are pressed, held and combined; by default those that games commonly use."""
    clicks: Annotated[bool | Region, Field(union_mode="left_to_right")] = True
    """Whether to click, or the region to click in."""
    actions: dict[str, DeclaredAction] = {}  # noqa: RUF012
    """More things to do, as in `agent_loop`. An action whose steps fail is no fault."""
    observe: Steps | None = None
    """Steps that run after each action. One that fails is a fault of the kind `assert`."""
    maximize: Deferred | None = None
    """A number that tells how far play has come. Exploring returns most often to where it is highest."""
    goal: Annotated[Condition | Target, mapping_as(Target)] | None = None
    """A target or a condition. Exploring ends when it holds, and gives the route there."""
    mask: list[Region] = []  # noqa: RUF012
    """Regions whose changes make no new screen."""

    @classmethod
    def inner_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        actions = given.values() if isinstance(given := arguments.get("actions"), dict) else ()
        declared = (action.get("args") for action in actions if isinstance(action, dict))
        return dict.fromkeys(name for args in declared if isinstance(args, dict) for name in args)

    def run(self, ctx: Context) -> None:
        """Does nothing: the explorer reads the arguments."""

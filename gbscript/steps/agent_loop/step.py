"""A script as an environment: frames out, actions in."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from gbscript.step_api.base import Step
from gbscript.step_api.context import Context
from gbscript.steps.agent_loop.settings import GIVEN_NAMES, LoopSettings


class AgentLoop(LoopSettings, Step):
    """Shows an agent the window and carries out the action that it replies with, turn after turn.

    The earlier steps of the script are the reset. Steps and expressions in the loop see `frame` (actions sent so
    far), `turns`, `action` and `format_reward` (the share of replies that named an action).

    Gives `turns`, `reward`, `done`, each metric, and the `folder` with the frames, transcript and replay.
    """

    loops = True
    default_vars: ClassVar[Mapping[str, Any]] = {"seed": 0}

    @classmethod
    def inner_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        def keys(mapping: Any) -> dict[str, Any]:
            return mapping if isinstance(mapping, dict) else {}

        args = (name for action in keys(arguments.get("actions")).values() for name in keys(keys(action).get("args")))
        return dict.fromkeys([*GIVEN_NAMES, *keys(arguments.get("metrics")), *args])

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        if arguments.get("turn_time") is not None:
            ctx.require_virtual("agent_loop's turn_time")
        importlib.import_module("gbscript.steps.agent_loop.episode")

    def run(self, ctx: Context) -> dict[str, Any]:
        from gbscript.steps.agent_loop.episode import Episode

        with contextlib.closing(Episode(self, ctx)) as episode:
            episode.begin()
            episode.play(episode.player())
        return episode.sum_up()

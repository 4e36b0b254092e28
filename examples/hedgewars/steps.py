"""The steps that read, diagnose and repair a Hedgewars mission."""

from __future__ import annotations

import difflib
from typing import Any

from gbscript import Context, Flow, InputPath, InvalidInput, PureStep, Step
from gbscript.step_api.arguments import ExpectedPath

from .faults import Fault, diagnose
from .lua_source import LuaSource
from .mission import Mission
from .repair import repair
from .route import Leg, plan_route


class ParseMission(PureStep):
    """Reads a Lua mission without running it. A syntax error is refused with its line.

    Gives its `text`, and its `setup`: `map`, `theme`, `team`, `hogs`, `ammo` and `crates`.
    """

    path: InputPath
    """The mission."""

    def run(self, ctx: Flow) -> dict[str, Any]:
        source = LuaSource.read(self.path)
        return {"text": source.text, "setup": Mission(source).summary()}


class DiagnoseMission(PureStep):
    """Looks for a white team, empty weapons and crates off the map.

    Gives a finding for each, with `detected` and the values that were judged.
    """

    path: InputPath
    """The mission."""

    def run(self, ctx: Flow) -> dict[str, Any]:
        return diagnose(Mission(LuaSource.read(self.path)))


class RepairMission(Step):
    """Writes a copy of a mission in which only the faulty values differ.

    Gives the copy's `path`, the `fixes` that were made, and a unified `diff`.
    """

    needs_display = False

    path: InputPath
    """The mission."""
    to: ExpectedPath
    """The repaired copy: in the results folder or, if `--set` names it, from the working directory."""
    faults: list[Fault]
    """The findings to repair, by name."""

    def run(self, ctx: Context) -> dict[str, Any]:
        self.to = ctx.out / self.to
        if self.to.exists() and self.to.samefile(self.path):
            raise InvalidInput(f"the repair would overwrite the original, {self.path}", "give it another path")
        source = LuaSource.read(self.path)
        repaired, fixes = repair(Mission(source), self.faults)
        with ctx.output(self.to) as path:
            path.write_bytes(repaired.source.data)
        old, new = (text.splitlines(keepends=True) for text in (source.text, repaired.source.text))
        diff = "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in difflib.unified_diff(old, new, self.path.name, self.to.name)
        )
        return {"path": str(self.to), "fixes": fixes, "diff": diff}


class PlanRoute(PureStep):
    """Plans a walk from the player's hog past every crate on the map.

    Gives the legs, each with a `key` to hold, the `to_x` of its last crate and its `distance` in pixels.
    """

    path: InputPath
    """The mission."""

    def run(self, ctx: Flow) -> list[Leg]:
        return plan_route(Mission(LuaSource.read(self.path)))

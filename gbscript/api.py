"""The names that `import gbscript` offers."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gbscript.checker.loading import find_script, load_script
from gbscript.checker.python_files import function
from gbscript.errors import GbscriptError, InvalidInput, MachineError, StepFailure
from gbscript.geometry import Box
from gbscript.interpreter.dry_run import plan_script
from gbscript.language.diagnostics import ScriptError
from gbscript.results.record import RunRecord
from gbscript.runtime.options import Options, plain_variables
from gbscript.step_api.arguments import (
    Command,
    Condition,
    Deferred,
    Duration,
    InputPath,
    Key,
    OutputPath,
    Point,
    Regex,
    Region,
    Steps,
    Text,
)
from gbscript.step_api.base import PureStep, Step, Timeable, Waiting
from gbscript.step_api.context import Context, Flow
from gbscript.timeline.events import Event, button_press, key_press

if TYPE_CHECKING:
    from gbscript.runtime.session import Session

__all__ = [
    "Box", "Command", "Condition", "Context", "Deferred", "Duration", "Event", "Flow", "GbscriptError",
    "InputPath", "InvalidInput", "Key", "MachineError", "OutputPath", "Point", "PureStep", "Regex", "Region",
    "RunRecord", "ScriptError", "Session", "Step", "StepFailure", "Steps", "Text", "Timeable", "Waiting",
    "button_press", "dry_run", "function", "key_press", "run",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # A script's own Python imports this module, and checking that script needs no display.
    if name == "Session":
        from gbscript.runtime.session import Session

        return Session
    raise AttributeError(f"module 'gbscript' has no attribute '{name}'")


def run(
    script: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    variables: Mapping[str, Any] | None = None,
    display: str | None = None,
    timeout_scale: float = 1.0,
    video: bool = False,
    update_baselines: bool = False,
    clock: Literal["real", "virtual"] | None = None,
) -> RunRecord:
    """Runs a script, as `gbscript run` does. A run that fails gives a record that says so, and does not raise."""
    from gbscript.runtime.session import run_script

    options = Options(
        plain_variables(variables or {}), display, timeout_scale, video, clock=clock, update_baselines=update_baselines
    )
    record = run_script(find_script(script), None if out is None else Path(out), options)
    if record.report_error:
        warnings.warn(record.report_error, stacklevel=2)
    return record


def dry_run(script: str | os.PathLike[str], *, variables: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Returns the plan that `gbscript run --dry-run --json` prints, or raises ScriptError with every fault."""
    return plan_script(load_script(find_script(script), plain_variables(variables or {}))).as_json()

"""What a caller can choose about a session, and how the caller hears of its progress."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from gbscript.language.diagnostics import Position
from gbscript.results.record import Entry
from gbscript.runtime.cancellation import Cancellation


class Observer:
    """Hears of progress in the session's own thread, so each method has to be quick. Secrets are hidden already."""

    def step_began(self, step: Entry) -> None: ...

    def step_ended(self, step: Entry) -> None: ...

    def timeline_moved(self, seconds: float, length: float) -> None: ...

    def said(self, text: str) -> None: ...


@dataclass
class Options:
    """The keywords of a Session. Without an observer and callbacks, they can be sent to another process."""

    variables: dict[str, Any] = field(default_factory=dict)
    """Values that override the script's `vars`."""
    display: str | None = None
    """An existing display to use instead of a private one."""
    timeout_scale: float = 1.0
    video: bool = False
    watch: bool = False
    """Shows the private display in a window on the caller's desktop."""
    update_baselines: bool = False
    """Lets `assert_screen` write the baselines that are missing or differ."""
    report: bool = True
    """Leaves report.html beside run.json."""
    observer: Observer = field(default_factory=Observer)
    cancellation: Cancellation = field(default_factory=Cancellation)
    before_step: Callable[[Position], None] | None = None
    """Called with the place of each step and timeline that is reached, even one that is then skipped."""
    clock: Literal["real", "virtual"] | None = None
    """Overrides the kind of clock that the script asks for."""
    real_timeout: float | None = None
    """The most real seconds that the steps may take, on either clock."""
    sandbox: bool = False
    """Launches every program in the sandbox."""
    scratch: bool = False
    """The results folder is thrown away: no step or picture is recorded, and `reset` deletes what programs wrote."""


def plain_variables(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Converts Python's values to a script's. A path becomes absolute."""
    given = {name: os.path.abspath(v) if isinstance(v, os.PathLike) else v for name, v in variables.items()}
    return dict(to_jsonable_python(given))

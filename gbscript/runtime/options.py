"""What a caller can choose about a run, and how it hears of its progress."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from gbscript.runtime.record import Entry
from gbscript.steps.context import Context


class Observer:
    """Called in the run's thread, between steps, so it has to be quick. Secrets are hidden already."""

    def step_began(self, step: Entry) -> None: ...

    def step_ended(self, step: Entry) -> None: ...

    def timeline_moved(self, seconds: float, length: float) -> None: ...

    def said(self, text: str) -> None: ...


@dataclass
class Options:
    out: Path | None = None
    """The results folder; by default results/NAME."""
    variables: dict[str, Any] = field(default_factory=dict)
    """They override the script's `vars`."""
    display: str | None = None
    """An existing display to use instead of a private one."""
    timeout_scale: float = 1.0
    watch: bool = False
    """Shows the private display in a window on the caller's desktop."""
    observer: Observer = field(default_factory=Observer)
    driver: Callable[[Any], None] | None = None
    """See Context.driver."""
    companions: Sequence[Callable[[Context, Entry], AbstractContextManager[Any]]] = ()
    """Entered with the context and the record's data before the first step, and left after the last."""
    on_recorded: Callable[[Path], None] | None = None
    """Called with the results folder once run.json is final, while the folder is still the run's."""


def plain_variables(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Python's values as a script's."""
    given = {name: os.path.abspath(v) if isinstance(v, os.PathLike) else v for name, v in variables.items()}
    return dict(to_jsonable_python(given))

"""A piece of work that can be done in another process, or on another machine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gbscript.errors import GbscriptError


@dataclass(frozen=True, eq=False)
class Job:
    """On a cluster, `function` gets a copy whose paths and variables lead to the worker's copies of the files."""

    function: Callable[[Job], Any]
    """Defined at the top of a module. What it returns is pickled."""
    script: Path
    out: Path
    """The folder that it may write to, which no other job shares. From a cluster, what it wrote there comes back."""
    variables: dict[str, Any] = field(default_factory=dict)
    settings: Any = None
    """Anything else that the function needs."""


@dataclass(frozen=True)
class Outcome:
    """What a job's function returned, or why it did not."""

    result: Any = None
    error: GbscriptError | None = None
    worker: str | None = None
    """The address of the Dask worker that did it."""

"""gbscript's Python API: run a script and get its record, or define a step."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gbscript.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use: the dispatcher lives in this package too, and has to start quickly.
    if name == "__all__" or (not name.startswith("_") and not importlib.util.find_spec(f"{__name__}.{name}")):
        return getattr(importlib.import_module("gbscript.api"), name)
    raise AttributeError(f"module 'gbscript' has no attribute '{name}'")

"""The steps that a script can use. Built-in ones and a script's own are found the same way."""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import GenericAlias, ModuleType

from gbscript import steps
from gbscript.step_api.base import Step

Registry = Mapping[str, type[Step]]


def steps_in(module: ModuleType) -> dict[str, type[Step]]:
    """Returns every public step class that a module or a package defines."""
    # On Python 3.10, `inspect.isclass` also accepts an alias such as `list[int]`.
    plain = (item for item in vars(module).values() if not isinstance(item, GenericAlias))
    classes = (item for item in plain if inspect.isclass(item) and issubclass(item, Step))
    own = (item for item in classes if f"{item.__module__}.".startswith(f"{module.__name__}."))
    return {item.step_name(): item for item in own if not inspect.isabstract(item) and item.__name__[0] != "_"}


@functools.cache
def built_in_steps(sections: bool = False) -> dict[str, type[Step]]:
    """Returns every built-in step or else every top-level section, and so imports all their modules."""
    modules = [module.name for module in pkgutil.iter_modules(steps.__path__, f"{steps.__name__}.")]
    found: dict[str, type[Step]] = {}
    for module in (*modules, "gbscript.lanes.steps"):
        found |= steps_in(importlib.import_module(module))
    return {name: step for name, step in found.items() if step.is_section == sections}


def describe_exception(error: BaseException, folder: str) -> str:
    """Describes an exception in one line, with the last place in this folder that it passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(folder)]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"

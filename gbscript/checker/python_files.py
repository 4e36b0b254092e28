"""The steps and functions in the Python files that a script `uses`."""

from __future__ import annotations

import copy
import functools
import hashlib
import importlib
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from gbscript.checker.registry import describe_exception, steps_in
from gbscript.checker.script import Library
from gbscript.errors import GbscriptError, InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.language.stopping import in_thread
from gbscript.language.values import NotKnownYet, has_unknown

Function = TypeVar("Function", bound=Callable[..., Any])
_IMPORTING = threading.RLock()
_MARK = "__gbscript_function__"


def function(python_function: Function) -> Function:
    """Lets a script that `uses` the file call this function in expressions. It takes and returns plain data."""
    setattr(python_function, _MARK, True)
    return python_function


class PythonFiles:
    """Imports each file once, and all of them again once one has been edited. Two PythonFiles share no state."""

    def __init__(self) -> None:
        self._libraries: dict[Path, Library] = {}
        self._modified: dict[Path, int] = {}
        """When each imported file had last been changed."""

    def library(self, path: Path) -> Library:
        if not path.is_file():
            raise InvalidInput(f"there is no file {shown_path(path)}")
        if path.suffix != ".py" or "." in path.stem:
            raise InvalidInput(f"{shown_path(path)} is not a Python file or a YAML file")
        if any(not file.exists() or file.stat().st_mtime_ns != then for file, then in self._modified.items()):
            self._libraries, self._modified = {}, {}
        if (real := path.resolve()) not in self._libraries:
            with _IMPORTING:
                self._libraries[real] = self._import(path, real.parent)
        return self._libraries[real]

    def _import(self, path: Path, folder: Path) -> Library:
        """Imports a file as part of a package that is its folder, so that it can import its siblings with a dot."""
        package = f"gbscript_uses_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
        if not any(known.parent == folder for known in self._libraries):
            for name in [name for name in list(sys.modules) if name.startswith(f"{package}.")]:
                del sys.modules[name]
            spec = ModuleSpec(package, None, is_package=True)
            spec.submodule_search_locations = [str(folder)]
            sys.modules[package] = module_from_spec(spec)
        importlib.invalidate_caches()
        # A dry run writes nothing, not even bytecode beside the user's file.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            module = importlib.import_module(f"{package}.{path.stem}")
            steps = steps_in(module)
            for step in steps.values():
                step.model_rebuild()
        except GbscriptError:
            raise
        except (Exception, SystemExit) as error:
            raise InvalidInput(
                f"{shown_path(path)} cannot be loaded: {describe_exception(error, str(folder))}"
            ) from None
        finally:
            sys.dont_write_bytecode = before
            for name, imported in list(sys.modules.items()):
                if name.startswith(f"{package}.") and imported.__file__:
                    self._modified[Path(imported.__file__)] = Path(imported.__file__).stat().st_mtime_ns
        marked = {name: item for name, item in vars(module).items() if getattr(item, _MARK, None) is True}
        if not (steps or marked):
            hint = "a step is a subclass of gbscript.Step with a run method; a function has @gbscript.function"
            raise InvalidInput(f"{shown_path(path)} defines no step and no function", hint)
        return Library(steps, {name: _guarded(item, str(folder)) for name, item in marked.items()})


def _guarded(python_function: Callable[..., Any], folder: str) -> Callable[..., Any]:
    """Wraps a user's function so that it cannot change the script's values, returns plain data and can be ended."""

    @functools.wraps(python_function)
    def call(*values: Any, **options: Any) -> Any:
        if has_unknown([*values, options]):
            raise NotKnownYet
        try:
            result = python_function(*copy.deepcopy(values), **copy.deepcopy(options))
            return to_jsonable_python(result, fallback=_array_as_list)
        except GbscriptError:
            raise
        except (Exception, SystemExit) as error:
            raise InvalidInput(f"{python_function.__name__} raised {describe_exception(error, folder)}") from None

    return in_thread(call)


def _array_as_list(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"its result holds a {type(value).__name__}, which is not plain data")
    return value.tolist()

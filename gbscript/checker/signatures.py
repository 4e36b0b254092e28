"""What a step's class says about its arguments."""

from __future__ import annotations

import functools
import inspect
import types
import typing
from collections.abc import Iterator
from typing import Annotated, Any, Union

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gbscript.step_api.arguments import Kind
from gbscript.step_api.base import Step

_COMMON = ("at", "timeout")


@functools.cache
def fields_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """Returns the fields by the names that scripts use: required ones, optional ones, then `at` and `timeout`."""
    fields = model.model_fields
    needed = (*getattr(model, "leading", ()), *getattr(model, "one_of", ()))

    def rank(name: str) -> int:
        if fields[name].is_required() or (fields[name].alias or name) in needed:
            return 0
        return 2 if name in _COMMON else 1

    order = fields if hasattr(model, "definition") else sorted(fields, key=rank)
    return {fields[name].alias or name: fields[name] for name in order}


def annotation_of(field: FieldInfo) -> Any:
    return Annotated[(field.annotation, *field.metadata)] if field.metadata else field.annotation


def alternatives(annotation: Any) -> Iterator[Any]:
    """Returns the members of a union, each as its Kind if it has one."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        kinds = [part for part in parts if isinstance(part, Kind)]
        yield from kinds or alternatives(parts[0])
    elif origin in (Union, types.UnionType):
        for part in parts:
            yield from alternatives(part)
    else:
        yield annotation


def is_model(annotation: Any) -> bool:
    return typing.get_origin(annotation) is None and inspect.isclass(annotation) and issubclass(annotation, BaseModel)


def takes_any_names(model: type[BaseModel]) -> bool:
    return model.model_config.get("extra") == "allow"


def gives_result(step: type[Step]) -> bool:
    if definition := getattr(step, "definition", None):
        return definition.gives is not None
    return step.run.__annotations__.get("return", Any) not in (None, "None")

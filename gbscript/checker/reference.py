"""The steps' reference, drawn from their definitions."""

from __future__ import annotations

import ast
import functools
import inspect
import itertools
import sys
import typing
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gbscript.checker.registry import Registry
from gbscript.checker.signatures import alternatives, annotation_of, fields_of, is_model
from gbscript.language.durations import show_duration
from gbscript.language.values import as_text
from gbscript.step_api.arguments import Condition, Deferred, Included, Kind, Steps
from gbscript.step_api.base import Step
from gbscript.targets.arguments import VisibleTarget

_TYPES: dict[Any, str] = {
    str: "text", int: "whole number", float: "number", bool: "true or false", Any: "value", Deferred: "value",
    Condition: "condition", Steps: "steps", Included: "script path", list: "list", dict: "mapping",
}  # fmt: skip


@dataclass(frozen=True)
class ArgumentEntry:
    name: str
    kind: str
    default: str
    description: str


@functools.cache
def _module_tree(name: str) -> ast.Module:
    return ast.parse(inspect.getsource(sys.modules[name]))


def field_descriptions(model: type[BaseModel]) -> dict[str, str]:
    """Returns the docstring below each field. Pydantic can read them too, but would do so at every start."""
    found = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        classes = (node for node in ast.walk(_module_tree(base.__module__)) if isinstance(node, ast.ClassDef))
        for body in (node.body for node in classes if node.name == base.__name__):
            for field, after in itertools.pairwise(body):
                match field, after:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = " ".join(text.split())
    return {field.alias or name: field.description or found.get(name, "") for name, field in model.model_fields.items()}


def _kind(annotation: Any) -> str:
    words = []
    for option in alternatives(annotation):
        origin, inner = typing.get_origin(option), typing.get_args(option)
        if isinstance(option, Kind):
            words.append(option.name)
        elif origin is Literal:
            words += map(as_text, inner)
        elif origin in (list, dict) and inner[-1] is not Any:
            words.append(f"{_TYPES[origin]} of {_kind(inner[-1])}")
        elif is_model(option) and issubclass(option, VisibleTarget):
            words.append("target")
        elif is_model(option) and not any(field.is_required() for field in fields_of(option).values()):
            words.append("mapping")
        elif is_model(option):
            words.append(f"{{{', '.join(name for name, field in fields_of(option).items() if field.is_required())}}}")
        elif option is not type(None):
            words.append(_TYPES.get(origin or option, getattr(option, "__name__", "value")))
    return ", ".join(words[:-1]) + " or " * (len(words) > 1) + words[-1]


def _default(field: FieldInfo, kind: str) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, [], {}):
        return ""
    is_duration = "duration" in kind and isinstance(field.default, int | float)
    return show_duration(field.default) if is_duration else as_text(field.default)


def arguments_of(model: type[BaseModel]) -> list[ArgumentEntry]:
    described = field_descriptions(model)
    kinds = {name: _kind(annotation_of(field)) for name, field in fields_of(model).items()}
    return [
        ArgumentEntry(name, kinds[name], _default(f, kinds[name]), described[name])
        for name, f in fields_of(model).items()
    ]


def description_of(step: type[Step]) -> list[str]:
    """Returns the paragraphs of a step's docstring. The first sentence is the step's summary."""
    return [" ".join(paragraph.split()) for paragraph in inspect.cleandoc(step.__doc__ or "").split("\n\n")]


def summary_of(step: type[Step]) -> str:
    return description_of(step)[0].split(". ")[0].rstrip(".")


def describe_step(name: str, step: type[Step]) -> dict[str, Any]:
    """Returns a step's entry as data, for editors and agents. A default is spelled as in a script."""
    arguments = []
    for entry in arguments_of(step):
        required = entry.default == "required"
        arguments.append(vars(entry) | {"required": required, "default": None if required else entry.default or None})
    description = "\n\n".join(description_of(step))
    return {"name": name, "summary": summary_of(step), "description": description, "arguments": arguments}


def reference_page(registry: Registry) -> str:
    """Returns the text of docs/steps.md."""
    lines = [
        "# Steps",
        "",
        "`make generated` writes this page from the steps' definitions. `gbscript steps NAME` prints one entry.",
        "",
        "A value that stands alone is the step's first argument. Any step takes `if` and `label`, and one that gives",
        "a result takes `as`. [The language](language.md) describes the kinds of argument.",
        "",
        "| Step | Does |",
        "|---|---|",
        *(f"| [`{name}`](#{name}) | {summary_of(step)} |" for name, step in sorted(registry.items())),
    ]
    for name, step in sorted(registry.items()):
        lines += ["", f"## {name}", "", "\n\n".join(description_of(step))]
        if arguments := arguments_of(step):
            lines += ["", "| Argument | Kind | Default | Meaning |", "|---|---|---|---|"]
            lines += [f"| `{a.name}` | {a.kind} | {a.default} | {a.description} |" for a in arguments]
    return "\n".join(lines) + "\n"

"""Filled-in arguments to a step object, or to messages that point into the script."""

from __future__ import annotations

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gbscript.checker.signatures import fields_of
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import Diagnostic, Position, ScriptError, did_you_mean
from gbscript.language.templates import ListOf, MappingOf, Template
from gbscript.language.values import NotKnownYet, Row, brief, has_unknown
from gbscript.step_api.arguments import Places

Model = TypeVar("Model", bound=BaseModel)
_MOST_ERRORS = 10


def validate(model: type[Model], template: MappingOf, values: dict[str, Any], places: Places | None) -> Model | None:
    """Returns the validated model, or None if the only fault is that some arguments are not known yet."""
    try:
        built = model.model_validate(values, context=places)
    except NotKnownYet:
        return None
    except InvalidInput as fault:
        raise ScriptError(Diagnostic(fault.message, template.position, fault.hint)) from None
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False)
    else:
        needed = [name for name in getattr(model, "one_of", ()) if name in values]
        if needed and all(values[name] is None and fields_of(model)[name].annotation is not Any for name in needed):
            raise ScriptError(Diagnostic(f"{needed[0]} is null", template.items[needed[0]].position))
        return built
    # A union fails once for each of its members. The one that got furthest, or that we worded, is the one to show.
    errors.sort(key=lambda error: (error["type"] != "argument", -len(error["loc"])))
    found: dict[Position, Diagnostic] = {}
    unknown = {e["loc"][0] for e in errors if e["loc"] and e["type"] != "missing" and has_unknown(e["input"])}
    for error in errors[: _MOST_ERRORS * 10]:
        name = error["loc"][0] if error["loc"] else None
        if name not in unknown or (error["type"] == "argument" and not has_unknown(error["input"])):
            diagnostic = _diagnose(error, template, values)
            found.setdefault(template.items.get(str(name), template).position, diagnostic)
    if found:
        raise ScriptError(*found.values())
    return None


def _diagnose(error: ErrorDetails, template: Template, value: Any) -> Diagnostic:
    path, row = [], None
    for key in error["loc"]:
        listed = isinstance(value, list) and isinstance(key, int) and key < len(value)
        if listed or (isinstance(value, dict) and key in value):
            value = value[key]
            row = value if isinstance(value, Row) else row
            path.append(f"[{key}]" if listed else f".{key}")
            if isinstance(template, ListOf | MappingOf):
                template = template.items[key]  # type: ignore[index]
    name = "".join(path).lstrip(".")
    context, hint = error.get("ctx", {}), None
    if error["type"] == "argument":
        message, hint = context["text"], context["hint"]
    elif error["type"] == "missing":
        message = f"{name} needs '{error['loc'][-1]}'"
    elif error["type"] == "extra_forbidden":
        message = f"unknown argument '{name}'"
    elif error["type"] == "value_error":
        message = str(context["error"])
    else:
        message = f"{name} {_expectation(error)}, not {brief(error['input'])}"
        if error["type"] == "literal_error":
            hint = did_you_mean(str(error["input"]), context["expected"].split("'")[1::2])
    return Diagnostic(message, row.position if row else template.position, hint)


def _expectation(error: ErrorDetails) -> str:
    kinds = {"int": "a whole number", "float": "a number", "bool": "true or false", "string": "text"}
    kinds |= {"list": "a list", "dict": "a mapping", "model": "a mapping"}
    kind, _, fault = error["type"].partition("_")
    if kind in kinds and fault in ("type", "parsing", "from_float"):
        return f"must be {kinds[kind]}"
    if error["type"] == "is_instance_of":
        return "must be a list of steps, written out"
    return error["msg"].split(" ", 1)[1].replace("should", "must").replace(" after validation", "")

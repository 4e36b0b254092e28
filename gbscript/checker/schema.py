"""The JSON Schema of scripts, drawn from the steps' definitions."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from gbscript.checker.reference import description_of, field_descriptions
from gbscript.checker.registry import Registry, built_in_steps
from gbscript.checker.settings import Settings
from gbscript.checker.signatures import fields_of, gives_result
from gbscript.step_api.base import Step

Schema = dict[str, Any]
_EXPRESSION = {"$ref": "#/definitions/expression"}
_STEPS = {"$ref": "#/definitions/steps"}


def _loosen(schema: Any, models: Schema) -> Any:
    """Pydantic's schema with its models written in place, and an expression allowed for every value."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _loosen(models[schema["$ref"].rpartition("/")[2]], models)
    if schema.get("x-steps"):
        return _STEPS
    result = {key: value for key, value in schema.items() if key not in ("title", "default", "$defs", "description")}
    if result.get("type") == "string" and not {"enum", "pattern", "const"} & set(result):
        result["type"] = ["string", "number", "boolean"]
    if options := result.pop("oneOf", None) or result.get("anyOf"):  # loose options may overlap
        result["anyOf"] = [_loosen(option, models) for option in options]
    if "properties" in result:
        result["properties"] = {name: _value(item, models) for name, item in result["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(result.get(key), dict):
            result[key] = _value(result[key], models)
    return result


def _value(schema: Schema, models: Schema) -> Schema:
    loose = _loosen(schema, models)
    options = loose.get("anyOf", [loose])
    return {"anyOf": options if _STEPS in options else [*options, _EXPRESSION]} if loose else {}


def _arguments(model: type[BaseModel]) -> Schema:
    generated = model.model_json_schema()
    schema: Schema = _loosen(generated, generated.get("$defs", {}))
    for name, description in field_descriptions(model).items():
        schema["properties"][name]["description"] = description
    return schema


def _step(step: type[Step]) -> Schema:
    arguments = _arguments(step)
    first = next(iter(fields_of(step)), None)
    alone = set(arguments.get("required", ())) <= {first}
    forms = [arguments, arguments["properties"][first].copy()] if first and alone else [arguments]
    common = {
        "if": {
            "anyOf": [{"type": "boolean"}, _EXPRESSION],
            "description": "Runs the step only if this is true.",
        },
        "label": {"description": "Names the step in the terminal and the report."},
        **({"as": {"type": "string", "description": "A name for its result."}} if gives_result(step) else {}),
    }
    arguments["properties"] = common | arguments.get("properties", {})
    if step.one_of:
        arguments["anyOf"] = [{"required": [name]} for name in step.one_of]
    if len(forms) > 1:  # a mapping is always the arguments, never the first of them
        forms[1]["not"] = {"type": "object"}
    return {
        "description": "\n\n".join(description_of(step)),
        "anyOf": forms + [{"type": "null"}] * _is_bare(step),
    }


def _is_bare(step: type[Step]) -> bool:
    return not step.one_of and not any(field.is_required() for field in fields_of(step).values())


def script_schema(registry: Registry) -> Schema:
    steps = {name: _step(step) for name, step in sorted(registry.items())}
    one_key = {"type": "object", "minProperties": 1, "maxProperties": 1, "properties": steps}
    bare = {"enum": [name for name, step in sorted(registry.items()) if _is_bare(step)]}
    settings = _arguments(Settings)
    for name, section in built_in_steps(sections=True).items():
        if name != "never":  # which is a plain list
            settings["properties"][name] = _step(section)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "gbscript script",
        "anyOf": [settings | {"required": ["steps"]}, _STEPS],
        "definitions": {
            "expression": {"type": "string", "pattern": r"\$\{"},
            "steps": {"type": "array", "items": {"anyOf": [bare, one_key | {"additionalProperties": False}]}},
        },
    }

"""A step's arguments in a line, for plans, records and the terminal."""

from __future__ import annotations

import os
from typing import Any

from gbscript.checker.script import Script, Statement
from gbscript.checker.signatures import fields_of
from gbscript.language.templates import ListOf, MappingOf, Template, Text
from gbscript.language.values import Unknown, as_text
from gbscript.step_api.arguments import Deferred, Steps

_WIDTH = 160


def shown_arguments(statement: Statement, values: dict[str, Any]) -> dict[str, Any]:
    """Returns the arguments as data. A value that is large, deferred or not known yet stands as its expression."""
    items = statement.arguments.items
    return {name: _shown(items[name], value) for name, value in values.items() if not isinstance(value, Steps)}


def _shown(template: Template, value: Any) -> Any:
    if isinstance(value, Deferred):
        return _written(value.template)
    if isinstance(value, Script):
        return value.path.name
    if isinstance(value, Steps):
        return "..."
    if isinstance(template, ListOf):
        return [_shown(item, part) for item, part in zip(template.items, value, strict=True)]
    if isinstance(template, MappingOf):
        return {key: _shown(item, value[key]) for key, item in template.items.items()}
    large = isinstance(value, list | dict | Unknown) or (isinstance(value, str) and len(value) > 1000)
    if large and isinstance(template, Text):
        return template.source
    return value.source if isinstance(value, Unknown) else value


def _written(template: Template) -> Any:
    if isinstance(template, ListOf):
        return [_written(item) for item in template.items]
    if isinstance(template, MappingOf):
        return {key: _written(item) for key, item in template.items.items()}
    return template.source if isinstance(template, Text) else template.fill({})


def summarize(statement: Statement, arguments: dict[str, Any]) -> str:
    """Returns a step's one-line summary, from the result of `shown_arguments`."""
    first = next(iter(fields_of(statement.step)), None) if statement.step else None
    words = [_word(value) if name == first else f"{name}: {_word(value)}" for name, value in arguments.items()]
    line = " ".join(", ".join(words).split())
    return line if len(line) <= _WIDTH else line[: _WIDTH - 3] + "..."


def _word(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_word, value[:12]))}{', ...' if len(value) > 12 else ''}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_word(item)}' for key, item in list(value.items())[:12])}}}"
    text = as_text(value)
    return os.path.basename(text) if text.startswith("/") and len(text) > 24 and " " not in text else text

"""A script's `define`: steps that are made of other steps."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from pydantic import Field, create_model

from gbscript.checker.script import Block, Definition, Script
from gbscript.checker.statements import checked_name
from gbscript.language.diagnostics import did_you_mean, error_at
from gbscript.language.nodes import Mapping, Node, Scalar, Sequence, is_empty
from gbscript.language.templates import Constant, Template, data_template
from gbscript.language.values import Unknown
from gbscript.step_api.base import PureStep
from gbscript.step_api.context import Flow

_KEYS = ("args", "steps", "gives", "description")


class _DefinedStep(PureStep):
    merges = True
    definition: ClassVar[Definition]

    def run(self, ctx: Flow) -> Any:
        given = {type(self).model_fields[field].alias or field: getattr(self, field) for field in self.model_fields_set}
        return ctx.call(self.definition, given)


def defined_step(key: Scalar, node: Node, script: Script, read_block: Callable[[Node], Block]) -> type[_DefinedStep]:
    """Returns the class of one entry of `define`. Its steps are read on first use, as they may name later entries."""
    name = checked_name(key)
    parts = {"steps": node} if isinstance(node, Sequence) else node.items if isinstance(node, Mapping) else {}
    for other in node.keys.values() if isinstance(node, Mapping) else ():
        if other.text not in _KEYS:
            hint = did_you_mean(other.text, _KEYS, "the keys are")
            raise error_at(other.position, f"a definition has no key '{other.text}'", hint)
    if "steps" not in parts:
        raise error_at(key.position, f"the definition of {name} has no `steps`")
    arguments = _arguments(parts.get("args"))
    defaults = {argument: default for argument, default in arguments.items() if default}
    gives = data_template(parts["gives"]) if "gives" in parts else None
    description = parts.get("description")
    # The fields are numbered, because an argument may have any name, even one that pydantic uses.
    fields: dict[str, Any] = {
        f"argument_{number}": (Any, Field(_shown(default) if default else ..., alias=argument))
        for number, (argument, default) in enumerate(arguments.items())
    }
    summary = description.text if isinstance(description, Scalar) else f"Defined at {key.position}."
    step: type[_DefinedStep] = create_model(name, __base__=_DefinedStep, __module__=__name__, __doc__=summary, **fields)
    step.definition = Definition(script, list(arguments), defaults, gives, partial(read_block, parts["steps"]))
    return step


def _arguments(node: Node | None) -> dict[str, Template | None]:
    """Reads `args`: each name with its default, or with None if the argument must be given."""
    if node is None or is_empty(node):
        return {}
    if isinstance(node, Mapping):
        return {checked_name(node.keys[k]): None if is_empty(v) else data_template(v) for k, v in node.items.items()}
    arguments: dict[str, Template | None] = {}
    for item in node.items if isinstance(node, Sequence) else [node]:
        for name, default in (_arguments(item) if isinstance(item, Mapping) else {checked_name(item): None}).items():
            if name in arguments:
                raise error_at(item.position, f"the argument '{name}' is named twice")
            arguments[name] = default
    return arguments


def _shown(default: Template) -> Any:
    """Returns a default as the step reference shows it."""
    return default.value if isinstance(default, Constant) and not isinstance(default.value, Unknown) else None

"""Reads steps from YAML nodes, each argument in the way that its type asks for."""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gbscript.checker.registry import Registry
from gbscript.checker.script import BUILT_IN_NAMES, Block, Script, Statement
from gbscript.checker.signatures import (
    alternatives,
    annotation_of,
    fields_of,
    gives_result,
    is_model,
    takes_any_names,
)
from gbscript.checker.validation import validate
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import Diagnostic, Position, ScriptError, did_you_mean, error_at
from gbscript.language.evaluation import LITERALS
from gbscript.language.nodes import Mapping, Node, Scalar, Sequence, is_empty
from gbscript.language.templates import (
    Constant,
    ListOf,
    MappingOf,
    Template,
    Text,
    command_template,
    data_template,
    text_template,
)
from gbscript.language.values import Unknown
from gbscript.step_api.arguments import (
    COMMAND,
    DEFERRED_IF_INNER,
    NAME,
    PROGRAM,
    Condition,
    Deferred,
    Included,
    Kind,
    Steps,
)
from gbscript.step_api.base import PureStep, Step, Timeable

_KEYWORDS = {"and", "or", "not", "in", "if", "else", "for", *LITERALS}
_FREE_TEXT = ("text", "regex", "command", "path")
"""The kinds of argument in which a `#` may be meant as a character."""
_options = functools.cache(lambda annotation: list(alternatives(annotation)))


class StatementReader:
    """Goes on after a fault, so that `problems` ends up with all of them."""

    def __init__(
        self, registry: Registry, problems: list[Diagnostic], include: Callable[[Scalar], Script] | None
    ) -> None:
        self._registry = registry
        self._problems = problems
        self._include = include
        self._open: list[Statement] = []

    def _fault(self, position: Position, message: str, hint: str | None = None) -> None:
        self._problems.append(Diagnostic(message, position, hint))

    def block(self, node: Node) -> Block:
        if not isinstance(node, Sequence):
            self._fault(node.position, "expected a list of steps", "start each step with '- '")
            return Block([])
        block = Block([self._statement(item) for item in node.items])
        for part, following in zip(block.parts, [*block.parts[1:], None], strict=False):
            faulty = isinstance(following, Statement) and any(s.step is None for s in following.walk())
            if isinstance(part, Statement) and part.is_clock and not faulty:
                hint = "the very next step must have `at`, or be a loop or include made only of such steps"
                self._fault(part.position, f"no timeline follows this {part.name}", hint)
        return block

    def _statement(self, node: Node) -> Statement:
        statement = Statement("?", node.position, None, MappingOf(node.position, {}))
        self._open.append(statement)
        before = len(self._problems)
        try:
            step, given = self._split(node, statement)
            self._read(statement, step, given)
            # A fault inside a loop leaves the loop itself good for finding more.
            if len(self._problems) == before or statement.blocks or statement.included:
                statement.step = step
        except ScriptError as error:
            self._problems += error.diagnostics
        self._open.pop()
        return statement

    def _split(self, node: Node, statement: Statement) -> tuple[type[Step], Mapping]:
        """Returns the step that the node names, and the step's arguments as a mapping."""
        if isinstance(node, Sequence) or is_empty(node) or (isinstance(node, Mapping) and not node.keys):
            raise error_at(node.position, "expected a step", "a step is a name, or a name with its arguments")
        keys = [node] if isinstance(node, Scalar) else list(node.keys.values())
        key = next((key for key in keys if key.text in self._registry), keys[0])
        statement.name, statement.position = key.text, key.position
        if isinstance(node, Mapping) and len(lines := node.lines[max(0, key.position.line - node.position.line) :]) > 1:
            statement.position = key.position._replace(text="\n".join(lines).rstrip())
        body = node.items[key.text] if isinstance(node, Mapping) else Scalar(key.position, "", plain=True)
        for holder in (node, body):  # even a faulty step makes its name, so that one fault brings no others
            if isinstance(holder, Mapping) and isinstance(name := holder.items.get("as"), Scalar):
                statement.result = name.text
        if (step := self._registry.get(key.text)) is None:
            word = key.text.replace(":", " ").split()[:1]
            hint = f"write `{word[0]}: ...`, with a colon and a space" if word and word[0] in self._registry else None
            hint = hint or did_you_mean(key.text, self._registry) or "`gbscript steps` lists the steps"
            raise error_at(key.position, f"unknown step '{key.text}'", hint)
        for extra in (other for other in keys if other is not key):
            another = extra.text in self._registry and extra.text not in fields_of(step)
            hint = "start it with '- '" if another else f"put it with the other arguments, inside {key.text}"
            raise error_at(extra.position, f"a step has one key, but '{extra.text}' stands beside '{key.text}'", hint)
        if isinstance(body, Mapping):
            return step, Mapping(key.position, dict(body.items), dict(body.keys))
        if is_empty(body):
            return step, Mapping(key.position)
        if (first := next(iter(fields_of(step)), None)) is None:
            raise error_at(body.position, f"{key.text} takes {'a mapping' if takes_any_names(step) else 'no value'}")
        return step, Mapping(key.position, {first: body}, {first: key})

    def _read(self, statement: Statement, step: type[Step], given: Mapping) -> None:
        fields = fields_of(step)
        common = {
            name: given.items.pop(name) for name in ("if", "label", "as") if name in given.items and name not in fields
        }
        statement.timed = issubclass(step, Timeable) and ("at" in given.items or fields["at"].is_required())
        statement.condition = self._guarded(common["if"], self._condition) if "if" in common else None
        statement.label = self._guarded(common["label"], data_template) if "label" in common else None
        statement.result = self._guarded(common["as"], self._name).fill({}) if "as" in common else None
        if not isinstance(statement.result, str):
            statement.result = None
        if "as" in common and not gives_result(step):
            self._fault(given.keys["as"].position, f"{statement.name} gives no result to name")
        statement.arguments = self.arguments(given, step, statement.name)
        values = _without_expressions(statement.arguments)
        statement.inner_names = tuple(name for name in step.inner_names(values) if isinstance(name, str))
        statement.assigned_names = tuple(step.assigned_names(values))
        statement.definition = getattr(step, "definition", None)
        _defer_inner(statement, fields)
        if issubclass(step, PureStep) and step.merges and not given.items.keys() & step.untimed_with:
            called = statement.included or statement.definition
            nested = [called.steps] if called else statement.blocks
            statement.timed = bool(nested) and all(block.timed for block in nested)
            statement.timed &= not (statement.included and statement.included.final.statements)
        self._check_presence(given, step, statement)
        validate(step, statement.arguments, _without_expressions(statement.arguments), None)

    def arguments(self, given: Mapping, model: type[BaseModel], owner: str) -> MappingOf:
        fields, items = fields_of(model), {}
        for name, node in given.items.items():
            if name in fields:
                if is_empty(node):
                    self._fault(node.position, f"{name} has no value", "quote text that starts with #")
                    items[name] = _unknown(node.position)
                else:
                    items[name] = self._guarded(node, self._value, annotation_of(fields[name]))
            elif takes_any_names(model):
                key_type, value_type = model.extra_kinds  # type: ignore[attr-defined]
                self._guarded(given.keys[name], self._key, key_type)
                items[name] = self._guarded(node, self._value, value_type)
            elif model.model_config.get("extra") != "ignore":
                common = ["if", "label", "as"] if issubclass(model, Step) else []
                hint = did_you_mean(name, [*fields, *common]) or did_you_mean("", fields, "it takes")
                self._fault(
                    given.keys[name].position,
                    f"{owner} has no {'argument' if common else 'key'} '{name}'",
                    hint,
                )
                # The argument that was probably meant is not also reported as missing.
                for meant in (field for field in fields if hint == f"did you mean '{field}'?"):
                    items.setdefault(meant, _unknown(node.position))
        return MappingOf(given.position, items)

    def _check_presence(self, given: Mapping, step: type[Step], statement: Statement) -> None:
        present = statement.arguments.items
        for name, field in fields_of(step).items():
            if field.is_required() and name not in present:
                self._fault(statement.position, f"{statement.name} needs '{name}'")
                present[name] = _unknown(statement.position)
        if step.one_of and not any(name in present for name in step.one_of):
            self._fault(statement.position, f"{statement.name} needs one of {', '.join(step.one_of)}")
        for group in step.exclusive:
            if len(clash := [name for name in given.items if name in group]) > 1:
                self._fault(
                    given.keys[clash[1]].position,
                    f"{statement.name} takes {clash[0]} or {clash[1]}, not both",
                )

    def _guarded(self, node: Node, read: Callable[..., Template], *how: Any) -> Template:
        try:
            return read(node, *how)
        except ScriptError as error:
            self._problems += error.diagnostics
            return _unknown(node.position)

    def _value(self, node: Node, annotation: Any) -> Template:
        options = _options(annotation)
        nested = isinstance(node, Mapping) and any(map(is_model, options))
        if (Deferred in options or Condition in options) and not nested:
            template = (
                self._condition(node, any(map(is_model, options))) if Condition in options else data_template(node)
            )
            self._open[-1].deferred.append(deferred := (Condition if Condition in options else Deferred)(template))
            return Constant(node.position, deferred)
        if Steps in options and (isinstance(node, Sequence) or all(o in (Steps, type(None)) for o in options)):
            block = self.block(node)
            self._open[-1].blocks.append(block)
            return Constant(node.position, block)
        if NAME in options:
            return self._name(node)
        if isinstance(node, Scalar):
            return self._scalar(node, options)
        for option in options:
            origin, inner = typing.get_origin(option), typing.get_args(option)
            if isinstance(node, Sequence) and (origin is list or option is COMMAND):
                return ListOf(node.position, [self._value(item, inner[0] if inner else str) for item in node.items])
            if isinstance(node, Mapping) and origin is dict:
                for key in node.keys.values():
                    self._guarded(key, self._key, inner[0])
                return MappingOf(node.position, {k: self._value(item, inner[1]) for k, item in node.items.items()})
            if isinstance(node, Mapping) and is_model(option):
                return self.arguments(node, option, option.model_config.get("title") or option.__name__.lower())
        return data_template(node)

    def _scalar(self, node: Scalar, options: list[Any]) -> Template:
        members = [*options, *(m for o in options if typing.get_origin(o) is list for m in _options(o.__args__[0]))]
        if any(member.name.endswith(_FREE_TEXT) if isinstance(member, Kind) else member is str for member in members):
            node.refuse_if_cut()
        elif Any not in options:
            node = replace(node, cut_at=None)
        if Included in options and self._include:
            self._open[-1].included = self._include(node)
            return Constant(node.position, self._open[-1].included)
        if COMMAND in options:
            unset = type(None) in options and node.text.lower() in ("none", "null", "false", "~")
            return Constant(node.position, None) if unset else command_template(node)
        if PROGRAM in options and node.text.isidentifier():
            return text_template(Scalar(node.position, f"${{{node.text}}}", plain=False))
        if bool in options and isinstance(node.value, bool):
            return data_template(node)
        if type(None) in options and node.plain and node.text in ("null", "~") and not self._open:
            return data_template(node)
        spelled = any(isinstance(member, Kind) or member in (str, Path) for member in members)
        return text_template(node) if spelled and not {int, float, Any} & set(options) else data_template(node)

    def _condition(self, node: Node, takes_target: bool = False) -> Template:
        template = data_template(node)
        lone = isinstance(template, Text) and len(template.parts) == 1
        if not (lone or (isinstance(template, Constant) and isinstance(template.value, bool))):
            hint = "put all of it inside one ${...}, as in ${score > 100}"
            hint += "; or give a target, as in {text: You win}" * takes_target
            raise error_at(node.position, "this is text, not a condition, and would always count as true", hint)
        return template

    def _key(self, node: Scalar, annotation: Any) -> Template:
        """Checks a key of a mapping, if the key's type is a kind of argument."""
        if (kind := _options(annotation)[0]) is NAME:
            return self._name(node)
        try:
            return Constant(node.position, kind.convert(node.text, None) if isinstance(kind, Kind) else node.text)
        except InvalidInput as error:
            raise error_at(node.position, error.message, error.hint) from None

    def _name(self, node: Node) -> Template:
        return Constant(node.position, checked_name(node))


def checked_name(node: Node) -> str:
    name = node.text if isinstance(node, Scalar) else ""
    if not name.isidentifier():
        raise error_at(node.position, f"'{name}' cannot be a name", "use letters, digits and _")
    if name in _KEYWORDS or name in BUILT_IN_NAMES:
        raise error_at(node.position, f"the name '{name}' is reserved")
    return name


def _defer_inner(statement: Statement, fields: dict[str, FieldInfo]) -> None:
    """Defers each argument that is marked DEFERRED_IF_INNER, and that cannot be known before the step runs."""
    for name, template in statement.arguments.items.items():
        if name in fields and DEFERRED_IF_INNER in fields[name].metadata:
            inner = {*statement.inner_names, *statement.names_made()} - {statement.result}
            if any(inner.intersection(expression.names) for expression in template.expressions()):
                statement.deferred.append(deferred := Deferred(template))
                statement.arguments.items[name] = Constant(template.position, deferred)


def _unknown(position: Position) -> Template:
    return Constant(position, Unknown("?"))


def _without_expressions(template: Template) -> Any:
    if isinstance(template, ListOf):
        return [_without_expressions(item) for item in template.items]
    if isinstance(template, MappingOf):
        return {key: _without_expressions(item) for key, item in template.items.items()}
    return Unknown(template.source) if isinstance(template, Text) else template.fill({})

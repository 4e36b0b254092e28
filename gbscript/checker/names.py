"""Finds names that are used where nothing has made them."""

from __future__ import annotations

from collections.abc import Iterable

from gbscript.checker.script import BUILT_IN_NAMES, HOME, Block, Definition, Script, Statement
from gbscript.language.diagnostics import Diagnostic
from gbscript.language.evaluation import undefined_name
from gbscript.language.templates import Constant, MappingOf, Template
from gbscript.language.values import Unknown


class NameCheck:
    def __init__(self, problems: list[Diagnostic]) -> None:
        self._problems = problems
        self.used: set[str] = set()
        self._seen: set[tuple[Script, frozenset[str]]] = set()
        self._called: dict[Definition, set[str]] = {}
        """For each definition, the names that all its calls so far have had."""

    def script(self, script: Script, given: Iterable[str]) -> None:
        names = {*BUILT_IN_NAMES, HOME, *given}
        if (script, frozenset(names)) in self._seen:
            return
        self._seen.add((script, frozenset(names)))
        for name, template in script.variables.items():
            self._sound([template], names)
            names.add(name)
        self._block(script.steps, names)
        for section in script.sections.values():
            self._statement(section, set(names))
        self._block(script.final, names)

    def _block(self, block: Block, names: set[str]) -> None:
        for statement in block.statements:
            self._statement(statement, names)

    def _statement(self, statement: Statement, names: set[str]) -> None:
        sound = self._sound(statement.templates(), names)
        if statement.blocks or statement.deferred:
            own = set(statement.inner_names) - names
            names |= own | set(statement.assigned_names)
            if statement.step and statement.step.loops:
                names |= statement.names_made() - {statement.result}
            for block in statement.blocks:
                self._block(block, names)
            sound &= self._sound([deferred.template for deferred in statement.deferred], names)
            names -= own
        given = statement.arguments.items.get("with", MappingOf(statement.position, {}))
        if statement.included and isinstance(given, MappingOf):
            self.script(statement.included, given.items)
        if statement.definition:
            self._call(statement.definition, names)
        if not sound:
            statement.step = None
        names.update(filter(None, (statement.result, *statement.assigned_names)))

    def _call(self, definition: Definition, outer: set[str]) -> None:
        names = {*outer, *definition.script.variables, *definition.arguments}
        if (before := self._called.get(definition)) is not None and before <= names:
            return
        self._called[definition] = names & (before or names)
        self._sound(list(definition.defaults.values()), names)
        self._block(definition.steps, names)
        if definition.gives and not self._sound([definition.gives], names):
            definition.gives = Constant(definition.gives.position, Unknown("?"))

    def _sound(self, templates: list[Template], names: set[str]) -> bool:
        before = len(self._problems)
        for expression in (expression for template in templates for expression in template.expressions()):
            self.used.update(expression.names)
            for name, position in expression.names.items():
                if name not in names:
                    error = undefined_name(name, names)
                    self._problems.append(Diagnostic(error.message, position, error.hint))
        return len(self._problems) == before

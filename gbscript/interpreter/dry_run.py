"""The dry run: an executor that launches nothing and plays nothing. Every live run begins with one."""

from __future__ import annotations

import contextlib
import math
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gbscript.checker.script import Definition, Script, Statement, TimedRun
from gbscript.errors import Interrupted, InvalidInput, OutOfTime
from gbscript.interpreter.interpreter import Interpreter, TooManyEvents
from gbscript.interpreter.secrets import Secrets
from gbscript.interpreter.summaries import shown_arguments, summarize
from gbscript.language.diagnostics import Diagnostic, ScriptError, diagnostics_of, did_you_mean, shown_path
from gbscript.language.durations import parse_duration, show_duration
from gbscript.language.patterns import SlowSearch
from gbscript.language.stopping import stoppable
from gbscript.language.values import NotKnownYet, Unknown, as_text, has_unknown, sample
from gbscript.step_api.base import PureStep, Timeable
from gbscript.timeline.events import Event

_STEPS_UNROLLED = 5000
"""Past this many steps in a plan, a loop's remaining turns are left to the live run."""
_LOOPS_SHARE = 0.25
"""The share of a script's timeout after which its loops are left to the live run."""
_LEAST_STEP_SECONDS = 1.0
"""The time that one step may compute for even under a shorter timeout, since first uses load modules."""
_LAST = 1e9
"""The second at which an event of unknown time is sorted."""


@dataclass
class PlannedTimeline:
    line: int
    clock: str | None
    events: list[Event]


@dataclass
class Plan:
    """What a dry run learned of a script."""

    script: Script
    steps: list[dict[str, Any]] = field(default_factory=list)
    timelines: list[PlannedTimeline] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    inputs: set[Path] = field(default_factory=set)
    """The files that the steps read."""
    outputs: set[Path] = field(default_factory=set)
    mentioned: set[str] = field(default_factory=set)
    """Every word in the arguments of live steps, any of which may name a file that a program will write."""
    preparations: dict[Statement, dict[str, Any]] = field(default_factory=dict)
    """Each statement that may run, with its arguments the first time."""

    def as_json(self) -> dict[str, Any]:
        timelines = [vars(t) | {"events": [event.describe() for event in t.events]} for t in self.timelines]
        warnings = [{"message": w.message, "line": w.position and w.position.line} for w in self.warnings]
        return {"name": self.script.name, "steps": self.steps, "timelines": timelines, "warnings": warnings}


def plan_script(
    script: Script, earlier: Plan | None = None, check: Callable[[], None] = lambda: None, timeout: float = math.inf
) -> Plan:
    """Dry-runs a script, or raises a ScriptError with every fault. `earlier` is the plan of steps that ran before.

    `check` raises to interrupt the dry run. A step that computes for more than `timeout` seconds raises OutOfTime.
    """
    plan = Plan(script, outputs=earlier.outputs, mentioned=earlier.mentioned) if earlier else Plan(script)
    run = DryRun(plan, check, timeout)
    with contextlib.suppress(_GiveUp):
        run.interpreter.run_block(script.steps)
        run.interpreter.run_final()
    if problems := list(dict.fromkeys(script.problems + run.problems)):
        raise ScriptError(*map(run.interpreter.secrets.hide_diagnostic, _in_order(problems)))
    return run.plan


def _in_order(problems: list[Diagnostic]) -> list[Diagnostic]:
    """Sorts problems by file and place, each note staying behind its error."""
    groups: list[list[Diagnostic]] = []
    for problem in problems:
        if problem.severity == "note" and groups:
            groups[-1].append(problem)
        else:
            groups.append([problem])
    groups.sort(key=lambda group: group[0].position or ())
    return [problem for group in groups for problem in group]


class _GiveUp(BaseException):
    """Ends a dry run in which there is no use in looking for more faults."""


class DryRun:
    """The executor that fills in a plan. What only a live run can know becomes an Unknown."""

    def __init__(self, plan: Plan, check: Callable[[], None], timeout: float) -> None:
        self.plan, self.devices = plan, plan.script.devices
        self._check, self._timeout = check, timeout
        self._began = self._step_began = time.monotonic()
        self.problems: list[Diagnostic] = []
        self.interpreter = Interpreter(self, plan.script, Secrets(plan.script))
        self.interpreter.names = plan.script.initial_names(plan.script.given)
        self._faulty: set[Statement] = set()
        self._enclosing: list[str] = []
        """The names of the live steps whose nested steps are being visited."""
        self._conditions: list[str] = []
        """What the current statement depends on that only a live run can know."""

    def input(self, path: Path) -> Path:
        """Finds an input file. One that an earlier step writes, or names and is not there yet, is not known yet."""
        found = Path(os.path.abspath(self.interpreter.script.folder / path))
        if found in self.plan.outputs or (str(path) in self.plan.mentioned and not found.exists()):
            raise NotKnownYet
        if not found.exists():
            hint = did_you_mean(found.name, (sibling.name for sibling in found.parent.glob("*")))
            if self.plan.mentioned and not path.is_absolute():
                hint = hint or f"if a program writes it during the run, it is ${{out}}/{path}"
            raise InvalidInput(f"there is no file {shown_path(found)}", hint)
        self.plan.inputs.add(found)
        return found

    def output(self, path: Path) -> Path:
        self.plan.outputs.add(path)
        return path

    def turns(self, items: Sequence[Any], duration: float | None) -> Iterator[Any]:
        for turn, item in enumerate(items):
            late = duration is not None or time.monotonic() - self._began > self._timeout * _LOOPS_SHARE
            if turn and (late or max(turn, len(self.plan.steps)) > _STEPS_UNROLLED):
                raise NotKnownYet
            yield item

    def warn(self, text: str) -> None:
        """Says nothing: the live run gives the warning, if it reaches the step."""

    def cleaning_up(self, failed: bool) -> AbstractContextManager[None]:
        return contextlib.nullcontext()

    def run_step(self, statement: Statement) -> None:
        if statement.step is None or statement in self._faulty:
            self._visit_nested_once(statement)
            return
        conditions, self._step_began = len(self._conditions), time.monotonic()
        self._check()
        try:
            with stoppable(self._check_step, step_timeout=0):
                self._try(statement)
        except (Interrupted, OutOfTime):
            raise
        except TooManyEvents as error:
            self.problems += diagnostics_of(error, statement.position)
            raise _GiveUp from None
        except Exception as raised:
            # Any other failure of a pure step is left for the live run to meet.
            if isinstance(explained := self.interpreter.explain(raised, statement), InvalidInput):
                self.problems += diagnostics_of(explained)
            if isinstance(explained, InvalidInput | SlowSearch):
                self._faulty.add(statement)
            self._make_unknown(statement)
        del self._conditions[conditions:]

    compile_step = run_step

    def _check_step(self) -> None:
        self._check()
        if time.monotonic() - self._step_began > max(self._timeout, _LEAST_STEP_SECONDS):
            raise OutOfTime(f"the script's timeout of {show_duration(self.plan.script.timeout or 0)} has passed")

    def _try(self, statement: Statement) -> None:
        interpreter, certain = self.interpreter, True
        if statement.step and statement.step.only_inside not in (None, *self._enclosing):
            raise InvalidInput(f"{statement.name} works only inside {statement.step.only_inside}")
        try:
            if not interpreter.condition_holds(statement):
                return
        except NotKnownYet:
            assert statement.condition
            self._conditions.append(f"if {statement.condition.fill(interpreter.names).source}")
            certain = False
        values = statement.arguments.fill(interpreter.names)
        self.plan.preparations.setdefault(statement, values)
        if not statement.timed:
            self._list(statement, values)
        try:
            step = interpreter.build(statement, values)
        except NotKnownYet:
            step = None
        if statement.definition and self._cannot_follow(statement.definition):
            self._make_unknown(statement)
        elif step and statement.timed and not (isinstance(step, Timeable) and step.must_look()):
            self._mark_conditional(interpreter.expand(statement, step, values))
        elif isinstance(step, PureStep):
            interpreter.name_result(statement, step.run(interpreter))
        else:
            self._leave_to_live_run(statement, values)
        if not certain:
            self._make_unknown(statement)

    def _cannot_follow(self, definition: Definition) -> bool:
        """Tells whether a call is one that only a live run can see the end of, or one of too many."""
        many = len(self.plan.steps) > _STEPS_UNROLLED and self.interpreter.events is None
        if many and all(statement in self.plan.preparations for statement in definition.steps.statements[:1]):
            return True
        return bool(self._conditions or self._enclosing) and definition in self.interpreter.calls

    def _leave_to_live_run(self, statement: Statement, values: dict[str, Any]) -> None:
        arguments = self._arguments(statement, values)
        if statement.blocks or statement.included:
            if statement.timed:
                self._conditions.append(f"{statement.name} {summarize(statement, arguments)}")
            self._visit_nested_once(statement)
        elif statement.timed:
            at, known = arguments.pop("at"), not has_unknown(values["at"])
            event = Event(parse_duration(values["at"]) if known else _LAST, statement.name)
            event.details = arguments | ({} if known else {"at_ms": at})
            self._mark_conditional(self.interpreter.add_events(statement, [event]))
        self._make_unknown(statement)
        words = re.split(r"""[\s=<>"',;\[\]]+""", as_text(arguments))
        if statement.step and not statement.step.may_write_beside_script:
            words = [word for word in words if not word.startswith(f"{self.interpreter.script.folder}/")]
        self.plan.mentioned.update(word.removeprefix("${out}/") for word in words)

    def _mark_conditional(self, events: list[Event]) -> None:
        for event in events if self._conditions else ():
            event.details = (event.details or {}) | {"depends_on": "; ".join(self._conditions)}

    def _visit_nested_once(self, statement: Statement) -> None:
        """Goes once through the nested steps of a statement that cannot run now."""
        self._make_unknown(statement)
        self._enclosing.append(statement.name)
        for block in statement.blocks:
            self.interpreter.run_steps(block, **{name: Unknown(f"${{{name}}}") for name in statement.inner_names})
        self._enclosing.pop()
        if statement.included and statement.step:
            # The included script's names are not known, so its steps are only listed for preparation.
            for inner in statement.included.statements():
                self.plan.preparations.setdefault(inner, dict.fromkeys(inner.arguments.items, Unknown("?")))
        self._make_unknown(statement)

    def _make_unknown(self, statement: Statement) -> None:
        self.interpreter.names.update({name: Unknown(f"${{{name}}}") for name in statement.names_made()})

    def _arguments(self, statement: Statement, values: dict[str, Any]) -> dict[str, Any]:
        return dict(self.interpreter.secrets.hide_data(shown_arguments(statement, values)))

    def _add_entry(self, name: str, statement: Statement, summary: str, **more: Any) -> dict[str, Any]:
        place = {"file": statement.position.file, "line": statement.position.line, "depth": self.interpreter.depth}
        self.plan.steps.append({"name": name, **place, "summary": summary, **more})
        return self.plan.steps[-1]

    def _list(self, statement: Statement, values: dict[str, Any]) -> None:
        names, arguments = self.interpreter.names, self._arguments(statement, values)
        entry = self._add_entry(statement.name, statement, summarize(statement, arguments), arguments=sample(arguments))
        if statement.label:
            entry["label"] = self.interpreter.secrets.hide(str(sample(statement.label.fill(names))))
        if statement.condition and has_unknown(condition := statement.condition.fill(names)):
            entry["if"] = condition.source

    def run_timeline(self, timed: TimedRun) -> None:
        plan, listed, first = self.plan, len(self.plan.steps), timed.statements[0]
        if timed.clock:
            self.run_step(timed.clock)
        clock = plan.steps[-1]["summary"] if len(plan.steps) > listed else None
        timeline = self.interpreter.compile(timed)
        if timeline.events or clock is not None:
            self._add_entry("timeline", first, f"{len(timeline.events)} events", timeline=len(plan.timelines))
            plan.timelines.append(PlannedTimeline(first.position.line, clock, timeline.events))
            plan.warnings += [warning for warning in timeline.warnings if warning not in plan.warnings]

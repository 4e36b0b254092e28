"""Assertions."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import model_validator

from gbscript.errors import StepFailure
from gbscript.language.values import Matches, as_text, brief
from gbscript.step_api.arguments import AnyPath, Condition, Deferred, Phrase, Phrases, ProgramId, Regex
from gbscript.step_api.base import Step, Waiting
from gbscript.step_api.context import Context
from gbscript.targets.log_search import LogSearch, Wanted, describe

if TYPE_CHECKING:
    from gbscript.processes.program import Program


class AssertLog(Waiting):
    """Waits for text in a program's output or a log file, searching from the start.

    Gives the list of matches so far. Each has `text`, its whole `line`, that line's `number` and a regex's `groups`,
    the named ones also as fields. The list has the fields of its first match: `game.score`.
    """

    one_of = ("contains", "regex", "absent")
    exclusive = (("contains", "regex"),)

    contains: Phrase | None = None
    """The text, taken literally."""
    regex: Regex | None = None
    """A pattern. `^` and `$` match at each line."""
    of: ProgramId | None = None
    """The program; by default the latest."""
    path: AnyPath | None = None
    """A file to search instead of its output, from the results folder. What it held at launch does not count."""
    absent: bool | Phrase = False
    """`true` if the text must not be there, or a text that must not. It looks once, or until a given timeout,
    for which the program must keep running."""
    fail_on: Phrases = []  # noqa: RUF012
    """Text that fails the step at once."""
    new: bool = False
    """Searches only below the last line that an earlier step matched in this log, so that each line matches once."""

    @model_validator(mode="after")
    def _has_text(self) -> AssertLog:
        if not (self.contains or self.regex or isinstance(self.absent, str)):
            raise ValueError("assert_log needs contains or regex")
        return self

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        if "regex" in arguments:
            importlib.import_module("regex")
        if isinstance(path := arguments.get("path"), str | Path):
            ctx.reactions.log_files |= {ctx.out / path, ctx.script_dir / path}

    def run(self, ctx: Context) -> Matches:
        search = LogSearch(ctx, self.of, self.path, self.new)
        wanted = self.contains or self.regex
        banned: list[Wanted] = [*self.fail_on, *([self.absent] if isinstance(self.absent, str) else [])]
        if wanted and self.absent is not True:
            found = search.wait_for(wanted, self.timeout, banned)
            if not isinstance(wanted, str) and wanted.fullmatch("") and wanted.search("\0"):
                ctx.warn(f"assert_log: {describe(wanted)} can match empty text, so any line satisfies it")
        else:
            found, banned = Matches(), [*banned, wanted] if wanted else banned
            search.forbid(banned, self.timeout * ("timeout" in self.model_fields_set))
        if banned and (other := self._other_writer(ctx, found)):
            LogSearch(ctx, other.id, self.path, self.new).look(None, banned=banned)
        return found

    def _other_writer(self, ctx: Context, found: Matches) -> Program | None:
        """Returns a program besides the latest that the step could mean, and that may not have banned text either."""
        launched = [] if self.of else ctx.programs.launched
        if self.path:  # an earlier program that still runs may have written it before the latest was launched
            other = next((program for program in launched if program.code is None), None)
        else:  # a `run` beside a launched program
            other = launched[-1] if launched and not found else None
        return None if other is ctx.programs.latest else other


class Assert(Step):
    """Fails unless an expression is true, and then shows the values in it.

    Text and lists are true unless they are empty, so they pass with a warning. Text such as `false` is an error.
    """

    needs_display = False

    that: Condition
    """The expression."""
    message: Deferred | None = None
    """What to say if the expression is false."""

    def run(self, ctx: Context) -> None:
        template, source = self.that.template, self.that.source
        if value := ctx.evaluate(self.that):
            if isinstance(value, str):
                doubt = f"is the text {brief(value)}, and any text counts as true; compare it with =="
            elif isinstance(value, list) and any(item is False for item in value):
                doubt = "is a list that holds false, and any list with items counts as true; use all() or any()"
            else:
                return
            ctx.warn(f"line {template.position.line}: {source} {doubt}")
            return
        lines = [as_text(ctx.evaluate(self.message))] if self.message else []
        raise StepFailure("\n".join([*lines, f"{source} is false", *self.that.values(ctx.names)]))

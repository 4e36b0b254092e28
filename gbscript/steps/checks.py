"""Assertions."""

from __future__ import annotations

from pydantic import model_validator

from gbscript.errors import StepFailure
from gbscript.language.templates import Text as TextTemplate
from gbscript.language.values import Matches, as_text, brief
from gbscript.steps.arguments import AnyPath, Condition, Deferred, Phrase, Phrases, ProgramId, Regex
from gbscript.steps.base import Step, Waiting
from gbscript.steps.context import Context
from gbscript.steps.log_search import LogSearch, Wanted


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
    """A file to search instead of its output, from the results folder. Lines from before its launch never match."""
    absent: bool | Phrase = False
    """`true` if the text must not be there, or a text that must not. It looks once, or until a given timeout."""
    fail_on: Phrases = []  # noqa: RUF012
    """Text that fails the step at once."""
    new: bool = False
    """Searches only what has come since the last `assert_log` that matched in this log."""

    @model_validator(mode="after")
    def _has_text(self) -> AssertLog:
        if not (self.contains or self.regex or isinstance(self.absent, str)):
            raise ValueError("assert_log needs contains or regex")
        return self

    def run(self, ctx: Context) -> Matches:
        search = LogSearch(ctx, self.of, self.path, self.new)
        wanted = self.contains or self.regex
        banned: list[Wanted] = [*self.fail_on, *([self.absent] if isinstance(self.absent, str) else [])]
        if wanted and self.absent is not True:
            return search.wait_for(wanted, self.timeout, banned)
        search.forbid([*banned, wanted] if wanted else banned, self.timeout * ("timeout" in self.model_fields_set))
        return Matches()


class Assert(Step):
    """Fails unless an expression is true, and then shows the values in it."""

    needs_display = False

    that: Condition
    """The expression."""
    message: Deferred | None = None
    """What to say if it is false."""

    def run(self, ctx: Context) -> None:
        if ctx.evaluate(self.that):
            return
        template = self.that.template
        lines = [as_text(ctx.evaluate(self.message))] if self.message else []
        lines.append(f"{template.source if isinstance(template, TextTemplate) else 'the condition'} is false")
        for expression in template.expressions():
            lines += [f"{name} is {brief(ctx.names.get(name), 200)}" for name in expression.names]
        raise StepFailure("\n".join(lines))

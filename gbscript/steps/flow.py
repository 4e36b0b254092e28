"""Loops, retries and includes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field, model_validator

from gbscript.errors import Fault, InvalidInput, StepFailure
from gbscript.step_api.arguments import Condition, Duration, Included, Name, Steps
from gbscript.step_api.base import PureStep, Step
from gbscript.step_api.context import Context, Flow

_MOST_TURNS = 10**15


class ForEach(PureStep):
    """Runs steps once for each item of a list. If they are all timed, they join the timeline around it."""

    merges = loops = True

    in_: list[Any] = Field(alias="in")
    """The items."""
    as_: Name = Field("item", alias="as")
    """The item's name inside the loop."""
    steps: Steps
    """The steps."""

    @classmethod
    def inner_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        return [arguments.get("as", "item")]

    def run(self, ctx: Flow) -> None:
        for item in ctx.turns(self.in_):
            ctx.run_steps(self.steps, **{self.as_: item})


class Repeat(PureStep):
    """Runs steps a number of times, or for a time. With only `times`, timed steps join the timeline around it."""

    merges = loops = True
    one_of = ("times", "duration")
    untimed_with = ("duration",)

    times: Annotated[int, Field(ge=0, le=_MOST_TURNS)] | None = None
    """How often, at most."""
    steps: Steps
    """The steps."""
    as_: Name = Field("index", alias="as")
    """The name of the turn's number, from 0."""
    until: Condition | None = None
    """Ends the loop early, when it is true after a turn. If it never is, the step fails."""
    duration: Duration | None = None
    """How long, at most. A turn that has begun is finished."""
    must: bool = True
    """With `false`, an `until` that never held is no failure."""

    @model_validator(mode="after")
    def _must_has_until(self) -> Repeat:
        if self.must and "must" in self.model_fields_set and self.until is None:
            raise InvalidInput("must needs `until`")
        return self

    @classmethod
    def inner_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        return [arguments.get("as", "index")]

    def run(self, ctx: Flow) -> None:
        index = -1
        for index in ctx.turns(range(_MOST_TURNS if self.times is None else self.times), self.duration):
            ctx.run_steps(self.steps, **{self.as_: index})
            if self.until and ctx.evaluate(self.until, **{self.as_: index}):
                return
        if self.until and self.must:
            message = f"{self.until.source} never held, in {index + 1:,} turn{'s' * (index != 0)} of repeat"
            raise StepFailure(message, "if that is fine, say so: must: false")


class Retry(Step):
    """Runs steps again from the first when one of them fails. A fault of the game is not tried again."""

    needs_display = False
    loops = True

    steps: Steps
    """The steps."""
    times: Annotated[int, Field(ge=1)] = 3
    """How many attempts in all."""
    delay: Duration = 0.0
    """The pause between attempts."""

    def run(self, ctx: Context) -> None:
        for _ in range(self.times - 1):
            try:
                return ctx.run_steps(self.steps)
            except Fault:
                raise
            except StepFailure:
                ctx.sleep(self.delay)
        return ctx.run_steps(self.steps)


class Group(PureStep):
    """Runs steps as one, under one `if` or `label`."""

    merges = True

    steps: Steps
    """The steps."""

    def run(self, ctx: Flow) -> None:
        ctx.run_steps(self.steps)


class Include(PureStep):
    """Runs another script, or a file that is a list of steps. It sees only its own `vars` and what `with` gives it.

    Gives its names, as a mapping. Its `display` and `timeout` are not used.
    """

    merges = True

    path: Included
    """The file. Its path can depend on `script_dir` and `vars` alone."""
    with_: dict[str, Any] = Field({}, alias="with")
    """Its names. They override its `vars`."""

    def run(self, ctx: Flow) -> dict[str, Any]:
        return ctx.include(self.path, self.with_)

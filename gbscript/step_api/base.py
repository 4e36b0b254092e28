"""The kinds of step. A step is one class: its fields are its arguments, and its docstring is its reference."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from threading import Event as Flag
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict

from gbscript.step_api.arguments import Deferred, Duration, Name
from gbscript.step_api.context import Context, Flow
from gbscript.timeline.events import Event

if TYPE_CHECKING:
    from gbscript.timeline.playback import Playback


class Arguments(BaseModel):
    """A mapping of arguments, for a step or inside one."""

    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False)
    extra_kinds: ClassVar[tuple[Any, Any]] = Name, Deferred
    """With `extra="allow"`, the types of the keys and the values of the arguments that are not fields."""


class Step(Arguments):
    """A step that runs only in a live run. Its name is that of its class, in snake case."""

    one_of: ClassVar[tuple[str, ...]] = ()
    """Arguments of which at least one must be given."""
    exclusive: ClassVar[tuple[tuple[str, ...], ...]] = ()
    """Groups of arguments that rule each other out."""
    needs_display: ClassVar[bool] = True
    default_vars: ClassVar[Mapping[str, Any]] = {}
    """Variables that a script with this step has even if it does not declare them."""
    may_write_beside_script: ClassVar[bool] = True
    """Whether a missing file in the script's folder that its arguments name may be one that it makes."""
    keeps_frame: ClassVar[bool] = False
    """Whether it leaves a frame loop's frame for the next step to judge, as it neither waits nor acts on the frame."""
    only_inside: ClassVar[str | None] = None
    """The name of a step outside of which it cannot run."""
    is_section: ClassVar[bool] = False
    """It is written as a top-level key of a script, and not among the steps."""
    loops: ClassVar[bool] = False
    """Its nested steps may run again, and then see the names from the turn before."""

    @abstractmethod
    def run(self, ctx: Context) -> Any:
        """Does the step. What it returns, as plain data, is what `as` names."""

    @classmethod
    def step_name(cls) -> str:
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        """Loads what would be slow later, before the script's first step. An argument may still be Unknown."""

    @classmethod
    def inner_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        """Returns the names that the step gives to its nested steps and deferred arguments."""
        return ()

    @classmethod
    def assigned_names(cls, arguments: Mapping[str, Any]) -> Iterable[str]:
        """Returns the names that the step sets with `ctx.assign`."""
        return ()


class PureStep(Step):
    """A step that only reads and computes, and so runs in a dry run too."""

    needs_display = False
    merges: ClassVar[bool] = False
    """If all its nested steps are timed, it is part of a timeline itself."""
    untimed_with: ClassVar[tuple[str, ...]] = ()
    """Arguments with which it stays out of a timeline all the same."""

    @abstractmethod
    def run(self, ctx: Flow) -> Any: ...


class Waiting(Step):
    timeout: Duration = 10.0
    """How long to wait."""


class Timeable(Step):
    """A step that is a list of events: played at once or, with `at`, as part of a timeline."""

    least_events: ClassVar[int] = 1
    """The fewest events that the step makes, by which a timeline past the limit is refused early."""

    at: Duration | None = None
    """Its moment in a timeline."""

    @abstractmethod
    def events(self) -> list[Event]:
        """Returns the step's events, timed from the step's own start."""

    def must_look(self) -> bool:
        """Returns whether the step's events depend on the screen, so that `aim` has to come first."""
        return False

    def aim(self, ctx: Context) -> None:
        """Finds its target on the screen."""

    def run(self, ctx: Context) -> None:
        if self.must_look():
            self.aim(ctx)
        events = self.events()
        if points := [event.point for event in events if event.point]:
            ctx.show_pointer(points)
        ctx.controls.send(events)


@dataclass
class TimeZero:
    """The start of a timeline."""

    instant: float
    """On the session's clock."""
    measured: dict[str, Any] = field(default_factory=dict)
    follow: Callable[[Playback, Flag], None] | None = None
    """Runs in a thread until the flag is set, and may move the playback's zero and add to `measured`."""
    max_skipped: int = 0
    """How many presses, moves and screenshots may be skipped."""


class ClockStep(Step):
    """A step that fixes time zero for the timeline right after it."""

    @abstractmethod
    def start(self, ctx: Context) -> AbstractContextManager[TimeZero]:
        """Gives time zero. The block is entered with the timeline loaded, and left once the timeline has played."""

    def run(self, ctx: Context) -> dict[str, Any]:
        with self.start(ctx) as zero:
            return zero.measured

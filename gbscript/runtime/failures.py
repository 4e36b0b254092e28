"""The errors of a session, and the verdict that they give."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from gbscript.checker.registry import describe_exception
from gbscript.errors import Fault, GbscriptError, Interrupted, StepFailure
from gbscript.language.diagnostics import Diagnostic, Position, diagnostics_of
from gbscript.results.record import Entry, Recorder


class Failure(NamedTuple):
    error: GbscriptError
    position: Position | None = None
    step: int | None = None
    """The index of the innermost step that the error came from."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return diagnostics_of(self.error, self.position)


class Failures:
    """Keeps the first error as the session's verdict. The others become warnings."""

    def __init__(self) -> None:
        self.first: Failure | None = None
        self.places: WeakKeyDictionary[BaseException, tuple[Position, int | None]] = WeakKeyDictionary()
        """For each error that a step raised, the place and the index of the innermost step."""
        self._warnings: list[str] = []

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except (Exception, KeyboardInterrupt) as raised:
            self.add(raised)

    def add(self, raised: BaseException, as_warning: bool = False) -> None:
        if isinstance(raised, GbscriptError):
            error = raised
        elif isinstance(raised, KeyboardInterrupt):
            error = Interrupted()
        elif isinstance(raised, OSError):
            error = StepFailure(f"{raised.filename or 'the system'}: {raised.strerror or raised}")
        else:
            error = GbscriptError(f"unexpected {describe_exception(raised, str(Path(__file__).parents[1]))}")
        failure = Failure(error, *self.places.get(error, ()))
        if self.first is None and not as_warning:
            self.first = failure
        elif not (self.first and self.first.error is error):
            line = f"line {failure.position.line}: " if failure.position else ""
            self._warnings.append(f"afterwards: {line}{error.message}")

    def start_again(self) -> None:
        """Makes a warning of the verdict so far, for a caller that goes on after a failure."""
        if self.first:
            self._warnings.append(f"earlier: {self.first.error.message}")
        self.first = None

    def record(self, recorder: Recorder, origin: float) -> tuple[Entry, tuple[Diagnostic, ...]]:
        """Writes the final run.json, and returns its data and the verdict. A fault's time counts from `origin`."""
        for warning in self._warnings:
            recorder.warn(warning)
        for finish in (recorder.finish, recorder.give_up):
            found = self.first.diagnostics if self.first else ()
            if self.first:
                recorder.fail(found, self.first.step)
                if isinstance(fault := self.first.error, Fault):
                    recorder.add_fault(fault, origin + (fault.at or 0))
            with self.catching():
                data = finish(self.first.error if self.first else None)
                break
        return data, found

"""The ways a run goes wrong, each with its exit status."""

from __future__ import annotations

from typing import Literal

FaultKind = Literal["crash", "error", "freeze", "never", "memory", "assert"]


class GbscriptError(Exception):
    """A problem that is reported as a message, never as a traceback."""

    exit_code = 1

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class StepFailure(GbscriptError):
    """A step did not get what it wanted."""


class WindowGone(StepFailure):
    """The current window has closed. `pid` is that of its program, if it told."""

    def __init__(self, title: str, pid: int | None) -> None:
        super().__init__(f"the window '{title}' has closed")
        self.pid = pid


class Fault(StepFailure):
    """The game is broken. A step that catches this gains nothing: every later sleep and step raises it again.

    `signature` is the same whenever the same bug shows. `at` is the seconds of the session's time, once it is known.
    """

    def __init__(self, kind: FaultKind, signature: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.kind, self.signature = kind, signature
        self.at: float | None = None


class InvalidInput(GbscriptError):
    """The script, its data or the call is wrong."""

    exit_code = 2


class MachineError(GbscriptError):
    """The machine lacks something. The hint is the command that installs it."""

    exit_code = 3


class Interrupted(GbscriptError):
    """The run was told to stop."""

    exit_code = 130

    def __init__(self, message: str = "interrupted", hint: str | None = None) -> None:
        super().__init__(message, hint)


class OutOfTime(GbscriptError):
    """The script's `timeout` has passed. This is no StepFailure, so that `retry` does not try again."""

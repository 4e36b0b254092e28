"""Lets long computations notice that the run was interrupted or is out of time.

Expressions, tables, templates and regexes are far from any context object, so the run leaves its check in a context
variable. Each thread has its own value, and so runs in different threads do not stop each other.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

Item = TypeVar("Item")
Parameters = ParamSpec("Parameters")
_CHECK_INTERVAL = 0.02
"""Seconds between two checks: too short for a person to notice, and long enough for the checks to cost nothing."""
_TRIES_TO_END = 3
"""Python drops an exception that reaches a thread while it runs a finalizer."""


@dataclass(slots=True)
class _Limits:
    check: Callable[[], object]
    step_deadline: float
    next_check: float


_limits: ContextVar[_Limits | None] = ContextVar("limits", default=None)


@contextlib.contextmanager
def stoppable(check: Callable[[], object], step_timeout: float = math.inf) -> Iterator[None]:
    """Makes long computations inside the block call `check`, which raises to stop them.

    A slow regex is also given up once `step_timeout` seconds of real time have passed.
    """
    now = time.monotonic()
    token = _limits.set(_Limits(check, now + step_timeout, now + _CHECK_INTERVAL))
    try:
        yield
    finally:
        _limits.reset(token)


def stop_if_asked() -> None:
    """Raises if the run has been told to stop. The call is cheap enough for an inner loop."""
    if (limits := _limits.get()) and (now := time.monotonic()) > limits.next_check:
        limits.next_check = now + _CHECK_INTERVAL
        limits.check()


def until_stopped(items: Iterable[Item]) -> Iterator[Item]:
    """Yields the items, and raises between two of them if the run has been told to stop."""
    for item in items:
        stop_if_asked()
        yield item


def in_thread(
    work: Callable[Parameters, Item], check: Callable[[], None] = stop_if_asked
) -> Callable[Parameters, Item]:
    """Wraps a computation so that it runs in a thread, and is ended wherever it stands once `check` raises."""

    @functools.wraps(work)
    def call(*values: Parameters.args, **options: Parameters.kwargs) -> Item:
        outcome: Future[Item] = Future()

        def serve() -> None:
            _limits.set(None)  # the run's check belongs to the run's thread
            try:
                outcome.set_result(work(*values, **options))
            except BaseException as error:
                outcome.set_exception(error)

        thread = threading.Thread(target=copy_context().run, args=[serve], name="gbscript-work", daemon=True)
        thread.start()
        try:
            while not wait([outcome], _CHECK_INTERVAL).done:
                check()
        finally:
            identity = ctypes.c_ulong(thread.ident or 0)
            for _ in range(_TRIES_TO_END):
                if not outcome.done():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(SystemExit))
                    wait([outcome], _CHECK_INTERVAL)
        return outcome.result()

    return call


def step_is_overdue() -> bool:
    """Returns whether the timeout of the current step has passed."""
    limits = _limits.get()
    return limits is not None and time.monotonic() > limits.step_deadline

"""Turns Ctrl-C, SIGTERM and SIGHUP into an orderly end of a run."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Iterator

from gbscript.runtime.run import Run

_PATIENCE = 2.0
"""Seconds for the current step to notice, before it is broken off."""


@contextlib.contextmanager
def interrupting(run: Run) -> Iterator[None]:
    def ask(*_: object) -> None:
        run.interrupt()
        signal.setitimer(signal.ITIMER_REAL, _PATIENCE)

    def insist(*_: object) -> None:
        if not run.closing and (run.context is None or run.context.interrupted):
            raise KeyboardInterrupt

    handlers = {signal.SIGINT: ask, signal.SIGTERM: ask, signal.SIGALRM: insist}
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        handlers[signal.SIGHUP] = ask
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in before.items():
            signal.signal(number, handler)

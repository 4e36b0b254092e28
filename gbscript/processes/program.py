"""A program that a script has started, and the faults that show in its end, its output and its memory."""

from __future__ import annotations

import contextlib
import math
import os
import re
import signal
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gbscript.errors import Fault, StepFailure
from gbscript.processes.engines import ERRORS_OF_BEING_STOPPED
from gbscript.processes.error_output import ErrorOutput
from gbscript.processes.keeper import FAULT_SIGNALS
from gbscript.processes.logs import tail
from gbscript.processes.process import Process

_SHELL_SIGNAL_BASE = 128
"""A shell reports a child that a signal ended as this status plus the signal."""
_EXIT_SECONDS = 0.5
"""How long a program may take to exit, once its window has closed or it has printed an error."""
_FAILED_ASSERTION = re.compile(r"([^\s/]+:\d+): .*Assertion .* failed\.\s*\Z")
"""The last words of a program in C or C++ whose `assert` has failed."""
_WEIGH_EVERY = 0.05
"""Real seconds between readings of a program's memory."""
MEGABYTE = 1_000_000


def describe_exit(code: int) -> str:
    return f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"


@dataclass(frozen=True)
class Limits:
    """What a launched program may do without a fault."""

    codes: Collection[int] | None = ()
    """The exit statuses besides 0 that are accepted; None for any."""
    fail_on: Sequence[re.Pattern[str]] | None = None
    """None stands for the errors of the known runtimes."""
    hang_timeout: float = math.inf
    max_memory: int | None = None


class Program:
    """`limits` is None for a tool that `run` waits for, which is no game and so has no faults.

    `started_ns` is by the file system's clock: whatever was written before the launch is older.
    """

    def __init__(
        self, name: str, command: list[str], log: Path, process: Process, started_ns: int, limits: Limits | None
    ) -> None:
        self.name, self.command, self.log, self.process = name, command, log, process
        self.started_ns, self.limits = started_ns, limits
        self.id = process.pid
        """What `of` names it by: its process id or, after a restore, that of the program in whose place it runs."""
        self.awaited_codes: set[int | None] = set()
        """Exit statuses that a later step may accept, so that they are a crash only at the end. None is any."""
        self.exit_accepted = False
        """The script has caused or seen the program's end. Its status then counts no more, but fault signals do."""
        self.caveat: str | None = None
        """What the user is to be warned of."""
        self.closing = False
        """The script has asked the program to end."""
        self.stopped = False
        """gbscript has sent it a signal."""
        self._codes = None if limits is None or limits.codes is None else {0, *limits.codes}
        self._output = ErrorOutput(log, limits.fail_on if limits else ())
        self._reported: set[str] = set()
        self._weighed = 0.0

    @property
    def code(self) -> int | None:
        """The exit status, or minus the signal that ended it."""
        return self.process.poll()

    def ended(self) -> bool:
        """Tells whether the program is over. A launcher that exits with 0 lives on in the children it leaves."""
        return bool(self.code) or self.process.gone

    def ends_soon(self) -> bool:
        """Waits briefly for an exit: a window most often closes because its program is ending."""
        return self.process.wait(_EXIT_SECONDS) is not None

    def owns(self, pid: int | None) -> bool:
        return pid is not None and (pid == self.process.pid or self.process.owns(pid))

    def accept(self, code: int) -> None:
        """Makes this end no fault."""
        self.exit_accepted = True
        if self._codes is not None:
            self._codes.add(code)

    def exit_description(self) -> str:
        return f"{self.name} {describe_exit(self.code or 0)}"

    def output_tail(self) -> str:
        text = tail(self.log)
        return f"the output of {self.name} ends:\n{text}" if text else f"{self.name} printed nothing"

    def memory(self) -> int:
        """Returns the resident bytes of all the program's processes, counting the files that they share once."""
        own, shared = 0, 0
        for pid in self.process.members():
            with contextlib.suppress(OSError):
                _, resident, of_files = map(int, Path(f"/proc/{pid}/statm").read_bytes().split()[:3])
                own, shared = own + resident - of_files, max(shared, of_files)
        return (own + shared) * os.sysconf("SC_PAGESIZE")

    def new_fault(self, now: float, last: bool) -> Fault | None:
        """Returns a fault whose signature has not been returned before. With `last`, no later step can accept it."""
        if self.limits is None:
            return None
        if last:
            self.awaited_codes.clear()
            self._weighed = 0
        for fault in self._faults(self.limits, now, last):
            if fault.signature not in self._reported:
                self._reported.add(fault.signature)
                return fault
        return None

    def _accepts(self, code: int) -> bool:
        codes = None if self._codes is None or None in self.awaited_codes else self._codes | self.awaited_codes
        return codes is None or code in codes or (code < 0 and _SHELL_SIGNAL_BASE - code in codes)

    def _faults(self, limits: Limits, now: float, last: bool) -> Iterator[Fault]:
        gone, code = self.process.gone, self.code  # before the output is read, which is then whole if it has ended
        if (error := self._output.find(now, last or code is not None)) and not self._excuses(error.signature, limits):
            self._reported.add("exit")
            when = " while closing" * self.closing
            hint = "if the program deals with that itself, give its launch `fail_on: []`, or patterns of your own"
            message = f"{self.name} printed an error{when}:\n{error.text}"
            yield Fault("crash" if self.closing else "error", error.signature, message, hint)
        if code and -code in FAULT_SIGNALS and not self._accepts(code):
            yield self._crash(signal.Signals(-code).name, self.exit_description(), code)
        for number in (number for number in self.process.fault_signals if not self._accepts(-number)):
            what = f"a process of {self.name} {describe_exit(-number)}"
            yield self._crash(signal.Signals(number).name, what, -number)
        if code and not (self._accepts(code) or self.exit_accepted or self._reported):
            yield self._crash(f"status {code}" if code > 0 else f"signal {-code}", self.exit_description(), code)
        if gone and code is None and not self.stopped:
            self.stopped = True
            raise StepFailure(f"the process that watched over {self.name} was killed")
        if fault := self.memory_fault():
            yield fault

    def memory_fault(self) -> Fault | None:
        if (limits := self.limits) and limits.max_memory and time.monotonic() - self._weighed > _WEIGH_EVERY:
            self._weighed = time.monotonic()
            if (used := self.memory()) > limits.max_memory:
                amounts = f"{used / MEGABYTE:.0f} MB, more than its max_memory of {limits.max_memory / MEGABYTE:g} MB"
                return Fault("memory", f"{self.name} is past max_memory", f"{self.name} uses {amounts}")
        return None

    def _excuses(self, signature: str, limits: Limits) -> bool:
        """Tells whether a printed error is only the way in which the program ends as the script wanted it to."""
        if self.stopped and re.search(ERRORS_OF_BEING_STOPPED, signature):
            return True
        may_fail = limits.fail_on is None and (self._codes != {0} or self.awaited_codes)
        return bool(may_fail and (code := self.process.wait(_EXIT_SECONDS)) and self._accepts(code))

    def _crash(self, signature: str, what: str, code: int) -> Fault:
        hint = f"if that is fine, say so in its launch: codes: {[*sorted(self._codes or (), key=abs), code]}"
        output = self.output_tail()
        if code == -signal.SIGABRT and (failed := _FAILED_ASSERTION.search(output)):
            signature += f" at {failed[1]}"
        return Fault("crash", signature, f"{what}{' while closing' * self.closing}\n{output}", hint)

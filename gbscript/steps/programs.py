"""Starting programs, talking to them, and ending them."""

from __future__ import annotations

import math
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ByteSize, Field, TypeAdapter, ValidationError

from gbscript.clock import Clock
from gbscript.errors import InvalidInput, MachineError, StepFailure
from gbscript.language.durations import parse_duration
from gbscript.language.values import as_text
from gbscript.processes.environment import home_variables
from gbscript.processes.process import Start
from gbscript.processes.program import Limits, Program
from gbscript.processes.sandbox import require_sandbox
from gbscript.step_api.arguments import (
    AnyPath,
    Codes,
    Command,
    Duration,
    Kind,
    OutputPath,
    ProgramId,
    Regex,
    Steps,
    Text,
    listed,
)
from gbscript.step_api.base import Step, Waiting
from gbscript.step_api.context import Context
from gbscript.targets.log_search import note_old_text
from gbscript.targets.polling import Poll, program_named
from gbscript.targets.unasked_windows import name_unasked_windows

_OUTPUT_BYTES = 1_000_000
_INTERPRETER = re.compile(r"python[\d.]*|(ba|da)?sh|node|lua[\d.]*|perl|ruby")


def _hang_timeout(value: Any, _: object) -> float:
    if (seconds := math.inf if as_text(value).lower() == "none" else parse_duration(value)) <= 0:
        raise InvalidInput("hang_timeout must be longer than that", "to turn it off, write `none`")
    return seconds


def _size(value: Any, _: object) -> int:
    try:
        if as_text(value).strip()[-1:].isalpha() and (size := int(TypeAdapter(ByteSize).validate_python(value))):
            return size
    except ValidationError:
        pass
    raise InvalidInput(f"{as_text(value)} is not an amount of memory", "write a number and a unit, as in 500MB or 2GB")


ExitCodes = Annotated[Literal["any"] | Codes, Field(union_mode="left_to_right")]
Patterns = Annotated[list[Regex], BeforeValidator(listed, json_schema_input_type=Regex | list[Regex])]


class _Starting(Step):
    command: Command
    """A list of words, or a line that is split into words before expressions are filled in. No shell sees it."""
    log: OutputPath | None = None
    """The file for its output, which is captured in any case."""
    env: dict[str, Text] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Added to the environment."""
    cwd: AnyPath | None = None
    """The folder it starts in, from the results folder."""
    home: Annotated[Literal["inherit"] | OutputPath | None, Field(union_mode="left_to_right")] = None
    """A folder to be its HOME, or `inherit` for the user's. By default `launch` has `${home}`, and `run` the user's."""

    def words(self, ctx: Context) -> list[str]:
        """Returns the command, with a relative path to its program looked up beside the script."""
        first, *rest = self.command
        return [str(ctx.script_dir / first) if "/" in first and (ctx.script_dir / first).exists() else first, *rest]

    @property
    def name(self) -> str:
        first, *rest = self.command
        runs_script = _INTERPRETER.fullmatch(os.path.basename(first)) and rest and not rest[0].startswith("-")
        return os.path.basename(rest[0] if runs_script else first)

    def log_path(self, ctx: Context) -> Path:
        return self.log or ctx.out / "logs" / f"{len(ctx.programs.launched) + 1}-{Path(self.name).stem}.log"

    def planned_start(self, ctx: Context, environment: dict[str, str], home: Path | str | None) -> Start:
        """Makes the program's log and home, and returns how it is to be started."""
        ctx.flush()
        note_old_text(ctx, log := self.log_path(ctx))
        with ctx.output(log) as blank:
            blank.touch()
        ctx.guard_log(log)
        cwd = ctx.out / (self.cwd or "")
        if self.cwd and not cwd.exists():
            cwd = ctx.script_dir / self.cwd
        at_home = home_variables(home, environment) if isinstance(home, Path) else {}
        return Start(self.words(ctx), log, environment | at_home | self.env, cwd)


def _await_exit(ctx: Context, program: Program, timeout: float, codes: ExitCodes, clock: Clock) -> int:
    wait = Poll(ctx, timeout, None, every=0.01, clock=clock)
    for _ in wait:
        if (code := program.code) is not None:
            ctx.sleep(0)  # raises if the end is a fault
            if codes == "any" or code in codes:
                program.accept(code)
                return code
            hint = f"if that is fine, say so: codes: {[*codes, code]}" if code else None
            raise StepFailure(f"{program.exit_description()}\n{program.output_tail()}", hint)
    raise wait.failure(f"{program.name} to exit", program.output_tail())


class Launch(_Starting):
    """Starts a program on the run's display and goes on at once.

    The run fails as soon as the program crashes, prints an uncaught error or freezes.
    Gives `name`, `pid` and `log`. Name it with `as`, and `of` can refer to it.
    """

    may_write_beside_script = False

    codes: ExitCodes = [0]  # noqa: RUF012
    """The exit statuses that do not fail the run, or `any`. A signal is its negative number, and 0 always passes."""
    fail_on: Patterns | None = None
    """Patterns of output that are a fault, in place of those for the errors of known runtimes. `[]` is none."""
    hang_timeout: Annotated[float, Kind("duration or none", _hang_timeout)] | None = None
    """How long it may leave its events unread; by default the `hang_timeout` of the script's `clock`."""
    max_memory: Annotated[int, Kind("size", _size)] | None = None
    """The most memory that all its processes may use, as in `500MB`."""
    dbus: bool = False
    """Gives it a session bus of the run's own. It never gets the user's."""
    sandbox: bool = False
    """Lets it write only in the run's folders, and reach no network but its own loopback."""
    clock: Literal["real"] | None = None
    """`real` leaves this program on real time in a script with a virtual clock."""
    restart: Steps | None = None
    """For an environment's later episodes: steps that begin a new game in the running program, in place of a launch."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        if ctx.programs.sandbox or arguments.get("sandbox") is True:
            require_sandbox()
        _library_variables(ctx, {})

    def run(self, ctx: Context) -> dict[str, Any]:
        programs = ctx.programs
        if self.restart and (program := programs.take_over(self.log_path(ctx))):
            note_old_text(ctx, program.log)
            ctx.run_steps(self.restart)
        else:
            patience = programs.hang_timeout if self.hang_timeout is None else self.hang_timeout * ctx.timeout_scale
            patience = min(patience, programs.longest_hang) if patience < math.inf else patience
            limits = Limits(None if self.codes == "any" else self.codes, self.fail_on, patience, self.max_memory)
            program = programs.launch(self.name, self._start(ctx), limits, real_time=self.clock == "real")
        if program.caveat:
            ctx.warn(program.caveat)
        if self.restart:
            programs.restartable[program.log] = program
        return {"name": program.name, "pid": program.id, "log": str(program.log)}

    def _start(self, ctx: Context) -> Start:
        programs, sandboxed = ctx.programs, self.sandbox or ctx.programs.sandbox
        home = self.home or ("inherit" if "HOME" in self.env else programs.home)
        start = self.planned_start(ctx, programs.launch_variables(sandboxed), home)
        start = replace(
            start,
            environment=start.environment | _library_variables(ctx, start.environment),
            stdin=subprocess.PIPE if programs.open_input else subprocess.DEVNULL,
            writable=[ctx.out, programs.folder] if sandboxed else None,
        )
        return replace(start, environment=start.environment | programs.bus_variables(start)) if self.dbus else start


def _library_variables(ctx: Context, environment: dict[str, str]) -> dict[str, str]:
    try:
        return ctx.programs.library_variables(environment)
    except MachineError as error:
        missed = "output that a program buffers, and the crash of a process whose parent says nothing, may be missed"
        ctx.warn(f"{missed}: {error.message} ({error.hint})")
        return {}


class Run(_Starting, Waiting):
    """Runs a program to its end, on real time: on the virtual clock it costs a game no time.

    Gives `code` and `output`: the last megabyte of what it printed.
    """

    codes: ExitCodes = [0]  # noqa: RUF012
    """The exit statuses that pass, or `any`."""
    input: Text = ""
    """Its standard input."""

    def run(self, ctx: Context) -> dict[str, Any]:
        start = self.planned_start(ctx, ctx.programs.environment, self.home)
        with tempfile.TemporaryFile(dir=ctx.programs.folder) as given:
            given.write(self.input.encode())
            given.seek(0)
            program = ctx.programs.launch(self.name, replace(start, stdin=given.fileno()), None)
        try:
            code = _await_exit(ctx, program, self.timeout, self.codes, ctx.clock.real)
        finally:
            program.exit_accepted = True
            if program.code is None:
                ctx.programs.stop([program])
        with program.log.open("rb") as log:
            log.seek(max(0, program.log.stat().st_size - _OUTPUT_BYTES))
            return {"code": code, "output": log.read(_OUTPUT_BYTES).decode(errors="replace")}


class Send(Waiting):
    """Writes text to a launched program's standard input. `assert_log` reads its answer."""

    needs_display = False

    text: Text
    """The text. End a line with `\\n`, in double quotes."""
    of: ProgramId | None = None
    """The program; by default the latest."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        ctx.programs.open_input = True

    def run(self, ctx: Context) -> None:
        program, rest = program_named(ctx, self.of), self.text.encode()
        if (pipe := program.process.stdin) is None or pipe.closed:
            raise StepFailure(f"{program.name} has no standard input that is open")
        os.set_blocking(pipe.fileno(), False)
        wait = Poll(ctx, self.timeout, program)
        for _ in wait:
            try:
                rest = rest[os.write(pipe.fileno(), rest) :]
            except BrokenPipeError:
                raise StepFailure(f"{program.name} has closed its standard input\n{program.output_tail()}") from None
            except BlockingIOError:
                continue
            if not rest:
                return ctx.clock.settle()
        raise wait.failure(f"{program.name} to read its standard input")


class WaitForExit(Waiting):
    """Waits for a launched program to end.

    Gives `code`: its exit status, or minus the signal that ended it.
    """

    of: ProgramId | None = None
    """The program; by default the latest."""
    codes: ExitCodes = [0]  # noqa: RUF012
    """The exit statuses that pass, or `any`; by default those of the launch."""

    def run(self, ctx: Context) -> dict[str, Any]:
        program = program_named(ctx, self.of)
        codes: ExitCodes = "any"  # all that is no fault
        if "codes" in self.model_fields_set:
            codes = self.codes
            program.awaited_codes.update([None] if codes == "any" else codes)
        return {"code": _await_exit(ctx, program, self.timeout, codes, ctx.clock)}


class Stop(Step):
    """Ends a launched program and all that it started. One that has ended, or never began, is left at that."""

    of: ProgramId | None = None
    """The program; by default the latest."""
    grace: Duration = 1.0
    """The time between SIGTERM and SIGKILL."""

    def run(self, ctx: Context) -> None:
        if self.of is not None or (ctx.programs.latest and "of" not in self.model_fields_set):
            ctx.catch_up()
            name_unasked_windows(ctx, program := program_named(ctx, self.of))
            ctx.programs.stop([program], self.grace)

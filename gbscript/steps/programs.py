"""Starting and ending programs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from gbscript.clock import Clock
from gbscript.errors import StepFailure
from gbscript.step_api.arguments import AnyPath, Codes, Command, Duration, OutputPath, ProgramId, Steps, Text, listed
from gbscript.step_api.base import Step, Waiting
from gbscript.step_api.context import Context
from gbscript.targets.polling import Poll, program_named

if TYPE_CHECKING:
    from gbscript.processes.programs import Program

_OUTPUT_BYTES = 1_000_000
_XDG_FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}
ExitCodes = Annotated[Literal["any"] | Codes, Field(union_mode="left_to_right")]
_INTERPRETER = re.compile(r"python[\d.]*|(ba|da)?sh|node|lua[\d.]*|perl|ruby")


class _Starting(Step):
    command: Command
    """A list of words, or a line that is split into words before expressions are filled in. No shell sees it."""
    log: OutputPath | None = None
    """The file for its output, which is captured in any case."""
    env: dict[str, Text] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Added to the environment."""
    cwd: AnyPath | None = None
    """The folder it starts in, from the results folder."""
    home: OutputPath | None = None
    """A folder to be its HOME and to hold its XDG folders, such as `${tmp}/home`, so that it starts clean."""

    def start(self, ctx: Context, real_time: bool, restart: Steps | None = None) -> Program:
        ctx.flush()
        first, *rest = self.command
        if "/" in first and (ctx.script_dir / first).exists():
            first = str(ctx.script_dir / first)
        name = os.path.basename(first)
        if _INTERPRETER.fullmatch(name) and rest and not rest[0].startswith("-"):
            name = os.path.basename(rest[0])
        log = self.log or ctx.out / "logs" / f"{len(ctx.programs.launched) + 1}-{Path(name).stem}.log"
        if restart and (program := ctx.programs.take_over(log)):
            ctx.programs.latest = program
            ctx.run_steps(restart)
            return program
        with ctx.output(log) as blank:
            blank.touch()
        cwd = ctx.out / (self.cwd or "")
        if self.cwd and not cwd.exists():
            cwd = ctx.script_dir / self.cwd
        return ctx.programs.launch(name, [first, *rest], log, self._home_variables(ctx) | self.env, cwd, real_time)

    def _home_variables(self, ctx: Context) -> dict[str, str]:
        if self.home is None:
            return {}
        folders = {f"XDG_{kind}_HOME": self.home / folder for kind, folder in _XDG_FOLDERS.items()}
        for folder in folders.values():
            folder.mkdir(parents=True, exist_ok=True)
        variables = {name: str(folder) for name, folder in (folders | {"HOME": self.home}).items()}
        # X clients look for the display's cookie in HOME, unless they are told where it is.
        return variables | {
            "XAUTHORITY": ctx.programs.environment.get("XAUTHORITY") or str(Path.home() / ".Xauthority")
        }


def _await_exit(ctx: Context, program: Program, timeout: float, codes: ExitCodes, clock: Clock) -> int:
    wait = Poll(ctx, timeout, None, every=0.01, clock=clock)
    with ctx.programs.awaiting(program):
        for _ in wait:
            if (code := program.code) is not None:
                program.exit_accepted = True
                if codes != "any" and code not in codes:
                    hint = f"if that is fine, say so: codes: {[*codes, code]}" if code else None
                    raise StepFailure(f"{program.exit_description()}\n{program.output_tail()}", hint)
                return code
    raise wait.failure(f"{program.name} to exit", program.output_tail())


class Launch(_Starting):
    """Starts a program on the run's display and goes on at once.

    If the program ends by a signal or with a status that the script neither caused nor accepts, the run fails at once.
    Gives `name`, `pid` and `log`. Name it with `as`, and `of` can refer to it.
    """

    may_write_beside_script = False

    codes: ExitCodes = [0]  # noqa: RUF012
    """The exit statuses that do not fail the run, or `any`. A signal is its negative number, and 0 always passes."""
    clock: Literal["real"] | None = None
    """`real` leaves this program on real time in a script with a virtual clock."""
    restart: Steps | None = None
    """For an environment's later episodes: steps that begin a new game in the running program, in place of a launch."""

    def run(self, ctx: Context) -> dict[str, Any]:
        program = ctx.programs.latest = self.start(ctx, real_time=self.clock == "real", restart=self.restart)
        if self.restart:
            ctx.programs.restartable[program.log] = program
        program.codes = None if self.codes == "any" else self.codes
        return {"name": program.name, "pid": program.process.pid, "log": str(program.log)}


class Run(_Starting, Waiting):
    """Runs a program to its end, on real time: on the virtual clock it costs a game no time.

    Gives `code` and `output`: the last megabyte of what it printed.
    """

    codes: ExitCodes = [0]  # noqa: RUF012
    """The exit statuses that pass, or `any`."""

    def run(self, ctx: Context) -> dict[str, Any]:
        program = self.start(ctx, real_time=True)
        program.awaited_from_start = True
        # A launched program stays the latest, so that a helper run beside a game does not take the game's place.
        if ctx.programs.latest is None or ctx.programs.latest.awaited_from_start:
            ctx.programs.latest = program
        try:
            code = _await_exit(ctx, program, self.timeout, self.codes, ctx.clock.real)
        finally:
            if program.code is None:
                ctx.programs.stop(program)
        with program.log.open("rb") as log:
            log.seek(max(0, program.log.stat().st_size - _OUTPUT_BYTES))
            return {"code": code, "output": log.read(_OUTPUT_BYTES).decode(errors="replace")}


class WaitForExit(Waiting):
    """Waits for a launched program to end.

    Gives `code`: its exit status, or minus the signal that ended it.
    """

    of: ProgramId | None = None
    """The program; by default the latest."""
    codes: ExitCodes = [0]  # noqa: RUF012
    """The exit statuses that pass, or `any`; by default those of the launch."""

    @classmethod
    def prepare(cls, ctx: Context, arguments: Mapping[str, Any]) -> None:
        codes = listed(arguments.get("codes", []))
        known = isinstance(codes, list) and all(isinstance(code, int) for code in codes)
        ctx.programs.awaited_codes.update(codes if known else [None])

    def run(self, ctx: Context) -> dict[str, Any]:
        program = program_named(ctx, self.of)
        codes = self.codes
        if "codes" not in self.model_fields_set:
            codes = "any" if program.exit_accepted or program.codes is None else sorted({0, *program.codes})
        return {"code": _await_exit(ctx, program, self.timeout, codes, ctx.clock)}


class Stop(Step):
    """Ends a launched program and all that it started. One that has ended, or never began, is left at that."""

    of: ProgramId | None = None
    """The program; by default the latest."""
    grace: Duration = 1.0
    """The time between SIGTERM and SIGKILL."""

    def run(self, ctx: Context) -> None:
        if self.of is not None or (ctx.programs.latest and "of" not in self.model_fields_set):
            ctx.programs.stop(program_named(ctx, self.of), self.grace)

"""`gbscript explore` and `gbscript shrink`."""

from __future__ import annotations

import contextlib
import math
import os
import sys
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gbscript.cli.assignments import read_assignments
from gbscript.cli.completion import complete_script
from gbscript.cli.flags import Assignments, TimeoutScale
from gbscript.errors import InvalidInput
from gbscript.language.durations import parse_duration

if TYPE_CHECKING:
    from gbscript.checker.script import Script

_DEFAULT_SECONDS, _JOBS_ON_A_CLUSTER = 120, 8
_SHRINK_SECONDS = 120, 300
"""The least and the most time for shrinking one finding. Between them it gets a third of --for."""
AsJson = Annotated[bool, typer.Option("--json", help="Print explore.json.")]


class Strategy(str, Enum):
    explore = "explore"
    random = "random"


def explore_command(
    words: Annotated[
        list[str],
        typer.Argument(metavar="SCRIPT | -- COMMAND", help="What starts the game.", autocompletion=complete_script),
    ],
    duration: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="How long to explore.", show_default="2m")
    ] = None,
    episodes: Annotated[int | None, typer.Option("-n", "--episodes", min=1, help="Stop after this many.")] = None,
    max_findings: Annotated[int | None, typer.Option(min=1, help="Stop at this many findings.")] = None,
    seed: Annotated[int, typer.Option(help="Picks the explorer's choices; the game keeps its own seed.")] = 0,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, max=256, help="Episodes at a time.")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The results folder.", show_default="results/NAME-explore")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Try the folder's findings again, and go on.")] = False,
    strategy: Annotated[Strategy, typer.Option(help="`random` never returns to a screen.")] = Strategy.explore,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let the game reach the network and your files.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the findings as JUnit XML.")] = None,
    assignments: Assignments = None,
    timeout_scale: TimeoutScale = 1.0,
    as_json: AsJson = False,
) -> None:
    """Play a game unattended, and write a short script for each crash, error or freeze."""
    from gbscript.checker.loading import find_script
    from gbscript.cli.exploration import follow
    from gbscript.explore import folder as folders
    from gbscript.explore.explorer import Explorer, Plan
    from gbscript.explore.game import Conditions
    from gbscript.explore.scripts import script_for
    from gbscript.report.exploration import cases_of
    from gbscript.report.junit import write_junit
    from gbscript.results.explore_record import Exploration
    from gbscript.results.folder import default_folder

    if junit:  # whatever happens from here on, no earlier result stands
        write_junit(junit, cases_of(Path(), Exploration(name=_name_of(words)), Path(words[0])))
    seconds = _seconds(duration) if duration is not None else math.inf if episodes else _DEFAULT_SECONDS
    variables = read_assignments(assignments)
    is_script = words[0].lower().endswith((".yaml", ".yml")) or (len(words) == 1 and "--" not in sys.argv)
    if is_script and words[1:]:
        raise InvalidInput("explore takes one script, or a command after --")
    script = _checked(find_script(words[0]), variables) if is_script else None
    if not no_sandbox:
        _require_sandbox()
    name = script.name if script else _name_of(words)
    record = Exploration(name=name, strategy=strategy.value, seed=seed)
    place = out or default_folder(f"{name}-explore")
    with folders.opened(place, record, resume, script.path if script else None) as folder:
        if script is None:
            path = folder.path / folders.GAME_SCRIPT
            folder.write(path.name, script_for(name, words, path).encode())
            script = _checked(path, variables)
        section = script.sections.get("explore")
        aims = {"goal", "maximize"}.intersection(section.arguments.items if section else ())
        folder.record.has_goal = "goal" in aims
        folder.record.strategy, folder.record.seed = strategy.value, seed
        plan = Plan(script.path, variables, Conditions(not no_sandbox, timeout_scale), seconds, cluster=cluster)
        plan.episodes, plan.findings = episodes or math.inf, max_findings or math.inf
        plan.has_aim = bool(aims)
        plan.shrink_seconds = min(max(seconds / 3, _SHRINK_SECONDS[0]), _SHRINK_SECONDS[1])
        plan.jobs = jobs or (1 if cluster is None else _JOBS_ON_A_CLUSTER)
        try:
            status = follow(Explorer(plan, folder), folder, as_json)
        finally:
            if junit:
                write_junit(junit, cases_of(folder.path, folder.record, script.path))
    raise typer.Exit(status)


def shrink_command(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The results folder of a run.")],
    duration: Annotated[str, typer.Option("--for", metavar="TIME", help="The longest to shrink for.")] = "5m",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder for the script.", show_default="RESULTS-shrunk")
    ] = None,
    timeout_scale: TimeoutScale = 1.0,
    as_json: AsJson = False,
) -> None:
    """Make a run that ended in a fault into a script of as few inputs as give the same fault."""
    from gbscript.authoring.replay import replay_script
    from gbscript.cli.exploration import follow
    from gbscript.errors import Interrupted
    from gbscript.explore import earlier_run
    from gbscript.explore import folder as folders
    from gbscript.explore.explorer import Explorer, Plan
    from gbscript.explore.game import Conditions
    from gbscript.report.stored import naming_damage, read_record
    from gbscript.results.explore_record import Exploration
    from gbscript.results.folder import RECORD

    seconds, source = _seconds(duration), Path(os.path.abspath(results.parent if results.name == RECORD else results))
    with naming_damage(source / RECORD):
        run = read_record(source)
        if not (fault := (run["error"] or {}).get("fault")):
            raise InvalidInput("this run did not end in a fault, such as a crash, an error or a freeze")
        text, signature = earlier_run.script_of(replay_script(run)), fault["signature"]
        if not run["replay"]["settings"]["clock"].get("virtual"):
            raise _needs_virtual_clock("shrink")
    place = out or source.with_name(f"{source.name}-shrunk")
    with folders.opened(place, Exploration(name=run["name"]), resume=False) as folder:
        folder.write(folders.GAME_SCRIPT, text.encode())
        conditions = Conditions(sandbox=False, timeout_scale=timeout_scale)  # the script has the run's own `sandbox`
        plan = Plan(folder.path / folders.GAME_SCRIPT, {}, conditions, episodes=0, shrink_seconds=seconds)
        status = follow(Explorer(plan, folder, (earlier_run.play_again, signature)), folder, as_json)
    raise typer.Exit(status if status == Interrupted.exit_code else int(not folder.record.findings[0].repeats))


def _seconds(text: str) -> float:
    if (seconds := parse_duration(text)) <= 0:
        raise InvalidInput(f"--for must be longer than 0, not {text}")
    return seconds


def _needs_virtual_clock(command: str) -> InvalidInput:
    message = f"{command} needs the virtual clock, on which the same inputs give the same game"
    return InvalidInput(message, "give the script `clock: virtual`")


def _checked(path: Path, variables: dict[str, object]) -> Script:
    from gbscript.checker.loading import load_script
    from gbscript.interpreter.dry_run import plan_script
    from gbscript.machine import require_programs

    with contextlib.redirect_stdout(sys.stderr):  # what a script's own Python prints must not end up in the JSON
        plan_script(script := load_script(path, variables))
    if not script.clock.virtual:
        raise _needs_virtual_clock("explore")
    require_programs(script.requires)
    return script


def _require_sandbox() -> None:
    from gbscript.errors import MachineError
    from gbscript.processes.sandbox import require_sandbox

    try:
        require_sandbox()
    except MachineError as error:
        hint = f"{error.hint}; or pass --no-sandbox, if random input to this game can harm nothing"
        raise MachineError(f"explore plays only in a sandbox: {error.message}", hint) from None


def _name_of(command: list[str]) -> str:
    """Names a game after the last file or folder in its command, as in `love .`, or else after its program."""
    path = next((word for word in reversed(command[1:]) if os.path.exists(word)), command[0])
    return Path(os.path.abspath(path)).stem or "game"

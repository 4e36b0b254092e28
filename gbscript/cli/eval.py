"""`gbscript eval`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from gbscript.cli.assignments import read_assignments
from gbscript.cli.completion import complete_script
from gbscript.cli.flags import Assignments, ClockFlag, TimeoutScale, clock_option
from gbscript.cli.terminal import print_json
from gbscript.errors import InvalidInput
from gbscript.report.wording import printable

if TYPE_CHECKING:
    from gbscript.agents.environment import Environment

_DEFAULT_EPISODES = 10
_MODEL = "Model"


def eval_command(
    script: Annotated[
        str, typer.Argument(help="A file, or the name of a bundled script.", autocompletion=complete_script)
    ],
    episodes: Annotated[
        int | None,
        typer.Option("-n", "--episodes", min=1, help="How many.", show_default="the script's num_examples, or 10"),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The first episode's seed; the others count up.", show_default="the script's")
    ] = None,
    seeds: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="The seeds to play, such as 3,7,10-19, in place of -n and --seed."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the folder's finished episodes, and play only the others.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The results folder.", show_default="results/NAME-eval")
    ] = None,
    assignments: Assignments = None,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Episodes at a time.")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the episodes and means as JSON.")] = False,
    timeout_scale: TimeoutScale = 1.0,
    clock: ClockFlag = None,
    model: Annotated[
        str | None, typer.Option(help="Let this model play. The key is OPENAI_API_KEY.", rich_help_panel=_MODEL)
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Its OpenAI-compatible endpoint.", rich_help_panel=_MODEL)
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(min=0, help="The endpoint's own by default.", rich_help_panel=_MODEL)
    ] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The longest reply.", rich_help_panel=_MODEL)] = None,
    history: Annotated[
        int, typer.Option(min=0, help="Past frames sent again, with their replies.", rich_help_panel=_MODEL)
    ] = 3,
    retries: Annotated[int, typer.Option(min=0, help="Further tries for a request.", rich_help_panel=_MODEL)] = 4,
    request_timeout: Annotated[
        float, typer.Option(min=0.001, metavar="SECONDS", help="For each try.", rich_help_panel=_MODEL)
    ] = 120,
) -> None:
    """Play episodes of a script's agent_loop, with its own player or with a model."""
    from rich.console import Console

    from gbscript.agents.environment import Environment
    from gbscript.agents.evaluation import Evaluation, EvaluationSettings
    from gbscript.agents.model import Model, import_openai
    from gbscript.cli.scoreboard import follow, print_means
    from gbscript.results.folder import default_folder

    _check_endpoint(model, base_url)
    player = None
    if model and base_url:
        import_openai()
        player = Model(model, base_url, temperature, max_tokens, history, retries, request_timeout)
    with contextlib.redirect_stdout(sys.stderr):  # what a script's own Python prints must not end up in the JSON
        environment = Environment(script, read_assignments(assignments), clock_option(clock))
    folder = out or default_folder(f"{environment.name}-eval")
    wanted = _seeds(environment, seeds, seed, episodes)
    evaluation = Evaluation(environment, wanted, folder, EvaluationSettings(player, timeout_scale, environment.clock))

    console = Console(file=sys.stderr if as_json else sys.stdout, highlight=False)
    with evaluation.opened(resume, seeds_given=(seeds, seed, episodes) != (None, None, None)) as notice:
        if notice:
            console.print(printable(notice), markup=False, soft_wrap=True)
        follow(console, evaluation.play(jobs, cluster), len(evaluation.missing()))
    print_means(console, evaluation)
    if as_json:
        print_json(evaluation.record.model_dump())
    raise typer.Exit(evaluation.exit_code)


def _seeds(environment: Environment, listed: str | None, first: int | None, count: int | None) -> Sequence[int]:
    from gbscript.agents.seeds import counted_seeds, read_seeds

    if listed is not None:
        if first is not None or count:
            raise InvalidInput("--seeds takes the place of -n and --seed")
        return read_seeds(listed)
    count = count or environment.whole_number("num_examples", _DEFAULT_EPISODES)
    if count < 1:
        raise InvalidInput(f"num_examples must be at least 1, not {count}")
    return counted_seeds(environment.whole_number("seed", 0) if first is None else first, count)


def _check_endpoint(model: str | None, base_url: str | None) -> None:
    if bool(model) != bool(base_url):
        raise InvalidInput("--model and --base-url go together", "for example --base-url http://localhost:8000/v1")
    with contextlib.suppress(ValueError):
        if not base_url or ((url := urlsplit(base_url)).scheme in ("http", "https") and url.hostname and url.port != 0):
            return
    raise InvalidInput("--base-url is not an http:// or https:// address")

"""explore.json: what an exploration has found."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path

SUMMARY, SCREENS = "explore.json", "screens"
FORMAT = 1


class Finding(BaseModel):
    """A fault, or the route to the goal. Paths are from the folder of explore.json."""

    kind: str
    signature: str
    message: str
    inputs: int
    """The presses, clicks and actions in its script."""
    repeats: bool | None = None
    """Whether its script gave the same result when it was run; None until that has been tried."""
    cut_short: bool = False
    """Whether shrinking ran out of time or trials, so that fewer inputs may do."""
    script: str
    steps: list[str]
    """The lines of its script that follow the set-up."""
    report: str | None = None
    replay: str | None = None
    episode: int = 0
    seconds: float = 0
    """The episode that first met it, and the time that exploring had taken by then."""
    times: int = 1
    """How many episodes met it."""


class MappedScreen(BaseModel):
    """A screen of the archive. Its picture is screens/NUMBER.jpg."""

    number: int
    scene: int
    """The number of the first screen that looked much the same."""
    game_seconds: float
    """The length of the best route there."""
    dead_end: bool
    leads_to: dict[int, str]
    """Other screens, each with a move that led there."""


class Exploration(BaseModel):
    format: int = FORMAT
    name: str
    status: Literal["running", "finished", "interrupted"] = "running"
    strategy: str = "explore"
    seed: int = 0
    findings: list[Finding] = []
    mended: list[Finding] = []
    """Earlier findings that were gone when exploring was resumed."""
    has_goal: bool = False
    route: Finding | None = None
    best_score: float | None = None
    screens: int = 0
    scenes: int = 0
    episodes: int = 0
    game_seconds: float = 0
    seconds: float = 0
    warnings: list[str] = []
    progress: list[tuple[float, int]] = []
    """Seconds of exploring, and the screens found by then."""
    map: list[MappedScreen] = []

    @property
    def reached_goal(self) -> bool:
        return bool(self.route and self.route.repeats)

    @property
    def passed(self) -> bool:
        return not self.findings and self.reached_goal == self.has_goal


def read_exploration(folder: Path) -> Exploration:
    path = folder / SUMMARY
    try:
        found = Exploration.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InvalidInput(f"cannot read {shown_path(path)}: {error.strerror}") from None
    except ValidationError as error:
        cause = ": ".join([*map(str, error.errors()[0]["loc"]), error.errors()[0]["msg"]])
        raise InvalidInput(f"{shown_path(path)} is not an exploration that gbscript wrote: {cause}") from None
    if found.format > FORMAT:
        raise InvalidInput(f"{shown_path(path)} has format {found.format}, from a later gbscript")
    return found

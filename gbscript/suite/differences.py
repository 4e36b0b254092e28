"""Compares the pictures of several runs, pixel by pixel."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from gbscript.errors import GbscriptError
from gbscript.report.stored import read_record
from gbscript.report.wording import plural
from gbscript.results.folder import OWN_FILE
from gbscript.results.pictures import checksum
from gbscript.results.record import Entry

_MOST_NAMED = 10


@dataclass(frozen=True)
class Comparison:
    screenshots: int
    """How many pictures were compared."""
    identical_runs: int
    """The size of the largest group of runs whose screenshots are all the same."""
    first_difference: str | None = None
    """The earliest screenshot that is not the same in every run."""
    differing_runs: tuple[str, ...] = ()
    """The runs that lack that screenshot, or in which it is not the commonest picture."""
    differs_at: dict[str, str] = field(default_factory=dict)
    """For each run that is not like the others, the earliest screenshot that shows it."""
    virtual: bool = False
    """All the runs were on the virtual clock, where a difference is a failure."""

    def describe(self) -> str:
        if not self.screenshots:
            return "no screenshots were taken, so the runs were not compared with each other"
        if self.first_difference is None:
            return f"{plural(self.screenshots, 'screenshot')}, identical in every run"
        named = ", ".join(self.differing_runs[:_MOST_NAMED]) + ", ..." * (len(self.differing_runs) > _MOST_NAMED)
        return f"the runs first differ at the screenshot {self.first_difference} (in {named})"


def compare_runs(folders: dict[str, Path], every_picture: bool = False) -> Comparison:
    """Compares the screenshots in some results folders, each under the name by which to mention it.

    `every_picture` adds the frames that steps have saved with `save`, and those of episodes.
    """
    runs: dict[str, dict[str, str | None]] = {}
    virtual = True
    for run, folder in folders.items():
        try:
            record = read_record(folder)
            runs[run] = _checksums(folder, record, every_picture)
            virtual &= record["clock"]["virtual"]
        except GbscriptError:
            runs[run] = {}
    names = list(dict.fromkeys(name for shots in sorted(runs.values(), key=len, reverse=True) for name in shots))
    identical = max(Counter(frozenset(shots.items()) for shots in runs.values()).values(), default=0)
    differs_at: dict[str, str] = {}
    for name in names:
        usual = Counter(shots[name] for shots in runs.values() if name in shots).most_common(1)[0][0]
        differs_at |= {run: name for run, shots in runs.items() if shots.get(name) != usual and run not in differs_at}
    first = next(iter(differs_at.values()), None)
    differing = tuple(run for run, name in differs_at.items() if name == first)
    return Comparison(len(names), identical, first, differing, differs_at, virtual)


def _checksums(folder: Path, record: Entry, every_picture: bool) -> dict[str, str | None]:
    """Returns the checksums of a run's pictures in the order of their taking, each under a name that all runs share."""
    frames = sorted((frame for step in record["steps"] for frame in step["frames"]), key=lambda frame: frame["at_ms"])
    if every_picture:
        paths = {frame["path"] for frame in frames}
        written = (file for file in record["files"] if file["by"] == "gbscript" and file["path"].endswith(".png"))
        frames += [file for file in written if file["path"] not in paths]
    found: dict[str, str | None] = {}
    seen: Counter[str] = Counter()
    for frame in frames:
        if frame.get("role") == "screenshot" or (every_picture and not OWN_FILE.fullmatch(frame["path"])):
            path = Path(frame["path"])
            name = path.name if path.is_absolute() else str(path)  # a temporary folder is each run's own
            seen[name] += 1
            name += f", take {seen[name]}" if seen[name] > 1 else ""
            found[name] = frame.get("checksum") or _checksum_of_file(folder / frame.get("copy", path))
    return found


def _checksum_of_file(path: Path) -> str | None:
    from gbscript.vision.files import read_rgb

    try:
        return checksum(read_rgb(path))
    except GbscriptError:
        return None

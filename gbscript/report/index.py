"""index.html of a suite. The page carries its own data, so that a later run of one script can bring it up to date."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import json
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from gbscript.errors import GbscriptError, InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.report.cases import Case, Tally, Verdict
from gbscript.report.stored import naming_damage
from gbscript.results.folder import INDEX, OUR_PAGE, is_foreign_page
from gbscript.results.record import Entry

_HEAD_BYTES = 400
"""Enough of a page to hold the marks that tell what the page is."""
_SUITE_UNDER_WAY = b'<meta name="suite" content="running">'
_DATA = re.compile(r'<script id="suite" type="application/json">(.*?)</script>', re.DOTALL)
_LOCK_TRIES, _LOCK_PAUSE = 100, 0.02
"""Two seconds in all, which is time for several other runs to rewrite the same index."""


@dataclass
class SuiteIndex:
    """What an index shows. The folder of each case is relative to the index."""

    status: str
    started: str
    duration_ms: float | None
    cases: list[Case]
    earlier: list[Case] = field(default_factory=list)
    """Runs of other scripts, which an earlier suite left in the same folder."""

    @property
    def verdict(self) -> str:
        """The word at the top of the page. It follows the runs, which may have been run again since the suite ended."""
        if self.status in ("running", "interrupted"):
            return "unfinished" if self.status == "running" else self.status
        state = Tally(self.cases).state
        return "failed" if state == "flaky" else state

    def write(self, folder: Path) -> Path:
        from gbscript.report.markup import write_page

        data = dataclasses.asdict(self)
        for case in (*data["cases"], *data["earlier"]):
            case.update(script=str(case["script"]), folder=str(case["folder"]))
            del case["verdict"]["output"]  # large, and only JUnit shows it
        tallies = {"tally": Tally(self.cases), "earlier": Tally(self.earlier)}
        return write_page(folder / INDEX, "index.html.j2", suite=self, data=data, **tallies)

    def case_of(self, folder: Path, script: str) -> Case | None:
        """Returns the case that a run takes the place of: the case in its folder, or else its script's only case."""
        cases = [*self.cases, *self.earlier]
        same_script = (case for case in cases if str(case.script) == script and case.attempt is None)
        return next((case for case in cases if case.folder == folder), next(same_script, None))


def _head(folder: Path) -> bytes:
    with contextlib.suppress(OSError), (folder / INDEX).open("rb") as file:
        return file.read(_HEAD_BYTES)
    return b""


def refuse_foreign_index(folder: Path) -> None:
    if is_foreign_page(folder / INDEX):
        raise InvalidInput(f"{shown_path(folder / INDEX)} is not gbscript's, and would be lost", "choose another --out")


def read_index(folder: Path) -> SuiteIndex | None:
    """Returns what the index in a folder shows, or None if the folder has no index of a suite."""
    if OUR_PAGE not in _head(folder):
        return None
    page = (folder / INDEX).read_text(encoding="utf-8", errors="replace")
    with naming_damage(folder / INDEX):
        data = _DATA.search(page)
        return TypeAdapter(SuiteIndex).validate_python(json.loads(data[1])) if data else None


def update_index(run_folder: Path, run: Entry, just_begun: bool = False) -> str | None:
    """Puts a run's result in the index that lists its folder or script. Returns the path from the run to the index."""
    run_folder = Path(os.path.abspath(run_folder))
    for folder in (run_folder, *run_folder.parents[:2]):
        if OUR_PAGE not in (head := _head(folder)):
            continue
        link, place = os.path.relpath(folder / INDEX, run_folder), run_folder.relative_to(folder)
        under_way = _SUITE_UNDER_WAY in head
        # A run in the index's own folder holds that folder's lock already.
        with _lock(folder, tries=1 if under_way or folder == run_folder else _LOCK_TRIES) as held:
            if under_way and not held and folder != run_folder:  # the suite that started this run writes the index
                return link
            index = read_index(folder)
            case = index.case_of(place, run["script"]) if index else None
            if index is None or case is None:
                only_repeats = index and {str(other.script) for other in index.cases} == {run["script"]}
                if only_repeats and just_begun and folder == run_folder:  # its verdict would pass for this run's
                    (folder / INDEX).unlink()
                continue
            known = case.verdict.started or index.started
            if run["started"] > known or (run["started"] == known and case.verdict.status == "unfinished"):
                # A run that a killed suite never heard the end of is still the suite's own.
                case.run_again |= just_begun or run["started"] > (case.verdict.started or run["started"])
                case.script, case.folder = Path(run["script"]), place
                case.verdict = dataclasses.replace(Verdict.of_record(run), has_report=not just_begun)
            if case.folder == place:
                index.write(folder)
                return link
    return None


def announce_run(run_folder: Path, run: Entry) -> None:
    """Marks a run that has just begun as unfinished, so that an index shows no earlier result if the run is killed."""
    with contextlib.suppress(GbscriptError, OSError):  # writing the report will meet the same fault, and say so
        update_index(run_folder, run | {"duration_ms": None}, just_begun=True)


@contextlib.contextmanager
def _lock(folder: Path, tries: int) -> Iterator[bool]:
    """Takes the lock that a run or a suite holds on its folder, and tells whether that worked."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        for attempt in range(tries):
            time.sleep(_LOCK_PAUSE if attempt else 0)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield True
            return
        yield False
    finally:
        os.close(descriptor)

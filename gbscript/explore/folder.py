"""An exploration's folder: what is saved in it, and making room there without losing a finding."""

from __future__ import annotations

import contextlib
import itertools
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from gbscript.errors import InvalidInput
from gbscript.explore.archive import Archive
from gbscript.explore.episode import Ending
from gbscript.language.diagnostics import shown_path
from gbscript.results.explore_record import SCREENS, SUMMARY, Exploration, read_exploration
from gbscript.results.folder import INDEX, Results, written_whole

FINDINGS, ROUTE, GAME_SCRIPT, _STATE, _EARLIER = "findings", "route", "game.gbs.yaml", "archive.json", "earlier"
_OURS = (FINDINGS, ROUTE, SCREENS, GAME_SCRIPT, _STATE, INDEX, SUMMARY)
"""explore.json comes last, so that a folder is still known for gbscript's after a kill."""


@dataclass
class State:
    """What `--resume` needs besides explore.json."""

    archive: Archive = field(default_factory=Archive)
    endings: dict[str, Ending] = field(default_factory=dict)
    """By the signature of each finding."""


_STATE_FILE = TypeAdapter(State)


class Folder:
    def __init__(self, path: Path, record: Exploration, state: State) -> None:
        self.path, self.record, self.state = path, record, state
        self.notice: str | None = None

    def write(self, name: str, data: bytes) -> None:
        with written_whole(self.path / name) as draft:
            draft.write_bytes(data)

    def save(self) -> None:
        self.write(_STATE, _STATE_FILE.dump_json(self.state))
        self.write(SUMMARY, self.record.model_dump_json(indent=1).encode())

    def _load(self) -> None:
        self.record = read_exploration(self.path)
        try:
            self.state = _STATE_FILE.validate_json((self.path / _STATE).read_bytes())
        except FileNotFoundError:
            if self.record.episodes:
                raise InvalidInput(f"there is no {shown_path(self.path / _STATE)} to resume from") from None
        except (OSError, ValueError):
            hint = "without --resume, exploring starts again and keeps the findings"
            raise InvalidInput(f"{shown_path(self.path / _STATE)} is damaged, or of another release", hint) from None

    def _make_room(self, script: Path | None) -> None:
        """Moves an earlier exploration that found something to earlier/N, and deletes one that did not."""
        earlier = read_exploration(self.path)
        present = [self.path / name for name in _OURS if (self.path / name).exists() and self.path / name != script]
        if earlier.findings or earlier.mended or earlier.route:
            places = (self.path / f"{_EARLIER}-{number}" for number in itertools.count(1))
            place = next(place for place in places if not (place / SUMMARY).exists())
            place.mkdir(exist_ok=True)
            for path in present:
                path.rename(place / path.name)
            for moved in place.rglob("*.gbs.yaml"):  # each lies one folder deeper now
                moved.write_bytes(moved.read_bytes().replace(b'\nscript_dir: "..', b'\nscript_dir: "../..', 1))
            self.notice = f"the earlier exploration is now in {shown_path(place)}"
        else:
            shutil.rmtree(self.path / SCREENS, ignore_errors=True)


@contextlib.contextmanager
def opened(path: Path, record: Exploration, resume: bool, script: Path | None = None) -> Iterator[Folder]:
    """Locks a folder for a new exploration, or for the one in it to go on. `script` stays where it is."""
    with contextlib.closing(Results(path)) as lock:
        folder = Folder(lock.folder, record, State())
        if not (folder.path / SUMMARY).exists():
            if foreign := next((path / name for name in _OURS if (path / name).exists()), None):
                raise InvalidInput(f"{shown_path(foreign)} is not an exploration's", "give this one another --out")
            folder.notice = "there is nothing to resume, so exploring starts" if resume else None
        elif resume:
            folder._load()
            if folder.record.name != record.name:
                raise InvalidInput(f"{shown_path(path)} has an exploration of {folder.record.name}, not {record.name}")
        else:
            folder._make_room(script)
        folder.record.status = "running"
        folder.write(SUMMARY, folder.record.model_dump_json().encode())
        folder.save()
        yield folder

"""The results folder: one run's at a time, its files written whole, and an earlier run's kept apart."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import json
import os
import re
import threading
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from gbscript.errors import InvalidInput, StepFailure
from gbscript.language.diagnostics import shown_path

RECORD = "run.json"
REPORT, INDEX = "report.html", "index.html"
VIDEO = "video.mp4"
SOUND = "sound.flac"
OWN_FILE = re.compile(r"logs/\d+-[^/]*\.log|frames/\d{3,}-[^/]*\.png|video\.mp4|sound\.flac")
"""The names that gbscript chooses for files in a results folder, besides the record and the report."""
OUR_PAGE = b'<meta name="generator" content="gbscript">'
_HEAD_BYTES = 400
"""Enough of a file to hold the mark by which gbscript knows it for its own."""
_PARTIAL = ".gbscript-partial"
_MOST_FILES = 50_000
_FILE_TIME_LAG_NS = 50e6
"""By how much a file's time may lie before the moment at which the file was written."""


def default_folder(name: str) -> Path:
    return Path("results", re.sub(r"[^\w.+-]+", "-", name).strip(".-")[:100] or "run")


@contextlib.contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` only once all is written."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{threading.get_native_id()}{_PARTIAL}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not target.is_file():  # a device or a pipe must not be replaced
            yield target
            return
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise StepFailure(f"cannot write {shown_path(path)}: {error.strerror or error}") from None


def is_foreign(path: Path, mark: bytes) -> bool:
    """Tells whether a file has content, and does not start as gbscript starts such files, with `mark` near the top."""
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                return mark not in file.read(_HEAD_BYTES)
    return False


def is_foreign_page(path: Path) -> bool:
    return is_foreign(path, OUR_PAGE)


def refuse_foreign(path: Path, mark: bytes) -> None:
    """Guards an output that a flag names: raises if writing it would replace a file that is not gbscript's."""
    if is_foreign(path, mark):
        raise _would_be_lost(path)


def _would_be_lost(path: Path) -> InvalidInput:
    return InvalidInput(f"{shown_path(path)} is not gbscript's, and would be lost", "name another output, or move it")


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.folder, os.O_RDONLY)
        except OSError as error:
            raise InvalidInput(f"cannot make the results folder {shown_path(folder)}: {error.strerror}") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise InvalidInput(
                f"another run is writing to {shown_path(folder)}", "give this one another --out"
            ) from None
        self._own: dict[str, None] = {}
        self._inputs: set[Path] = set()
        """The user's own files in the folder that this run reads."""
        self._found = self._stamps()
        self._record = self._earlier_record()
        self._earlier = self._earlier_files()

    def _stamps(self) -> dict[str, list[int] | None]:
        def walk() -> Iterator[Path]:
            for parent, folders, files in os.walk(self.folder):
                folders[:] = sorted(name for name in folders if not name.startswith("."))
                yield from (Path(parent, name) for name in sorted(files))

        return {self.name_of(path): _stamp(path) for path in itertools.islice(walk(), _MOST_FILES)}

    def _earlier_record(self) -> dict[str, Any] | None:
        try:
            record = json.loads((self.folder / RECORD).read_bytes())
            record["listed"] = {entry["path"]: entry for entry in record["files"] + record["left_over"]}
            record["started_ns"] = datetime.fromisoformat(record["started"]).timestamp() * 1e9 - _FILE_TIME_LAG_NS
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return dict(record)

    def _earlier_files(self) -> dict[str, dict[str, Any]]:
        """Returns the last run's files: the ones with gbscript's own names, and any others that are unchanged."""
        if self._record is None:
            return {}
        listed, files = self._record["listed"], {}
        unfinished = self._record.get("exit_code") is None  # it may have written files that it never listed
        for name, stamp in self._found.items():
            newer = unfinished and stamp and stamp[1] >= self._record["started_ns"]
            if name == REPORT or (OWN_FILE.fullmatch(name) and (newer or listed.get(name, {}).get("by") == "gbscript")):
                files[name] = {"path": name, "by": "gbscript", "stamp": stamp}
            elif name in listed and listed[name].get("stamp") == stamp:
                files[name] = listed[name]
        return files

    def refuse_foreign_files(self, video: bool = False, sound: bool = False) -> None:
        """Raises if a run could overwrite a file that gbscript did not write, and that no script names."""
        foreign = [name for name in self._found if OWN_FILE.fullmatch(name) and name not in self._earlier]
        foreign = [name for name in foreign if {VIDEO: video, SOUND: sound}.get(name, True)]
        foreign += [RECORD] if self._record is None and (self.folder / RECORD).is_file() else []
        foreign += [REPORT] if is_foreign_page(self.folder / REPORT) else []
        if foreign:
            raise _would_be_lost(self.folder / foreign[0])

    def clear(self, keep: set[Path]) -> None:
        """Deletes what gbscript itself wrote in an earlier run, except this run's inputs."""
        for name in list(self._found):
            path = self.folder / name
            if path in keep:
                if self._earlier.pop(name, None) is None:
                    self._inputs.add(path)
            elif name.endswith(_PARTIAL) or self._earlier.get(name, {}).get("by") == "gbscript":
                with contextlib.suppress(OSError):
                    path.unlink()

    def remove_new_files(self) -> None:
        """Empties a scratch folder, but for the visible files that it had when it was opened."""
        for path in sorted(self.folder.rglob("*"), reverse=True):
            if self.name_of(path) not in self._found:
                with contextlib.suppress(OSError):  # a folder that holds an older file stays
                    path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()

    def name_of(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)

    def is_left_over(self, path: Path) -> bool:
        entry = self._earlier.get(self.name_of(path))
        return entry is not None and entry["stamp"] == _stamp(path)

    @contextlib.contextmanager
    def output(self, path: Path) -> Iterator[Path]:
        if path in self._inputs:
            raise InvalidInput(f"{shown_path(path)} is an input of this run, and would be lost", "give another --out")
        with written_whole(path) as partial:
            yield partial
        self._own[self.name_of(path)] = None

    def listing(self, final: bool) -> dict[str, list[dict[str, Any]]]:
        """Returns this run's files and an earlier run's, for the record. Programs' files are found at the end."""
        stamps = {name: _stamp(self.folder / name) for name in list(self._own) if not os.path.isabs(name)}
        if final:
            stamps |= {name: stamp for name, stamp in self._stamps().items() if stamp != self._found.get(name)}
        files = [
            {"path": name, "by": "gbscript" if name in self._own else "program", "stamp": stamp}
            for name, stamp in stamps.items()
            if stamp and name not in (RECORD, REPORT) and not name.endswith(_PARTIAL)
        ]
        left = [
            entry for name, entry in self._earlier.items() if name != REPORT and self.is_left_over(self.folder / name)
        ]
        return {"files": files, "left_over": left}

    def close(self) -> None:
        os.close(self._lock)

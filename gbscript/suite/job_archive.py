"""Files that travel between machines, and which of them a script needs."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gbscript.checker.loading import load_script
from gbscript.errors import InvalidInput
from gbscript.interpreter.dry_run import Plan, plan_script
from gbscript.language import limits
from gbscript.language.diagnostics import shown_path
from gbscript.language.files import read_text
from gbscript.results.eval_record import SUMMARY
from gbscript.results.folder import RECORD, written_whole

MOST_BYTES = 500_000_000
_CHUNK_BYTES = 1 << 22
_SYSTEM = ("/bin", "/dev", "/etc", "/lib", "/opt", "/proc", "/run", "/sbin", "/sys", "/usr", sys.prefix)
_EXPRESSION = r"\$\{[^}]*\}"
_FROM_SCRIPT_DIR = re.compile(rf"""\$\{{\s*script_dir\s*\}}((?:{_EXPRESSION}|[^\s"',;:\]}}])*)""")


class ArchivedFile(NamedTuple):
    name: str
    mode: int
    modified_ns: int
    """To the nanosecond, since a record knows its files by their stamps."""
    chunks: list[bytes]


JobArchive = list[ArchivedFile]


def pack(paths: Iterable[Path], base: Path) -> JobArchive:
    archive = []
    for path in paths:
        status, chunks = path.stat(), []
        if stat.S_ISREG(status.st_mode):
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    chunks.append(zlib.compress(chunk, 1))
        archive.append(ArchivedFile(str(path.relative_to(base)), status.st_mode, status.st_mtime_ns, chunks))
    return archive


def unpack(archive: JobArchive, base: Path) -> None:
    for name, mode, modified_ns, chunks in archive:
        if stat.S_ISDIR(mode):
            (base / name).mkdir(parents=True, exist_ok=True)
            continue
        with written_whole(base / name) as partial:
            with partial.open("wb") as file:
                file.writelines(map(zlib.decompress, chunks))
            partial.chmod(mode & 0o777)
            os.utime(partial, ns=(modified_ns, modified_ns))


def belongs_to_machine(path: str) -> bool:
    """Returns whether a path is part of an installed program, of which a worker has its own copy."""
    return path == "/" or any(Path(path).is_relative_to(folder) for folder in _SYSTEM)


def files_of(script_path: Path, variables: dict[str, Any]) -> list[Path]:
    """Raises for a script that is invalid, or that names more than can be sent."""
    found: dict[Path, None] = {}
    size = 0
    plan = plan_script(load_script(script_path, variables))
    for named in dict.fromkeys(Path(os.path.abspath(path)) for path in named_paths(plan, variables)):
        # A Python file imports its neighbours, and a game loads its pictures from beside it.
        for path in (named, *files_within(named.parent if named.suffix == ".py" and named.is_file() else named)):
            if path not in found and (os.path.isfile(path) or os.path.isdir(path)):
                found[path] = None
                size += path.stat().st_size
            if size > MOST_BYTES:
                raise InvalidInput(
                    f"with {shown_path(named)}, the files to send to the cluster pass {MOST_BYTES // 10**6} MB",
                    "install large programs on the workers, and keep Python files in a folder of their own",
                )
    return list(found)


def named_paths(plan: Plan, variables: dict[str, Any]) -> Iterator[str | Path]:
    """Yields the files and folders that a script and its variables name, but for installed programs."""
    script, script_path = plan.script, plan.script.path
    yield from (script_path, *script.files, *plan.inputs)
    yield from (text for text in _texts(variables) if os.path.exists(text) and not belongs_to_machine(text))
    defaults = script.initial_names(script.given)
    declared = set(_texts([defaults[name] for name in script.variables if name not in variables]))
    arguments = set(_texts([*plan.preparations.values(), *(step.get("arguments") for step in plan.steps)]))
    for source in (script_path, *(path for path in script.files if path.suffix != ".py")):
        folder = str(source.parent)
        for text in declared | arguments:
            path = os.path.join(folder, text)
            if os.path.isabs(text):
                wanted = Path(text).is_relative_to(folder)
            else:  # a word that a step types or looks for may happen to be the name of a folder
                wanted = text in declared or os.path.isfile(path)
            if wanted and os.path.exists(path):
                yield path
        # What only the live run can fill in may turn out to be any of its matches.
        for rest in _FROM_SCRIPT_DIR.findall(read_text(source, limits.SCRIPT_BYTES)):
            yield from glob.glob(glob.escape(folder) + "*".join(map(glob.escape, re.split(_EXPRESSION, rest))))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str) and value:
        yield value


def files_within(folder: Path, seen: frozenset[str] = frozenset()) -> Iterator[Path]:
    """Yields a folder's files, without hidden files, caches, virtual environments and the results of runs."""
    real = os.path.realpath(folder)
    if real in seen or any(os.path.exists(folder / sign) for sign in ("pyvenv.cfg", RECORD, SUMMARY) if seen):
        return
    with contextlib.suppress(OSError):
        for path in sorted(folder.iterdir()):
            if not path.name.startswith(".") and path.name not in ("__pycache__", "node_modules"):
                yield path
                yield from files_within(path, seen | {real})

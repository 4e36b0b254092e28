"""Which scripts a suite has, and where each of their runs goes."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from gbscript.checker.loading import find_script
from gbscript.checker.script import script_name
from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path

_SUFFIXES = (".gbs.yaml", ".gbs.yml")


def find_scripts(names: Sequence[str]) -> list[Path]:
    """Files, bundled names and folders. A script that is named twice counts once."""
    found: list[Path] = []
    for path in map(find_script, names):
        within = list(_scripts_in(path)) if path.is_dir() else [path]
        if not within:
            raise InvalidInput(f"there is no script in {shown_path(path)}", f"their names end in {_SUFFIXES[0]}")
        found += within
    return list(dict.fromkeys(found))


def _scripts_in(folder: Path) -> Iterator[Path]:
    """Yields a folder's scripts, without names that begin with `_`, which are only there to be included."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] not in "._")
        wanted = (name for name in sorted(files) if name[0] not in "._" and name.lower().endswith(_SUFFIXES))
        yield from (Path(parent, name) for name in wanted)


def distinct_names(scripts: Sequence[Path]) -> list[str]:
    """Returns a results folder name for each script. Scripts with the same name also get their folders' names."""
    plain = [script_name(path).strip(".") or "run" for path in scripts]
    counts, names = Counter(plain), dict[str, None]()
    for path, name in zip(scripts, plain, strict=True):
        if counts[name] > 1:
            common = os.path.commonpath([other.parent for other, n in zip(scripts, plain, strict=True) if n == name])
            name = "-".join([*path.parent.relative_to(common).parts, name])
        free, number = name, 1
        while free in names:
            free = f"{name}-{(number := number + 1)}"
        names[free] = None
    return list(names)

"""Digests of the files that make a task, so that two versions of a game are never averaged."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gbscript.interpreter.dry_run import Plan
from gbscript.machine import find_program
from gbscript.suite.job_archive import files_within, named_paths

_MOST_FILES = 2000
"""eval.json lists each file, and is written again after every episode."""
_FIRST_BYTES = 32_000_000
"""Of a larger file, only the size and this much are read, so that an evaluation starts at once."""
_DIGEST_LETTERS = 16
_NOTES = (".log", ".out", ".md")
"""The endings of files that change beside a game without changing it, such as an evaluation's own output."""


def fingerprint(plan: Plan, variables: dict[str, Any]) -> dict[str, str]:
    """Returns a digest for the script, the programs that it starts and the files that it names, by relative path."""
    script, digests = plan.script.path, {}
    for path in itertools.islice(_files(plan, variables), _MOST_FILES):
        with contextlib.suppress(OSError), path.open("rb") as file:
            digest = hashlib.sha256(b"%d " % path.stat().st_size + file.read(_FIRST_BYTES)).hexdigest()
            digests["the script" if path == script else os.path.relpath(path, script.parent)] = digest[:_DIGEST_LETTERS]
    return digests


def _files(plan: Plan, variables: dict[str, Any]) -> Iterator[Path]:
    """Yields the files that are named, then the Python files beside those, then what the named folders hold."""
    named = [Path(os.path.abspath(path)) for path in (*named_paths(plan, variables), *_command_words(plan))]
    named = list(dict.fromkeys(named))
    siblings = (sibling for path in named if path.suffix == ".py" for sibling in sorted(path.parent.glob("*.py")))
    within = (inner for path in named for inner in files_within(path) if inner.suffix not in _NOTES)
    return filter(Path.is_file, itertools.chain(named, siblings, within))


def _command_words(plan: Plan) -> Iterator[str]:
    """Yields each command's program, unless it is gbscript's own Python, and its words that are whole paths."""
    for arguments in plan.preparations.values():
        if isinstance(command := arguments.get("command"), list) and command:
            words = [find_program(str(command[0])), *command[1:]]
            yield from (word for word in words if isinstance(word, str) and word[:1] == "/" and word != sys.executable)

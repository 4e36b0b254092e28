"""New files, which never take the place of a user's own."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InvalidInput(f"{shown_path(path)} already exists", "gbscript does not overwrite it; choose another name")


@contextlib.contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Claims the name at once, and gives it up again if the block fails."""
    refuse_existing(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise InvalidInput(f"cannot write {shown_path(path)}: {error.strerror}") from None


def write_new(files: Mapping[Path, bytes]) -> None:
    """Writes nothing if any of the names is taken."""
    for path in files:
        refuse_existing(path)
    for path, content in files.items():
        with new_file(path) as file:
            file.write(content)

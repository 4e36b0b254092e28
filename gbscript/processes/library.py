"""Builds a library that programs preload, on first use, into the user's cache."""

from __future__ import annotations

import hashlib
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from gbscript.errors import MachineError
from gbscript.machine import cache_folder, find_program, install_command

COMPILER_PACKAGES = ("gcc", "libc6-dev")
_FLAGS = ("-O2", "-shared", "-fPIC", "-pthread")


def built_library(folder: Path) -> Path:
    """Returns the library made of a folder's C files, for this machine. Several runs may build it at once.

    They may include headers from the folder, and from the one above it.
    """
    name, sources = f"{folder.parent.name}-{folder.name}", sorted([*folder.glob("*.[ch]"), *folder.parent.glob("*.h")])
    recipe = repr((_FLAGS, platform.machine(), os.confstr("CS_GNU_LIBC_VERSION"), [s.read_bytes() for s in sources]))
    library = cache_folder() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.so"
    if not library.exists():
        try:
            _compile([source for source in sources if source.suffix == ".c"], library)
        except OSError as error:
            message = f"cannot build the library that programs preload in {library.parent}: {error.strerror}"
            raise MachineError(message, "set XDG_CACHE_HOME to a folder that can be written") from None
    return library


def _compile(sources: list[Path], library: Path) -> None:
    hint = install_command(*COMPILER_PACKAGES)
    if (compiler := find_program("cc")) is None:
        raise MachineError("the library that programs preload needs a C compiler, and this machine lacks cc", hint)
    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        draft = Path(folder, library.name)
        result = subprocess.run([compiler, *_FLAGS, "-o", draft, *sources, "-ldl"], capture_output=True, text=True)
        if result.returncode:
            raise MachineError(f"cc could not build the library that programs preload:\n{result.stderr[-1000:]}", hint)
        draft.replace(library)

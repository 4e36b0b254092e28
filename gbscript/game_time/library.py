"""Builds the preloaded library on first use, into the user's cache."""

from __future__ import annotations

import hashlib
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from gbscript.errors import MachineError
from gbscript.machine import find_program, install_command

COMPILER_PACKAGES = ("gcc", "libc6-dev")
_PRELOAD = [Path(__file__).with_name("state.h"), *sorted(Path(__file__).with_name("preload").glob("*.[ch]"))]
_FLAGS = ("-O2", "-shared", "-fPIC", "-pthread")


def built_library(name: str = "game-time-preload", sources: list[Path] = _PRELOAD) -> Path:
    """Returns the library for these sources and this machine. Several runs may build it at once."""
    recipe = repr((_FLAGS, platform.machine(), platform.libc_ver(), [source.read_bytes() for source in sources]))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "gbscript"
    library = cache / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.so"
    if not library.exists():
        try:
            _compile([source for source in sources if source.suffix == ".c"], library)
        except OSError as error:
            message = f"cannot build the virtual clock's library in {cache}: {error.strerror}"
            raise MachineError(message, "set XDG_CACHE_HOME to a folder that can be written") from None
    return library


def _compile(sources: list[Path], library: Path) -> None:
    hint = install_command(*COMPILER_PACKAGES)
    if (compiler := find_program("cc")) is None:
        raise MachineError("the virtual clock needs a C compiler, and this machine lacks cc", hint)
    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        draft = Path(folder, library.name)
        result = subprocess.run([compiler, *_FLAGS, "-o", draft, *sources, "-ldl"], capture_output=True, text=True)
        if result.returncode:
            raise MachineError(f"cc could not build the virtual clock's library:\n{result.stderr[-1000:]}", hint)
        draft.replace(library)

"""Finding programs on this machine, and the commands that install what is missing."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from gbscript import bundle
from gbscript.errors import MachineError


def search_path(path: str | None = None) -> str:
    """Returns PATH with the folders added where Debian puts games."""
    folders = (os.environ.get("PATH", os.defpath) if path is None else path).split(os.pathsep)
    return os.pathsep.join(dict.fromkeys([*folders, "/usr/local/games", "/usr/games"]))


def find_program(name: str) -> str | None:
    return shutil.which(name, path=search_path())


def install_command(*packages: str) -> str:
    return f"{'sudo ' if os.geteuid() else ''}apt-get install -y {' '.join(dict.fromkeys(packages))}"


def extra_command(extra: str) -> str:
    """The command that installs one of gbscript's extras."""
    project = bundle.ROOT if (bundle.ROOT / "pyproject.toml").exists() else "gbscript"
    return shlex.join([sys.executable, "-m", "pip", "install", f"{project}[{extra}]"])


def require_programs(packages: dict[str, str]) -> None:
    """Raises unless each key of `packages`, a program or a path, exists. Each value is the package to install."""
    missing = [name for name in packages if not (os.path.exists(name) if "/" in name else find_program(name))]
    if missing:
        wanted = (package for name in missing for package in packages[name].split())
        raise MachineError(f"this machine lacks {', '.join(missing)}", install_command(*wanted))


def cache_folder() -> Path:
    """Returns the folder for what gbscript keeps between runs and can make again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "gbscript"

"""Confines a program with bubblewrap, so that no input can make it harm the machine.

The program sees the file system read-only, and has a network, /tmp and /run of its own. What it writes beside its own
files goes into a layer in memory. It shares the machine's process ids and System V memory, which the virtual clock and
the X server's MIT-SHM need.
"""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gbscript.errors import MachineError
from gbscript.machine import require_programs

_ISOLATION = ("--unshare-user", "--unshare-net", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev")
_PRIVATE_FOLDERS = (Path("/tmp"), Path("/var/tmp"), Path("/run"))
"""Where a desktop keeps its sockets, and where programs expect to write. Each is replaced by an empty folder."""
_DEVICES = (Path("/dev"), Path("/proc"), Path("/sys"))
_X_SOCKETS, _SESSION_SOCKETS = Path("/tmp/.X11-unix"), Path("/run/user")
VARIABLES = {"XDG_RUNTIME_DIR": "/run/session", "TMPDIR": "/tmp"}
"""For the environment of a confined program."""


@functools.cache
def require_sandbox() -> None:
    """Raises MachineError unless this user can have a sandbox on this machine."""
    require_programs({"bwrap": "bubblewrap"})
    if (trial := _try()).returncode:
        raise MachineError(
            f"this machine allows no sandbox: {trial.stderr.strip()}",
            "bubblewrap needs user namespaces, which a container or AppArmor may forbid",
        )


def _try(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = ["bwrap", *_ISOLATION, *arguments, "true"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


@functools.lru_cache(maxsize=64)
def _layer_over(folder: Path) -> tuple[str | Path, ...]:
    """Returns the arguments for a throwaway layer, or none if bubblewrap, the kernel or a mount inside refuses it."""
    arguments = "--overlay-src", folder, "--tmp-overlay", folder
    return () if _try(*arguments).returncode else arguments


def _own_folders(command: list[str], cwd: Path) -> list[Path]:
    """Returns the outermost of the working folder and the folders that a command names, or names a file in."""
    named = (cwd / word for word in (".", *command) if os.path.exists(cwd / word))
    folders = {(path if path.is_dir() else path.parent).resolve() for path in named}
    folders = {own for own in folders if not any(other.is_relative_to(own) for other in _PRIVATE_FOLDERS)}
    return sorted(own for own in folders if not _inside(own, [*folders - {own}, *_DEVICES]))


def confined(command: list[str], writable: Sequence[Path], cwd: Path, environment: Mapping[str, str]) -> list[str]:
    """Returns the command that runs `command` in the sandbox, when it is started with `environment`.

    Its exit status is 128 plus the signal if `command` is killed by one.
    """
    require_sandbox()
    writable = [folder.resolve() for folder in writable]
    private = [folder for folder in _PRIVATE_FOLDERS if folder.resolve() == folder and folder.is_dir()]
    shown = [entry for folder in private for entry in _needed_entries(folder, command, cwd, environment)]
    arguments: list[str | Path] = ["bwrap", *_ISOLATION]
    for folder in private:
        arguments += ["--tmpfs", folder]
    for entry in shown:
        arguments += ["--symlink", entry.readlink(), entry] if entry.is_symlink() else ["--ro-bind-try", entry, entry]
    for folder in _own_folders(command, cwd):
        if _inside(folder, shown) or not _inside(folder, private):
            arguments += _layer_over(folder)
    # A read-only mount does not stop a connection, so each socket that is still in sight is covered.
    for socket in _bound_sockets():
        if _inside(socket, shown) or not _inside(socket, [*private, Path("/dev")]):
            arguments += ["--ro-bind", os.devnull, socket]
    for folder in writable:
        arguments += ["--bind", folder, folder]
    for file in _display_files(environment):
        arguments += ["--ro-bind-try", file, file]
    arguments += ["--perms", "0700", "--dir", VARIABLES["XDG_RUNTIME_DIR"], "--chdir", cwd, "--", *command]
    return [str(argument) for argument in arguments]


def _inside(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _needed_entries(folder: Path, command: list[str], cwd: Path, environment: Mapping[str, str]) -> list[Path]:
    """Returns the entries of a private folder that the launch names, since the game's own files may be there."""
    program = shutil.which(command[0], path=environment.get("PATH")) or command[0]
    paths = [os.path.realpath(cwd / word) for word in (".", program, *command[1:])]
    libraries = map(os.path.realpath, environment.get("LD_PRELOAD", "").replace(":", " ").split())
    text = "\0".join([*command, *paths, *libraries, str(cwd), *environment.values()])
    # A game that lies directly in the folder has its other files there too.
    whole = any(path == str(folder) or (Path(path).parent == folder and os.path.isfile(path)) for path in paths)
    named = (folder / name for name in os.listdir(folder) if whole or f"{folder}/{name}" in text)
    usable = (entry for entry in named if os.path.isdir(entry) or os.path.isfile(entry))
    return sorted(set(usable) - {_X_SOCKETS, _SESSION_SOCKETS})


def _bound_sockets() -> list[Path]:
    """Returns the files of the machine's Unix sockets, as far as this user can reach them."""
    names = re.findall(rb"^(?:\S+ +){7}(/.*)$", Path("/proc/net/unix").read_bytes(), re.MULTILINE)
    paths = {Path(os.path.realpath(os.fsdecode(name))) for name in set(names)}
    return sorted(path for path in paths if os.access(path, os.W_OK) and path.is_socket())


def _display_files(environment: Mapping[str, str]) -> Iterator[Path]:
    if number := re.fullmatch(r"(?:unix/?)?:(\d+)(?:\.\d+)?", environment.get("DISPLAY", "")):
        yield _X_SOCKETS / f"X{number[1]}"
    if authority := environment.get("XAUTHORITY"):
        yield Path(authority).resolve()

"""The environment variables that keep a launched program apart from the user's home and desktop session."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

_XDG_FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}
_INSTALLED_AT_HOME = {
    "PYTHONUSERBASE": ".local",
    "PYENV_ROOT": ".pyenv",
    "ASDF_DATA_DIR": ".asdf",
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "XAUTHORITY": ".Xauthority",
}
"""What a program may need from the user's home in order to start, by the variable that says where it is."""
NO_SESSION_BUS = {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}
"""With no address at all, libraries would look for the user's bus, or start one."""


def home_variables(home: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Makes a home with its XDG folders, and returns the variables that give it to a program."""
    folders = {f"XDG_{kind}_HOME": home / folder for kind, folder in _XDG_FOLDERS.items()}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    kept = {name: Path.home() / path for name, path in _INSTALLED_AT_HOME.items() if name not in environment}
    paths = {name: path for name, path in kept.items() if os.path.exists(path)} | folders
    return {name: str(path) for name, path in (paths | {"HOME": home, "GBSCRIPT_HOME": home}).items()}


def preloading(libraries: Sequence[Path], environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that add libraries to those which a program preloads."""
    # AddressSanitizer refuses to start unless it is the first library, or is told not to mind.
    sanitizer = f"verify_asan_link_order=0:{environment.get('ASAN_OPTIONS', '')}".rstrip(":")
    preloaded = " ".join([*map(str, libraries), environment.get("LD_PRELOAD", "")])
    return {"LD_PRELOAD": preloaded.strip(), "ASAN_OPTIONS": sanitizer}

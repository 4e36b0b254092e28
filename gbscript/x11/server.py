"""A private X server, with no TCP and a cookie of its own: Xvfb or, to be watched, Xephyr."""

from __future__ import annotations

import errno
import os
import secrets
import select
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gbscript.errors import InvalidInput, MachineError
from gbscript.machine import require_programs
from gbscript.x11.connection import Address, authority_entry

_FAMILY_LOCAL = 256
_START_SECONDS = 60
_NUMBERS = range(10_000, 59_536)
"""Display numbers far above those that other servers count up to. X needs 6000 plus the number to be a port."""


def _claim_number() -> tuple[int, socket.socket]:
    """Returns a display number that no server has, and a socket that keeps other runs off it for as long as it is open.

    A server that picks its own number looks only in its network namespace, and replaces the socket of any server
    outside. The number is random, since a run in another namespace cannot see the claim either.
    """
    claim = socket.socket(socket.AF_UNIX)
    while True:
        number = secrets.choice(_NUMBERS)
        if not any(map(os.path.lexists, (f"/tmp/.X11-unix/X{number}", f"/tmp/.X{number}-lock"))):
            try:
                claim.bind(f"\0gbscript-display-{number}")
                return number, claim
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise


def _xvfb(size: str) -> list[str]:
    require_programs({"Xvfb": "xvfb"})
    return ["Xvfb", "-screen", "0", f"{size}x24"]


def _xephyr(size: str) -> list[str]:
    """Returns the command for a Xephyr that opens its window on the caller's DISPLAY."""
    if not os.environ.get("DISPLAY"):
        raise MachineError("--watch needs a desktop to show its window on, and DISPLAY is not set", "try --video")
    require_programs({"Xephyr": "xserver-xephyr"})
    return ["Xephyr", "-screen", f"{size}x24", "-title", "gbscript", "-no-host-grab"]


class PrivateServer:
    """An X server that is ready when `address` returns. The owner of `spawn` ends the process."""

    def __init__(self, folder: Path, size: str, spawn: Callable[..., Any], watch: bool = False) -> None:
        command = _xephyr(size) if watch else _xvfb(size)
        self._name = command[0]
        self._authority = folder / "Xauthority"
        self._log = folder / f"{self._name}.log"
        # An empty display number matches any.
        fields = (socket.gethostname().encode(), b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))
        self._authority.touch(0o600)
        self._authority.write_bytes(authority_entry(_FAMILY_LOCAL, *fields))
        reading, writing = os.pipe()
        self._announcement = os.fdopen(reading, "rb")
        number, claim = _claim_number()
        command += [f":{number}", "-displayfd", str(writing), "-auth", str(self._authority), "-nolisten", "tcp"]
        command += ["-noreset", "-s", "0"]
        try:
            self.process = spawn(command, self._log, pass_fds=[writing, claim.fileno()])
        finally:
            os.close(writing)
            claim.close()

    def address(self) -> Address:
        with self._announcement as pipe:
            waiting = select.poll()
            waiting.register(pipe)
            number = pipe.readline().strip() if waiting.poll(_START_SECONDS * 1000) else b""
        if not number:
            raise MachineError(f"{self._name} did not start: {self._log.read_text(errors='replace').strip()[-500:]}")
        return Address(f":{int(number)}", str(self._authority))


def set_layout(address: Address, layout: str) -> None:
    require_programs({"setxkbmap": "x11-xkb-utils"})
    command = ["setxkbmap", "-layout", layout]
    if subprocess.run(command, env=os.environ | address.environment, capture_output=True).returncode:
        raise InvalidInput(f"unknown keyboard layout '{layout}'", "layouts are XKB's: us, de, fr, us(dvorak)")

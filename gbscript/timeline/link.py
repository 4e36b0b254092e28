"""The session's link to the dispatcher: starts the process, passes commands, and takes reports."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from gbscript.errors import GbscriptError, MachineError, StepFailure
from gbscript.pads.sink import Pads
from gbscript.timeline.commands import Add, Command, Ready, Report
from gbscript.x11.connection import Address, Connection, ServerGone
from gbscript.x11.xtest import RawConnection


class DispatcherLink:
    """The process starts at once and loads while the X server does. `connect` then makes it ready."""

    longest_yield = 0.006
    """Seconds for which a capture may wait for a gap between inputs."""

    def __init__(self, pads: Pads | None = None) -> None:
        self.pads = pads
        self._channel, theirs = multiprocessing.Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "gbscript.timeline.dispatcher"],
                cwd=Path(__file__).parents[2],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self.alive = True
        self.ready = Ready(0.0, realtime=False)
        self._address: Address | None = None
        self._sending = threading.Lock()
        self._listener: threading.Thread | None = None
        self._releases: set[bytes] = set()
        self._at_exit = b""

    def connect(self, address: Address, on_report: Callable[[Report | None], None]) -> None:
        """Connects the dispatcher. Another thread calls `on_report`, with None once the dispatcher has gone."""
        try:
            self._channel.send((address, self.pads and self.pads.folder))
            self.ready = self._channel.recv()
        except (EOFError, OSError):
            raise MachineError(f"the dispatcher did not start on display {address.name}") from None
        self._address = address
        self._listener = threading.Thread(target=self._listen, args=[on_report], daemon=True)
        self._listener.start()

    def key_path(self, server: int | None) -> list[int]:
        """Returns the processes that an input passes through, which are to share a core during a timeline."""
        return [server, self.process.pid] if server else []

    def _listen(self, on_report: Callable[[Report | None], None]) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                on_report(self._channel.recv())
        if self.process.wait():
            self._release_all()
        self.alive = False
        on_report(None)

    def _release_all(self) -> None:
        assert self._address
        if self.pads:
            self.pads.release_all(time.monotonic())
        with contextlib.suppress(GbscriptError, OSError), self._sending:
            raw = RawConnection(self._address)
            with raw.socket:
                raw.sync(b"".join(self._releases) + self._at_exit)

    def loss(self) -> StepFailure:
        """Returns why no input can be sent. The dispatcher is often the first to learn that the server has gone."""
        try:
            assert self._address
            Connection(self._address).disconnect()
        except MachineError:
            return ServerGone()
        return StepFailure("the dispatcher has gone, so no input can be sent")

    def command(self, command: Command) -> None:
        with self._sending:
            if isinstance(command, Add):
                self._releases.update(stroke.release for _, _, strokes in command.inputs for stroke in strokes)
                self._at_exit += command.at_exit
            try:
                self._channel.send(command)
            except OSError:
                raise self.loss() from None

    def close(self) -> None:
        # Closing our end would not wake the listener, nor tell the dispatcher while the listener holds it open.
        with socket.socket(fileno=os.dup(self._channel.fileno())) as channel:
            channel.shutdown(socket.SHUT_WR)
        try:
            self.process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        if self._listener:
            self._listener.join(timeout=2)
        self._channel.close()

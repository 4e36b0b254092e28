"""The display of a run, with its dispatcher: a private one, or one that the user named."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from gbscript.checker.script import DisplaySettings
from gbscript.clock import Clock
from gbscript.errors import GbscriptError, MachineError, StepFailure, WindowGone
from gbscript.geometry import Image
from gbscript.machine import require_programs
from gbscript.processes.logs import tail
from gbscript.processes.programs import Programs
from gbscript.timeline.controls import Controls
from gbscript.timeline.link import DispatcherLink
from gbscript.x11.connection import Address, server_alive
from gbscript.x11.desktop import Desktop
from gbscript.x11.fullscreen import FullscreenService
from gbscript.x11.server import PrivateServer, set_layout
from gbscript.x11.server_state import ServerState

# Whatever the caller's environment says, programs must open on this display.
_TOWARD_X11 = {
    "SDL_VIDEODRIVER": "x11",
    "SDL_VIDEO_DRIVER": "x11",
    "GDK_BACKEND": "x11",
    "QT_QPA_PLATFORM": "xcb",
}
_ELSEWHERE = ("WAYLAND_DISPLAY", "WAYLAND_SOCKET")
_DESKTOP_SERVICES = ("XMODIFIERS", "GTK_IM_MODULE", "QT_IM_MODULE", "SESSION_MANAGER", "XDG_SESSION_TYPE")
# Without acceleration SDL opens one window instead of two, and draws it some 200 ms sooner.
_HEADLESS = {"SDL_FRAMEBUFFER_ACCELERATION": "0", "SDL_AUDIODRIVER": "dummy", "ALSOFT_DRIVERS": "null"}
_MANAGER_SECONDS = 20


class Display:
    """An X server with its desktop and controls."""

    def __init__(
        self,
        wanted: DisplaySettings,
        existing: str | None,
        watch: bool,
        programs: Programs,
        clock: Clock,
        new_link: Callable[[], DispatcherLink],
    ) -> None:
        self._programs = programs
        self.fullscreen: FullscreenService | None = None
        with contextlib.ExitStack() as exits:
            server = None if existing else PrivateServer(programs.folder, wanted.size, programs.spawn_server, watch)
            if server:
                exits.callback(programs.stop_server, server.process)
            self._link = exits.enter_context(contextlib.closing(new_link()))
            self._connect(wanted, server.address() if server else Address(existing or ""), server, clock, exits)
            self._exits = exits.pop_all()

    def _connect(
        self,
        wanted: DisplaySettings,
        address: Address,
        server: PrivateServer | None,
        clock: Clock,
        exits: contextlib.ExitStack,
    ) -> None:
        self._aim_environment(address, private=server is not None)
        if server and wanted.layout:
            set_layout(address, wanted.layout)
        with server_alive():
            self.desktop = exits.enter_context(contextlib.closing(Desktop(address, server is not None, clock)))
            if not server:
                self._programs.use_foreign_server(self.desktop.connection.socket)
            self.controls = Controls(self.desktop, self._link, clock, server.process.pid if server else None)
            if server and wanted.window_manager and wanted.window_manager != ["none"]:
                self._start_manager(wanted.window_manager, clock, exits)
            elif server:
                self.fullscreen = exits.enter_context(contextlib.closing(FullscreenService(address)))
            if server and not wanted.auto_repeat:
                self.desktop.connection.stop_auto_repeat()
            # What a window manager keeps cannot be checked.
            self._new_state = ServerState(self.desktop) if server and not self.desktop.connection.managed() else None
        self.desktop.capture()

    def start_again(self, windows_stay: bool) -> bool:
        """Readies the display for another game, and tells whether it is as it was when new."""
        with contextlib.suppress(GbscriptError, OSError):
            return bool(self._new_state and self._link.alive and self._new_state.restore(windows_stay))
        return False

    def close(self) -> None:
        self._exits.close()

    def _aim_environment(self, address: Address, private: bool) -> None:
        environment = self._programs.environment
        for name in (*_ELSEWHERE, *(_DESKTOP_SERVICES if private else ())):
            environment.pop(name, None)
        environment.update((_HEADLESS if private else {}) | environment | _TOWARD_X11 | address.environment)

    def _start_manager(self, command: list[str], clock: Clock, exits: contextlib.ExitStack) -> None:
        require_programs({command[0]: command[0]})
        log = self._programs.folder / "window-manager.log"
        process = self._programs.spawn_server(command, log)
        exits.callback(self._programs.stop_server, process)
        deadline = clock.now() + _MANAGER_SECONDS
        for ready in self.desktop.windows.manager_answers():
            if not ready and (process.poll() is not None or clock.now() > deadline):
                raise MachineError(f"the window manager {command[0]} did not start: {tail(log)}")
            clock.sleep(0.01)

    def check(self) -> None:
        if not self._link.alive:
            raise self._link.loss()

    def with_cause(self, failure: StepFailure) -> StepFailure:
        """Adds to a failure the exit of the program, if the exit is why the window closed."""
        program = self._programs.owner(failure.pid) if isinstance(failure, WindowGone) else None
        if program and not program.exit_accepted and program.ends_soon():
            return StepFailure(f"{failure.message}: {program.exit_description()}\n{program.output_tail()}")
        return failure

    def overview(self) -> Image | None:
        """Captures the screen. Of a user's own display, only the current window is the run's business."""
        desktop = self.desktop
        return desktop.capture(screen=desktop.private).pixels if desktop.private or desktop.current else None

    def describe(self) -> dict[str, object]:
        screen = self.desktop.screen
        return {
            "name": self.desktop.address.name,
            "private": self.desktop.private,
            "size": [screen.w, screen.h],
            "input_latency_ms": round(self.controls.latency * 1000, 3),
            "realtime_priority": self._link.ready.realtime,
        }

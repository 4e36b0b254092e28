"""The world in which a game runs: its programs, display, clock and input, on real time."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gbscript.checker.script import DisplaySettings
from gbscript.clock import Clock
from gbscript.devices import Devices
from gbscript.errors import Fault, GbscriptError, InvalidInput
from gbscript.geometry import Image
from gbscript.pads.sink import LIBRARY_SOURCE, Pads
from gbscript.processes.programs import Programs
from gbscript.runtime import video
from gbscript.runtime.cancellation import Cancellation
from gbscript.runtime.display import Display
from gbscript.runtime.freezes import FreezeMonitor
from gbscript.runtime.stop_check import StopCheck
from gbscript.sound.server import SoundServer
from gbscript.step_api.context import Monitor
from gbscript.timeline.link import DispatcherLink
from gbscript.timeline.trace import Input, Trace, event_of

if TYPE_CHECKING:
    from gbscript.timeline.playback import Playback


@dataclass(frozen=True)
class WorldSettings:
    """What cannot change for as long as a world is open."""

    display: DisplaySettings
    existing: str | None = None
    """A display to use instead of a private one."""
    watch: bool = False
    fps: int = 60
    devices: Devices = field(default_factory=Devices)


class World:
    """Serves one game after another: `begin` starts a game's time and its monitors, and `reset` ends the game.

    A fault is raised by every `check`, and so by every sleep, until `take_fault` or `reset`.
    """

    virtual = False
    record_video = staticmethod(video.on_real_time)

    def __init__(self, settings: WorldSettings, seed: int = 0) -> None:
        self.settings, self.seed = settings, seed
        self.stop = StopCheck(Cancellation())
        """That of the session which is using the world."""
        self.display: Display | None = None
        self.programs, self.clock = self._open()
        self.origin = self.clock.now()
        """The clock's instant from which `now` counts."""
        self.needs_all_draws = False
        """Whether the game has been seen to come out differently with `dropping_draws`."""
        count = settings.devices.gamepads
        self.pads = Pads.create(self.programs.folder / "pads", count) if count else None
        self.sound: SoundServer | None = None
        self._fault: Fault | None = None
        self._checking = threading.RLock()
        self._monitors: dict[Hashable, Monitor] = {}
        self._freezes: FreezeMonitor | None = None
        self._track: Playback | None = None
        self._game = contextlib.ExitStack()

    def _open(self) -> tuple[Programs, Clock]:
        return Programs(), Clock(self.check)

    def _new_link(self) -> DispatcherLink:
        return DispatcherLink(self.pads)

    def warnings(self) -> list[str]:
        """Returns what the user should know of the display that is open."""
        ignored = self.settings.existing and self.settings.display.model_dump(exclude_defaults=True)
        return ["the script's `display` settings do not apply to a display given with --display"] if ignored else []

    def open_display(self) -> Display:
        if self.display is None:
            settings = self.settings
            self.display = Display(
                settings.display, settings.existing, settings.watch, self.programs, self.clock, self._new_link
            )
            self.display.controls.start_trace(self.origin)
        return self.display

    def begin(self) -> None:
        """Makes this instant time zero."""
        if self.pads:
            self.pads.aim(self.programs.environment)
            self.programs.preload("pads", LIBRARY_SOURCE)
        if self.sound:
            self.sound.drop_past()
        elif self.settings.devices.sound:
            self.sound = SoundServer(self.programs, self.clock)
        self.origin = self.clock.now()
        if self.display:
            self.display.controls.start_trace(self.origin)
            self._freezes = FreezeMonitor(self.display, self.programs, self.clock)
            self.monitor(FreezeMonitor, self._freezes)

    @property
    def now(self) -> float:
        """Seconds since `begin`."""
        return round(self.clock.now() - self.origin, 6)

    @property
    def trace(self) -> Trace:
        """The inputs that have been sent since `begin`, by steps or by `send`."""
        return tuple(self.display.controls.trace) if self.display else ()

    @property
    def ended(self) -> bool:
        """Whether every launched program has ended."""
        return all(program.ended() for program in self.programs.launched if program.limits)

    def send(self, *inputs: Input) -> None:
        """Aims inputs at the current window. Each is sent when time reaches its `at`, and what it holds stays down."""
        display = self.open_display()
        if self._track is None:
            self._track = self._game.enter_context(display.controls.playback(never_skip=True))
        display.desktop.claim_input()
        self._track.add([event_of(input_._replace(at=max(input_.at, self.now))) for input_ in inputs])
        self._track.move_zero(self.origin)

    def advance(self, seconds: float) -> None:
        try:
            self.clock.sleep(seconds)
        except Fault as fault:
            raise self.keep(fault) from None

    def observe(self) -> Image:
        """Returns the current window, or the screen while there is none, as an array of RGB pixels."""
        return self.open_display().desktop.capture().pixels

    def monitor(self, key: Hashable, monitor: Monitor) -> None:
        """Has a monitor look from now until the game ends, unless there is one with this key."""

        def look() -> None:
            if not (self._fault or self.stop.is_cleaning_up):
                try:
                    monitor.look()
                except Fault as fault:
                    self.keep(fault)

        if self._monitors.setdefault(key, monitor) is monitor:
            self._game.callback(monitor.close)
            self._game.enter_context(self.clock.every(monitor.interval, look))

    def check(self, faults: bool = True) -> None:
        """Raises if the run has to stop."""
        self.stop(self.clock.now())
        if not self.stop.is_cleaning_up:
            if self.display:
                self.display.check()
            if faults and (fault := self.find_fault()):
                raise fault

    def find_fault(self, last: bool = False) -> Fault | None:
        """Returns the fault that stands. With `last`, no later step can accept a program's end."""
        with self._checking:
            if self._fault is None and (fault := self.programs.new_fault(self.clock.now(), last)):
                self.keep(fault)
            return self._fault

    def keep(self, fault: Fault) -> Fault:
        """Notes a fault, and returns the first that stands."""
        if fault.kind == "freeze" and fault.at is None and not self._fault:  # an error may be why the game hangs
            fault = self.programs.new_fault(self.clock.now(), last=True) or fault
        fault.at = self.now if fault.at is None else fault.at
        self._fault = self._fault or fault
        return self._fault

    def take_fault(self) -> Fault | None:
        """Returns the fault that stands, for the caller to report. It is not raised again."""
        fault, self._fault = self._fault, None
        return fault

    def catch_up(self) -> None:
        """Waits until the game has dealt with all input, and raises the fault that it may then have."""
        if self._freezes and not self.stop.is_cleaning_up:
            try:
                self._freezes.await_reading()
            except Fault as fault:
                self.keep(fault)
        self.check()

    def verify(self) -> None:
        """Raises unless the game is sound, now that no step is left."""
        self.catch_up()
        try:
            for monitor in list(self._monitors.values()):
                monitor.look_last()
        except Fault as fault:
            self.keep(fault)
        if found := self.find_fault(last=True):
            raise found

    def end_game(self) -> None:
        """Stops the monitors, and lets go of what `send` holds and of the pads' sticks."""
        self._monitors, self._freezes, self._track = {}, None, None
        with self.stop.cleaning_up(), contextlib.suppress(GbscriptError):
            self._game.close()
        if self.pads:
            self.pads.release_all(self.clock.now())

    def reset(self, seed: int, keep_restartable: bool = False) -> None:
        """Ends the game, and makes all as it was when new. The display is kept if the game has left no trace in it."""
        self.programs.start_again(keep_restartable)
        self.end_game()
        self._fault, self.seed = None, seed
        if self.sound and not self.programs.restartable:
            self.sound.close()
            self.sound = None
        if self.display and not self.display.start_again(windows_stay=bool(self.programs.restartable)):
            self.programs.start_again()
            self.display.close()
            self.display = None

    def snapshot(self) -> Path | None:
        """Returns a copy of the programs' private folders, if this world can be restored and they hold anything."""
        return None

    def dropping_draws(self, until: float) -> contextlib.AbstractContextManager[object]:
        """Lets the game leave out its drawing, up to the last frames before the time `until`."""
        return contextlib.nullcontext()

    @property
    def drops_draws(self) -> bool:
        """Whether the screen may be out of date just now, because of `dropping_draws`."""
        return False

    @property
    def missed_draws(self) -> bool:
        """Whether the game lacks something that `dropping_draws` left out, though the screen may not show it yet."""
        return False

    def require_virtual(self, what: str) -> None:
        raise InvalidInput(f"{what} needs the virtual clock", "give the script `clock: virtual`")

    def real_seconds(self, seconds: float | None) -> float:
        """Returns the most real time that so many seconds of the world's time may take."""
        return seconds or math.inf

    def close(self) -> None:
        with contextlib.closing(self.programs):
            self.end_game()
            if self.display:
                self.display.close()

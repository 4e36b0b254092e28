"""The world on game time, and the one place that chooses between the two."""

from __future__ import annotations

import contextlib
import math
import zlib
from pathlib import Path

from gbscript.checker.script import Script
from gbscript.clock import Clock
from gbscript.errors import GbscriptError, InvalidInput
from gbscript.game_time.clock import VirtualClock
from gbscript.game_time.link import GameTimeLink
from gbscript.game_time.programs import GameTimePrograms
from gbscript.language.values import as_text
from gbscript.processes.programs import Programs
from gbscript.runtime import video
from gbscript.runtime.display import Display
from gbscript.runtime.world import World
from gbscript.timeline.link import DispatcherLink
from gbscript.x11.refresh_rate import set_refresh_rate


class VirtualWorld(World):
    """A world whose game repeats: a seed, a home and a trace decide every frame."""

    clock: VirtualClock
    virtual = True
    record_video = staticmethod(video.on_game_time)
    _opened_at = 0.0
    """The instant at which the display became ready, and at which every later game on it begins too."""

    def _open(self) -> tuple[Programs, Clock]:
        programs = GameTimePrograms(self.check, self.seed, self.settings.fps)
        programs.clock.scheduler.check, programs.clock.scheduler.keep = self._check_busy, self.keep
        return programs, programs.clock

    def _check_busy(self) -> None:
        """Checks in the middle of an instant. Faults wait for its end, so that they come out the same in every run."""
        self.check(faults=False)
        if not self.stop.is_cleaning_up and (fault := self.programs.memory_fault()):
            raise self.keep(fault)

    def _new_link(self) -> DispatcherLink:
        return GameTimeLink(self.clock, self.pads)

    def warnings(self) -> list[str]:
        foreign = "on a display given with --display, event times and key repeat stay on real time"
        return super().warnings() + [foreign] * bool(self.settings.existing)

    def open_display(self) -> Display:
        if self.display is None:
            display = super().open_display()
            if display.desktop.private:
                set_refresh_rate(display.desktop.connection, self.settings.fps)
            if display.fullscreen:
                self.clock.scheduler.wait_for(display.fullscreen.thread)
            self._opened_at = self.clock.now()
        return super().open_display()

    def reset(self, seed: int, keep_restartable: bool = False) -> None:
        super().reset(seed)
        self.clock.reset(seed)
        while self.display and self.clock.now() < self._opened_at:
            self.clock.advance(self._opened_at, None)

    def snapshot(self) -> Path | None:
        return self.programs.copy_folders()

    def dropping_draws(self, until: float) -> contextlib.AbstractContextManager[object]:
        return self.clock.dropping_draws(self.origin + until)

    @property
    def drops_draws(self) -> bool:
        return self.clock.drops_draws

    @property
    def missed_draws(self) -> bool:
        return self.clock.missed_draws

    def require_virtual(self, what: str) -> None:
        pass

    def real_seconds(self, seconds: float | None) -> float:
        return math.inf


def world_for(script: Script, clock: str | None) -> type[World]:
    """Returns the kind of world that a script runs in. `clock` is the caller's choice, which overrides the script's."""
    if clock not in (None, "real", "virtual"):
        raise InvalidInput(f"the clock is 'real' or 'virtual', not {clock!r}")
    return VirtualWorld if (clock == "virtual" if clock else script.clock.virtual) else World


def seed_of(script: Script) -> int:
    seed: object = script.clock.seed
    if seed is None:
        with contextlib.suppress(GbscriptError):  # a fault in `vars` fails the run in its own time
            seed = script.initial_names(script.given).get("seed")
    return int(seed) if isinstance(seed, int) else 0 if seed is None else zlib.crc32(as_text(seed).encode())

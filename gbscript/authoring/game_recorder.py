"""Recording a person's play of a game that runs on the virtual clock, so that the script plays the same game again.

The game runs on a private display, as it will when the script is run. The player sees its frames in a viewer, and each
input is given an instant of game time before it is sent.
"""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gbscript.authoring.files import new_file, write_new
from gbscript.authoring.recorder import layout_of
from gbscript.authoring.starting import launch_step
from gbscript.authoring.viewer import Viewer
from gbscript.checker.script import script_name
from gbscript.errors import InvalidInput, WindowGone
from gbscript.geometry import Image
from gbscript.results.folder import written_whole
from gbscript.results.record import Entry, RunRecord
from gbscript.runtime.cancellation import Cancellation
from gbscript.runtime.script_writer import WrittenStep, actions_of, script_text, timeline_of
from gbscript.runtime.session import Session
from gbscript.signals import handling_stop_signals
from gbscript.timeline.events import milliseconds
from gbscript.timeline.playback import Playback
from gbscript.timeline.trace import Input, event_of
from gbscript.vision.png import encode_png
from gbscript.x11.connection import Address, Connection
from gbscript.x11.cursor import Cursor
from gbscript.x11.damage import ScreenDamage

_HEADING = "Recorded play. Each input and baseline has its instant of game time, so it plays the same game again."
_NEXT_WINDOW: WrittenStep = "wait_for_window", {"timeout": "60s"}
_TICK_MS = 4
"""Game time between two readings of the player's input."""
_FRAME_MS = 17
"""The shortest hold, so that a game that polls sees it; also the time for which motion is gathered into one move."""
_SHOW_GAP_MS, _SHOW_ANYWAY_MS = 12, 100
"""The least and the most game time from one frame in the viewer to the next."""
_MOST_DEBT = 0.05
"""Real seconds that a game which has fallen behind may make up for."""
_MOST_INPUTS = 14_000
"""About as many steps as a script can hold and a replay repeats."""
_COMPRESSION = 6


@dataclass
class GameRequest:
    command: Sequence[str]
    display: str
    """The desktop on which the player sees the game."""
    size: str | None
    seed: int
    check_key: str
    on_start: Callable[[], None]


@dataclass
class RecordedGame:
    steps: list[WrittenStep]
    baselines: dict[Path, Image] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    game_seconds: float = 0.0
    real_seconds: float = 0.0


def record_game(path: Path, request: GameRequest) -> tuple[RecordedGame, RunRecord]:
    """Records until Ctrl-C, or the end of the viewer or the game. A game that never shows leaves no file."""
    with contextlib.closing(Connection(Address(request.display))) as desktop:
        display = ({"size": request.size} if request.size else {}) | layout_of(desktop)
    settings: dict[str, Any] = {"clock": {"virtual": True, "seed": request.seed}}
    settings |= {"display": display} if display else {}
    game = RecordedGame([launch_step(request.command, path), _NEXT_WINDOW])
    cancellation, stop = Cancellation(), threading.Event()
    with contextlib.ExitStack() as exits:
        with new_file(path) as file:
            file.write(script_text(_HEADING, settings, game.steps).encode())
            file.flush()
            exits.enter_context(cancellation.on_signals())
            session = exits.enter_context(Session(path=Path(os.path.abspath(path)), cancellation=cancellation))
            session.set_up()
            _require_whole_window(session)
            title = f"Recording {path.name}: {request.check_key} adds a baseline"
            viewer = exits.enter_context(contextlib.closing(Viewer(request.display, title)))
        exits.enter_context(handling_stop_signals(stop.set))  # now a signal only ends the play
        request.on_start()
        with session.failures.catching():
            _Play(session, viewer, game, path, request.check_key, stop).run()
        game.warnings += [f"{key} is left out, as no step can press it" for key in sorted(viewer.left_out)]
        with written_whole(path) as partial:
            partial.write_text(script_text(_HEADING, settings, game.steps), "utf-8")
        write_new({path.parent / name: encode_png(pixels, _COMPRESSION) for name, pixels in game.baselines.items()})
    return game, session.close()


def _require_whole_window(session: Session) -> None:
    window, screen = session.context.desktop.area(), session.context.desktop.screen
    if window.w > screen.w or window.h > screen.h:
        message = f"the game's {window.w}x{window.h} window does not fit the {screen.w}x{screen.h} display"
        raise InvalidInput(message, f"give --size {max(window.w, screen.w)}x{max(window.h, screen.h)}")


class _Play:
    """Passes the player's input to the game and its frames to the player, and adds to `game` what was done."""

    def __init__(
        self, session: Session, viewer: Viewer, game: RecordedGame, path: Path, check_key: str, stop: threading.Event
    ) -> None:
        self._session, self._world, self._desktop = session, session.world, session.context.desktop
        self._viewer, self._game, self._check_key, self._stop = viewer, game, check_key, stop
        names = (Path("baselines", f"{script_name(path)}-{number}.png") for number in itertools.count(1))
        self._free_names = (name for name in names if not os.path.lexists(path.parent / name))
        self._cursor, self._grabbed = Cursor(self._desktop.connection), False
        self._count, self._real_due = 0, time.monotonic()

    def run(self) -> None:
        """Plays one timeline for each window that the game shows."""
        began = time.monotonic(), self._world.now
        try:
            while self._play_window():
                self._game.steps.append(_NEXT_WINDOW)
                self._session.execute([dict([_NEXT_WINDOW])])
        finally:
            self._game.real_seconds, self._game.game_seconds = time.monotonic() - began[0], self._world.now - began[1]
        if self._world.ended:
            self._game.steps.append(("wait_for_exit", {}))
        if self._count >= _MOST_INPUTS:
            self._game.warnings.append(f"the recording ended at {_MOST_INPUTS:,} inputs, as a script holds no more")

    def _is_over(self) -> bool:
        return self._stop.is_set() or self._viewer.closed or self._world.ended or self._count >= _MOST_INPUTS

    def _play_window(self) -> bool:
        """Records one timeline, and returns whether the game goes on in another window."""
        world, checks = self._world, list[Entry]()
        with self._session.context.controls.playback(never_skip=True) as playback:
            playback.move_zero(world.clock.now())
            track, zero_ms = _Track(playback), milliseconds(world.now)
            try:
                last = self._pass_input(track, checks)
                track.release_all()
                while track.now_ms <= track.last_ms:
                    self._tick(track)
                while last and not self._is_over() and not self._desktop.visible():
                    self._tick(track)
                    list(self._viewer.inputs())  # no window is there to take them
                if self._is_over() and (last := last or self._look(track)):
                    checks.append(self._check(*last))
            finally:
                end_ms = round(milliseconds(world.now) - zero_ms, 3)
                sent = [input_ for input_ in track.inputs if milliseconds(input_.at) <= end_ms]
                actions = sorted([*actions_of(sent, end_ms / 1000), *checks], key=lambda action: action["at_ms"])
                self._game.steps += timeline_of(actions, 0, end_ms)
        return not self._is_over()

    def _pass_input(self, track: _Track, checks: list[Entry]) -> tuple[int, Image] | None:
        """Lets the player play. If the window closes, returns the time of its last frame, and that frame."""
        shown: tuple[int, Image] | None = None
        with contextlib.closing(ScreenDamage(self._desktop.address)) as drawn:
            while not self._is_over():
                waited = track.now_ms - shown[0] if shown else math.inf
                if waited >= _SHOW_ANYWAY_MS or (waited >= _SHOW_GAP_MS and drawn.is_set()):
                    drawn.clear()
                    if (looked := self._look(track)) is None:
                        return shown
                    shown = looked
                for input_ in self._viewer.inputs():
                    if (input_.device, input_.control) != ("key", self._check_key):
                        self._count += track.add(input_)
                    elif input_.value and (looked := self._look(track)):
                        checks.append(self._check(*looked))
                self._count += track.send_motion(after_ms=_FRAME_MS)
                self._tick(track)
        return shown if self._world.ended else None

    def _look(self, track: _Track) -> tuple[int, Image] | None:
        """Shows the player the window, and returns the time and the frame; None if the window has closed."""
        try:
            frame = self._desktop.capture(popups=True)
        except WindowGone:
            return None
        self._viewer.show(frame)
        if not track.buttons_busy():
            self._grabbed = self._cursor.is_grabbed()
        self._viewer.set_pointer(self._cursor.is_hidden(), self._grabbed)
        return track.now_ms, frame.pixels

    def _check(self, at_ms: int, pixels: Image) -> Entry:
        self._game.baselines[name := next(self._free_names)] = pixels
        return {"step": "assert_screen", "arguments": {"path": str(name)}, "at_ms": at_ms, "end_ms": at_ms}

    def _tick(self, track: _Track) -> None:
        """Lets the next milliseconds of game time pass, no sooner than in real time."""
        self._world.advance(track.playback.zero + (track.now_ms + _TICK_MS) / 1000 - self._world.clock.now())
        self._real_due = max(self._real_due + _TICK_MS / 1000, time.monotonic() - _MOST_DEBT)
        time.sleep(max(0.0, self._real_due - time.monotonic()))


class _Track:
    """Gives each input a whole millisecond of its own, so that a script's times alone tell their order."""

    def __init__(self, playback: Playback) -> None:
        self.playback = playback
        self.inputs: list[Input] = []
        self.last_ms = 0
        self._down: dict[tuple[str, str], int] = {}
        """When each key and button that is down was pressed."""
        self._motion: Input | None = None
        self._point: tuple[int, int] | None = None
        self._moved_ms = self._clicked_ms = -_FRAME_MS

    @property
    def now_ms(self) -> int:
        return round((self.playback.clock.now() - self.playback.zero) * 1000)

    def buttons_busy(self) -> bool:
        return self._clicked_ms > self.now_ms or any(device == "button" for device, _ in self._down)

    def add(self, input_: Input) -> int:
        """Sends an input, or keeps it if it is a move. Returns how many steps that adds to the script."""
        _, device, control, value = input_
        if device == "pointer":
            steps = self.send_motion() if self._motion and self._motion.control != control else 0
            if self._motion and control == "by":
                value = self._motion.value[0] + value[0], self._motion.value[1] + value[1]
            self._motion = input_._replace(value=value)
            return steps
        if value == ((device, control) in self._down):  # as the release of the key that started the recording
            return 0
        steps = self.send_motion()
        if value:
            self._down[device, control] = self._send(input_)
        elif control.startswith("wheel_"):
            self._send(input_, self._down.pop((device, control)))
        else:
            self._send(input_, max(self._next_ms(), self._down.pop((device, control)) + _FRAME_MS))
        if device == "button":
            self._clicked_ms = self.last_ms
        return steps + bool(value)

    def send_motion(self, after_ms: int = 0) -> int:
        """Sends the move that is kept, if the last was so long ago. Returns how many moves it sent."""
        if self._motion is None or (after_ms and self.now_ms < self._moved_ms + after_ms - _TICK_MS):
            return 0
        motion, self._motion = self._motion, None
        if motion.value == (self._point if motion.control == "to" else (0, 0)):
            return 0
        self._point, self._moved_ms = motion.value if motion.control == "to" else None, self._send(motion)
        return 1

    def release_all(self) -> None:
        self._motion = None
        for device, control in reversed(list(self._down)):
            self.add(Input(0, device, control, False))

    def _next_ms(self) -> int:
        return max(self.now_ms, self.last_ms) + 1

    def _send(self, input_: Input, at_ms: int | None = None) -> int:
        self.last_ms = at_ms or self._next_ms()
        timed = input_._replace(at=self.last_ms / 1000)
        self.playback.add([event_of(timed)])
        self.inputs.append(timed)
        return self.last_ms

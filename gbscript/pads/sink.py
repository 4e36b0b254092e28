"""Moves the pads' controls, by way of a folder that the programs' preloaded library reads.

| In the folder | Is |
|---|---|
| `input/` | What programs see as /dev/input: an empty `eventN` and `jsN` for each pad |
| `state` | For each pad a row of integers: the values of its channels, and then the level of each of its controls |
| `readers/` | A named pipe for each time that a program has opened a pad, called `eventN.*` or `jsN.*` |
"""

from __future__ import annotations

import contextlib
import errno
import itertools
import mmap
import os
import stat
import struct
from pathlib import Path

from gbscript.pads.layout import ANALOG, AXES, BUTTONS, CHANNELS, FACE_BUTTONS

LIBRARY_SOURCE = Path(__file__).with_name("preload")
_ROW, _INTEGER = 64, struct.calcsize("i")
_FULL, _FULL_TRIGGER = 32767, 255
_CONTROLS = [*BUTTONS.values(), *((axis, 1) for axes in ANALOG.values() for axis in axes)]
"""Each control's channel and direction. A channel's value is the sum of its controls' levels."""
_BUTTON_PLACES = {name: place for place, name in enumerate(BUTTONS, len(CHANNELS))}
_AXIS_PLACES = {axis: place for place, (axis, _) in enumerate(_CONTROLS, len(CHANNELS))}
_PUSHERS = {
    channel: [(place, sign) for place, (pushed, sign) in enumerate(_CONTROLS, len(CHANNELS)) if pushed == channel]
    for channel in CHANNELS
}
# From linux/input.h and linux/joystick.h.
_INPUT_EVENT, _JS_EVENT = struct.Struct("llHHi"), struct.Struct("IhBB")
_EV_SYN, _EV_KEY, _EV_ABS, _JS_BUTTON, _JS_AXIS = 0, 1, 3, 1, 2
_CODES = (0x130, 0x131, 0x133, 0x134, *range(0x136, 0x138), *range(0x13A, 0x13F), *range(6), 0x10, 0x11)


def control_numbers(index: int, control: str) -> list[int]:
    """Returns the numbers by which `Pads.put` knows a button or a trigger, or the two axes of a stick."""
    places = [_AXIS_PLACES[axis] for axis in ANALOG[control]] if control in ANALOG else [_BUTTON_PLACES[control]]
    return [index * _ROW + place for place in places]


class Pads:
    """Keeps all that it knows in the folder, so that any process can let go of what another has left held."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._readers = folder, str(folder / "readers")
        with open(folder / "state", "r+b") as file:
            self._state = memoryview(mmap.mmap(file.fileno(), 0)).cast("i")
        self._changes: list[tuple[int, int, int]] = []

    @classmethod
    def create(cls, folder: Path, count: int) -> Pads:
        for part in ("input", "readers"):
            (folder / part).mkdir(parents=True)
        for index in range(count):
            for interface in ("event", "js"):
                (folder / "input" / f"{interface}{index}").touch()
        (folder / "state").write_bytes(bytes(count * _ROW * _INTEGER))
        return cls(folder)

    def __len__(self) -> int:
        return len(self._state) // _ROW

    def aim(self, environment: dict[str, str]) -> None:
        """Makes these the pads of programs that have this environment and preload the library."""
        for name in [name for name in environment if name.startswith(("SDL_JOYSTICK_", "SDL_GAMECONTROLLER"))]:
            del environment[name]  # they tell of the user's own pads
        environment.update(GBSCRIPT_PADS=str(self.folder), SDL_JOYSTICK_HIDAPI="0")

    def put(self, control: int, level: float) -> None:
        """Puts a control at a level from -1 to 1. Programs hear of it at the next `flush`."""
        index, place = divmod(control, _ROW)
        self._state[control] = round(level * _FULL)
        name = _CONTROLS[place - len(CHANNELS)][0]
        total = sum(sign * self._state[index * _ROW + pusher] for pusher, sign in _PUSHERS[name])
        value = round(max(-1, min(1, total / _FULL)) * _full_value(name))
        if value != self._state[index * _ROW + (channel := CHANNELS.index(name))]:
            self._state[index * _ROW + channel] = value
            self._changes.append((index, channel, value))

    def flush(self, now: float) -> None:
        """Writes the changes to every reader, as one report for each pad."""
        if not self._changes:
            return
        changes, self._changes = self._changes, []
        reports: dict[str, bytes] = {}
        stamp = divmod(round(now * 1e6), 1_000_000)
        for index, channel, value in changes:
            kind = _EV_KEY if channel < len(FACE_BUTTONS) else _EV_ABS
            for node, event in (
                (f"event{index}", _INPUT_EVENT.pack(*stamp, kind, _CODES[channel], value)),
                (f"js{index}", _joystick_event(now, channel, value)),
            ):
                reports[node] = reports.get(node, b"") + event
        with contextlib.suppress(FileNotFoundError):  # the run is over
            for reader in sorted(os.listdir(self._readers)):
                if report := reports.get(reader.partition(".")[0]):
                    end = _INPUT_EVENT.pack(*stamp, _EV_SYN, 0, 0) if reader.startswith("event") else b""
                    _write(f"{self._readers}/{reader}", report + end)

    def release_all(self, now: float) -> None:
        for index, place in itertools.product(range(len(self)), range(len(_CONTROLS))):
            self.put(index * _ROW + len(CHANNELS) + place, 0)
        self.flush(now)


def _full_value(channel: str) -> int:
    return _FULL_TRIGGER if channel.endswith("trigger") else _FULL if channel in AXES[:-2] else 1


def _joystick_event(now: float, channel: int, value: int) -> bytes:
    """Returns a change as the joystick interface reports it, in which every axis has the same range."""
    milliseconds, name = round(now * 1000) % 2**32, CHANNELS[channel]
    if name in FACE_BUTTONS:
        return _JS_EVENT.pack(milliseconds, value, _JS_BUTTON, channel)
    scaled = (
        value * _FULL * 2 // _FULL_TRIGGER - _FULL if name.endswith("trigger") else value * _FULL // _full_value(name)
    )
    return _JS_EVENT.pack(milliseconds, scaled, _JS_AXIS, AXES.index(name))


def _write(pipe: str, report: bytes) -> None:
    """Never waits: a reader that has closed its pad is removed, and one whose pipe is full misses the report."""
    try:
        file = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except OSError as error:
        if error.errno == errno.ENXIO:
            Path(pipe).unlink(missing_ok=True)
        return
    with contextlib.suppress(OSError):
        if stat.S_ISFIFO(os.fstat(file).st_mode):
            os.write(file, report)
    os.close(file)

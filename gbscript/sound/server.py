"""A private PulseAudio server whose only sink leads to no device, and the recording of all that it plays."""

from __future__ import annotations

import math
import os
import shutil
from collections.abc import Callable
from typing import TYPE_CHECKING

from gbscript.clock import Clock
from gbscript.errors import MachineError
from gbscript.machine import require_programs
from gbscript.processes.environment import NO_SESSION_BUS
from gbscript.processes.logs import tail
from gbscript.processes.process import Process, Start
from gbscript.processes.programs import Programs

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

PACKAGES = {"pulseaudio": "pulseaudio", "parec": "pulseaudio-utils"}
RATE, CHANNELS = 48_000, 2
_FRAME_BYTES = 2 * CHANNELS
_START_SECONDS = 20
_WARM_UP_SECONDS = 0.1
"""The sink begins with one long block. After so much sound its blocks are short, and tell the recording's time."""
# A program in the sandbox can talk to the server, so the server must load no module for it.
_SERVER = [
    *("pulseaudio", "-n", "--daemonize=no", "--use-pid-file=no", "--exit-idle-time=-1", "--log-target=stderr"),
    *("--realtime=no", "--high-priority=no", "--disable-shm", "--disallow-exit", "--disallow-module-loading"),
    f"--load=module-null-sink sink_name=gbscript norewinds=1 format=s16le rate={RATE} channels={CHANNELS}",
]
_RECORDER = ["parec", "--device=gbscript.monitor", "--raw", "--format=s16le", "--latency-msec=4"]
_RECORDER += [f"--rate={RATE}", f"--channels={CHANNELS}"]
_ALSA_SETTINGS = "pcm.!default { type pulse }\nctl.!default { type pulse }\n"
"""With no other settings, ALSA knows no sound card."""


class SoundServer:
    """Runs on the programs' clock, and is the only way out for the sound of programs that are launched after it."""

    def __init__(self, programs: Programs, clock: Clock) -> None:
        require_programs(PACKAGES)
        self._programs, self._clock, self._folder = programs, clock, programs.folder / "sound"
        self._recording = self._folder / "recording"
        self._processes: list[Process] = []
        self._origin = math.inf
        """The clock's instant of the recording's first frame."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self._aim(programs.environment)
        socket = self._folder / "socket"
        try:
            listen = f"--load=module-native-protocol-unix auth-anonymous=1 socket='{socket}'"
            self._start([*_SERVER, listen], socket.exists)
            self._recording.touch()
            self._start([*_RECORDER, str(self._recording)], lambda: self._length() > _WARM_UP_SECONDS * RATE)
        except BaseException:
            self.close()
            raise

    def _aim(self, environment: dict[str, str]) -> None:
        (alsa := self._folder / "alsa.conf").write_text(_ALSA_SETTINGS)
        (client := self._folder / "client.conf").write_text("autospawn = no\n")
        for name in [name for name in environment if name.startswith(("PULSE_", "AUDIODEV"))]:
            del environment[name]
        environment.update(
            PULSE_SERVER=f"unix:{self._folder / 'socket'}",
            PULSE_CLIENTCONFIG=str(client),
            PULSE_COOKIE=str(self._folder / "cookie"),
            ALSA_CONFIG_PATH=str(alsa),
            PIPEWIRE_REMOTE=str(self._folder / "no-pipewire"),
            SDL_AUDIODRIVER="pulseaudio",
            SDL_AUDIO_DRIVER="pulseaudio",
            ALSOFT_DRIVERS="pulse",
        )

    def _start(self, command: list[str], ready: Callable[[], bool]) -> None:
        homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "PULSE_RUNTIME_PATH", "PULSE_STATE_PATH"), str(self._folder))
        environment = self._programs.environment | homes | NO_SESSION_BUS | {"PULSE_CONFIG": os.devnull}
        log = self._folder / f"{command[0]}.log"
        self._processes.append(process := self._programs.start_server(Start(command, log, environment)))
        deadline = self._clock.now() + _START_SECONDS
        while not ready():
            if process.poll() is not None or self._clock.now() > deadline:
                raise MachineError(f"{command[0]} did not start: {tail(log)}")
            self._clock.sleep(0.001)

    def _length(self) -> int:
        frames = self._recording.stat().st_size // _FRAME_BYTES
        if frames > _WARM_UP_SECONDS * RATE / 2:  # sound may arrive late, but never early
            self._origin = min(self._origin, self._clock.now() - frames / RATE)
        return frames

    @property
    def length(self) -> int:
        """How many frames there are to read."""
        self._clock.settle()
        if stopped := next((process for process in self._processes if process.poll() is not None), None):
            raise MachineError(f"the sound server has stopped, with status {stopped.returncode}")
        return self._length()

    def frame_at(self, instant: float) -> int:
        return round((instant - self._origin) * RATE)

    def instant_of(self, frame: int) -> float:
        return self._origin + frame / RATE

    def read(self, first: int, end: int) -> NDArray[np.int16]:
        """Returns stereo frames. Those that have not been recorded are silent."""
        import numpy as np

        frames = np.zeros((max(0, end - first), CHANNELS), np.int16)
        with self._recording.open("rb") as file:
            file.seek(max(0, first) * _FRAME_BYTES)
            file.readinto(frames[max(0, -first) :].reshape(-1).data)
        return frames

    def drop_past(self) -> None:
        """Frees the disk of all that has been recorded. The recorder writes on at its place, after a hole."""
        os.truncate(self._recording, 0)

    def close(self) -> None:
        while self._processes:
            self._processes.pop().kill()

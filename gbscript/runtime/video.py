"""Records the display with ffmpeg while the steps run."""

from __future__ import annotations

import contextlib
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from gbscript.errors import MachineError
from gbscript.processes.logs import tail
from gbscript.processes.process import Process
from gbscript.results.folder import VIDEO
from gbscript.results.record import Entry
from gbscript.step_api.context import Context
from gbscript.timeline.events import milliseconds

Source = Callable[[Context, Path], contextlib.AbstractContextManager[tuple[Process, float]]]
"""Starts ffmpeg with a log, and gives its process and the instant of its first frame."""
_FRAME_RATE = 30
_START_SECONDS, _STOP_SECONDS = 30, 10
_LAST_FRAMES = 0.1
"""Seconds of recording after the last step, so that its effect is in the video."""
_FIRST_FRAME = re.compile(rb"start: (\d+\.\d+),.*Output #0", re.DOTALL)
"""x11grab stamps frames by the wall clock, and ffmpeg logs the first stamp."""


def _command(source: list[str], path: Path) -> list[str]:
    read = f"-nostdin -nostats -framerate {_FRAME_RATE}"
    # Browsers play only 4:2:0, which needs even sides.
    encode = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p -c:v libx264 -preset ultrafast -tune zerolatency"
    # In fragments of a second, each written at once, so that a killed run's video plays.
    write = "-threads 1 -g 30 -movflags +frag_keyframe+empty_moov+default_base_moof -flush_packets 1 -y"
    return ["ffmpeg", *read.split(), *source, *encode.split(), *write.split(), f"file:{path}"]


@contextlib.contextmanager
def recording_video(ctx: Context, record: Entry, source: Source) -> Iterator[None]:
    """Records the display for as long as the block lasts, and notes the video in the run's record."""
    with ctx.output(Path(VIDEO)) as placeholder:  # ffmpeg then writes it in place
        placeholder.touch()
    log = ctx.programs.folder / "ffmpeg.log"
    with source(ctx, log) as (ffmpeg, began):
        record["video"] = {"path": VIDEO, "start_ms": milliseconds(began - record["started_monotonic"])}
        try:
            yield
        finally:
            if ffmpeg.poll() is not None:
                ctx.warn(f"the video ends early, as ffmpeg stopped: {tail(log)}")


@contextlib.contextmanager
def on_real_time(ctx: Context, log: Path) -> Iterator[tuple[Process, float]]:
    """Has ffmpeg grab the screen."""
    grab = ["-probesize", "32", "-f", "x11grab", "-i", ctx.desktop.address.name]
    ffmpeg = ctx.programs.spawn(_command(grab, ctx.out / VIDEO), log)
    deadline = time.monotonic() + _START_SECONDS
    while not (first := _FIRST_FRAME.search(log.read_bytes())):
        if ffmpeg.poll() is not None or time.monotonic() > deadline:
            raise MachineError(f"ffmpeg cannot record the display: {tail(log)}", "it needs x11grab and libx264")
        ctx.sleep(0.01)
    try:
        yield ffmpeg, float(first[1]) - time.time() + time.monotonic()
    finally:
        time.sleep(_LAST_FRAMES)
        ffmpeg.send_signal(signal.SIGINT)
        ffmpeg.wait(_STOP_SECONDS)


@contextlib.contextmanager
def on_game_time(ctx: Context, log: Path) -> Iterator[tuple[Process, float]]:
    """Hands ffmpeg a capture at each frame's game time, so that the video plays at the game's speed."""
    screen = ctx.desktop.screen
    raw = f"-f rawvideo -pixel_format rgb24 -video_size {screen.w}x{screen.h} -i pipe:0"
    ffmpeg = ctx.programs.spawn(_command(raw.split(), ctx.out / VIDEO), log, stdin=subprocess.PIPE)
    pipe = ffmpeg.stdin
    assert pipe

    def add_frame() -> None:
        with contextlib.suppress(BrokenPipeError):
            pipe.write(ctx.desktop.capture(screen=True).pixels.tobytes())

    try:
        with ctx.clock.every(1 / _FRAME_RATE, add_frame):
            yield ffmpeg, ctx.clock.now()
        add_frame()
    finally:
        with contextlib.suppress(BrokenPipeError):
            pipe.close()
        ffmpeg.wait(_STOP_SECONDS)

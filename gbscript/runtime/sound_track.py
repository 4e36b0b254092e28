"""Keeps a run's sound as evidence: in a file, as a waveform in the record, and in the video."""

from __future__ import annotations

import math
import shutil
import subprocess
import zlib
from pathlib import Path

from gbscript.results.folder import SOUND, VIDEO
from gbscript.results.record import Entry
from gbscript.sound.server import CHANNELS, RATE, SoundServer
from gbscript.step_api.context import Context
from gbscript.timeline.events import milliseconds

_COLUMNS = 1000
"""Of the waveform."""


def keep_sound(ctx: Context, server: SoundServer, record: Entry) -> None:
    import soundfile

    first = server.frame_at(ctx.origin)
    end = max(server.length, first + _COLUMNS)
    width, peaks, checksum = math.ceil((end - first) / _COLUMNS), [], 0
    with ctx.output(Path(SOUND)) as path, soundfile.SoundFile(path, "w", RATE, CHANNELS, format="FLAC") as file:
        for start in range(first, end, width):
            file.write(frames := server.read(start, min(start + width, end)))
            peaks.append(round(max(int(frames.max()), -int(frames.min())) / 2**15, 3))
            checksum = zlib.crc32(frames.data, checksum)
    start_ms = milliseconds(ctx.origin - record["started_monotonic"])
    waveform = {"column_ms": milliseconds(width / RATE), "peaks": peaks}
    record["sound"] = {"path": SOUND, "start_ms": start_ms, "checksum": f"{checksum:08x}", **waveform}
    if "video" in record:
        _add_to_video(ctx, round((start_ms - record["video"]["start_ms"]) * RATE / 1000))


def _add_to_video(ctx: Context, delay: int) -> None:
    """Adds the sound, which began `delay` frames after the video."""
    inputs = ["-i", f"file:{ctx.out / VIDEO}", "-i", f"file:{ctx.out / SOUND}"]
    encode = f"-c:v copy -af adelay={max(0, delay)}S:all=1 -c:a aac -movflags +faststart -f mp4 -y".split()
    both = ctx.programs.folder / VIDEO
    done = subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *inputs, *encode, both], capture_output=True, text=True)
    if done.returncode:
        ctx.warn(f"the video has no sound: {done.stderr.strip()}")
        return
    with ctx.output(Path(VIDEO)) as path:
        shutil.move(both, path)

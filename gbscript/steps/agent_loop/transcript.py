"""What an episode leaves: a PNG for each frame, a JSONL line for each turn, and an animated replay."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

import PIL.Image
from PIL import GifImagePlugin, ImageChops

from gbscript.steps.agent_loop.turns import EpisodeState
from gbscript.vision.png import encode_png

Output = Callable[[Path], AbstractContextManager[Path]]
"""Gives a path to write to, which becomes the wanted file once it is whole."""

TRANSCRIPT, REPLAY = "transcript.jsonl", "replay.gif"
_BACKLOG = 3
"""Frames that may wait to be written, so that a fast agent cannot fill the memory."""
_REPLAY_SIZE = 640, 640
_FRAME_MS, _LAST_FRAME_MS = 140, 1500


def _claim_folder(parent: Path, name: str) -> Path:
    """Returns a folder that no other rollout has, even one of the same seed that starts at the same moment."""
    folder, copy = parent / name, 1
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            (folder / TRANSCRIPT).touch(exist_ok=False)
        except FileExistsError:
            copy += 1
            folder = parent / f"{name}.{copy}"
        else:
            return folder


class Transcript:
    """Writes an episode in the background. Each line follows its frame to the disk, so a kill leaves a usable file."""

    def __init__(self, parent: Path, name: str, output: Output) -> None:
        self.folder = _claim_folder(parent, name)
        self._output = output
        with output(self.folder / TRANSCRIPT) as empty:
            empty.touch()
        self._frames: list[Path] = []
        self._writer = ThreadPoolExecutor(1, "transcript")
        self._pending: deque[Future[None]] = deque()

    def add(self, state: EpisodeState, said: dict[str, object]) -> None:
        """Records a frame. `said` is what led to the frame: the prompt, or a reply and its action."""
        while self._pending and (self._pending[0].done() or len(self._pending) >= _BACKLOG):
            self._pending.popleft().result()
        self._pending.append(self._writer.submit(self._write, state, said))

    def _write(self, state: EpisodeState, said: dict[str, object]) -> None:
        path = self.folder / f"{state.turns:04}.png"
        with self._output(path) as partial:
            partial.write_bytes(encode_png(state.frame))
        self._frames.append(path)
        line = {"turn": state.turns, **said, "frame": path.name, "reward": state.reward}
        line |= {"metrics": state.metrics, "done": state.done} | ({"quit": True} if state.quit else {})
        with (self.folder / TRANSCRIPT).open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    def close(self) -> None:
        self._writer.shutdown()
        for write in self._pending:
            write.result()
        if self._frames:
            with self._output(self.folder / REPLAY) as partial:
                write_replay(self._frames, partial)


def write_replay(frames: list[Path], path: Path) -> None:
    """Writes a GIF frame by frame, each cut to what has changed. Pillow's `save` would hold them all in memory."""
    before = None
    with path.open("wb") as file:
        for frame in frames:
            with PIL.Image.open(frame) as opened:
                picture = opened.resize(before.size, reducing_gap=2) if before else opened.copy()
            picture.thumbnail(_REPLAY_SIZE)
            box = (
                (ImageChops.difference(picture, before).getbbox() or (0, 0, 1, 1)) if before else (0, 0, *picture.size)
            )
            part = picture.crop(box).quantize(method=PIL.Image.Quantize.FASTOCTREE)
            if not before:
                file.writelines(GifImagePlugin.getheader(part, info={"loop": 0, "optimize": False})[0])
            duration = _LAST_FRAME_MS if frame == frames[-1] else _FRAME_MS
            file.writelines(GifImagePlugin.getdata(part, box[:2], duration=duration, include_color_table=True))
            before = picture
        file.write(b";")

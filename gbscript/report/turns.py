"""An episode's transcript, arranged turn by turn for a page."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gbscript.results.record import Entry

TRANSCRIPT = "transcript.jsonl"
_TURNS_AT_EACH_END = 1000
"""Of a longer episode, a page lists only the first and the last turns, so that it opens quickly."""


class TurnPicture(NamedTuple):
    path: str
    """Relative to the page."""
    size: tuple[int, int]
    embedded: str | None
    """A data URL, for a picture outside the page's folder, which a copy of the folder would lack."""


class Turn(NamedTuple):
    line: Entry
    """The turn's line in the transcript."""
    shown: TurnPicture | None
    """The picture that the player was shown before it replied."""
    gain: float
    """How much the turn changed the reward."""


class EpisodeView(NamedTuple):
    first: Entry
    last: Entry
    turns: list[Turn]
    last_picture: TurnPicture | None
    usage: dict[str, int]
    malformed: int
    unreadable_lines: int


def read_episode(transcript: Path, page_folder: Path) -> EpisodeView | None:
    """Returns what a transcript holds, or None if the transcript is missing or has no whole line."""
    try:
        texts = transcript.read_bytes().splitlines()
    except OSError:
        return None
    lines: list[Entry] = []
    for text in texts:
        with contextlib.suppress(ValueError):  # a kill can cut the last line short
            lines.append(json.loads(text))
    if not lines:
        return None

    def picture(name: str) -> TurnPicture | None:
        return _picture(transcript.parent / name, page_folder)

    pairs = list(itertools.pairwise(lines))
    del pairs[_TURNS_AT_EACH_END:-_TURNS_AT_EACH_END]
    usage: Counter[str] = Counter()
    for line in lines:
        usage.update({name: count for name, count in (line.get("usage") or {}).items() if isinstance(count, int)})
    return EpisodeView(
        lines[0],
        lines[-1],
        [Turn(line, picture(before["frame"]), line["reward"] - before["reward"]) for before, line in pairs],
        picture(lines[-1]["frame"]),
        dict(usage),
        sum(line["action"] is None for line in lines[1:]),
        len(texts) - len(lines),
    )


def _picture(path: Path, page_folder: Path) -> TurnPicture | None:
    from PIL import Image

    from gbscript.report.frames import data_url

    relative = os.path.relpath(path, page_folder)
    try:
        with Image.open(path) as image:
            return TurnPicture(relative, image.size, data_url(path, 0) if relative[:3] == "../" else None)
    except OSError:
        return None

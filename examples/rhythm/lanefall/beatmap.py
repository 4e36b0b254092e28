"""Beatmap files: rows of `time_ms,lane`, with a third column for the length of a hold."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

LANE_COUNTS = range(4, 8)
_SETTING = re.compile(r"([A-Z]+)=(.*?)(?=\s+[A-Z]+=|$)")


class BeatmapError(Exception):
    """The beatmap cannot be played; the message says where and why."""


@dataclass(frozen=True, order=True)
class Note:
    time_ms: int
    lane: int
    hold_ms: int = 0

    @property
    def end_ms(self) -> int:
        return self.time_ms + self.hold_ms


@dataclass(frozen=True)
class Beatmap:
    title: str
    bpm: str
    lanes: int
    notes: tuple[Note, ...]
    """Sorted by time."""

    @property
    def end_ms(self) -> int:
        return max(note.end_ms for note in self.notes)


def read_beatmap(path: Path) -> Beatmap:
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise BeatmapError(f"{path}: {error.strerror}") from error

    settings = {"TITLE": path.stem, "BPM": "", "LANES": "4"}
    notes: list[Note] = []
    for number, line in enumerate(lines, 1):
        row = line.strip().rstrip(",;\t ")
        if not row or row.startswith(("#", ";")):
            continue
        cells = [cell.strip(' "') for cell in re.split("[,;\t]", row)]
        try:
            if notes or cells[0][:1].isdigit() or cells[-1].isdigit():
                notes.append(_note(cells, int(settings["LANES"])))
            else:
                settings.update(_settings(row))
        except ValueError as error:
            raise BeatmapError(f"{path}:{number}: {error}") from error
    if not notes:
        raise BeatmapError(f"{path}: there are no notes")
    return Beatmap(settings["TITLE"], settings["BPM"], int(settings["LANES"]), tuple(sorted(notes)))


def _settings(row: str) -> dict[str, str]:
    """What a line above the notes sets: nothing, if it is a title or names the columns."""
    settings = dict(_SETTING.findall(row))
    if settings.get("LANES", "4") not in map(str, LANE_COUNTS):
        raise ValueError(f"LANES must be {LANE_COUNTS[0]} to {LANE_COUNTS[-1]}, not {settings['LANES']!r}")
    return settings


def _note(cells: list[str], lanes: int) -> Note:
    if len(cells) not in (2, 3) or not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in cells):
        raise ValueError(f"expected time_ms,lane in numbers from 0 up, found {','.join(cells)!r}")
    if float(cells[1]) not in range(lanes):
        raise ValueError(f"lane {cells[1]} is not one of 0 to {lanes - 1}")
    return Note(*(round(float(cell)) for cell in cells))

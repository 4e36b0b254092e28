"""Finds a known sound in a recording, at any volume and under other sounds.

Correlation proposes moments. Each is then judged on a spectrogram: other sounds can add to the sound's cells, but
they seldom cancel them or keep in phase with them. So a cell that is too quiet, or too loud and in phase, speaks
against the sound, and any other that is too loud says nothing.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import shown_path
from gbscript.sound.server import RATE

Samples = NDArray[np.float32]
"""One channel at RATE, from -1 to 1."""

AUDIBLE = 0.001
"""The least level that counts as sound: 60 dB below the loudest."""
COMPARED_SECONDS = 2.0
"""Of a longer sound, this much of the start is compared."""
_SHORTEST_FILE_SECONDS, _LONGEST_FILE_SECONDS = 0.003, 600
_EDGE_LEVEL = 0.02
"""A sound begins and ends where it passes this share of its peak."""
_APART = int(0.025 * RATE)
"""Samples within which two finds are one."""
_LONGEST_PART = 3 * RATE
_WINDOW, _HOP, _BINS = 1024, 256, 192
"""Of the spectrogram. Its bins end at 9 kHz, above which resamplers and codecs disagree."""
_HANN = np.hanning(_WINDOW).astype(np.float32)
_FLOOR = 0.008
"""Cells below this share of the sound's loudest cell are left out."""
_LEAST_CORRELATION = 0.15
_TOLERANCE = 0.4
"""A cell confirms the sound if it is within this share of what is expected, and is too quiet below this share."""
_IN_PHASE = 0.97
"""The cosine of the angle within which a cell is in phase."""
_LEAST_CONFIRMED, _LEAST_SCORE = 0.26, 0.76
_LOUD_COLUMN, _DECISIVE, _FEW_CELLS = 0.1, 1.5, 16
"""One column of the spectrogram rules the sound out if it has this share of the loudest column's level, and if the
cells against outnumber those in favour by so many times the root of their number, to which a few are added. That tells
a short beep from the start of a long one."""


class Heard(NamedTuple):
    start: int
    """The sample of the recording at which the file's first sample played."""
    volume: float
    score: float
    """The share of the cells that confirm, of those that confirm or contradict."""


def mono(frames: NDArray[np.int16]) -> Samples:
    return np.asarray((frames[:, 0].astype(np.float32) + frames[:, 1]) / 2**16, np.float32)


def read_sound(path: Path) -> tuple[Samples, float]:
    """Returns the start of a sound file in the form of a recording, and the seconds of the whole file."""
    try:
        with soundfile.SoundFile(path) as file:
            if not _SHORTEST_FILE_SECONDS <= (seconds := file.frames / file.samplerate) <= _LONGEST_FILE_SECONDS:
                raise InvalidInput(f"{shown_path(path)} lasts {seconds:g} s", "a sound lasts from 3 ms to 10 minutes")
            samples, rate = file.read(dtype="float32", always_2d=True).mean(axis=1), file.samplerate
    except soundfile.LibsndfileError as error:
        hint = "WAV, FLAC, Ogg, Opus, MP3 and AIFF can be read"
        raise InvalidInput(f"cannot read {shown_path(path)} as a sound: {error.error_string}", hint) from None
    if not (peak := np.abs(samples).max(initial=0)) > AUDIBLE:
        raise InvalidInput(f"{shown_path(path)} is silent", "to wait for silence, write {sound: true, gone: true}")
    end = int(np.argmax(np.abs(samples) > _EDGE_LEVEL * peak) + COMPARED_SECONDS * rate)
    whole_seconds = end // rate + 2  # so that both rates have a whole number of samples
    resampled = np.fft.irfft(np.fft.rfft(samples[:end], whole_seconds * rate), whole_seconds * RATE) * RATE / rate
    return resampled[: round(min(end, len(samples)) * RATE / rate)].astype(np.float32), seconds


@functools.lru_cache(maxsize=64)
def _load(path: Path, modified: int) -> Sound:
    return Sound(*read_sound(path))


def load_sound(path: Path) -> Sound:
    return _load(path, path.stat().st_mtime_ns)


def _cells(samples: Samples) -> NDArray[np.complex128]:
    return np.fft.rfft(sliding_window_view(samples, _WINDOW)[::_HOP] * _HANN)[:, 1:_BINS]


class Sound:
    """A sound to search for."""

    def __init__(self, samples: Samples, seconds: float) -> None:
        self.seconds = seconds
        loud = np.flatnonzero(np.abs(samples) > _EDGE_LEVEL * np.abs(samples).max())
        self._lead = int(loud[0]) - _WINDOW
        is_whole = len(samples) >= seconds * RATE - 1  # then silence follows
        self._samples = np.pad(samples, (_WINDOW, _WINDOW * is_whole))[loud[0] : loud[-1] + 2 * _WINDOW]
        self.before, self.after = _APART - self._lead, _APART + self._lead + len(self._samples)
        """How many samples a search needs before the first moment that it is to judge, and after the last."""
        cells = _cells(self._samples)
        self._counted = np.abs(cells) > _FLOOR * np.abs(cells).max()
        self._cells = cells[self._counted]
        self._weights = np.sqrt(np.abs(self._cells))
        self._columns, levels = self._counted.nonzero()[0], np.linalg.norm(cells, axis=1)
        self._in_loud_column = (levels > _LOUD_COLUMN * levels.max())[self._columns]

    def find_in(self, recording: Samples) -> list[Heard]:
        """Returns each playing that starts at least `before` samples into the recording, and `after` from its end."""
        if len(recording) <= self.before + self.after or np.abs(recording).max() < AUDIBLE:
            return []
        likeness = self._correlation(recording)
        best_near = cv2.dilate(likeness[None], np.ones((1, 2 * _APART + 1), np.uint8))[0]
        peaks = np.flatnonzero((likeness == best_near) & (likeness > _LEAST_CORRELATION))
        judged = (self._judge(recording, int(peak)) for peak in peaks if _APART <= peak < len(likeness) - _APART - 1)
        return [heard for heard in judged if heard]

    def _correlation(self, recording: Samples) -> Samples:
        """Returns the normalised correlation at each shift, with the pitches that are loud in either made quieter."""
        size, length = cv2.getOptimalDFTSize(len(recording)), len(self._samples)
        ours, theirs = np.fft.rfft(self._samples, size), np.fft.rfft(recording, size)
        power = cv2.blur(np.abs(theirs)[None] ** 2, (1 + size // 500, 1))[0]
        whitening = (power + 1e-3 * power.mean() + 1e-12) ** -0.5
        whitening[size * _BINS // _WINDOW :] = 0
        ours, theirs = ours * whitening, theirs * whitening
        shifts = len(recording) - length + 1
        energy = np.concatenate([[0], np.cumsum(np.fft.irfft(theirs, size) ** 2, dtype=np.float64)])
        energy = (energy[length:][:shifts] - energy[:shifts] + 1e-6 * energy[-1]) * 2 * np.vdot(ours, ours).real / size
        return np.asarray(np.fft.irfft(theirs * ours.conj(), size)[:shifts] / np.sqrt(energy + 1e-30), np.float32)

    def _judge(self, recording: Samples, place: int) -> Heard | None:
        ratios = _cells(recording[place : place + len(self._samples)])[self._counted] / self._cells
        volume = self._commonest(ratios)
        if volume * np.abs(self._samples).max() < AUDIBLE:
            return None
        sizes, confirms = np.abs(ratios), np.abs(ratios - volume) < _TOLERANCE * volume
        # As many loud cells are in phase by chance as are in the opposite phase, which therefore count for -1.
        phases = np.sign(ratios.real) * (np.abs(ratios.real) > _IN_PHASE * sizes)
        against = (sizes < _TOLERANCE * volume) + phases * (sizes > volume / (1 - _TOLERANCE))
        confirmed = self._weights @ confirms
        score = float(confirmed / (confirmed + max(self._weights @ against, 1e-9)))
        margins = np.bincount(self._columns, (against - confirms) * self._in_loud_column)
        worst_column = (margins / np.sqrt(np.bincount(self._columns) + _FEW_CELLS)).max()
        if confirmed < _LEAST_CONFIRMED * self._weights.sum() or score < _LEAST_SCORE or worst_column > _DECISIVE:
            return None
        return Heard(place - self._lead, volume, score)

    def _commonest(self, ratios: NDArray[np.complex128]) -> float:
        """Returns the volume on which the cells agree. The cells that other sounds have spoiled count for less."""
        weights = self._weights**4
        volume = float(np.average(ratios.real, weights=weights))
        for _ in range(3):
            trust = self._weights / (np.abs(ratios - volume) ** 2 + (_TOLERANCE * volume) ** 2 + 1e-12)
            volume = float(np.average(ratios.real, weights=trust))
        return volume


class Search:
    """Follows a growing recording from the sample `first` on. `read` gives its frames between two samples."""

    def __init__(self, sound: Sound, read: Callable[[int, int], NDArray[np.int16]], first: int) -> None:
        self.sound, self._read, self.first = sound, read, first
        self.finds: list[Heard] = []
        self.searched_to = first
        """Every playing that starts before this sample has been found."""

    def catch_up(self, length: int, keep_going: Callable[[], bool] = lambda: True) -> None:
        while length - self.sound.after >= self.searched_to + _APART:
            end = min(length - self.sound.after, self.searched_to + _LONGEST_PART)
            first = self.searched_to - _APART - self.sound.before  # parts overlap, as a peak may move a little
            for heard in self.sound.find_in(mono(self._read(first, end + self.sound.after))):
                if not self.finds or first + heard.start > self.finds[-1].start + _APART:
                    self.finds.append(heard._replace(start=first + heard.start))
            self.searched_to = end
            if not keep_going():
                return

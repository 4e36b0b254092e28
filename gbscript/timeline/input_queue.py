"""The inputs that wait to be sent: which comes next, which are skipped, and what is held down."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from gbscript.pads.sink import Pads
from gbscript.timeline.commands import Add, Cancel, Command, InputOutcome, QueuedInput, Report
from gbscript.timeline.events import LONG_PAST
from gbscript.x11.xtest import GRAB, PAD_CONTROLS, UNGRAB, RawConnection, Stroke

QUIET = 0.002
"""Seconds that count as a gap between inputs, or as a delay."""
REPORT_EVERY = 0.1


@dataclass
class Track:
    """The inputs of one playback, as a heap, and how often the track holds each key and button down."""

    number: int
    never_skip: bool
    guard: frozenset[int] | range
    zero: float = math.inf
    inputs: list[QueuedInput] = field(default_factory=list)
    held: dict[int, int] = field(default_factory=dict)

    @property
    def due(self) -> float:
        return self.zero + self.inputs[0][0] if self.inputs else math.inf


class InputQueue:
    """Never waits and has no clock of its own: the caller calls `send_next` when `now` reaches `due`."""

    def __init__(self, raw: RawConnection, now: Callable[[], float], pads: Pads | None = None) -> None:
        self.report_by = math.inf
        """The instant by which `take_report` should be called; 0 if a track is over and someone waits for it."""
        self.last_sent = 0.0
        self.at_exit = b""
        self._raw, self._pads, self._now = raw, pads, now
        self._tracks: dict[int, Track] = {}
        self._held: dict[int, int] = {}
        self._releases: dict[int, bytes] = {}
        self._outcomes: list[InputOutcome] = []
        self._ended: list[tuple[int, bool]] = []

    @property
    def due(self) -> float:
        return min((track.due for track in self._tracks.values()), default=math.inf)

    def holds(self, track: int) -> bool:
        """Tells whether a track has a key or a button down."""
        return track in self._tracks and any(self._tracks[track].held.values())

    def apply(self, command: Command) -> None:
        if isinstance(command, Add):
            self.at_exit += command.at_exit
            track = self._tracks.setdefault(command.track, Track(command.track, command.never_skip, command.guard))
            for queued in command.inputs:
                heapq.heappush(track.inputs, queued)
        elif isinstance(command, Cancel):
            self._end(command.track, lost_focus=False)
        elif command.track in self._tracks:
            self._tracks[command.track].zero = command.zero

    def _end(self, number: int, lost_focus: bool) -> None:
        if track := self._tracks.pop(number, None):
            holds = [control for control, count in track.held.items() for _ in range(count)]
            self._send(b"".join(self._requests(track, Stroke(b"", -1, control)) for control in holds[::-1]))
        self._ended.append((number, lost_focus))
        self.report_by = 0

    def send_next(self) -> None:
        """Sends, in one write, all of a track's inputs for the next moment. Spins if called a little early."""
        track = min(self._tracks.values(), key=lambda track: track.due)
        due = track.due
        moment, inputs = track.inputs[0][0], []
        while track.inputs and track.inputs[0][0] == moment:
            inputs.append(heapq.heappop(track.inputs))
        presses = [any(stroke.change >= 0 and stroke.level != 0 for stroke in strokes) for _, _, strokes in inputs]
        guarded = bool(track.guard) and any(presses)
        # With the server grabbed, the focus cannot move between the question and the keys.
        if guarded and self._raw.sync(GRAB) not in track.guard:
            self._raw.send(UNGRAB)
            self._end(track.number, lost_focus=True)
            return
        late = self._now() - due > LONG_PAST and not track.never_skip
        data, sending = b"", []
        for (_, _, strokes), press in zip(inputs, presses, strict=True):
            sending.append(not late if press else not strokes[0].change or bool(track.held.get(strokes[0].control)))
            if sending[-1]:
                data += b"".join([self._requests(track, stroke) for stroke in strokes])
        while self._now() < due:
            pass
        self._send(data + UNGRAB if guarded else data)
        sent = self.last_sent = self._now()
        for (_, number, _), was_sent in zip(inputs, sending, strict=True):
            self._outcomes.append((track.number, number, sent if was_sent else None, track.zero))
        if track.never_skip and sent - due > QUIET:
            track.zero += sent - due
        self.report_by = min(self.report_by, sent + REPORT_EVERY if track.inputs else 0)

    def _send(self, requests: bytes) -> None:
        """Sends what is ready for each device."""
        if requests:
            self._raw.send(requests)
        if self._pads:
            self._pads.flush(self._now())

    def _requests(self, track: Track, stroke: Stroke) -> bytes:
        """Returns the requests for a stroke, given what is down already. A key held twice goes up with the last."""
        request, change, control, release, shared, level = stroke
        before = self._held.get(control, 0)
        if change:
            self._held[control] = before + change
            track.held[control] = track.held.get(control, 0) + change
        if control >= PAD_CONTROLS and self._pads:
            self._pads.put(control - PAD_CONTROLS, self._held[control] > 0 if change else level or 0)
            return b""
        if not change:
            return request
        if change < 0:
            if before != 1:
                return b""
            # The press's own release may also restore Num Lock, which `release_all` must not do a second time.
            release, self._releases[control] = self._releases[control], request or self._releases[control]
            return release
        self._releases[control] = release
        return request if not before else b"" if shared else release + request

    def take_report(self) -> Report:
        if not self.report_by:  # someone waits for this report, and may take a picture next
            self._raw.sync()
        report = Report(self._outcomes, self._ended)
        self._outcomes, self._ended, self.report_by = [], [], math.inf
        return report

    def release_all(self) -> None:
        if self._pads:
            self._pads.release_all(self._now())
        # A signal may have come between counting a release and sending it, so every control ever pressed goes up.
        self._raw.sync(UNGRAB + b"".join(self._releases.values()))

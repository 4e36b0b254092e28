"""The keyboard, pointer and pads of a run: turns events into requests for the current window, and plays them."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence

from gbscript.clock import Clock
from gbscript.devices import Devices
from gbscript.errors import StepFailure
from gbscript.geometry import Box
from gbscript.language.diagnostics import Position
from gbscript.pads.layout import split_name
from gbscript.pads.sink import control_numbers
from gbscript.processes.scheduling import on_one_core
from gbscript.timeline.commands import Add, Report
from gbscript.timeline.events import DEFAULT_HOLD, Event
from gbscript.timeline.link import DispatcherLink
from gbscript.timeline.playback import Playback
from gbscript.timeline.trace import Input, input_of
from gbscript.x11.connection import server_alive
from gbscript.x11.desktop import Desktop
from gbscript.x11.keyboard import Keyboard
from gbscript.x11.xtest import PAD_CONTROLS, Encoder, Stroke

_RECYCLE_PAUSE = 0.3
"""Seconds for a program that takes no pings to read the keys typed so far, before their keycodes are reused."""
_SHORTEST_GAP = 0.002
"""Toolkits take a release and a press within 2 ms for auto-repeat."""
_DELIVERY = 0.0005
"""The time around its moment in which an event may be on its way through the server."""
_MOST_RECENT = 300
_MOST_TRACED = 500_000
"""Inputs. A trace that is cut here no longer leads to the same frame, which `restore` notices."""


class Controls:
    """Sends events through the dispatcher. `server` is the process id of a private X server."""

    def __init__(self, desktop: Desktop, link: DispatcherLink, clock: Clock, server: int | None) -> None:
        self._key_path = link.key_path(server)
        self.trace: list[Input] = []
        """What has been sent since `start_trace`."""
        self.recent: deque[tuple[float, Event, bool]] = deque(maxlen=_MOST_RECENT)
        """The latest inputs, each with its instant, and whether it is a press that a playback's end has let go."""
        self.position: Position | None = None
        """The place in the script of the step that is running."""
        self.last_input = -math.inf
        """The clock's instant of the latest input."""
        self.input_began = 0.0
        """The instant at which the latest input step, timeline or frame loop began, or else the trace."""
        self._origin = 0.0
        self._desktop = desktop
        self._link = link
        self._clock = clock
        self._tracks = itertools.count(1)
        self._open: dict[int, Playback] = {}
        self._rested: dict[str | int | None, float] = {}
        self._encoder = Encoder(desktop.connection)
        self._keyboard = Keyboard(
            desktop.connection, desktop.windows.raw, self._encoder, lambda undo: link.command(Add(0, [], at_exit=undo))
        )
        link.connect(desktop.address, self._on_report)
        desktop.grabber.make_way = self._make_way
        if desktop.private:
            # The first XTest key makes the server announce a new keyboard, and every program reload its map.
            self.send([Event(0, "key_down", "Shift_L"), Event(0, "key_up", "Shift_L")])

    def start_trace(self, origin: float) -> None:
        """Forgets all input so far. The trace counts time from the clock's instant `origin`."""
        self.trace, self.last_input, self._origin, self._rested = [], -math.inf, origin, {}
        self.input_began = origin
        self.recent.clear()

    def _note(self, event: Event, instant: float, release: bool = False) -> None:
        self.last_input = instant
        self.recent.append((instant, event, release))
        if len(self.trace) < _MOST_TRACED:
            sent = input_of(event, instant - self._origin)
            self.trace.append(sent._replace(value=False) if release else sent)

    @property
    def latency(self) -> float:
        """Measured seconds from the dispatcher sending a request to a client hearing of it."""
        return self._link.ready.latency

    def _make_way(self, seconds: float) -> None:
        """Waits, briefly at most, for a gap this long between events: the server does one thing at a time."""
        self._clock.settle()
        give_up = self._clock.now() + self._link.longest_yield
        while (now := self._clock.now()) < give_up:
            due = min((p.next_due(now - _DELIVERY) for p in list(self._open.values())), default=math.inf)
            if due > now + seconds + _DELIVERY:
                return
            self._clock.advance(due + _DELIVERY, None)

    def _on_report(self, report: Report | None) -> None:
        outcomes, ended = report or ([], [(track, False) for track in list(self._open)])
        for track, number, sent, zero in outcomes:
            if playback := self._open.get(track):
                if sent is not None:
                    self._note(playback.events[number], sent)
                playback.settle(number, sent, zero)
        for track, lost_focus in ended:
            if playback := self._open.get(track):
                for event in playback.down[::-1]:
                    self._note(event, self._clock.now(), release=True)
                playback.end(lost_focus)

    @contextlib.contextmanager
    def playback(self, never_skip: bool = False, typing: bool = False) -> Iterator[Playback]:
        """Opens a track aimed at the current window. Leaving the block lets go of all that it holds.

        A track that is `typing` stops when another program takes the focus, on a private display too.
        """
        self._desktop.prepare_for_input()
        self.input_began = self._clock.now()
        guard = self._desktop.claim_input() or (self._desktop.focused_program() if typing else frozenset())
        command = Add(next(self._tracks), [], never_skip, guard)
        playback: Playback = Playback(
            self._link, command, lambda events: self._encode(events, not playback.events), self._clock
        )
        self._open[command.track] = playback
        try:
            with contextlib.nullcontext() if never_skip else on_one_core(self._key_path):
                yield playback
        finally:
            playback.cancel()
            del self._open[command.track]

    @contextlib.contextmanager
    def sending(self, events: Sequence[Event], lead: float = 0.0) -> Iterator[Playback]:
        """Starts untimed input `lead` seconds from now. Keys that it leaves down stay down inside the block."""
        with self.playback(never_skip=True, typing=any(event.typed for event in events)) as playback:
            playback.add(events)
            rested = (self._rested.get(event.key or event.button, 0) - event.at for event in events)
            playback.move_zero(max([self._clock.now() + lead, *rested]))
            yield playback
            self.finish(playback)
            now = self._clock.now()
        # A game that polls must see a key up for a while to count the next press.
        holds = {e.key or e.button: e.release.at - e.at for e in events if e.release}
        self._rested = {k: now + max(_SHORTEST_GAP, min(hold, DEFAULT_HOLD)) for k, hold in holds.items()}

    def finish(self, playback: Playback) -> None:
        playback.wait(math.inf)

    def send(self, events: Sequence[Event]) -> None:
        """Plays untimed input to its end. Nothing of it is skipped, however late."""
        for batch in self._batches(events):
            cuts = [0, *(n for n, event in enumerate(batch) if event.after_reaction), len(batch)]
            first, *later = (batch[start:end] for start, end in itertools.pairwise(cuts))
            with self.sending(first) as playback:
                for stage in later:
                    self.finish(playback)
                    self._desktop.catch_up()
                    playback.move_zero(max(playback.zero, self._clock.now() - stage[0].at))
                    playback.add(stage)
        if not self._desktop.private and any(map(self._keyboard.lacks, _keyboard_keys(events))):
            self._desktop.catch_up()  # the run may end next, and take the borrowed keycodes back

    def _batches(self, events: Sequence[Event]) -> Iterator[list[Event]]:
        """Cuts a text where it has more foreign characters than there are spare keycodes."""
        batch: list[Event] = []
        foreign: set[str] = set()
        start = 0.0
        if any(event.typed for event in events):
            self._keyboard.refresh()
        for event in events:
            if event.typed and event.key and event.key not in foreign and self._keyboard.lacks(event.key):
                if foreign and len(foreign) == self._keyboard.spare_keys:
                    yield batch
                    batch, foreign, start = [], set(), event.at
                foreign.add(event.key)
            event.at -= start
            batch.append(event)
        yield batch

    def _provide(self, keys: set[str], first: bool) -> None:
        """Puts the keys that the layout lacks on spare keycodes.

        A program looks a key up in its own copy of the keymap, which it renews some time after a change. So the
        program must have read every old key before a keycode is reused, and the new map before any new key.
        """
        if not (first or any(map(self._keyboard.lacks, keys))):
            return  # a playback goes by the layout that it began with, so that a reaction need not wait for the server
        self._keyboard.refresh()
        waits = first and bool(self._keyboard.unmapped(keys))
        if waits and self._keyboard.must_recycle(keys):
            self._clock.sleep(_RECYCLE_PAUSE)
            if not self._desktop.catch_up():
                raise StepFailure("the program is not reading its keys, so the rest of the text cannot be typed")
        self._keyboard.provide(keys)
        if waits:
            self._desktop.catch_up()

    @server_alive()
    def _encode(self, events: Sequence[Event], first: bool) -> list[tuple[Stroke, ...]]:
        """Returns each event's strokes. Only before a playback's `first` events is there time to wait."""
        if keys := _keyboard_keys(events):
            self._provide(keys, first)
        strokes, pointer, known = [], None, True
        area = self._desktop.current.box if self._desktop.current else self._desktop.screen
        for event in events:
            event.position = event.position or self.position
            if on_pad := split_name(event.key or ""):
                strokes.append(self._pad_strokes(event, *on_pad))
            elif event.key:
                strokes.append(self._keyboard.strokes(event.key, event.action == "key_down", event.typed))
            elif event.button:
                if event.action == "button_down" and known:
                    self._desktop.check_click(pointer)
                strokes.append((self._encoder.button(event.button, event.action == "button_down"),))
            elif event.by:
                known = False  # the program may move the pointer back
                strokes.append((self._encoder.move_by(*event.by),))
            else:
                assert event.point
                pointer, known = self._on_screen(event.point, area), True
                strokes.append((self._encoder.move(*pointer),))
        return strokes

    def _pad_strokes(self, event: Event, index: int, control: str) -> tuple[Stroke, ...]:
        Devices(gamepads=len(self._link.pads or ())).require_pad(index)
        change = 0 if event.levels else 1 if event.action == "key_down" else -1
        placed = zip(control_numbers(index, control), event.levels or [None], strict=True)
        return tuple(Stroke(b"", change, PAD_CONTROLS + number, level=level) for number, level in placed)

    def _on_screen(self, point: tuple[int, int], area: Box) -> tuple[int, int]:
        x, y, screen = area.x + point[0], area.y + point[1], self._desktop.screen
        if not screen.intersection(Box(x, y, 1, 1)):
            raise StepFailure(f"the point {list(point)} is off the {screen.w}x{screen.h} screen")
        return x, y


def _keyboard_keys(events: Sequence[Event]) -> set[str]:
    return {key for key in {event.key for event in events} if key and not split_name(key)}

"""The state that the steps which look for targets share: open watches, the open frame loop, and what was seen."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from gbscript.geometry import Image, WindowImage

if TYPE_CHECKING:
    from gbscript.processes.old_text import OldText
    from gbscript.sound.search import Search, Sound


class Steering(Protocol):
    """The keys that a frame loop holds."""

    down: set[tuple[str, ...]]

    def set(self, wanted: Mapping[tuple[str, ...], bool]) -> None:
        """Puts each chord down or lets it up."""


class Reactions:
    """The open watches and the open frame loop of a session, and what its steps have seen so far."""

    def __init__(self) -> None:
        self.watches: list[Callable[[bool], bool]] = []
        """Each looks for its interruption, at once if told to or else when it is due, and tells whether it ran."""
        self.interruptions = 0
        """How often a watch has run its steps."""
        self.turn_view: WindowImage | None = None
        """The frame of a frame loop's turn, until a step of the turn waits or sends input."""
        self.steering: Steering | None = None
        """Set inside a frame loop."""
        self.drawn_window: tuple[int, int | None] | None = None
        """The id and the program of the last window seen to show more than one colour. X uses an id again."""
        self.last_drawn: Image | None = None
        """The last picture of that window that had more than one colour."""
        self.seen: set[str] = set()
        """The targets that have shown in a window, in words."""
        self.known_windows: set[tuple[int, int | None]] = set()
        """The id and the process of each window that a step has found or chosen, or that a warning has named."""
        self.sound_searches: dict[Sound, Search] = {}
        """The latest search for each sound, which a later step may carry on."""
        self.heard_to: dict[Sound, int] = {}
        """The frame of the recording before which steps have accepted each sound."""
        self.log_files: set[Path] = set()
        """The files that steps search as logs."""
        self.old_text: dict[Path, list[OldText]] = {}
        """By each program's own log, what other logs held when the program was launched."""

    def before_step(self, keeps_frame: bool) -> None:
        """Gives the watches their chance between steps. A frame loop gives them theirs between its turns instead."""
        if not keeps_frame:
            self.turn_view = None
        if not self.steering:
            self.run_watches(at_once=True)

    def run_watches(self, at_once: bool = False) -> bool:
        """Lets each open watch look, the innermost first, and returns whether any ran its steps."""
        before = self.interruptions
        for watch in self.watches[::-1]:
            with self.unwatched():
                self.interruptions += watch(at_once)
        return self.interruptions > before

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        """Keeps the open watches from running inside the block, as in a timeline or a watch's own steps."""
        watches, self.watches = self.watches, []
        try:
            yield
        finally:
            self.watches = watches

    @contextlib.contextmanager
    def watching(self, watch: Callable[[bool], bool]) -> Iterator[None]:
        self.watches.append(watch)
        try:
            yield
        finally:
            self.watches.remove(watch)

    @contextlib.contextmanager
    def frame_loop(self, steering: Steering | None) -> Iterator[None]:
        outer, self.steering, self.turn_view = self.steering, steering, None
        try:
            yield
        finally:
            self.steering, self.turn_view = outer, None

    def steering_paused(self) -> contextlib.AbstractContextManager[None]:
        """Lets go of the keys that `steer` holds, for steps that are no part of the frame loop."""
        if self.steering:
            self.steering.set(dict.fromkeys(self.steering.down, False))
        return self.frame_loop(None)

"""Episodes that a caller resets and steps, as Gymnasium and verifiers do."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import contextvars
import ctypes
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from gbscript.agents.environment import Environment, open_episode
from gbscript.errors import GbscriptError, Interrupted, InvalidInput
from gbscript.runtime.options import Options
from gbscript.runtime.resources import Resources
from gbscript.steps.agent_loop.episode import Episode
from gbscript.steps.agent_loop.turns import EpisodeState, Move


def _return_free_memory() -> None:
    """Asks glibc to give back its free pages. Frames of many episodes leave tens of megabytes of them in the heap."""
    if trim := getattr(ctypes.pythonapi, "malloc_trim", None):
        trim(0)


class EpisodeRunner:
    """Plays episodes in turn, in a world that it keeps. Any thread may call it."""

    episode: Episode
    """The latest, which may be over."""

    def __init__(self) -> None:
        self.playing = False
        self._options, self._resources = Options(), Resources(keep=True)
        self._script = contextlib.ExitStack()
        """Holds the script that waits at its agent_loop."""
        self._context = contextvars.Context()
        """The context variables of the waiting steps, apart from those of other runners in the same thread."""
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._given: object = None
        self._lock = threading.RLock()
        """A cancelled rollout may be closed in the middle of its reset or of a turn."""

    def reset(self, environment: Environment, seed: int, out: Path | None = None, *, record: bool) -> EpisodeState:
        """Starts an episode, and returns its first state. With no `out`, its results go to a temporary folder."""

        def begin() -> None:
            self._options = Options(environment.given | {"seed": seed}, clock=environment.clock, scratch=not out)
            folder = out or self._scratch_folder(environment)
            opened = open_episode(environment.path, folder, self._options, self._resources, record=record)
            self.episode = self._script.enter_context(opened)

        self.end_episode()
        _return_free_memory()
        atexit.unregister(self.close)
        atexit.register(self.close)
        return self._turn(begin)

    def step(self, move: Move) -> EpisodeState:
        if not self.playing:
            raise InvalidInput("the episode is over; start another")
        return self._turn(lambda: self.episode.step(move))

    def end_episode(self) -> None:
        """Ends the episode wherever it is, with its `finally` steps."""

        def interrupt() -> None:
            raise Interrupted("the episode was closed before its end")

        self._options.cancellation.requested = True
        with self._lock, contextlib.suppress(GbscriptError):
            self._context.run(self._advance, interrupt)

    def close(self) -> None:
        """Ends the episode, and all that was kept for the next."""
        atexit.unregister(self.close)
        self.end_episode()
        with self._lock:
            self._resources.close()
            self._remove_scratch()

    def _turn(self, work: Callable[[], object]) -> EpisodeState:
        try:
            with self._lock:
                self._context.run(self._advance, work)
        except Interrupted:
            if threading.current_thread() is not threading.main_thread():
                raise
            self.close()  # Ctrl-C may have cut a request to the display in two
            raise KeyboardInterrupt from None
        return self.episode.state

    def _advance(self, work: Callable[[], object]) -> None:
        """Does some work of the episode. If that fails or ends the episode, the script is run to its end."""
        self.playing = False
        with contextlib.ExitStack() as ending:
            ending.push(self._script)
            work()
            if not self.episode.state.over:
                self.playing = True
                ending.pop_all()

    def _scratch_folder(self, environment: Environment) -> Path:
        """Returns a temporary results folder: a new one, unless a program is going to be restarted in the last."""
        restarting = self._resources.world and self._resources.world.programs.restartable
        if self._scratch is None or not (restarting and environment.given == self._given):
            self._remove_scratch()
            self._scratch = tempfile.TemporaryDirectory(prefix="gbscript-episode-", ignore_cleanup_errors=True)
        self._given = environment.given
        return Path(self._scratch.name)

    def _remove_scratch(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
            self._scratch = None


class RunnerPool:
    """Lends out at most `size` runners at a time. A runner is passed on to a rollout that waits, or else closed."""

    def __init__(self, size: int) -> None:
        if size < 1:
            raise InvalidInput("there must be at least one display")
        self._size, self._waiting = size, 0
        self._idle: list[EpisodeRunner] = []
        self._slots: tuple[asyncio.AbstractEventLoop, asyncio.Semaphore] | None = None

    @contextlib.asynccontextmanager
    async def runner(self) -> AsyncIterator[EpisodeRunner]:
        # A semaphore serves one event loop, and each synchronous evaluation makes a new loop.
        if self._slots is None or self._slots[0] is not asyncio.get_running_loop():
            self._slots = asyncio.get_running_loop(), asyncio.Semaphore(self._size)
        slots = self._slots[1]
        self._waiting += 1
        try:
            await slots.acquire()
        finally:
            self._waiting -= 1
        runner = self._idle.pop() if self._idle else EpisodeRunner()
        try:
            yield runner
        finally:
            try:
                await asyncio.to_thread(runner.end_episode)
                self._idle.append(runner)
                while len(self._idle) > self._waiting:
                    await asyncio.to_thread(self._idle.pop().close)
            finally:
                slots.release()

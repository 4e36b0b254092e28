"""Episodes that a caller resets and steps, as Gymnasium and verifiers do."""

from __future__ import annotations

import asyncio
import contextlib
import ctypes
import queue
import tempfile
import threading
from collections.abc import AsyncIterator
from pathlib import Path

from gbscript.agents.environment import Environment, failure_of, run_episode
from gbscript.errors import Interrupted, InvalidInput
from gbscript.runtime.options import Options
from gbscript.runtime.resources import Resources
from gbscript.steps.agent_loop.actions import ActionReader
from gbscript.steps.agent_loop.episode import Episode
from gbscript.steps.agent_loop.turns import EpisodeState, Move


def _return_free_memory() -> None:
    """Asks glibc to give back its free pages. Frames of many episodes leave tens of megabytes of them in the heap."""
    if trim := getattr(ctypes.pythonapi, "malloc_trim", None):
        trim(0)


class EpisodeRunner:
    """Plays episodes in turn on a display that it keeps. Each has a thread, which waits for replies in `agent_loop`."""

    prompt: str
    reader: ActionReader

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._options, self._resources = Options(), Resources(keep=True)
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._given: object = None
        self._replies: queue.SimpleQueue[Move | None] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[EpisodeState | BaseException] = queue.SimpleQueue()
        self._turn = threading.RLock()
        """Held while an episode starts or ends, since a cancelled rollout may be closed in the middle of its reset."""

    @property
    def playing(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def reset(self, environment: Environment, seed: int, out: Path | None = None, *, record: bool) -> EpisodeState:
        """Starts an episode, and returns its first state. With no `out`, its results go to a temporary folder."""
        with self._turn:
            self.end_episode()
            _return_free_memory()
            self._replies, self._outcomes = queue.SimpleQueue(), queue.SimpleQueue()
            self._options = Options(environment.given | {"seed": seed}, clock=environment.clock)
            self._thread = threading.Thread(
                target=self._execute, args=[environment, out, record], name="gbscript-episode", daemon=True
            )
            self._thread.start()
        return self._outcome()

    def step(self, reply: Move) -> EpisodeState:
        if not self.playing:
            raise InvalidInput("the episode is over; start another")
        self._replies.put(reply)
        return self._outcome()

    def end_episode(self) -> None:
        """Ends the episode wherever it is, and waits for its `finally` steps and its cleaning up."""
        with self._turn:
            if self._thread:
                self._replies.put(None)
                self._options.cancellation.requested = True
                self._thread.join()

    def close(self) -> None:
        """Ends the episode, and all that was kept for the next."""
        with self._turn:
            self.end_episode()
            self._resources.close()
            self._remove_scratch()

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

    def _outcome(self) -> EpisodeState:
        try:
            outcome = self._outcomes.get()
        except KeyboardInterrupt:  # the turn in progress would otherwise answer the next call
            self.close()
            raise
        if isinstance(outcome, EpisodeState) and not outcome.over:
            return outcome
        assert self._thread
        self._thread.join()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _execute(self, environment: Environment, out: Path | None, record: bool) -> None:
        """Runs the script. The last turn is answered only once the script has ended, as later steps may yet fail."""
        ends: list[EpisodeState] = []

        def drive(episode: Episode) -> None:
            state = episode.begin(record=record)
            self.prompt = episode.prompt
            while not state.over:
                self.reader = episode.reader
                self._outcomes.put(state)
                if (reply := self._replies.get()) is None:
                    raise Interrupted("the episode was closed before its end")
                state = episode.step(reply)
            ends.append(state)

        try:
            folder = out or self._scratch_folder(environment)
            run = run_episode(environment.path, folder, self._options, drive, self._resources, listed=bool(out))
            self._outcomes.put(ends[0] if ends and run.passed else failure_of(run))
        except BaseException as error:
            self._outcomes.put(error)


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

"""Serves the tools over standard input and output, with the `mcp` package."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Literal, NoReturn

from gbscript.authoring.mcp.tools import Answer, SessionTools, answer_of_error
from gbscript.errors import GbscriptError, Interrupted, MachineError
from gbscript.machine import extra_command
from gbscript.runtime.cancellation import Cancellation

try:
    import mcp.server
    from mcp.types import CallToolResult
except ImportError:
    raise MachineError("gbscript mcp needs the mcp package", extra_command("mcp")) from None

_CLOSING_SECONDS = 15
"""Time for the session to close. After that the process ends anyway, and the janitor ends the programs."""
_INSTRUCTIONS = """\
gbscript drives real X11 games and programs on a private display. Try steps with `execute`, then keep the steps that \
passed with `save_script`. Begin with:

- launch: PROGRAM
- wait_for_window

A point is [x, y] in the pixels of the window, as in `- click: [120, 45]`. A large window's picture is shrunk, and the \
answer then says by what to multiply its points. A saved script runs without your pauses between calls, so wait for \
what you expect to see with a step such as `wait_for` or `ocr_find`. Durations have units (500ms, 2s). `as: NAME` \
names a step's result, and "${NAME.x}" uses it in a later step or call. `steps` lists every step."""


class _Worker:
    """Calls the tools one at a time in one thread, so that the server can hear a cancellation meanwhile."""

    def __init__(self, tools: SessionTools, cancellation: Cancellation) -> None:
        self._tools, self._cancellation = tools, cancellation
        self._thread = ThreadPoolExecutor(1, "gbscript-session")
        self._stops = 0
        """How often the calls under way have been told to stop."""

    def stop_calls(self) -> None:
        """Interrupts the steps of the call that runs, and of those that wait their turn."""
        self._stops += 1
        self._cancellation.requested = True

    async def call(self, tool: Callable[..., Answer], *arguments: Any) -> CallToolResult:
        future = self._thread.submit(self._answer, tool, arguments, self._stops)
        try:
            answer = await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            self._cancellation.requested |= not future.cancel() and not future.done()
            raise
        content = [{"type": "text", "text": answer.text.encode(errors="replace").decode()}]
        for png in answer.pictures:
            content.append({"type": "image", "mimeType": "image/png", "data": base64.b64encode(png).decode()})
        return CallToolResult.model_validate({"content": content, "isError": answer.failed})

    def _answer(self, tool: Callable[..., Answer], arguments: tuple[Any, ...], stops: int) -> Answer:
        self._cancellation.requested = False
        if stops != self._stops:
            self._cancellation.requested = True
        try:
            return tool(*arguments)
        except GbscriptError as error:
            return answer_of_error(error)

    def exit(self, status: int) -> NoReturn:
        """Closes the session and ends the process, without waiting for the thread that reads standard input."""
        self.stop_calls()
        wait([self._thread.submit(self._tools.close)], _CLOSING_SECONDS)
        os._exit(status)


def serve(tools: SessionTools, cancellation: Cancellation) -> NoReturn:
    """Answers a client until the client closes standard input or sends a signal."""
    worker = _Worker(tools, cancellation)
    # The class was renamed in mcp 2, and the verifiers extra still asks for mcp 1.
    server_class = vars(mcp.server).get("MCPServer") or vars(mcp.server)["FastMCP"]
    server = server_class("gbscript", instructions=_INSTRUCTIONS, lifespan=_divert_streams, log_level="WARNING")

    async def execute(steps: str) -> CallToolResult:
        """Run gbscript steps, given as a YAML list, in the open session. Programs and names last between calls.

        Gives each step's result and a picture of the current window. A failure gives the error and the frame that
        was judged, and the session stays open.
        """
        return await worker.call(tools.execute, steps)

    async def look() -> CallToolResult:
        """Give a picture of the current window, or of the screen while no window has been chosen."""
        return await worker.call(tools.look)

    async def steps(name: str | None = None) -> CallToolResult:
        """List the steps of the language or, given a step's `name`, describe that step and its arguments."""
        return await worker.call(tools.steps, name)

    async def check(steps: str = "", path: str = "") -> CallToolResult:
        """Find errors without running anything: in `steps` (YAML steps or a whole script) or in the file at `path`."""
        return await worker.call(tools.check, steps, path)

    async def save_script(path: str) -> CallToolResult:
        """Save the steps that have passed in this session as a script for `gbscript run`, named like NAME.gbs.yaml."""
        return await worker.call(tools.save_script, path)

    async def checkpoint(name: str = "last") -> CallToolResult:
        """Remember this instant of the game under a name, for `restore`. It needs the virtual clock: see `reset`."""
        return await worker.call(tools.checkpoint, name)

    async def restore(name: str = "last") -> CallToolResult:
        """Return to a checkpoint: its frame, game time and names. The steps since then leave the script to be saved."""
        return await worker.call(tools.restore, name)

    async def reset(size: str | None = None, clock: Literal["real", "virtual"] | None = None) -> CallToolResult:
        """Stop any steps under way, end the programs, forget all steps and names, and start afresh.

        `size` is the display's, as in 800x600. On the `virtual` clock, a game stands still between your calls.
        """
        worker.stop_calls()
        return await worker.call(tools.reset, size, clock)

    for tool in (execute, look, steps, check, save_script, checkpoint, restore, reset):
        server.add_tool(tool)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: worker.exit(Interrupted.exit_code))
    # The protocol moves to descriptors of its own, which no child process and no C library knows of.
    with os.fdopen(os.dup(0)) as requests, os.fdopen(os.dup(1), "w") as replies:
        sys.stdin, sys.stdout = requests, replies
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        try:
            server.run("stdio")
        except Exception as error:  # most often a client that has closed its end of standard output
            sys.stderr.write(f"error: the connection to the client broke: {error!r}\n")
            worker.exit(GbscriptError.exit_code)
        worker.exit(0)


@contextlib.asynccontextmanager
async def _divert_streams(_server: object) -> AsyncIterator[None]:
    """Keeps `print` and `input` in a script's Python off the protocol, once the transport holds the streams."""
    sys.stdin, sys.stdout = sys.__stdin__, sys.stderr
    yield

"""Serves the tools over standard input and output, with the `mcp` package."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import inspect
import os
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NoReturn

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

    def _stop_calls(self) -> None:
        """Interrupts the steps of the call that runs, and of those that wait their turn."""
        self._stops += 1
        self._cancellation.requested = True

    def serving(self, tool: Callable[..., Answer]) -> Callable[..., Awaitable[CallToolResult]]:
        """Returns a handler with a tool's signature, from which the protocol takes the tool's arguments."""

        async def handler(**arguments: Any) -> CallToolResult:
            if tool == self._tools.reset:
                self._stop_calls()
            return await self._call(tool, arguments)

        signature = inspect.signature(tool, eval_str=True).replace(return_annotation=CallToolResult)
        vars(handler)["__signature__"] = signature
        return handler

    async def _call(self, tool: Callable[..., Answer], arguments: dict[str, Any]) -> CallToolResult:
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

    def _answer(self, tool: Callable[..., Answer], arguments: dict[str, Any], stops: int) -> Answer:
        self._cancellation.requested = False
        if stops != self._stops:
            self._cancellation.requested = True
        try:
            return tool(**arguments)
        except GbscriptError as error:
            return answer_of_error(error)

    def exit(self, status: int) -> NoReturn:
        """Closes the session and ends the process, without waiting for the thread that reads standard input."""
        self._stop_calls()
        wait([self._thread.submit(self._tools.close)], _CLOSING_SECONDS)
        os._exit(status)


def serve(tools: SessionTools, cancellation: Cancellation) -> NoReturn:
    """Answers a client until the client closes standard input or sends a signal."""
    worker = _Worker(tools, cancellation)
    # The class was renamed in mcp 2, and the verifiers extra still asks for mcp 1.
    server_class = vars(mcp.server).get("MCPServer") or vars(mcp.server)["FastMCP"]
    server = server_class("gbscript", instructions=_INSTRUCTIONS, lifespan=_divert_streams, log_level="WARNING")

    for name in "execute", "look", "steps", "check", "save_script", "checkpoint", "restore", "reset":
        server.add_tool(worker.serving(getattr(tools, name)), name, description=inspect.getdoc(getattr(tools, name)))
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

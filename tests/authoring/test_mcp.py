"""`gbscript mcp`, driven by the mcp package's own client and by a bare pipe."""

import asyncio
import base64
import io
import json
import signal
import subprocess

import numpy as np
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from PIL import Image

from tests.support.harness import COMMAND, SLOW_MACHINE, eventually

GAME = """
- launch: {command: [sgt-fifteen, "2x2:1,2,0,3"], env: {HOME: "${tmp}", NO_AT_BRIDGE: 1}}
- wait_for_window: {title: Fifteen, as: window}
- ocr_find: Moves
"""
NOISY_STEP = '''
import os, sys, gbscript
print("loading")
class Noise(gbscript.Step):
    """Writes to standard output in every way."""
    needs_display = False
    def run(self, ctx):
        print("print", flush=True)
        os.write(1, b"descriptor\\n")
        os.system("echo child; cat")
        return sys.stdin.read()
'''


class Reply:
    def __init__(self, result):
        wire = result.model_dump(by_alias=True)
        self.failed = wire["isError"]
        self.text = "\n".join(part["text"] for part in wire["content"] if part["type"] == "text")
        files = [base64.b64decode(part["data"]) for part in wire["content"] if part["type"] == "image"]
        self.pictures = [np.asarray(Image.open(io.BytesIO(file))) for file in files]


async def write_a_script(workspace):
    arguments = [*COMMAND[1:], "mcp", "--size", "640x480", "--timeout-scale", str(SLOW_MACHINE)]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=workspace.environment, cwd=workspace.folder)
    async with stdio_client(server, subprocess.DEVNULL) as streams, ClientSession(*streams) as client:
        await client.initialize()

        async def call(tool, /, failed=False, **arguments):
            reply = Reply(await client.call_tool(tool, arguments))
            assert reply.failed == failed, reply.text
            return reply

        tools = {tool.name: tool.model_dump(by_alias=True)["inputSchema"] for tool in (await client.list_tools()).tools}
        assert {name: schema.get("required") for name, schema in tools.items()} == {
            "execute": ["steps"], "look": None, "steps": None, "check": None, "save_script": ["path"], "reset": None,
            "checkpoint": None, "restore": None,
        }  # fmt: skip
        assert "click: " in (await call("steps")).text
        assert json.loads((await call("steps", name="wait")).text)["arguments"][0]["name"] == "duration"

        [before] = (await call("execute", steps=GAME)).pictures
        assert "did you mean 'click'?" in (await call("execute", steps="- clik: [1, 1]", failed=True)).text
        failure = await call("execute", steps="- ocr_find: {text: COMPLETED, timeout: 50ms}", failed=True)
        assert "COMPLETED" in failure.text and [picture.shape for picture in failure.pictures] == [before.shape]

        click = '- click: ["${window.w * 3 // 4}", "${window.h * 3 // 5}"]\n- ocr_find: COMPLETED'
        assert (await call("check", steps=click)).text == "ok"
        assert "widow" in (await call("check", steps="- say: ${widow.w}", failed=True)).text
        assert '"confidence"' in (await call("execute", steps=click)).text
        [after] = (await call("look")).pictures
        assert after.shape == before.shape and (after != before).any()

        workspace.write("the user's own", "mine.gbs.yaml")
        assert "would be lost" in (await call("save_script", path="mine.gbs.yaml", failed=True)).text
        for _ in range(2):
            await call("save_script", path="won.gbs.yaml")
        await call("check", path="won.gbs.yaml")

        await call("check", steps="display: {size: 99x99}\nsteps: [say: whole]")

        await call("reset", size="wide", failed=True)
        await call("execute", steps="- say: ${window.w}")
        await call("reset", size="320x200")
        assert (await call("look")).pictures[0].shape == (200, 320, 3)
        await call("execute", steps="- say: ${window.w}", failed=True)

        for word in "before", "after":
            workspace.write(f"import gbscript\nword = gbscript.function(lambda: {word!r})", "words.py")
            assert f"said: {word}" in (await call("execute", steps="uses: words.py\nsteps: [say: '${word()}']")).text

        waiting = asyncio.create_task(call("execute", steps="- run: touch waits\n- wait: 1h", failed=True))
        await asyncio.to_thread(eventually, (workspace.folder / "results/mcp/2/waits").exists)
        await call("reset", size="1920x1080")
        assert "interrupted" in (await waiting).text
        large = await call("look")
        assert large.pictures[0].shape == (720, 1280, 3) and "multiply a point in it by 1.5" in large.text

        assert "virtual" in (await call("checkpoint", failed=True)).text
        await call("reset", size="640x480", clock="virtual")
        [start] = (await call("execute", steps=GAME + "- wait: 1s")).pictures
        await call("checkpoint", name="start")
        assert ((await call("execute", steps="[press: Left, wait: 1s]")).pictures[0] != start).any()
        assert "did you mean 'start'?" in (await call("restore", name="stat", failed=True)).text
        assert np.array_equal((await call("restore", name="start")).pictures[0], start)
        assert "press" not in (await call("save_script", path="back.gbs.yaml")).text


def test_a_client_plays_a_game_and_saves_a_script_that_passes(workspace):
    asyncio.run(write_a_script(workspace))
    eventually(lambda: not workspace.processes())
    assert (workspace.folder / "mine.gbs.yaml").read_text() == "the user's own"
    assert (workspace.folder / "results/mcp/1/report.html").exists()
    done = workspace.command("run", "won.gbs.yaml", "--timeout-scale", SLOW_MACHINE)
    assert done.returncode == 0 and "ocr_find  COMPLETED" in done.stdout, done.stderr


@pytest.mark.parametrize("leaving", ["closes the pipe", signal.SIGTERM])
def test_only_the_protocol_is_printed_and_all_ends_when_the_client_goes_in_mid_step(workspace, leaving):
    workspace.write(NOISY_STEP, "noisy.py")
    server = workspace.start("mcp", stdin=subprocess.PIPE)

    def send(method, params, **identity):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **identity}) + "\n")
        server.stdin.flush()

    def execute(steps, number):
        send("tools/call", {"name": "execute", "arguments": {"steps": steps}}, id=number)

    def result_of(number):
        while (message := json.loads(server.stdout.readline()))["id"] != number:
            pass
        return message["result"]

    client = {"name": "test", "version": "1"}
    send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=0)
    result_of(0)
    send("notifications/initialized", {})
    execute("- launch: touch first\n- wait: 5m", 1)
    eventually((workspace.folder / "results/mcp/1/first").exists)
    send("notifications/cancelled", {"requestId": 1})
    execute("{uses: [noisy.py], steps: [noise]}", 2)
    assert not result_of(2)["isError"]
    execute("- launch: sh -c 'touch second; sleep 300'\n- move: [1, 1]\n- wait: 5m", 3)
    eventually((workspace.folder / "results/mcp/1/second").exists)
    if leaving == signal.SIGTERM:
        server.send_signal(leaving)
        server.wait(60)
    stdout, stderr = server.communicate(timeout=60)
    assert all(json.loads(line)["jsonrpc"] for line in stdout.splitlines())
    assert stderr.split() == ["loading", "print", "descriptor", "child"]
    assert workspace.processes() == []
    assert json.loads((workspace.folder / "results/mcp/1/run.json").read_text())["status"] == "interrupted"

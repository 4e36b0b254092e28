"""What tests share: a folder to write scripts in, the command, and displays of their own."""

import contextlib
import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil

import gbscript
from gbscript.x11.server import PrivateServer

ROOT = Path(__file__).parents[2]
PROBE = Path(__file__).with_name("probe.py")
COMMAND = [sys.executable, "-m", "gbscript"]
# Waits are for conditions, so a generous scale costs nothing on a quick machine.
SLOW_MACHINE = 4


def eventually(condition, seconds=30):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def marked_processes(mark):
    """The live processes that have a variable of this name in their environment."""
    return [p.pid for p in psutil.process_iter(["environ"]) if mark in (p.info["environ"] or ())]


def descendants(word, pid=None):
    """The processes under one, by default this, with a word in their command. Others may end while they are listed."""
    under = {child.pid for child in psutil.Process(pid).children(recursive=True)}
    live = psutil.process_iter(["cmdline"], ad_value=())
    return [p for p in live if p.pid in under and word in (p.info["cmdline"] or ())]


def probe_events(log):
    """The input events in a probe's log."""
    lines = Path(log).read_text().splitlines(keepends=True) if Path(log).exists() else []
    events = [json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n")]
    return [event for event in events if event["action"] != "mapped"]


class Workspace:
    """In a script, $PROBE stands for the command that opens a probe window."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"
        self.mark = f"GBSCRIPT_TEST_{os.getpid()}_{time.monotonic_ns()}"
        self.environment = {k: v for k, v in os.environ.items() if k != "DISPLAY"} | {self.mark: "1", "COLUMNS": "200"}

    def write(self, text, name="test.gbs.yaml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n").replace("$PROBE", f"{sys.executable} {PROBE}"))
        return path

    def run(self, text, **options):
        """Runs a script in this process."""
        return gbscript.run(self.write(text), **{"out": self.out, "timeout_scale": SLOW_MACHINE} | options)

    def passes(self, text, **options):
        record = self.run(text, **options)
        assert record.passed, "\n".join(diagnostic.render() for diagnostic in record.diagnostics)
        return record

    def fails(self, text, code=1, **options):
        """The failure as it is printed. Timeouts are as written."""
        record = self.run(text, **{"timeout_scale": 1} | options)
        printed = "\n".join(diagnostic.render() for diagnostic in record.diagnostics)
        assert (record.status, record.exit_code) == ("failed", code), printed
        return printed

    def plan(self, text, **options):
        return gbscript.dry_run(self.write(text), **options)

    def start(self, *arguments, env=None, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": self.folder}
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment | (env or {}), **pipes | options)

    def command(self, *arguments, env=None):
        """Runs `gbscript ARGUMENTS` to its end. It must print no traceback and leave no process."""
        process = self.start(*arguments, env=env)
        stdout, stderr = process.communicate(timeout=240)
        assert "Traceback" not in stderr or "printed an error" in stderr, stderr
        assert self.processes() == []
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def processes(self):
        """The live processes that `start` and `command` have led to."""
        return marked_processes(self.mark)

    def record(self):
        return json.loads((self.out / "run.json").read_text())


@contextlib.contextmanager
def own_display(folder, size="800x600", depth=24):
    """Stands for a user's desktop. Gives its address, and a function that starts a program on it."""
    started = []

    def spawn(command, log, env=None, **options):
        command = [word.replace("x24", f"x{depth}") for word in command] if command[0] == "Xvfb" else command
        with open(log, "wb") as output:
            started.append(subprocess.Popen(command, stdout=output, stderr=output, env=env, **options))
        return started[-1]

    try:
        address = PrivateServer(folder, size, spawn).address()
        yield address, lambda command, log: spawn(command, log, os.environ | address.environment)
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait()

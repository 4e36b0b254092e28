"""A clock, an executor and an X server that are not real, for unit tests of the interpreter and of timelines."""

import contextlib
from pathlib import Path

from gbscript.checker.loading import load_script
from gbscript.clock import Clock
from gbscript.interpreter.interpreter import Interpreter
from gbscript.interpreter.secrets import Secrets
from gbscript.language.nodes import Document
from gbscript.step_api.base import PureStep
from gbscript.step_api.watch_state import Reactions
from gbscript.timeline.commands import Add
from gbscript.timeline.input_queue import InputQueue
from gbscript.timeline.playback import Playback
from gbscript.x11.xtest import GRAB, UNGRAB, Stroke


class FakeClock(Clock):
    """Time jumps to wherever a sleep ends."""

    def __init__(self):
        super().__init__()
        self.time = 0.0

    def now(self):
        return self.time

    def advance(self, instant, until):
        self.time = instant


class FakeExecutor:
    """Runs the steps that need no display, and only lists the others. It is their context too."""

    timeout_scale = 1
    reactions = Reactions()

    def __init__(self, text):
        script = load_script(Path("fake.gbs.yaml"), {}, Document(text, "fake.gbs.yaml"))
        assert not script.problems, script.problems
        self.clock = FakeClock()
        self.sleep = self.clock.sleep
        self.interpreter = Interpreter(self, script, Secrets(script))
        self.interpreter.names = script.initial_names({}, Path("out"), Path("tmp"))
        self.log = []

    def __getattr__(self, name):
        return getattr(self.interpreter, name)

    def run(self):
        self.interpreter.run_block(self.interpreter.script.steps)
        return self.log

    def say(self, text):
        self.log.append((round(self.clock.now(), 6), text))

    def turns(self, items, duration):
        return iter(items)

    def warn(self, text):
        self.say(f"warning: {text}")

    def cleaning_up(self, failed):
        return contextlib.nullcontext()

    def _build(self, statement):
        values = statement.arguments.fill(self.names)
        return self.build(statement, values), values

    def run_step(self, statement):
        if self.condition_holds(statement):
            step, _ = self._build(statement)
            if step.needs_display:
                self.say(statement.name)
            else:
                self.name_result(statement, step.run(self.interpreter if isinstance(step, PureStep) else self))

    def compile_step(self, statement):
        if self.condition_holds(statement):
            self.expand(statement, *self._build(statement))

    def run_timeline(self, timed):
        self.say([(event.at, event.action, event.key) for event in self.compile(timed).events])


class FakeDispatcher(FakeClock):
    """The real queue and playbacks on a fake clock. A key is one letter: capital as it goes down, small going up."""

    alive = True

    def __init__(self):
        super().__init__()
        self.sent = []
        self.focus = 1
        self.queue = InputQueue(self, self.now)
        self._playbacks = []

    def play(self, events, zero=0.0, **options):
        playback = Playback(self, Add(len(self._playbacks), [], **options), _strokes, self)
        self._playbacks.append(playback)
        playback.add(events)
        playback.move_zero(zero)
        return playback

    def advance(self, instant, until):
        self.time = max(self.time, min(instant, self.queue.due))
        while self.queue.due <= self.time:
            self.queue.send_next()
        self._report()

    def command(self, command):
        self.queue.apply(command)
        self._report()

    def _report(self):
        report = self.queue.take_report()
        for track, *outcome in report.outcomes:
            self._playbacks[track].settle(*outcome)
        for track, lost_focus in report.ended:
            self._playbacks[track].end(lost_focus)

    def send(self, data):
        if keys := data.replace(GRAB, b"").replace(UNGRAB, b"").decode():
            self.sent.append((round(self.time, 6), keys))

    def sync(self, first=b""):
        self.send(first)
        return self.focus


def _strokes(events):
    def stroke(key, down):
        return Stroke((key.upper() if down else key).encode(), 1 if down else -1, ord(key), key.encode(), key == "m")

    return [(stroke(event.key, event.action == "key_down"),) for event in events]

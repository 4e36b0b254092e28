"""A person at a display: input sent through XTest on a connection of its own, while `gbscript record` listens."""

import contextlib
import random
import signal
import sys
import time

from Xlib import X
from Xlib.protocol import request

from gbscript.x11.connection import Connection
from gbscript.x11.keyboard import Keyboard
from gbscript.x11.windows import Windows
from gbscript.x11.xtest import Encoder, RawConnection
from tests.support.harness import PROBE, eventually


class Hands:
    def __init__(self, address):
        self.connection, self._raw = Connection(address), RawConnection(address)
        self.windows, self._encoder = Windows(self.connection), Encoder(self.connection)
        self._keyboard = Keyboard(self.connection, self.windows.raw, self._encoder, lambda undo: None)
        self.origin = (0, 0)

    def close(self):
        self.windows.close()
        self.connection.disconnect()
        self._raw.socket.close()

    def turn_to(self, title):
        """Focuses the window, and counts points from its corner."""
        window = eventually(lambda: next((w for w in self.windows.visible() if w.title == title), None))
        self.windows.focus(window.id)
        eventually(lambda: self.windows.has_focus(window.id))
        self.origin = window.box[:2]
        return window

    def repeat_keys(self):
        request.ChangeKeyboardControl(display=self.connection, attrs={"auto_repeat_mode": X.AutoRepeatModeOn})
        self.connection.focus()

    def play(self, *gestures):
        """A number is a pause in seconds, a tuple a point, a list a distance, `+a` a key and `-#1` a button."""
        for gesture in gestures:
            if isinstance(gesture, float):
                time.sleep(gesture)
                continue
            if isinstance(gesture, tuple):
                strokes = [self._encoder.move(self.origin[0] + gesture[0], self.origin[1] + gesture[1])]
            elif isinstance(gesture, list):
                strokes = [self._encoder.move_by(*gesture)]
            elif gesture[1] == "#":
                strokes = [self._encoder.button(int(gesture[2:]), gesture[0] == "+")]
            else:
                strokes = self._keyboard.strokes(gesture[1:], gesture[0] == "+")
            self._raw.sync(b"".join(stroke.request for stroke in strokes))


def random_play(seed, count, pauses):
    """`count` events: overlapping keys, modifiers, clicks, drags, the wheel, and moves that come to rest."""
    chance = random.Random(seed)
    gestures, held, left = [(1, 1), 0.03], [], count - 1
    while left:
        free = [name for name in ("a", "s", "d", ";", "space", "Shift_L", "Control_L", "#1", "#3") if name not in held]
        roll = chance.random()
        if held and (roll < 0.4 or left <= len(held) + 1):
            step = ["-" + held.pop(chance.randrange(len(held)))]
        elif roll < 0.7 and free and left >= len(held) + 2:
            held.append(chance.choice(free))
            step = ["+" + held[-1]]
        elif roll < 0.75 and left >= len(held) + 2:
            step = ["+#5", "-#5"]
        else:
            step = [(chance.randrange(300), chance.randrange(200))]
        left -= len(step)
        gestures += [*step, chance.uniform(*pauses) + (0.03 if isinstance(step[0], tuple) else 0)]
    return gestures


def probe(title, x, y, *more):
    return [sys.executable, str(PROBE), title, "--box", str(x), str(y), "300", "200", *more]


@contextlib.contextmanager
def recording(workspace, address, title, file="play.gbs.yaml"):
    """Gives the process once it says that it records. Leaving the block is Ctrl-C."""
    arguments = ["record", file, "--display", address.name, "--window", title]
    process = workspace.start(*arguments, env={"XAUTHORITY": address.authority})
    try:
        assert process.stdout.readline().startswith("Recording"), process.stderr.read()
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.printed = "".join(process.communicate(timeout=60))


@contextlib.contextmanager
def recording_game(workspace, hands, *arguments, file="tests/play.gbs.yaml"):
    """Gives the process once its window has the focus. Leaving the block is Ctrl-C."""
    process = workspace.start("record", file, *arguments, env=hands.connection.address.environment)
    try:
        assert process.stdout.readline().startswith("Recording"), process.stderr.read()
        hands.turn_to(eventually(hands.windows.visible)[0].title)
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.printed = "".join(process.communicate(timeout=120))


def story(events):
    """A probe's events, less the moves to where the pointer was already, which a click with a point makes."""
    told, place = [], None
    for event in events:
        point = (event["x"], event["y"]) if "x" in event else None
        if event["action"] != "move" or point != place:
            told.append(((event["action"], event["detail"], point), event["time"]))
        place = point or place
    return told

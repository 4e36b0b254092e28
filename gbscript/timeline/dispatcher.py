"""The dispatcher: a process that does nothing but send input at the right moment.

The dispatcher has its own X connection, so that nothing the interpreter does can delay a key. Its commands come through
a socket, and when that closes, however the interpreter ends, it lets go of every key and button.
"""

from __future__ import annotations

import contextlib
import gc
import math
import select
import signal
import sys
from multiprocessing.connection import Connection
from time import monotonic, sleep

from gbscript.pads.sink import Pads
from gbscript.processes.scheduling import wake_promptly
from gbscript.timeline.commands import Ready
from gbscript.timeline.input_queue import QUIET, REPORT_EVERY, InputQueue
from gbscript.x11.xtest import RawConnection

SPIN = 0.0003
"""Seconds before a deadline at which the dispatcher wakes and spins, since waking takes an uncertain time."""
DOZE, NAP = 0.02, 0.00015
"""For this long before a deadline, sleeps last only NAP. A core that is idle for longer goes into a deep sleep, or
back to a virtual machine's host, and can take milliseconds to return."""
KEYMAP_GRACE = 0.2
"""Programs look a key up when they read it, so a borrowed keycode must outlast its last press."""


def _serve(commands: Connection, raw: RawConnection, queue: InputQueue) -> None:
    commands_fd, server_fd, listened = commands.fileno(), raw.socket.fileno(), 0.0
    while True:
        due, now = queue.due, monotonic()
        # Among dense events there is no spinning, which at real-time priority would keep a core from the game.
        spin = SPIN if due - queue.last_sent > QUIET else 0
        # A report wakes the interpreter, so it waits for a gap between inputs.
        if now >= queue.report_by + (0 if due - now > QUIET else REPORT_EVERY):
            commands.send(queue.take_report())
        elif due - now <= spin and now - listened < REPORT_EVERY:
            queue.send_next()
        else:
            wake = due - spin if due - max(now, queue.report_by) <= QUIET else queue.report_by
            # Linux lets a sleep overrun by a thousandth of its length, so a long one is taken in parts.
            seconds = max(0.0, min(wake - now, max(NAP, 0.9 * (due - DOZE - now))))
            ready = select.select([commands_fd, server_fd], [], [], seconds if seconds < math.inf else None)[0]
            listened = monotonic()
            if server_fd in ready:
                raw.receive()
            if commands_fd in ready:
                queue.apply(commands.recv())


def _latency(raw: RawConnection) -> float:
    trips = []
    for _ in range(7):
        sleep(0.001)
        asked = monotonic()
        raw.sync()
        trips.append(monotonic() - asked)
    return sorted(trips)[len(trips) // 2]


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    commands = Connection(sys.stdin.fileno())
    with contextlib.suppress(EOFError, OSError, KeyboardInterrupt):
        address, pad_folder = commands.recv()
        raw = RawConnection(address)
        realtime = wake_promptly()
        commands.send(Ready(_latency(raw), realtime))
        gc.disable()  # nothing here makes a cycle
        queue = InputQueue(raw, monotonic, Pads(pad_folder) if pad_folder else None)
        try:
            _serve(commands, raw, queue)
        finally:
            queue.release_all()
            if queue.at_exit:
                sleep(max(0.0, queue.last_sent + KEYMAP_GRACE - monotonic()))
                raw.sync(queue.at_exit)


if __name__ == "__main__":
    main()

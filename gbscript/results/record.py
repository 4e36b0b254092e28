"""run.json: what a run did, kept on disk while it runs."""

from __future__ import annotations

import contextlib
import json
import os
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gbscript.clock import Clock
from gbscript.errors import Fault, GbscriptError, Interrupted
from gbscript.language import limits
from gbscript.language.diagnostics import Diagnostic, Position
from gbscript.processes.logs import tail
from gbscript.results.folder import OWN_FILE, RECORD, Results, written_whole
from gbscript.timeline.events import INPUTS, milliseconds

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from gbscript.processes.program import Program
    from gbscript.timeline.playback import Playback

FORMAT = 1
_OWN_WORDS = frozenset(["status", "role", "by", "kind", "severity", "started", "script", "file", "display"])
Entry = dict[str, Any]
_MOST_STEPS, _MOST_MESSAGES = 20_000, 1000
_STEPS_BEFORE_A_FAILURE = 60
LOG_LINES, LOG_BYTES = 500, 64_000
"""How much of the end of each log a record holds."""
_SAVE_EVERY = 0.2
_SAVE_UNCHANGED_EVERY = 1.0
"""Seconds between saves while no step begins or ends, which bounds how long before a kill the last one was."""
_MOST_PROGRAMS_UNDER_WAY = 20
"""Until a run ends, its record lists only the latest programs, so that a save stays quick."""


@dataclass(frozen=True)
class RunRecord:
    """A finished run. `data` is its run.json."""

    folder: Path
    data: Entry
    diagnostics: tuple[Diagnostic, ...] = ()
    """Why it did not pass."""
    names: dict[str, Any] = field(default_factory=dict, repr=False)
    """The script's names at its end."""
    report_error: str | None = None
    """Why there is no report.html, if one was wanted."""

    @property
    def status(self) -> Literal["passed", "failed", "interrupted"]:
        return self.data["status"]  # type: ignore[no-any-return]

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def exit_code(self) -> int:
        return int(self.data["exit_code"])

    @property
    def steps(self) -> list[Entry]:
        return list(self.data["steps"])

    @property
    def timelines(self) -> list[Entry]:
        return list(self.data["timelines"])


def hide_user_data(value: Any, hide: Callable[[Any], Any]) -> Any:
    """Returns a copy of a record or an entry with secrets hidden, and gbscript's own words and file names intact."""
    if isinstance(value, list):
        return [hide_user_data(item, hide) for item in list(value)]
    if not isinstance(value, dict):
        return hide(value)
    hidden = {}
    for key, item in list(value.items()):
        own_file = key in ("path", "log", "copy") and isinstance(item, str) and OWN_FILE.fullmatch(item)
        if key in _OWN_WORDS or own_file or (key == "name" and "index" in value):
            hidden[key] = item
        else:
            hidden[key] = hide(item) if key in ("result", "vars") else hide_user_data(item, hide)
    return hidden


def place(position: Position | None) -> Entry:
    return {name: value for name, value in position._asdict().items() if value or name != "text"} if position else {}


def describe_timeline(playback: Playback, step: int) -> Entry:
    """Returns a timeline's entry. An event's `sent_ms` counts from `zero` plus the event's `shift_ms`."""
    outcomes = dict(playback.outcomes)
    events = [(event, outcomes.get(event)) for event in list(playback.events)]
    zero = next((outcome.zero for _, outcome in events if outcome), playback.zeros[0][1] if playback.zeros else None)
    rows: list[Entry] = []
    late = []
    for event, outcome in events:
        sent = outcome.sent if outcome else None
        row = event.describe() | {"sent_ms": None if sent is None else milliseconds(sent)}
        if outcome and zero is not None and (shift := milliseconds(outcome.zero - zero)):
            row["shift_ms"] = shift
        if sent is None:
            row["skipped" if outcome else "cancelled"] = True
        elif event.action in INPUTS:
            late.append(sent - event.at)
        rows.append(row)
    rows.sort(key=lambda row: row["at_ms"])
    late.sort()
    shares = {"median": 0.5, "p99": 0.99, "max": 1.0}
    lateness = {name: milliseconds(late[round(share * (len(late) - 1))]) for name, share in shares.items() if late}
    skipped = sum("skipped" in row for row in rows)
    never_sent = sum("cancelled" in row and row["action"] in INPUTS for row in rows)
    summary = {"sent": len(late), "skipped": skipped, "never_sent": never_sent, "lateness_ms": lateness or None}
    return {"zero": zero, "step": step, "clock": dict(playback.measured), **summary, "events": rows}


def _as_json(value: Any) -> str:
    """Encodes a list item by item, since no other thread runs during one call of the encoder."""
    if isinstance(value, list):
        return f"[{', '.join([json.dumps(item, default=str) for item in list(value)])}]"
    return json.dumps(value, default=str)


class Recorder:
    """Steps write to `data` and to their entries. A thread saves them, so that a killed run can still be read."""

    def __init__(self, results: Results, name: str, script: Path, clock: Clock) -> None:
        self._results, self._clock = results, clock
        self.began, self._began_real = clock.now(), time.monotonic()
        self.data: Entry = {
            "format": FORMAT,
            "status": "running",
            "exit_code": None,
            "name": name,
            "script": str(script),
            "started": datetime.now(timezone.utc).isoformat(timespec="milliseconds"),
            "started_monotonic": self.began,
            "clock": clock.describe(),
            "error": None,
            "steps": [],
            "steps_left_out": 0,
            "programs": [],
            "messages": [],
            "warnings": [],
        }
        self._count = 0
        self._unlisted: set[int] = set()
        self._passed_unlisted: deque[Entry] = deque(maxlen=_STEPS_BEFORE_A_FAILURE)
        self._failed_spans: deque[tuple[Entry, int]] = deque(maxlen=limits.NESTING)
        """The latest steps that failed, each with the index that follows its nested steps."""
        self._playing: dict[int, tuple[Playback, int]] = {}
        self._played: set[int] = set()
        self._timelines: list[Entry] = []
        self._over = threading.Event()
        self._changed = True
        self._saver = threading.Thread(target=self._keep_saving, name="gbscript-record", daemon=True)

    def start(
        self, hide: Callable[[Any], Any], has_secrets: Callable[[], bool], launched: list[Program], only_at_end: bool
    ) -> None:
        """Begins saving. `hide` masks the secrets in whatever is saved, and `launched` grows as programs start."""
        self._hide, self._has_secrets, self._launched = hide, has_secrets, launched
        self._save(final=False)
        if not only_at_end:
            self._saver.start()

    def clear(self) -> None:
        """Forgets the steps so far."""
        self.data.update(steps=[], steps_left_out=0, messages=[], warnings=[])
        self._playing, self._played, self._timelines = {}, set(), []
        self._passed_unlisted.clear()

    def now_ms(self) -> float:
        return milliseconds(self._clock.now() - self.began)

    def begin(self, name: str, position: Position, depth: int, listed: bool) -> Entry:
        entry = {"index": self._count, "name": name, "summary": "", **place(position), "depth": depth}
        entry |= {"status": "running", "start_ms": self.now_ms(), "duration_ms": None, "frames": []}
        self._count += 1
        if listed and len(self.data["steps"]) < _MOST_STEPS:
            self.data["steps"].append(entry)
            self._changed = True
        else:
            self.data["steps_left_out"] += 1
            self._unlisted.add(entry["index"])
        return entry

    def end(self, entry: Entry, status: str) -> None:
        """Closes a step's entry. A step that was not listed is listed now if it failed or took a screenshot."""
        entry.update(status=status, duration_ms=round(self.now_ms() - entry["start_ms"], 3))
        if status == "failed":
            self._failed_spans.append((entry, self._count))
        if entry["index"] in self._unlisted:
            self._unlisted.remove(entry["index"])
            has_picture = entry["frames"] and len(self.data["steps"]) < _MOST_STEPS
            if status not in ("failed", "interrupted") and not has_picture:
                self._passed_unlisted.append(entry)
                return
            self.data["steps"].append(entry)
            self.data["steps_left_out"] -= 1
        self._changed = True

    def list_last_turns(self, failed: int | None) -> None:
        """Lists the latest steps of the loops that a failure has ended. `failed` is the index of its innermost step."""
        steps = self.data["steps"]
        outer = [(step, end) for step, end in self._failed_spans if step["index"] <= (failed or 0) < end]
        for entry in self._passed_unlisted:
            if around := [step for step, end in outer if step["index"] < entry["index"] < end]:
                steps.append(entry)
                self.data["steps_left_out"] -= 1
                for loop in (loop for loop in around if "left_out" in loop):
                    loop["left_out"] -= 1
        self._passed_unlisted.clear()
        steps.sort(key=lambda step: step["index"])

    @contextlib.contextmanager
    def timeline(self, playback: Playback, step: Entry) -> Iterator[None]:
        """Records a playback under a step, and cancels the playback when the block ends."""
        number = step["timeline"] = len(self._timelines)
        self._timelines.append({"zero": None, "step": step["index"], "events": []})
        self._playing[number] = playback, step["index"]
        try:
            yield
        finally:
            playback.cancel()
            self._played.add(number)
            if skipped := sum(outcome.sent is None for outcome in playback.outcomes.values()):
                self.warn(f"line {step['line']}: {skipped} events were skipped, as their moment had long passed")

    def say(self, text: str) -> None:
        if len(messages := self.data["messages"]) < _MOST_MESSAGES:
            messages.append(text)

    def warn(self, text: str) -> None:
        if len(warnings := self.data["warnings"]) < _MOST_MESSAGES and text not in warnings:
            warnings.append(text)

    def add_program(self, program: Program) -> None:
        self.data["programs"].append(self._describe_program(program) | {"exit_code": program.code})

    def _describe_program(self, program: Program) -> Entry:
        entry = {"name": program.name, "command": program.command, "pid": program.id}
        entry |= {"stopped": program.stopped and program.exit_accepted}
        entry |= {"exit_code": program.process.returncode, "log": self._results.name_of(program.log)}
        return entry | {"log_tail": tail(program.log, LOG_LINES, LOG_BYTES)}

    def fail(self, found: tuple[Diagnostic, ...], step: int | None) -> None:
        listed = [{"message": d.message, "hint": d.hint, "severity": d.severity, **place(d.position)} for d in found]
        self.data["error"] = listed[0] | {"step": step, "more": listed[1:]}

    def add_fault(self, fault: Fault, instant: float) -> None:
        at_ms = milliseconds(instant - self.began)
        self.data["error"]["fault"] = {"kind": fault.kind, "signature": fault.signature, "at_ms": at_ms}

    def _keep_saving(self) -> None:
        pause, saved = _SAVE_EVERY, time.monotonic()
        while not self._over.wait(pause):
            if self._changed or self._playing or time.monotonic() - saved >= _SAVE_UNCHANGED_EVERY:
                self._changed, began, saved = False, time.thread_time(), time.monotonic()
                try:
                    self._save(final=False)
                except GbscriptError:
                    self._changed = True  # the last save reports it, if it lasts
                # A long timeline is slow to write, and must not keep the interpreter busy.
                pause = max(_SAVE_EVERY, 30 * (time.thread_time() - began))

    def _snapshot(self, final: bool) -> Entry:
        for number, playing in list(self._playing.items()):
            if number in self._played:
                del self._playing[number]
            self._timelines[number] = describe_timeline(*playing)
        present: Entry = {"duration_ms": self.now_ms(), "has_secrets": self._has_secrets()}
        if not final:
            present["programs"] = list(map(self._describe_program, self._launched[-_MOST_PROGRAMS_UNDER_WAY:]))
        self.data["real_duration_ms"] = milliseconds(time.monotonic() - self._began_real)
        data = self.data | present | self._results.listing(final)
        data = hide_user_data(data, self._hide) if present["has_secrets"] else data
        return data | {"timelines": self._timelines}

    def _save(self, final: bool) -> Entry:
        data = self._snapshot(final)
        with written_whole(self._results.folder / RECORD) as path:
            path.write_text("{" + ", ".join(f'"{key}": {_as_json(value)}' for key, value in data.items()) + "}")
        return data

    def finish(self, error: GbscriptError | None) -> Entry:
        """Saves the final record. If that raises, `give_up` is what is left."""
        self._over.set()
        if self._saver.ident:
            self._saver.join()
        status = "passed" if error is None else "interrupted" if isinstance(error, Interrupted) else "failed"
        self.data.update(status=status, exit_code=error.exit_code if error else 0)
        return self._save(final=True)

    def give_up(self, error: GbscriptError | None) -> Entry:
        """Changes the status of the last record that was saved, in place, which works even on a full disk."""
        with contextlib.suppress(OSError), (self._results.folder / RECORD).open("r+b", buffering=0) as file:
            if (offset := file.read(64).find(b'"running"')) >= 0:
                os.pwrite(file.fileno(), b'"failed" ', offset)
        self.data.update(status="failed", exit_code=(error or GbscriptError).exit_code)
        return self._snapshot(final=True)

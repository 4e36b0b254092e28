"""report.html: one run, rendered from its run.json and the files that the record names."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from gbscript.errors import GbscriptError
from gbscript.processes.logs import tail
from gbscript.report.index import update_index
from gbscript.report.stored import naming_damage, read_record
from gbscript.report.turns import TRANSCRIPT, read_episode
from gbscript.results.folder import RECORD, REPORT
from gbscript.results.record import LOG_BYTES, LOG_LINES, Entry
from gbscript.timeline.events import RELEASES

_MOST_TIMELINES = 200
_STEPS_AT_EACH_END = 1000
"""With these two limits, a browser opens the page of any run in about a second."""


def write_report(folder: Path) -> Path:
    """Writes a run's report.html, and brings the index of its suite up to date if it has one."""
    from gbscript.report.markup import write_page  # slow to load, and not needed until a run is over

    run = read_record(folder)
    with naming_damage(folder / RECORD):
        names = describe_run(folder, run)
        written = (file["path"] for file in run["files"] if file["by"] == "gbscript")
        transcript = next((folder / path for path in written if Path(path).name == TRANSCRIPT), None)
        episode = transcript and read_episode(transcript, folder)
        return write_page(folder / REPORT, "report.html.j2", episode=episode, index=update_index(folder, run), **names)


def leave_report(folder: Path) -> str | None:
    """Writes a run's report, or returns why it could not. The run's verdict stands either way."""
    try:
        write_report(folder)
    except Exception as error:
        return f"there is no report: {error.message if isinstance(error, GbscriptError) else repr(error)}"
    return None


def describe_run(folder: Path, run: Entry) -> dict[str, Any]:
    """Returns the names that run.html.j2 is filled with."""
    from gbscript.report.frames import Gallery
    from gbscript.report.last_seconds import moments_of, sent_inputs
    from gbscript.report.rolls import describe_timelines

    failed_step, last_seconds = _failed_step(run), run.get("last_seconds", {"frames": [], "inputs": []})
    fault_ms = (run["error"] or {}).get("fault", {}).get("at_ms", math.inf)
    # The run lets go of its keys after a fault.
    last_seconds["inputs"] = [i for i in last_seconds["inputs"] if i["at_ms"] < fault_ms or i["action"] not in RELEASES]
    return {
        "run": run,
        "failed_step": failed_step,
        "steps": _listed_steps(run["steps"]),
        "gallery": Gallery(folder, [*run["steps"], last_seconds], failed_step),
        "moments": moments_of(last_seconds),
        "last_inputs": sent_inputs(last_seconds["inputs"]),
        "rolls": describe_timelines(run, _MOST_TIMELINES),
        "programs": _programs_so_far(folder, run) if run["status"] == "running" else run["programs"],
    }


def _listed_steps(steps: list[Entry]) -> list[Entry]:
    """Keeps both ends of a long run and, between them, the steps that have something to show."""
    middle = range(_STEPS_AT_EACH_END, len(steps) - _STEPS_AT_EACH_END)
    return [
        step
        for number, step in enumerate(steps)
        if number not in middle
        or step["frames"]
        or step.keys() & {"timeline", "left_out"}
        or step["status"] not in ("passed", "skipped")
    ]


def _failed_step(run: Entry) -> Entry | None:
    """Returns the step that failed or, in a run that was killed, the innermost step under way."""
    if run["error"]:
        return next((step for step in run["steps"] if step["index"] == run["error"]["step"]), None)
    return next((step for step in reversed(run["steps"]) if step["status"] == "running"), None)


def _programs_so_far(folder: Path, run: Entry) -> list[Entry]:
    """Returns a killed run's programs with the present ends of their logs."""
    programs: list[Entry] = run["programs"]
    # Logs are masked when a run ends, so only the tails in a killed run's record are free of its secrets.
    if run["has_secrets"]:
        return programs
    return [p | {"log_tail": tail(folder / p["log"], LOG_LINES, LOG_BYTES) or p["log_tail"] or ""} for p in programs]

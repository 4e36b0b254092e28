"""Gives a program the same process ids in every run, in a pid namespace of its own."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from pathlib import Path

from gbscript.machine import search_path

_SET_LAST_ID = 'echo "$0" > /proc/sys/kernel/ns_last_pid && exec "$@"'


def children(pid: int) -> list[int]:
    """Returns the processes that a process's first thread has started or adopted, the oldest first."""
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_bytes().split()]


@functools.cache
def _wrapper() -> tuple[list[str], list[str]] | None:
    """Returns the words before and after the id in a command that works on this machine, if one does."""
    unshare, setpriv = (shutil.which(name, path=search_path()) for name in ("unshare", "setpriv"))
    if not (unshare and setpriv and os.path.exists("/proc/thread-self/children")):
        return None
    isolate = ["--pid", "--fork", "--kill-child", "--mount-proc", "--propagation=slave", "/bin/sh", "-c", _SET_LAST_ID]
    as_root = [unshare, *isolate], list[str]()
    as_user = (
        [unshare, "--map-current-user", "--keep-caps", *isolate],
        [setpriv, "--ambient-caps=-all", "--inh-caps=-all"],
    )
    for before, after in [as_root] * (os.geteuid() == 0) + [as_user]:
        trial = [*before, "1000", *after, "/bin/sh", "-c", ":"]
        if not subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode:
            return before, after
    return None


def with_ids_from(first_id: int, command: list[str]) -> list[str] | None:
    """Returns a command whose children count their ids from `first_id`, or None if the machine does not allow that."""
    wrapper = _wrapper()
    return [*wrapper[0], str(first_id - 1), *wrapper[1], *command] if wrapper else None

"""What gbscript knows of engines and runtimes, as data: how each shows an uncaught error, and what it needs."""

from __future__ import annotations

import os
import re
from typing import NamedTuple


class Runtime(NamedTuple):
    """How a runtime prints an uncaught error. Each field but the name is a regex, in which ^ and $ match at lines."""

    name: str
    begins: str
    """Matches where the error's text begins."""
    type: str
    """Its group is the type of the error."""
    place: str
    """Its groups are a place in the program. Of several places outside libraries, the innermost counts."""
    innermost_last: bool = False


_LUA_TYPE = r"\A.*?(attempt to \w+|bad argument|assertion failed|stack overflow|module .* not found|Syntax error)"
_LUA_REST = r".*\n(?:(?!Error: |\S*lua[\w.-]*: ).*\n){0,20}?stack traceback:"
_LUA_PLACE = r"([^\s:]+):(\d+):"

RUNTIMES = (
    Runtime(
        "Python",
        r"^[ +]*(?:Exception Group )?Traceback \(most recent call last\):$"
        r"|^  File .*, line \d+\n(?:    .*\n)+\w+Error: ",
        r"^(?: +\| )?([A-Za-z_][\w.]*)(?::|$)",
        r'File "([^"]+)", line (\d+)',
        innermost_last=True,
    ),
    Runtime(
        "Godot",
        r"^(?:USER )?SCRIPT ERROR: |^Debugger Break, Reason: ",
        r"(?:ERROR|Reason): '?(?:[\w:]+: )?([A-Za-z]+(?: [a-z]+)?)",
        r"res://([^\s:]+):(\d+)",
    ),
    Runtime("LÖVE", rf"^Error: {_LUA_REST}", _LUA_TYPE, _LUA_PLACE),
    Runtime("Lua", rf"^\S*lua[\w.-]*: {_LUA_REST}", _LUA_TYPE, _LUA_PLACE),
    Runtime("Java", r'^Exception in thread ".*" [\w.$]+', r'" ([\w.$]+)', r"^\s+at (\S+)\(\S+?(?::(\d+))?\)"),
    Runtime(
        ".NET",
        r"^Unhandled [Ee]xception[.:]|^\[ERROR\] FATAL UNHANDLED EXCEPTION",
        r"([\w.]+Exception)\b",
        r"^\s+at ([^\s(]+) ?\(.*?(?::(?:line )?(\d+))? *$",
    ),
    Runtime("Rust", r"^thread '.*' (?:\(\d+\) )?panicked at ", r"(panic)", r"([^\s']+\.rs):(\d+)"),
    Runtime("Node", r"^\S+:\d+\n.*\n *\^+ *\n", r"^(\w*Error)\b", r"([^\s(]+?):(\d+)(?::\d+\)?)?$"),
    Runtime(
        "Chromium",
        r'^\[.*:CONSOLE[:(]\d+\)?\] "Uncaught ',
        r"Uncaught (?:\(in promise\) )?(\w*Error)",
        r'", source: (\S*) \((\d+)\)',
    ),
    Runtime(
        "Unity",
        r"^\w*Exception: .*\n(?:  at \S+ \(|\S+ \(.*\) \(at )",
        r"(\w*Exception)",
        r"^(?:  at )?(\S+) \(.*?(?::(\d+))?[ )]*$",
    ),
    Runtime(
        "sanitizer",
        r"^(?:==\d+== ?)?(?:ERROR|WARNING): \w+Sanitizer: |^\S+:\d+:\d+: runtime error: ",
        r"(?:Sanitizer|runtime error): ([A-Za-z-]+(?: (?!on )[a-z]+)?)",
        r"^(?:\s+#\d+ .* \(?)?([^\s(]+?)(?::(\d+)|\+(0x[0-9a-f]+))",
    ),
)

LIBRARY_PLACE = (
    r"/lib/python\d|-packages/|^<frozen |^(?:java|javax|jdk|sun)[./]|^node:|node_modules/|^System\.|^Unity"
    r"|^/rustc/|\.cargo/|[\]\"]$|^boot\.lua|sanitizer|/lib[\w+-]+\.so|^\.\./"
)
"""Matches a place in a runtime or a library, which many bugs share."""

ERRORS_OF_BEING_STOPPED = r"BrokenPipe|EOFError|Connection\w*Error|KeyboardInterrupt|EPIPE"
"""Matches the types of error that one process of a program meets because another has been stopped first."""


class Needs(NamedTuple):
    """What is added to the launch of a program whose file's name matches the regex `program`."""

    program: str
    flags: tuple[str, ...] = ()
    seed_flags: tuple[str, ...] = ()
    """Added on the virtual clock, with a number from the seed for `{}`."""
    threads_race: bool = False
    """Its threads' order within an instant varies, so on the virtual clock their work must cost no game time."""
    differs: str | None = None
    """What may differ from run to run on the virtual clock all the same."""


NEEDS = (
    Needs(
        r"chromium(-browser)?|(google-)?chrome(-stable)?|electron",
        flags=("--enable-logging=stderr",),
        seed_flags=("--js-flags=--random-seed={}",),
        threads_race=True,
        differs="its processes start in varying order, which can move a page's clock by a frame or by part of one",
    ),
    Needs(r"java|mono", threads_race=True),
)


def needs_of(command: list[str]) -> Needs:
    name = os.path.basename(command[0])
    return next((needs for needs in NEEDS if re.fullmatch(needs.program, name)), Needs(name))

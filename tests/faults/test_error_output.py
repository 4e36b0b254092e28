"""Signatures of errors as real runtimes print them, with other output around."""

import subprocess
import sys

import pytest

from gbscript.machine import find_program
from gbscript.processes.error_output import ErrorOutput

PYTHON = [sys.executable]
SANITIZED = ["sh", "-c", 'cc -g -fsanitize=address,undefined -o built "$0" && ASAN_OPTIONS=detect_leaks=0 ./built']


@pytest.mark.parametrize(
    ("command", "name", "source", "signature"),
    [
        (PYTHON, "a.py", "def f():\n  1 / 0\nf()", "Python ZeroDivisionError at a.py:2"),
        (PYTHON, "a.py", "import json\njson.loads('x')", "Python json.decoder.JSONDecodeError at a.py:2"),
        (PYTHON, "a.py", "try: 1 / 0\nexcept Exception:\n  [][0]", "Python IndexError at a.py:3"),
        (PYTHON, "a.py", "\nif", "Python SyntaxError at a.py:2"),
        (["lua5.1"], "a.lua", "local t\nprint(t.x)", "Lua attempt to index at a.lua:2"),
        (["node"], "a.js", "\nnull.x", "Node TypeError at a.js:2"),
        (
            SANITIZED,
            "a.c",
            "#include <stdlib.h>\nint main() { volatile char *p = malloc(1); free((void *)p);\nreturn *p; }",
            "sanitizer heap-use-after-free at a.c:3",
        ),
    ],
)
def test_an_error_is_named_by_its_type_and_its_place(tmp_path, command, name, source, signature):
    if not find_program(command[0]):
        pytest.skip(f"needs {command[0]}")
    (tmp_path / name).write_text(source)
    printed = subprocess.run([*command, name], cwd=tmp_path, capture_output=True, text=True).stderr
    (log := tmp_path / "log").write_text("")
    output = ErrorOutput(log, None)
    for line in f"Error: a game's own words\nERROR: and an engine's\n{printed[:30]}".splitlines(keepends=True):
        with log.open("a") as file:
            file.write(line)
        assert output.find(0, last=False) is None
    with log.open("a") as file:
        file.write(f"{printed[30:]}Score: 10\n{printed}")
    assert output.find(0, last=False).signature == signature

"""A `--set` value is what was typed, and only an input is looked up from the working directory."""

import pytest

from gbscript.cli.assignments import read_assignments
from gbscript.runtime.options import Options
from gbscript.runtime.session import run_script

SONG = "t,lane\n100,1\n"
REWRITES = """
    vars: {song: other}
    steps:
      - read_table: {path: "%s", as: notes}
      - write: {path: "%s", csv: [{hits: "${len(notes)}"}]}
"""


@pytest.fixture
def run(workspace, monkeypatch):
    def run(script, assignment):
        record = run_script(script, workspace.out, Options(read_assignments([assignment])))
        assert record.passed, record.diagnostics
        return record.names

    monkeypatch.chdir(workspace.folder)
    return run


@pytest.mark.parametrize(
    ("path", "value"), [("${song}.csv", "songs/one"), ("${song}", "songs/one.csv"), ("${song}/one.csv", "songs")]
)
def test_an_output_goes_to_the_results_folder(workspace, run, path, value):
    song = workspace.write(SONG, "songs/one.csv")
    run(workspace.write(REWRITES % (path, path)), f"song={value}")
    assert (song.read_text(), (workspace.out / "songs/one.csv").read_text()) == (SONG, "hits\n1\n")


def test_an_input_in_the_results_folder_is_not_overwritten(workspace):
    song = workspace.write(SONG, "one.csv")
    assert "is an input of this run" in workspace.fails(REWRITES % ("one.csv", "one.csv"), code=2, out=workspace.folder)
    assert song.read_text() == SONG


@pytest.mark.parametrize(
    ("path", "value", "text"),
    [
        ("${name}", "levels/one.txt", "here"),
        ("${name}/one.txt", "levels", "here"),
        ("${name}.txt", "levels/one", "beside"),
        ("${name}", "two.txt", "beside"),
    ],
)
def test_where_an_input_is_found(workspace, run, path, value, text):
    workspace.write("here", "levels/one.txt")
    for name in ("levels/one.txt", "two.txt"):
        workspace.write("beside", f"scripts/{name}")
    script = workspace.write(f"- read_text: {{path: '{path}', as: text}}", "scripts/read.gbs.yaml")
    assert run(script, f"name={value}")["text"] == text


def test_a_value_does_not_become_the_path_of_a_folder_of_its_name(workspace, run):
    (workspace.folder / "forest").mkdir()
    assert run(workspace.write("vars: {level: forest}\nsteps: []"), "level=forest")["level"] == "forest"

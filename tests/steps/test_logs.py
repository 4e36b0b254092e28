"""assert_log and assert, and the ways in which they could pass wrongly."""

import os
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gbscript.errors import StepFailure
from gbscript.language.patterns import compile_pattern
from gbscript.step_api.watch_state import Reactions
from gbscript.targets.log_search import LogSearch


class Log:
    """A log that the test writes piece by piece, with as much of a run as a search needs."""

    def __init__(self, folder):
        self.path, self.now = folder / "game.log", 0.0
        self.path.write_bytes(b"")
        programs, clock = SimpleNamespace(latest=None, log_marks={}), SimpleNamespace(now=lambda: self.now)
        self.ctx = SimpleNamespace(out=folder, programs=programs, clock=clock, sleep=lambda seconds: None)
        self.ctx.reactions = Reactions()

    def write(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def search(self, new=True):
        return LogSearch(self.ctx, None, self.path, new)

    def take(self, wanted, final=False, new=True):
        return [match["line"] for match in self.search(new).look(wanted, final)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("logs")


def pieces(data, cuts):
    ends = sorted({cut % (len(data) + 1) for cut in cuts} | {len(data)})
    return [data[start:end] for start, end in zip([0, *ends], ends, strict=False)]


LINES = st.lists(st.sampled_from(["hit", "é hit ♪", "\x1b[1mh\x1b(B\x1b[mit", "miss", ""]), max_size=8)
CUTS = st.lists(st.integers(0, 200), max_size=12)


@given(lines=LINES, cuts=CUTS, ending=st.sampled_from(["\n", "\r\n"]), closed=st.booleans(), regex=st.booleans())
def test_new_matches_each_line_once_however_the_writes_are_split(folder, lines, cuts, ending, closed, regex):
    log, wanted, numbers = Log(folder), compile_pattern("h.t") if regex else "hit", []
    for piece in pieces((ending.join(lines) + ending * closed).encode(), cuts):
        log.write(piece)
        numbers += [match["number"] for match in log.search().look(wanted)]
    for _ in range(2):
        numbers += [match["number"] for match in log.search().look(wanted, final=True)]
    assert numbers == [number for number, line in enumerate(lines, 1) if "it" in line]


@given(count=st.integers(1, 6), cuts=CUTS, closed=st.booleans())
def test_steps_that_each_want_the_next_line_all_get_it(folder, count, cuts, closed):
    log, lines = Log(folder), [f"<{number}>" for number in range(count)]
    waiting, search = list(lines), log.search()
    for piece in pieces(("\n".join(lines) + "\n" * closed).encode(), cuts):
        log.write(piece)
        while waiting and search.look(waiting[0]):
            waiting, search = waiting[1:], log.search()
    assert waiting == []
    assert not any(log.take(line, final=True) for line in lines)


@given(cuts=CUTS)
def test_text_that_spans_lines_is_seen_however_the_writes_are_split(folder, cuts):
    log = Log(folder)
    wanting, forbidding, failures = log.search(False), log.search(False), 0
    for piece in pieces(b"ok\nTraceback\n  line 1\nok\n", cuts):
        log.write(piece)
        found = wanting.look("Traceback\n  line")
        try:
            forbidding.look(None, banned=["Traceback\n  line"])
        except StepFailure:
            failures += 1
    assert [match["number"] for match in found] == [2]
    assert failures


def test_the_rest_of_a_line_is_new_when_it_comes(folder):
    log = Log(folder)
    log.write(b"Loading...")
    assert log.take("Loading") == ["Loading..."]
    log.write(b" done\n")
    assert log.take("Loading") == []
    assert log.take("done") == ["Loading... done"]


def test_a_search_from_the_start_does_not_make_old_lines_new_again(folder):
    log = Log(folder)
    log.write(b"ready\nGO\n")
    assert log.take("GO") and log.take("ready", new=False)
    assert log.take("GO") == []


def test_no_empty_line_follows_the_last_newline(folder):
    log = Log(folder)
    log.write(b"ready\n")
    assert log.take(compile_pattern("(?m)^$"), final=True) == []


def test_text_across_the_cut_in_a_very_long_line_is_seen(folder):
    log = Log(folder)
    log.write(b"x" * (2**20 - 2) + b"ERROR" + b"x" * 99)
    assert len(log.take("ERROR")) == 1


@pytest.mark.parametrize(("padding", "pause"), [(0, 0.1), (4096 - len("score 1"), 0.6)])
def test_a_number_that_may_be_half_written_is_not_taken(folder, padding, pause):
    log, wanted = Log(folder), compile_pattern(r"score \d+")
    log.write(b"\n" * padding + b"score 1")
    search = log.search()
    assert search.look(wanted) == []
    time.sleep(pause)
    assert search.look(wanted) == []
    log.write(b"20\n")
    assert search.look(wanted)[0]["text"] == "score 120"


def test_start_clock_takes_a_line_that_came_with_an_earlier_match(workspace):
    printed = workspace.fails(r"""
        - launch: [sh, -c, 'printf "ready\nGO"; sleep 99']
        - assert_log: {contains: ready, new: true}
        - start_clock: {log: GO}
        - press: {key: a, at: 0ms}
        - assert_log: {contains: GO, new: true, timeout: 50ms}
    """)
    assert "waited 50ms for 'GO'" in printed


@pytest.mark.parametrize(
    ("data", "arguments"),
    [
        ("ERROR\n".encode("utf-16"), "absent: ERROR"),
        ("ERROR".encode("utf-16-be"), "regex: ERROR, absent: true"),
        (b"ok\n" + "ERROR\n".encode("utf-32"), "contains: ok, fail_on: ERROR"),
        ("ready\n".encode("utf-16"), "contains: ready, timeout: 0s"),
        ("échec\n".encode("latin-1"), "absent: échec"),
    ],
)
def test_a_log_in_another_encoding_is_an_error(workspace, data, arguments):
    (workspace.folder / "game.log").write_bytes(data)
    assert "game.log is not UTF-8" in workspace.fails(f"- assert_log: {{path: game.log, {arguments}}}", 2)


def test_a_stray_byte_does_not_spoil_a_log(workspace):
    (workspace.folder / "game.log").write_bytes(b"a\0b \xff\nready\n")
    assert workspace.passes("- assert_log: {path: game.log, contains: ready, absent: ERROR}").data["warnings"] == []


def test_a_pipe_is_no_log(workspace):
    os.mkfifo(pipe := workspace.folder / "pipe")
    assert "is not a regular file" in workspace.fails(f"- assert_log: {{path: {pipe}, absent: ERROR}}", 2)


def test_a_pass_that_says_little_gets_a_warning(workspace):
    record = workspace.passes(r"""
        - run: echo won=maybe
        - assert_log: {regex: 'won=(?P<won>\w+)', as: m}
        - assert: ${m.won}
        - assert: ${[n > 1 for n in [1, 2]]}
        - assert_log: {regex: 'won|'}
        - assert: ${m and m.won == 'maybe'}
    """)
    text, listed, empty = record.data["warnings"]
    assert text.startswith('line 3: ${m.won} is the text "maybe"')
    assert "use all() or any()" in listed
    assert "/won|/ can match empty text" in empty

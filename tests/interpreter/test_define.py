"""Steps and functions of a script's own."""

import pytest

from tests.support.fakes import FakeExecutor

SOLVER = """
import numpy
import gbscript

@gbscript.function
def spoil(cells, by=1):
    cells.append("spoiled")
    return {"pair": (1, 2), "array": numpy.arange(2) * by}

@gbscript.function
def divide(by):
    return 1 / by

@gbscript.function
def forever(_):
    while True:
        pass

def hidden():
    return 1
"""


def said(text):
    return [entry for _, entry in FakeExecutor(text).run()]


def test_arguments_defaults_and_what_a_step_gives():
    assert said("""
        vars: {unit: px, total: outer}
        define:
          measure:
            args: {json: , at: 007, twice: "${json * 2}"}
            steps: [{set: {total: "${json + twice}"}}, {show: "${at} ${unit}"}]
            gives: ${total}
          show: {args: [text], steps: [{say: "${text}"}]}
        steps:
          - measure: 2
          - measure: {json: 1, at: 1.10, twice: 5, as: got}
          - say: ${got} ${total}
    """) == ["007 px", "1.10 px", "6 outer"]


def test_a_step_may_call_itself_until_its_condition_ends_that(workspace):
    record = workspace.passes("""
        define:
          count_down:
            args: [n]
            steps: [{say: "${n}"}, {count_down: {n: "${n - 1}", if: "${n > 1}"}}]
        steps:
          - count_down: 2
          - count_down: ${3 + 0 * int(elapsed())}
    """)
    assert record.data["messages"] == ["2", "1", "3", "2", "1"]


def test_a_step_of_timed_steps_joins_the_timeline_and_the_dry_run(workspace):
    plan = workspace.plan("""
        define:
          tap: {args: [when, key], steps: [{press_at: {at: "${when}", key: "${key}"}}]}
        steps:
          - tap: {when: 2s, key: a}
          - press_at: {at: 1s, key: b}
          - for_each: {in: [c], steps: [{tap: {when: 3s, key: "${item}"}}]}
    """)
    (timeline,) = plan["timelines"]
    assert [(e["at_ms"], e["key"]) for e in timeline["events"][::2]] == [(1000, "b"), (2000, "a"), (3000, "c")]


def test_a_yaml_file_gives_its_steps_which_find_its_files_and_are_listed(workspace):
    workspace.write("seven", "parts/word.txt")
    workspace.write(
        """
        vars: {mark: "!"}
        define:
          shout:
            description: Reads the word aloud.
            steps: [{read_text: {path: word.txt, as: word}}]
            gives: ${upper(word) + mark}
        """,
        "parts/steps.yaml",
    )
    assert workspace.passes("uses: parts/steps.yaml\nsteps: [{shout: {as: loud}}]").names["loud"] == "SEVEN!"
    assert "Reads the word aloud" in workspace.command("steps", "test.gbs.yaml").stdout


@pytest.mark.parametrize(
    ("define", "call", "message"),
    [
        ("go: [go]", "go", ":2:8: error: steps are nested more than 100 deep"),
        ("go: [back, back]\n  back: [go, go]", "go", "nested more than 100 deep"),
        ("go: {args: [a], steps: [{say: '${b}'}]}", "go: 1", ":2:36: error: undefined name 'b'"),
        ("go: {args: [a], steps: [{wait: '${a}'}]}", "go: 20", "write 20ms or 20s"),
        ("go: {args: [a], steps: [{say: hi}]}", "go", ":4:3: error: go needs 'a'"),
        ("go: {args: [cell], steps: [{say: hi}]}", "go: {cel: 1}", "did you mean 'cell'?"),
        ("go: {args: [a, a], steps: [{say: hi}]}", "say: hi", "named twice"),
        ("go: {step: [{say: hi}]}", "say: hi", "did you mean 'steps'?"),
        ("go: [{sai: hi}]", "say: hi", "unknown step 'sai'"),
        ("go: [{say: hi}]", "go: {as: result}", "gives no result"),
        ("go: [{set: {inner: 1}}]", "go\n- say: ${inner}", "undefined name 'inner'"),
    ],
)
def test_faults_are_found_before_the_run(workspace, define, call, message):
    assert message in workspace.fails(f"define:\n  {define}\nsteps:\n- {call}", code=2)
    assert workspace.record()["steps"] == []


def test_endless_recursion_that_only_the_live_run_meets_is_an_error_too(workspace):
    printed = workspace.fails("define:\n  go: [{retry: {times: 1, steps: [go]}}]\nsteps: [go]", code=2)
    assert "test.gbs.yaml:2:35: error: steps are nested more than 100 deep" in printed


def test_a_function_gets_a_copy_and_gives_plain_data(workspace):
    workspace.write(SOLVER, "solver.py")
    record = workspace.passes("""
        uses: solver.py
        vars: {cells: [1], half: "${divide(2)}"}
        steps:
          - set: {now: "${spoil(cells, by=3)}", late: "${spoil([elapsed()]).pair}"}
    """)
    expected = {"cells": [1], "half": 0.5, "now": {"pair": [1, 2], "array": [0, 3]}, "late": [1, 2]}
    assert expected.items() <= record.names.items()


def test_a_function_that_raises_or_never_returns_or_is_not_marked(workspace):
    workspace.write(SOLVER, "solver.py")
    script = "uses: solver.py\ntimeout: 200ms\nsteps:\n- say: ${%s}"
    printed = workspace.fails(script % "divide(0)", code=2)
    assert ":4:10: error: divide raised ZeroDivisionError: division by zero (solver.py, line 11)" in printed
    assert "timeout of 200ms has passed" in workspace.fails(script % "forever(elapsed())")
    assert "unknown function 'hidden'" in workspace.fails(script % "hidden()", code=2)


def test_a_second_run_sees_the_edits_to_a_file_and_its_sibling(workspace):
    for number in (1, 2):
        workspace.write(f"TENS = {number}0", "tens.py")
        source = f"import gbscript\nfrom .tens import TENS\n@gbscript.function\ndef f():\n    return TENS + {number}"
        workspace.write(source, "own.py")
        assert workspace.passes("uses: own.py\nsteps: [{set: {n: '${f()}'}}]").names["n"] == 11 * number


def test_repeat_for_a_time_and_an_until_that_never_holds(workspace):
    record = workspace.passes("""
        - repeat:
            duration: 100ms
            until: ${index < 0}
            must: false
            steps: [{wait: 30ms}, {set: {turns: "${index + 1}"}}]
        - set: {took: "${elapsed()}"}
        - repeat: {duration: 1h, until: "${index == 2}", steps: [{wait: 1ms}]}
    """)
    assert 1 <= record.names["turns"] <= 4 and record.names["took"] >= 0.1
    assert record.data["warnings"] == []
    script = "- repeat: {times: 2, %s, steps: [{say: hi}]}"
    assert "${index > 5} never held, in 2 turns" in workspace.fails(script % 'until: "${index > 5}"')
    assert "must needs `until`" in workspace.fails(script % "must: true", code=2)

"""Text that says `false` must not pass for true."""

import pytest

CAPTURE = "- run: echo won=%s\n- assert_log: {regex: 'won=(?P<won>\\w+)', as: m}\n"


@pytest.mark.parametrize(
    ("word", "step"),
    [
        ("false", 'repeat: {times: 3, until: "${m.won}", steps: [{say: again}]}'),
        ("False", 'say: {text: won, if: "${m.won}"}'),
        ("no", "assert: ${m.won}"),
        ("nil", "assert: ${true and m.won}"),
    ],
)
def test_captured_text_is_no_condition(workspace, word, step):
    assert "hint: compare it" in workspace.fails(f"{CAPTURE % word}- {step}", code=2)


@pytest.mark.parametrize(
    "source",
    ["w and 1", "not (w or 1)", "not w", "all([w])", "any([w])", "bool(w)", "1 if w else 2", "[1 for x in [w] if x]"],
)
def test_the_text_false_is_refused_wherever_an_expression_tests_it(workspace, source):
    printed = workspace.fails(f"vars: {{w: 'false'}}\nsteps:\n- say: ${{{source}}}", code=2)
    assert 'the text "false" is used as a condition' in printed


def test_other_text_is_true_unless_empty_and_a_default_may_be_any_text(workspace):
    record = workspace.passes("""
        - set: {a: "${'' or 'none' or 1}", b: "${'north' and 1}", c: "${'false' == 'true'}"}
    """)
    assert [record.names[name] for name in "abc"] == ["none", 1, False]

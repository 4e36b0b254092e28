import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gbscript.language.diagnostics import ScriptError
from gbscript.language.nodes import Document
from gbscript.language.templates import data_template
from gbscript.language.values import as_text


def load(text):
    return data_template(Document(text, "x.yaml").root).fill({})


def test_scalars_are_typed_as_in_yaml_1_2_and_keep_their_spelling():
    values = load("[007, 1.10, 0x1F, 1e3, No, on, true, ~, '1', 12:30, 2026-01-01]")
    assert values == [7, 1.1, 31, 1000.0, "No", "on", True, None, "1", "12:30", "2026-01-01"]
    assert [as_text(value) for value in values[:4]] == ["007", "1.10", "0x1F", "1e3"]


def test_aliases_and_merges():
    assert load("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: *a") == {
        "a": {"x": 1, "y": 2},
        "b": {"x": 1, "y": 3},
        "c": {"x": 1, "y": 2},
    }


def test_nodes_know_their_place():
    node = Document("a:\n  - 1\n  - b: x\n", "x.yaml").root.items["a"].items[1].items["b"]
    assert (str(node.position), node.position.source) == ("x.yaml:3:8", "  - b: x")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: !!python/object/apply:os.system [x]", "tags are not supported"),
        ("a: &a [*a]", "unknown alias *a"),
        ("a: 1\n---\nb: 2", "a second YAML document"),
        ("a: 1\nb: \x00", "x.yaml:2:4: error: invalid YAML: control character"),
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("a:\u00a01\nb: 2", "no-break space"),
        ("a:\n\tb: 1", "indent with spaces"),
        ('a: "\\d+"', "single quotes"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ScriptError) as raised:
        load(text)
    assert message in str(raised.value)


texts = st.text(st.characters(codec="ascii", exclude_characters="$"), max_size=8)
data = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)


@given(data)
def test_json_is_read_as_it_is(value):
    assert load(json.dumps(value)) == value


@given(st.text("ab1 :-[]{},#&*!|>'\"\n\t$%?\\<", max_size=25))
def test_any_text_gives_a_tree_or_a_message_with_a_place(text):
    try:
        Document(text, "x.yaml")
    except ScriptError as error:
        assert 1 <= error.diagnostics[0].position.line <= text.count("\n") + 2

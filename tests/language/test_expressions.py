import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gbscript.language.diagnostics import Position, ScriptError
from gbscript.language.functions import FUNCTIONS
from gbscript.language.nodes import Scalar
from gbscript.language.templates import command_template, text_template
from gbscript.language.values import Unknown, size_of

NAMES = {
    "n": 7,
    "word": "Lane",
    "rows": [{"t": 30, "lane": 1}, {"t": 10, "lane": 0}, {"t": 20, "lane": 1}],
    "data": "${n}",
    "input": 1,
    "order": {"items": 2, "1": "one"},
}


def scalar(text):
    return Scalar(Position("x.yaml", 1, 1, text), text, plain=True)


def fill(text, **names):
    template = text_template(scalar(text))
    for expression in template.expressions():
        expression.bind(FUNCTIONS)
    return template.fill(NAMES | names)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("1 + 2 * 3 - -1", 8),
        ("-2 ** 2", -4),
        ("7 // 2 + 7 % 2 + 1 / 4 + 0x10 + 1e2", 120.25),
        ("0 <= n < 7", False),
        ("n not in [1, 2] and not false", True),
        ("null or 'x'", "x"),
        ("'big' if n > 5 else 1 / 0", "big"),
        ("input + order.items", 3),
        ("order[1]", "one"),
        ("rows[-1].t", 20),
        ("word[1:3] + word[::-1]", "anenaL"),
        ("[r.t for r in sorted(rows, 't') if r.lane == 1]", [20, 30]),
        ("[[i, r.t] for i, r in enumerate(rows, 1)][0]", [1, 30]),
        ("[a * b for a in [1, 2] for b in (3, 4) if a + b > 4]", [4, 6, 8]),
        ("{r.lane: r.t for r in rows}", {1: 20, 0: 10}),
        ("{'a': {'b': '}'}}.a.b", "}"),
        ("{'a': 1} + {'b': 2}", {"a": 1, "b": 2}),
        ("sum(r.t for r in rows)", 60),
        ("[b for a in [] for b in [1 / 0]]", []),
        ("[b for a in range(9999) if a == 1 for b in range(9999)][-1]", 9998),
        ("[b for a in range(3) for b in range(a)]", [0, 0, 1]),
        ("[n for n in [1]] + [n]", [1, 7]),
        ("min(rows, by='t').t + max(1, 2) + max([], default=0)", 12),
        ("len(group_by(rows, 'lane')[1])", 2),
        ("[b and b.t for a, b in pair_up(rows, [{'t': 19, 'lane': 1}] * 3, 't', 'lane', within=11)]", [19, None, 19]),
        ("zip([1, 2], 'ab')", [[1, "a"], [2, "b"]]),
        ("round(mean([1, 2, 2]), 2) + median([1, 9, 3, 5])", 5.67),
        ("', '.join(word.lower().split('a'))", "l, ne"),
        ("format(0.985, '.1%')", "98.5%"),
        (r"find_all('a1 b22', '(\w)(\d+)')", [["a", 1], ["b", 22]]),
        ("get(order, 'none', 3)", 3),
        ("from_json('{\"a\": [1]}').a", [1]),
    ],
)
def test_values(source, value):
    assert fill("${" + source + "}") == value


def test_text_interpolates_and_a_lone_expression_keeps_its_type():
    assert fill("${n}") == 7
    assert fill("${n}ms ${n > 1} ${null} ${[1, 'a']}") == '7ms true null [1, "a"]'
    assert fill("$${n} costs $5, $n or $$") == "${n} costs $5, $n or $$"


def test_data_is_never_evaluated():
    assert fill("<${data}>") == "<${n}>"


def test_a_command_is_split_before_its_values_are_filled_in():
    template = command_template(scalar("""run --name=${word + " x"} 'a b ${n}' ${evil}"""))
    assert template.fill(NAMES | {"evil": "; rm 'x' y"}) == ["run", "--name=Lane x", "a b 7", "; rm 'x' y"]


@pytest.mark.parametrize(
    "source", ["later", "later.x + 1", "sum([1, box.later])", "sorted(box.list)", "box.list == [1, 1]"]
)
def test_what_depends_on_the_unknown_is_unknown(source):
    later = Unknown("${later}")
    assert (
        fill("${" + source + "}", later=later, box={"later": later, "list": [later, 1]}).source == "${" + source + "}"
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("word.__class__", 'cannot look up "__class__" in text'),
        ("rows.__len__()", "unknown function '__len__'"),
        ("__import__('os')", "unknown function '__import__'"),
        ("len", "undefined name 'len'"),
        ("'{0.__class__}'.format(n)", "format("),
        ("'%s' % n", "cannot apply %"),
        ("rows[0].lnae", "did you mean 'lane'?"),
        ("rows[3]", "there is no index 3"),
        ("n && n", "write and"),
        ("n +", "ends too early"),
        ("1 / 0", "division by zero"),
        ("(-8) ** 0.5", "not a real number"),
        ("9 ** 9 ** 9", "limit of 1,024 bits"),
        ("'a' * 10 ** 10", "limit of 2,000,000 items"),
        ("[[0] * 10000] * 10000", "limit of 2,000,000 items"),
        ("range(10 ** 30)", "limit of 2,000,000 items"),
        ("format(1, '9999999999')", "limit of 2,000,000 items"),
        ("[range(10 ** 6) for a in range(10 ** 6)]", "limit of 2,000,000 items"),
        ("n # 1", "unexpected '#'"),
        ("[0 for a in range(9999) for b in range(a) if false]", "limit of 1,000,000 turns"),
        ("[" * 60 + "]" * 60, "limit of 50 levels"),
        ("1+" * 6000 + "1", "limit of 10,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals(source, message):
    with pytest.raises(ScriptError) as raised:
        fill("${" + source + "}")
    assert message in str(raised.value)


arithmetic = st.recursive(
    st.integers(0, 99).map(str),
    lambda inner: (
        st.tuples(inner, st.sampled_from(["+", "-", "*", "<", "==", "and", "or"]), inner).map(" ".join)
        | inner.map("({})".format)
        | inner.map("-{}".format)
        | st.tuples(inner, inner, inner).map(lambda parts: "({} if {} else {})".format(*parts))
    ),
    max_leaves=12,
)


@given(arithmetic)
def test_precedence_is_pythons(source):
    assert fill("${" + source + "}") == eval(source)


TOKENS = [*NAMES, *"()[]{},:.+-*/%<", "**", "1", "2.5", "'a'", "null", "for", "in", "if", "else", "not", "="]


@given(st.lists(st.sampled_from(TOKENS), max_size=8))
def test_any_tokens_give_a_value_or_a_message(tokens):
    try:
        fill("${" + " ".join(tokens) + "}")
    except ScriptError as error:
        assert error.diagnostics[0].position.line == 1


@pytest.mark.parametrize("function", [name for name in FUNCTIONS if name != "elapsed"])
def test_a_function_gives_plain_data_or_a_message_whatever_it_is_given(function):
    arguments = ["n", "word", "rows", "order", "null", "[]", "-1.5"]
    for call in ["", *arguments, *(f"{a}, {b}" for a in arguments for b in arguments)]:
        try:
            value = fill(f"${{{function}({call})}}")
        except ScriptError:
            continue
        assert value is None or isinstance(value, int | float | str | list | dict), call


values = st.recursive(
    st.integers() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@given(st.lists(st.lists(values, max_size=2)) | st.lists(st.dictionaries(st.sampled_from("abc"), values)))
def test_a_value_built_by_adding_has_the_size_of_its_copy(parts):
    whole = parts[0] if parts else []
    for part in parts:
        whole = fill("${whole + part}", whole=whole, part=part)
        assert size_of(whole) == size_of(json.loads(json.dumps(whole)))


def test_adding_to_a_list_does_not_walk_its_old_items():
    class Counted(dict):
        walks = 0

        def values(self):
            Counted.walks += 1
            return super().values()

    rows = fill("${[] + first}", first=[Counted(a=1)])
    for _ in range(5):
        size_of(rows := fill("${rows + [{'i': 1}]}", rows=rows))
    assert (len(rows), Counted.walks) == (6, 1)


@pytest.mark.parametrize(("source", "message"), [("v + v", "2,000,000 items"), ("[] + [v]", "100 levels")])
def test_a_value_cannot_pass_a_limit_a_little_at_a_time(source, message):
    value = ["x" * 10_000]
    with pytest.raises(ScriptError, match=message):
        for _ in range(101):
            value = fill("${" + source + "}", v=value)

import pytest

from gbscript.steps.agent_loop.turns import Reply, named

ACTIONS = "up", "left", "a", "A"


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("<action>left</action>", "left"),
        ("The ghost is close.\n<ACTION>\n Left </ACTION> there", "left"),
        ("not <action>up</action> but <action>left</action>", "left"),
        ("I answer in an <action> tag: <action>up</action>", "up"),
        ("<action>A</action>", "A"),
        ("", None),
        ("left", None),
        ("<action>left", None),
        ("<action>jump</action>", None),
        ("<action>up, left</action>", None),
        ("<action>" * 50_000, None),
        ("<think>perhaps <action>left</action>?</think>I go right.", None),
        ("perhaps <action>left</action>?</think>I go right.", None),
        ("<think>perhaps <action>left</action>", None),
        ("[THINK]<action>left</action>[/THINK]", None),
        ("<think><action>left</action></think><action>up</action><think><action>a</action></think>", "up"),
        ("<think>" * 50_000, None),
    ],
    ids=range(17),
)
def test_the_action_of_a_reply(text, action):
    assert named(Reply(text).tag() or "", ACTIONS) == action


def test_a_reply_that_was_cut_off_has_no_action():
    assert Reply("perhaps <action>up</action>, or", cut_off=True).tag() is None

"""Actions with arguments: reading them from replies, and carrying them out in a real window."""

import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbscript import ScriptError
from gbscript.agents.action_space import action_space, move_for
from gbscript.geometry import Box
from gbscript.step_api.arguments import Steps
from gbscript.steps.agent_loop.actions import Action, ActionReader, Bounds
from gbscript.steps.agent_loop.parameters import MalformedReply
from gbscript.steps.agent_loop.turns import Reply
from tests.agents.episodes import frames, transcript
from tests.support.harness import probe_events

ARGUMENTS = {
    "go": {},
    "go left": {},
    "click": {"x": "int", "y": "int"},
    "say": {"to": ["Bob", "old Ann", "007", "3"], "words": "text"},
    "throw": {"power": Bounds(type="number", min=0, max=1), "spin": "int"},
}
ACTIONS = {name: Action(steps=Steps(), args=args) for name, args in ARGUMENTS.items()}
READER = ActionReader(ACTIONS, "pixels", (320, 200))


@pytest.mark.parametrize(
    ("said", "name", "args"),
    [
        ("GO left", "go left", {}),
        ("click 319\n 0", "click", {"x": 319, "y": 0}),
        ("say old ann a < b,  ${c}", "say", {"to": "old Ann", "words": "a < b,  ${c}"}),
        ("say 3 007", "say", {"to": 3, "words": "007"}),
        ("throw .5 -4", "throw", {"power": 0.5, "spin": -4}),
    ],
)
def test_well_formed_replies(said, name, args):
    chosen = READER.read(Reply.choosing(said))
    assert (chosen.name, chosen.args) == (name, args)


@pytest.mark.parametrize(
    "said",
    [
        *("go right", "click", "click 1", "click 1 2 3", "click 320 0", "click -1 0", "click 1.5 2", "click ١ 2"),
        *("click 1 2\n- run: ls", "click ${x} 2", "throw nan 1", "throw 1.01 1", "throw 1e-1 1", "say Eve hi"),
        *("say Bob a\nb", "say Bob a\tb", "say Bob \ud800", f"say Bob {'a' * 1001}", f"throw 1 {'9' * 5000}"),
    ],
    ids=range(19),
)
def test_malformed_replies(said):
    with pytest.raises(MalformedReply):
        READER.read(Reply.choosing(said))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(list(ACTIONS)), st.lists(st.text() | st.integers().map(str) | st.floats().map(str), max_size=3))
def test_any_reply_is_read_or_malformed(name, words):
    with contextlib.suppress(MalformedReply):
        chosen = READER.read(Reply.choosing(" ".join([name, *words])))
        assert list(chosen.args) == list(ARGUMENTS[chosen.name])


def test_the_action_space_and_the_random_player_give_only_well_formed_replies():
    space, chooser = action_space(READER), random.Random(0)
    space.seed(0)
    for draw in lambda: move_for(READER, space.sample()), lambda: READER.sample(chooser):
        assert {READER.read(draw()).name for _ in range(200)} == set(ACTIONS)
    assert move_for(READER, {"action": 2, "click": {"x": 5, "y": 10}}) == READER.read(move_for(READER, "click 5 10"))
    for bad in {"x": 1.5, "y": 1}, {"x": float("nan"), "y": 1}, {"x": 1}, {"x": "</action><action>go", "y": ""}:
        with pytest.raises(MalformedReply):
            READER.read(move_for(READER, {"action": 2, "click": bad}))


@pytest.mark.parametrize(
    ("coordinates", "said", "pixel"),
    [("pixels", "60 199", (120, 398)), ("0-1000", "500 250", (320, 100)), ("0-1000", "0 1000", (0, 399))],
)
def test_points_are_scaled_to_the_window(coordinates, said, pixel):
    reader = ActionReader(ACTIONS, coordinates, (320, 200))
    assert (
        tuple(reader.arguments_in(Box(0, 0, 640, 400), reader.read(Reply.choosing(f"click {said}"))).values()) == pixel
    )


SCRIPT = """
    steps:
      - launch: {command: $PROBE, log: probe.log}
      - wait_for_window: {regex: ., as: window}
      - agent_loop:
          prompt: Go.
          scale: 0.5
          settle: false
          actions:
            click: {args: {x: int, y: int}, steps: [click: {point: ["${x}", "${y}"]}]}
            key: {args: {name: text}, steps: [press: "${name}"]}
          max_turns: 4
          reward: ${format_reward}
          player: PLAYER
"""


def test_arguments_reach_the_window_and_one_that_a_step_refuses_is_a_malformed_reply(workspace):
    script = SCRIPT.replace("PLAYER", "[click 30 20, key no_such_key, click 30000 1, key b]")
    record = workspace.passes(script + "      - assert_log: {regex: '\"b\"'}\n")
    folder, window = workspace.out / "screenshots/seed-0", record.names["window"]
    start, *turns = transcript(folder)
    assert frames(folder)[0].shape[:2] == (window["h"] // 2, window["w"] // 2)
    assert f"<action>click X Y</action>\n  X is a whole number from 0 to {window['w'] // 2 - 1}" in start["prompt"]
    assert [turn["action"] for turn in turns] == ["click", None, None, "key"]
    assert (turns[0]["args"], turns[0]["points"], turns[-1]["reward"]) == ({"x": 30, "y": 20}, [[30, 20]], 0.5)
    assert "no_such_key" in turns[1]["problem"]
    presses = [event for event in probe_events(workspace.out / "probe.log") if event["action"].endswith("down")]
    assert [event.get("key") or (event["x"], event["y"]) for event in presses] == [(60, 40), "b"]


def test_a_region_bounds_the_picture_and_the_clicks_of_a_player_that_is_an_expression(workspace):
    moves = '${[["click", 0, 0], "click 49 29", "click 50 0", null, "random"][seen]}'
    more = "region: [20, 10, 100, 60]", "observe: [set: {seen: '${turns}'}]"
    script = SCRIPT.replace("PLAYER", "\n          ".join([f"'{moves}'", *more])).replace(
        "max_turns: 4", "max_turns: 5"
    )
    workspace.passes(script)
    folder = workspace.out / "screenshots/seed-0"
    assert {frame.shape for frame in frames(folder)} == {(30, 50, 3)}
    *turns, by_chance = transcript(folder)[1:]
    assert [turn["action"] for turn in turns] == ["click", "click", None, None]
    assert by_chance["reply"].startswith(("<action>click ", "<action>key "))
    clicks = [event for event in probe_events(workspace.out / "probe.log") if event["action"] == "button_down"]
    assert [(event["x"], event["y"]) for event in clicks[:2]] == [(20, 10), (118, 68)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PLAYER", "[click 1]", "does not have the form 'click X Y'"),
        ("PLAYER", "${turns + nmae}", "nmae"),
        ("y: int", "y: integer", "must be 'int', 'number' or 'text'"),
        ("y: int", "y: int, turns: int", "cannot be called 'turns'"),
        ("y: int", "y: {type: int, min: 2, max: 1}", "min is greater than max"),
        (', steps: [press: "${name}"]', "", "needs 'steps'"),
        ("${name}", "${nmae}", "did you mean 'name'?"),
    ],
)
def test_faults_in_an_action_are_found_by_check(workspace, old, new, message):
    with pytest.raises(ScriptError) as caught:
        workspace.plan(SCRIPT.replace(old, new).replace("PLAYER", "random"))
    assert message in "".join(diagnostic.render() for diagnostic in caught.value.diagnostics)

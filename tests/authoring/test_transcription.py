from hypothesis import given
from hypothesis import strategies as st

from gbscript.authoring.transcription import transcribe
from gbscript.language.nodes import Document
from gbscript.language.templates import data_template
from gbscript.runtime.script_writer import to_yaml
from gbscript.x11.keysyms import keysym_of
from gbscript.x11.recording import Input


def key(ms, change):
    keysym = keysym_of(change[1:])
    return Input(ms, "key_down" if change[0] == "+" else "key_up", keysym % 256, keysym, (0, 0))


def move(ms, x, y):
    return Input(ms, "move", 0, 0, (x, y))


@given(st.text() | st.text("${}$\\\"' #:,[]\n01.xms") | st.sampled_from(["007", "0x10", "No", "~", "${1 + 1}"]))
def test_any_text_is_read_back_as_it_was(text):
    assert data_template(Document(f"a: {to_yaml({'b': [text]})}", "file").root).fill({}) == {"a": {"b": [text]}}


def test_keys_struck_together_are_a_chord():
    played = transcribe([key(5000, "+Control_L"), key(5001, "++"), key(5080, "-+"), key(5080, "-Control_L")])
    assert played.steps == ["- press_at: {at: 1000ms, key: ctrl+plus, hold: 80.01ms}"]


def test_a_chord_struck_by_hand_keeps_each_moment():
    assert transcribe([key(10, "+Control_L"), key(130, "+s"), key(200, "-s"), key(260, "-Control_L")]).steps == [
        "- press_at: {at: 10ms, key: ctrl, hold: 250ms}",
        "- press_at: {at: 130ms, key: s, hold: 70ms}  # ctrl+s",
    ]


def test_events_within_a_millisecond_keep_their_order(workspace):
    changes = ["+a", "+b", "-a", "+a", "+,", "-b", "-a", "-,"]
    (timeline,) = workspace.plan("\n".join(transcribe([key(7, change) for change in changes]).steps))["timelines"]
    assert [("+" if event["action"] == "key_down" else "-") + event["key"] for event in timeline["events"]] == changes


def test_motion_is_thinned_to_its_corner_its_end_and_a_few_points_between():
    path = [(x, 0) for x in range(230)] + [(230, y) for y in range(171)]
    steps = transcribe([move(ms, *point) for ms, point in enumerate(path)]).steps
    points = [tuple(map(int, step.partition("[")[2].strip("]}").split(","))) for step in steps]
    assert 8 <= len(points) <= 12
    assert (points[0], points[-1]) == ((0, 0), (230, 170))
    assert any(x >= 226 and y <= 4 for x, y in points)


def test_what_no_step_can_press_is_named():
    side_button = [Input(1, "button_down", 12, 0, (0, 0)), Input(2, "button_up", 12, 0, (0, 0))]
    played = transcribe([*side_button, Input(3, "key_down", 248, 0, (0, 0)), key(4, "+a"), key(9, "-a")])
    assert (len(played.steps), played.left_out) == (1, ["button 12", "keycode 248"])

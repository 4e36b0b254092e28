"""wait_for, look, click and watch, against a real window."""

import numpy as np
import pytest

import gbscript
from gbscript.targets.arguments import Target
from gbscript.targets.wait import capture_view
from tests.reacting.stage import coin, labels, picture
from tests.support.harness import PROBE

RED = ("#ff0000", 300, 200, 20, 10)
POP_UP = picture(("#00ff00", 100, 100, 60, 30))


def test_a_colour_is_found_by_its_size_and_clicked(stage):
    stage.play(picture(RED, ("#fa0505", 10, 10, 4, 4), ("#ff0000", 50, 12, 1, 1), ("#ff0000", 51, 13, 1, 1)))
    names = stage.run("""
        - wait_for: {color: "#ff0000", as: largest}
        - look: {color: "#ff0000", as: patches}
        - look: {color: "#ff0000", tolerance: 0, max_area: 20, as: small}
        - look: {color: "#0000ff", as: blue}
        - read_pixel: {point: "${patches[0]}", as: tint}
        - click: {color: "#ff0000", min_area: 10, region: [0, 0, 100, 100]}
    """)
    assert names["largest"] == {"x": 310, "y": 205, "box": [300, 200, 20, 10], "area": 200}
    assert [patch["area"] for patch in names["patches"]] == [16, 2, 200]
    assert ([patch["box"] for patch in names["small"]], names["blue"], names["tint"]) == (
        [[50, 12, 2, 2]],
        [],
        "#fa0505",
    )
    assert stage.inputs() == ["down 12 12", "up 12 12"]
    assert "the nearest colour is #fa0505" in stage.fails('- wait_for: {color: "#ff2000", timeout: 0s}')
    assert "patches of 2 to 200 pixels" in stage.fails('- wait_for: {color: "#ff0000", min_area: 500, timeout: 0s}')


def test_look_gives_every_picture_and_text_in_reading_order(stage):
    stage.save("coin.png", coin())
    coins = [(coin(), 200, 18), (coin(), 20, 22), (coin("red"), 100, 20), (coin(), 60, 90)]
    stage.play(picture(*coins, ("Level 12", 220, 150), ("Level 7", 20, 150), ("Level 3", 20, 240)))
    names = stage.run(r"""
        - look: {image: $DIR/coin.png, as: coins}
        - look: {regex: 'Level (?P<number>\d+)', as: levels}
        - look: {text: Victory, gone: true, as: no_victory}
        - look: {window: Canvas, as: windows}
    """)
    assert [found["box"][:2] for found in names["coins"]] == [[20, 22], [200, 18], [60, 90]]
    assert [level["number"] for level in names["levels"]] == [7, 12, 3]
    assert (names["no_victory"], [window["title"] for window in names["windows"]]) == ([{}], ["Canvas"])


def test_a_picture_at_another_size_needs_scale_and_the_failure_says_which(stage):
    stage.save("coin.png", coin(size=32))
    stage.play(picture((coin(size=48), 100, 100)))
    failure = stage.fails("- image_find: {path: $DIR/coin.png, timeout: 0s}")
    assert "shows at 150% of its size\nadd `scale: 1.5`" in failure
    names = stage.run("""
        - image_find: {path: $DIR/coin.png, scale: 1.5, as: exact}
        - wait_for: {image: $DIR/coin.png, scale: [0.5, 2], as: ranged}
    """)
    assert [(names[name]["box"], names[name]["scale"]) for name in ("exact", "ranged")] == [
        ([100, 100, 48, 48], 1.5)
    ] * 2


def test_a_match_inside_a_word_needs_whole_false_and_is_marked(stage):
    stage.play(picture(("Disconnected", 40, 40)))
    assert stage.run("- wait_for: {text: Connected, whole: false, as: found}")["found"]["inside_word"]
    assert labels(stage.entry("wait_for")["frames"][0]) == ["Disconnected (inside a word)"]
    for step in ("ocr_find", "wait_for", "click"):
        assert "whole: false" in stage.fails(f"- {step}: {{text: Connected, timeout: 0s}}")


def test_a_failed_find_with_a_region_keeps_the_window_with_the_region_on_it(stage):
    stage.play(shown := picture(("Start", 40, 40), ("Quit", 240, 240)))
    assert "'Quit'" in stage.fails("- ocr_find: {text: Start, region: [200, 200, 150, 90], timeout: 0s}")
    (frame,) = stage.entry("ocr_find")["frames"]
    assert np.array_equal(stage.evidence(frame), shown)
    region, quit = frame["marks"]
    assert (region, quit["x"] > 235) == ({"x": 200, "y": 200, "w": 150, "h": 90, "label": "region"}, True)


def test_any_gives_the_target_that_came_first_and_shows_its_frame(stage):
    stage.play(picture(("Playing", 40, 40)), 0.2, ending := picture(("Game Over", 40, 40), RED))
    names = stage.run("""
        - wait_for:
            any: {won: {text: Victory}, lost: {text: Game Over}, red: {color: "#ff0000"}, crashed: {exit: true}}
            as: ending
            timeout: 60s
    """)
    assert (names["ending"]["name"], names["ending"]["text"]) == ("lost", "Game Over")
    entry = stage.entry("wait_for")
    assert (entry["note"].startswith("lost came first"), labels(entry["frames"][0])) == (True, ["lost: Game Over"])
    assert np.array_equal(stage.evidence(entry["frames"][0]), ending)
    failure = stage.fails("- wait_for: {any: {won: {text: Victory}, menu: {window: Menu}}, timeout: 0s}")
    assert "the text 'Victory' or a window titled 'Menu'" in failure
    assert "menu: the windows are: 'Canvas'" in failure


def test_stable_passes_over_a_flicker(stage):
    stage.play(picture(RED), 0.05, picture(), 0.3, picture(("#ff0000", 0, 0, 8, 8)))
    assert stage.run('- wait_for: {color: "#ff0000", stable: 600ms, as: steady}')["steady"]["x"] == 4


def test_gone_waits_until_the_text_has_gone(stage):
    stage.play(picture(("Loading", 40, 40)), "input", picture(("Ready", 40, 40)))
    assert "to be gone\nit is still there" in stage.fails("- wait_for: {text: Loading, gone: true, timeout: 0s}")
    stage.run("- press: a\n- wait_for: {text: Loading, gone: true, timeout: 60s}")


def test_text_is_not_gone_because_its_search_was_cut_short(stage):
    stage.play(picture(("Nothing else yet", 40, 140)))
    ctx = stage.session.context
    finder = Target(text="Loading", gone=True).finder(ctx)
    assert not finder.holds(finder.look(capture_view(ctx), keep_going=lambda: False))
    assert finder.holds(finder.look(capture_view(ctx)))


def test_a_picture_that_could_never_fit_is_not_gone(stage):
    stage.save("coin.png", coin())
    stage.play(picture((coin(), 0, 0)))
    failure = stage.fails("- wait_for: {image: $DIR/coin.png, region: [0, 0, 20, 20], gone: true, timeout: 0s}")
    assert "24x24, larger than the 20x20" in failure


def test_nothing_is_gone_from_a_window_that_is_blank_or_closed(stage):
    stage.play(picture(RED))
    stage.run("- press: q\n- wait_for: {window: Canvas, gone: true}")
    assert "has closed" in stage.fails('- wait_for: {color: "#ff0000", gone: true, timeout: 50ms}')
    assert stage.run('- look: {color: "#ff0000", gone: true, as: gone}\n- wait_for: {exit: true}')["gone"] == []
    stage.open()
    stage.session.context.desktop.chosen_at += 60  # however slow the machine, the window is new
    assert "has drawn nothing yet" in stage.fails('- wait_for: {color: "#ff0000", gone: true, timeout: 50ms}')


def test_an_accepted_crash_can_be_a_branch_and_a_log_line_a_target(stage):
    stage.run("- stop")
    stage.open(codes=[-9])
    stage.play(picture(RED))
    names = stage.run("""
        - press: b
        - wait_for: {log: down b, as: line}
        - assert_log: {contains: down b, new: true}
        - wait_for: {exit: true, gone: true}
        - press: {key: x, hold: 0s}
        - wait_for: {any: {won: {color: "#00ff00"}, crashed: {exit: true}}, as: ending}
    """)
    assert (names["line"]["line"], names["ending"]) == ("down b", {"code": -9, "name": "crashed"})


@pytest.mark.parametrize("waiting", ['wait_for: {color: "#ff0000", timeout: 60s}', "wait: 1.5s"])
def test_a_watch_deals_with_each_interruption_once_during_a_wait(stage, waiting):
    stage.play(picture(), 0.1, POP_UP, "input", picture(), 0.4, POP_UP, "input", picture(RED))
    names = stage.run(f"""
        - watch:
            when: {{color: "#00ff00"}}
            do: [{{click: {{color: "#00ff00"}}}}]
            steps: [{{{waiting}}}, {{wait_for_pixel: {{point: [300, 200], color: "#ff0000"}}}}]
            as: dismissed
    """)
    assert (names["dismissed"], stage.inputs()) == ({"times": 2}, ["down 130 115", "up 130 115"] * 2)
    assert stage.entry("watch")["note"] == "dealt with the colour #00ff00 2 times"


def test_a_watch_runs_between_steps_among_its_own_names_and_never_inside_a_timeline(stage):
    stage.play(picture(), "input", POP_UP, "input", POP_UP, "input", picture())
    (stage.folder / "keys.yaml").write_text(
        "[{press_at: {at: 0s, key: a}}, {press_at: {at: 300ms, key: b}}, {press: c}]"
    )
    names = stage.run("""
        - set: {count: 0}
        - watch:
            when: {color: "#00ff00"}
            do: [{press: Escape}, {set: {count: "${count + 1}"}}]
            steps: [{include: $DIR/keys.yaml}]
    """)
    assert ([line[5:] for line in stage.inputs()[::2]], names["count"]) == (["a", "b", "escape", "c"], 1)


def test_a_watch_whose_target_stays_does_not_hold_up_the_timeout(stage):
    stage.play(POP_UP)
    steps = '[{wait_for: {color: "#ff0000", timeout: 100ms}}]'
    assert "waited 100ms" in stage.fails(f'- watch: {{when: {{color: "#00ff00"}}, do: [{{press: a}}], steps: {steps}}}')


def test_a_watch_answers_each_line_once_and_gives_the_window_back(stage):
    stage.play(picture(RED))
    names = stage.run(f"""
        - watch:
            when: {{log: down z, of: canvas}}
            do:
              - launch: ${{python}} {PROBE} Dialog --box 700 0 50 50 --quit-on y
              - wait_for_window: {{title: Dialog, timeout: 60s}}
              - press: {{key: y, hold: 0s}}
              - wait_for_exit
            steps:
              - press: z
              - wait_for: {{log: down z, of: canvas}}
              - wait_for: {{color: "#ff0000"}}
              - press: w
            as: answered
    """)
    assert (names["answered"], stage.inputs()[::2]) == ({"times": 1}, ["down z", "down w"])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("wait_for: {color: reddish}", "is not a colour"),
        ("wait_for: {gone: true}", "needs one of text, regex, image, color, changed, window, log, exit, sound, any"),
        ("wait_for: {any: {a: {text: x, color: [0, 0, 0]}}}", "takes text or color, not both"),
        ("wait_for: {any: {a: {region: [0, 0, 5, 5]}}}", "a target needs one of"),
        ("wait_for: {any: {a: {txet: x}}}", "a target has no key 'txet'"),
        ("wait_for: {any: {a: {image: none.png}}}", "there is no file"),
        ("wait_for: {any: {a: {text: x}}, gone: true}", "gone belongs inside each target"),
        ("wait_for: {text: x, stable: 2s, timeout: 1s}", "could never pass"),
        (
            "wait_for: {log: x, region: [0, 0, 5, 5]}",
            "region goes with text or regex or image or color or changed, not with log",
        ),
        ("look: {color: [0, 0, 0], min_area: 9, max_area: 3}", "max_area is less than min_area"),
        ("look: {image: test.gbs.yaml, scale: [2, 1]}", "the smaller one first"),
        ("click: {window: Menu}", "click has no argument 'window'"),
        ("watch: {when: {exit: false}, do: [], steps: []}", "exit must be"),
        ("steer: {a: true}", "steer works only inside each_frame"),
        ("each_frame: {duration: 1s, steps: [{steer: {Lfet: true}}]}", "Lfet"),
        ("each_frame: {duration: 1s, steps: [{steer: {a: yes please}}]}", "not a condition"),
        ("each_frame: {steps: []}", "needs one of duration, until"),
        ("each_frame: {until: {colour: x}}", "a target has no key 'colour'"),
        ("each_frame: {until: '${bal}', track: {ball: {color: [0, 0, 0]}}}", "bal"),
        ("each_frame: {duration: 1s, track: {out: {color: [0, 0, 0]}}}", "the name 'out' is reserved"),
        ("read_grid: {region: [0, 0, 4, 4], rows: 8, columns: 8, cells: {a: {color: [0, 0, 0]}}}", "too small"),
        ("read_grid: {rows: 8, columns: 8, cells: {a: {color: grey}}}", "is not a colour"),
        ("assert_screen: menu.jpg", "a baseline is a .png file"),
    ],
)
def test_bad_arguments_are_refused_with_their_line_before_anything_is_launched(workspace, step, message):
    with pytest.raises(gbscript.ScriptError) as caught:
        workspace.plan(f"- launch: xterm\n- {step}")
    assert [(message in found.message, found.position.line) for found in caught.value.diagnostics] == [(True, 2)]

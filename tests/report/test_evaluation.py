"""An evaluation's pages, in Chromium."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from gbscript.errors import InvalidInput
from gbscript.report.evaluation import write_evaluation_pages
from gbscript.results.eval_record import read_evaluation
from tests.agents.endpoint import Endpoint, completion
from tests.report.browsing import MARKUP, RELEASED, assert_links_stay_within, assert_nothing_clipped, tab_to


@pytest.fixture
def released(workspace):
    return shutil.copytree(RELEASED / "eval", workspace.out)


def test_a_released_evaluation_gets_its_pages(workspace, released, visit):
    assert workspace.command("report", released).stdout == "out/index.html\n"
    page = visit(released / "index.html")
    assert page.locator("#episodes td").all_inner_texts() == ["seed\xa00", "0.5", "1", "2"]
    assert_links_stay_within(page, released)
    tab_to(page, "#episodes a")
    page.keyboard.press("Enter")
    expect(page.locator(".opening .said")).to_have_text("Type a letter.")
    expect(page.locator("#turn-2")).to_contain_text("Reward 0.5 (+0.25)")
    pictures = [picture.get_attribute("src").rpartition("/")[2] for picture in page.locator(".turn img").all()]
    assert pictures == ["0000.png", "0001.png", "0002.png"]
    replay = page.locator(".player img")
    expect(replay).to_have_attribute("src", re.compile("0002.png"))
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Frame of the replay").fill("1")
    page.wait_for_timeout(500)
    assert replay.get_attribute("src").endswith("0001.png")
    assert_links_stay_within(page, released)


def test_eval_shows_a_models_turns_with_its_replies_as_text(workspace, visit):
    script = workspace.write("""
        - launch: $PROBE
        - wait_for_window: {title: Probe, timeout: 1m}
        - agent_loop:
            prompt: Click the middle, <b>please</b>.
            actions:
              click: {args: {x: int, y: int}, steps: [{click: {point: ["${x}", "${y}"]}}]}
            max_turns: 2
            settle: false
            reward: ${frame}
    """)
    replies = [completion(f"{MARKUP}<action>click 150 50</action>", reasoning=MARKUP), completion("x" * 500)]
    with Endpoint(replies.__getitem__) as endpoint:
        arguments = "eval", script, "-n1", "--out=out", "--model", MARKUP, "--base-url", endpoint.url
        assert workspace.command(*arguments, env={"OPENAI_API_KEY": "none"}).returncode == 0
    page = visit(workspace.out / "index.html")
    expect(page.locator("h1")).to_contain_text(MARKUP)
    assert_nothing_clipped(page)
    page.click("#episodes a")
    expect(page.locator(".opening .said")).to_contain_text("Click the middle, <b>please</b>.")
    assert page.locator(".turn h3").all_inner_texts()[:2] == ["Turn 1: click x 150 y 50", "Turn 2: no action"]
    tab_to(page, "#turn-1 summary")
    page.keyboard.press("Enter")
    assert page.locator("#turn-1 .said").all_inner_texts() == [MARKUP, f"{MARKUP}<action>click 150 50</action>"]
    expect(page.locator("#turn-1")).to_contain_text("1 prompt tokens")
    frame, point = (page.locator(f"#turn-1 {part}").bounding_box() for part in ("img", ".point"))
    assert [point[axis] + 8 - frame[axis] for axis in "xy"] == pytest.approx([150, 50], abs=1)
    assert page.locator("img[src=x]").count() == 0
    assert_nothing_clipped(page)


def test_errors_damage_and_pictures_outside_the_folder_cost_no_other_page(workspace, released):
    summary = json.loads((released / "eval.json").read_text())
    outside = shutil.copytree(released / "seed-0/screenshots/seed-0", workspace.folder / "elsewhere")
    summary["episodes"] += [
        summary["episodes"][0] | {"seed": 1, "folder": "seed-1", "transcript": f"{outside}/transcript.jsonl"}
    ]
    summary["errors"] = [{"seed": n, "folder": f"seed-{n}", "error": f"error {n}"} for n in (2, 3)]
    (released / "eval.json").write_text(json.dumps(summary))
    workspace.write('{"turn": 0}\n{"turn": 1}\n', "out/seed-3/transcript.jsonl")
    with (released / "seed-0/screenshots/seed-0/transcript.jsonl").open("a") as file:
        file.write('{"turn": 3, "re')
    write_evaluation_pages(released, read_evaluation(released))
    cut, moved, failed, damaged = ((released / f"seed-{n}/report.html").read_text() for n in range(4))
    assert "1 line of the transcript could not be read" in cut and 'id="turn-2"' in cut
    assert moved.count('src="data:image/') == 3 and "elsewhere" not in moved
    assert "error 2" in failed and "left no transcript" in failed
    assert "error 3" in damaged and "is damaged" in damaged


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("eval.json", "{", "is not an evaluation"),
        ("eval.json", "[]", "is not an evaluation"),
        ("eval.json", '{"format": 3}', "from a later gbscript"),
        ("eval.json", (RELEASED / "eval/eval.json").read_text().replace("seed-0", "../x"), "no folder of an episode"),
        ("index.html", "my home page", "would be lost"),
    ],
    ids=range(5),
)
def test_a_bad_folder_is_refused_and_left_alone(released, name, content, message):
    (released / name).write_text(content)
    with pytest.raises(InvalidInput, match=message):
        write_evaluation_pages(released, read_evaluation(released))
    assert (released / name).read_text() == content and not list(released.parent.rglob("report.html"))

"""A report tells what the game did, and what was done to it."""

import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.report.browsing import PHONE, assert_links_stay_within, assert_nothing_clipped

GAME = """
import os, signal, pygame
def fail(depth):
    return fail(depth - 1) if depth % 2 else fail(depth - 1) if depth else {}["the last words"]
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pygame.display.init()
screen, clock, x, box = pygame.display.set_mode((200, 120)), pygame.time.Clock(), 0, False
while True:
    for event in pygame.event.get(pygame.KEYDOWN):
        if event.key == pygame.K_c:
            os.abort()
        if event.key == pygame.K_e:
            fail(12)
        box = {pygame.K_b: True, pygame.K_ESCAPE: False}.get(event.key, box)
    pygame.event.clear()
    x = (x + 1) % 190
    screen.fill("#204080"), screen.fill("#00ff00", (x, 50, 10, 10)), screen.fill("#ff0000", (20, 80, 30 * box, 30))
    pygame.display.flip()
    clock.tick(60)
"""


def script(workspace, *steps):
    launch = f"launch: {sys.executable} {workspace.write(GAME, 'game.py')}"
    return "clock: virtual\nsteps:\n" + "\n".join(f"- {step}" for step in (launch, "wait_for_window", *steps))


def picture(workspace, frame):
    return np.asarray(Image.open(workspace.out / frame["path"]).convert("RGB"))


@pytest.mark.parametrize("clock", ["virtual", "real"])
def test_a_crash_leaves_the_games_last_frames_and_inputs(workspace, visit, clock):
    steps = "wait: 1s", "click: [30, 40]", "wait: 300ms", "press: c", "wait_for: {color: '#ffffff'}"
    workspace.fails(script(workspace, *steps), clock=clock)
    record = workspace.record()
    (last,) = next(step for step in record["steps"] if step["index"] == record["error"]["step"])["frames"]
    assert last["role"] == "last" and picture(workspace, last)[0, 0].tolist() == [0x20, 0x40, 0x80]
    assert len(record["last_seconds"]["frames"]) >= 2
    page = visit(workspace.out / "report.html")
    expect(page.locator("#cause .sent")).to_contain_text("c down line 8")
    expect(page.locator("#last-seconds")).to_contain_text("move to 30, 40 line 6")
    assert_nothing_clipped(page)
    assert_links_stay_within(page, workspace.out)


def test_only_the_last_frames_are_kept_and_only_by_a_failure(workspace):
    assert "last_seconds" not in workspace.passes(script(workspace, "wait: 1s")).data
    workspace.fails(script(workspace, "wait: 10s", "assert: ${false}"))
    times = [frame["at_ms"] for frame in workspace.record()["last_seconds"]["frames"]]
    assert len(times) == 16 and times[0] > 6000


def test_a_typed_secret_is_not_among_the_last_inputs(workspace):
    text = "vars: {word: zqzq}\nsecrets: [word]\n" + script(workspace, "type: ${word}", "assert: ${false}")
    workspace.fails(text)
    assert {row["key"] for row in workspace.record()["last_seconds"]["inputs"]} == {"***"}


@pytest.mark.parametrize("after", [["press_at: {at: 2s, key: a}"], []])
def test_a_crash_in_a_timeline_blames_its_last_input(workspace, after):
    printed = workspace.fails(script(workspace, "press_at: {at: 0s, key: a}", "press_at: {at: 1s, key: c}", *after))
    assert "test.gbs.yaml:6:3" in printed and "s into the timeline" in printed


def test_points_and_held_keys_are_given_and_marked(workspace, visit):
    steps = [
        "for_each: {in: [[11, 22]], steps: [click: {point: '${item}'}]}",
        "drag: {from: [5, 5], to: '${[100, 60]}'}",
        "each_frame: {duration: 1s, track: {dot: {color: '#00ff00'}}, steps: [steer: {Left: '${dot.x % 20 < 10}'}]}",
    ]
    record = workspace.passes(script(workspace, *steps))
    click, drag = (step for step in record.steps if step["name"] in ("click", "drag"))
    assert (click["note"], drag["note"]) == ("at [11, 22]", "from [5, 5] to [100, 60]")
    assert click["frames"][0]["paths"] == [{"label": "pointer", "points": [[11, 22]]}]
    events = record.timelines[0]["events"]
    assert {event["key"] for event in events} == {"Left"} and len(events) >= 5
    assert np.diff([event["at_ms"] for event in events[1:]]) == pytest.approx(170, abs=20)
    page = visit(workspace.out / "report.html")
    expect(page.locator(".strip circle")).to_have_count(2)
    expect(page.locator(".timeline h3")).to_contain_text("each_frame")


def test_a_loop_that_fails_late_has_its_last_turns(workspace):
    workspace.fails(
        "- for_each: {in: '${range(1, 99)}', steps: [say: 'turn ${item}', wait: 0s, assert: '${item < 80}']}"
    )
    steps = workspace.record()["steps"]
    said = [step["summary"] for step in steps if step["name"] == "say"]
    assert said[0] == "turn 1" and said[-10:] == [f"turn {turn}" for turn in range(71, 81)]
    assert steps[-1]["status"] == "failed" and steps[0]["left_out"] + len(steps) == 1 + 3 * 80


def test_each_firing_of_a_watch_stands_under_it_with_its_frame(workspace):
    turns = "[repeat: {times: 3, steps: [press: b, wait: 1s]}]"
    record = workspace.passes(
        script(workspace, f"watch: {{when: {{color: '#ff0000'}}, do: [press: Escape], steps: {turns}}}")
    )
    firings = [(step, record.steps[number + 1]) for number, step in enumerate(record.steps) if step["name"] == "when"]
    assert [(firing["depth"], inner["summary"], inner["depth"]) for firing, inner in firings] == [(1, "Escape", 2)] * 3
    assert all(firing["frames"][0]["at_ms"] == firing["start_ms"] for firing, _ in firings)
    assert len({firing["frames"][0]["checksum"] for firing, _ in firings}) == 3


def test_an_empty_look_a_skipped_step_and_a_forced_end_say_so(workspace, visit):
    workspace.passes(script(workspace, "look: {color: '#ffffff', as: dot}", "press: {key: a, if: '${len(dot) > 0}'}"))
    page = visit(workspace.out / "report.html")
    expect(page.locator(".step:has(> summary .empty)")).to_contain_text("nothing found")
    expect(page.locator(".step.skipped .note")).to_have_text("${len(dot) > 0} is false; dot is []")
    expect(page.locator(".program")).to_contain_text("ended by gbscript, with SIGKILL")


def test_on_a_phone_the_exception_shows_and_a_tap_reads_the_roll(workspace, browser):
    workspace.fails(script(workspace, "press_at: {at: 0s, key: a, hold: 1s}", "press_at: {at: 1s, key: e}"))
    page = browser.new_page(viewport=PHONE, has_touch=True)
    page.goto((workspace.out / "report.html").as_uri())
    message = page.locator("#cause .message")
    assert "the last words" in message.inner_text() and message.evaluate("(m) => m.scrollHeight == m.clientHeight")
    page.locator("canvas").tap(position={"x": 200, "y": 34})
    expect(page.locator(".reading")).to_contain_text("a at 0 ms")
    page.close()


def test_choosing_a_frame_seeks_the_video_to_its_moment_on_a_plain_server(workspace, browser, served):
    steps = "press_at: {at: 0s, key: a}", "screenshot: {at: 2s, path: late.png}", "wait: 1s"
    record = workspace.passes("display: {size: 320x240}\n" + script(workspace, *steps), video=True)
    page = browser.new_page()
    page.goto(f"{served.url}/report.html")
    page.wait_for_function("video.readyState > 1")
    page.reload()  # with the video in the cache
    page.click(".strip a")
    moment = (record.steps[2]["frames"][0]["at_ms"] - record.data["video"]["start_ms"]) / 1000
    page.wait_for_function(f"!video.seeking && video.readyState > 1 && Math.abs(video.currentTime - {moment}) < 0.01")
    assert moment >= 2
    page.close()

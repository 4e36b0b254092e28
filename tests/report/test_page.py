"""report.html, in Chromium."""

import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from gbscript.report.page import write_report
from tests.report.browsing import (
    DESKTOP,
    MARKUP,
    PHONE,
    RELEASED,
    assert_links_stay_within,
    assert_nothing_clipped,
    tab_to,
)
from tests.support.harness import eventually

AMBER, RED = (0xAD, 0x57, 0x00), (0xCD, 0x2B, 0x31)


def picture_of(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"))


def colour_of(locator):
    """Off the middle, where a video has the pointer."""
    pixels = picture_of(locator)
    return pixels[len(pixels) // 3, pixels.shape[1] // 3].tolist()


def has_colour(locator, colour):
    return bool((picture_of(locator) == colour).all(axis=2).any())


def test_a_failure_opens_on_its_line_cause_and_frame_with_no_other_file(workspace, visit):
    workspace.fails("""
        - launch: $PROBE --colour 10c040
        - wait_for_window: {title: Probe, timeout: 1m}
        - wait_for_pixel: {point: [5, 5], color: "#10c040", timeout: 1m}
        - ocr_find:
            text: Victory
            timeout: 100ms
        # the next step
        - say: never
    """)
    page = visit(shutil.move(workspace.out / "report.html", workspace.folder / "alone.html"))
    expect(page.locator("#verdict")).to_have_text("failed")
    for part in ("#cause .message", "#cause .excerpt", "#cause .frame"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator("#cause .message")).to_contain_text("Victory")
    expect(page.locator("#cause .excerpt")).to_contain_text("test.gbs.yaml:4:3")
    quoted = page.locator("#cause .line").all_text_contents()
    assert quoted == ["4- ocr_find:", "5    text: Victory", "6    timeout: 100ms"]
    assert colour_of(page.locator("#cause .frame")) == [0x10, 0xC0, 0x40]
    page.click("text=Show the step")
    expect(page.locator(".step.failed .inside")).to_be_visible()
    page.click("#cause .frame")
    assert colour_of(page.locator("#enlarged")) == [0x10, 0xC0, 0x40]


def test_boxes_are_drawn_over_a_frame_and_not_into_its_file(workspace, visit):
    record = workspace.passes("""
        - launch: xterm -fa Mono -fs 20 -geometry 30x5 -e sh -c 'echo; echo "   Victory"; sleep 100'
        - wait_for_window
        - ocr_find: {text: Victory, save: won.png}
    """)
    saved = np.asarray(Image.open(workspace.out / "won.png").convert("RGB"))
    assert (saved[..., 0] == saved[..., 1]).mean() > 0.99 and not (saved == (0xFF, 0x2F, 0xD0)).all(axis=2).any()
    page = visit(workspace.out / "report.html")
    page.click(".strip a")
    frame, box = (page.locator(f".inside {part}").bounding_box() for part in (".frame", ".marks rect"))
    found = record.steps[-1]["result"]
    assert box["x"] + box["width"] / 2 - frame["x"] == pytest.approx(found["x"], abs=2)
    assert box["y"] + box["height"] / 2 - frame["y"] == pytest.approx(found["y"], abs=2)
    page.uncheck("#show-marks")
    expect(page.locator(".inside .marks")).to_be_hidden()


def test_markup_in_names_logs_and_files_stays_text(workspace, visit):
    workspace.fails(
        """
        name: ${words}
        vars: {words: ""}
        steps:
          - run: {command: [printf, '%s\\a\\n', "${words}"]}
          - write: {path: "javascript:a#b.txt", text: kept}
          - say: {text: "${words}", label: "${words}"}
          - assert: ${words == 1}
        """,
        variables={"words": MARKUP},
    )
    page = visit(workspace.out / "report.html")
    assert page.title() == f"Failed: {MARKUP}"
    assert page.locator("img").count() == 0
    expect(page.locator(".log")).to_have_text(f"{MARKUP}\\x07")
    expect(page.locator("#messages")).to_have_text(MARKUP)
    page.click("#files >> text=javascript:a#b.txt")
    expect(page.locator("body")).to_have_text("kept")


@pytest.mark.long
def test_a_timeline_of_100_000_events_opens_and_zooms(workspace, visit):
    record = workspace.passes("- press_at: {at: 0ms, key: a}").data
    events = record["timelines"][0]["events"] = []
    for number in range(50_000):
        key = MARKUP if number % 4 == 0 else "fjk"[number % 4 - 1]
        late = 7.5 if number == 31_337 else 0.2
        for action, at in (("key_down", number * 10), ("key_up", number * 10 + 20)):
            events.append({"at_ms": at, "sent_ms": at + late, "action": action, "key": key, "line": 1})
    events.sort(key=lambda event: event["at_ms"])
    (workspace.out / "run.json").write_text(json.dumps(record))
    assert write_report(workspace.out).stat().st_size < 2_000_000

    page = visit(workspace.out / "report.html")
    canvas, shown = page.locator("canvas"), page.locator(".range")
    expect(shown).to_have_text("-10 s to 510 s")
    assert has_colour(canvas, AMBER) and not has_colour(canvas, RED)
    assert page.locator(".histogram b").all_inner_texts() == ["", "99,998", "", "", "", "", "2", "", "", ""]

    page.click("[data-zoom=worst]")
    expect(shown).to_have_text("313.3325 s to 313.4350 s")
    width = canvas.bounding_box()["width"]
    canvas.hover(position={"x": 96 + (width - 96) * 0.45, "y": 22 + 24 * 1.5})
    expect(page.locator(".reading")).to_contain_text("f at 313370 ms (line 1): sent 7.500 ms late")

    page.click("[data-zoom=all]")
    canvas.dblclick(position={"x": 96, "y": 40})
    expect(shown).to_have_text("-10.0 s to 120.0 s")
    assert not has_colour(canvas, AMBER)
    page.keyboard.press("ArrowRight")
    expect(shown).to_have_text("16.0 s to 146.0 s")
    page.mouse.wheel(0, -600)
    expect(shown).to_have_text("16.00 s to 33.59 s")

    for selector in (".inputs summary", "[data-page='1']"):
        tab_to(page, selector)
        page.keyboard.press("Enter")
    expect(page.locator(".inputs output")).to_have_text("51 to 100 of 50000")
    assert page.locator(".inputs td.text").all_inner_texts()[2] == MARKUP
    tab_to(page, ".inputs input")
    page.keyboard.press("Space")
    assert page.locator(".inputs td").all_inner_texts() == ["f", "313370", "313377.500", "7.500", "20", "7.500", "1"]


def test_choosing_a_step_seeks_the_video_to_it(workspace, visit):
    workspace.passes(
        """
        display: {size: 321x241}
        steps:
          - launch: $PROBE Red --colour ff0000 --box 0 0 321 241
          - wait_for_window: Red
          - wait: 500ms
          - wait: {duration: 500ms, label: red}
          - launch: $PROBE Blue --colour 0000ff --box 0 0 321 241
          - wait_for_window: Blue
          - wait: 500ms
          - wait: {duration: 500ms, label: blue}
          - say: a line that is much too long for the screen of a phone, so that it has to be wrapped
          - run: seq 100
        """,
        video=True,
    )
    page = visit(workspace.out / "report.html")
    page.wait_for_function("video.readyState >= 2 && !(video.controls = false)")
    for label, colour in (("blue", [0, 0, 255]), ("red", [255, 0, 0])):
        page.click(f".step summary >> text=/^wait {label}$/")
        expect(page.locator(".playing .title")).to_have_text(f"wait {label}")
        eventually(lambda colour=colour: colour_of(page.locator("video")) == pytest.approx(colour, abs=40))

    page.set_viewport_size(PHONE | {"height": 400})
    page.locator(".step").nth(4).evaluate("(step) => step.scrollIntoView()")
    expect(page.locator("video")).not_to_be_in_viewport()
    page.click(".step:has-text('wait blue') .to-video a")
    expect(page.locator("video")).to_be_in_viewport()
    expect(page.locator(".playing .title")).to_have_text("wait blue")
    assert_nothing_clipped(page)


def test_a_killed_run_has_its_logs_its_last_moment_and_a_video_that_plays(workspace, visit):
    script = workspace.write("""
        display: {size: 320x240}
        steps:
          - launch: sh -c 'echo loading; while [ ! -e go ]; do sleep 0.05; done; echo last words; sleep 300'
          - wait: 5m
    """)
    process = workspace.start("run", script, "--out", workspace.out, "--video", "--junit", "junit.xml")
    video = workspace.out / "video.mp4"
    eventually(lambda: video.exists() and video.read_bytes().count(b"mdat") > 1, 60)
    waiting = eventually(lambda: workspace.record()["steps"][1:])[0]
    eventually(lambda: workspace.record()["duration_ms"] > waiting["start_ms"] + 1000)
    (workspace.out / "go").touch()
    eventually(lambda: "last words" in (workspace.out / "logs/1-sh.log").read_text())
    process.kill()
    process.communicate()
    eventually(lambda: not workspace.processes())
    assert "the run did not finish" in (workspace.folder / "junit.xml").read_text()
    assert workspace.command("report", workspace.out).stdout == "out/report.html\n"
    page = visit(workspace.out / "report.html")
    expect(page.locator("#verdict")).to_have_text("unfinished")
    expect(page.locator("#cause .excerpt")).to_contain_text("wait: 5m")
    expect(page.locator("#cause")).to_contain_text("The last moment known is")
    expect(page.locator(".log")).to_have_text("loading last words")
    page.wait_for_function("video.readyState >= 2 && video.duration > 0.5")


def test_the_index_puts_failures_first_and_leads_to_their_reports(workspace, visit):
    workspace.write("- say: fine", "suite/a.gbs.yaml")
    workspace.write(f"- assert: ${{'{MARKUP}' == 1}}", "suite/b <i>#.gbs.yaml")
    workspace.command("run", "suite", "--jobs", 2)
    page = visit(workspace.folder / "results/index.html")
    assert page.locator("h2").all_inner_texts() == ["b <i>#", "a"]
    expect(page.locator(".why")).to_contain_text(MARKUP)
    assert_nothing_clipped(page)
    page.click("h2 a >> nth=0")
    expect(page.locator("#cause")).to_contain_text("is false")
    page.click("text=All runs")
    expect(page.locator("h1")).to_have_text("failed 1 passed, 1 failed")


def test_timelines_are_named_counted_and_reached_by_keyboard_in_a_copy_of_the_folder(workspace, visit):
    elsewhere = workspace.folder / "elsewhere.png"
    workspace.fails(
        """
        - launch: $PROBE --box 0 0 1280 720 --quit-on q --code 7
        - wait_for_window: {title: Probe, timeout: 1m}
        - press_at: {at: 0ms, key: a}
        - screenshot: {at: 200ms, path: one.png}
        - screenshot: {at: 400ms, path: two.png}
        - screenshot: {at: 600ms, path: three.png}
        - screenshot: ${elsewhere}
        - press_at: {at: 0ms, key: q, hold: 0ms}
        - press_at: {at: 5m, key: z}
        """,
        variables={"elsewhere": elsewhere},
    )
    copy = workspace.out.rename(workspace.folder / "copy")
    assert elsewhere.read_bytes() in [path.read_bytes() for path in copy.glob("frames/*.png")]
    elsewhere.unlink()
    page = visit(copy / "report.html")
    assert_links_stay_within(page, copy)
    names = page.locator(".timeline h3").all_inner_texts()
    assert names == ["Timeline 1: press_at, line 3", "Timeline 2: press_at, line 8"]
    expect(page.locator("#timeline-1 .tiles")).to_contain_text("2 inputs sent 0 skipped 2 never sent")
    expect(page.locator("#timeline-1 .clocks")).to_contain_text("Time zero was")

    tab_to(page, ".strip a:has([aria-label='three.png'])")
    page.keyboard.press("Enter")
    figure = page.locator(".inside figure", has_text="three.png")
    expect(figure).to_be_in_viewport(ratio=1)
    expect(figure).to_contain_text("planned for 600ms on its timeline")
    for size, closing_key in ((DESKTOP, "Escape"), (PHONE, "Enter")):
        page.set_viewport_size(size)
        expect(figure.locator("button")).to_be_focused()
        page.keyboard.press("Enter")
        enlarged = page.locator("#enlarged .frame").bounding_box()
        assert (enlarged["width"], enlarged["height"]) == (1280, 720)
        expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)
        page.keyboard.press(closing_key)
        expect(page.locator("#enlarged")).to_be_hidden()
    assert_nothing_clipped(page)


def test_a_released_record_renders_and_no_label_covers_its_close_lines_of_text(tmp_path, visit):
    folder = shutil.copytree(RELEASED / "run", tmp_path / "run")
    page = visit(write_report(folder))
    labels = page.locator("#cause .labels b").all_inner_texts()
    assert labels == [f"Level {n} score {n} lives three" for n in range(1, 6)]
    saved = np.asarray(Image.open(folder / "frames/001-ocr_find.png").convert("RGB"))
    frame = page.locator("#cause .frame")
    frame.evaluate("(frame) => Object.assign(frame.style, {position: 'fixed', left: 0, top: 0})")
    changed = (picture_of(frame) != saved).any(axis=2)
    for mark in json.loads((folder / "run.json").read_text())["steps"][-1]["frames"][0]["marks"]:
        x, y, w, h = (mark[side] for side in "xywh")
        assert changed[y - 1, x] and not changed[y : y + h, x : x + w].any()
    assert_links_stay_within(page, folder)


def test_a_branch_a_grid_a_track_and_a_baseline_are_drawn(workspace, visit):
    Image.new("RGB", (600, 320)).save(workspace.folder / "black.png")
    workspace.fails("""
        - launch: $PROBE --box 0 0 600 320 --colour 10c040
        - wait_for_window: {title: Probe, timeout: 1m}
        - wait_for: {any: {grass: {color: "#10c040"}, lava: {color: "#ff0000"}}, timeout: 1m}
        - read_grid: {region: [0, 0, 600, 320], rows: 16, columns: 30, cells: {lawn: {color: "#10c040"}}}
        - each_frame:
            track: {patch: {color: "#10c040", region: [100, 50, 40, 20]}}
            steps: [{set: {seen: true}}]
            until: ${patch != null}
        - assert_screen: {path: black.png, timeout: 0s}
    """)
    page = visit(workspace.out / "report.html")
    compared = page.locator("#cause figure")
    assert compared.locator("figcaption b").all_inner_texts() == ["Expected", "Actual", "Difference"]
    assert len({figure.bounding_box()["y"] for figure in compared.all()}) == 1
    assert [colour_of(frame) for frame in compared.locator(".frame").all()[:2]] == [[0, 0, 0], [0x10, 0xC0, 0x40]]
    expect(page.locator("#step-2 .note")).to_contain_text("grass")
    assert_nothing_clipped(page)
    assert page.locator("#step-3 .grid tr").count() == 16
    assert page.locator("#step-3 .grid td").all_inner_texts() == ["lawn"] * 480
    parts = (".frame", ".marks .region rect", ".track .end")
    frame, region, end = (page.locator(f"#step-4 {part}").bounding_box() for part in parts)
    for box in (region, end):
        middle = box["x"] + box["width"] / 2 - frame["x"], box["y"] + box["height"] / 2 - frame["y"]
        assert middle == pytest.approx((120, 60), abs=2)

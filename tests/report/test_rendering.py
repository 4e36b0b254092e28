"""What the report makes of records, frames and mishaps. No browser is needed."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from gbscript.errors import InvalidInput
from gbscript.report.marks import overlay_of
from gbscript.report.page import write_report
from gbscript.report.rolls import describe_roll
from tests.report.browsing import RELEASED
from tests.support.harness import eventually


def test_it_renders_the_same_page_again_in_another_folder(workspace):
    workspace.fails("- say: hello\n- assert: ${1 > 2}")
    page = (workspace.out / "report.html").read_text()
    (moved := workspace.folder / "moved").mkdir()
    (workspace.out / "run.json").rename(moved / "run.json")
    assert write_report(moved).read_text() == page


def test_a_long_run_lists_its_ends_and_a_failure_between_them(workspace):
    workspace.fails("steps: [{assert: '${1 > 2}'}]\nfinally: [{say: done}]")
    record = workspace.record()
    failed, passed = record["steps"]
    record["steps"] = [(failed if index == 1500 else passed) | {"index": index} for index in range(3001)]
    (workspace.out / "run.json").write_text(json.dumps(record))
    page = write_report(workspace.out).read_text()
    assert page.count('class="step passed"') == 2000 and page.count('class="step failed"') == 1
    assert page.count("500 steps not listed") == 2 and "Not listed: 1,000 uneventful steps" in page


def test_a_long_loop_is_summed_up_and_keeps_its_failure(workspace):
    workspace.fails("- repeat: {times: 1500, steps: [{assert: '${index < 1200}'}]}")
    page = (workspace.out / "report.html").read_text()
    assert "1,201 turns; 1,040 steps not listed" in page and page.count('class="step failed"') == 2


def test_an_invalid_script_has_a_report_with_every_fault(workspace):
    workspace.fails("- wiat: 1s\n- wait: 20", code=2)
    page = (workspace.out / "report.html").read_text()
    assert "did you mean &#39;wait&#39;?" in page and "write 20ms or 20s" in page


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no .*run.json"),
        (b'{"format": 1, "ste', "is not valid JSON"),
        (b"\xff\xfe\xfd", "is not valid JSON"),
        (b"[]", "is not the record of a run"),
        (b'{"format": 2}', "has format 2"),
        (b'{"format": 1}', "is damaged: it lacks 'error'"),
        (b'{"format": 1, "error": null, "steps": [], "timelines": []}', "is damaged.*status"),
        (b'{"format": 1, "error": null, "steps": 7}', "is damaged"),
    ],
)
def test_a_bad_record_is_named_and_costs_no_report(tmp_path, content, message):
    if content:
        (tmp_path / "run.json").write_bytes(content)
    (tmp_path / "report.html").write_text("earlier")
    with pytest.raises(InvalidInput, match=message):
        write_report(tmp_path)
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_a_report_that_cannot_be_written_leaves_the_verdict(workspace):
    (workspace.out / "report.html").mkdir(parents=True)
    with pytest.warns(UserWarning, match="there is no report"):
        workspace.passes("- say: hello")
    result = workspace.command("run", "test.gbs.yaml", "--out", "out")
    assert result.returncode == 0 and "PASSED" in result.stdout and "there is no report" in result.stderr


def test_video_without_ffmpeg_names_the_package(workspace):
    result = workspace.command("run", workspace.write("- say: hello"), "--video", env={"PATH": str(workspace.folder)})
    assert result.returncode == 3 and "apt-get install -y ffmpeg" in result.stderr


def with_frames(workspace, paths):
    record = workspace.fails("- say: a\n- assert: ${1 > 2}") and workspace.record()
    frames = [{"path": p, "role": "judged", "at_ms": n, "size": [640, 480], "marks": []} for n, p in enumerate(paths)]
    record["steps"][0]["frames"], record["steps"][1]["frames"] = frames[:-1], frames[-1:]
    (workspace.out / "run.json").write_text(json.dumps(record))
    return write_report(workspace.out).read_text()


def test_frames_past_the_size_limit_are_linked_and_the_failure_stays_lossless(workspace):
    workspace.out.mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    Image.fromarray(noise).save(workspace.out / "0.png", compress_level=0)
    for number in range(1, 60):
        (workspace.out / f"{number}.png").hardlink_to(workspace.out / "0.png")
    page = with_frames(workspace, [f"{number}.png" for number in range(60)])
    assert len(page) < 11_000_000
    assert page.count("data:image/png") == 1 and page.count("data:image/jpeg") > 20
    assert 'height="480" href="./0.png"' in page


def test_a_picture_that_is_gone_or_was_written_over_is_not_shown(workspace):
    workspace.out.mkdir()
    Image.new("RGB", (640, 480)).save(workspace.out / "twice.png")
    page = with_frames(workspace, ["gone.png", "twice.png", "twice.png"])
    assert page.count("not in the results folder") == page.count("A later step wrote over") == 1


def test_a_roll_pairs_presses_with_releases_and_keeps_what_was_not_sent():
    def event(at, action, sent, **more):
        return {"at_ms": at, "action": action, "sent_ms": sent, **more}

    events = [
        event(0, "key_down", None, key="a", skipped=True),
        event(5, "button_down", 5.5, button=1),
        event(10, "screenshot", 60),
        event(40, "key_up", None, key="a", skipped=True),
        event(45, "button_up", None, button=1, cancelled=True),
    ]
    roll = describe_roll({"events": events})
    assert {row["name"]: row["notes"] for row in roll["rows"]} == {
        "a": [(0, "skipped", None, 40, "skipped")],
        "left button": [(5, 0.5, None, 40, "cancelled")],
        "screenshot": [(10, 50, None, 0, None)],
    }
    assert [(label, count) for label, count in roll["histogram"] if count] == [("≤0.5", 1)]
    assert roll["counts"] == {"sent": 1, "skipped": 2, "cancelled": 1}


@pytest.mark.parametrize(
    ("step", "lines"),
    [
        ("- assert:\n    that: ${1 > 2}\n\n    label: x\n\n# next\n- say: b", 4),
        ("- assert: {\n    that: '${1 > 2}'\n  }\n- say: b", 3),
        ("- assert:\n    that: ${1 > 2}\n    label: |\n      one\n      two\n\n- say: b", 5),
        ("- repeat:\n    times: 1\n    steps:\n      - assert: ${1 > 2}\n      - say: b", 1),
        ("- say:\r\n    label: x\r\n    text: ${int(out)}\r\n", 3),
    ],
)
def test_a_failure_quotes_its_whole_step_and_no_more(workspace, step, lines):
    assert not workspace.run(step).passed
    cause = (workspace.out / "report.html").read_text().partition('id="cause"')[2].partition("</section>")[0]
    assert cause.count('class="line"') == lines and cause.count("<mark>") == 1 and "say: b" not in cause


def test_a_killed_runs_report_keeps_the_secret_that_its_log_still_holds(workspace):
    script = workspace.write("""
        vars: {token: hunter2}
        secrets: [token]
        steps:
          - launch: [sh, -c, 'echo token $0; sleep 300', "${token}"]
          - wait:
              duration: 5m
              label: hunter2
    """)
    process = workspace.start("run", script, "--out", workspace.out)
    eventually(lambda: (workspace.out / "run.json").exists() and "token ***" in str(workspace.record()["programs"]))
    process.kill()
    process.communicate()
    eventually(lambda: not workspace.processes())
    page = write_report(workspace.out).read_text()
    assert "<pre>token ***</pre>" in page and "hunter2" not in page


def test_a_killed_run_of_the_first_release_shows_the_logs_that_its_record_does_not_list(tmp_path):
    folder = shutil.copytree(RELEASED / "run", tmp_path / "run")
    record = json.loads((folder / "run.json").read_text()) | {"status": "running", "error": None, "programs": []}
    (folder / "logs/1-xterm.log").write_text("last words")
    for variables, shown in (({}, True), ({"token": "***"}, False)):
        (folder / "run.json").write_text(json.dumps(record | {"vars": variables}))
        assert ("last words" in write_report(folder).read_text()) == shown


def test_only_equal_boxes_in_rows_and_columns_become_a_table():
    def table(labels, columns, width=lambda number: 10):
        boxes = ({"x": n % columns * 20, "y": n // columns * 20, "w": width(n), "h": 10} for n in range(len(labels)))
        marks = [box | {"label": label} for box, label in zip(boxes, labels, strict=True)]
        return [[cell.code for cell in row] for row in overlay_of({"marks": marks}).grid]

    names = ["two", "three", "hidden", "", "two", "flag"]
    assert table(names, 3) == [["tw", "th", "hi"], ["", "tw", "fl"]]
    assert table(["1", "2048", "16"] * 2, 3) == [["1", "2048", "16"]] * 2
    assert table(["tile_a", "tile_b"] * 3, 2) == [["#1", "#2"]] * 3
    assert table(names, 1) == table(names, 3, width=lambda number: 5 + 3 * number) == []

"""`gbscript explore` and `gbscript shrink`, on a real game."""

import json
import shutil
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.explore import chosen
from tests.support.harness import ROOT, eventually

GAME = Path(__file__).with_name("game.py")
SCRIPT = """\
clock: virtual
display: {{size: 320x240}}
vars: {{bug: {bug}}}
steps:
  - launch: {{command: "${{python}} ${{script_dir}}/game.py", env: {{BUG: "${{bug}}", OUTSIDE: "{outside}"}}}}
  - wait_for_window
{more}
"""
KEYS = "explore:\n  keys: [a, b, c]\n  clicks: false\n"
long = pytest.mark.long


def write(workspace, bug, more=KEYS, outside=None):
    shutil.copy(GAME, workspace.folder)
    return workspace.write(SCRIPT.format(bug=bug, more=more, outside=outside or workspace.folder / "outside"))


def explore(workspace, *arguments, status=1):
    result = workspace.command("explore", "test.gbs.yaml", "--out", "out", *arguments)
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads((workspace.out / "explore.json").read_text()), result.stdout


def run(workspace, finding, *arguments):
    result = workspace.command("run", workspace.out / finding["script"], "--json", "--out", "again", *arguments)
    return json.loads(result.stdout)


def test_a_finding_is_a_short_script_that_fails_until_the_game_is_mended(workspace):
    write(workspace, "error")
    record, printed = explore(workspace, "-n", 3, "--junit", "junit.xml")
    [finding] = record["findings"]
    assert (finding["kind"], finding["inputs"], finding["repeats"], record["episodes"]) == ("error", 2, True, 3)
    assert "KeyError" in finding["signature"]
    assert all(line in printed for line in finding["steps"])
    assert "sandbox: true" in (workspace.out / finding["script"]).read_text()
    assert run(workspace, finding)["error"]["fault"]["signature"] == finding["signature"]
    assert run(workspace, finding, "--set", "bug=none")["status"] == "passed"
    assert ElementTree.parse(workspace.folder / "junit.xml").getroot().get("failures") == "1"
    assert finding["replay"] in (workspace.out / "index.html").read_text()

    record, printed = explore(workspace, "-n", 1, "--resume", "--set", "bug=none", status=0)
    assert (record["findings"], len(record["mended"]), record["episodes"], record["screens"]) == ([], 1, 4, 3)


def test_a_finding_is_mended_only_while_its_script_passes(workspace):
    def resumed(source, status):
        (workspace.folder / "game.py").write_text(source)
        record, _ = explore(workspace, "-n", 1, "--resume", "--junit", "junit.xml", status=status)
        assert ElementTree.parse(workspace.folder / "junit.xml").getroot().get("failures") == str(status)
        return [[(found["script"], found["signature"]) for found in record[part]] for part in ("findings", "mended")]

    write(workspace, "error")
    [first], source = explore(workspace, "-n", 1)[0]["findings"], GAME.read_text()
    place, _, line = first["signature"].rpartition(":")
    moved = first["script"], f"{place}:{int(line) + 1}"
    assert resumed(f"# a new line\n{source}", 1) == [[moved], []]
    assert resumed(source.replace("raise KeyError", "KeyError"), 0) == [[], [moved]]
    assert resumed(source, 1) == [[(first["script"], first["signature"])], []]


def test_an_exploration_that_fails_leaves_no_earlier_junit_file_standing(workspace):
    write(workspace, "none", "explore: {keys: [c], clicks: false}")
    _, printed = explore(workspace, "-n", 1, "--junit", "junit.xml", status=0)
    assert "no input led to another screen" in printed
    assert "no input led to another screen" in (workspace.folder / "junit.xml").read_text()
    workspace.write("steps: [oops]")
    assert workspace.command("explore", "test.gbs.yaml", "--junit", "junit.xml").returncode == 2
    assert ElementTree.parse(workspace.folder / "junit.xml").getroot().get("errors") == "1"


@pytest.mark.parametrize(("game", "inputs"), [("crouch", 2), ("armoury", 1)])
def test_what_acts_only_while_it_is_held_is_combined_and_dragged(workspace, game, inputs):
    chosen([game])[0].script(workspace.folder, mended=False).rename(workspace.folder / "test.gbs.yaml")
    [finding] = explore(workspace, "-n", 10, "--seed", 1, "--max-findings", 1)[0]["findings"]
    assert (finding["inputs"], finding["repeats"]) == (inputs, True)


def test_one_start_that_goes_wrong_does_not_end_an_exploration(workspace):
    starts = workspace.folder / "starts"
    count = f'  - run: {{command: [sh, -c, "echo >> {starts}; wc -l < {starts}"], as: start}}\n'
    write(workspace, "none", count + "  - assert: ${1 / (int(start.output) - 2) != 0}\n" + KEYS)
    record, printed = explore(workspace, "-n", 3, status=0)
    assert record["episodes"] == 2
    assert "the set-up, which passed before, has failed" in printed


def test_the_goal_gives_a_route(workspace):
    write(workspace, "none", KEYS + '  goal: {color: "#00ff00"}')
    record, _ = explore(workspace, "-n", 5, status=0)
    assert (record["route"]["inputs"], record["route"]["repeats"], record["episodes"]) == (2, True, 1)


def test_the_sandbox_keeps_a_game_from_writing_and_that_is_no_finding(workspace, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "save").write_text("level 9")
    write(workspace, "write", outside=outside)
    record, printed = explore(workspace, "-n", 1, status=0)
    assert outside.read_text() == "level 9"
    assert record["findings"] == []
    assert "the sandbox stopped the game" in printed


def test_a_click_that_would_be_off_the_screen_is_left_out(workspace):
    write(workspace, "none", "  - run: xdotool getwindowfocus windowmove -- -200 0\nexplore: {keys: [a]}")
    record, _ = explore(workspace, "-n", 1, "--strategy", "random", status=0)
    assert record["episodes"] == 1


def test_a_run_that_ended_in_a_fault_is_shrunk(workspace):
    write(workspace, "error", "\n".join(f"  - press: {key}" for key in "cacbbcacacbbcab") + "\n  - wait: 1s")
    assert workspace.command("run", "test.gbs.yaml", "--out", "run").returncode == 1
    result = workspace.command("shrink", "run", "--out", "out", "--json")
    assert result.returncode == 0, result.stderr
    [finding] = json.loads(result.stdout)["findings"]
    assert (finding["inputs"], finding["repeats"], finding["cut_short"]) == (2, True, False)

    # Kept as its heading says, the script tests the game beside it, and not the one that it was found in.
    lines = (workspace.out / finding["script"]).read_text().splitlines()
    (clone := workspace.folder / "clone").mkdir()
    (clone / "game.py").write_text(GAME.read_text().replace("raise KeyError", "print"))
    (clone / "kept.gbs.yaml").write_text("\n".join(x for x in lines if not x.startswith(("name:", "script_dir:"))))
    assert workspace.command("run", "clone/kept.gbs.yaml").returncode == 0


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("steps: [{launch: xterm}]", [], "needs the virtual clock"),
        ("{clock: virtual, steps: [], explore: {key: [a]}}", [], "did you mean 'keys'"),
        ("{clock: virtual, steps: []}", ["--for", "20"], "20s"),
        ("{clock: virtual, steps: []}", ["--out", "."], "index.html is not an exploration's"),
    ],
)
def test_bad_input_is_refused(workspace, text, arguments, message):
    workspace.write(text)
    workspace.write("mine", "index.html")
    result = workspace.command("explore", "test.gbs.yaml", *arguments)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert (workspace.folder / "index.html").read_text() == "mine"


def test_a_stored_exploration_gives_its_page_with_text_as_text(workspace):
    shutil.copytree(Path(__file__).with_name("explore1"), workspace.out)
    stored = (workspace.out / "explore.json").read_text()
    (workspace.out / "explore.json").write_text(stored.replace("the last room", "<script>x</script>"))
    assert workspace.command("report", "out").returncode == 0
    page = (workspace.out / "index.html").read_text()
    assert "&lt;script&gt;x" in page
    assert page.count("<image ") == json.loads(stored)["screens"]


@long
def test_a_stored_exploration_goes_on(workspace):
    shutil.copytree(Path(__file__).with_name("explore1"), workspace.out)
    write(workspace, "error")
    record, _ = explore(workspace, "-n", 1, "--resume")
    assert (record["episodes"], [found["repeats"] for found in record["findings"]]) == (4, [True])


@long
@pytest.mark.parametrize(
    ("bug", "more", "kind"),
    [
        ("freeze", KEYS, "freeze"),
        ("never", KEYS + 'never: [{log: "gold=-"}]', "never"),
        ("none", KEYS + '  observe: [{look: {color: "#00ff00", as: lamp}}, {assert: "${not lamp}"}]', "assert"),
    ],
)
def test_other_kinds_of_fault(workspace, bug, more, kind):
    write(workspace, bug, more)
    [finding] = explore(workspace, "-n", 2)[0]["findings"]
    assert (finding["kind"], finding["inputs"], finding["repeats"]) == (kind, 2, True)
    assert len(finding["steps"]) <= 5
    assert run(workspace, finding)["status"] == "failed"


@long
def test_with_no_script_it_goes_on_after_a_finding_and_aims_its_clicks(workspace):
    shutil.copy(GAME, workspace.folder)
    arguments = "explore", "--max-findings", 2, "--for", "3m", "--json", "--", sys.executable, "game.py"
    findings = json.loads(workspace.command(*arguments, env={"BUG": "two"}).stdout)["findings"]
    assert sorted((found["kind"], found["inputs"], found["repeats"]) for found in findings) == [
        ("crash", 2, True),
        ("error", 2, True),
    ]


@long
def test_actions_with_arguments_and_a_condition_as_the_goal(workspace):
    more = """explore:
  keys: []
  clicks: false
  actions:
    fails: [{press: c}, {wait_for: {color: "#ff00ff", timeout: 100ms}}]
    tap: {args: {which: [a, b]}, steps: [{press: "${which}"}]}
  observe: [{look: {color: "#00ff00", as: lamp}}]
  maximize: ${len(lamp)}
  goal: ${lamp}"""
    write(workspace, "none", more)
    route = explore(workspace, "-n", 20, status=0)[0]["route"]
    assert (route["inputs"], route["repeats"]) == (2, True)
    assert run(workspace, route)["status"] == "passed"


@long
def test_a_game_that_quits_has_no_finding_and_a_goal_that_is_not_reached_fails(workspace):
    write(workspace, "quit", KEYS + '  goal: {color: "#ff00ff"}')
    record, printed = explore(workspace, "-n", 3)
    assert (record["findings"], record["route"], record["warnings"], record["episodes"]) == ([], None, [], 3)
    assert "the goal was not reached" in printed


@long
def test_a_fault_that_does_not_come_again_says_so(workspace):
    write(workspace, "once")
    record, printed = explore(workspace, "-n", 2, "--no-sandbox")
    assert [found["repeats"] for found in record["findings"]] == [False]
    assert "did not come again" in printed


@long
def test_a_game_that_does_not_repeat_says_so(workspace):
    write(workspace, "differs")
    assert "does not repeat" in explore(workspace, "-n", 4, status=0)[1]


@long
def test_the_same_seed_gives_the_same_result_and_earlier_findings_are_kept(workspace):
    write(workspace, "two", "explore: {keys: [a, b, c]}")
    first, second = (explore(workspace, "-n", 8, "-j", 2, "--seed", 3)[0] for _ in range(2))
    for record in (first, second):
        record["findings"] = [(found["signature"], found["steps"], found["episode"]) for found in record["findings"]]
        del record["seconds"], record["progress"]
    assert first == second
    assert "fault" in run(workspace, {"script": "earlier-1/findings/1/script.gbs.yaml"})["error"]


@long
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_loses_no_finding(workspace, number):
    write(workspace, "error")
    with workspace.start("explore", "test.gbs.yaml", "--out", "out") as process:
        summary = workspace.out / "explore.json"
        eventually(lambda: summary.exists() and json.loads(summary.read_text())["findings"], 120)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    eventually(lambda: not workspace.processes())
    assert "fault" in run(workspace, json.loads(summary.read_text())["findings"][0])["error"]
    [finding] = explore(workspace, "-n", 1, "--resume")[0]["findings"]
    assert (finding["inputs"], finding["repeats"]) == (2, True)


@long
@pytest.mark.skipif(not shutil.which("love"), reason="needs LÖVE")
def test_the_example(workspace):
    script = ROOT / "examples/explore/lantern.gbs.yaml"
    result = workspace.command("explore", script, "--for", "3m", "--max-findings", 1, "--out", "out", "--json")
    [finding] = json.loads(result.stdout)["findings"]
    assert finding["inputs"] <= 5
    assert run(workspace, finding)["status"] == "failed"
    assert run(workspace, finding, "--set", "mended=true")["status"] == "passed"

"""Checks a results folder against the task, with tools that share no code with the script."""

import json
import os
import re
import subprocess

from PIL import Image

SCREENSHOTS = {
    "view_frontend.png": "Training|Mission|Crate",
    "view_frontend_after.png": "Training|Mission|Crate",
    "view_play_bug.png": "Trainee|Rookie|Bazooka|Crates|ammo",
    "view_play_finish.png": "Mission complete|All crates collected",
}
FAULTS = ("bug_team_color_invisible", "bug_player_no_ammo", "bug_crate_offscreen")
NUMBER = re.compile(r"-?\b(?:0x[0-9A-Fa-f]+|\d+)\b")


def load(out, name):
    return json.loads((out / name).read_text())


def check_deliverables(out, mission, faults=FAULTS, team="Trainee", hog="Rookie", lost=2, fixed=None):
    assert (out / "before/CrateCrash.lua").read_bytes() == mission.read_bytes()
    fixed = fixed or out / "work/scripts/CrateCrash_fixed.lua"
    _check_findings(out, faults, team, hog, lost)
    _check_repair(out, mission, fixed, faults)
    _check_evidence(out, team, hog)
    report, after = load(out, "report.json"), load(out, "parse_after.json")
    assert report == {
        "bugs_found": list(faults),
        "fixes_applied": list(faults),
        "team_color_after": after["team"]["color_hex"],
        "ammo_after": after["ammo"],
        "crates_after": after["crates"],
        "playthrough_finished": True,
        "screenshots": list(SCREENSHOTS),
        "engine_log_lines": (out / "engine.log").read_bytes().count(b"\n"),
    }


def _check_findings(out, faults, team, hog, lost):
    for parsed in load(out, "parse_before.json"), load(out, "parse_after.json"):
        assert set(parsed) == {"map", "theme", "team", "hogs", "ammo", "crates"}
        assert set(parsed["team"]) == {"name", "color_hex", "grave", "fort", "voicepack", "flag"}
        assert set(parsed["hogs"][0]) == {"name", "hat", "spawn"}
        assert (parsed["team"]["name"], parsed["hogs"][0]["name"], parsed["theme"]) == (team, hog, "Bamboo")
        assert [crate["index"] for crate in parsed["crates"]] == [1, 2, 3]
    bugs = load(out, "bugs.json")
    assert [name for name in FAULTS if bugs[name]["detected"]] == list(faults)
    color, ammo, crate = (bugs[name] for name in FAULTS)
    assert color["theme"] == "Bamboo" and color["color_hex"] in color["rationale"]
    assert ammo["weapons_with_zero"] == (["amBazooka", "amGrenade"] if ammo["detected"] else [])
    if crate["detected"]:
        assert crate["crate_index"] == lost and crate["y"] > crate["map_max_y"] == 2048


def _check_repair(out, mission, fixed, faults):
    subprocess.run(["luac5.1", "-p", fixed], check=True)
    old, new = mission.read_bytes().decode("utf-8-sig"), fixed.read_bytes().decode()
    assert NUMBER.split(old) == NUMBER.split(new), "more than numbers changed"
    changed = sum(a != b for a, b in zip(NUMBER.findall(old), NUMBER.findall(new), strict=True))
    assert changed == len(faults) + ("bug_player_no_ammo" in faults)
    after = load(out, "parse_after.json")
    assert after["team"]["color_hex"] in new
    assert sum(bytes.fromhex(after["team"]["color_hex"][2:])) <= 189
    assert min(after["ammo"]["amBazooka"], after["ammo"]["amGrenade"]) >= 5
    assert all(0 <= crate["y"] <= 2048 for crate in after["crates"])
    if faults:
        assert 6 <= len((out / "diff.txt").read_text().splitlines()) <= 200
    else:
        assert (out / "diff.txt").read_text() == ""


def _check_evidence(out, team, hog):
    for name, words in SCREENSHOTS.items():
        with Image.open(out / name) as image:
            assert image.width >= 800 and image.height >= 600
        read = subprocess.run(
            ["tesseract", out / name, "stdout"],
            capture_output=True,
            text=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        ).stdout
        assert re.search(words, read), f"Tesseract read {read!r} in {name}"
    log = (out / "engine.log").read_text(errors="replace")
    for expected in "Hedgewars engine", f"{hog} of {team} has ammo", "Mission complete", "halt at":
        assert expected in log, f"engine.log lacks {expected!r}"
    assert re.search(r"\[Cmd\] \+(left|right)", log)
    assert len(re.findall(r"Delete: .*gtCase", log)) == 3 and ", 1 sunk" not in log

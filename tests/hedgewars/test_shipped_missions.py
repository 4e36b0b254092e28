"""The rules against every mission in Debian's hedgewars-data, as shipped and with faults put in."""

import re
from pathlib import Path

import pytest

from examples.hedgewars.faults import diagnose
from examples.hedgewars.lua_source import LuaSource
from examples.hedgewars.mission import Mission
from examples.hedgewars.repair import repair

MISSIONS = sorted(Path("/usr/share/games/hedgewars/Data/Missions").rglob("*.lua"))

# Faults are injected by regular expressions, so that the parser has no say in where they go.
LINE = r"^(?:(?!--).)*?"
ARGUMENT = r"(?:[^,()\n]|\([^()\n]*\))+"
COLOR = re.compile(rf"({LINE}(?:AddMissionTeam\(|AddTeam\({ARGUMENT},))[^,()\n]+", re.MULTILINE)
CRATE_Y = re.compile(rf"({LINE}Spawn\w+Crate\({ARGUMENT},){ARGUMENT}", re.MULTILINE)
AMMO_COUNT = re.compile(r"(Ammo\([^()\n]*am(?:Bazooka|Grenade), *)[^,()\n]+")


def parse(text):
    return Mission(LuaSource(text, "shipped.lua"))


def found(mission):
    return {name for name, finding in diagnose(mission).items() if finding["detected"]}


def holding(pattern):
    paths = [path for path in MISSIONS if re.search(pattern, path.read_text())]
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def test_the_missions_are_installed():
    assert len(MISSIONS) >= 58


@holding("")
def test_nothing_is_found_or_changed_as_shipped(path):
    mission = Mission(LuaSource.read(path))
    assert found(mission) == set()
    assert repair(mission)[0].source.data == path.read_bytes()
    assert mission.summary()["team"]["color_hex"] == "unknown"  # All use the player's palette.


@holding(COLOR)
def test_white_team_is_found_and_repaired(path):
    mission = parse(COLOR.sub(r"\g<1>0xFFFFFF", path.read_text(), count=1))
    assert found(mission) == {"bug_team_color_invisible"}
    assert found(repair(mission)[0]) == set()


@holding(CRATE_Y)
def test_lost_crate_is_found(path):
    mission = parse(CRATE_Y.sub(r"\g<1>9000", path.read_text(), count=1))
    assert found(mission) == {"bug_crate_offscreen"}
    assert diagnose(mission)["bug_crate_offscreen"]["y"] == 9000


@holding(r"function onGameStart\(\)")
def test_empty_weapons_are_found_and_repaired(path):
    # The mission's own bazookas and grenades become shotguns, or the zero would be a deliberate one.
    text = re.sub(r"\bam(Bazooka|Grenade)\b", "amShotgun", path.read_text())
    zero = " AddAmmo(CurrentHedgehog, amBazooka, 0) AddAmmo(CurrentHedgehog, amGrenade, 0)"
    mission = parse(text.replace("function onGameStart()", "function onGameStart()" + zero))
    assert diagnose(mission)["bug_player_no_ammo"]["weapons_with_zero"] == ["amBazooka", "amGrenade"]
    assert found(repair(mission)[0]) == set()


def test_a_missions_own_ammo_set_to_zero_is_found_unless_it_looks_deliberate():
    zeroed = {path.stem: AMMO_COUNT.sub(r"\g<1>0", path.read_text()) for path in MISSIONS}
    changed = [path.stem for path in MISSIONS if zeroed[path.stem] != path.read_text()]
    missed = {name for name in changed if not found(parse(zeroed[name]))}
    in_crates = {"backstab", "family", "shadow", "united", "moon01", "User_Mission_-_Bamboo_Thicket"}
    in_crates.add("Basic_Training_-_Flying_Saucer")  # By SetAmmo's amount per crate.
    not_at_start = {"dragon", "fruit02", "ice01"}
    for_bots = {"fruit03"}
    assert (len(changed), missed) == (21, in_crates | not_at_start | for_bots)

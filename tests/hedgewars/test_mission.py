"""Parsing, diagnosis, repair and route, on Crate Crash as people might retype it."""

import itertools
import random
import subprocess
from pathlib import Path

import pytest

from examples.hedgewars.faults import diagnose
from examples.hedgewars.lua_source import LuaSource
from examples.hedgewars.mission import Mission
from examples.hedgewars.repair import repair
from examples.hedgewars.route import plan_route
from gbscript.errors import InvalidInput, MachineError, StepFailure

ORIGINAL = (Path(__file__).parents[2] / "examples/hedgewars/CrateCrash.lua").read_text()
COLOR, AMMO, CRATE = "bug_team_color_invisible", "bug_player_no_ammo", "bug_crate_offscreen"
CURES = {
    COLOR: {"0xFFFFFF": "0x00BD00"},
    AMMO: {"amBazooka, 0": "amBazooka, 5", "amGrenade, 0": "amGrenade, 5"},
    CRATE: {"2080, 9000": "2080, 1780"},
}
ALL_CURES = CURES[COLOR] | CURES[AMMO] | CURES[CRATE]


def edited(changes, text=ORIGINAL):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def parse(text):
    return Mission(LuaSource(text, "mission.lua"))


def found(mission):
    return [name for name, finding in diagnose(mission).items() if finding["detected"]]


def repaired_text(text):
    return repair(parse(text))[0].source.data.decode()


def placed(hog, *crates):
    spots = ("1950, 1780", "2020, 1780", "2080, 9000", "2140, 1780")
    marked = edited({spot: f"<{n}>" for n, spot in enumerate(spots)})
    return parse(edited({f"<{n}>": f"{x}, {y}" for n, (x, y) in enumerate([hog, *crates])}, marked))


def test_summary():
    assert parse(ORIGINAL).summary() == {
        "map": "",
        "theme": "Bamboo",
        "team": {
            "name": "Trainee",
            "color_hex": "0xFFFFFF",
            "grave": "Simple",
            "fort": "Island",
            "voicepack": "Default",
            "flag": "hedgewars",
        },
        "hogs": [{"name": "Rookie", "hat": "NoHat", "spawn": [1950, 1780]}],
        "ammo": {"amBazooka": 0, "amGrenade": 0, "amSkip": 100},
        "crates": [
            {"index": 1, "x": 2020, "y": 1780},
            {"index": 2, "x": 2080, "y": 9000},
            {"index": 3, "x": 2140, "y": 1780},
        ],
    }


@pytest.mark.parametrize("faults", [c for n in range(4) for c in itertools.combinations(CURES, n)], ids=str)
def test_each_set_of_faults_is_reported_as_it_is_and_repaired_once(faults):
    text = edited({old: new for name in CURES if name not in faults for old, new in CURES[name].items()})
    assert found(parse(text)) == list(faults)
    fixed, fixes = repair(parse(text))
    assert fixes == list(faults)
    assert fixed.source.data.decode() == edited(ALL_CURES)
    again, more = repair(fixed)
    assert (again.source.data, more) == (fixed.source.data, [])


RETYPINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "spaces": lambda text: text.replace("\t", "  ").replace("(", " ( ").replace(")", " ) "),
    "several lines": lambda text: text.replace('"Trainee", ', '\n"Trainee", -- name, 1\n --[[ ) ]] '),
    "loc": lambda text: text.replace('"Trainee"', "loc('Trainee')").replace('"Rookie"', "loc [[Rookie]]"),
    "decoy comments": lambda text: "-- żółw SpawnHealthCrate(1, 7000)\n--[=[ AddTeam('x', 1) ]=]\n" + text,
    "decoy string": lambda text: text + 'local tip = "AddAmmo(hog, amBazooka, 3)"',
    "other variable": lambda text: text.replace("hog,", "hero,").replace("hog = ", "hero = "),
    "set-up function": lambda text: (
        text.replace("function onGameStart()", "local function setUp()") + "function onGameStart() setUp() end"
    ),
}


@pytest.mark.parametrize("retype", RETYPINGS.values(), ids=RETYPINGS)
def test_formatting_changes_nothing_and_survives_the_repair(retype):
    assert retype(ORIGINAL) != ORIGINAL
    assert parse(retype(ORIGINAL)).summary() == parse(ORIGINAL).summary()
    assert repaired_text(retype(ORIGINAL)) == retype(edited(ALL_CURES))


def test_byte_order_mark_is_dropped_because_lua_cannot_load_it(tmp_path):
    (tmp_path / "m.lua").write_text(ORIGINAL, encoding="utf-8-sig")
    fixed, _ = repair(Mission(LuaSource.read(tmp_path / "m.lua")))
    assert fixed.source.data.decode() == edited(ALL_CURES)
    subprocess.run(["luac5.1", "-p", "-"], input=fixed.source.data, check=True)


def test_constants_change_where_they_are_defined():
    body = edited({"0xFFFFFF": "COLOR", "Bazooka, 0": "Bazooka, SHOTS", "Grenade, 0": "Grenade, SHOTS"})
    body = edited({"9000": "DEPTH"}, body)
    text = "local COLOR, SHOTS = 0xffffff, 0\nDEPTH = 3 * (2000 + 1000)\n" + body
    assert parse(text).summary() == parse(ORIGINAL).summary()
    assert repaired_text(text) == "local COLOR, SHOTS = 0x00BD00, 5\nDEPTH = 1780\n" + body


def test_constant_that_something_sound_reads_is_left_alone():
    text = "local NONE = 0\n" + edited({"amBazooka, 0": "amBazooka, NONE", "MinesNum = 0": "MinesNum = NONE"})
    assert repaired_text(text) == "local NONE = 0\n" + edited(ALL_CURES | {"MinesNum = 0": "MinesNum = NONE"})


@pytest.mark.parametrize(
    ("preamble", "y", "expected"),
    [
        ("spot = {x = 1, y = 700}", "spot.y", 700),
        ("spots = {{1, 2}, {3, 700}}", "spots[2][2]", 700),
        ("", "-(-0x10) + 1e2 / 4", 41),
        ("", "GetRandom(9000)", "unknown"),
        ("y = 9000; y = 1", "y", "unknown"),
        ("y = 9000; function f(y) end", "y", "unknown"),
        ("y = 9000; for y = 1, 2 do end", "y", "unknown"),
        ("y = 9000; for _, y in pairs({}) do end", "y", "unknown"),
        ("y = z + 1; z = y", "y", "unknown"),
        ("y = z; z = y", "y", "unknown"),
        ("", "1 / 0", "unknown"),
        ("", "1e999", "unknown"),
    ],
)
def test_values_are_known_or_unknown_but_never_guessed(preamble, y, expected):
    mission = parse(f"{preamble}\n{edited({'9000': y})}")
    assert mission.summary()["crates"][1]["y"] == expected
    assert CRATE not in found(mission)


def test_names_keep_their_escapes_and_accents():
    mission = parse(edited({'"Trainee"': r'"Ż \"A\" " .. "\066"', '"Rookie"': r"[[a\n]]"}))
    assert (mission.team.name, mission.player.name) == ('Ż "A" B', r"a\n")


@pytest.mark.parametrize(
    ("color", "pale"),
    [("16777215", True), ("0xF0F0E8", True), ("0xFFFF00", False), ("0x3366FF", False), ("-1", False)],
)
def test_only_near_white_is_a_fault(color, pale):
    assert (COLOR in found(parse(edited({"0xFFFFFF": color})))) == pale


def test_recolouring_keeps_allies_and_enemies():
    mission = parse("AddTeam('a', 0xFFFFFF) AddTeam('b', 0xFFFFFF) AddTeam('c', 0xEEEEEE) AddTeam('d', 0xBD00)")
    a, b, c, d = (team.rgb for team in repair(mission)[0].teams)
    assert a == b
    assert len({a, c, d}) == 3
    assert sum(a) <= 189 and sum(c) <= 189


@pytest.mark.parametrize(
    "later",
    [
        "function onAttack() AddAmmo(hog, amBazooka, 2) end",
        "function onAttack() AddAmmo(hog, amBazooka) end",
        "function onAttack() SpawnAmmoCrate(5, 5, amBazooka) end",
        "function onAmmoStoreInit() SetAmmo(amBazooka, 0, 0, 0, 2) end",
    ],
)
def test_a_weapon_handed_out_later_is_withheld_on_purpose(later):
    assert diagnose(parse(ORIGINAL + later))[AMMO]["weapons_with_zero"] == ["amGrenade"]


def test_only_the_players_starting_ammo_counts():
    bot = "bot = AddHog('b', 3, 100, 'NoHat') AddAmmo(bot, amBazooka, {})"
    assert AMMO in found(parse(ORIGINAL + bot.format(9)))
    assert AMMO not in found(parse(bot.format(0)))
    assert AMMO not in found(parse("function onAttack() AddAmmo(hog, amBazooka, 0) end"))
    assert AMMO not in found(parse("function onGameStart() if hard then AddAmmo(hog, amBazooka, 0) end end"))


def test_any_lost_crates_come_back_onto_the_island_and_the_route_passes_all():
    rng = random.Random(4)
    for _ in range(40):
        hog, *xs = rng.sample(range(1420, 2680), 4)
        lost = rng.sample(range(3), rng.randint(1, 3))
        crates = [(x, rng.choice([2049, 5000, -4000]) if n in lost else 1770) for n, x in enumerate(xs)]
        broken = placed((hog, 1770), *crates)
        assert diagnose(broken)[CRATE]["crate_indices"] == sorted(n + 1 for n in lost)
        fixed, _ = repair(broken)
        assert [crate.position for crate in fixed.crates] == [(x, 1770) for x in xs]
        visited = [hog, *(leg["to_x"] for leg in plan_route(fixed))]
        assert min(visited) <= min(xs) and max(xs) <= max(visited)


def test_a_crate_lost_beyond_the_island_moves_between_the_others():
    fixed, _ = repair(placed((1950, 1780), (2000, 1780), (3900, 9000), (2200, 1700)))
    assert fixed.crates[1].position == (2100, 1700)


def test_a_lost_crate_with_no_sign_of_ground_is_not_guessed_at():
    with pytest.raises(StepFailure, match="crate 1 is off the map"):
        repair(parse("SpawnHealthCrate(10, 9000)"))


def test_a_hog_below_the_usual_edge_shows_a_taller_map():
    finding = diagnose(placed((1950, 8000), (2020, 8000), (2080, 9000), (2140, 8000)))[CRATE]
    assert (finding["detected"], finding["map_max_y"]) == (False, "unknown")


def test_route_takes_the_nearer_side_first():
    assert plan_route(placed((2000, 1780), (2300, 1780), (1900, 1780), (2100, 1780))) == [
        {"key": "Left", "to_x": 1900, "distance": 100},
        {"key": "Right", "to_x": 2300, "distance": 400},
    ]


def test_route_needs_known_places():
    with pytest.raises(InvalidInput, match="does not say where"):
        plan_route(parse(edited({"9000": "GetRandom(9)"})))


@pytest.mark.parametrize("mistake", ["Seed = = 1", "Seed = 7 // 2", 'Seed = "1'])
def test_syntax_error_names_its_line(mistake):
    line = ORIGINAL.splitlines().index("\tSeed = 1") + 1
    with pytest.raises(InvalidInput, match=rf"^mission\.lua:{line}: "):
        parse(edited({"Seed = 1": mistake}))


def test_unreadable_files_name_the_cause(tmp_path):
    with pytest.raises(InvalidInput, match="No such file"):
        LuaSource.read(tmp_path / "m.lua")
    (tmp_path / "m.lua").write_text(ORIGINAL, encoding="utf-16")
    with pytest.raises(InvalidInput, match="not UTF-8"):
        LuaSource.read(tmp_path / "m.lua")


def test_missing_lua_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MachineError) as error:
        parse(ORIGINAL)
    assert "install lua5.1" in error.value.hint

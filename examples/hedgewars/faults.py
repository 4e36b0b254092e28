"""The rules that find a mission's faults."""

from __future__ import annotations

from typing import Any, Literal, get_args

from .mission import UNKNOWN, Ammo, Crate, Mission, Team

Fault = Literal["bug_team_color_invisible", "bug_player_no_ammo", "bug_crate_offscreen"]
FAULTS: tuple[Fault, ...] = get_args(Fault)
BASIC_WEAPONS = ("amBazooka", "amGrenade")
NEAR_WHITE = 200
# Missions do drop crates in from a little above the map.
SKY_Y = -1024


def pale_teams(mission: Mission) -> list[Team]:
    return [team for team in mission.teams if team.rgb and min(team.rgb) >= NEAR_WHITE]


def empty_ammo(mission: Mission) -> list[Ammo]:
    """The calls that start the player with none of a basic weapon, when nothing hands it out later."""
    return [
        ammo
        for ammo in mission.ammo
        if ammo.weapon in BASIC_WEAPONS and ammo.at_start and not _obtainable(mission, ammo.weapon)
    ]


def _obtainable(mission: Mission, weapon: str) -> bool:
    # SetAmmo's last argument is the amount in a crate: a mission that sets it means crates to hold some.
    source = mission.source
    return (
        any(ammo.weapon == weapon and ammo.count.value != 0 for ammo in mission.ammo)
        or any(crate.weapon == weapon for crate in mission.crates)
        or any(
            mission.weapon(call, 0) == weapon and source.integer(call.argument(4))
            for call in source.calls_to("SetAmmo")
        )
    )


def lost_crates(mission: Mission) -> list[Crate]:
    bottom = mission.max_y
    return [
        crate
        for crate in mission.crates
        if (y := crate.y.value) is not None and (y < SKY_Y or (bottom is not None and y > bottom))
    ]


def diagnose(mission: Mission) -> dict[str, dict[str, Any]]:
    """Every rule's finding, in the form of bugs.json."""
    pale, lost = pale_teams(mission), lost_crates(mission)
    team = pale[0] if pale else mission.team
    weapons = sorted({ammo.weapon for ammo in empty_ammo(mission)})
    return {
        "bug_team_color_invisible": {
            "detected": bool(pale),
            "color_hex": team.color_hex if team else UNKNOWN,
            "theme": mission.theme or UNKNOWN,
            "rationale": _rationale(team, bool(pale)),
        },
        "bug_player_no_ammo": {"detected": bool(weapons), "weapons_with_zero": weapons},
        "bug_crate_offscreen": {
            "detected": bool(lost),
            "crate_index": lost[0].index if lost else None,
            "y": lost[0].y.value if lost else None,
            "map_max_y": mission.max_y or UNKNOWN,
            "crate_indices": [crate.index for crate in lost],
        },
    }


def _rationale(team: Team | None, pale: bool) -> str:
    if team is None or team.rgb is None:
        return "The mission's text gives no RGB team colour, so there is none to judge."
    if not pale:
        return f"{team.color_hex} is not near white: at least one channel is below {NEAR_WHITE}."
    return (
        f"{team.color_hex} is white or nearly so (every channel is {NEAR_WHITE} or more), which gives the "
        "team no colour of its own. Name tags stay legible, because the game draws them on black."
    )

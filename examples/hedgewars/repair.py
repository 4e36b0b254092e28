"""Repairs that replace the faulty values and leave every other byte alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from gbscript.errors import StepFailure

from .faults import FAULTS, Fault, empty_ammo, lost_crates, pale_teams
from .lua_source import LuaSource, Node, spelling
from .mission import Mission, Number

AMMO = 5
CRATE_WIDTH = 32
# Green to red, each with R+G+B = 189: dark enough for the rule, yet legible on a black name tag.
COLORS = [(red << 16) | ((189 - red) << 8) for red in range(0, 190, 21)]


@dataclass(frozen=True)
class Edit:
    number: Number
    literal: str


def repair(mission: Mission, faults: Collection[Fault] = FAULTS) -> tuple[Mission, list[Fault]]:
    """The repaired mission, and the names of the faults that were repaired."""
    cures = zip(FAULTS, (_recolor, _rearm, _rescue), strict=True)
    edits = {fault: list(cure(mission)) for fault, cure in cures if fault in faults}
    places = _places(mission.source, [edit for group in edits.values() for edit in group])
    data = bytearray(mission.source.data)
    for node, literal in sorted(places.items(), key=lambda item: -item[0].start_byte):
        data[node.start_byte : node.end_byte] = literal.encode()
    repaired = Mission(LuaSource(data.decode(), mission.source.origin))
    return repaired, [fault for fault in edits if edits[fault]]


def _places(source: LuaSource, edits: list[Edit]) -> dict[Node, str]:
    """A named constant changes where it is defined, unless something sound reads it too."""
    wanted = Counter((spelling(edit.number.node), edit.literal) for edit in edits)
    places = {}
    for edit in edits:
        name = spelling(edit.number.node)
        definition = source.definition(name) if wanted[name, edit.literal] == source.uses(name) else None
        if node := definition or edit.number.node:
            places[node] = edit.literal
    return places


def _recolor(mission: Mission) -> Iterator[Edit]:
    # Teams of one colour are allies, so colours that differed must still differ.
    taken = {team.color.value for team in mission.teams}
    free = (color for color in COLORS if color not in taken)
    chosen: dict[int | None, int] = {}
    for team in pale_teams(mission):
        if team.color.value not in chosen:
            chosen[team.color.value] = next(free, COLORS[0])
        yield Edit(team.color, f"0x{chosen[team.color.value]:06X}")


def _rearm(mission: Mission) -> Iterator[Edit]:
    for ammo in empty_ammo(mission):
        yield Edit(ammo.count, str(AMMO))


def _rescue(mission: Mission) -> Iterator[Edit]:
    """Put each lost crate where the other crates and the player show that there is ground."""
    lost = lost_crates(mission)
    ground = [crate.position for crate in mission.crates if crate.position and crate not in lost]
    if mission.player and mission.player.spawn:
        ground.append(mission.player.spawn)
    for crate in lost:
        if not ground:
            raise StepFailure(
                f"crate {crate.index} is off the map, and no other crate or hog shows where the ground is",
                "give the player's hog or another crate a literal position",
            )
        xs = sorted(x for x, _ in ground)
        land = xs + mission.drawn_xs
        x = crate.x.value
        if x is not None and not min(land) <= x <= max(land):
            x = _free_x(xs)
            yield Edit(crate.x, str(x))
        y = _height_at(xs[0] if x is None else x, ground)
        yield Edit(crate.y, str(y))
        if x is not None:
            ground.append((x, y))


def _free_x(xs: list[int]) -> int:
    """The middle of the widest gap between things that stand on the ground; beside them if there is none."""
    left, right = max(pairwise(xs), key=lambda gap: gap[1] - gap[0], default=(0, 0))
    return (left + right) // 2 if right - left >= 2 * CRATE_WIDTH else xs[-1] + 2 * CRATE_WIDTH


def _height_at(x: int, ground: list[tuple[int, int]]) -> int:
    """The higher of the two neighbours: a crate above a slope falls onto it, one inside it is stuck."""
    left = sorted(point for point in ground if point[0] <= x)[-1:]
    right = sorted(point for point in ground if point[0] > x)[:1]
    return max(0, min(y for _, y in left + right))

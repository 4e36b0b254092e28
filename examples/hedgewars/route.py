"""The walk that passes every crate of a level island."""

from __future__ import annotations

from typing import TypedDict

from gbscript.errors import InvalidInput

from .faults import lost_crates
from .mission import Mission


class Leg(TypedDict):
    key: str
    to_x: int
    distance: int


def plan_route(mission: Mission) -> list[Leg]:
    """Walk to the last crate on the nearer side, then to the last on the other. Lost crates are left out."""
    lost = lost_crates(mission)
    places = [crate.position for crate in mission.crates if crate not in lost]
    start = mission.player.spawn if mission.player else None
    if start is None or not mission.crates or None in places:
        raise InvalidInput(
            f"{mission.source.origin} does not say where the player's hog and its crates are",
            "place them with SetGearPosition(hog, x, y) and SpawnHealthCrate(x, y), by numbers or constants",
        )
    here = start[0]
    xs = [place[0] for place in places if place]
    ends = {min([here, *xs]), max([here, *xs])} - {here}
    legs = []
    for end in sorted(ends, key=lambda x: (abs(x - start[0]), x)):
        legs.append(Leg(key="Left" if end < here else "Right", to_x=end, distance=abs(end - here)))
        here = end
    return legs

"""What a mission sets up, as far as its text tells."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from .lua_source import Call, LuaSource, Node, spelling

UNKNOWN = "unknown"
MAP_MAX_Y = 2048
LOOKS = ("grave", "fort", "voicepack", "flag")
START_UP = (None, "onGameInit", "onAmmoStoreInit", "onGameStart", "onNewTurn")
CRATE_CALLS = (
    "SpawnHealthCrate",
    "SpawnAmmoCrate",
    "SpawnUtilityCrate",
    "SpawnSupplyCrate",
    "SpawnFakeHealthCrate",
    "SpawnFakeAmmoCrate",
    "SpawnFakeUtilityCrate",
)


@dataclass(frozen=True)
class Number:
    """A numeric argument, and the expression that a repair would replace."""

    value: int | None
    node: Node | None


@dataclass(frozen=True)
class Team:
    name: str | None
    color: Number
    looks: dict[str, str | None]

    @property
    def rgb(self) -> tuple[int, ...] | None:
        """None also for a negative colour, which picks from the player's own palette."""
        value = self.color.value
        return None if value is None or value < 0 else tuple((value & 0xFFFFFF).to_bytes(3, "big"))

    @property
    def color_hex(self) -> str:
        return f"0x{bytes(self.rgb).hex().upper()}" if self.rgb else UNKNOWN


@dataclass(frozen=True)
class Hog:
    name: str | None
    hat: str | None
    team: Team | None
    variable: str | None
    bot: bool
    spawn: tuple[int, int] | None


@dataclass(frozen=True)
class Ammo:
    """One call that sets the player's count of a weapon."""

    weapon: str
    count: Number
    at_start: bool


@dataclass(frozen=True)
class Crate:
    index: int
    x: Number
    y: Number
    weapon: str

    @property
    def position(self) -> tuple[int, int] | None:
        """None also for (0, 0), which asks the engine for a random place."""
        x, y = self.x.value, self.y.value
        return None if x is None or y is None or x == y == 0 else (x, y)


class Mission:
    def __init__(self, source: LuaSource) -> None:
        self.source = source
        self.map = source.string(source.definition("Map"))
        self.theme = source.string(source.definition("Theme"))
        self.teams: list[Team] = []
        self.hogs: list[Hog] = []
        for call in source.calls:
            if call.name in ("AddTeam", "AddMissionTeam"):
                self.teams.append(self._team(call))
            elif call.name in ("AddHog", "AddMissionHog"):
                self.hogs.append(self._hog(call))
        self.ammo = self._ammo()
        self.crates = [
            Crate(index, self._number(call, 0), self._number(call, 1), self.weapon(call, 2))
            for index, call in enumerate(source.calls_to(*CRATE_CALLS), start=1)
        ]

    @property
    def player(self) -> Hog | None:
        return next((hog for hog in self.hogs if not hog.bot), None)

    @property
    def team(self) -> Team | None:
        return self.player.team if self.player else next(iter(self.teams), None)

    @property
    def max_y(self) -> int | None:
        """The map's lower edge. A hog placed below the usual one shows a taller map, of unknown height."""
        return None if any(hog.spawn and hog.spawn[1] > MAP_MAX_Y for hog in self.hogs) else MAP_MAX_Y

    @property
    def drawn_xs(self) -> list[int]:
        """The x of each point that the mission draws its land with."""
        xs = (self.source.integer(call.argument(0)) for call in self.source.calls_to("AddPoint"))
        return [x for x in xs if x is not None]

    def summary(self) -> dict[str, Any]:
        team = self.team or Team(None, Number(None, None), dict.fromkeys(LOOKS))
        return _spell_unknown(
            {
                "map": self.map,
                "theme": self.theme,
                "team": {"name": team.name, "color_hex": team.color_hex, **team.looks},
                "hogs": [{"name": hog.name, "hat": hog.hat, "spawn": hog.spawn} for hog in self.hogs],
                "ammo": {ammo.weapon: ammo.count.value for ammo in self.ammo if ammo.at_start},
                "crates": [{"index": c.index, "x": c.x.value, "y": c.y.value} for c in self.crates],
            }
        )

    def _number(self, call: Call, index: int) -> Number:
        return Number(self.source.integer(call.argument(index)), call.argument(index))

    def weapon(self, call: Call, index: int) -> str:
        name = spelling(self.source.resolved(call.argument(index)))
        return name if re.fullmatch(r"am[A-Z]\w*", name) else UNKNOWN

    def _team(self, call: Call) -> Team:
        if call.name == "AddMissionTeam":  # The frontend supplies all but the colour.
            return Team(None, self._number(call, 0), dict.fromkeys(LOOKS))
        looks = {look: self.source.string(call.argument(index)) for index, look in enumerate(LOOKS, start=2)}
        return Team(self.source.string(call.argument(0)), self._number(call, 1), looks)

    def _hog(self, call: Call) -> Hog:
        named = call.name == "AddHog"
        return Hog(
            name=self.source.string(call.argument(0)) if named else None,
            hat=self.source.string(call.argument(3)) if named else None,
            team=self.teams[-1] if self.teams else None,
            variable=call.target,
            bot=named and bool(self.source.integer(call.argument(1))),
            spawn=self._spawn(call),
        )

    def _spawn(self, hog: Call) -> tuple[int, int] | None:
        for call in self.source.calls_to("SetGearPosition", "AnimSetGearPosition"):
            gear = call.argument(0)
            if (gear == hog.node or spelling(gear) == hog.target) and self._at_start(call):
                x, y = self._number(call, 1).value, self._number(call, 2).value
                return None if x is None or y is None else (x, y)
        return None

    def _at_start(self, call: Call, through: tuple[str | None, ...] = ()) -> bool:
        """Whether the call is sure to run before the player moves."""
        if call.conditional or call.function in through:
            return False
        return call.function in START_UP or any(
            self._at_start(caller, (*through, call.function)) for caller in self.source.calls_to(call.function or "")
        )

    def _ammo(self) -> list[Ammo]:
        players = {_any_index(hog.variable) for hog in self.hogs if hog.variable and not hog.bot}
        bots = {_any_index(hog.variable) for hog in self.hogs if hog.variable} - players
        store = [(call, 0) for call in self.source.calls_to("SetAmmo")]
        given = [
            (call, 1) for call in self.source.calls_to("AddAmmo") if _any_index(spelling(call.argument(0))) not in bots
        ]
        return [
            Ammo(self.weapon(call, index), self._number(call, index + 1), self._at_start(call))
            for call, index in store + given
        ]


def _any_index(variable: str) -> str:
    """Hogs are added as `bots[i]` and armed as `bots[2]`."""
    return re.sub(r"\[[^\]]*\]", "[]", variable)


def _spell_unknown(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spell_unknown(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spell_unknown(item) for item in value]
    return UNKNOWN if value is None else value

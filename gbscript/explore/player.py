"""Chooses moves: by trying in each cell what has not been tried there, or at random as a restless player would."""

from __future__ import annotations

import collections
import itertools
import random
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from gbscript.explore.moves import BEAT, REST, TAP, Control, Move
from gbscript.explore.screen_map import ANY_CLICK, ANY_SCENE, END, ScreenMap
from gbscript.geometry import Box
from gbscript.pads.layout import BUTTONS, pad_name
from gbscript.steps.agent_loop.parameters import Parameter

LIKELY, _UNLIKELY = 0.6, 0.05
_GUESSES = {
    **dict.fromkeys([*string.ascii_lowercase, *string.digits, "Delete", "Shift_L", "Control_L", "F1"], _UNLIKELY),
    **dict.fromkeys([*"wasdzxeipr123", "Tab", "BackSpace", "Escape"], 0.15),
    **dict.fromkeys(["Left", "Right", "Up", "Down", "space", "Return"], LIKELY),
}
USUAL_KEYS: Mapping[tuple[str, ...], float] = {(key,): guess for key, guess in _GUESSES.items()}
"""The keys that are pressed when the script names none, each with a first guess at the chance that it does anything."""
USUAL_BUTTONS: Mapping[tuple[str, ...], float] = {
    (pad_name(0, name),): LIKELY if name in ("a", "b") or name.startswith(("dp", "leftstick_")) else 0.15
    for name in BUTTONS
}
"""The same for a script with a gamepad."""
_GUESS_WEIGHT = 3
"""The number of tries that count for as much as a guess."""
_NEAR_CELLS, _DISCOUNT = 40, 0.9
"""How many cells are searched for an untried move, and what each move on the way there leaves of its worth."""
_LONG_PRESS, _HOLD_SHARE, _HOLDS_A_SCENE = BEAT + TAP, 0.2, 3
"""For a tap that seems to do nothing: its length as a hold, the share of its guess that this has, and its tries."""
_BEATS_IN_VAIN = 3
"""A climbing hold is given up when it has not raised the score for longer than this."""
_SEVERAL = 10
"""The most moves that are combined with another in one gesture."""
_LEFT, _RIGHT = ("button", "left"), ("button", "right")


@dataclass(frozen=True)
class Choices:
    """What the player may do."""

    keys: Mapping[tuple[str, ...], float]
    """Keys and chords, each with the guessed chance that it does anything."""
    clicks: Box | None = None
    actions: Mapping[str, Mapping[str, Parameter]] = field(default_factory=dict)


class Position(Protocol):
    """Where play stands. It changes as the player's moves are carried out."""

    map: ScreenMap
    cell: int
    effective: list[Move]
    """The moves so far that did anything."""
    gainful: list[Move]
    """The moves so far that raised the score."""


class _Option(NamedTuple):
    move: Move
    name: str
    worth: float
    """The chance that the move does anything."""
    tries: int = 0


def _click(point: tuple[int, int], button: Control = _LEFT) -> Move:
    return Move((button,), TAP, REST, (("pointer", "to", point),))


def _kept_down(tap: Move) -> Move:
    """Returns a tap or a click that does not let go. A click after the second ends a drag."""
    return tap._replace(hold=_LONG_PRESS, rest=0)


class Player:
    def __init__(self, choices: Choices, position: Position, chance: random.Random) -> None:
        self._choices, self._position, self._map, self._chance = choices, position, position.map, chance
        taps = {Move(tuple(("key", key) for key in keys), TAP, REST): guess for keys, guess in choices.keys.items()}
        guesses = taps | {Move(rest=REST, action=name): LIKELY for name in choices.actions}
        self._everywhere = [_Option(move, move.name, guess) for move, guess in guesses.items()]
        self._guesses = {option.name: option.worth for option in self._everywhere}
        self._unlikely = [option.name for option in self._everywhere if option.worth == _UNLIKELY]
        self._clicks: dict[int, list[tuple[Move, str]]] = {}

    def _learned(self, scene: int, guesses: Sequence[_Option]) -> list[_Option]:
        """Corrects guesses by how the moves did in all scenes, and then by how they did in this one.

        Where even unlikely keys seem to have an effect, the game moves by itself, and a tally says that much less.
        """
        for tally in (self._map.tallies.get(counted, {}) for counted in (ANY_SCENE, scene)):
            idle = [tally[name] for name in self._unlikely if name in tally]
            by_itself = sum(effects for _, effects in idle) / (sum(tries for tries, _ in idle) + 1)
            corrected = []
            for move, name, guess, _ in guesses:
                tries, effects = tally.get(name, (0, 0))
                caused, weight = max(effects - by_itself * tries, 0) * (1 - by_itself), tries * (1 - by_itself) ** 2
                corrected.append(
                    _Option(move, name, (guess * _GUESS_WEIGHT + caused) / (_GUESS_WEIGHT + weight), tries)
                )
            guesses = corrected
        return list(guesses)

    def _takes_text(self, scene: int) -> bool:
        """Tells whether most unlikely keys have an effect in a scene, though a likely one has none."""
        tally = self._map.tallies.get(scene, {})
        rates = {name: effects / tries for name, (tries, effects) in tally.items()}
        letters = sum(rates.get(name, 0) for name in self._unlikely) / (len(self._unlikely) + 1)
        return letters > 0.5 and any(rates.get(name, 1) < 0.2 for name in ("Up", "Down"))

    def _click_worth(self, scene: int) -> float:
        return self._learned(scene, [_Option(Move(), ANY_CLICK, LIKELY)])[0].worth

    def _options(self, number: int, by_scene: dict[int, list[_Option]]) -> list[_Option]:
        """Returns the single taps, clicks and actions for a cell. `by_scene` keeps what other cells can use too."""
        cell = self._map.cells[number]
        if number not in self._clicks:
            x, y, w, h = self._choices.clicks or (0, 0, 0, 0)
            points = [(a, b) for a, b in cell.targets if x <= a < x + w and y <= b < y + h]
            self._clicks[number] = [(move, move.name) for move in map(_click, points)]
        if cell.scene not in by_scene:
            by_scene[cell.scene] = self._learned(cell.scene, self._everywhere)
        if not self._clicks[number]:
            return by_scene[cell.scene]
        guess = self._click_worth(cell.scene)
        return by_scene[cell.scene] + self._learned(cell.scene, [_Option(*c, guess) for c in self._clicks[number]])

    def _holds(self, scene: int, options: Sequence[_Option]) -> list[_Option]:
        """Returns holds of what seems to do nothing, since it may act only while it is down."""
        holds = []
        for tap, name, worth, tries in options:
            guess = self._guesses.get(name, LIKELY)
            if tap.held and tries and guess > max(worth, _UNLIKELY):
                holds.append(_Option(hold := _kept_down(tap), hold.name, guess * _HOLD_SHARE))
        return [option for option in self._learned(scene, holds) if option.tries < _HOLDS_A_SCENE]

    def thorough(self) -> Iterator[Move]:
        """Yields the way to the best untried move nearby, and that move. It stops where the way leads elsewhere."""
        best: tuple[float, Sequence[Move]] = 0, ()
        by_scene: dict[int, list[_Option]] = {}
        for number, path in itertools.islice(self._map.paths(self._position.cell), _NEAR_CELLS):
            cell, discount = self._map.cells[number], _DISCOUNT ** len(path)
            if best[0] > LIKELY * discount:
                break
            options = self._options(number, by_scene)
            for move, name, worth, tries in options + (self._holds(cell.scene, options) if not path else []):
                if name not in cell.edges and (value := worth / (1 + tries) * discount) > best[0]:
                    value *= self._chance.uniform(0.7, 1)
                    best = (value, (*path, move)) if value > best[0] else best
        if not best[1]:
            yield from self.wild()
        for move in best[1]:
            start = self._position.cell
            expected = self._map.cells[start].edges.get(move.name)
            yield move if move.arguments else self._with_arguments(move)
            if expected is None and move.hold == _LONG_PRESS and self._position.cell != start:
                yield Move(rest=BEAT)
                if self._position.cell == start:  # it showed something for as long as it was down
                    yield from self._with_each(move, self._options(start, by_scene))
            if expected not in (None, self._position.cell):
                return

    def wild(self) -> Iterator[Move]:
        """Yields one random gesture: some taps, a hold with taps on top, a sweep, a drag, or recent moves again."""
        chance, cell = self._chance, self._map.cells[self._position.cell]
        options = [option for option in self._options(self._position.cell, {}) if cell.edges.get(option.name) != END]
        keys = [option for option in options if option.move.held and not option.move.aim]
        stray_clicks = bool(self._choices.clicks) * (0.1 + self._click_worth(cell.scene))
        weights = {
            "taps": bool(options) * 4,
            "hold": bool(keys) * 3,
            "sweep": bool(keys) * (0.1 + 2 * self._takes_text(cell.scene)),
            "again": bool(self._position.effective),
            "pointer": 2 * stray_clicks,
            "wait": 0.1,
        }
        gesture = chance.choices(list(weights), list(weights.values()))[0]
        if gesture == "taps":
            yield from [self._with_arguments(self._pick(options))] * chance.choice([1, 1, 1, 1, 1, 2, 2, 3, 5, 12])
        elif gesture == "hold":
            # A tap says little about a key that acts only while it is down.
            held = [option._replace(worth=max(option.worth, self._guesses[option.name] ** 2 / 2)) for option in keys]
            yield from self._hold(self._pick(held).held, self._pick(keys).held)
        elif gesture == "sweep":
            yield from self._sweep(keys)
        elif gesture == "again":
            yield from self._position.effective[-chance.randint(1, 4) :] * chance.choice([1, 2, 4, 8])
        elif gesture == "pointer":
            if chance.random() < 0.35:
                yield from (_kept_down(_click(self._point(0.85))), _click(self._point(0.85)))
            else:
                yield _click(self._point(0.4), chance.choice([_LEFT, _LEFT, _LEFT, _RIGHT]))
        else:
            yield from [Move(rest=BEAT)] * chance.choice([2, 5, 15])

    def climbing(self) -> Iterator[Move]:
        """Yields mostly what has raised the score: such a move again, or a hold of the key that they share most."""
        gainful, chance = self._position.gainful, self._chance
        counts = collections.Counter(control for move in gainful if not move.aim for control in move.held)
        keys = [option for option in self._options(self._position.cell, {}) if option.move.held and not option.move.aim]
        if not gainful or chance.random() < 0.15:
            yield from self.wild()
        elif counts and keys and not chance.choice(gainful).rest:
            control = chance.choices(list(counts), [count**3 for count in counts.values()])[0]
            others = [option for option in keys if option.move.held != (control,)] or keys
            weights = [option.worth**2 * (1 + counts[option.move.held[0]]) for option in others]
            gains = collections.deque([-1], maxlen=_BEATS_IN_VAIN + 1)
            for move in self._hold((control,), chance.choices(others, weights)[0].move.held):
                gains.append(len(gainful))
                yield move
                if gains[0] == len(gainful):
                    return
        else:
            yield from self.thorough() if chance.random() < 0.5 else [chance.choice(gainful)]

    def _pick(self, options: Sequence[_Option]) -> Move:
        return self._chance.choices(options, [option.worth for option in options])[0].move

    def _with_arguments(self, move: Move) -> Move:
        parameters = self._choices.actions.get(move.action or "", {}).items()
        return move._replace(arguments=tuple((name, kind.read(kind.sample(self._chance))) for name, kind in parameters))

    def _point(self, aimed_share: float) -> tuple[int, int]:
        assert self._choices.clicks
        x, y, w, h = self._choices.clicks
        aimed = [place for move, _ in self._clicks.get(self._position.cell, ()) for *_, place in move.aim]
        if aimed and self._chance.random() < aimed_share and isinstance(place := self._chance.choice(aimed), tuple):
            return place
        return x + self._chance.randrange(w), y + self._chance.randrange(h)

    def _sweep(self, keys: Sequence[_Option]) -> Iterator[Move]:
        """Taps several keys, and after each the same other one, as to confirm an entry."""
        weights = [self._guesses[option.name] ** 2 * option.worth for option in keys]
        confirming = self._chance.choices(keys, weights)[0].move
        for move in self._several(keys):
            yield from (move, confirming)

    def _with_each(self, held: Move, options: Sequence[_Option]) -> Iterator[Move]:
        """Presses several keys while one is held, or drags a thing to several places."""
        for move in self._several([o for o in options if o.move.held and bool(o.move.aim) == bool(held.aim)]):
            yield held
            yield move if held.aim else held._replace(held=tuple(dict.fromkeys(held.held + move.held)))

    def _several(self, options: Sequence[_Option]) -> list[Move]:
        drawn = sorted(options, key=lambda option: self._chance.expovariate(option.worth + 0.001))
        return [option.move for option in drawn[:_SEVERAL]]

    def _hold(self, first: tuple[Control, ...], second: tuple[Control, ...]) -> Iterator[Move]:
        """Holds one key, and meanwhile presses another never, now and then, or throughout."""
        both, share = tuple(dict.fromkeys(first + second)), self._chance.choice([0, 0.3, 0.5, 1])
        for _ in range(self._chance.choice([1, 2, 3, 5, 8, 16])):
            yield Move(both if self._chance.random() < share else first, BEAT)

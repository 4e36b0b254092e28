"""Actions as a script declares them, and reading one with its arguments from a move."""

from __future__ import annotations

import random
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from gbscript.geometry import Box
from gbscript.language.values import brief
from gbscript.step_api.arguments import Key, Phrase, Steps
from gbscript.step_api.base import Arguments
from gbscript.steps.agent_loop.parameters import (
    LONGEST_TEXT,
    ChoiceParameter,
    MalformedReply,
    NumberParameter,
    Parameter,
    TextParameter,
)
from gbscript.steps.agent_loop.turns import ChosenAction, Move, Reply, named

Size = tuple[int, int]
Coordinates = Literal["pixels", "0-1000"]

_COORDINATE = re.compile(r"(\w+_)?([xy])(\d*)")
"""The names of a point's two arguments: x and y, x2 and y2, to_x and to_y."""
_GRID = 1000
_LONGEST_TAG = 4 * LONGEST_TEXT


def mapping_as(model: type[Arguments]) -> WrapValidator:
    """Sends a mapping straight to `model`, so that a fault in it is not blamed on the union's other members."""

    def validate(value: Any, others: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        return model.model_validate(value, context=info.context) if isinstance(value, dict) else others(value)

    return WrapValidator(validate)


class Bounds(Arguments):
    """A number argument with limits."""

    type: Literal["int", "number"]
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Bounds:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is greater than max")
        if self.type == "int" and any(bound % 1 for bound in (self.min, self.max) if bound):
            raise ValueError("the min and max of an int must be whole numbers")
        return self


ArgumentKind = Annotated[
    Literal["int", "number", "text"] | Annotated[list[Phrase], Field(min_length=1)] | Bounds, mapping_as(Bounds)
]


class Action(Arguments):
    """An action whose steps see its arguments by name."""

    steps: Steps
    args: dict[str, ArgumentKind] = {}  # noqa: RUF012


DeclaredAction = Annotated[Key | Steps | Action, mapping_as(Action)]


class ActionReader:
    """Reads moves on a picture of one size. With no `picture`, as when a script is checked, pixels have no bound."""

    def __init__(self, actions: Mapping[str, Any], coordinates: Coordinates, picture: Size | None) -> None:
        self.picture, self._on_grid = picture, coordinates == "0-1000"
        declared = {name: action.args if isinstance(action, Action) else {} for name, action in actions.items()}
        self._coordinates = {name: _coordinate_names(args) for name, args in declared.items()}
        self.parameters: dict[str, dict[str, Parameter]] = {
            name: {arg: self._parameter(kind, self._coordinates[name].get(arg)) for arg, kind in args.items()}
            for name, args in declared.items()
        }

    @property
    def takes_arguments(self) -> bool:
        return any(self.parameters.values())

    def _parameter(self, kind: Any, coordinate: re.Match[str] | None) -> Parameter:
        if isinstance(kind, list):
            return ChoiceParameter(kind)
        if isinstance(kind, Bounds):
            return NumberParameter(kind.type == "int", kind.min, kind.max)
        if kind == "text":
            return TextParameter()
        if coordinate is None:
            return NumberParameter(kind == "int")
        axis = "xy".index(coordinate[2])
        high = _GRID if self._on_grid else self.picture and self.picture[axis] - 1
        near, far = ("left", "right") if axis == 0 else ("top", "bottom")
        unit = "" if self._on_grid else "in pixels "
        return NumberParameter(kind == "int", 0, high, f", {unit}from the picture's {near} edge to its {far} edge")

    def instructions(self) -> str:
        """Returns the part of a prompt that lists the actions and their arguments."""
        lines = ["End your reply with one of these actions, with a value in place of each word in capitals:"]
        for name, parameters in self.parameters.items():
            lines.append(Reply.choosing(self._usage(name)).text)
            lines += [f"  {arg.upper()} is {parameter.description()}." for arg, parameter in parameters.items()]
        return "\n".join(lines)

    def _usage(self, name: str) -> str:
        return " ".join([name, *map(str.upper, self.parameters[name])])

    def read(self, move: Move) -> ChosenAction:
        """Returns a move's action with its arguments checked, or raises MalformedReply."""
        chosen = self._words_in(move) if isinstance(move, Reply) else move
        if (parameters := self.parameters[chosen.name]).keys() - chosen.args.keys():
            raise MalformedReply(
                f"{brief(chosen.as_reply().tag())} does not have the form '{self._usage(chosen.name)}'"
            )
        return ChosenAction(chosen.name, {arg: kind.read(chosen.args[arg]) for arg, kind in parameters.items()})

    def _words_in(self, reply: Reply) -> ChosenAction:
        """Returns the action in a reply's last tag, with each argument as text."""
        if (said := reply.tag()) is None:
            raise MalformedReply("the reply was cut off" if reply.cut_off else "the reply has no <action> tag")
        if len(said) > _LONGEST_TAG:
            raise MalformedReply(f"the <action> tag holds more than {_LONGEST_TAG} characters")
        # A name may have spaces, so the longest one that begins the tag is meant.
        ends = [*(space.start() for space in re.finditer(r"\s+", said)), len(said)]
        name, end = next(((n, end) for end in reversed(ends) if (n := named(said[:end], self.parameters))), ("", 0))
        if not name:
            raise MalformedReply(f"{brief(said)} is no action")
        parameters = self.parameters[name]
        groups = (rf"\s+({p.pattern(number == len(parameters))})" for number, p in enumerate(parameters.values(), 1))
        if not (match := re.fullmatch("".join(groups), said[end:], re.IGNORECASE)):
            raise MalformedReply(f"{brief(said)} does not have the form '{self._usage(name)}'")
        return ChosenAction(name, dict(zip(parameters, match.groups(), strict=True)))

    def arguments_in(self, box: Box, action: ChosenAction) -> dict[str, Any]:
        """Returns an action's arguments with each coordinate as a pixel of the box that the picture shows."""
        assert self.picture
        scaled, size = dict(action.args), (box.w, box.h)
        for arg, coordinate in self._coordinates[action.name].items():
            axis = "xy".index(coordinate[2])
            pixel = min(
                action.args[arg] * size[axis] / (_GRID if self._on_grid else self.picture[axis]), size[axis] - 1
            )
            scaled[arg] = box[axis] + (round(pixel) if isinstance(action.args[arg], int) else pixel)
        return scaled

    def points(self, action: ChosenAction) -> list[list[float]]:
        """Returns the places in the agent's picture that an action points at."""
        assert self.picture
        args = self.arguments_in(Box(0, 0, *self.picture), action)
        pairs = ((arg, m.expand(r"\1y\3")) for arg, m in self._coordinates[action.name].items() if m[2] == "x")
        return [[args[x], args[y]] for x, y in pairs if y in self._coordinates[action.name]]

    def sample(self, chooser: random.Random) -> ChosenAction:
        """Returns a random action with arguments that fit."""
        name = chooser.choice(list(self.parameters))
        return ChosenAction(name, {arg: kind.sample(chooser) for arg, kind in self.parameters[name].items()})


def _coordinate_names(args: Mapping[str, Any]) -> dict[str, re.Match[str]]:
    return {
        arg: match for arg, kind in args.items() if kind in ("int", "number") and (match := _COORDINATE.fullmatch(arg))
    }

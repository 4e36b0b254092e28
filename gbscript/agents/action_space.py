"""The Gymnasium space of an environment's actions, and the move that a point of that space stands for."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gbscript.errors import InvalidInput
from gbscript.steps.agent_loop.actions import ActionReader
from gbscript.steps.agent_loop.parameters import SAMPLED_LETTERS, ChoiceParameter, Parameter, TextParameter
from gbscript.steps.agent_loop.turns import ChosenAction, Move, Reply, named

_INDEX = "action"


def action_space(reader: ActionReader) -> spaces.Space[Any]:
    """Returns Discrete or, if any action has arguments, a Dict of the index and of each such action's arguments."""
    index: spaces.Space[Any] = spaces.Discrete(len(reader.parameters))
    arguments = {
        name: spaces.Dict([(arg, _space(parameter)) for arg, parameter in parameters.items()])
        for name, parameters in reader.parameters.items()
        if parameters
    }
    if _INDEX in arguments:
        raise InvalidInput(f"under Gymnasium, an action with arguments cannot be called '{_INDEX}'")
    return spaces.Dict([(_INDEX, index), *arguments.items()]) if arguments else index


def _space(parameter: Parameter) -> spaces.Space[Any]:
    if isinstance(parameter, ChoiceParameter):
        return spaces.Discrete(len(parameter.choices))
    if isinstance(parameter, TextParameter):
        return spaces.Text(SAMPLED_LETTERS, charset=string.ascii_letters + string.digits)
    low, high = parameter.sampled_range()
    if parameter.whole:
        return spaces.Discrete(int(high - low) + 1, start=int(low))
    return spaces.Box(low, high, (), np.float64)


def move_for(reader: ActionReader, action: Any) -> Move:
    """Returns the move for a point of the space, for a text such as `click 120 45`, or for a whole reply."""
    names = list(reader.parameters)
    if isinstance(action, str):
        bare = action in names or (reader.takes_arguments and named(next(iter(action.split()), ""), names))
        return Reply.choosing(action) if bare and Reply(action).tag() is None else Reply(action)
    index: Any = action.get(_INDEX) if isinstance(action, Mapping) else action
    if not (np.ndim(index) == 0 and index in range(len(names))):
        raise InvalidInput(f"there is no action {index}: they run from 0 to {len(names) - 1}")
    name = names[int(index)]
    given = action.get(name, {}) if isinstance(action, Mapping) else {}
    parameters = reader.parameters[name].items()
    return ChosenAction(name, {arg: _value(parameter, given[arg]) for arg, parameter in parameters if arg in given})


def _value(parameter: Parameter, given: Any) -> Any:
    """Returns an argument as plain data. One that does not fit its parameter is left for the reader to refuse."""
    value = given.tolist() if isinstance(given, np.generic | np.ndarray) else given
    if isinstance(parameter, ChoiceParameter) and not isinstance(value, str):
        return parameter.choices[int(value)] if value in range(len(parameter.choices)) else ""
    return value

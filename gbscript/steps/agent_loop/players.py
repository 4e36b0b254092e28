"""Players that need no model."""

from __future__ import annotations

import random
import runpy
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gbscript.errors import GbscriptError, InvalidInput, StepFailure
from gbscript.geometry import Image
from gbscript.language.values import as_text
from gbscript.step_api.arguments import Deferred, listed
from gbscript.steps.agent_loop.actions import ActionReader
from gbscript.steps.agent_loop.turns import Move, Player, Reply


def scripts_player(named: Any, reader: ActionReader, seed: object, evaluate: Callable[[Deferred], Any]) -> Player:
    """Returns the player for a script's `player`. A list that has run out says nothing, as does a null."""
    if isinstance(named, Path):
        return _file_player(named)
    if isinstance(named, list):
        replies = map(Reply.choosing, named)
        return lambda _frame: next(replies, Reply(""))
    chooser = random.Random(f"player {seed}")  # the game may draw from the bare seed, and the two must not move in step

    def player(_frame: Image) -> Move:
        words = evaluate(named) if isinstance(named, Deferred) else named
        if named == "random" or (words == "random" and words not in reader.parameters):
            return reader.sample(chooser)
        return Reply("") if words is None else Reply.choosing(" ".join(map(as_text, listed(words))))

    return player


def _file_player(path: Path) -> Player:
    """Returns the `reply(frame) -> str` of a Python file, loaded afresh so that no episode remembers another."""
    try:
        reply = runpy.run_path(str(path)).get("reply")
    except Exception as error:
        raise InvalidInput(f"the player cannot be loaded: {_fault(error, path)}") from error
    if not callable(reply):
        raise InvalidInput(f"{path} is not a player", "define `reply(frame) -> str` in it")

    def player(frame: Image) -> Reply:
        try:
            return Reply(str(reply(frame)))
        except GbscriptError:
            raise
        except Exception as error:
            raise StepFailure(f"the player failed: {_fault(error, path)}") from error

    return player


def _fault(error: Exception, path: Path) -> str:
    lines = [f":{call.lineno}" for call in traceback.extract_tb(error.__traceback__) if call.filename == str(path)]
    return f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}"

"""The terms of an episode: a frame goes out, and a move comes back."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from gbscript.geometry import Image
from gbscript.language.values import as_text

_TAG = re.compile(r"<action>((?:(?!</?action>).)*)</action>", re.IGNORECASE | re.DOTALL)
_THOUGHT = re.compile(r"[<\[◁](think|thinking|thought|reasoning)[>\]▷].*?(?:[<\[◁]/\1[>\]▷]|\Z)", re.I | re.DOTALL)
_THOUGHT_END = re.compile(r"[<\[◁]/(?:think|thinking|thought|reasoning)[>\]▷]", re.IGNORECASE)
"""Stands alone where a chat template has opened the thought, before the reply begins."""


@dataclass(frozen=True)
class Reply:
    """What an agent said in one turn."""

    text: str
    cut_off: bool = False
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    """How the reply came about, for the transcript: a model's reasoning, usage, latency and retries."""

    @classmethod
    def choosing(cls, action: str) -> Reply:
        return cls(f"<action>{action}</action>")

    def tag(self) -> str | None:
        """Returns the text of the last <action> tag outside a thought. A reply that was cut off may be all thought."""
        tags = _TAG.findall(_THOUGHT_END.split(_THOUGHT.sub("", self.text))[-1])
        return tags[-1].strip() if tags and not self.cut_off else None


@dataclass(frozen=True)
class ChosenAction:
    """An action by its name, with its arguments as the agent gives them."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)

    def as_reply(self) -> Reply:
        return Reply.choosing(" ".join([self.name, *map(as_text, self.args.values())]))


def named(said: str, names: Iterable[str]) -> str | None:
    """Returns the name that `said` spells in any letter case. The exact spelling wins."""
    alike = [name for name in names if name.casefold() == said.casefold()]
    return said if said in alike else next(iter(alike), None)


@dataclass(frozen=True)
class EpisodeState:
    """An episode after some turns, with the reward and metrics that it would have if it ended here."""

    frame: Image
    turns: int
    reward: float
    metrics: dict[str, float]
    done: bool
    out_of_turns: bool
    proportions: tuple[str, ...]
    """The scores whose expressions gave true or false, so that their means are proportions."""
    quit: bool
    """The episode is done only because the game has closed."""

    @property
    def over(self) -> bool:
        return self.done or self.out_of_turns

    def scores(self) -> dict[str, float]:
        return {"turns": self.turns, "reward": self.reward, **self.metrics}


Move = ChosenAction | Reply
"""What a player does in a turn. A program chooses an action, and a model says a reply that is read for one."""
Player = Callable[[Image], Move]

"""How a step tells `gbscript inspect` that it has a use in a picture."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from gbscript.geometry import Box, Image
from gbscript.step_api.base import Step


class Suggestion(NamedTuple):
    """Something that a step recognises, and the arguments with which the step would find it."""

    kind: str
    what: str
    box: Box
    parts: tuple[Box, ...]
    arguments: dict[str, Any]


class SuggestingStep(Step):
    """A step that can recognise its subject in pictures, with no run."""

    @classmethod
    @abstractmethod
    def suggest(cls, frames: Sequence[Image], offset: tuple[int, int]) -> Suggestion | None:
        """Looks at frames of one window, oldest first, whose corner lies at `offset`."""

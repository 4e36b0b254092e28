"""Pacman's modules, and its frames drawn with no window."""

import importlib
import sys
from pathlib import Path

import pygame
import pytest

FOLDER = Path(__file__).parents[2] / "examples/pacman"


def load(*names):
    """Other examples have modules of the same names, so these are not left in sys.modules."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FOLDER)
        for name in names:
            patch.delitem(sys.modules, name, raising=False)
        modules = [importlib.import_module(name) for name in names]
        for name in names:
            del sys.modules[name]
    return modules


rules, art, player = load("rules", "art", "player")


def picture(game):
    surface = pygame.Surface(art.SIZE)
    art.draw(surface, game)
    return pygame.surfarray.array3d(surface).swapaxes(0, 1)

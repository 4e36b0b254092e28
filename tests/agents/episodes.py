"""Reading what an episode leaves, and playing Pacman off screen to know what it should be."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from tests.agents.offscreen import picture, rules

PACMAN = Path(__file__).parents[2] / "scripts/pacman.gbs.yaml"


def transcript(folder):
    return [json.loads(line) for line in (folder / "transcript.jsonl").read_text().splitlines()]


def frames(folder):
    return [np.asarray(Image.open(folder / line["frame"])) for line in transcript(folder)]


def expected(seed, moves, repeat=1):
    """The frames of a game in which None is a turn with no action, and the game at its end."""
    game = rules.Game(seed)
    shown = [picture(game)]
    for move in moves:
        for _ in range(repeat if move else 0):
            if game.state == "playing":
                game.advance(move)
        shown.append(picture(game))
    return shown, game

"""Frames of the example game, drawn without a display, at a seeded skin, song and moment."""

import random
from pathlib import Path

import numpy as np
import pygame

from examples.rhythm.lanefall import skins
from examples.rhythm.lanefall.beatmap import read_beatmap
from examples.rhythm.lanefall.rules import Play
from examples.rhythm.lanefall.stage import Stage

SONGS = Path(__file__).parents[2] / "examples" / "rhythm"

pygame.font.init()


class Lanefall:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.kind = rng.choice([*skins.SKINS, *["random"] * len(skins.SKINS)])
        beatmap = read_beatmap(SONGS / f"{rng.choice(['easy', 'medium', 'hard', 'holds', 'seven'])}.beatmap")
        self.upward = rng.random() < 0.25
        skin = skins.choose_skin(self.kind, seed)
        layout = skins.choose_layout(skin, seed, beatmap.lanes, self.upward)
        self.stage = Stage(beatmap, skin, layout, "sdfgjkl"[: beatmap.lanes])
        self.play = Play(beatmap, lambda judgment: None)
        self.size = layout.size
        self.centres = [layout.centre(lane) - 0.5 for lane in layout.lanes]
        self.judge_y = layout.line_y - 0.5
        self.start_ms = rng.choice([50, 200, 400, rng.randint(0, 9000)])

    def frame(self, index):
        screen, now_ms = pygame.Surface(self.size), self.start_ms + 40 * index
        self.play.advance(now_ms)
        self.stage.draw(screen, self.play, now_ms)
        return np.frombuffer(pygame.image.tobytes(screen, "RGB"), np.uint8).reshape(*self.size[::-1], 3)

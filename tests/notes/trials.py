"""Seeded games for the sight reader: the example game with a random skin, song, direction and frame loss."""

import random
from dataclasses import dataclass

import numpy as np
import pygame

from examples.rhythm.lanefall import skins
from examples.rhythm.lanefall.beatmap import read_beatmap
from examples.rhythm.lanefall.options import DEFAULT_KEYS
from examples.rhythm.lanefall.rules import Play
from examples.rhythm.lanefall.stage import Stage
from gbscript.lanes.notes.reader import NoteReader
from gbscript.lanes.playfield import Lane, Playfield
from tests.notes.stage import song

pygame.font.init()


@dataclass
class Trial:
    seed: int
    seconds: float = 8.0

    def __post_init__(self):
        rng = random.Random(f"trial {self.seed}")
        self.lanes = rng.randint(4, 7)
        self.keys = DEFAULT_KEYS[self.lanes].split(",")
        self.rows = song(self.seed, self.lanes, self.seconds, start=1.5, holds=rng.choice((0, 0.12)))
        self.notes = sum(2 if length else 1 for _, _, length in self.rows)
        self.upward = rng.random() < 0.3
        moments = sorted(rng.sample(range(2000, 9000, 1000), rng.choice((0, 0, 1, 2))))
        self.speed_changes = [(at, rng.choice((0.75, 1.25, 1.5, 2.0))) for at in moments]
        self.dropped = rng.choice((0, 0, 0.1, 0.2))

    def write_beatmap(self, path):
        rows = (f"{at * 1000:.0f},{lane},{length * 1000:.0f}\n" for at, lane, length in self.rows)
        path.write_text(f"LANES={self.lanes}\n{''.join(rows)}")
        return path

    @property
    def environment(self):
        """What makes the real game play this trial."""
        return {
            "RHYTHM_SKIN": "random",
            "RHYTHM_SEED": str(self.seed),
            "RHYTHM_UPWARD": str(self.upward),
            "RHYTHM_SPEED_CHANGES": ",".join(f"{at}:{factor}" for at, factor in self.speed_changes),
            "RHYTHM_DROP_FRAMES": str(self.dropped),
        }

    def simulate(self, folder, every=2):
        """Plays it off screen, in simulated time, looking at one frame in `every`. Gives the game's judgments."""
        beatmap, log = read_beatmap(self.write_beatmap(folder / "song")), []
        skin = skins.choose_skin("random", self.seed)
        layout = skins.choose_layout(skin, self.seed, self.lanes, self.upward)
        stage, play = Stage(beatmap, skin, layout, self.keys, self.speed_changes), Play(beatmap, log.append)
        lanes = tuple(Lane(layout.centre(lane) - 0.5, layout.width(lane)) for lane in layout.lanes)
        reader = NoteReader(Playfield(lanes, layout.line_y - 0.5, 0, layout.size[1], self.upward))
        screen, rng, pending, wanted = pygame.Surface(layout.size), random.Random(self.seed), [], 24
        for frame in range(wanted, round((beatmap.end_ms / 1000 + 0.4) * 60)):
            now = frame / 60
            pending.sort()
            while pending and pending[0].time <= now:
                stroke = pending.pop(0)
                (play.press if stroke.down else play.release)(stroke.lane, round(stroke.time * 1000))
            play.advance(round(now * 1000))
            if frame >= wanted and rng.random() >= self.dropped:
                stage.draw(screen, play, now * 1000)
                image = np.frombuffer(pygame.image.tobytes(screen, "RGB"), np.uint8).reshape(*layout.size[::-1], 3)
                reader.see(image, now + rng.uniform(-0.001, 0.001))
                pending += reader.strokes(now + 0.005)
                wanted = frame + every
        return log

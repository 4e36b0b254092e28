"""A lane game drawn in simulated time, with the truth known."""

import random
from dataclasses import dataclass, field

import cv2
import numpy as np

from gbscript.lanes.notes.reader import NoteReader
from gbscript.lanes.playfield import Lane, Playfield

SHAPES = ("bar", "circle", "ring", "diamond", "arrow")


def song(seed, lanes=4, seconds=6.0, start=1.2, holds=0.0, gaps=(0.08, 0.16, 0.16, 0.32), rest=0.15):
    """Rows of (time, lane, length), with chords. `rest` is the least pause within one lane."""
    rng, time, free, rows = random.Random(seed), start, [0.0] * lanes, []
    while time < start + seconds:
        ready = [lane for lane in range(lanes) if free[lane] <= time]
        for lane in rng.sample(ready, min(len(ready), rng.choice((1, 1, 1, 2)))):
            length = rng.choice((0.4, 0.8, 2.0)) if rng.random() < holds else 0.0
            rows.append((time, lane, length))
            free[lane] = time + length + (max(rest, 0.3) if length else rest)
        time += rng.choice(gaps)
    return rows


@dataclass
class Stage:
    rows: list
    lanes: int = 4
    lane_width: int = 56
    height: int = 480
    speed: float = 270.0
    shape: str = "bar"
    note_length: int = 18
    upward: bool = False
    light_theme: bool = False
    gradient: bool = False
    bar_lines: bool = False
    effects: bool = False
    """Judgment text over the lanes, a flash at each hit, and lanes that light up."""
    fade_in: bool = False
    tail_caps: bool = False
    speed_changes: list = field(default_factory=list)
    """(time, factor) pairs."""

    def __post_init__(self):
        self.line = self.height - 70
        shade = np.linspace(0, 60 if self.gradient else 0, self.height)[:, None, None] * (0.4, 0.5, 1)
        colours = 235 - shade if self.light_theme else 18 + shade
        self.backdrop = np.repeat(colours, self.lanes * self.lane_width, axis=1).astype(np.uint8)
        self.backdrop[:, :: self.lane_width] = 90
        self.backdrop[self.line - 1 : self.line + 1] = 140
        cv2.putText(self.backdrop, "STAGE 1", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (128, 128, 128), 1)

    @property
    def playfield(self):
        lanes = tuple(Lane((i + 0.5) * self.lane_width, self.lane_width) for i in range(self.lanes))
        line = self.height - self.line if self.upward else self.line
        return Playfield(lanes, line - 0.5, 0, self.height, self.upward)

    def scrolled(self, time):
        distance, factor = time, 1.0
        for start, new in self.speed_changes:
            distance += max(0.0, time - start) * (new - factor)
            factor = new
        return distance * self.speed

    def draw(self, time):
        image, now = self.backdrop.copy(), self.scrolled(time)

        def row(at):
            return round(self.line - self.scrolled(at) + now)

        if self.effects:
            self._light_lanes(image, time)
        if self.bar_lines:
            for bar in np.arange(0.56, time + 4, 0.64):
                if 0 <= row(bar) < self.line:
                    image[row(bar) : row(bar) + 2] = 128
        for at, lane, length in self.rows:
            head, tail = min(row(at), self.line), row(at + length)
            if head > -60 and at + length >= time:
                self._draw_note(image, lane, head, tail if length else None)
        if self.fade_in:
            share = np.linspace(0, 1, 120)[:, None, None]
            image[:120] = image[:120] * share + self.backdrop[:120] * (1 - share)
        if self.effects:
            self._celebrate(image, time)
        return np.ascontiguousarray(image[::-1]) if self.upward else image

    def _draw_note(self, image, lane, head, tail):
        colour = ((220, 70, 90), (60, 150, 220), (70, 180, 90), (190, 140, 30))[lane % 4]
        x, radius = int((lane + 0.5) * self.lane_width), int(self.lane_width * 0.38)
        if tail is not None:
            dim = [(c + int(b)) // 2 for c, b in zip(colour, self.backdrop[0, 1], strict=True)]
            cv2.rectangle(image, (x - radius // 2, tail), (x + radius // 2, head), dim, -1)
        for y in (head, tail) if tail is not None and self.tail_caps else (head,):
            if self.shape == "bar":
                half, reach = self.note_length // 2, self.lane_width // 2 - 3
                cv2.rectangle(image, (x - reach, y - half), (x + reach, y + half - 1), colour, -1)
            elif self.shape in ("circle", "ring"):
                cv2.circle(image, (x, y), radius, colour, 4 if self.shape == "ring" else -1)
            else:
                outline = [(0, -1), (1, 0), (0, 1), (-1, 0)]
                if self.shape == "arrow":
                    outline[2:3] = [(0.4, 0), (0.4, 1), (-0.4, 1), (-0.4, 0)]
                turn = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), lane)
                cv2.fillPoly(image, [np.rint(np.array(outline) @ turn * radius + (x, y)).astype(np.int32)], colour)

    def _light_lanes(self, image, time):
        share = np.linspace(0.1, 0.35, self.line)[:, None, None]
        for lane in {lane for at, lane, length in self.rows if at <= time <= at + length + 0.08}:
            strip = image[: self.line, lane * self.lane_width : (lane + 1) * self.lane_width]
            strip[:] = strip * (1 - share) + share * (40 if self.light_theme else 255)

    def _celebrate(self, image, time):
        hits = [(time - at, lane) for at, lane, _ in self.rows if 0 <= time - at < 0.4]
        for age, lane in hits:
            if age < 0.15:
                centre = (int((lane + 0.5) * self.lane_width), self.line)
                cv2.circle(image, centre, int(15 + 200 * age), (255, 200, 120), 5)
        if hits:
            age = min(hits)[0]
            corner = (image.shape[1] // 2 - 80, int(self.height * 0.55 - 40 * age))
            cv2.putText(image, "PERFECT", corner, cv2.FONT_HERSHEY_SIMPLEX, 1.2, (250, 190, 40), 3)

    def frames(self, start, end, fps=60, dropped=0.0, clock=lambda time: time, seed=0):
        """(image, wall time) pairs, stamped with a little jitter. `clock` turns wall time into song time."""
        rng = random.Random(seed)
        for time in np.arange(start, end, 1 / fps):
            if rng.random() >= dropped:
                yield self.draw(clock(time)), time + rng.uniform(-0.0015, 0.0015)


def random_stage(seed, seconds=6.0, holds=0.12):
    rng = random.Random(seed)
    lanes = rng.randint(4, 7)
    flags = ("upward", "light_theme", "gradient", "bar_lines", "effects", "fade_in", "tail_caps")
    return Stage(
        song(seed, lanes, seconds, holds=holds),
        lanes=lanes,
        lane_width=rng.randint(40, 64),
        speed=rng.uniform(280, 700),
        shape=SHAPES[seed % len(SHAPES)],
        note_length=rng.randint(5, 12) * 2,
        **{flag: rng.random() < 0.5 for flag in flags},
    )


def read_by_sight(stage, frames):
    """The notes missed, the presses near no note, and each hit's errors in seconds: the press, and a hold's release."""
    reader, presses = NoteReader(stage.playfield), []
    for image, time in frames:
        reader.see(image, time)
        for stroke in reader.strokes(time + 0.005):
            if stroke.down:
                presses.append([stroke.lane, stroke.time, None])
            else:
                next(press for press in reversed(presses) if press[0] == stroke.lane)[2] = stroke.time
    missed, errors = [], []
    for at, lane, length in stage.rows:
        near = [press for press in presses if press[0] == lane and abs(press[1] - at) < 0.07]
        if not near:
            missed.append((at, lane))
            continue
        presses.remove(near[0])
        errors += [near[0][1] - at, *([(near[0][2] or np.inf) - at - length] if length else [])]
    return missed, presses, np.array(errors)

"""Seeded pictures of lane games, drawn with Pillow, with the answer known."""

import random
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZES = [(320, 480), (400, 600), (480, 640), (640, 480), (800, 600), (960, 540), (1024, 768), (1280, 720)]
BRIGHT = [(235, 70, 80), (70, 200, 110), (70, 140, 245), (240, 200, 60), (200, 90, 230), (60, 210, 220)]
ARROW = [(-1, 0), (0, -1), (0, -0.45), (1, -0.45), (1, 0.45), (0, 0.45), (0, 1)]
FRAME_GAP = 0.05


def mix(a, b, share):
    return tuple(round(p + (q - p) * share) for p, q in zip(a, b, strict=True))


def write(draw, point, text, size, colour, anchor="la"):
    draw.text(point, text, fill=colour, font=ImageFont.load_default(size), anchor=anchor)


def backdrop(rng, size, base, texture):
    w, h = size
    noise = np.random.default_rng(rng.getrandbits(32))
    pixels = np.zeros((h, w, 3), np.float32) + np.float32(base)
    tint = noise.uniform(-45, 45, 3).astype(np.float32)
    if texture == "gradient":
        pixels += np.linspace(0, 1, h, dtype=np.float32)[:, None, None] * tint
    elif texture == "sideways":
        pixels += np.linspace(0, 1, w, dtype=np.float32)[None, :, None] * tint
    elif texture == "grain":
        pixels += noise.standard_normal((h, w, 1), np.float32) * rng.uniform(2, 6)
    elif texture == "clouds":
        coarse = Image.fromarray(noise.integers(0, 70, (7, 9, 3), np.uint8))
        pixels += np.asarray(coarse.resize(size, Image.BICUBIC), np.float32) - 35
    elif texture == "stripes":
        pixels += (np.add.outer(np.arange(h), np.arange(w)) // rng.randint(12, 40) % 2 * 8)[..., None]
    elif texture == "stars":
        pixels[noise.integers(0, h, 200), noise.integers(0, w, 200)] = 255 - np.float32(base)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def figure(draw, kind, lane, x, y, rx, ry, **style):
    box = (x - rx, y - ry, x + rx, y + ry)
    if kind == "ring":
        draw.ellipse(box, **style)
    elif kind == "arrow":
        turn = [(1, 0), (0, -1), (0, 1), (-1, 0)][lane % 4]
        points = [(x + rx * (a * turn[0] - b * turn[1]), y + ry * (a * turn[1] + b * turn[0])) for a, b in ARROW]
        draw.polygon(points, **style)
    else:
        draw.rounded_rectangle(box, 4 if kind == "box" else 0, **style)


@dataclass
class Note:
    lane: int
    ahead: float
    """Pixels from the line at time zero."""
    length: int = 0


class Layout:
    """One game. `centres` and `judge_y` are the truth, and `frame(i)` is what the screen shows."""

    def __init__(self, seed, kind=None, judged=True):
        rng = self.rng = random.Random(seed)
        self.kind = kind or rng.choice(["filled", "separators", "receptors"])
        self.size = rng.choice(SIZES)
        self.upward = rng.random() < 0.2
        self.light = rng.random() < 0.3
        self.base = tuple(rng.randint(205, 245) if self.light else rng.randint(5, 45) for _ in range(3))
        self.ink = (20, 20, 30) if self.light else (240, 240, 245)
        self._place_lanes()
        texture = rng.choice(
            ["flat", "flat", "gradient", "gradient", "sideways", "grain", "clouds", "stripes", "stars"]
        )
        self.stage = backdrop(rng, self.size, self.base, texture)
        draw = ImageDraw.Draw(self.stage, "RGBA")
        self.receptor = rng.choice(["ring", "arrow", "box"])
        self.has_receptors = judged and (self.kind == "receptors" or rng.random() < 0.3)
        self.has_line = judged and (not self.has_receptors or rng.random() < (0.2 if self.kind == "receptors" else 0.5))
        self._draw_lanes(draw)
        self._draw_target(draw)
        self._draw_decoys(draw)
        self._deal_notes()

    def _place_lanes(self):
        rng, (w, h) = self.rng, self.size
        count = rng.choice([4, 4, 4, 5, 6, 7])
        self.gap = rng.choice([0, 0, 2, 4, 8]) if self.kind == "filled" else 0
        self.fills_window = w <= 640 and rng.random() < 0.45
        total = w if self.fills_window else min(w - 30, count * rng.randint(44, 110))
        shares = [rng.uniform(0.8, 1.25) for _ in range(count)] if rng.random() < 0.35 else [1] * count
        left = rng.choice([(w - total) // 2, rng.randint(0, w - total)])
        cuts = [left + round(s / sum(shares) * (total + self.gap)) for s in accumulate(shares, initial=0)]
        self.lanes = [(a, b - self.gap) for a, b in pairwise(cuts)]
        self.left, self.right = left, left + total
        self.centres = [(a + b - 1) / 2 for a, b in self.lanes]
        self.radius = min(int(min(b - a for a, b in self.lanes) * rng.uniform(0.3, 0.44)), h // 14)
        self.top, self.bottom = (
            rng.choice([0, 0, rng.randint(20, 44)]),
            h - rng.choice([0, 0, rng.randint(16, 36)]),
        )
        inset = self.radius + rng.randint(16, h // 7)
        self.judge_y = self.top + inset if self.upward else self.bottom - inset

    def _draw_lanes(self, draw):
        rng = self.rng
        if self.kind == "filled":
            coloured, alpha = rng.random() < 0.5, rng.choice([255, 255, 190])
            shades = [mix(self.base, self.ink, share) for share in (0.26, 0.34 if self.gap == 0 else 0.26)]
            for i, (a, b) in enumerate(self.lanes):
                colour = mix(self.base, BRIGHT[i % 6], 0.35) if coloured else shades[i % 2]
                draw.rectangle((a, self.top, b - 1, self.bottom - 1), fill=(*colour, alpha))
        elif self.kind == "separators":
            if rng.random() < 0.3:
                draw.rectangle(
                    (self.left, self.top, self.right - 1, self.bottom - 1),
                    fill=mix(self.base, self.ink, 0.04),
                )
            xs = [a for a, _ in self.lanes[1:]] + rng.choice([[], [self.left], *[[self.left, self.right]] * 2])
            width, alpha = rng.choice([1, 1, 1, 2, 3]), rng.randint(28, 110)
            for x in xs:
                draw.rectangle(
                    (x - width // 2, self.top, x + (width - 1) // 2, self.bottom - 1), fill=(*self.ink, alpha)
                )

    def _draw_target(self, draw):
        rng, y = self.rng, self.judge_y
        if self.has_line:
            thickness = rng.choice([1, 2, 2, 3, 4, 6])
            colour = rng.choice([self.ink, self.ink, (230, 50, 60), mix((250, 200, 40), self.ink, 0.4)])
            top = y - thickness // 2
            if rng.random() < 0.2:
                draw.rectangle((self.left, top - 4, self.right - 1, top + thickness + 3), fill=(*colour, 45))
            draw.rectangle((self.left, top, self.right - 1, top + thickness - 1), fill=colour)
        if self.has_receptors:
            coloured, width = rng.random() < 0.4, rng.randint(2, 4)
            inside = rng.choice([None, None, mix(self.base, self.ink, 0.15)])
            ry = self.radius if self.receptor != "box" else rng.randint(9, max(9, self.radius))
            for i, x in enumerate(self.centres):
                colour = BRIGHT[i % 6] if coloured else mix(self.base, self.ink, 0.7)
                figure(draw, self.receptor, i, x, y, self.radius, ry, outline=colour, width=width, fill=inside)
        if rng.random() < 0.5:
            offset = (self.radius + 11 if self.has_receptors else 20) * (-1 if self.upward else 1)
            for x, key in zip(self.centres, "DFJKSLA", strict=False):
                write(draw, (x, y + offset), key, 16, self.ink, "mm")

    def _draw_decoys(self, draw):
        rng, (w, h) = self.rng, self.size
        panel = mix(self.base, self.ink, rng.uniform(0.08, 0.25))
        for a, b, rim in ((0, self.top, self.top - 1), (self.bottom, h, self.bottom)):
            if b > a and rng.random() < 0.7:
                draw.rectangle((0, a, w, b - 1), fill=panel)
                write(draw, (8, (a + b) // 2), "Score 004210   Combo 12   Hits 31   Miss 0", 12, self.ink, "lm")
                if rng.random() < 0.4:
                    draw.line((0, rim, w, rim), fill=mix(self.base, self.ink, 0.35))
        for a, b in ((0, self.left), (self.right, w)):
            if b - a > 110 and rng.random() < 0.6:
                pad, width = rng.choice([0, 12, 24]), rng.randint(80, min(b - a - 26, 240))
                x = rng.choice([a + pad, b - pad - width])
                draw.rectangle((x, rng.choice([0, 60]), x + width - 1, h - rng.choice([0, 60, h // 2])), fill=panel)
                for row, text in enumerate(["SCORE", "0012800", "COMBO", "48", "PERFECT 40", "MISS 2"]):
                    write(draw, (x + 6, 80 + 26 * row), text, 13, self.ink)
        if rng.random() < 0.35:
            y = rng.choice([0, 4, h - 6])
            draw.rectangle((0, y, w, y + 5), fill=panel)
            draw.rectangle((0, y, int(w * rng.random()), y + 5), fill=rng.choice(BRIGHT))
        if rng.random() < 0.4:
            write(draw, (w // 2, h - 60 if self.upward else 56), "Midnight Circuit", 22, self.ink, "mm")

    def _deal_notes(self):
        rng, count = self.rng, len(self.lanes)
        self.speed = rng.uniform(250, 700)
        self.note_kind = self.receptor if self.has_receptors else rng.choice(["bar", "bar", "box", "ring"])
        self.note_inset, self.note_height = rng.choice([0, 2, 4, 8]), rng.randint(5, 12)
        self.note_colours = rng.choice([BRIGHT, BRIGHT[2:3], [self.ink, BRIGHT[5]]])
        self.notes = []
        ahead, spacing = rng.uniform(-10, 150), rng.choice([None, 60, 110, 110, 200])
        while spacing and ahead < 1300:
            chord = rng.choices([1, 2, count], [7, 2, 1])[0]
            length = rng.randint(60, 260) if rng.random() < 0.12 else 0
            self.notes += [Note(lane, ahead, length) for lane in rng.sample(range(count), chord)]
            ahead += spacing * rng.uniform(0.6, 1.6)
        self.pressed = rng.randrange(count) if rng.random() < 0.2 else None
        self.verdict = rng.choice([None, None, "PERFECT", "GREAT  x12"])

    def frame(self, index):
        picture = self.stage.copy()
        draw = ImageDraw.Draw(picture, "RGBA")
        back = 1 if self.upward else -1
        if self.pressed is not None and index < 4:
            a, b = self.lanes[self.pressed]
            for step in range(0, 160, 4):
                y = self.judge_y + back * (step + 2)
                draw.rectangle((a, y - 2, b - 1, y + 1), fill=(*self.ink, 80 - step // 2))
        for note in self.notes:
            self._draw_note(draw, note, note.ahead - self.speed * FRAME_GAP * index, back)
        if self.verdict:
            write(draw, ((self.left + self.right) / 2, self.size[1] * 0.55), self.verdict, 30, BRIGHT[3], "mm")
        return np.asarray(picture)

    def _draw_note(self, draw, note, ahead, back):
        if ahead + note.length < -10:
            return
        (a, b), x = self.lanes[note.lane], self.centres[note.lane]
        colour = self.note_colours[note.lane % len(self.note_colours)]
        y, tail = (round(self.judge_y + back * max(d, -10)) for d in (ahead, ahead + note.length))
        rx, ry = self.radius, self.radius
        if self.note_kind in ("bar", "box"):
            rx, ry = (b - a - 1) / 2 - self.note_inset, self.note_height
        if note.length:
            draw.rectangle((x - rx * 0.6, min(y, tail), x + rx * 0.6, max(y, tail)), fill=(*colour, 170))
        figure(draw, self.note_kind, note.lane, x, y, rx, ry, fill=colour)

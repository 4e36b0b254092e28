"""A second set of seeded games, drawn with pygame in the manner of well-known ones and of quick hacks."""

import random

import numpy as np
import pygame

WHITE = (255, 255, 255)
NEON = [
    (255, 80, 80),
    (80, 255, 120),
    (80, 160, 255),
    (255, 220, 80),
    (255, 120, 255),
    (90, 240, 240),
    (255, 160, 60),
]
CHEVRON = [(0, -1), (1, 0), (0.7, 0.3), (0.3, -0.1), (0.3, 1), (-0.3, 1), (-0.3, -0.1), (-0.7, 0.3), (-1, 0)]

pygame.font.init()


class Sketch:
    """A game whose subclass draws the `stage`, each `note` and what lies `over` them."""

    upward = False

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.kind = type(self).__name__
        self.set_up(rng)
        self.speed = (self.size[1] - 80) / rng.uniform(0.9, 1.6)
        self.notes, ahead = [], rng.uniform(20, 120)
        beat = rng.choice([70, 110, 160])
        while ahead < 1500:
            chord = rng.choices([1, 2, len(self.centres)], [12, 3, 1])[0]
            self.notes += [(lane, ahead) for lane in rng.sample(range(len(self.centres)), chord)]
            ahead += beat * rng.choice([1, 1, 2])
        self.background = pygame.Surface(self.size)
        self.stage(self.background, rng)

    def lay_out(self, left, widths):
        self.left, self.widths, self.right = left, widths, left + sum(widths)
        self.starts = [left + sum(widths[:i]) for i in range(len(widths))]
        self.centres = [x + w / 2 for x, w in zip(self.starts, widths, strict=True)]

    def frame(self, index):
        screen = self.background.copy()
        self.travelled = self.speed * 0.04 * index
        self.under(screen)
        for lane, ahead in self.notes:
            if ahead > self.travelled - 15:
                self.note(screen, lane, int(self.judge_y + (ahead - self.travelled) * (1 if self.upward else -1)))
        self.over(screen)
        return np.frombuffer(pygame.image.tobytes(screen, "RGB"), np.uint8).reshape(*self.size[::-1], 3)

    def under(self, screen):
        pass

    def over(self, screen):
        pass


def say(screen, text, size, colour, **place):
    words = pygame.font.Font(None, size).render(text, True, colour)
    screen.blit(words, words.get_rect(**place))


def veil(screen, colour, rect):
    sheet = pygame.Surface(rect[2:], pygame.SRCALPHA)
    sheet.fill(colour)
    screen.blit(sheet, rect[:2])


def scenery(screen, rng, brightness):
    """Something like cover art: a soft wash with hard-edged things on it."""
    w, h = screen.get_size()
    wash = pygame.Surface((6, 4))
    for i in range(24):
        wash.set_at((i % 6, i // 6), [rng.randint(0, brightness) for _ in range(3)])
    screen.blit(pygame.transform.smoothscale(wash, (w, h)), (0, 0))
    for _ in range(rng.choice([0, 8, 20])):
        colour, x, y = [rng.randint(0, brightness) for _ in range(3)], rng.randrange(w), rng.randrange(h)
        if rng.random() < 0.5:
            pygame.draw.circle(screen, colour, (x, y), rng.randint(10, 120))
        else:
            pygame.draw.rect(screen, colour, (x, y, rng.randint(30, 200), rng.randint(30, 300)))


class Plain(Sketch):
    """The 320x480 game with lanes from edge to edge, in the many ways one might have drawn it."""

    size = (320, 480)

    def set_up(self, rng):
        self.lay_out(0, [80] * 4)
        self.judge_y = rng.choice([380, 400, 400, 410, 420, 430, 440])
        self.inset, self.tall = (
            rng.choice([0, 1, 2, 4, 5, 6, 8, 10, 15]),
            rng.choice([6, 8, 10, 12, 16, 20, 24, 30]),
        )
        self.colours = rng.choice([NEON, NEON[2:3] * 4, [WHITE, NEON[2], NEON[2], WHITE]])
        self.rounding, self.rim = rng.choice([0, 0, 4]), rng.random() < 0.2
        self.light = rng.choice([WHITE, (220, 220, 220), (200, 200, 200), (160, 160, 170), (255, 255, 120)])
        self.line_on_top, self.verdict = rng.random() < 0.4, rng.random() < 0.2

    def stage(self, screen, rng):
        dark = rng.choice([(0, 0, 0), (10, 10, 20), (15, 15, 25), (20, 20, 30), (30, 30, 30)])
        screen.fill(dark)
        lift = rng.choice([10, 15, 25, 30, 40, 60])
        top, bottom = (
            rng.choice([0, 0, 0, 30]),
            rng.choice([480, 480, 480, self.judge_y, self.judge_y + 30, 456]),
        )
        for i in rng.choice([range(4), range(1, 4), range(5)]):
            pygame.draw.line(screen, [c + lift for c in dark], (i * 80, top), (i * 80, bottom))
        margin = rng.choice([0, 0, 0, 0, 4])
        self.ends = (margin, self.judge_y), (320 - margin, self.judge_y)
        pygame.draw.line(screen, self.light, *self.ends, 2)
        size, below, shift = rng.choice([18, 24, 32]), rng.choice([5, 8, 12]), rng.choice([0, 0, -5, 4, -28])
        boxed = rng.random() < 0.15
        for x, key in zip(self.centres, rng.choice(["DFJK", "dfjk", ["[D]", "[F]", "[J]", "[K]"]]), strict=True):
            if boxed:
                pygame.draw.rect(screen, (70, 70, 90), (x - 34, self.judge_y + 4, 68, 26), 1)
            say(screen, key, size, (180, 180, 180), midtop=(x + shift, self.judge_y + below))
        status = rng.choice(["score 0  combo 0", "t=  312ms score=0 hits=0 miss=0 combo=0 acc=100.0%"])
        say(screen, status, rng.choice([16, 18, 22]), self.light, bottomleft=(6, rng.choice([472, 478])))

    def note(self, screen, lane, y):
        box = (lane * 80 + self.inset, y - self.tall // 2, 80 - 2 * self.inset, self.tall)
        pygame.draw.rect(screen, self.colours[lane], box, border_radius=self.rounding)
        if self.rim:
            pygame.draw.rect(screen, WHITE, box, 1, border_radius=self.rounding)

    def over(self, screen):
        if self.line_on_top:
            pygame.draw.line(screen, self.light, *self.ends, 2)
        if self.verdict:
            say(screen, "PERFECT", 40, NEON[3], center=(160, 240))


class Mania(Sketch):
    """A dark stage over cover art, with bar lines, a health bar, and keys under the line."""

    def set_up(self, rng):
        self.size = w, h = rng.choice([(800, 600), (1024, 576), (1280, 720)])
        count, wide = rng.randint(4, 7), rng.randint(44, 72)
        self.pattern = [min(i, count - 1 - i) % 2 for i in range(count)]
        slim = rng.choice([0, 0, 8])
        widths = [wide - slim * kind for kind in self.pattern]
        self.lay_out(rng.choice([136, (w - sum(widths)) // 2]), widths)
        self.judge_y, self.thick = h - rng.randint(80, 130), rng.choice([2, 4, 6, 10])
        self.bars, self.colour = rng.random() < 0.7, rng.choice([WHITE, (255, 60, 60), (120, 220, 255)])

    def stage(self, screen, rng):
        h = self.size[1]
        scenery(screen, rng, 160)
        veil(screen, (0, 0, 0, rng.choice([215, 255])), (self.left, 0, self.right - self.left, h))
        shaded, keys = rng.random() < 0.5, rng.choice([0, 5])
        for x, w, kind in zip(self.starts, self.widths, self.pattern, strict=True):
            veil(screen, (255, 255, 255, 14 * kind * shaded), (x, 0, w, h))
            pygame.draw.line(screen, (70, 70, 70), (x, 0), (x, h))
            key = (x + keys, self.judge_y + 16, w - 2 * keys, h - self.judge_y - 22)
            pygame.draw.rect(screen, [(190, 190, 200), (200, 110, 160)][kind], key, border_radius=6)
        for x in (self.left - 4, self.right):
            pygame.draw.rect(screen, (200, 200, 220), (x, 0, 4, h))
        pygame.draw.rect(screen, (40, 40, 40), (self.right + 8, h // 3, 12, h))
        pygame.draw.rect(screen, (90, 230, 120), (self.right + 10, h // 2, 8, h))
        say(screen, "00128450", 64, WHITE, topright=(self.size[0] - 10, 8))

    def under(self, screen):
        for y in range(int(self.travelled) % 290, self.judge_y * self.bars, 290):
            pygame.draw.line(screen, (130, 130, 130), (self.left, y), (self.right - 1, y))

    def note(self, screen, lane, y):
        box = pygame.Rect(self.starts[lane] + 1, y - 20, self.widths[lane] - 1, 20)
        pygame.draw.rect(screen, [(225, 225, 235), (240, 120, 180)][self.pattern[lane]], box)
        pygame.draw.line(screen, WHITE, box.topleft, (box.right - 1, box.top), 2)

    def over(self, screen):
        screen.fill(self.colour, (self.left, self.judge_y - self.thick // 2, self.right - self.left, self.thick))
        say(screen, "128", 56, WHITE, center=((self.left + self.right) // 2, self.size[1] // 3))


class Dance(Sketch):
    """Solid grey arrows over a picture, with a life bar: no lanes and no line."""

    def set_up(self, rng):
        self.size = w, h = rng.choice([(640, 480), (854, 480), (1280, 720)])
        pitch = rng.randint(h // 9, h // 7)
        self.lay_out(rng.choice([40, (w - 4 * pitch) // 2, w - 4 * pitch - 50]), [pitch] * 4)
        self.upward = rng.random() < 0.7
        self.judge_y = h // 6 if self.upward else h - h // 6
        self.radius, self.rim = int(pitch * rng.uniform(0.38, 0.46)), rng.choice([WHITE, (0, 0, 0)])

    def arrow(self, screen, lane, y, colour):
        big = pygame.Surface((self.radius * 6 + 24,) * 2, pygame.SRCALPHA)
        points = [
            pygame.Vector2(p).rotate([-90, 180, 0, 90][lane]) * self.radius * 3 + big.get_rect().center for p in CHEVRON
        ]
        pygame.draw.polygon(big, colour, points)
        pygame.draw.polygon(big, self.rim, points, 8)
        small = pygame.transform.smoothscale_by(big, 1 / 3)
        screen.blit(small, small.get_rect(center=(self.centres[lane], y)))

    def stage(self, screen, rng):
        w, h = self.size
        scenery(screen, rng, rng.choice([50, 90]))
        for lane in range(4):
            self.arrow(screen, lane, self.judge_y, (150, 160, 175))
        y = h - 50 if self.upward else 30
        pygame.draw.rect(screen, (0, 0, 0), (w // 4 - 3, y - 3, w // 2 + 6, 16))
        pygame.draw.rect(screen, (255, 0, 0), (w // 4, y, w // 2, 10))
        pygame.draw.rect(screen, (102, 255, 51), (w // 2, y, w // 4, 10))
        say(screen, "Score: 3500 | Misses: 0 | Rating: ?", 22, WHITE, midtop=(w // 2, y + 18))

    def note(self, screen, lane, y):
        self.arrow(screen, lane, y, NEON[lane])


class Frets(Sketch):
    """Buttons that sit on strings, not between them."""

    def set_up(self, rng):
        self.size = w, h = rng.choice([(500, 700), (800, 600)])
        count, pitch = rng.choice([4, 5]), rng.randint(60, 90)
        self.lay_out((w - count * pitch) // 2, [pitch] * count)
        self.judge_y, self.radius = h - rng.randint(60, 110), pitch // 3

    def stage(self, screen, rng):
        screen.fill((25, 15, 15))
        if rng.random() < 0.5:
            screen.fill((50, 35, 25), (self.left, 0, self.right - self.left, self.size[1]))
        if rng.random() < 0.5:
            pygame.draw.line(screen, (200, 200, 200), (self.left, self.judge_y), (self.right, self.judge_y), 3)
        for lane, x in enumerate(self.centres):
            pygame.draw.line(screen, (120, 120, 120), (x, 0), (x, self.size[1]), 2)
            pygame.draw.circle(screen, (25, 25, 25), (x, self.judge_y), self.radius)
            pygame.draw.circle(screen, NEON[lane], (x, self.judge_y), self.radius, 4)

    def note(self, screen, lane, y):
        pygame.draw.circle(screen, NEON[lane], (self.centres[lane], y), self.radius - 3)
        pygame.draw.circle(screen, WHITE, (self.centres[lane], y), self.radius // 3)


class Hack(Sketch):
    """An afternoon's game: outlined or tinted columns, and whatever marks the place to hit."""

    def set_up(self, rng):
        self.size = w, h = rng.choice([(400, 600), (600, 600), (600, 800), (800, 600), (900, 700)])
        count = rng.choice([4, 4, 5, 6])
        pitch = min(rng.choice([60, 70, 80, 100, 120]), w // count)
        self.lay_out(rng.choice([(w - count * pitch) // 2] * 2 + [min(50, w - count * pitch)]), [pitch] * count)
        self.judge_y = h - rng.choice([60, 80, 100, 120, 150])
        self.lanes = rng.choice(["outlined", "ruled", "inner", "tinted", "spaced", "zebra", "none"])
        self.target = rng.choice(
            [
                "line",
                "line",
                "wide",
                "overhang",
                "zone",
                "zone+line",
                "pads",
                "discs",
                "pieces",
                "dashes",
                "glow",
            ]
        )
        if self.lanes == "none":
            self.target = rng.choice(["line", "pads", "discs"])
        self.kind = f"Hack/{self.lanes}/{self.target}"
        self.paper, self.pen = rng.choice([((0, 0, 0), WHITE), ((24, 24, 36), WHITE), (WHITE, (0, 0, 0))])

    def stage(self, screen, rng):
        screen.fill(self.paper)
        grey = pygame.Color(self.paper).lerp(self.pen, rng.choice([0.15, 0.4, 1]))
        top, bottom = rng.choice([(0, self.size[1]), (0, self.size[1]), (50, self.size[1] - 20)])
        for lane, (x, w) in enumerate(zip(self.starts, self.widths, strict=True)):
            if self.lanes == "outlined":
                pygame.draw.rect(screen, grey, (x, top, w, bottom - top), 2)
            elif self.lanes in ("ruled", "inner"):
                for edge in (x, x + w):
                    if self.lanes == "ruled" or self.left < edge < self.right:
                        pygame.draw.line(screen, grey, (edge, top), (edge, bottom), 2)
            elif self.lanes == "zebra":
                veil(screen, (*self.pen, 20 + 10 * (lane % 2)), (x, top, w, bottom - top))
            elif self.lanes != "none":
                inset = w // 6 if self.lanes == "spaced" else 0
                veil(screen, (*NEON[lane], 50), (x + inset, top, w - 2 * inset, bottom - top))
        self.mark_target(screen, rng)
        if rng.random() < 0.6:
            for x, key in zip(self.centres, "ASDFGH", strict=False):
                say(screen, key, 30, self.pen, center=(x, self.judge_y + 42))
        say(screen, "Score: 0", 36, self.pen, topleft=(10, 10))

    def mark_target(self, screen, rng):
        y, span, width = self.judge_y, self.right - self.left, rng.choice([0, 3])
        colour = rng.choice([self.pen, (255, 0, 0), (0, 200, 0)])
        if "zone" in self.target:
            veil(screen, (*colour, 70), (self.left, y - 20, span, 40))
        for spread in range(12 * (self.target == "glow")):
            veil(screen, (*colour, 16), (self.left, y - spread, span, 2 * spread + 1))
        out = {"line": 0, "zone+line": 0, "glow": 0, "overhang": 12, "wide": 999}.get(self.target)
        if out is not None:
            pygame.draw.line(screen, colour, (self.left - out, y), (self.right + out, y), rng.randint(2, 5))
        for x in range(self.left, self.right * (self.target == "dashes"), 20):
            screen.fill(colour, (x, y - 1, 14, 3))
        for lane, (x, w) in enumerate(zip(self.starts, self.widths, strict=True)):
            if self.target == "pads":
                pygame.draw.rect(screen, (130, 130, 130), (x + 6, y - 15, w - 12, 30), width)
            elif self.target == "discs":
                pygame.draw.circle(screen, (130, 130, 130), (x + w // 2, y), 23, width)
            elif self.target == "pieces":
                screen.fill(NEON[lane], (x + 3, y - 2, w - 6, 5))

    def note(self, screen, lane, y):
        if self.target == "discs":
            pygame.draw.circle(screen, NEON[lane], (self.centres[lane], y), 23)
        else:
            inset = self.widths[lane] // 6 if self.lanes == "spaced" else 5
            screen.fill(NEON[lane], (self.starts[lane] + inset, y - 10, self.widths[lane] - 2 * inset, 20))


def sketch(seed):
    return [Mania, Dance, Frets, Hack, Hack, Hack][seed % 12 // 2](seed)

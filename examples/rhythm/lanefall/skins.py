"""How the game looks (a skin) and where its parts are (a layout). A seed decides what varies."""

from __future__ import annotations

import colorsys
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random

Colour = tuple[int, int, int]
SCREEN = (1280, 720)
PANEL_WIDTH = 236
NOTE_SHAPES = ("bar", "pill", "circle", "ring", "diamond", "arrow", "hexagon")


@dataclass(frozen=True)
class Skin:
    sky: tuple[Colour, Colour]
    """The background, from top to bottom."""
    ink: Colour
    colours: tuple[Colour, ...]
    """Of the lanes, from the left; repeated when there are more lanes."""
    field: str
    """What marks the lanes: `columns`, `separators` or `receptors`."""
    note: str
    note_height: int = 20
    """Of bars and pills. The other shapes are as tall as they are wide."""
    line: int = 4
    """The judgment line's thickness; 0 for none. Even, like the notes' height, so their middles can meet."""
    receptors: bool = False
    """Whether each lane shows a note's outline at the line."""
    shine: bool = True
    flashes: bool = True
    judgment_text: bool = True
    plain: bool = False
    """A bare 320x480 window: lanes from edge to edge, a status line, no panel and no result."""

    def colour(self, lane: int) -> Colour:
        return self.colours[lane % len(self.colours)]


_BRIGHT = ((255, 92, 138), (255, 196, 74), (72, 222, 176), (92, 168, 255), (190, 130, 255))
_DEEP = ((214, 58, 88), (222, 132, 16), (16, 150, 118), (44, 104, 212), (132, 72, 200))
_WHITE, _BLACK = (240, 242, 255), (36, 36, 52)

SKINS = {
    "neon": Skin(((12, 10, 32), (38, 18, 66)), _WHITE, _BRIGHT, "columns", "pill"),
    "candy": Skin(((255, 246, 240), (240, 230, 250)), _BLACK, _DEEP, "columns", "circle", receptors=True),
    "wire": Skin(((8, 14, 18), (8, 14, 18)), _WHITE, _BRIGHT, "separators", "bar", 14, line=2),
    "paper": Skin(((248, 245, 236), (236, 230, 214)), _BLACK, _DEEP, "separators", "diamond"),
    "arrows": Skin(((6, 22, 52), (10, 66, 84)), _WHITE, _BRIGHT, "receptors", "arrow", line=0, receptors=True),
    "rings": Skin(((226, 240, 252), (252, 252, 255)), _BLACK, _DEEP, "receptors", "circle", line=0, receptors=True),
    "plain": Skin(
        ((20, 20, 28), (20, 20, 28)),
        (220, 220, 220),
        _BRIGHT,
        "separators",
        "bar",
        16,
        line=2,
        shine=False,
        flashes=False,
        judgment_text=False,
        plain=True,
    ),
}


@dataclass(frozen=True)
class Layout:
    position: tuple[int, int]
    """Of the window on the screen. Everything else is relative to the window."""
    size: tuple[int, int]
    edges: tuple[int, ...]
    """Lane `i` covers the columns from `edges[i]` up to `edges[i + 1]`."""
    line_y: int
    """The judgment line lies evenly on both sides of this row's upper edge."""
    upward: bool
    panel_x: int

    @property
    def lanes(self) -> range:
        return range(len(self.edges) - 1)

    def centre(self, lane: int) -> int:
        return (self.edges[lane] + self.edges[lane + 1]) // 2

    def width(self, lane: int) -> int:
        return self.edges[lane + 1] - self.edges[lane]

    def y(self, distance: float) -> int:
        """The row that is `distance` lane lengths before the line."""
        entry = self.size[1] if self.upward else 0
        return round(self.line_y + (entry - self.line_y) * distance)


def choose_skin(name: str, seed: int) -> Skin:
    return _random_skin(Random(f"skin {seed}")) if name == "random" else SKINS[name]


def choose_layout(skin: Skin, seed: int, lanes: int, upward: bool) -> Layout:
    rng = Random(f"layout {seed}")
    if skin.plain:
        size, line_y, panel_x = (320, 480), 400, 0
        edges = tuple(size[0] * lane // lanes for lane in range(lanes + 1))
    else:
        usual = rng.randint(34, 46) if lanes <= 5 else rng.randint(27, 35)
        widths = [2 * (usual + rng.randint(-4, 4)) for _ in range(lanes)]
        margin, gap = rng.randint(28, 64), 36
        size = (sum(widths) + PANEL_WIDTH + gap + 2 * margin, 620)
        line_y = rng.randint(470, 540)
        panel_first = rng.random() < 0.3
        edges = tuple(accumulate(widths, initial=margin + panel_first * (PANEL_WIDTH + gap)))
        panel_x = margin if panel_first else edges[-1] + gap
    position = (rng.randint(0, SCREEN[0] - size[0]), rng.randint(0, SCREEN[1] - size[1]))
    return Layout(position, size, edges, size[1] - line_y if upward else line_y, upward, panel_x)


def _random_skin(rng: Random) -> Skin:
    dark = rng.random() < 0.6
    hue = rng.random()

    def tone(hue: float, on_dark: tuple[float, float], on_light: tuple[float, float], low: float) -> Colour:
        lightness = rng.uniform(*(on_dark if dark else on_light))
        red, green, blue = colorsys.hls_to_rgb(hue % 1, lightness, rng.uniform(low, low + 0.5))
        return round(red * 255), round(green * 255), round(blue * 255)

    top, bottom = (tone(hue + shift, (0.02, 0.2), (0.82, 0.98), 0.1) for shift in (0, rng.uniform(-0.2, 0.2)))
    colours = tuple(tone(rng.random(), (0.55, 0.8), (0.25, 0.45), 0.5) for _ in range(rng.choice((1, 2, 4, 7))))
    skin = Skin(
        sky=(top, bottom if rng.random() < 0.6 else top),
        ink=tone(hue, (0.85, 1.0), (0.04, 0.2), 0.0),
        colours=colours,
        field=rng.choice(("columns", "separators", "receptors")),
        note=rng.choice(NOTE_SHAPES),
        note_height=2 * rng.randint(5, 13),
        line=rng.choice((2, 2, 4, 6, 8)),
        receptors=rng.random() < 0.35,
        shine=rng.random() < 0.6,
        flashes=rng.random() < 0.75,
        judgment_text=rng.random() < 0.75,
    )
    return replace(skin, line=0, receptors=True) if skin.field == "receptors" else skin

"""Pictures and screens for `benchmarks.pictures`, drawn by real programs each time that it runs.

A program shows a sheet of things that all differ. Each thing must be found in its place, and must not be found once
its place has been painted over, which leaves all its look-alikes on the screen.
"""

from __future__ import annotations

import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import jinja2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

import gbscript
from gbscript.geometry import Box, Image
from gbscript.vision.colours import distance
from gbscript.vision.files import read_rgb, read_rgba

HERE = Path(__file__).parent
SCREENS = HERE.parent / "ocr_screens"
WIDTH, HEIGHT = 1280, 720
CELL_W, CELL_H, SPRITE_CELL = 180, 44, 80
LABELS = [
    *("Score: 1000", "Score: 1900", "Score: 1800", "Score: 1600", "Level 3", "Level 8", "Level 5", "Level 6"),
    *("Grade A+", "Grade A-", "Grade C+", "Grade G+", "Time 1:05 s", "Time 1.05 s", "Slot O", "Slot Q"),
    *("fail now", "fall now", "You won", "You win"),
]
EDITORS: dict[str, dict[str, Any]] = {
    "90.jpg": {"quality": 90, "subsampling": 0},
    "75.jpg": {"quality": 75},
    "80.webp": {"quality": 80},
    "256.gif": {},
}
CHARACTERS = "035689BCEFGOPQR"
GAMES, PYTHON = Path("/usr/share/games"), "/usr/bin/python3"


class Look(NamedTuple):
    page: dict[str, str]
    """The font and colour scheme in Chromium."""
    toolkits: tuple[str, ...]
    scenery: str
    sprites: str
    """Of the pictures that this pattern finds under `GAMES`, the first in each of its top folders is taken."""
    icons: str
    """A folder of Adwaita's icons of one colour."""
    font: tuple[str, int]
    ink: tuple[int, int, int]
    environment: dict[str, str] | None = None
    twins: tuple[str, ...] = ()
    """Files that are left out, because another of the things shows all of them to within half a pixel."""


LOOKS = {
    "light": Look(
        page={"font": "sans-serif", "scheme": "light"},
        toolkits=("tk",),
        scenery="tuning/hill.webp",
        sprites="supertux2/images/creatures/*/*.png",
        icons="24x24/actions",
        font=("DejaVuSans.ttf", 18),
        ink=(255, 250, 120),
    ),
    "dark": Look(
        page={"font": "serif", "scheme": "dark"},
        toolkits=("gtk", "swing"),
        scenery="held_out/neverball.webp",
        sprites="hedgewars/Data/Graphics/Hats/[A-Z]*.png",
        icons="32x32/devices",
        font=("DejaVuSerif-Bold.ttf", 22),
        ink=(255, 250, 120),
        twins=("RamboClean.png", "StrawHat.png", "printer.png"),
    ),
    "white": Look(
        page={"font": "monospace", "scheme": "light"},
        toolkits=("qt",),
        scenery="held_out/tuxmath.webp",
        sprites="hedgewars/Data/Graphics/Graves/*.png",
        icons="32x32/actions",
        font=("DejaVuSansMono-Bold.ttf", 20),
        ink=(255, 255, 255),
    ),
    "held_out": Look(
        page={"font": "Open Sans", "scheme": "dark"},
        toolkits=("gtk",),
        scenery="held_out/pingus_menu.webp",
        sprites="supertux2/images/objects/*/*.png",
        icons="32x32/mimetypes",
        font=("Roboto-Medium.ttf", 24),
        ink=(250, 250, 250),
        environment={"GTK_THEME": "Adwaita:dark"},
    ),
}


class Pair(NamedTuple):
    kind: str
    picture: Path
    screen: Image
    place: Box
    """The cell that holds the thing."""
    ground: Image | None = None
    """In a pair that must not match, what is painted over the cell."""

    def shown(self) -> Image:
        screen = self.screen.copy()
        if self.ground is not None:
            self.place.crop(screen)[:] = self.place.crop(self.ground)
        return screen


class Control(NamedTuple):
    kind: str
    text: str
    on: int
    off: int
    """1 if it is disabled."""
    size: int
    x: int
    y: int


def pairs(look: Look, folder: Path) -> Iterator[Pair]:
    """Yields the pairs of one look. Screens that `folder` holds from an earlier call are used again."""
    folder.mkdir(parents=True, exist_ok=True)
    controls = _controls()
    table = _table(folder / "controls.csv", controls)
    page = folder / "controls.html"
    page.write_text(jinja2.Template((HERE / "controls.html.j2").read_text()).render(controls=controls, **look.page))
    browser = ["chromium", "--no-sandbox", "--test-type", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser += ["--user-data-dir=${tmp}/profile", f"--window-size={WIDTH},{HEIGHT}", f"--app={page.as_uri()}"]
    yield from _control_pairs(folder / "chromium", _screens(folder / "chromium", browser, 5), controls)
    for name in look.toolkits:
        command = ["java", HERE / "Controls.java"] if name == "swing" else [PYTHON, HERE / f"controls_{name}.py"]
        yield from _control_pairs(
            folder / name, _screens(folder / name, [*command, table], 1, look.environment), controls
        )
    yield from _sprite_pairs(folder / "love", look)


def _controls() -> list[Control]:
    things = [("label", text, 0, 0) for text in LABELS]
    things += itertools.product(["checkbox", "radio"], ["Sound effect"], [0, 1], [0, 1])
    things += itertools.product(["button"], ["Continue", "Save 2", "Save 7"], [0], [0, 1])
    sized = [(*thing, size) for size in (12, 15, 20) for thing in things]
    return [Control(*thing, n % 7 * CELL_W + 12, n // 7 * CELL_H + 12) for n, thing in enumerate(sized)]


def _table(path: Path, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def _screens(folder: Path, command: Sequence[object], count: int, env: dict[str, str] | None = None) -> list[Image]:
    """Returns a program's first screen, and those that follow a key each."""
    paths = [folder / "run" / f"{n}.png" for n in range(count)]
    if not paths[-1].exists():
        with gbscript.Session(folder / "run", size="1400x800", report=False, timeout_scale=6) as session:
            session.execute(
                [
                    {"move": [1399, 799]},
                    {"launch": {"command": list(map(str, command)), "env": env or {}}},
                    "wait_for_window",
                ]
            )
            for path in paths:
                keep = [{"wait": "2s"}, {"wait_until_still": {"duration": "2s"}}, {"screenshot": path.name}]
                session.execute([*([{"press": "a"}] if path != paths[0] else [{"wait": "8s"}]), *keep])
    screens = [read_rgb(path) for path in paths]
    if any(np.array_equal(screens[0], moved) for moved in screens[1:]):
        raise SystemExit(f"The key moved nothing in {folder}.")
    return screens


def _control_pairs(folder: Path, screens: Sequence[Image], controls: Sequence[Control]) -> Iterator[Pair]:
    first, *moved = screens
    ground = np.full_like(first, first[2, 2])
    for number, control in enumerate(controls):
        cell = Box(control.x - 4, control.y - 4, CELL_W, CELL_H)
        x, y, w, h = cv2.boundingRect(cell.crop(first != ground).any(axis=2).view(np.uint8))
        cut = Box(cell.x + x - 3, cell.y + y - 3, w + 6, h + 6)
        kind = "labels one character apart" if control.kind == "label" else "states of a control"
        picture = _saved(cut.crop(first), folder / f"{number}.png")
        yield Pair("as it was cut", picture, first, cell)
        yield Pair(kind, picture, first, cell, ground)
        for ending, options in EDITORS.items():
            edited = _saved(cut.crop(first), folder / f"{number}.{ending}", **options)
            yield Pair("saved by an editor", edited, first, cell)
        for ending in ("75.jpg", "80.webp"):
            yield Pair(kind, folder / f"{number}.{ending}", first, cell, ground)
        for screen in moved:
            yield Pair("shifted by part of a pixel", picture, screen, cell)
            yield Pair(kind, picture, screen, cell, ground)
        if moved:
            picture = _saved(cut.crop(moved[-2]), folder / f"{number}.moved.png")
            yield Pair("shifted by part of a pixel", picture, first, cell)
            yield Pair(kind, picture, moved[-1], cell, ground)


def _sprite_pairs(folder: Path, look: Look) -> Iterator[Pair]:
    """Sprites, translucent sprites and flat icons, on a game's screen that has a plain panel in the icons' colour."""
    folder.mkdir(exist_ok=True)
    ground = cv2.resize(read_rgb(SCREENS / look.scenery), (WIDTH, HEIGHT))
    ground[560:, :] = ink = look.ink
    things = []
    for number, rgba in enumerate(_sprites(look)):
        opacity = (1, 0.78, 1, 0.55)[number % 4]
        things.append(("translucent" if opacity < 1 else "sprites", (rgba * (1, 1, 1, opacity)).astype(np.uint8)))
    for path in sorted(Path("/usr/share/icons/Adwaita", look.icons).glob("*.png"))[::3][:32]:
        alpha = read_rgba(path)[..., 3]
        # A lone bar does show in an icon of several bars.
        is_new = path.name not in look.twins and not any(np.array_equal(alpha, other[..., 3]) for _, other in things)
        if cv2.boundingRect(alpha)[3] > 4 and is_new:
            things.append(("flat shapes", np.dstack([np.full((*alpha.shape, 3), ink, np.uint8), alpha])))
    font = ImageFont.truetype(*look.font)
    for character in CHARACTERS:
        shape = PIL.Image.new("RGBA", (32, 32), (*ink, 0))
        ImageDraw.Draw(shape).text((4, 0), character, ink, font)
        things.append(("flat shapes", np.asarray(shape)))
    cells = [Box(n % 16 * SPRITE_CELL, n // 16 * SPRITE_CELL, SPRITE_CELL, SPRITE_CELL) for n in range(len(things))]
    paths = [_saved(rgba, folder / f"{number}.png") for number, (_, rgba) in enumerate(things)]
    rows = [(path, cell.x + 6, cell.y + 6) for path, cell in zip(paths, cells, strict=True)]
    table = _table(folder / "sprites.csv", [(_saved(ground, folder / "ground.png"), 0, 0), *rows])
    first, *moved = _screens(folder, ["love", HERE / "sprites", table], 4)
    for (kind, rgba), path, cell in zip(things, paths, cells, strict=True):
        # A shape has no outline where it lies on something of its own colour, such as a menu's text.
        beneath = distance(Box(cell.x + 4, cell.y + 4, rgba.shape[1] + 4, rgba.shape[0] + 4).crop(ground), ink)
        shows = kind != "flat shapes" or beneath.min() >= 32
        for screen in (first, *moved):
            shifted = kind == "sprites" and screen is not first
            if shows:
                yield Pair("shifted by part of a pixel" if shifted else kind, path, screen, cell)
            yield Pair(kind, path, screen, cell, ground)


def _sprites(look: Look) -> list[Image]:
    """Of a strip of frames, the first is taken."""
    depth, sprites = next(n for n, part in enumerate(look.sprites.split("/")) if "*" in part), {}
    for path in sorted(GAMES.glob(look.sprites)):
        rgba = read_rgba(path)[:32, :32] if "hedgewars" in path.parts else read_rgba(path)
        if max(rgba.shape[:2]) <= 66 and np.count_nonzero(rgba[..., 3] == 255) >= 100 and path.name not in look.twins:
            sprites.setdefault(path.relative_to(GAMES).parts[depth], rgba)
    return list(sprites.values())[:48]


def _saved(pixels: Image, path: Path, **options: Any) -> Path:
    PIL.Image.fromarray(pixels).save(path, **options)
    return path

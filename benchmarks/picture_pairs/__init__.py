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
SPRITES = {
    "tuning": ("/usr/share/games/supertux2/images/creatures", "*/*.png"),
    "held_out": ("/usr/share/games/hedgewars/Data/Graphics/Hats", "[A-Z]*.png"),
}
ICONS = {"tuning": "24x24/actions", "held_out": "32x32/devices"}
"""Folders of Adwaita's icons of one colour."""
CHARACTERS = "035689BCEFGOPQR"
CHARACTER_FONTS = {"tuning": ("DejaVuSans.ttf", 18), "held_out": ("DejaVuSerif-Bold.ttf", 22)}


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


def pairs(group: str, folder: Path) -> Iterator[Pair]:
    """Yields the pairs of `tuning` or `held_out`. Screens that `folder` holds from an earlier call are used again."""
    folder.mkdir(parents=True, exist_ok=True)
    controls = _controls()
    table = _table(folder / "controls.csv", controls)
    page = folder / "controls.html"
    style = {"font": "sans-serif", "scheme": "light"} if group == "tuning" else {"font": "serif", "scheme": "dark"}
    page.write_text(jinja2.Template((HERE / "controls.html.j2").read_text()).render(controls=controls, **style))
    browser = ["chromium", "--no-sandbox", "--test-type", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser += ["--user-data-dir=${tmp}/profile", f"--window-size={WIDTH},{HEIGHT}", f"--app={page.as_uri()}"]
    yield from _control_pairs(folder / "chromium", _screens(folder / "chromium", browser, 5), controls)
    toolkits = {"tk": ["/usr/bin/python3", HERE / "controls_tk.py"]}
    if group == "held_out":
        toolkits = {"gtk": ["/usr/bin/python3", HERE / "controls_gtk.py"], "swing": ["java", HERE / "Controls.java"]}
    for name, command in toolkits.items():
        yield from _control_pairs(folder / name, _screens(folder / name, [*command, table], 1), controls)
    yield from _sprite_pairs(folder / "love", group)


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


def _screens(folder: Path, command: Sequence[object], count: int) -> list[Image]:
    """Returns a program's first screen, and those that follow a key each."""
    paths = [folder / "run" / f"{n}.png" for n in range(count)]
    if not paths[-1].exists():
        with gbscript.Session(folder / "run", size="1400x800", report=False, timeout_scale=6) as session:
            session.execute(
                [{"move": [1399, 799]}, {"launch": {"command": list(map(str, command))}}, "wait_for_window"]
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
        yield Pair(kind, folder / f"{number}.75.jpg", first, cell, ground)
        for screen in moved:
            yield Pair("shifted by part of a pixel", picture, screen, cell)
        if moved:
            picture = _saved(cut.crop(moved[-2]), folder / f"{number}.moved.png")
            yield Pair("shifted by part of a pixel", picture, first, cell)
            yield Pair(kind, picture, moved[-1], cell, ground)


def _sprite_pairs(folder: Path, group: str) -> Iterator[Pair]:
    """Sprites, translucent sprites and flat icons, on a game's screen that has a plain panel in the icons' colour."""
    folder.mkdir(exist_ok=True)
    scenery = {"tuning": "tuning/hill.webp", "held_out": "held_out/neverball.webp"}[group]
    ground = cv2.resize(read_rgb(SCREENS / scenery), (WIDTH, HEIGHT))
    ground[560:, :] = ink = (255, 250, 120)
    things = []
    for number, rgba in enumerate(_sprites(group)):
        opacity = (1, 0.78, 1, 0.55)[number % 4]
        things.append(("translucent" if opacity < 1 else "sprites", (rgba * (1, 1, 1, opacity)).astype(np.uint8)))
    for path in sorted(Path("/usr/share/icons/Adwaita", ICONS[group]).glob("*.png"))[::3][:32]:
        alpha = read_rgba(path)[..., 3]
        # A lone bar does show in an icon of several bars.
        if cv2.boundingRect(alpha)[3] > 4 and not any(np.array_equal(alpha, other[..., 3]) for _, other in things):
            things.append(("flat shapes", np.dstack([np.full((*alpha.shape, 3), ink, np.uint8), alpha])))
    font = ImageFont.truetype(*CHARACTER_FONTS[group])
    for character in CHARACTERS:
        shape = PIL.Image.new("RGBA", (32, 32), (*ink, 0))
        ImageDraw.Draw(shape).text((4, 0), character, ink, font)
        things.append(("flat shapes", np.asarray(shape)))
    cells = [Box(n % 16 * SPRITE_CELL, n // 16 * SPRITE_CELL, SPRITE_CELL, SPRITE_CELL) for n in range(len(things))]
    paths = [_saved(rgba, folder / f"{number}.png") for number, (_, rgba) in enumerate(things)]
    rows = [(path, cell.x + 6, cell.y + 6) for path, cell in zip(paths, cells, strict=True)]
    table = _table(folder / "sprites.csv", [(_saved(ground, folder / "ground.png"), 0, 0), *rows])
    first, *moved = _screens(folder, ["love", HERE / "sprites", table], 4)
    for (kind, _), path, cell in zip(things, paths, cells, strict=True):
        yield Pair(kind, path, first, cell)
        yield Pair(kind, path, first, cell, ground)
        for screen in moved:
            yield Pair("shifted by part of a pixel" if kind == "sprites" else kind, path, screen, cell)


def _sprites(group: str) -> list[Image]:
    """Returns one sprite of each creature, or the first frame of each hat."""
    root, pattern = SPRITES[group]
    sprites = {}
    for path in sorted(Path(root).glob(pattern)):
        rgba = read_rgba(path) if group == "tuning" else read_rgba(path)[:32, :32]
        if max(rgba.shape[:2]) <= 66 and np.count_nonzero(rgba[..., 3] == 255) >= 100:
            sprites.setdefault(path.relative_to(root).parts[0], rgba)
    return list(sprites.values())[:48]


def _saved(pixels: Image, path: Path, **options: Any) -> Path:
    PIL.Image.fromarray(pixels).save(path, **options)
    return path

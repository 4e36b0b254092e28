"""Letters as games paint them: shaded, outlined or shadowed, on a busy ground. Brightness runs from 0 to 1."""

from __future__ import annotations

import random

import cv2
import numpy as np


class Painter:
    """Paints at random, from a seed. The letters' fill is brighter than their ground, as in a candidate's plane."""

    def __init__(self, chance: random.Random) -> None:
        self._chance, self._noise = chance, np.random.default_rng(chance.getrandbits(32))

    def sometimes(self, share: float) -> bool:
        return self._chance.random() < share

    def paint(self, ink: np.ndarray, rows: tuple[int, int], size: int) -> np.ndarray:
        """Returns a scene that shows `ink`, whose line lies in `rows`, in a font of `size` pixels."""
        chance = self._chance
        rimmed = self.sometimes(0.4)
        # A dark rim lets letters be read on a ground as bright as they are.
        brightest = chance.uniform(0.05, 1 if rimmed else 0.65)
        scene = self._ground(ink.shape, size) * brightest
        if self.sometimes(0.3):
            self._rule(scene, rows, size, chance.uniform(0, 0.8))
        thickness = 1 + int(size * chance.uniform(0, 0.09))
        shape = chance.choice((cv2.MORPH_RECT, cv2.MORPH_ELLIPSE))
        rim = cv2.dilate(ink, cv2.getStructuringElement(shape, (2 * thickness + 1,) * 2)) if rimmed else ink
        if self.sometimes(0.25):
            shadow = np.roll(rim, (thickness, chance.choice((thickness, thickness, 0))), (0, 1))
            shadow = cv2.GaussianBlur(shadow, (0, 0), thickness) if self.sometimes(0.3) else shadow
            scene += (chance.choice((0, 0, 0.45)) - scene) * shadow * chance.uniform(0.6, 1)
        if rimmed:
            scene *= 1 - rim * chance.uniform(0.7, 1)
        elif self.sometimes(0.08):
            scene += (0.7 - scene) * cv2.GaussianBlur(ink, (0, 0), 1.5 * thickness)
        scene += (self._fill(ink, rows, size, 0.25 + (0 if rimmed else 0.7 * brightest)) - scene) * ink
        if self.sometimes(0.2):
            scene = cv2.GaussianBlur(scene, (0, 0), chance.uniform(0.3, 0.4 + size / 60))
        # An outline is found as often as the fill inside it, and is then the bright part.
        return 1 - scene if rimmed and self.sometimes(0.2) else scene

    def _ground(self, shape: tuple[int, ...], size: int) -> np.ndarray:
        """Returns a ground that is flat, shaded, textured, tiled, or crossed by edges and specks."""
        chance, (height, width) = self._chance, shape
        kind = chance.choices(("flat", "shaded", "texture", "patches", "tiles"), (30, 20, 20, 20, 10))[0]
        if kind == "flat":
            scene = np.full(shape, chance.random(), np.float32)
        elif kind == "tiles":
            side = chance.randint(3, 2 * size)
            tile = self._texture((side, side), chance.uniform(1, side / 2))
            scene = 0.5 + chance.uniform(0.05, 0.25) * np.tile(tile, (height // side + 1, width // side + 1))
        else:
            grain = chance.uniform(1, size / 2) if kind == "texture" else size * chance.uniform(0.5, 4)
            scene = self._texture(shape, grain)
            scene = 0.5 + chance.uniform(0.05, 0.3) * (np.round(scene) if kind == "patches" else scene)
        scene = np.clip(scene[:height, :width], 0, 1)
        for _ in range(chance.choice((0, 0, 0, 1, 2, 5))):
            x, y, length = chance.randrange(width), chance.randrange(height), chance.choice((0, 1, size, 5 * size))
            end = round(chance.gauss(x, length)), round(chance.gauss(y, length))
            cv2.line(scene, (x, y), end, (chance.uniform(0, 1.3),), chance.randint(1, 1 + size // 12))
        return scene

    def icon(self, side: int) -> np.ndarray:
        """Returns the ink of a small picture that is no letter."""
        pattern = self._texture((side, side), self._chance.uniform(1.5, 1.5 + side / 4)) + self._chance.uniform(0, 1.5)
        square, disc = np.ones((side, side)), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        triangle = np.abs(np.linspace(-1, 1, side)) <= np.linspace(0, 1, side)[:, None]
        outline = np.rot90(self._chance.choice((square, disc, disc, triangle)), self._chance.randrange(4))
        return np.clip(pattern, 0, 1) * outline

    def _fill(self, ink: np.ndarray, rows: tuple[int, int], size: int, dimmest: float) -> np.ndarray:
        chance, (height, width) = self._chance, ink.shape
        fill = np.ones_like(ink)
        if self.sometimes(0.3):
            stops = self._noise.uniform(dimmest, 1.1, chance.randint(2, 5))
            fill *= np.interp(np.arange(height), np.linspace(*rows, len(stops)), stops)[:, None]
        if self.sometimes(0.12):
            fill *= cv2.resize(self._noise.uniform(dimmest, 1, (1, 2 + width // (2 * size))), (width, 1))
        if size >= 16 and self.sometimes(0.15):
            fill += chance.uniform(0.1, 0.4) * (np.roll(ink, (-1, -1), (0, 1)) - np.roll(ink, (1, 1), (0, 1)))
        if size >= 16 and self.sometimes(0.1):
            fill += chance.uniform(0.05, 0.2) * self._texture(ink.shape, chance.uniform(1, 3))
        if size >= 16 and self.sometimes(0.05):
            fill[::2] *= chance.uniform(0.2, 0.7)
            fill[:, ::2] *= chance.choice((1, 0.3))
        return np.clip(fill, 0, 1.2)

    def _rule(self, scene: np.ndarray, rows: tuple[int, int], size: int, brightness: float) -> None:
        """Draws the edges of a button or of a highlight, close above and below the line."""
        gap, thickness = round(size * self._chance.uniform(-0.05, 0.3)), self._chance.choice((1, 1, 2, size))
        scene[max(rows[0] - gap - thickness, 0) : max(rows[0] - gap, 0)] = brightness
        scene[rows[1] + gap : rows[1] + gap + thickness] = brightness

    def _texture(self, shape: tuple[int, ...], grain: float) -> np.ndarray:
        coarse = self._noise.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
        return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)

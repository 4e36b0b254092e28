"""The figures beside the lanes, and the result at the end."""

from __future__ import annotations

import pygame

from .beatmap import Beatmap
from .rules import Judgment, Play
from .skins import PANEL_WIDTH, Layout, Skin
from .sprites import mix, place, text

JUDGMENT_COLOURS = {
    "PERFECT": (255, 190, 40),
    "GREAT": (50, 205, 140),
    "GOOD": (70, 150, 255),
    "BAD": (180, 110, 240),
    "MISS": (250, 70, 90),
    "STRAY": (140, 140, 150),
}
_LEFT, _RIGHT = 20, PANEL_WIDTH - 20
_PANEL_TOP, _PANEL_HEIGHT = 36, 548


class Scoreboard:
    def __init__(self, beatmap: Beatmap, skin: Skin, layout: Layout) -> None:
        self._beatmap, self._skin, self._layout = beatmap, skin, layout
        self._end_ms = max(1, beatmap.end_ms)
        self._card = mix(mix(*skin.sky, 0.5), skin.ink, 0.08)
        self._dim = mix(self._card, skin.ink, 0.65)
        self._panel: pygame.Surface | None = None
        self._shown: Judgment | None = None

    def draw(self, screen: pygame.Surface, play: Play, now_ms: float) -> None:
        if self._panel is None or self._shown is not play.latest:
            self._panel, self._shown = self._paint_panel(play), play.latest
        screen.blit(self._panel, (self._layout.panel_x, _PANEL_TOP))
        bar = pygame.Rect(self._layout.panel_x + _LEFT, _PANEL_TOP + 112, _RIGHT - _LEFT, 6)
        screen.fill(mix(self._card, self._skin.ink, 0.15), bar)
        bar.width = round(bar.width * min(1, now_ms / self._end_ms))
        screen.fill(self._skin.colour(0), bar)
        if play.finished:
            self._draw_result(screen, play)

    def _paint_panel(self, play: Play) -> pygame.Surface:
        ink, song = self._skin.ink, self._beatmap
        panel = pygame.Surface((PANEL_WIDTH, _PANEL_HEIGHT), pygame.SRCALPHA)
        pygame.draw.rect(panel, self._card, panel.get_rect(), border_radius=14)
        facts = f"{play.total} notes" + (f" at {song.bpm} BPM" if song.bpm else "")
        for words, size, colour, y in (
            ("LANEFALL", 46, self._skin.colour(0), 20),
            (song.title, 26, ink, 60),
            (facts, 20, self._dim, 86),
            ("Score", 24, self._dim, 142),
            (f"{play.score:06}", 64, ink, 164),
        ):
            panel.blit(text(words, size, colour), (_LEFT, y))
        figures = {"Combo": play.combo, "Hits": play.hits, "Misses": play.counts["MISS"]}
        for row, (name, figure) in enumerate(figures.items()):
            place(panel, text(name, 26, self._dim), midleft=(_LEFT, 246 + 36 * row))
            place(panel, text(str(figure), 34, ink), midright=(_RIGHT, 246 + 36 * row))
        for row, (name, colour) in enumerate(JUDGMENT_COLOURS.items()):
            y = 378 + 28 * row
            pygame.draw.circle(panel, colour, (_LEFT + 5, y - 1), 5)
            place(panel, text(name.title(), 22, self._dim), midleft=(_LEFT + 20, y))
            place(panel, text(str(play.counts[name]), 22, ink), midright=(_RIGHT, y))
        return panel

    def _draw_result(self, screen: pygame.Surface, play: Play) -> None:
        card = pygame.Rect(0, 0, 220, 270)
        card.center = ((self._layout.edges[0] + self._layout.edges[-1]) // 2, self._layout.y(0.48))
        pygame.draw.rect(screen, self._card, card, border_radius=14)
        pygame.draw.rect(screen, self._skin.colour(0), card, 2, border_radius=14)
        for words, size, colour, y in (
            ("FULL COMBO" if play.best_combo == play.total else "RESULT", 30, self._skin.ink, 34),
            (play.rank, 150, JUDGMENT_COLOURS["PERFECT"], 116),
            (f"Accuracy {play.hits / play.total:.1%}", 28, self._skin.ink, 188),
            (f"{play.hits} of {play.total} hit", 24, self._dim, 218),
            (f"Best combo {play.best_combo}", 24, self._dim, 242),
        ):
            place(screen, text(words, size, colour), center=(card.centerx, card.top + y))


def draw_status_line(screen: pygame.Surface, play: Play, skin: Skin) -> None:
    """All the scoreboard that the plain skin has."""
    status = f"Score {play.score}  Combo {play.combo}  Hit {play.hits}  Miss {play.counts['MISS']}"
    place(screen, text(status, 20, skin.ink), bottomleft=(8, screen.get_height() - 10))

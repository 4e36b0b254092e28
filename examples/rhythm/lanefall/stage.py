"""Drawing a frame: the lanes, the notes on them, and what a hit sets off."""

from __future__ import annotations

from collections.abc import Sequence

import pygame

from . import sprites
from .beatmap import Beatmap, Note
from .rules import Play
from .scoreboard import JUDGMENT_COLOURS, Scoreboard, draw_status_line
from .skins import Layout, Skin
from .sprites import mix, place, text
from .timing import scrolled

FLASH_MS = 160
FLASH_FRAMES = 5
JUDGMENT_TEXT_MS = 350
BEAM_LENGTH = 150
HORIZON = 1.1
"""Beyond this many lane lengths from the line, no part of a note is in the window."""


class Stage:
    """Draws onto any surface, so it needs `pygame.font` but no window."""

    def __init__(
        self,
        beatmap: Beatmap,
        skin: Skin,
        layout: Layout,
        keys: Sequence[str],
        speed_changes: Sequence[tuple[float, float]] = (),
    ) -> None:
        self._skin, self._layout, self._speed_changes = skin, layout, speed_changes
        self._field = pygame.Rect(layout.edges[0], 0, layout.edges[-1] - layout.edges[0], layout.size[1])
        self._scoreboard = None if skin.plain else Scoreboard(beatmap, skin, layout)
        self._notes = [
            sprites.note(skin.note, self._note_size(lane), skin.colour(lane), lane, skin.shine) for lane in layout.lanes
        ]
        self._backdrop = pygame.Surface(layout.size)
        self._backdrop.blit(sprites.gradient(layout.size, *skin.sky), (0, 0))
        self._paint_lanes()
        self._paint_targets(keys)

    def draw(self, screen: pygame.Surface, play: Play, now_ms: float) -> None:
        screen.blit(self._backdrop, (0, 0))
        screen.set_clip(self._field)
        self._draw_notes(screen, play, now_ms)
        if self._skin.flashes:
            self._draw_flashes(screen, play, now_ms)
        if self._skin.judgment_text and not play.finished:
            self._draw_judgment(screen, play, now_ms)
        screen.set_clip(None)
        if self._scoreboard is None:
            draw_status_line(screen, play, self._skin)
        else:
            self._scoreboard.draw(screen, play, now_ms)

    def _note_size(self, lane: int) -> tuple[int, int]:
        if self._skin.note in ("bar", "pill"):
            return self._layout.width(lane) - 12, self._skin.note_height
        side = min(44, min(map(self._layout.width, self._layout.lanes)) - 12)
        return side, side

    def _paint_lanes(self) -> None:
        skin, layout, height = self._skin, self._layout, self._field.height
        if skin.field == "columns":
            for lane in layout.lanes:
                alphas = (58, 30) if layout.upward else (30, 58)
                tints = ((*skin.colour(lane), alpha) for alpha in alphas)
                column = sprites.gradient((layout.width(lane) - 4, height), *tints)
                self._backdrop.blit(column, (layout.edges[lane] + 2, 0))
        elif skin.field == "separators":
            colour = mix(skin.sky[1], skin.ink, 0.16 if skin.plain else 0.3)
            for x in layout.edges[1:-1] if skin.plain else layout.edges:
                self._backdrop.fill(colour, (x, 0, 1, height))

    def _paint_targets(self, keys: Sequence[str]) -> None:
        skin, layout = self._skin, self._layout
        line = (self._field.x, layout.line_y - skin.line // 2, self._field.width, skin.line)
        self._backdrop.fill(skin.ink, line)
        dim = mix(skin.sky[1], skin.ink, 0.7)
        label_y = layout.line_y + (24 if skin.plain else 50) * (-1 if layout.upward else 1)
        for lane, key in enumerate(keys):
            x = layout.centre(lane)
            if skin.receptors:
                width, height = self._note_size(lane)
                receptor = sprites.outline(skin.note, (width + 6, height + 6), dim, lane, 3)
                place(self._backdrop, receptor, center=(x, layout.line_y))
            place(self._backdrop, text(key.upper(), 24, dim), center=(x, label_y))

    def _draw_notes(self, screen: pygame.Surface, play: Play, now_ms: float) -> None:
        here = scrolled(now_ms, self._speed_changes)
        for note in play.held.values():
            self._draw_note(screen, note, 0, here)
        for waiting in play.waiting:
            for note in waiting:
                distance = scrolled(note.time_ms, self._speed_changes) - here
                if distance > HORIZON:
                    break
                self._draw_note(screen, note, distance, here)

    def _draw_note(self, screen: pygame.Surface, note: Note, distance: float, here: float) -> None:
        sprite, x, y = self._notes[note.lane], self._layout.centre(note.lane), self._layout.y(distance)
        if note.hold_ms:
            end_y = self._layout.y(max(distance, scrolled(note.end_ms, self._speed_changes) - here))
            half = sprite.get_width() // 4
            colour = mix(self._skin.colour(note.lane), self._skin.sky[1], 0.3)
            body = pygame.Rect(x - half, min(y, end_y), 2 * half, abs(end_y - y))
            screen.fill(colour, body.clip(self._field))
            place(screen, sprite, center=(x, end_y))
        place(screen, sprite, center=(x, y))

    def _draw_flashes(self, screen: pygame.Surface, play: Play, now_ms: float) -> None:
        skin, layout = self._skin, self._layout
        for lane in play.down:
            alphas = (110, 0) if layout.upward else (0, 110)
            tints = ((*skin.colour(lane), alpha) for alpha in alphas)
            beam = sprites.gradient((layout.width(lane) - 4, BEAM_LENGTH), *tints)
            screen.blit(beam, (layout.edges[lane] + 2, layout.line_y - (0 if layout.upward else BEAM_LENGTH)))
        for lane, hit_ms in play.last_hit_ms.items():
            frame = int((now_ms - hit_ms) / FLASH_MS * FLASH_FRAMES)
            if 0 <= frame < FLASH_FRAMES:
                colour = mix(skin.colour(lane), (255, 255, 255), 0.4)
                flash = sprites.glow(80 + 12 * frame, colour, 1 - frame / FLASH_FRAMES)
                place(screen, flash, center=(layout.centre(lane), layout.line_y))

    def _draw_judgment(self, screen: pygame.Surface, play: Play, now_ms: float) -> None:
        if play.latest is None or now_ms - play.latest.t_ms > JUDGMENT_TEXT_MS:
            return
        name, x, y = play.latest.judgment, self._field.centerx, self._layout.y(0.4)
        place(screen, text(name, 44, mix(JUDGMENT_COLOURS[name], self._skin.ink, 0.25)), center=(x, y))
        if play.combo > 1:
            place(screen, text(f"{play.combo} combo", 26, self._skin.ink), center=(x, y + 32))

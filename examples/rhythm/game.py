"""Lanefall, a lane rhythm game. There is no start key: the song's clock starts as the window opens."""

from __future__ import annotations

import csv
import json
import os
import sys
import time
from argparse import Namespace
from random import Random

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame
from lanefall.beatmap import Beatmap, BeatmapError, read_beatmap
from lanefall.options import DEFAULT_KEYS, parse_options
from lanefall.rules import Judgment, Play
from lanefall.skins import Layout, Skin, choose_layout, choose_skin
from lanefall.stage import Stage
from lanefall.ticks import tick_track
from lanefall.timing import elapsed_at, song_time

FPS = 60
OUTRO_MS = 1050


def key_codes(keys: list[str], lanes: int) -> list[int]:
    try:
        codes = [pygame.key.key_code(key) for key in keys]
    except ValueError:
        codes = []
    if len(codes) != lanes or len(set(codes)) != lanes:
        sys.exit(f"--keys must name {lanes} different keys, such as {DEFAULT_KEYS[lanes]}")
    return codes


def open_window(title: str, skin: Skin, layout: Layout) -> pygame.Surface:
    os.environ["SDL_VIDEO_WINDOW_POS"] = "{},{}".format(*layout.position)
    if not skin.plain:
        # OpenGL without a GPU costs more than all our drawing. The plain skin keeps SDL's default,
        # as a simple game would, and with it SDL's habit of replacing its first window.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    pygame.display.set_caption(title)
    return pygame.display.set_mode(layout.size)


def read_input(play: Play, codes: list[int], now_ms: int) -> bool:
    """Judge the keys that have come in. False once the player has quit."""
    for event in pygame.event.get():
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
            return False
        if event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key in codes:
            act = play.press if event.type == pygame.KEYDOWN else play.release
            act(codes.index(event.key), now_ms)
    return True


def run_song(options: Namespace, beatmap: Beatmap, play: Play) -> None:
    pygame.display.init()
    pygame.font.init()
    keys = [key.strip() for key in (options.keys or DEFAULT_KEYS[beatmap.lanes]).split(",")]
    codes = key_codes(keys, beatmap.lanes)
    skin = choose_skin(options.skin, options.seed)
    layout = choose_layout(skin, options.seed, beatmap.lanes, options.upward)
    stage = Stage(beatmap, skin, layout, keys, options.speed_changes)
    drops = Random(f"drops {options.seed}")
    exit_ms, frame = beatmap.end_ms + OUTRO_MS, -1
    moments = [elapsed_at(note.time_ms, options.clock_rate, options.stall) for note in beatmap.notes]
    ticks = tick_track([moment + options.sound_offset for moment in moments])

    screen = open_window(options.title, skin, layout)
    start = time.monotonic()
    if ticks:
        ticks.play()
    while True:
        elapsed = time.monotonic() - start
        now_ms = song_time(elapsed * 1000, options.clock_rate, options.stall)
        if not read_input(play, codes, round(now_ms)):
            return
        play.advance(round(now_ms))
        if now_ms >= exit_ms:
            return
        if int(elapsed * FPS) > frame:
            frame = int(elapsed * FPS)
            if drops.random() >= options.drop_frames:
                stage.draw(screen, play, now_ms)
                pygame.display.flip()
        next_read = (int(elapsed * options.input_hz) + 1) / options.input_hz
        time.sleep(max(0, start + min(next_read, (frame + 1) / FPS) - time.monotonic()))


def main() -> None:
    options = parse_options()
    try:
        beatmap = read_beatmap(options.beatmap)
        with open(options.hits, "w", buffering=1) as hits, open(options.score, "w") as score:
            log = csv.writer(hits, lineterminator="\n")
            log.writerow(Judgment._fields)
            play = Play(beatmap, log.writerow)
            try:
                run_song(options, beatmap, play)
            finally:
                json.dump(play.totals(), score, indent=2)
    except (BeatmapError, OSError, pygame.error) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()

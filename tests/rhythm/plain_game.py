"""A second rhythm game, which has the task's interface and nothing more. It shares no code with the example game.

Its times have fractions, a note is worth at most 1.0, and no score shows.
"""

import argparse
import csv
import json
from collections import Counter
from pathlib import Path
from time import perf_counter

import pygame

KEYS = "dfjk"
WIDTH, HEIGHT, LINE_Y, NOTE_HEIGHT = 320, 480, 400, 14
LANE_WIDTH = WIDTH // len(KEYS)
TRAVEL_MS, OUTRO_MS, REACH_MS = 1500, 1050, 250
GRADES = [(40, "PERFECT", 1.0), (80, "GREAT", 0.8), (140, "GOOD", 0.5), (REACH_MS, "BAD", 0.2)]
COLOURS = [(235, 90, 90), (90, 200, 120), (90, 150, 240), (235, 200, 80)]


def read_notes(path):
    rows = (line.split(",") for line in Path(path).read_text().splitlines() if line[:1].isdigit())
    return sorted((float(time), int(lane)) for time, lane in rows)


class Song:
    def __init__(self, notes, log):
        self.waiting, self.total, self.counts = list(notes), len(notes), Counter()
        self.log = csv.writer(log)
        self.log.writerow(["t_ms", "target_lane", "key_lane", "delta_ms", "judgment", "score"])

    def record(self, now, target_lane, key_lane, delta, judgment, worth):
        self.counts[judgment] += 1
        self.log.writerow([f"{now:.2f}", target_lane, key_lane, delta, judgment, worth])

    def press(self, now, lane):
        near = [note for note in self.waiting if note[1] == lane and abs(note[0] - now) <= REACH_MS]
        if not near:
            return self.record(now, -1, lane, "", "STRAY", 0.0)
        self.waiting.remove(note := min(near, key=lambda note: abs(note[0] - now)))
        judgment, worth = next(grade[1:] for grade in GRADES if abs(note[0] - now) <= grade[0])
        return self.record(now, lane, lane, f"{note[0] - now:.2f}", judgment, worth)

    def drop_overdue(self, now):
        while self.waiting and now - self.waiting[0][0] > REACH_MS:
            self.record(now, self.waiting.pop(0)[1], -1, "", "MISS", 0.0)

    def totals(self):
        hits, miss = sum(self.counts[judgment] for _, judgment, _ in GRADES), self.counts["MISS"]
        accuracy = hits / max(1, hits + miss)
        return {"total_notes": self.total, "hits": hits, "miss": miss, "accuracy": accuracy, "by_judgment": self.counts}


def draw(screen, font, song, now):
    screen.fill((16, 16, 22))
    for lane, key in enumerate(KEYS):
        pygame.draw.line(screen, (48, 48, 60), (lane * LANE_WIDTH, 0), (lane * LANE_WIDTH, HEIGHT))
        screen.blit(font.render(key.upper(), True, (190, 190, 190)), ((lane + 0.45) * LANE_WIDTH, LINE_Y + 16))
    screen.fill((225, 225, 225), (0, LINE_Y - 1, WIDTH, 2))
    for due, lane in song.waiting:
        top = LINE_Y * (1 - (due - now) / TRAVEL_MS) - NOTE_HEIGHT / 2
        pygame.draw.rect(screen, COLOURS[lane], (lane * LANE_WIDTH + 6, round(top), LANE_WIDTH - 12, NOTE_HEIGHT))
    status = "t={now:.2f}ms  hits={hits}  miss={miss}  acc={accuracy:.1%}".format(now=now, **song.totals())
    screen.blit(font.render(status, True, (200, 200, 200)), (6, HEIGHT - 22))
    pygame.display.flip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--beatmap", "--hits", "--score", "--title"):
        parser.add_argument(flag, required=True)
    options = parser.parse_args()
    notes = read_notes(options.beatmap)
    pygame.display.init()
    pygame.font.init()
    font, pace = pygame.font.Font(None, 18), pygame.time.Clock()
    with open(options.hits, "w", buffering=1, newline="") as log:
        song = Song(notes, log)
        screen = pygame.display.set_mode((WIDTH, HEIGHT))
        pygame.display.set_caption(options.title)
        start = perf_counter()
        while (now := (perf_counter() - start) * 1000) < notes[-1][0] + OUTRO_MS:
            for event in pygame.event.get(pygame.KEYDOWN):
                if event.key in map(ord, KEYS):
                    song.press(now, KEYS.index(chr(event.key)))
            pygame.event.clear(pump=False)
            song.drop_overdue(now)
            draw(screen, font, song, now)
            pace.tick(60)
    Path(options.score).write_text(json.dumps(song.totals()))


if __name__ == "__main__":
    main()

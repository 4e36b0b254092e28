"""Searches for games' sound effects under their music, beside plain normalised correlation.

    python -m benchmarks.sounds [tuning]

ffmpeg decodes and resamples each effect, which is then played once at a random moment and volume, under music of the
same power. Ten other effects of the set are searched for in each such scene. The search gets the scene in parts of
100 ms, as it does in a run. The thresholds were chosen on Hedgewars' effects (`tuning`) alone.
"""

from __future__ import annotations

import random
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from gbscript.errors import InvalidInput
from gbscript.sound.search import COMPARED_SECONDS, Search, load_sound, mono, read_sound
from gbscript.sound.server import RATE

GAMES = Path("/usr/share/games")
SETS = {
    "held out": (["supertux2/sounds", "lbreakout2/sounds", "tworld/res"], "supertux2/music"),
    "tuning": (["hedgewars/Data/Sounds"], "hedgewars/Data/Music"),
}
SCENE_SECONDS, ABSENT_IN_A_SCENE, PEER_THRESHOLD = 4.5, 10, 0.5


def decoded(path: Path, *options: str) -> np.ndarray:
    command = ["ffmpeg", "-v", "error", *options, "-i", path, "-f", "f32le", "-ac", "2", "-ar", str(RATE), "-"]
    return np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.float32).reshape(-1, 2)


def effects_in(folders: list[str]) -> list[Path]:
    """Returns the files that are not silent, and of those with one name or one content only one."""
    effects = {}
    for path in sorted(path for folder in folders for path in (GAMES / folder).glob("*.[ow][ga][gv]")):
        try:
            load_sound(path)
        except InvalidInput:
            continue
        effects.setdefault(path.with_suffix(""), path)
    return list({path.read_bytes(): path for path in effects.values()}.values())


def scene_of(effect: Path, music: list[Path], chance: random.Random) -> tuple[np.ndarray, int]:
    """Returns 16-bit stereo frames, and the frame at which the effect starts."""
    played, start, length = decoded(effect), chance.randrange(RATE // 4, RATE), int(SCENE_SECONDS * RATE)
    played = played[: length - start] / np.abs(played).max()
    loud = np.flatnonzero(np.abs(played[: int(COMPARED_SECONDS * RATE)]).max(axis=1) > 0.02)
    during = slice(start + loud[0], start + loud[-1] + 1)
    tune = np.zeros((0, 2))
    while len(tune) < length or not tune[during].any():
        tune = decoded(chance.choice(music), "-ss", str(chance.uniform(0, 30)), "-t", str(SCENE_SECONDS + 1))[:length]
    scene = tune * np.sqrt(np.mean(played[loud[0] : loud[-1] + 1] ** 2) / np.mean(tune[during] ** 2))
    scene[start : start + len(played)] += played
    return (scene / np.abs(scene).max() * chance.uniform(0.05, 1) * 32767).astype(np.int16), start


def ours(effect: Path, scene: np.ndarray) -> list[int]:
    padded = np.pad(scene, ((10 * RATE, 0), (0, 0)))
    search = Search(load_sound(effect), lambda first, end: padded[10 * RATE + first : 10 * RATE + end], 0)
    for length in range(0, len(scene) + 1, RATE // 10):
        search.catch_up(length)
    return [heard.start for heard in search.finds]


def peer(effect: Path, scene: np.ndarray) -> list[int]:
    likeness = cv2.matchTemplate(mono(scene)[None], read_sound(effect)[0][None, : len(scene)], cv2.TM_CCORR_NORMED)[0]
    return [int(likeness.argmax())] if likeness.max() > PEER_THRESHOLD else []


def main() -> None:
    cv2.setNumThreads(0)
    folders, music_folder = SETS[sys.argv[1] if sys.argv[1:] else "held out"]
    effects, music, chance = effects_in(folders), sorted((GAMES / music_folder).rglob("*.ogg")), random.Random(1)
    scenes = [(effect, *scene_of(effect, music, chance)) for effect in effects]
    others = {effect: chance.sample([e for e in effects if e != effect], ABSENT_IN_A_SCENE) for effect in effects}
    print(
        "| Search | Found within 10 ms | Absent but found | Times real time, for the slowest effect |\n"
        + "|---" * 4
        + "|"
    )
    for name, search in (("gbscript", ours), (f"Correlation over {PEER_THRESHOLD}", peer)):
        missed, false, slowest = [], [], 0.0
        for effect, scene, start in scenes:
            began = time.process_time()
            finds = search(effect, scene)
            slowest = max(slowest, time.process_time() - began)
            missed += [] if finds and abs(finds[0] - start) <= RATE / 100 else [effect.name]
            false += [f"{other.name} in {effect.name}" for other in others[effect] if search(other, scene)]
        found, absent = f"{len(effects) - len(missed)} of {len(effects)}", len(effects) * ABSENT_IN_A_SCENE
        print(f"| {name} | {found} | {len(false)} of {absent} | {(SCENE_SECONDS - COMPARED_SECONDS) / slowest:.0f} |")
        if search is ours:
            print(f"missed: {missed}\nfalse: {false}", file=sys.stderr)


if __name__ == "__main__":
    main()

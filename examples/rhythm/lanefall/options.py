"""The command line. Each option can also be set in the environment: --input-hz as RHYTHM_INPUT_HZ."""

from __future__ import annotations

import argparse
import math
import os
import random
from pathlib import Path
from typing import Any

from .skins import SKINS

DEFAULT_KEYS = {4: "d,f,j,k", 5: "d,f,space,j,k", 6: "s,d,f,j,k,l", 7: "s,d,f,space,j,k,l"}
SKIN_NAMES = (*SKINS, "random")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Lanefall: press each lane's key as its note crosses the line.", epilog=__doc__
    )

    def option(name: str, about: str, default: object = None, **details: Any) -> None:
        variable = "RHYTHM_" + name.upper().replace("-", "_")
        parser.add_argument(f"--{name}", help=about, default=os.environ.get(variable) or default, **details)

    easy = Path(__file__).parent.parent / "easy.beatmap"
    option("beatmap", "the song; easy.beatmap unless given", easy, type=Path, metavar="FILE")
    option("hits", "log each judgment here, as CSV", os.devnull, metavar="FILE")
    option("score", "write the totals here at exit, as JSON", os.devnull, metavar="FILE")
    option("title", "the window's title", "Rhythm", metavar="TEXT")
    option("skin", ", ".join(SKIN_NAMES), "neon", type=skin)
    option("seed", "fixes the layout and the random skin", random.randrange(2**32), type=int)
    option("keys", "one key a lane, such as d,f,j,k")
    option("upward", "notes rise to the line", False, type=switch, nargs="?", const=True, metavar="yes|no")
    option("speed-changes", "scroll speed from then on", (), type=pairs, metavar="AT_MS:FACTOR,...")
    option("drop-frames", "leave this share of frames undrawn", 0.0, type=share, metavar="SHARE")
    option("input-hz", "read input this often; drawing stays at 60 fps", 60, type=positive, metavar="HZ")
    option("clock-rate", "1.005 runs the song 0.5%% fast", 1.0, type=positive, metavar="RATE")
    option("stall", "stop the song's clock for a while", (), type=pairs, metavar="AT_MS:MS,...")
    option("sound-offset", "play the ticks this much late", 0.0, type=float, metavar="MS")
    return parser.parse_args()


# argparse words a ValueError from these as "invalid NAME value".


def positive(word: str) -> float:
    if not 0 < float(word) < math.inf:
        raise ValueError
    return float(word)


def share(word: str) -> float:
    if not 0 <= float(word) < 1:
        raise ValueError
    return float(word)


def pairs(words: str) -> list[tuple[float, float]]:
    return [(float(at), positive(value)) for at, value in (pair.split(":") for pair in words.split(","))]


def switch(word: str) -> bool:
    if word.lower() not in ("yes", "true", "1", "no", "false", "0"):
        raise ValueError
    return word.lower() in ("yes", "true", "1")


def skin(name: str) -> str:
    if name not in SKIN_NAMES:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(SKIN_NAMES)}")
    return name

"""`gbscript explore` beside random play, each with the same processor time.

    python -m benchmarks.explore [faults] [--games tuning|held_out|NAME...] [--seeds 5] [--seconds 120]
    python -m benchmarks.explore mended   # the same games without their faults, which must give no finding
    python -m benchmarks.explore speed    # the game's share of the processor time, and two jobs against one
    python -m benchmarks.explore debian   # Debian's games, which must be installed; results stay in results/

Each of the small games has one planted fault. Those in held_out/ are never run while the explorer is being tuned.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

GAMES = Path(__file__).with_name("explore_games")
OVERFLOW = [{"look": {"color": "#00ff00", "as": "bar"}}, {"assert": "${not bar or bar[0].box[2] <= 100}"}]


@dataclass
class Game:
    path: str
    kind: str
    fewest_inputs: int
    launch: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)

    def script(self, folder: Path, mended: bool) -> Path:
        path = GAMES / self.path
        engine = "love" if (path / "main.lua").exists() else "godot3"
        command = [sys.executable, str(path)] if path.is_file() else [engine, str(path)]
        command[1:1] = ["--audio-driver", "Dummy", "--path"] * (command[0] == "godot3")
        launch = {"command": command, "env": {"PYTHONPATH": str(GAMES), "MENDED": str(mended).lower()}, **self.launch}
        script = {"clock": {"virtual": True, "hang_timeout": "5s"}, "display": {"size": "640x480"}, **self.settings}
        script["steps"] = [{"launch": launch}, "wait_for_window", {"wait": "300ms"}]
        (file := folder / f"{path.stem}.gbs.yaml").write_text(json.dumps(script))
        return file


PLANTED = [
    Game("tuning/options.py", "error", 6),
    Game("tuning/shop.py", "never", 3, settings={"never": [{"log": "gold=-"}]}),
    Game("tuning/maze.py", "crash", 10),
    Game("tuning/vault.py", "error", 18),
    Game("tuning/jumper.py", "freeze", 2),
    Game("tuning/atlas.py", "memory", 7, launch={"max_memory": "250MB"}),
    Game("tuning/satchel.py", "error", 4),
    Game("tuning/runner.py", "crash", 3),
    Game("tuning/crouch.py", "error", 2),
    Game("tuning/wager.py", "error", 4),
    Game("tuning/armoury.py", "error", 1),
    Game("tuning/stages.py", "error", 31),
    Game("tuning/cannon", "error", 2),
    Game("tuning/wizard", "error", 4),
    Game("held_out/keypad.py", "crash", 6),
    Game("held_out/potion.py", "assert", 8, settings={"explore": {"observe": OVERFLOW}}),
    Game("held_out/shaft.py", "error", 3),
    Game("held_out/dialogue", "freeze", 5),
    Game("held_out/cellar", "error", 6),
]
DEBIAN = """abe blockattack circuslinux freedroid icebreaker lbreakout2 ltris madbomber monsterz njam pacman
pathological sgt-mines solarwolf tecnoballz vectoroids xgalaga""".split()  # noqa: SIM905


@dataclass
class Trial:
    record: dict
    seconds: float
    """Of processor time, in all processes."""
    own_seconds: float
    """In gbscript's own processes."""
    found_after: float | None


def processor_seconds(pid: int, own: dict[int, float]) -> float:
    """Returns what a process and all under it have used. `own` is given the share of each of gbscript's processes."""
    with contextlib.suppress(OSError):
        times = [
            int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in _read(pid, "stat").rpartition(")")[2].split()[11:15]
        ]
        if "python" in (words := _read(pid, "cmdline").split("\0"))[0] and "gbscript" in " ".join(words[1:5]).replace(
            str(GAMES), ""
        ):
            own[pid] = sum(times[:2])
        children = (
            child for task in os.listdir(f"/proc/{pid}/task") for child in _read(pid, f"task/{task}/children").split()
        )
        return sum(times) + sum(processor_seconds(int(child), own) for child in children)
    return 0


def _read(pid: int, name: str) -> str:
    return Path(f"/proc/{pid}/{name}").read_text(errors="replace")


def explore(arguments: list, out: Path, seconds: float, to_first_finding: bool = False) -> Trial:
    """Explores until `seconds` of processor time are used. A first finding within that time is shrunk to the end."""
    command = [sys.executable, "-m", "gbscript", "explore", "--for", "1h", "--out", out]
    command += ["--max-findings", "1"] * to_first_finding
    own, used, found_after = {}, 0.0, None
    with subprocess.Popen([*map(str, command + arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            used = max(used, processor_seconds(process.pid, own))
            if found_after is None and (out / "findings").exists():
                found_after = used
            if used > seconds and not (to_first_finding and found_after):
                process.send_signal(signal.SIGINT)
                process.wait()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
    return Trial(json.loads((out / "explore.json").read_text()), used, sum(own.values()), found_after)


def chosen(names: list[str]) -> list[Game]:
    return [game for game in PLANTED if not names or {*names} & {Path(game.path).parent.name, Path(game.path).stem}]


def faults(options: argparse.Namespace, folder: Path) -> bool:
    found, sound = {strategy: set() for strategy in options.strategies}, True
    for game in chosen(options.games):
        script = game.script(folder, mended=False)
        for strategy in options.strategies:
            times, inputs = [], []
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                out = folder / f"{script.stem}-{strategy}-{seed}"
                trial = explore([script, "--seed", seed, "--strategy", strategy], out, options.seconds, True)
                for finding in trial.record["findings"][:1]:
                    sound &= finding["kind"] == game.kind and bool(finding["repeats"])
                    sound &= strategy == "random" or finding["inputs"] <= game.fewest_inputs + 2
                    found[strategy].add((game.path, seed))
                    times.append(trial.found_after or trial.seconds)
                    inputs.append(f"{finding['inputs']}{'' if finding['repeats'] else '?'}")
            when = f", median {statistics.median(times):.0f} s, at most {max(times):.0f} s" if times else ""
            shrunk = f"; inputs {' '.join(inputs)} (fewest {game.fewest_inputs})" if inputs else ""
            print(
                f"{game.path:20} {game.kind:7} {strategy:8} {len(times)} of {options.seeds}{when}{shrunk}", flush=True
            )
    trials = len(chosen(options.games)) * options.seeds
    print("; ".join(f"{strategy} found {len(hits)} of {trials}" for strategy, hits in found.items()))
    hits = found.get("explore", set())
    return sound and len(hits) >= 0.9 * trials and {game for game, _ in found.get("random", ())} <= {g for g, _ in hits}


def mended(options: argparse.Namespace, folder: Path) -> bool:
    findings = 0
    for game in chosen(options.games):
        record = explore([script := game.script(folder, mended=True)], folder / script.stem, options.seconds).record
        findings += len(record["findings"])
        print(f"{game.path:20} {record['screens']} screens, {len(record['findings'])} findings", flush=True)
    return not findings


def speed(options: argparse.Namespace, folder: Path) -> bool:
    """The jobs are compared on the wall clock, so that figure needs a machine with two free cores."""
    shares, ratios = [], []
    for game in chosen(options.games or ["maze", "cannon"]):
        script = game.script(folder, mended=True)
        one, two = (
            explore([script, "--jobs", jobs, "--for", f"{options.seconds}s"], folder / f"{script.stem}-{jobs}", 1e9)
            for jobs in (1, 2)
        )
        shares.append(1 - one.own_seconds / one.seconds)
        ratios.append(two.record["episodes"] / one.record["episodes"])
        print(
            f"{game.path:20} game and X server {shares[-1]:.0%} of {one.seconds:.0f} s; "
            f"episodes {one.record['episodes']} with one job, {two.record['episodes']} with two ({ratios[-1]:.2f}x); "
            f"game seconds {one.record['game_seconds']:.0f} and {two.record['game_seconds']:.0f}"
        )
    return min(shares) >= 0.7 and min(ratios) >= 1.7


def debian(options: argparse.Namespace, folder: Path) -> bool:
    for name in options.games or DEBIAN:
        for strategy in options.strategies:
            out = Path("results/explore-debian", f"{name}-{strategy}")
            shutil.rmtree(out, ignore_errors=True)
            trial = explore(["--strategy", strategy, "--", f"/usr/games/{name}"], out, options.seconds)
            record, share = trial.record, f"game and X server {1 - trial.own_seconds / trial.seconds:.0%}"
            counts = ", ".join(f"{record[key]:.0f} {key}" for key in ("screens", "scenes", "episodes", "game_seconds"))
            notes = [f"{found['signature']} ({out / found['script']})" for found in record["findings"]]
            notes += [warning[:60] for warning in record["warnings"]]
            print(f"{name:12} {strategy:8} {'; '.join([counts, share, *notes])}", flush=True)
    return True


def main() -> int:
    parts = {part.__name__: part for part in (faults, mended, speed, debian)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts, default="faults")
    parser.add_argument("--games", nargs="*", default=[])
    parser.add_argument("--strategies", nargs="*", default=["explore", "random"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--keep", type=Path, help="an empty folder to leave the results in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return int(not parts[options.part](options, options.keep or Path(folder)))


if __name__ == "__main__":
    sys.exit(main())

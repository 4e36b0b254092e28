"""Trains Tesseract's English model further on games' kinds of fonts, and writes it into the package."""

from __future__ import annotations

import argparse
import itertools
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch

from gbscript.vision.ocr.crops import GAME_MODEL
from training.downloads import download
from training.faces import Face, legible_faces
from training.lines import Line, Lines
from training.network import NO_CHARACTER, Network, network_input

WORKERS = 2
STEPS = 14_000
BATCH = 16
BATCHES_SORTED_TOGETHER = 40
"""Strips of like width share a batch, so that little time goes on padding."""

LEARNING_RATE = 2.5e-3
GRADIENT_LIMIT = 20


def batches(lines: Lines) -> Iterator[list[Line]]:
    series = iter(lines)
    while True:
        ready = sorted(itertools.islice(series, BATCH * BATCHES_SORTED_TOGETHER), key=lambda line: line.strip.shape[1])
        for first in random.sample(range(0, len(ready), BATCH), BATCHES_SORTED_TOGETHER):
            yield ready[first : first + BATCH]


def loss_of(network: Network, batch: list[Line]) -> torch.Tensor:
    """Returns the mean loss of a line. Lines that are far beyond reading count for less."""
    alphabet, width = network.alphabet, max(line.strip.shape[1] for line in batch)
    strips = [np.pad(network_input(line.strip), ((0, 0), (0, width - line.strip.shape[1])), "edge") for line in batch]
    shares = network(torch.tensor(np.stack(strips))).softmax(2)
    # Where a font does not show case, a small letter's share goes to its capital.
    capitals = torch.tensor([*(alphabet.index(c.upper() if c.isascii() else c) for c in alphabet), NO_CHARACTER])
    shows_case = torch.tensor([line.shows_case for line in batch])[:, None]
    scores = (shares.where(shows_case, torch.zeros_like(shares).index_add(2, capitals, shares)) + 1e-20).log()
    wanted = torch.tensor([alphabet.index(c) for line in batch for c in line.text], dtype=torch.long)
    lengths = torch.tensor([len(line.text) for line in batch])
    wanted = wanted.where(shows_case[:, 0].repeat_interleave(lengths), capitals[wanted])
    steps = torch.full_like(lengths, len(scores))
    losses = torch.nn.functional.ctc_loss(scores, wanted, steps, lengths, NO_CHARACTER, "none", zero_infinity=True)
    return ((lengths + 1) * torch.log1p(losses / (lengths + 1))).mean()


def train(worker: int, network: Network, faces: list[Face], words: list[str], steps: int) -> None:
    """Trains the shared network. The workers take no turns, which small steps make harmless."""
    random.seed(worker)
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, steps, pct_start=0.02, anneal_strategy="linear", cycle_momentum=False
    )
    losses = []
    series = batches(Lines(faces, words, network.alphabet.strip(), seed=worker))
    for step, batch in enumerate(itertools.islice(series, steps), 1):
        optimiser.zero_grad()
        (loss := loss_of(network, batch)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), GRADIENT_LIMIT)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 400 == 0 and not worker:
            print(f"step {step} of {steps}: loss {np.mean(losses[-400:]):.2f} a line", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where fonts and words are downloaded and kept")
    parser.add_argument("--steps", type=int, default=STEPS, help="for each worker")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    sources = download(options.folder)
    with tempfile.TemporaryDirectory() as scratch:
        network = Network(sources.english_model, Path(scratch)).share_memory()
        faces = list(legible_faces(sources.fonts, network.alphabet))
        print(f"{len(faces)} of {len(sources.fonts)} fonts are legible", flush=True)
        arguments = network, faces, sources.words, options.steps
        torch.multiprocessing.start_processes(train, arguments, WORKERS, start_method="fork")
        network.save(GAME_MODEL)


if __name__ == "__main__":
    main()

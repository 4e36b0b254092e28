"""The network of Tesseract's fast English model in PyTorch, read from its files and written back to them."""

from __future__ import annotations

import shutil
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

from gbscript.geometry import Image

CLASSES = 111
NO_CHARACTER = CLASSES - 1
_BYTE_MATRIX = 0x85
"""Starts a matrix in the file. Its sizes, a spare byte, its bytes, its number of rows and a scale for each follow."""

_GATES = (2, 0, 1, 3)
"""For each of Tesseract's gates (cell, input, forget, output), the position of that gate in PyTorch."""


def network_input(strip: Image) -> np.ndarray:
    """Returns a strip as Tesseract hands it to the network: from -1 for ink to 1 for ground."""
    pixels = strip.astype(np.float32)
    # Tesseract takes its black from the dips of the middle row, and its white from the peaks.
    row = pixels[len(pixels) // 2]
    black, white = _low_dip(row), 255 - _low_dip(255 - row)
    return np.clip(2 * (pixels - black) / max(white - black, 2) - 1, -1, 1)


def _low_dip(row: np.ndarray) -> float:
    """Returns the first quartile of a row's local minima."""
    before, at, after = row[:-2], row[1:-1], row[2:]
    dips = np.sort(at[(at <= np.minimum(before, after)) & (at < np.maximum(before, after))])
    return float(dips[len(dips) // 4]) if len(dips) else 0


class Network(nn.Module):
    """Tesseract's `[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 Lrx96 Lfx192 O1c111]`, with the weights of `model`."""

    def __init__(self, model: Path, folder: Path) -> None:
        super().__init__()
        self._parts = folder / "part."
        subprocess.run(["combine_tessdata", "-u", model, self._parts], check=True, capture_output=True)
        # The file starts with its length, and with three classes that stand for the space and for no character.
        rows = self._part("lstm-unicharset").read_text().splitlines()[4:]
        self.alphabet = " " + "".join(row.split()[0] for row in rows)
        """The characters, in the order of the network's classes."""
        self.edges = nn.Conv2d(1, 16, 3, padding=1, padding_mode="replicate")
        self.down, self.right, self.left, self.last = (
            nn.LSTM(inputs, outputs) for inputs, outputs in ((16, 48), (48, 96), (96, 96), (96, 192))
        )
        self.classes = nn.Linear(192, CLASSES)
        data = bytearray(self._part("lstm").read_bytes())
        for pieces, levels, scales in self._stored(data):
            weights = torch.tensor(levels * scales[:, None]).split([piece[0].numel() for piece in pieces], dim=1)
            for piece, values in zip(pieces, weights, strict=True):
                piece.copy_(values.reshape(piece.shape))

    def forward(self, strips: torch.Tensor) -> torch.Tensor:
        """Takes strips by rows by columns, and returns logits as steps by strips by classes."""
        features = torch.tanh(nn.functional.max_pool2d(self.edges(strips[:, None]), 3))
        count, _, _, steps = features.shape
        columns = self.down(features.permute(2, 3, 0, 1).flatten(1, 2))[0][-1].reshape(steps, count, -1)
        both_ways = self.left(self.right(columns)[0].flip(0))[0].flip(0)
        return self.classes(self.last(both_ways)[0])

    def save(self, model: Path) -> None:
        """Writes a model with these weights, rounded to bytes, and with no dictionary."""
        data = bytearray(self._part("lstm").read_bytes())
        for pieces, levels, scales in self._stored(data):
            weights = torch.cat([piece.reshape(len(piece), -1) for piece in pieces], dim=1).numpy()
            scales[:] = np.abs(weights).max(axis=1) / 127
            levels[:] = np.round(weights / scales[:, None])
        self._part("lstm").write_bytes(data)
        for dictionary in self._parts.parent.glob("part.*-dawg"):
            dictionary.unlink()
        subprocess.run(["combine_tessdata", self._parts], check=True, capture_output=True)
        shutil.move(self._part("traineddata"), model)

    def _part(self, name: str) -> Path:
        return Path(f"{self._parts}{name}")

    def _matrices(self) -> Iterator[list[torch.Tensor]]:
        """Yields the pieces of each of Tesseract's matrices, from left to right, as views of the parameters."""
        yield [self.edges.weight.data.transpose(2, 3), self.edges.bias.data]
        for layer in (self.down, self.right, self.left, self.last):
            # PyTorch has a second bias, which Tesseract lacks.
            layer.bias_hh_l0.requires_grad_(False).zero_()
            for gate in _GATES:
                yield [each.data.chunk(4)[gate] for each in (layer.weight_ih_l0, layer.weight_hh_l0, layer.bias_ih_l0)]
        yield [self.classes.weight.data, self.classes.bias.data]

    def _stored(self, data: bytearray) -> Iterator[tuple[list[torch.Tensor], np.ndarray, np.ndarray]]:
        """Yields the pieces of each matrix, with views of its bytes and of its rows' scales in the file's `data`."""
        at = 0
        for pieces in self._matrices():
            rows, columns = len(pieces[0]), sum(piece[0].numel() for piece in pieces)
            header = struct.pack("<Bii", _BYTE_MATRIX, rows, columns)
            start = data.index(header, at) + len(header) + 1
            at = start + rows * columns + 4
            levels = np.frombuffer(data, np.int8, rows * columns, start).reshape(rows, columns)
            yield pieces, levels, np.frombuffer(data, "<f8", rows, at)

"""Means over episodes, with 95% confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    mean: float
    low: float | None
    high: float | None


def estimate(values: Sequence[float]) -> Estimate:
    """Wilson's interval if all values are 0 or 1, since ten wins of ten are no certainty; else Student's."""
    mean, count = fmean(values), len(values)
    if set(values) <= {0, 1}:
        weight = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
        centre = (mean + weight / 2) / (1 + weight)
        margin = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
        return Estimate(mean, max(centre - margin, 0.0), min(centre + margin, 1.0))
    if count == 1:
        return Estimate(mean, None, None)
    margin = _student_quantile(count - 1) * stdev(values) / math.sqrt(count)
    return Estimate(mean, mean - margin, mean + margin)


def _student_quantile(freedom: int) -> float:
    """With t = sqrt(freedom) tan(angle), the density is a power of cos(angle) over a finite range."""
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE, mass / mass[-1], edges[1:]))

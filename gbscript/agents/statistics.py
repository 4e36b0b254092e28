"""Means over episodes, with 95% confidence intervals."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Estimate(NamedTuple):
    mean: float
    low: float | None
    high: float | None


def estimate(values: Sequence[float], low: float = -math.inf, high: float = math.inf) -> Estimate:
    """Returns the mean with Student's interval, cut to the range from `low` to `high` that the values can take."""
    mean, count = fmean(values), len(values)
    if count == 1:
        return Estimate(mean, None, None)
    margin = _student_quantile(count - 1) * stdev(values) / math.sqrt(count)
    return Estimate(mean, max(mean - margin, low), min(mean + margin, high))


def proportion(values: Sequence[float]) -> Estimate:
    """Returns the share of ones with Wilson's interval, in which ten wins of ten are no certainty."""
    mean, weight = fmean(values), _Z**2 / len(values)
    centre = (mean + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    return Estimate(mean, max(min(centre - margin, mean), 0.0), min(max(centre + margin, mean), 1.0))


def score_estimate(name: str, values: Sequence[float], yes_or_no: bool) -> Estimate:
    """Returns the mean of one score of an evaluation, with the interval that fits the score."""
    if _is_proportion(name, values, yes_or_no):
        return proportion(values)
    return estimate(values, *_range(name, values))


def paired_difference(name: str, first: Sequence[float], second: Sequence[float], yes_or_no: bool) -> Estimate:
    """Returns the mean of `second` minus `first`, item by item.

    A score with two levels gets Bonett and Price's interval for proportions, stretched to those levels, so that a
    reward which follows from a win gets the same verdict as the win.
    """
    differences, values = [b - a for a, b in zip(first, second, strict=True)], [*first, *second]
    if _is_proportion(name, values, yes_or_no):
        span = 1.0
    elif len(set(values)) == 2 and len(differences) > 1:
        span = max(values) - min(values)
    else:
        low, high = _range(name, values)
        return estimate(differences, low - high, high - low)
    count = len(differences) + 2
    gained, lost = ((sum(change * sign > 0 for change in differences) + 1) / count for sign in (1, -1))
    margin = _Z * math.sqrt((gained + lost - (gained - lost) ** 2) / count)
    return Estimate(fmean(differences), span * max(gained - lost - margin, -1), span * min(gained - lost + margin, 1))


def _is_proportion(name: str, values: Sequence[float], yes_or_no: bool) -> bool:
    """Returns whether a score counts successes. A number that happens to be 0 every time does not."""
    return set(values) <= {0, 1} and (yes_or_no or (name != "turns" and len(set(values)) == 2))


def _range(name: str, values: Sequence[float]) -> tuple[float, float]:
    """Returns the range that a score is taken to have. A metric within 0 and 1 is a share; a reward is not."""
    if min(values) < 0:
        return -math.inf, math.inf
    return 0.0, 1.0 if max(values) <= 1 and name not in ("reward", "turns") else math.inf


@functools.cache
def _student_quantile(freedom: int) -> float:
    """Returns the two-sided quantile of Student's t for CONFIDENCE."""
    # With t = sqrt(freedom) tan(angle), the density is a power of cos(angle) over a finite range.
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE, mass / mass[-1], edges[1:]))

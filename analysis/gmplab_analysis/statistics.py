"""Estimates with 95% bootstrap intervals. The run is the unit that is resampled.

The plain percentile bootstrap is too narrow for the handful of runs that studies have: of seven
runs, its interval for a median holds the truth 87% of the time. So the percentiles are widened by
Student's t (Hesterberg's expanded percentile interval). The generator is seeded, and the same
records always give the same numbers.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

Floats = NDArray[np.float64]
# Buckets of [low, high, count], as in a record.
Histogram = Sequence[Sequence[int]]

CONFIDENCE = 0.95
# Five runs all fall on one side of the median 1 time in 16; four do so 1 time in 8.
ENOUGH_RUNS = 5
_RESAMPLES = 4000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    runs: int


def median(values: Sequence[float]) -> Estimate:
    ordered = np.sort(np.asarray(values, dtype=float))
    resampled = ordered[_middle_ranks(len(values))].mean(axis=1)
    return _estimate(float(np.median(ordered)), resampled, len(values))


def paired_ratio(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """The median ratio of runs to the baseline's runs of the same blocks."""
    return median([value / base for value, base in zip(values, baseline, strict=True)])


def tail(histograms: Sequence[Histogram], share: float) -> Estimate:
    """A quantile of all the runs' samples together, which a mean of their quantiles is not."""
    quantiles = _merged_quantiles(histograms, share)
    return _estimate(quantiles[0], quantiles[1:], len(histograms))


def paired_tail_ratio(
    histograms: Sequence[Histogram], baseline: Sequence[Histogram], share: float
) -> Estimate | None:
    """Both sides are resampled by the same blocks. None if the baseline can be zero."""
    below = _merged_quantiles(baseline, share)
    if not below.all():
        return None
    ratios = _merged_quantiles(histograms, share) / below
    return _estimate(ratios[0], ratios[1:], len(histograms))


def survival(histograms: Sequence[Histogram]) -> tuple[Floats, Floats]:
    """Each bucket's start, and the share of all samples that are at it or above."""
    lows, _, counts = _aligned(histograms)
    return lows, np.cumsum(counts.sum(axis=0)[::-1])[::-1] / counts.sum()


def verdict(ratio: Estimate) -> str:
    if ratio.runs < ENOUGH_RUNS:
        return "too few runs"
    return "lower" if ratio.high < 1 else "higher" if ratio.low > 1 else "no difference"


def _estimate(value: float, resampled: Floats, runs: int) -> Estimate:
    low, high = np.quantile(resampled, [_cut(runs), 1 - _cut(runs)])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)), runs)


@cache
def _cut(runs: int) -> float:
    """The share of resamples that lies beyond each end of the interval."""
    if runs < 2:
        return 0
    return float(ndtr(math.sqrt(runs / (runs - 1)) * stdtrit(runs - 1, (1 - CONFIDENCE) / 2)))


def _draws(runs: int) -> NDArray[np.int64]:
    """For each resample, how often it holds each run."""
    return np.random.default_rng(0).multinomial(runs, [1 / runs] * runs, size=_RESAMPLES)


@cache
def _middle_ranks(runs: int) -> NDArray[np.int64]:
    """For each resample, the ranks of the two runs whose mean is its median."""
    reached = _draws(runs).cumsum(axis=1)
    return np.stack([(reached <= place).sum(axis=1) for place in ((runs - 1) // 2, runs // 2)], 1)


def _aligned(histograms: Sequence[Histogram]) -> tuple[Floats, Floats, Floats]:
    """The start and the end of every bucket that any run uses, and each run's counts in them."""
    buckets = [np.asarray(histogram, dtype=float).reshape(-1, 3) for histogram in histograms]
    lows, highs = np.unique(np.concatenate(buckets)[:, :2], axis=0).T
    counts = np.zeros((len(buckets), len(lows)))
    for row, each in zip(counts, buckets, strict=True):
        row[np.searchsorted(lows, each[:, 0])] = each[:, 2]
    return lows, highs, counts


def _merged_quantiles(histograms: Sequence[Histogram], share: float) -> Floats:
    """The quantile of the runs as they are, and then of each resample of them.

    A bucket's samples are taken to be spread evenly over it, as the runner takes them.
    """
    lows, highs, counts = _aligned(histograms)
    weights = np.vstack([np.ones(len(counts)), _draws(len(counts))])
    reached = weights @ counts.cumsum(axis=1)
    # Rounded first, since 0.07 * 100 is a little over 7.
    rank = np.maximum(np.ceil(np.round(share * reached[:, -1], 6)), 1)
    bucket = (reached < rank[:, np.newaxis]).sum(axis=1)
    within = (weights * counts[:, bucket].T).sum(axis=1)
    before = reached[np.arange(len(rank)), bucket] - within
    position = (rank - before - 0.5) / within
    quantiles: Floats = lows[bucket] + np.floor((highs - lows)[bucket] * position)
    return quantiles

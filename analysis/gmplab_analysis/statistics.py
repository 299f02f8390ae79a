"""Medians of runs, their intervals, and verdicts on ratios.

The run is the unit: each run gives one number, even where that is a quantile of its requests.
Nothing is drawn at random, so the same records always give the same numbers.
docs/reference/statistics.md has the reasons.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, stdtrit

Floats = NDArray[np.float64]
# Buckets of [low, high, count], as in a record.
Histogram = ArrayLike
Verdict = Literal["lower", "higher", "no difference", "unclear", "too few runs"]

# The chance that an interval misses the truth, and that a table has any false verdict.
RISK = 0.05
# Five runs all fall on one side of the median 1 time in 16; four do so 1 time in 8.
ENOUGH_RUNS = 5
# A ratio is "no difference" only if its whole interval is within this share of 1.
NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    runs: int
    # For a quantile, the samples of all its runs. For a ratio of two, the smaller such number.
    samples: int | None = None
    # For a median, the value of each run, in rising order.
    ordered: Sequence[float] = field(default=(), compare=False, repr=False)

    def reach(self, centre: float) -> float:
        """How far the interval goes from `centre`, as a share of it."""
        return max(self.high - centre, centre - self.low) / abs(centre) if centre else 0


def median(values: Sequence[float]) -> Estimate:
    """The ends of its interval are two of the runs."""
    ordered, runs = sorted(map(float, values)), len(values)
    middle = (ordered[(runs - 1) // 2] + ordered[runs // 2]) / 2
    outside = _runs_outside(runs, RISK) or 0
    return Estimate(middle, ordered[outside], ordered[-1 - outside], runs, ordered=ordered)


def paired_ratio(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """The median ratio of runs to the baseline's runs that they are paired with."""
    return median([value / base for value, base in zip(values, baseline, strict=True)])


def quotient(above: Estimate, below: Estimate) -> Estimate:
    """The quotient of two positive estimates from separate runs, with the error of both.

    On a logarithmic scale, the two errors that pull one way add as squares (Zou and Donner's
    method of variance estimates recovery). Each interval keeps its skew.
    """
    value = above.value / below.value
    down = math.hypot(math.log(above.value / above.low), math.log(below.high / below.value))
    up = math.hypot(math.log(above.high / above.value), math.log(below.value / below.low))
    runs = min(above.runs, below.runs)
    return Estimate(value, value / math.exp(down), value * math.exp(up), runs)


def verdict(ratio: Estimate, among: int = 1) -> Verdict:
    """The verdict on one of the `among` ratios that a table or a figure judges together."""
    if ratio.runs < ENOUGH_RUNS:
        return "too few runs"
    wide = widened(ratio, among)
    if wide.high < 1:
        return "lower"
    if wide.low > 1:
        return "higher"
    return "no difference" if wide.reach(1) <= NEGLIGIBLE else "unclear"


def widened(ratio: Estimate, among: int) -> Estimate:
    """Widens the interval so that `among` such intervals all hold the truth, 95 times in 100.

    Each gets an equal part of the risk (Bonferroni), which holds however the ratios depend on
    each other, as they do through a common baseline and common seeds.
    """
    ordered, risk = ratio.ordered, RISK / among
    if (outside := _runs_outside(ratio.runs, risk)) is not None:
        return replace(ratio, low=ordered[outside], high=ordered[-1 - outside])
    # Even the range of the runs misses too often, so it is extended to Student's interval. That is
    # exact only for normal errors, and gets half of the risk to allow for others.
    positive = ordered[0] > 0
    values = np.log(ordered) if positive else np.array(ordered)
    errors = -stdtrit(ratio.runs - 1, risk / 4) / math.sqrt(ratio.runs)
    ends = values.mean() + errors * values.std(ddof=1) * np.array([-1, 1])
    with np.errstate(over="ignore"):
        low, high = (np.exp(ends) if positive else ends).tolist()
    return replace(ratio, low=min(low, ordered[0]), high=max(high, ordered[-1]))


def quantile(histograms: Sequence[Histogram], share: float) -> float:
    """The quantile of all samples together. As in the runner, samples spread evenly in a bucket."""
    lows, highs, counts = _merged(histograms)
    reached = counts.cumsum()
    # Rounded first, since 0.07 * 100 is a little over 7.
    rank = max(math.ceil(round(share * reached[-1], 6)), 1)
    bucket = reached.searchsorted(rank)
    position = 1 - (reached[bucket] - rank + 0.5) / counts[bucket]
    return float(lows[bucket] + math.floor((highs[bucket] - lows[bucket]) * position))


def survival(histograms: Sequence[Histogram]) -> tuple[Floats, Floats]:
    """Each bucket's start, and the share of all samples that are at it or above."""
    lows, _, counts = _merged(histograms)
    return lows, np.cumsum(counts[::-1])[::-1] / counts.sum()


@cache
def _runs_outside(runs: int, risk: float) -> int | None:
    """The most runs that can lie beyond each end of a median's interval. None if there are too few.

    The number of runs below the true median is binomial whatever their distribution is, so this
    calibration is exact.
    """
    safe_ends = int((2 * bdtr(np.arange(runs // 2), runs, 0.5) <= risk).sum())
    return safe_ends - 1 if safe_ends else None


def _merged(histograms: Sequence[Histogram]) -> tuple[Floats, Floats, Floats]:
    """The start, the end and the count of every bucket, in rising order."""
    buckets = np.concatenate([np.asarray(each, dtype=float).reshape(-1, 3) for each in histograms])
    lows, first, place = np.unique(buckets[:, 0], return_index=True, return_inverse=True)
    return lows, buckets[first, 1], np.bincount(place, buckets[:, 2]).astype(float)

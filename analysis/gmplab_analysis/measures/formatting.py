"""Estimates and ratios as text."""

import math
from collections.abc import Iterable

from ..statistics import Estimate, widened
from ..units import show_number, with_unit
from .measure import Measure, show_unit
from .readings import NO_VERDICT, Reading

_MOST_DECIMALS = 6


def show_estimate(
    measure: Measure,
    estimate: Estimate,
    *,
    interval: bool = True,
    unit: tuple[str, float] | None = None,
) -> str:
    """`unit` is a name and a size. By default it is the one in which the estimate reads best."""
    name, size = unit or show_unit(measure.unit, estimate.value)
    value, low, high = (show_number(each / size) for each in _parts(estimate))
    return with_unit(value, name) + (f" [{low}, {high}]" if interval and estimate.runs > 1 else "")


def show_ratio(ratio: Estimate, *, interval: bool = True) -> str:
    value, low, high = ratio_parts(ratio)
    return f"{value}×" + (f" [{low}, {high}]" if interval and ratio.runs > 1 else "")


def ratio_parts(ratio: Estimate) -> list[str]:
    """Its value and its ends, with enough digits that an end reads as 1 only if it may be 1."""
    gap = max(ratio.low - 1, 1 - ratio.high)
    if 0 < gap < 0.01:
        decimals = min(math.ceil(-math.log10(gap)), _MOST_DECIMALS)
        return [f"{each:.{decimals}f}" for each in _parts(ratio)]
    return [*map(show_number, _parts(ratio))]


def show_reading(ratio: Reading, *, interval: bool = True) -> str:
    """A ratio, or why there is none. That of runs which measured something else is in brackets."""
    if ratio.estimate is None:
        return ratio.missing
    if ratio.objections:
        return f"({show_ratio(ratio.estimate, interval=False)}) {NO_VERDICT}"
    return show_ratio(ratio.estimate, interval=interval)


def show_judged(ratio: Reading, among: int) -> str:
    """Like `show_reading`, followed by the ratio's verdict as one of `among` ratios."""
    if ratio.estimate is None or ratio.objections:
        return show_reading(ratio)
    shown, found = show_ratio(ratio.estimate), ratio.verdict(among)
    if found == "no difference" and (reach := widened(ratio.estimate, among).reach(1)):
        return f"{shown} {found} (within {math.ceil(round(100 * reach, 9))}%)"
    return f"{shown} {found}"


def brief(value: float) -> str:
    """For a label in a figure. Near 1 it keeps two decimals, since 0.96 is not 1.0."""
    size = abs(value)
    if size >= 9995:
        power = min(int(math.log10(size * 1.0005)) // 3, 4)
        return f"{value / 1000**power:.3g}{' kMGT'[power]}"
    if size >= 99.95 or size == 0:
        return f"{value:.0f}"
    if size >= 9.995:
        return f"{value:.1f}"
    return f"{value:.2f}" if size >= 0.0995 else f"{value:.2g}"


def brief_ratio(ratio: Reading, among: int) -> str:
    assert ratio.estimate
    number = brief(ratio.estimate.value)
    return number if differs(ratio, among) else f"({number})"


def explain_undecided(ratios: Iterable[Reading], among: int, sign: str) -> str:
    """A caption's sentence on the `sign` of ratios that may be 1. Empty if there are none."""
    if all(differs(ratio, among) for ratio in ratios if ratio.estimate):
        return ""
    corrected = f", allowing for {among:,} comparisons" if among > 1 else ""
    return f" A ratio {sign} is not shown to differ from 1{corrected}."


def differs(ratio: Reading, among: int) -> bool:
    """Whether the ratio is shown to differ from 1."""
    return ratio.verdict(among) in ("lower", "higher")


def _parts(estimate: Estimate) -> tuple[float, float, float]:
    return estimate.value, estimate.low, estimate.high

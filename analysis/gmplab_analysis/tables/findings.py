"""What a table's ratios say, in a sentence for each series and measure."""

from collections.abc import Iterator, Sequence

from ..measures.measure import Measure
from ..measures.readings import NO_VERDICT
from ..units import show_number
from .tabulation import Ratio, Tabulation

_WORDS = {
    "lower": "lower",
    "higher": "higher",
    "no difference": "no different",
    "unclear": "unclear",
    "too few runs": "unknown, for too few runs",
    NO_VERDICT: "without a verdict",
}


def findings(tabulation: Tabulation) -> Iterator[str]:
    groups: dict[tuple[Measure, str], list[Ratio]] = {}
    for ratio in tabulation.ratios():
        groups.setdefault((ratio.measure, ratio.series), []).append(ratio)
    for (measure, series), ratios in groups.items():
        parts = [
            words + _extent(alike, len(ratios))
            for verdict, words in _WORDS.items()
            if (alike := [ratio for ratio in ratios if ratio.verdict == verdict])
        ]
        flagged = " Some of its runs, or the baseline's, are flagged." * any(
            x.flagged for x in ratios
        )
        subject = f"{series} against {tabulation.baseline}, {measure.label}"
        yield f"{subject}: {'; '.join(parts)}.{flagged}"


def _extent(alike: Sequence[Ratio], among: int) -> str:
    """For example " at 2 of 5 points (1.20× to 3.10×)". Only a shown difference has a size."""
    points = f" at {len(alike)} of {among} points" if among > 1 else ""
    if alike[0].verdict not in ("lower", "higher"):
        return points
    values = [ratio.value for ratio in alike]
    ends = dict.fromkeys(f"{show_number(value)}×" for value in (min(values), max(values)))
    return f"{points} ({' to '.join(ends)})"

"""How far each ratio of a table moves when a group of costs is halved or doubled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..design.figure_specs import Table
from ..measures.readings import NO_VERDICT
from ..records.results import Results
from ..tables.tabulation import Ratio, Tabulation

FACTORS = (0.5, 2.0)

# The verdicts that state a result. The others say that the runs do not show one.
_DEFINITE = ("higher", "lower", "no difference")


@dataclass(frozen=True)
class Variant:
    """The runs of a study in which one group of costs was multiplied by `factor`."""

    group: str
    factor: float
    results: Results


@dataclass(frozen=True)
class Shift:
    """A ratio in one variant."""

    group: str
    factor: float
    # None if its runs failed, or measured something else.
    value: float | None
    verdict: str

    @property
    def name(self) -> str:
        return f"{self.group} × {self.factor:g}"


@dataclass(frozen=True)
class Range:
    """A ratio at the machine's own costs, and in every variant."""

    table: str
    own: Ratio
    shifts: Sequence[Shift]

    @property
    def ends(self) -> tuple[float, float]:
        values = self._values(self.shifts)
        return min(values), max(values)

    @property
    def flips(self) -> list[Shift]:
        """The variants that show another result than the machine's own costs do."""
        if self.own.verdict not in _DEFINITE:
            return []
        return [each for each in self._changed if each.verdict in _DEFINITE]

    @property
    def other_changes(self) -> list[Shift]:
        """The variants in which the runs begin or cease to show a result."""
        return [each for each in self._changed if each not in self.flips]

    @property
    def groups_by_effect(self) -> list[str]:
        """The group that moves the ratio most comes first."""
        return sorted(dict.fromkeys(each.group for each in self.shifts), key=self.swing)[::-1]

    def swing(self, group: str) -> float:
        """The highest value of the ratio over the lowest, as this group of costs changes."""
        values = self._values([each for each in self.shifts if each.group == group])
        if min(values) == max(values):
            return 1
        return max(values) / min(values) if min(values) > 0 else math.inf

    @property
    def _changed(self) -> list[Shift]:
        return [each for each in self.shifts if each.verdict != self.own.verdict]

    def _values(self, shifts: Sequence[Shift]) -> list[float]:
        return [self.own.value, *(each.value for each in shifts if each.value is not None)]


def find_ranges(results: Results, variants: Sequence[Variant], table: Table) -> Iterator[Range]:
    """A ratio that has no verdict at the machine's own costs has no range either."""
    by_variant = [
        {ratio.name: ratio for ratio in Tabulation(variant.results, table).ratios()}
        for variant in variants
    ]
    for own in Tabulation(results, table).ratios():
        if own.verdict != NO_VERDICT:
            pairs = zip(variants, by_variant, strict=True)
            yield Range(
                table.name, own, [_shift(each, found.get(own.name)) for each, found in pairs]
            )


def _shift(variant: Variant, ratio: Ratio | None) -> Shift:
    if ratio is None or ratio.verdict == NO_VERDICT:
        return Shift(variant.group, variant.factor, None, NO_VERDICT)
    return Shift(variant.group, variant.factor, ratio.value, ratio.verdict)

"""The limits and ticks that a study gives an axis, in the records' units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ...design.figure_specs import AUTO
from ...measures.measure import amount_in


@dataclass(frozen=True)
class Bounds:
    # None where the data decide.
    low: float | None = None
    high: float | None = None
    ticks: tuple[float, ...] = ()

    @classmethod
    def of(cls, limits: Sequence[object], ticks: Sequence[object], unit: str) -> Self:
        """Limits or ticks that have another unit than `unit` are meant for other panels."""
        ends = [None if each == AUTO else amount_in(unit, each) for each in limits]
        low, high = ends if suits(limits, unit) and ends else (None, None)
        amounts = (amount_in(unit, each) or 0 for each in ticks)
        return cls(low, high, tuple(amounts) if suits(ticks, unit) else ())

    def holds(self, value: float) -> bool:
        return math.isclose(value, self._nearest(value))

    def shown(self, values: Sequence[float]) -> list[float]:
        """What an axis has to show of these values. They decide its unit and its kind."""
        ends = [end for end in (self.low, self.high) if end is not None]
        return [*map(self._nearest, [*values, *self.ticks]), *ends]

    def _nearest(self, value: float) -> float:
        value = value if self.low is None else max(value, self.low)
        return value if self.high is None else min(value, self.high)


def suits(written: Sequence[object], unit: str) -> bool:
    return all(each == AUTO or amount_in(unit, each) is not None for each in written)

"""A quantity that records hold, by the name that a user gives it, and its estimate for a point."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from gmplab.errors import BadInputError, unknown
from gmplab.results import Cell
from gmplab.runners import Json

from . import statistics
from .statistics import Estimate, Histogram

T = TypeVar("T")

_GROUPS = ("metrics", "counters")
_WORDS = {
    "wall": "wall time",
    "cpu": "CPU time",
    "peak_rss": "peak memory",
    "ops": "operations",
    "steals_remote": "steals across NUMA nodes",
}


@dataclass(frozen=True)
class Measure:
    """A metric or a counter, divided by another if `per` is given.

    A name like `latency_p99_ns` is a quantile, and is taken from the runs' merged histograms.
    """

    name: str
    per: str | None = None

    @property
    def quantile(self) -> tuple[str, float] | None:
        """The histogram's name and the share: p5 is 0.05, p99 is 0.99 and p999 is 0.999."""
        match = re.fullmatch(r"(?:metrics\.)?(\w+)_p(\d|\d\d|99\d+)_ns", self.name)
        return (match[1], int(match[2]) / 10 ** max(len(match[2]), 2)) if match else None

    @property
    def label(self) -> str:
        if self.quantile:
            return f"p{self.quantile[1] * 100:g} {_words(self.quantile[0])}"
        if self.per == "ops":
            return f"{_words(self.name)} per op"
        if self.per:
            return f"{_words(self.name)} / {_words(self.per)}"
        return _words(self.name)

    @property
    def unit_suffix(self) -> str:
        """The end of the name that gives its unit, unless the division cancels that."""
        suffix = next((each for each in ("_ns", "_bytes") if self.name.endswith(each)), "")
        return "" if self.per and self.per.endswith(suffix) else suffix

    def check(self, records: Iterable[Json]) -> None:
        """Refuses a name that no run has measured, unless no run has ended well."""
        known: set[str] = set()
        for record in records:
            if record["status"] == "ok":
                known.update(*(record[group] for group in _GROUPS))
                known.update(f"{name}_p99_ns" for name in record.get("histograms", {}))
        if self.quantile and self.per:
            raise BadInputError(f"{self.name} is a quantile, and cannot be divided by {self.per}")
        asked = f"{self.quantile[0]}_p99_ns" if self.quantile else self.name
        for name, spelt in ((asked, self.name), (self.per, self.per)):
            if known and name and _bare(name) not in known:
                raise BadInputError(unknown("metric or counter", spelt, sorted(known)))

    def estimate(self, cell: Cell) -> Estimate | None:
        """None if no run measured it."""
        if self.quantile:
            found = histograms(cell, self.quantile[0])
            return statistics.tail([*found.values()], self.quantile[1]) if found else None
        values = self._values(cell)
        return statistics.median([*values.values()]) if values else None

    def ratio(self, cell: Cell, baseline: Cell) -> Estimate | None:
        """From the blocks in which both ran well. None without any, or if the baseline is zero."""
        if self.quantile:
            name, share = self.quantile
            tails, base_tails = _paired(histograms(cell, name), histograms(baseline, name))
            return statistics.paired_tail_ratio(tails, base_tails, share) if tails else None
        values, bases = _paired(self._values(cell), self._values(baseline))
        return statistics.paired_ratio(values, bases) if values and all(bases) else None

    def _values(self, cell: Cell) -> dict[int, float]:
        values = {}
        for record in cell.ok:
            value, divisor = _look_up(record, self.name), _look_up(record, self.per)
            if value is not None and divisor:
                values[record["block"]] = value / divisor
        return values


def histograms(cell: Cell, name: str) -> dict[int, Histogram]:
    """By block."""
    found = {record["block"]: record.get("histograms", {}).get(name) for record in cell.ok}
    return {block: histogram for block, histogram in found.items() if histogram}


def _paired(left: dict[int, T], right: dict[int, T]) -> tuple[list[T], list[T]]:
    blocks = [block for block in left if block in right]
    return [left[block] for block in blocks], [right[block] for block in blocks]


def _look_up(record: Json, name: str | None) -> float | None:
    if name is None:
        return 1
    groups = [group for group in _GROUPS if name.startswith(f"{group}.")] or _GROUPS
    return next(
        (record[group][_bare(name)] for group in groups if _bare(name) in record[group]), None
    )


def _bare(name: str) -> str:
    return name.removeprefix("metrics.").removeprefix("counters.")


def _words(name: str) -> str:
    stem = _bare(name).removesuffix("_ns").removesuffix("_bytes")
    return _WORDS.get(stem, stem.replace("_", " "))

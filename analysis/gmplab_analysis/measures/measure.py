"""A quantity that records hold, by the name that a user gives it, and its estimate for a point."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from .. import statistics
from ..design.figure_specs import parse_level
from ..errors import BadInputError, unknown
from ..records.results import Cell
from ..statistics import Estimate, Histogram
from ..units import unit_for
from ..values import Json

_GROUPS = ("metrics", "counters")
_RATE = "/ns"
_WORDS = {
    "wall": "wall time",
    "cpu": "CPU time",
    "peak_rss": "peak memory",
    "ops": "operations",
    "steals_remote": "steals across NUMA nodes",
    "threads_peak": "peak threads",
    "spin": "spin time",
    "solve": "time to solve",
    "step": "time of a step",
    "steal_attempts": "attempts to steal",
    "stolen_gs": "stolen Gs",
    "m_parks": "parked Ms",
    "wakes_useless": "useless wakes",
    "found_next": "Gs from the next slot",
    "found_shared": "Gs from a shared queue",
    "found_overdue": "Gs from an overdue queue",
    "machine_misses_remote": "misses to another NUMA node",
    "machine_throttled_periods": "throttled periods",
    "time_running": "time running Gs",
    "time_idle": "idle time",
    "time_idle_with_work": "time idle while work waited",
    "gc_marking": "marking time",
    "gc_pause": "collector pause",
    "gc_idle": "marking by idle Ps",
    "gc_dedicated": "marking by workers",
    "gc_assist": "marking by assists",
    "arrival_lock_wait": "lock wait of an arrival",
    "resume": "time to resume",
    "cpu_share": "share of CPU time",
    "missed_share": "missed deadlines",
}
# A workload with several kinds of Gs puts the kind in front of a measure's name.
_KINDS_OF_G = ("short", "long", "batch")
# Counters of how often the scheduler asked a policy, as in hook_steal_victim.
HOOK_PREFIX = "hook_"
_SINGULARS = {"ops": "op", "dispatches": "dispatch", "steals": "steal", "wakes": "wake"}


class Observation(NamedTuple):
    run: Json
    value: float


@dataclass(frozen=True)
class Measure:
    """A metric or a counter, which each run divides by another if `per` is given.

    A name like `latency_p99_ns` is a quantile. Like any other measure, each run has its own.
    """

    name: str
    per: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "wall_ns", or "wall_ns / ops"."""
        name, slash, per = (part.strip() for part in text.partition("/"))
        if not name or (slash and not per):
            raise BadInputError(f"{text!r} is not a measure, or a quotient like 'wall_ns / ops'")
        return cls(name, per or None)

    def __str__(self) -> str:
        return f"{self.name} / {self.per}" if self.per else self.name

    @cached_property
    def quantile(self) -> tuple[str, float] | None:
        """The histogram's name and the share: p5 is 0.05, p99 is 0.99 and p999 is 0.999."""
        match = re.fullmatch(r"(?:metrics\.)?(\w+)_p(\d|\d\d|99\d+)_ns", self.name)
        return (match[1], int(match[2]) / 10 ** max(len(match[2]), 2)) if match else None

    @cached_property
    def bare_name(self) -> str:
        """Without a leading "metrics." or "counters."."""
        return _bare(self.name)

    @property
    def label(self) -> str:
        if self.quantile:
            return f"p{self.quantile[1] * 100:g} {_words(self.quantile[0])}"
        if (self.name, self.per) == ("cpu_ns", "wall_ns"):
            return "CPUs kept busy"
        if self.per is None or (self.per == "wall_ns" and self.unit == _RATE):
            return _words(self.name)
        if self.per in _SINGULARS:
            return f"{_words(self.name)} per {_SINGULARS[self.per]}"
        return f"{_words(self.name)} / {_words(self.per)}"

    @property
    def unit(self) -> str:
        """For `show_unit`. That of a plain measure is the end of its name, such as "_ns"."""
        above, below = _suffix(self.name), _suffix(self.per or "")
        if not below:
            return "_share" if self.name.endswith("_share") and not self.per else above
        if above == below:
            return ""
        return _RATE if (above, below) == ("", "_ns") else f"{above}/{below}".replace("_", "")

    @property
    def more_is_better(self) -> bool:
        """True for operations done, load sustained and a tenant's CPU. The rest are costs."""
        name = self.bare_name
        return (
            name == "ops"
            or name.startswith(("highest_", "achieved"))
            or name.endswith("_cpu_share")
        )

    def check(self, records: Iterable[Json]) -> None:
        """Refuses a name that no run has measured, unless no run has ended well."""
        for name in (self.name, self.per) if self.per else ():
            if Measure(name).quantile:
                raise BadInputError(f"{name} is a quantile, and cannot be part of a quotient")
        asked = {f"{self.quantile[0]}_p99_ns" if self.quantile else self.name: self.name}
        asked |= {self.per: self.per} if self.per else {}
        known: set[str] = set()
        for record in records:
            if record["status"] == "ok":
                known.update(*(record.get(group, ()) for group in _GROUPS))
                known.update(f"{name}_p99_ns" for name in record.get("histograms", {}))
                if known.issuperset(map(_bare, asked)):
                    return
        for name, spelt in asked.items():
            if known and _bare(name) not in known:
                hooks = _bare(name).startswith(HOOK_PREFIX)
                listed = [each for each in known if hooks or not each.startswith(HOOK_PREFIX)]
                raise BadInputError(unknown("metric or counter", spelt, sorted(listed)))

    def estimate(self, cell: Cell) -> Estimate | None:
        """The median of the runs. None if no run measured it."""
        found = self.observations(cell)
        if not found:
            return None
        runs, values = zip(*found, strict=True)
        return replace(statistics.median(values), samples=self._samples(runs))

    def ratio(self, cell: Cell, baseline: Cell) -> Estimate | None:
        """None if no runs pair up, or if the baseline is ever zero."""
        pairs = self.pairs(cell, baseline)
        if not pairs or not all(base.value for _, base in pairs):
            return None
        ratio = statistics.paired_ratio(
            [own.value for own, _ in pairs], [b.value for _, b in pairs]
        )
        samples = [self._samples([each.run for each in side]) for side in zip(*pairs, strict=True)]
        return replace(ratio, samples=min(filter(None, samples), default=None))

    def observations(self, cell: Cell) -> list[Observation]:
        """The value of each run that ended well and has this measure."""
        return [Observation(run, x) for run in cell.ok if (x := self.value(run)) is not None]

    def pairs(self, cell: Cell, baseline: Cell) -> list[tuple[Observation, Observation]]:
        """Native runs pair within a block, since a host drifts. Others need only share a seed."""
        native = not (cell.resolved["simulated"] or baseline.resolved["simulated"])
        key = "block" if native else "seed"
        own, bases = ({x.run[key]: x for x in self.observations(c)} for c in (cell, baseline))
        return [(each, bases[shared]) for shared, each in own.items() if shared in bases]

    def value(self, run: Json) -> float | None:
        """As the run itself reports it, or for another quantile as its histogram has it."""
        value = _look_up(run, self.name)
        if value is None and self.quantile:
            buckets = histogram(run, self.quantile[0])
            return None if buckets is None else statistics.quantile([buckets], self.quantile[1])
        if value is None or self.per is None:
            return value
        divisor = _look_up(run, self.per)
        return value / divisor if divisor else None

    def _samples(self, runs: Sequence[Json]) -> int | None:
        """How many samples a quantile rests on. None unless every run has its histogram."""
        found = histograms(runs, self.quantile[0]) if self.quantile else []
        return int(np.concatenate(found)[:, 2].sum()) if len(found) == len(runs) else None


def main_measure(cells: Sequence[Cell]) -> Measure:
    """The default measure: a search's answer, or p99 latency for requests, or else wall time."""
    if search := cells and cells[0].resolved.get("search"):
        return Measure(f"highest_{search['vary'].rpartition('.')[2]}")
    runs = [cell.ok[0] for cell in cells if cell.ok]
    # An outside command may print no histogram, and does not decide for the other series.
    with_tail = {run["workload"] for run in runs if "latency" in run.get("histograms", {})}
    serves = runs and all(run["workload"] in with_tail for run in runs)
    return Measure("latency_p99_ns" if serves else "wall_ns")


def histogram(run: Json, name: str) -> Histogram | None:
    """The run's histogram of that name, or None if it is missing or empty."""
    buckets = np.asarray(run.get("histograms", {}).get(name, ())).reshape(-1, 3)
    return buckets if buckets[:, 2].any() else None


def histograms(runs: Iterable[Json], name: str) -> list[Histogram]:
    return [found for run in runs if (found := histogram(run, name)) is not None]


def show_unit(unit: str, value: float) -> tuple[str, float]:
    """The name and the size of the multiple of a measure's unit in which `value` reads best."""
    if unit == _RATE:
        return "per s", 1e-9
    return (unit, 1) if "/" in unit else unit_for(unit, value)


def common_unit(unit: str, values: Iterable[float]) -> tuple[str, float]:
    """Like `show_unit`, for values that are read side by side. It suits their middle."""
    sizes = [abs(value) for value in values if value]
    return show_unit(unit, math.sqrt(min(sizes) * max(sizes)) if sizes else 0)


def amount_in(unit: str, written: object) -> float | None:
    """A study's level, limit or tick as records hold it. None if it has another unit than `unit`.

    Zero suits any unit, and a rate is written for each second, as it is shown.
    """
    if (level := parse_level(written)) is None:
        return None
    amount, suffix = level
    if amount and suffix != (unit if unit in ("_ns", "_bytes") else ""):
        return None
    return amount / 1e9 if unit == _RATE else amount


def _look_up(run: Json, name: str) -> float | None:
    group, _, key = name.partition(".")
    value: float | None = run[group].get(key) if group in _GROUPS else run["metrics"].get(name)
    return run["counters"].get(name) if value is None else value


def _suffix(name: str) -> str:
    return next((suffix for suffix in ("_ns", "_bytes") if name.endswith(suffix)), "")


def _bare(name: str) -> str:
    return name.removeprefix("metrics.").removeprefix("counters.")


def _words(name: str) -> str:
    stem = _bare(name).removesuffix(_suffix(name))
    of, _, summary = stem.rpartition("_")
    if of and summary in ("mean", "max"):
        return f"{summary} {_words(of)}"
    first, _, rest = stem.partition("_")
    if rest and first in _KINDS_OF_G:
        return f"{_words(rest)} of {first} Gs"
    if stem.startswith(HOOK_PREFIX):
        kind, _, hook = rest.partition("_")
        return f"calls of the {kind} policy's {hook}"
    return _WORDS.get(stem, stem.replace("_", " "))

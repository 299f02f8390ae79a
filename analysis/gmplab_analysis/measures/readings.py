"""A point's number together with what qualifies it: doubts, or the reason that there is none."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from .. import statistics
from ..records.results import Cell
from ..statistics import Estimate
from ..values import Json
from . import validity
from .measure import Measure

NO_VERDICT = "no verdict"
SHORT_RUNS = "short_runs"
UNPAIRED = "not run beside the baseline"

# The rarest quantile that may still have enough samples when a run raises the flag.
_SPARED = {"few_samples_p50": 0, "few_samples_p99": 0.5, "few_samples_p999": 0.99}
# A quantile needs this many samples beyond it in a run.
_ENOUGH_BEYOND = 10
# Runs agree on a quantile if the highest is within this factor of the lowest.
_AGREEMENT = 1.1


@dataclass(frozen=True)
class Reading:
    estimate: Estimate | None
    # The flags of the runs that it rests on, and the statuses of those that failed.
    doubts: frozenset[str] = frozenset()
    # Why there is no number. Empty if there is one.
    missing: str = ""
    # The doubts which show that its runs measured something else. See `validity`.
    objections: frozenset[str] = frozenset()

    def with_objections(self, found: frozenset[str]) -> Self:
        return replace(self, doubts=self.doubts | found, objections=self.objections | found)

    def verdict(self, among: int) -> str | None:
        """The verdict on this ratio, if there is one, as one of `among` in its table or figure."""
        if self.estimate is None:
            return None
        return NO_VERDICT if self.objections else statistics.verdict(self.estimate, among)

    def columns(self, value: str = "y", prefix: str = "") -> Json:
        """For a CSV file."""
        found = self.estimate
        numbers = (found.value, found.low, found.high) if found else (None, None, None)
        return dict(zip((value, f"{prefix}low", f"{prefix}high"), numbers, strict=True))


def count_ratios(ratios: Iterable[Reading | None]) -> int:
    """How many of a table's or a figure's ratios are judged, and so share the risk of an error."""
    return sum(bool(each and each.estimate and not each.objections) for each in ratios)


def read(cell: Cell, measure: Measure, beside: Sequence[Cell] = ()) -> Reading:
    """`beside` has the series, this one included, that a reader will compare without a ratio."""
    estimate = measure.estimate(cell)
    if estimate is None:
        return Reading(None, doubts(cell, measure), why_missing(cell))
    found = doubts(cell, measure) | _shortage(estimate, measure) | _brevity(cell, measure)
    return Reading(estimate, found).with_objections(validity.objections(measure, cell, beside))


def read_ratio(cell: Cell, baseline: Cell | None, measure: Measure) -> Reading:
    """A doubt about the baseline's runs is a doubt about the ratio."""
    own = doubts(cell, measure)
    if baseline is not None and (ratio := measure.ratio(cell, baseline)):
        found = own | doubts(baseline, measure) | _shortage(ratio, measure)
        reading = Reading(ratio, found | _brevity(cell, measure) | _brevity(baseline, measure))
        return reading.with_objections(validity.objections_to_ratio(measure, cell, baseline))
    if not measure.observations(cell):
        return Reading(None, own, why_missing(cell))
    if baseline is None:
        return Reading(None, own, "no baseline")
    if not measure.observations(baseline):
        return Reading(None, own, f"baseline: {why_missing(baseline)}")
    paired = measure.pairs(cell, baseline)
    return Reading(None, own, "baseline is zero" if paired else UNPAIRED)


def why_missing(cell: Cell) -> str:
    if cell.ok:
        return "not measured"
    return ", ".join(sorted({run["status"] for run in cell.failures})) or "not run"


def doubts(cell: Cell, measure: Measure) -> frozenset[str]:
    """The runs' flags and failures, except for few_samples flags that do not affect `measure`."""
    raised = {flag for record in cell.ok for flag in record.get("flags", [])}
    if measure.quantile:
        raised -= {flag for flag, spared in _SPARED.items() if measure.quantile[1] <= spared}
    elif not measure.name.endswith("_max_ns"):
        raised -= _SPARED.keys()
    return frozenset([*raised, *(run["status"] for run in cell.failures)])


def _shortage(estimate: Estimate, measure: Measure) -> set[str]:
    """Flags a quantile with too few samples. Runs flag only p50, p99 and p999 of one histogram."""
    if not measure.quantile or estimate.samples is None:
        return set()
    share = measure.quantile[1]
    if round(estimate.samples / estimate.runs * min(share, 1 - share), 6) >= _ENOUGH_BEYOND:
        return set()
    return {f"few_samples_{measure.name.split('_')[-2]}"}


def _brevity(cell: Cell, measure: Measure) -> set[str]:
    """Flags a quantile that rare events decide, so that a far longer run could have a higher one.

    A p99 is set by the worst 1% of a run. If a single wait has filled half of that time, and the
    runs disagree, then each run's p99 depends on whether it met such an event.
    """
    if not measure.quantile:
        return set()
    quantiles = [each.value for each in measure.observations(cell)]
    if max(quantiles) <= _AGREEMENT * min(quantiles):
        return set()
    name, share = measure.quantile
    longest_wait = Measure(f"{name}_max_ns", per="wall_ns")
    is_short = any(each.value > (1 - share) / 2 for each in longest_wait.observations(cell))
    return {SHORT_RUNS} if is_short else set()


def flags_behind(cell: Cell, reading: Reading) -> list[str]:
    """The reading's doubts, without the point's own failures, which are shown separately."""
    return sorted(reading.doubts - {run["status"] for run in cell.failures})


def failures(cell: Cell) -> str:
    """For example "1 crash, 2 timeout"."""
    statuses = Counter(record["status"] for record in cell.failures)
    return ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))


def provenance(cell: Cell, reading: Reading) -> Json:
    """The columns that end each row of a CSV file."""
    return {
        "runs": reading.estimate.runs if reading.estimate else len(cell.ok),
        "missing": reading.missing,
        "failures": failures(cell),
        "flags": " ".join(flag.replace(" ", "_") for flag in flags_behind(cell, reading)),
        **{key: cell.resolved[key] for key in ("machine", "simulated", "procs")},
    }

"""What each objective measures on a workload, and its ratio to a baseline over several."""

from collections.abc import Collection, Iterator, Sequence
from statistics import geometric_mean

from .. import statistics
from ..records.results import Cell
from ..values import Json
from . import validity
from .measure import Measure
from .readings import UNPAIRED, Reading, failures, read_ratio

# A workload under some preset, and under its baseline.
Pair = tuple[Cell, Cell]

LABELS = {"throughput": "throughput", "p99": "p99", "cpu": "CPU time", "time": "time"}

# A run with one of these has left work undone, which flatters its tail and its CPU time alike.
_OVERLOADED = ("saturated", "unfinished_requests", "no_requests")


def measure_of(objective: str, cell: Cell) -> Measure | None:
    """None if the workload has none. Requests come at a set rate, so have no throughput."""
    held = {name for run in cell.ok[:1] for name in run["histograms"]}
    tail = next((Measure(f"{x}_p99_ns") for x in ("latency", "lateness") if x in held), None)
    return {
        "throughput": None if "latency" in held else Measure("ops", "wall_ns"),
        "p99": tail,
        "cpu": Measure("cpu_ns", "ops"),
        "time": tail or Measure("wall_ns", "ops"),
    }[objective]


def loss(objective: str, ratio: float) -> float:
    """The ratio, turned so that lower is better."""
    return 1 / ratio if objective == "throughput" else ratio


def losses(objectives: Sequence[str], pairs: Sequence[Pair]) -> Iterator[tuple[float, str, Cell]]:
    """Yields the loss of each workload in each objective, except where runs were not valid."""
    for cell, baseline in pairs:
        for name in objectives:
            measure = measure_of(name, baseline)
            ratio = read_ratio(cell, baseline, measure) if measure else Reading(None)
            if ratio.estimate and ratio.estimate.value and not ratio.objections:
                yield loss(name, ratio.estimate.value), name, cell


def fault(
    cell: Cell, baseline: Cell, objectives: Sequence[str], excused: Collection[str] = ()
) -> str | None:
    """Why these runs can have no score. A median would hide one bad run, so any one counts."""
    if not (paired := _paired(cell, baseline)):
        return UNPAIRED
    measures = [*filter(None, (measure_of(name, baseline) for name in objectives))]
    for measure in measures:
        for name in sorted(validity.objections_to_ratio(measure, cell, baseline) - {*excused}):
            return ". ".join(validity.OBJECTIONS[name])
    for run, base in paired.values():
        if own := _fault_of(run, measures):
            return own
        if theirs := _fault_of(base, measures):
            return f"the baseline beside it: {theirs}"
        if run["metrics"].get("starved", 0) > base["metrics"].get("starved", 0):
            return "it starves more Gs than the baseline"
    return None


def mean_ratio(objective: str, pairs: Sequence[Pair]) -> Reading:
    """The median, over the seeds, of each seed's geometric mean over the workloads.

    There is none if any run has failed, since the workloads that are left are the easy ones.
    """
    by_workload, doubted, objections = [], frozenset[str](), frozenset[str]()
    for cell, baseline in pairs:
        if cell.failures or not baseline.ok:
            return Reading(None, missing=failures(cell) or f"baseline: {failures(baseline)}")
        if measure := measure_of(objective, baseline):
            by_workload.append(dict(_ratios(measure, cell, baseline)))
            ratio = read_ratio(cell, baseline, measure)
            doubted, objections = doubted | ratio.doubts, objections | ratio.objections
    if not by_workload:
        return Reading(None)
    if not (seeds := set(by_workload[0]).intersection(*by_workload)):
        return Reading(None, missing="not measured")
    means = [geometric_mean(ratios[seed] for ratios in by_workload) for seed in seeds]
    return Reading(statistics.median(means), doubted).with_objections(objections)


def _paired(cell: Cell, baseline: Cell) -> dict[int, tuple[Json, Json]]:
    """For each seed, a run and the baseline's run. Native runs pair only within a block."""
    key = "seed" if cell.resolved["simulated"] else "block"
    bases = {run[key]: run for run in baseline.records}
    return {run["seed"]: (run, bases[run[key]]) for run in cell.records if run[key] in bases}


def _ratios(measure: Measure, cell: Cell, baseline: Cell) -> Iterator[tuple[int, float]]:
    for seed, runs in _paired(cell, baseline).items():
        own, base = (_value(measure, run) for run in runs)
        if own and base:
            yield seed, own / base


def _value(measure: Measure, run: Json) -> float | None:
    return measure.value(run) if run["status"] == "ok" else None


def _fault_of(run: Json, measures: Sequence[Measure]) -> str | None:
    if run["status"] != "ok":
        return f"{run['status']}: {run.get('error', '')}"
    flagged = [flag for flag in _OVERLOADED if flag in run["flags"]]
    absent = [f"no {measure.label}" for measure in measures if not _value(measure, run)]
    return ", ".join(flagged or absent) or None

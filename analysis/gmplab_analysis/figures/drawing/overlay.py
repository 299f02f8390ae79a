"""Queueing theory's latency against load, for a scheduler that costs nothing."""

from collections.abc import Callable, Sequence
from functools import partial

from ...design.figure_specs import Overlay
from ...errors import BadInputError
from ...measures.measure import Measure
from ...records.results import Cell
from ...units import parse_duration
from ...values import Value, show_label

# From a load below 1 to a latency in nanoseconds.
Curve = Callable[[float], float]

# The traffic that the formulas describe.
_MARKOVIAN: dict[str, Value] = {
    "workload.service": "exponential",
    "workload.spacing": "poisson",
    "workload.burst": 1,
    "workload.fanout": 1,
    "workload.rate": 0,
}


def has_closed_form(measure: Measure) -> bool:
    of_latency = measure.quantile is not None and measure.quantile[0] == "latency"
    return of_latency or str(measure).removeprefix("metrics.") == "latency_mean_ns"


def closed_forms(
    asked: Sequence[Overlay], cells: Sequence[Cell], measure: Measure
) -> dict[str, Curve]:
    """By their names in the legend."""
    from ...measures import queueing

    service = _mean_service(cells)
    share = measure.quantile[1] if measure.quantile else None
    arrivals: dict[str, set[int]] = {}
    for cell in cells:
        way = cell.resolved["settings"].get("workload.arrive")
        arrivals.setdefault(way, set()).add(cell.resolved["procs"])
    models = set(asked)
    if "queueing" in models:
        models |= {"M/M/c", "M/M/1"}
        models.update(["two-choices"] if "two-choices" in arrivals else [])

    def queue(servers: int, load: float) -> float:
        if share is None:
            return service * queueing.mean_response(servers, load)
        return service * queueing.response_quantile(servers, load, share)

    def two_choices(load: float) -> float:
        if share is None:
            return service * queueing.two_choices_mean(load)
        return service * queueing.two_choices_quantile(load, share)

    sizes = sorted(arrivals.get("global") or set().union(*arrivals.values()))
    servers = (sizes if "M/M/c" in models else []) + ([1] if "M/M/1" in models else [])
    curves: dict[str, Curve] = {f"M/M/{count}": partial(queue, count) for count in servers}
    return curves | ({"two choices (theory)": two_choices} if "two-choices" in models else {})


def _mean_service(cells: Sequence[Cell]) -> float:
    settings = [cell.resolved["settings"] for cell in cells]
    for key, needed in _MARKOVIAN.items():
        if any(each.get(key) != needed for each in settings):
            raise BadInputError(f"a queueing overlay needs {key} = {show_label(needed)}")
    means = {each["workload.mean"] for each in settings}
    if len(means) > 1:
        raise BadInputError("a queueing overlay needs the same workload.mean across a panel")
    return parse_duration(means.pop()) or 0

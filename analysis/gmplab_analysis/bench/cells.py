"""The points of `bench` on common axes, checked against each other, and their geometric means."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import geometric_mean

from ..records.grouping import labels
from ..records.results import Cell, Results
from ..values import Json, Value
from .names import OTHERS, SIX, SMALLER

MEAN = "geometric mean"
ALL_PROCS = "all"
AXES = ("case", "procs", "runtime")


def measured_cells(results: Sequence[Results]) -> list[Cell]:
    return _checked([_named(cell) for part in results for cell in part.cells])


def with_means(cells: Sequence[Cell]) -> list[Cell]:
    order = [*SIX, MEAN, *OTHERS]
    return sorted([*cells, *_means(cells)], key=lambda cell: order.index(case_of(cell)))


def case_of(cell: Cell) -> str:
    return str(cell.axes["case"])


def _named(cell: Cell) -> Cell:
    """A case's smaller size takes the case's own place, and is flagged."""
    case = case_of(cell).removesuffix(SMALLER)
    flags = ["smaller_size"] * (cell.axes["case"] != case)
    axes = dict(zip(AXES, (case, cell.axes["procs"], cell.axes["policy"]), strict=True))
    runs = [run | {"flags": [*run["flags"], *flags]} for run in cell.records]
    return replace(cell, axes=axes, records=runs)


def _checked(cells: Sequence[Cell]) -> list[Cell]:
    """Marks a peer's run as a wrong answer if its result differs from gmplab's for that task."""

    def task(run: Json) -> str:
        own = {key: value for key, value in run["settings"].items() if key.startswith("workload.")}
        return json.dumps([run["workload"], own], sort_keys=True)

    def answer(run: Json) -> Json:
        return {**run["result"], "ops": run["metrics"]["ops"]}

    right = {task(run): answer(run) for cell in cells for run in cell.ok if "command" not in run}

    def judged(run: Json) -> Json:
        if run["status"] != "ok" or right.get(task(run), answer(run)) == answer(run):
            return run
        error = f"it has {answer(run)}, and gmplab {right[task(run)]}"
        return run | {"status": "wrong_answer", "error": error}

    return [replace(cell, records=[*map(judged, cell.records)]) for cell in cells]


def _means(cells: Sequence[Cell]) -> Iterator[Cell]:
    """Over those of the six cases that were run, for each runtime that has them all."""
    cells = [cell for cell in cells if case_of(cell) in SIX]
    cases, counts = labels(cells, "case"), labels(cells, "procs")
    if len(cases) < 2:
        return
    spans: dict[Value, list[Value]] = {count: [count] for count in counts}
    for label, span in (spans | ({ALL_PROCS: counts} if len(counts) > 1 else {})).items():
        for runtime in labels(cells, "runtime"):
            parts = [c for c in cells if c.axes["runtime"] == runtime and c.axes["procs"] in span]
            if len(parts) == len(cases) * len(span):
                axes = dict(zip(AXES, (MEAN, label, runtime), strict=True))
                yield Cell(axes, parts[0].resolved, _mean_runs(parts))


def _mean_runs(parts: Sequence[Cell]) -> list[Json]:
    """Makes a record of each block's geometric mean, so that means can be paired as runs are.

    A block in which a run failed is represented by that run.
    """
    by_block = [{run["block"]: run for run in part.records} for part in parts]
    means = []
    for block in sorted(set(by_block[0]).intersection(*by_block)):
        runs = [part[block] for part in by_block]
        if failed := [run for run in runs if run["status"] != "ok"]:
            means.append(failed[0])
            continue
        time = geometric_mean(run["metrics"]["wall_ns"] / run["metrics"]["ops"] for run in runs)
        means.append(runs[0] | {"metrics": {"wall_ns": time, "ops": 1}} | _circumstances(runs))
    return means


def _circumstances(runs: Sequence[Json]) -> Json:
    """The runs' flags and the like, so that a mean gets no verdict if one of its runs gets none."""
    environments = [run.get("environment", {}) for run in runs]
    guards = [each["stack_guard"] for each in environments if "stack_guard" in each]
    refused = sum(run["counters"].get("thread_failures", 0) for run in runs)
    return {
        "flags": sorted({flag for run in runs for flag in run["flags"]}),
        "counters": {"thread_failures": refused},
        "environment": environments[0] | {"stack_guard": " ".join(guards)},
    }

"""Points beside a baseline, as tables of text that the terminal and the report both show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

from gmplab.results import Cell
from gmplab.runners import Json, Value
from gmplab.study import Study, show_label
from gmplab.units import show, show_number, unit_for

from . import caveats
from .measure import Measure
from .statistics import Estimate, verdict

Group = tuple[dict[str, Value], list[Cell]]


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def group_by(cells: Iterable[Cell], axes: Sequence[str]) -> list[Group]:
    """The cells that share their place on `axes`, in the study's order."""
    groups: dict[tuple[Value, ...], list[Cell]] = {}
    for cell in cells:
        groups.setdefault(tuple(cell.axes[axis] for axis in axes), []).append(cell)
    return [(dict(zip(axes, place, strict=True)), group) for place, group in groups.items()]


def show_place(place: Mapping[str, Value]) -> str:
    return ", ".join(f"{axis} = {show_label(label)}" for axis, label in place.items())


def series_axis(study: Study, besides: Iterable[str | None] = ()) -> str | None:
    """The axis to compare along: the one that sets the policy, or else the first."""
    free = [axis for axis in study.axes if axis not in besides]
    free = [axis for axis in free if not _sets(study, axis, "workload")]
    return next((axis for axis in free if _sets(study, axis, "policy")), free[0] if free else None)


def _sets(study: Study, axis: str, key: str) -> bool:
    return any(key in case.sets for case in study.axes[axis])


def main_measure(cells: Iterable[Cell]) -> Measure:
    """Requests come at a set rate, so their wall time says nothing; their tail does."""
    runs = [record for cell in cells for record in cell.ok]
    serves = runs and all("latency" in record.get("histograms", {}) for record in runs)
    return Measure("latency_p99_ns" if serves else "wall_ns")


def compare(cells: Sequence[Cell], axis: str | None, measure: Measure | None = None) -> Table:
    """Each point against the first along `axis`, at each place on the other axes."""
    others = [each for each in cells[0].axes if each != axis]
    baseline = show_label(cells[0].axes[axis]) if axis else "itself"
    rows = []
    for place, group in group_by(cells, others):
        chosen = measure or main_measure(group)
        for cell in group:
            first = cell is group[0]
            name = show_label(cell.axes[axis]) if axis else cell.resolved["policy"]
            cpu = Measure("cpu_ns").estimate(cell)
            failed = caveats.failures(cell)
            rows.append(
                [
                    *(show_label(label) if first else "" for label in place.values()),
                    name,
                    chosen.label if first else "",
                    _show_estimate(chosen, chosen.estimate(cell)),
                    "baseline" if first else _show_ratio(chosen.ratio(cell, group[0])),
                    show("_ns", cpu.value) if cpu else "",
                    ", ".join(caveats.flags(cell, chosen) + ([failed] if failed else [])),
                ]
            )
    header = [*others, axis or "policy", "measure", "estimate [95%]", f"ratio to {baseline} [95%]"]
    table = Table(caveats.origin(cells), [*header, "CPU time", "flags"], rows)
    return _without_empty_columns(table)


def differing_settings(cells: Sequence[Cell]) -> dict[str, list[Value | None]]:
    """Each setting that is not the same for all, with None where it does not apply."""
    settings = [cell.resolved["settings"] for cell in cells]
    values = {key: [each.get(key) for each in settings] for key in sorted(set().union(*settings))}
    return {key: row for key, row in values.items() if len(set(row)) > 1}


def settings_table(cells: Sequence[Cell], axis: str) -> Table:
    rows = [
        [key, *("-" if value is None else show_label(value) for value in values)]
        for key, values in differing_settings(cells).items()
    ]
    header = ["setting", *(show_label(cell.axes[axis]) for cell in cells)]
    return Table("Settings that differ", header, rows)


def warnings(cells: Sequence[Cell], axis: str | None) -> list[str]:
    _, group = group_by(cells, [each for each in cells[0].axes if each != axis])[0]
    return [
        *caveats.warnings(cells),
        *caveats.one_node_warning(cells),
        *caveats.confounder_warnings(differing_settings(group)),
    ]


def to_json(cells: Sequence[Cell], axis: str, measure: Measure) -> Json:
    """For points that differ only along `axis`."""

    def describe(cell: Cell) -> Json:
        estimate, ratio = measure.estimate(cell), measure.ratio(cell, cells[0])
        return {
            "name": cell.axes[axis],
            "estimate": estimate and asdict(estimate),
            "ratio": ratio and asdict(ratio),
            "verdict": "baseline" if cell is cells[0] else ratio and verdict(ratio),
            "flags": caveats.flags(cell, measure),
            "records": cell.records,
        }

    return {
        "schema": 1,
        "simulated": cells[0].resolved["simulated"],
        "metric": measure.name,
        "series": [describe(cell) for cell in cells],
        "differing_settings": differing_settings(cells),
        "warnings": warnings(cells, axis),
    }


def _show_estimate(measure: Measure, estimate: Estimate | None) -> str:
    if estimate is None:
        return "missing"
    unit, size = unit_for(measure.unit_suffix, estimate.value)
    value = f"{show_number(estimate.value / size)} {unit}".rstrip()
    return value + _show_interval(estimate, size)


def _show_ratio(ratio: Estimate | None) -> str:
    if ratio is None:
        return "missing"
    if ratio.high - ratio.low < 0.01 and abs(ratio.value - 1) < 0.01 and ratio.runs > 1:
        return f"{ratio.value:.4f}× [{ratio.low:.4f}, {ratio.high:.4f}] {verdict(ratio)}"
    return f"{show_number(ratio.value)}×{_show_interval(ratio, 1)} {verdict(ratio)}"


def _show_interval(estimate: Estimate, size: float) -> str:
    if estimate.runs < 2:
        return ""
    return f" [{show_number(estimate.low / size)}, {show_number(estimate.high / size)}]"


def _without_empty_columns(table: Table) -> Table:
    used = [place for place in range(len(table.header)) if any(row[place] for row in table.rows)]
    header, *rows = [[row[place] for place in used] for row in (table.header, *table.rows)]
    return Table(table.title, header, rows)

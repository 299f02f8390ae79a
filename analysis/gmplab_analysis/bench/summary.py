"""What `bench` shows: each runtime beside the baseline, case by case and in the geometric mean."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..design.axes import Case
from ..design.figure_specs import Figure, SeriesLook
from ..figures.chart import chart
from ..figures.drawing import style
from ..figures.page import compose, pages
from ..measures import caveats
from ..measures.formatting import brief, show_reading
from ..measures.measure import Measure
from ..measures.readings import Reading, count_ratios, provenance, read, read_ratio
from ..output.files import Outputs, begins_with
from ..output.terminal import note, print_table
from ..output.text_table import TextTable
from ..records.export import csv_text
from ..records.grouping import group_along, labels
from ..records.results import Cell, Results
from ..units import show
from ..values import Json, Value
from .cells import ALL_PROCS, AXES, MEAN, case_of, measured_cells, with_means

_FILES = ("bench.csv", "bench.md", *style.file_names("bench"))

_SPEED = Measure("ops", "wall_ns")
_COSTS = {
    "wall_ns_per_op": Measure("wall_ns", "ops"),
    "cpu_ns_per_op": Measure("cpu_ns", "ops"),
    "peak_rss_bytes": Measure("peak_rss_bytes"),
}

# There are more peers than colours that a figure gives out by itself. These keep clear of each
# other, and of the blue and the grey of `gmp` and `fast`. Hatches tell them apart in grey.
_PEER_COLOURS = {
    "go": "#7B52C7",
    "tokio": "#228833",
    "may": "#E6C700",
    "java": "#D55E00",
    "boost-fiber": "#EE77AA",
    "onetbb": "#22C5D8",
    "rayon": "#882255",
    "threads": "#A39171",
}


def require_room_for_summary(folder: Path) -> None:
    _outputs(folder).require_free(_FILES)


def _outputs(folder: Path) -> Outputs:
    inherited = []
    if begins_with(folder / "bench.csv", ",".join(AXES)):
        later_pages = (folder.glob(name) for name in style.file_names("bench.[0-9]*"))
        inherited = [*_FILES, *(path.name for paths in later_pages for path in paths)]
    return Outputs(folder, "bench", inherited=inherited)


def summarise(
    results: Sequence[Results], remarks: Sequence[str], folder: Path, *, as_json: bool
) -> bool:
    """Prints the tables, and writes them and the figure. Returns whether every run ended well."""
    measured = measured_cells(results)
    cells = with_means(measured)
    baseline = str(results[0].study.labels("policy")[0])
    failures = {
        f"{_name(cell)}: {run['status']}: {run.get('error', '')}": None
        for cell in measured
        for run in cell.failures
    }
    warnings = dict.fromkeys(w for part in results for w in caveats.warnings(part.cells, "policy"))
    withheld = caveats.withheld((_name(cell), speed) for cell, speed in _ratios(measured, baseline))
    notes = [*_method(measured), *withheld, *warnings, *remarks]

    rows = list(_rows(cells, baseline))
    tables = list(_tables(cells, baseline))
    pages_of_text = [*(table.markdown() for table in tables), *(f"{line}\n" for line in notes)]
    with _outputs(folder) as outputs:
        outputs.write("bench.csv", csv_text(rows))
        outputs.write("bench.md", "\n".join(pages_of_text))
        figure = _draw(results[0], cells, baseline, outputs)
    outputs.remove_others()

    if as_json:
        print(json.dumps({"schema": 1, "baseline": baseline, "points": rows, "notes": notes}))
    else:
        for table in tables:
            print_table(table.title, table.header, table.rows)
        print(*notes, f"Figure: {figure}", sep="\n")
    for failure in failures:
        note(f"error: {failure}")
    return not failures


def _speeds(cells: Sequence[Cell], baseline: str) -> Iterator[tuple[Cell, Reading]]:
    for _, group in group_along(cells, "runtime"):
        base = next((cell for cell in group if cell.axes["runtime"] == baseline), None)
        yield from ((cell, read_ratio(cell, base, _SPEED)) for cell in group)


def _ratios(cells: Sequence[Cell], baseline: str) -> list[tuple[Cell, Reading]]:
    """The speeds of the other runtimes."""
    return [each for each in _speeds(cells, baseline) if each[0].axes["runtime"] != baseline]


def _rows(cells: Sequence[Cell], baseline: str) -> Iterator[Json]:
    among = count_ratios(speed for _, speed in _ratios(cells, baseline))
    for cell, speed in _speeds(cells, baseline):
        row: Json = {**speed.columns("speed", "speed_")}
        own = cell.axes["runtime"] == baseline
        row["verdict"] = "baseline" if own else speed.verdict(among)
        for name, measure in _COSTS.items():
            row |= read(cell, measure).columns(name, f"{name}_")
        yield {**cell.axes, **row, **provenance(cell, speed), **cell.axes}


def _tables(cells: Sequence[Cell], baseline: str) -> Iterator[TextTable]:
    if others := _ratios(cells, baseline):
        title = f"Speed relative to {baseline} (higher is better). {caveats.origin(cells)}"
        yield _matrix(title, others, show_reading)
    for title, measure, form in (
        ("Wall time per operation, in ns", "wall_ns_per_op", _number),
        ("CPU time per operation, in ns", "cpu_ns_per_op", _number),
        ("Peak memory", "peak_rss_bytes", _size),
    ):
        shown = [cell for cell in cells if case_of(cell) != MEAN]
        yield _matrix(title, [(cell, read(cell, _COSTS[measure])) for cell in shown], form)


def _matrix(
    title: str, readings: Sequence[tuple[Cell, Reading]], form: Callable[[Reading], str]
) -> TextTable:
    runtimes = labels([cell for cell, _ in readings], "runtime")
    rows: dict[tuple[str, str], dict[Value, str]] = {}
    for cell, reading in readings:
        shown = form(reading) + " †" * bool(reading.doubts) if reading.estimate else reading.missing
        rows.setdefault((case_of(cell), str(cell.axes["procs"])), {})[cell.axes["runtime"]] = shown
    lines = [[*place, *(row.get(name, "") for name in runtimes)] for place, row in rows.items()]
    return TextTable(title, ["case", "Ps", *map(str, runtimes)], lines)


def _number(reading: Reading) -> str:
    assert reading.estimate
    value = reading.estimate.value
    return f"{value:,.0f}" if value >= 100 else brief(value)


def _size(reading: Reading) -> str:
    assert reading.estimate
    return show("_bytes", reading.estimate.value)


def _method(cells: Sequence[Cell]) -> Iterator[str]:
    readings = [read(cell, _SPEED) for cell in cells]
    if method := caveats.method(readings, intervals=True):
        yield method
    if doubts := {doubt for each in readings if each.estimate for doubt in each.doubts}:
        yield f"† Flagged: {', '.join(sorted(doubts))}. bench.csv has each point's flags."


def _draw(results: Results, cells: Sequence[Cell], baseline: str, outputs: Outputs) -> Path:
    cells = [cell for cell in cells if cell.axes["procs"] != ALL_PROCS]
    axes = {axis: [Case(label, {}) for label in labels(cells, axis)] for axis in AXES}
    looks = {name: SeriesLook(colour=colour) for name, colour in _PEER_COLOURS.items()}
    specs = results.study.specs.model_copy(update={"looks": looks})
    study = replace(results.study, axes=axes, series="runtime", specs=specs)
    figure = Figure(
        name="bench",
        kind="ratios",
        x="case",
        y=[str(_SPEED)],
        y_label=f"speed relative to {baseline}",
        baseline=baseline,
        log_y=True,
        share_y=True,
        columns=2,
    )
    with style.applied():
        drawn = [
            style.save(compose(page), outputs, "bench" if number == 1 else f"bench.{number}")
            for number, page in enumerate(pages(chart(Results(study, cells), figure)), 1)
        ]
    return drawn[0]


def _name(cell: Cell) -> str:
    return f"{cell.axes['runtime']}, {case_of(cell)}, {caveats.show_procs(cell.resolved['procs'])}"

"""The figures of a study that declares none, chosen from its axes and what its runs measured."""

import math
from collections.abc import Iterator, Sequence

from ..design.axes import Design
from ..design.figure_specs import MOST_GROUPS, Figure
from ..measures.measure import main_measure
from ..measures.time_split import split
from ..records.grouping import labels, positions, series_axis, workload_axes
from ..records.results import Cell, Results
from ..values import Value
from .kinds import KINDS

_MIXED = "overview"
_MOST_PANELS = 16
# A second figure is drawn only if it has no more panels than this.
_FEW_PANELS = 6
# With more values than this on each of two numeric axes, lines would need too many panels.
_FEW_VALUES = 3


def default_figures(results: Results) -> Iterator[Figure]:
    study, cells = results.study, results.cells
    measures = {main_measure([cell]).name for cell in cells if cell.ok}
    name = main_measure(cells).name if len(measures) < 2 else _MIXED
    varied = [axis for axis in study.axes if len(study.axes[axis]) > 1]
    numeric = [axis for axis in varied if positions(study.labels(axis))]
    numeric.sort(key=lambda axis: -len(study.axes[axis]))
    yield from (_narrowed(results, each) for each in _main_figures(study, name, varied, numeric))
    extras = _extras(results, measures, numeric[0] if numeric else None)
    yield from (figure for figure in extras if _panels(study, figure) <= _FEW_PANELS)


def _main_figures(
    study: Design, name: str, varied: Sequence[str], numeric: Sequence[str]
) -> Iterator[Figure]:
    if study.ablation:
        yield Figure(name=name, kind="ablation")
    elif len(numeric) > 1 and len(study.axes[numeric[1]]) > _FEW_VALUES:
        yield Figure(name=name, kind="heatmap", x=numeric[0], rows=numeric[1])
    elif numeric:
        yield Figure(name=name, x=numeric[0])
    else:
        series = series_axis(study)
        others = [axis for axis in varied if axis != series]
        x = next((axis for axis in others if len(study.axes[axis]) <= MOST_GROUPS), None)
        # Workloads have unlike scales, so each has its own panel, and only ratios share one.
        yield Figure(name=name, kind="bars")
        if series in varied:
            yield Figure(name="ratios", kind="ratios", x=x if name != _MIXED else None)


def _extras(results: Results, measures: set[str], x: str | None) -> Iterator[Figure]:
    study, cells = results.study, results.cells
    if study.search:
        yield Figure(name="search", kind="search")
        return
    if measures == {"latency_p99_ns"} and not study.ablation:
        yield Figure(name="tail", kind="cdf")
    if measures == {"wall_ns"} and len(study.axes.get("procs", ())) > 1 and not study.ablation:
        weak = "procs" in workload_axes(study)
        yield Figure(name="scaling", kind="scaling", y=["wall_ns / ops"] if weak else [])
    if any(map(split, cells)):
        yield Figure(name="time-split", kind="split", where={x: [_telling(cells, x)]} if x else {})


def _narrowed(results: Results, figure: Figure) -> Figure:
    """Holds the longest axes at one value each, until the panels are few enough to look at."""
    study, cells = results.study, results.cells
    while _panels(study, figure) > _MOST_PANELS:
        axis = max(_panel_axes(study, figure), key=lambda axis: len(study.axes[axis]))
        label = _telling(cells, axis)
        cells = [cell for cell in cells if cell.axes[axis] == label]
        figure = figure.model_copy(update={"where": figure.where | {axis: [label]}})
    return figure


def _telling(cells: Sequence[Cell], axis: str) -> Value:
    """The one value of `axis` to show: the highest, where series differ most, or else the first."""
    kept = labels(cells, axis)
    numbers, _ = positions(kept) or ([0.0], "")
    return kept[numbers.index(max(numbers))]


def _panel_axes(study: Design, figure: Figure) -> list[str]:
    whole = KINDS[figure.kind].complete(study, figure)
    # A heat map has a panel for each series too.
    used = [*figure.where, whole.x, whole.rows, whole.series if figure.kind != "heatmap" else None]
    return [axis for axis in study.axes if axis not in used]


def _panels(study: Design, figure: Figure) -> int:
    return math.prod(len(study.axes[axis]) for axis in _panel_axes(study, figure))

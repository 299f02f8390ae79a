"""Draws a chart with matplotlib. No point is left out: a missing one is a cross on the x axis."""

import math
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator
from matplotlib.transforms import blended_transform_factory

from gmplab.study import show_label
from gmplab.units import unit_for

from . import caveats, style
from .charts import Chart, Mark, Panel, positions
from .comparison import show_place
from .style import Look

_PLOT_HEIGHT = 2.2
_LINE_HEIGHT = 0.145
_CHARACTERS_PER_INCH = 15.5
_BARS_IN_A_COLUMN = 12
_LABEL_WIDTH = 0.19
_REFERENCE_DASHES = ((), (1, 1.5))
# Values that span more than this factor get a logarithmic axis, unless the study says otherwise.
_LOG_SPAN = 30


def draw(chart: Chart, paths: Sequence[Path]) -> None:
    """Saves the figure in the format of each path's suffix."""
    with matplotlib.style.context(["default", style.MATPLOTLIB]):
        figure = compose(chart)
        for path in paths:
            # Without a date, the same records give the same file.
            figure.savefig(path, metadata={"CreationDate": None} if path.suffix == ".pdf" else {})


def compose(chart: Chart) -> Figure:
    """From the top: the title with the origin, the legend, the panels and the notes."""
    has_bars = chart.figure.kind in ("bars", "ratios")
    crowded = has_bars and len(chart.panels[0].marks) > _BARS_IN_A_COLUMN
    narrow = has_bars and chart.figure.x is None and len(chart.panels) > 4
    columns = 1 if crowded else min(len(chart.panels), 3 if narrow else 2)
    rows = math.ceil(len(chart.panels) / columns)
    width = style.PAGE_WIDTH if crowded or columns > 1 else style.COLUMN_WIDTH

    looks = style.looks(mark.series for mark in chart.marks)
    legend = _legend(chart, looks, has_bars)
    widest = max(map(len, legend)) / _CHARACTERS_PER_INCH + 0.38
    legend_rows = math.ceil(len(legend) / max(1, int(width / widest)))
    origin = caveats.origin([mark.cell for mark in chart.marks])
    title, notes = _wrap([chart.figure.title, origin], width), _wrap(_notes(chart), width)
    titled = any(panel.place for panel in chart.panels)
    lines = len(title) + len(notes) + legend_rows + titled * rows

    figure = Figure((width, rows * _PLOT_HEIGHT + lines * _LINE_HEIGHT), layout="constrained")
    figure.suptitle("\n".join(title), weight="bold")
    figure.supxlabel("\n".join(notes), x=0.01, ha="left", color="0.3")
    heights = [legend_rows * _LINE_HEIGHT, *[_PLOT_HEIGHT - 0.4] * rows]
    grid = figure.add_gridspec(1 + rows, columns, height_ratios=heights)
    strip = figure.add_subplot(grid[0, :])
    strip.set_axis_off()
    strip.legend(
        list(legend.values()),
        list(legend),
        ncols=math.ceil(len(legend) / legend_rows),
        loc="center",
        # Centred on the figure and not on the panel, since it may need the whole width.
        bbox_to_anchor=(0.5, 0.5),
        bbox_transform=blended_transform_factory(figure.transFigure, strip.transAxes),
    ).set_in_layout(False)

    for place, panel in enumerate(chart.panels):
        axes = figure.add_subplot(grid[1 + place // columns, place % columns])
        axes.set_title("\n".join(_wrap([_panel_title(chart, panel)], width / columns - 0.5)))
        if chart.figure.kind == "cdf":
            _draw_tails(axes, chart, panel, looks)
        elif has_bars:
            _draw_bars(axes, chart, panel, looks, width / columns)
        else:
            _draw_lines(axes, chart, panel, looks)
    return figure


def _panel_title(chart: Chart, panel: Panel) -> str:
    simulated = [mark.cell.resolved["simulated"] for mark in chart.marks]
    stands_out = not all(simulated) and all(m.cell.resolved["simulated"] for m in panel.marks)
    return show_place(panel.place) + (" (simulated)" if stands_out else "")


def _wrap(paragraphs: Sequence[str], inches: float) -> list[str]:
    width = int(inches * _CHARACTERS_PER_INCH)
    return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width)]


def _legend(chart: Chart, looks: dict[str, Look], has_bars: bool) -> dict[str, Artist]:
    entries: dict[str, Artist] = {
        name: Patch(**look.bar) if has_bars else Line2D([], [], **look.line)
        for name, look in looks.items()
    }
    if chart.figure.kind == "ratios":
        baseline = chart.marks[0].series
        entries[baseline] = Line2D([], [], color=looks[baseline].colour)
    for panel in chart.panels:
        for reference, dashes in zip(panel.references, _REFERENCE_DASHES, strict=False):
            entries[reference.name] = Line2D([], [], color="0.45", lw=0.7, dashes=dashes)
    return entries


def _doubts(chart: Chart, mark: Mark) -> set[str]:
    statuses = {run["status"] for run in mark.cell.failures}
    return statuses.union(caveats.flags(mark.cell, chart.measure))


def _notes(chart: Chart) -> list[str]:
    cells = [mark.cell for mark in chart.marks]
    notes = []
    if counts := sorted({len(cell.ok) for cell in cells if cell.ok}):
        runs = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
        merged = chart.measure.quantile or chart.figure.kind == "cdf"
        summary = f"Merged from {runs} run" if merged else f"Median of {runs} run"
        intervals = "" if chart.figure.kind == "cdf" or counts == [1] else ", with 95% intervals"
        notes.append(f"{summary}{'s' * (counts != [1])}{intervals}.")
    if doubts := {doubt for m in chart.marks if not m.missing for doubt in _doubts(chart, m)}:
        notes.append(f"○ Flagged: {', '.join(sorted(doubts))}.")
    if missing := [mark for mark in chart.marks if mark.missing]:
        causes = {cause for mark in missing for cause in _causes(mark)}
        notes.append(f"× Missing: {', '.join(sorted(causes))}.")
    return [" ".join(notes + caveats.warnings(cells) + caveats.one_node_warning(cells))]


def _causes(mark: Mark) -> set[str]:
    if mark.cell.ok:
        return {"no value"}
    return {run["status"] for run in mark.cell.failures} or {"not run"}


def _draw_lines(axes: Axes, chart: Chart, panel: Panel, looks: dict[str, Look]) -> None:
    x_of = _lay_out_x(axes, chart, panel)
    size = _lay_out_y(axes, chart, panel)
    for name, look in looks.items():
        marks = sorted((m for m in panel.marks if m.series == name), key=lambda m: x_of[str(m.x)])
        xs = [x_of[str(mark.x)] for mark in marks]
        ys = [mark.estimate.value / size if mark.estimate else math.nan for mark in marks]
        axes.plot(xs, ys, **look.line)
        for x, mark in zip(xs, marks, strict=True):
            _annotate(axes, chart, mark, x, size, look.colour)
    if chart.figure.overlay:
        # Theory runs off to infinity, and the measurements are what the figure is about.
        axes.set_ylim(top=axes.get_ylim()[1], auto=None)
    for reference, dashes in zip(panel.references, _REFERENCE_DASHES, strict=False):
        ys = [y / size for y in reference.y]
        axes.plot(reference.x, ys, color="0.45", lw=0.7, dashes=dashes, zorder=1)
    if axes.get_yscale() == "linear":
        axes.set_ylim(bottom=min([0, *_values(panel)]) / size)


def _draw_bars(
    axes: Axes, chart: Chart, panel: Panel, looks: dict[str, Look], inches: float
) -> None:
    size = _lay_out_y(axes, chart, panel)
    groups = list(dict.fromkeys(mark.x for mark in panel.marks))
    names = list(dict.fromkeys(mark.series for mark in panel.marks))
    step = 0.84 / len(names)
    ratios = chart.figure.kind == "ratios"
    # The baseline is the line at 1. Its ring or cross goes to the left of each group.
    baseline = names[0] if ratios else None
    middle = len(names) / 2 if ratios else (len(names) - 1) / 2
    offsets = {name: (place - middle) * step for place, name in enumerate(names)}
    # A logarithmic axis has no zero to start from, and a ratio's natural origin is 1.
    floor = 1 if ratios and axes.get_yscale() == "log" else 0
    labelled = ratios and (inches - 0.6) / len(groups) * step >= _LABEL_WIDTH
    for mark in panel.marks:
        look = looks[mark.series]
        x = groups.index(mark.x) + offsets[mark.series]
        if mark.estimate and mark.series != baseline:
            y = mark.estimate.value / size
            axes.bar(x, y - floor, step, floor, **look.bar)
            if labelled:
                top = (x, max(mark.estimate.high, floor))
                text = f"{y:.0f}" if y >= 9.95 else f"{y:.1f}" if y >= 0.1 else f"{y:.1g}"
                axes.annotate(text, top, (0, 3), textcoords="offset points", ha="center")
        _annotate(axes, chart, mark, x, size, "black")
    if baseline is not None:
        axes.axhline(1, color=looks[baseline].colour, zorder=0.9)
        axes.use_sticky_edges = not floor
        axes.margins(y=0.1)
    labels = [show_label(group) for group in groups]
    if max(map(len, labels)) * len(labels) > _room(inches):
        axes.set_xticks(range(len(groups)), labels, rotation=30, ha="right")
    else:
        axes.set_xticks(range(len(groups)), labels)
    if chart.figure.x is None and not ratios and max(map(len, names)) * len(names) <= _room(inches):
        axes.set_xticks([*offsets.values()], names)
    axes.set_xlim(-0.5, len(groups) - 0.5)
    axes.set_xlabel(_x_label(chart))
    axes.tick_params(axis="x", length=0)


def _room(inches: float) -> float:
    """The characters that fit under a panel of this width."""
    return (inches - 0.6) * _CHARACTERS_PER_INCH


def _draw_tails(axes: Axes, chart: Chart, panel: Panel, looks: dict[str, Look]) -> None:
    middles = [mark.curve[0][len(mark.curve[0]) // 2] for mark in panel.marks if mark.curve]
    unit, size = unit_for("_ns", min(middles, default=1))
    for place, mark in enumerate(panel.marks):
        look = looks[mark.series]
        if mark.curve is None:
            corner = (0.05 * (place + 1), 0)
            axes.plot(*corner, "x", color=look.colour, transform=axes.transAxes, clip_on=False)
            continue
        xs, ys = mark.curve[0] / size, mark.curve[1]
        axes.plot(xs, ys, drawstyle="steps-pre", markevery=max(1, len(xs) // 6), **look.line)
        if _doubts(chart, mark):
            _ring(axes, xs[-1], ys[-1])
    if middles and chart.figure.log_x is not False:
        _make_logarithmic(axes, axes.xaxis)
    if middles and chart.figure.log_y is not False:
        _make_logarithmic(axes, axes.yaxis)
    axes.set_xlabel(f"{chart.measure.label} ({unit})")
    axes.set_ylabel(panel.y_label)


def _annotate(axes: Axes, chart: Chart, mark: Mark, x: float, size: float, colour: str) -> None:
    """The interval, and a ring if there is a doubt; or the cross of a missing point."""
    if mark.estimate is None:
        axes.plot(
            x, 0, "x", color=colour, ms=5, transform=axes.get_xaxis_transform(), clip_on=False
        )
        return
    axes.vlines(x, mark.estimate.low / size, mark.estimate.high / size, colour, lw=0.8, zorder=3)
    if _doubts(chart, mark):
        _ring(axes, x, mark.estimate.value / size)


def _ring(axes: Axes, x: float, y: float) -> None:
    axes.plot(x, y, "o", ms=7.5, mfc="none", mec="black", mew=0.6, zorder=4, clip_on=False)


def _lay_out_x(axes: Axes, chart: Chart, panel: Panel) -> dict[str, float]:
    """Returns where each label lies."""
    labels = list(dict.fromkeys(mark.x for mark in panel.marks))
    numbers, suffix = positions(labels) or ([], "")
    if not numbers:
        axes.set_xticks(range(len(labels)), map(show_label, labels))
        axes.set_xlabel(_x_label(chart))
        return {str(label): place for place, label in enumerate(labels)}
    unit, size = unit_for(suffix, min((number for number in numbers if number), default=0))
    xs = [number / size for number in numbers]
    logarithmic = _is_logarithmic(chart.figure.log_x, xs)
    if logarithmic:
        _make_logarithmic(axes, axes.xaxis)
    along = sorted(math.log(x) if logarithmic else x for x in xs)
    if all(b - a > (along[-1] - along[0]) / 12 for a, b in pairwise(along)):
        axes.set_xticks(xs, [_tick(x) for x in xs])
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(_x_label(chart) + (f" ({unit})" if unit else ""))
    return dict(zip(map(str, labels), xs, strict=True))


def _x_label(chart: Chart) -> str:
    axis = chart.figure.x or ""
    return {"procs": "number of Ps", "workload.load": "load (share of all Ps)"}.get(axis, axis)


def _lay_out_y(axes: Axes, chart: Chart, panel: Panel) -> float:
    """Returns the size of the axis's unit."""
    kind, values, asked = chart.figure.kind, _values(panel), chart.figure.log_y
    if kind == "scaling" and values:
        values += panel.references[0].y
    # The length of a bar means nothing on a logarithmic axis, so only a study can ask for that.
    logarithmic = _is_logarithmic(asked or False if kind == "bars" else asked, values)
    if logarithmic:
        _make_logarithmic(axes, axes.yaxis)
    else:
        # The default ticks change with the panel's height, after their room has been measured.
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    suffix = chart.measure.unit_suffix if kind in ("lines", "bars") else ""
    unit, size = unit_for(suffix, (min if logarithmic else max)(values, default=0))
    axes.set_ylabel("\n".join(_wrap([panel.y_label + (f" ({unit})" if unit else "")], 1.9)))
    return size


def _values(panel: Panel) -> list[float]:
    return [mark.estimate.value for mark in panel.marks if mark.estimate]


def _is_logarithmic(asked: bool | None, values: Sequence[float]) -> bool:
    """Never with a zero, which such an axis would hide."""
    if not values or min(values) <= 0:
        return False
    return max(values) / min(values) > _LOG_SPAN if asked is None else asked


def _make_logarithmic(axes: Axes, axis: Axis) -> None:
    (axes.set_xscale if axis is axes.xaxis else axes.set_yscale)("log")
    axis.set_major_locator(_DecadeLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    axis.set_minor_formatter(NullFormatter())


class _DecadeLocator(LogLocator):
    """Powers of ten, with 2 and 5 between them where there would be too few."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        return LogLocator(subs=(1, 2, 5) if vmax < 500 * vmin else (1,)).tick_values(vmin, vmax)


def _tick(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.6g}"

"""Arranges panels at their printed size. From the top: title, origin, legend, panels and notes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ..measures import caveats
from ..records import grouping
from ..values import Json
from .chart import Chart
from .drawing import text
from .drawing.panel import MARGIN_BELOW, MARGIN_LEFT, Frame, Panel, place_name
from .drawing.style import COLUMN_WIDTH, LINE_HEIGHT, PAGE_WIDTH
from .notes import notes

# In inches.
_PANELS_HEIGHT = 7.5
_EDGE = 0.03
_LEGEND_HANDLE = 0.39


@dataclass(frozen=True)
class Page:
    whole: Chart
    # The places of its panels among those of the whole.
    span: range
    columns: int

    @property
    def chart(self) -> Chart:
        return replace(self.whole, panels=self.whole.panels[self.span.start : self.span.stop])


def pages(chart: Chart) -> Iterator[Page]:
    """As many rows of panels on each as a sheet of paper holds."""
    columns = _columns(chart)
    first, used = 0, 0.0
    for start in range(0, len(chart.panels), columns):
        row = chart.panels[start : start + columns]
        height = max(panel.height(_width(row, columns) / columns) for panel in row)
        if used and used + height > _PANELS_HEIGHT:
            yield Page(chart, range(first, start), columns)
            first, used = start, 0
        used += height
    yield Page(chart, range(first, len(chart.panels)), columns)


def compose(page: Page) -> Figure:
    """Call it within `style.applied()`."""
    chart, columns, looks = page.chart, page.columns, page.whole.looks()
    panels, width = chart.panels, _width(chart.panels, columns)
    inches, room = width / columns, width - 2 * _EDGE
    titles = [text.wrap(_panel_title(chart, panel), inches - MARGIN_LEFT) for panel in panels]
    needs = [
        panel.height(inches) + text.line_count(title) * LINE_HEIGHT
        for panel, title in zip(panels, titles, strict=True)
    ]
    heights = [max(needs[start : start + columns]) for start in range(0, len(needs), columns)]

    title, origin = text.wrap(chart.title, room, bold=True), text.wrap(_origin(chart), room)
    legend = {name: key for panel in panels for name, key in panel.legend(looks).items()}
    legend = {text.wrap(name, room - _LEGEND_HANDLE): key for name, key in legend.items()}
    legend_columns, legend_lines = _legend_shape([*legend], room)
    below = text.wrap(f"{notes(chart)} {_share_of_panels(page)}", room)
    top = _EDGE + (text.line_count(title) + text.line_count(origin)) * LINE_HEIGHT
    legend_height = legend_lines * (LINE_HEIGHT + 0.015) + 0.03 * bool(legend)
    bottom = _EDGE + text.line_count(below) * LINE_HEIGHT
    height = top + legend_height + sum(heights) + bottom

    layout = ConstrainedLayoutEngine(rect=(0, bottom / height, 1, sum(heights) / height))
    figure = Figure((width, height), layout=layout)
    place: Json = {"transform": figure.dpi_scale_trans, "linespacing": 1.25, "va": "top"}
    figure.text(width / 2, height - _EDGE, title, ha="center", weight="bold", **place)
    under_title = height - _EDGE - text.line_count(title) * LINE_HEIGHT
    figure.text(width / 2, under_title, origin, ha="center", **place)
    figure.text(_EDGE, bottom - 0.01, below, color="0.3", **place)
    if legend:
        _add_legend(figure, legend, legend_columns, 1 - (top + 0.03) / height)

    grid = figure.add_gridspec(len(heights), columns, height_ratios=_without_margins(heights))
    frames = []
    for number, (panel, name) in enumerate(zip(panels, titles, strict=True)):
        axes = figure.add_subplot(grid[divmod(number, columns)], title=name)
        values = [value for peer in _peers(chart, panel) for value in peer.values()]
        frames.append(Frame(axes, inches, looks, values))
        panel.draw(frames[-1])
    _share_limits(chart, frames)

    # Laid out once, so that all formats agree and what `finish` measures stays true.
    layout.execute(figure)
    figure.set_layout_engine(None)
    for panel, frame in zip(panels, frames, strict=True):
        panel.adjust_limits(frame)
    _share_limits(chart, frames)
    for panel, frame in zip(panels, frames, strict=True):
        text.thin_ticks(frame.axes)
        panel.finish(frame)
    return figure


def _columns(chart: Chart) -> int:
    count, measures = len(chart.panels), max(len(chart.figure.y), 1)
    if chart.figure.columns:
        return min(chart.figure.columns, count)
    if any(panel.wide for panel in chart.panels):
        return 1
    # A measure's panels share a row if they can.
    if measures > 1 and count // measures in (2, 3):
        return count // measures
    crowded = chart.figure.kind in ("heatmap", "split", "ablation", "pareto")
    return min(count, 2 if crowded or count == 4 else 3)


def _width(panels: Sequence[Panel], columns: int) -> float:
    return PAGE_WIDTH if columns > 1 or any(panel.wide for panel in panels) else COLUMN_WIDTH


def _without_margins(heights: Sequence[float]) -> list[float]:
    return [max(height - MARGIN_BELOW, 0.1) for height in heights]


def _origin(chart: Chart) -> str:
    """The line under the title: the machine, and the values that `where` fixes."""
    fixed = grouping.fixed_place(chart.figure)
    fixed = {axis: label for axis, label in fixed.items() if axis not in ("procs", "machine")}
    return "; ".join(
        filter(None, [caveats.origin(chart.cells, quick=chart.study.quick), place_name(fixed)])
    )


def _panel_title(chart: Chart, panel: Panel) -> str:
    def simulated(panels: Sequence[Panel]) -> bool:
        return all(mark.cell.resolved["simulated"] for each in panels for mark in each.marks)

    stands_out = simulated([panel]) and not simulated(chart.panels)
    return panel.title + (" (simulated)" if stands_out else "")


def _share_of_panels(page: Page) -> str:
    count = len(page.whole.panels)
    if len(page.span) == count:
        return ""
    return f"Panels {page.span.start + 1} to {page.span.stop} of {count:,}."


def _legend_shape(names: Sequence[str], room: float) -> tuple[int, int]:
    """The columns and the lines of the shortest legend that fits. It fills column by column."""
    for rows in range(1, len(names) + 1):
        columns = math.ceil(len(names) / rows)
        parts = np.array_split(np.array(names, dtype=object), columns)
        if (
            columns == 1
            or sum(max(map(text.width, p)) + _LEGEND_HANDLE for p in parts) <= room + 0.1
        ):
            return columns, max(sum(map(text.line_count, part)) for part in parts)
    return 1, 0


def _add_legend(figure: Figure, entries: dict[str, Artist], columns: int, top: float) -> None:
    keys, names = list(entries.values()), list(entries)
    figure.legend(keys, names, ncols=columns, loc="upper center", bbox_to_anchor=(0.5, top))


def _peers(chart: Chart, panel: Panel) -> list[Panel]:
    """The panels that have one scale with this, itself included."""
    shared = panel.shares_y if chart.figure.share_y is None else chart.figure.share_y
    return [each for each in chart.panels if each.measure == panel.measure] if shared else [panel]


def _share_limits(chart: Chart, frames: Sequence[Frame]) -> None:
    axes = {
        panel: frame.axes.xaxis if panel.y_axis == "x" else frame.axes.yaxis
        for panel, frame in zip(chart.panels, frames, strict=True)
        if panel.y_axis
    }
    for panel, axis in axes.items():
        if len(peers := _peers(chart, panel)) > 1:
            lows, highs = zip(*(axes[peer].get_view_interval() for peer in peers), strict=True)
            axis.axes.set(**{f"{panel.y_axis}lim": (min(lows), max(highs))})

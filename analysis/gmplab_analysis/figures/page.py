"""Arranges panels at their printed size. From the top: title, origin, legend, panels and notes."""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ..design.figure_specs import parse_length
from ..errors import BadInputError
from ..values import Json
from . import notes
from .chart import Chart
from .drawing import sizes, style, symbols, text
from .drawing.panel import SIMULATED, Frame, Panel
from .drawing.styled_figure import StyledFigure
from .legend import Legend

# In inches.
_EDGE = 0.03
_LEAST_PLOT = 0.3
# The least width of a panel among others, and of one with names or a colour bar beside it.
_NARROW_PANEL = 1.4
_CROWDED_PANEL = 2.2
# As a share of the width.
_BETWEEN_COLUMNS = 0.05


@dataclass(frozen=True)
class Page:
    whole: Chart
    # The places of its panels among those of the whole.
    span: range
    columns: int

    @property
    def chart(self) -> Chart:
        return replace(self.whole, panels=self.whole.panels[self.span.start : self.span.stop])

    @property
    def caption(self) -> tuple[str, str]:
        """Its lead and its notes. The readers of a paper need no advice on how to run again."""
        rest = f"{notes.notes(self.chart, advice=False)} {_share_of_panels(self)}"
        return notes.lead(self.chart), rest.strip()


def pages(chart: Chart) -> Iterator[Page]:
    """As many rows of panels on each as a sheet of paper or a slide holds."""
    columns = _columns(chart)
    first, used = 0, 0.0
    for start in range(0, len(chart.panels), columns):
        row = chart.panels[start : start + columns]
        height = max(panel.height(_width(chart, row, columns) / columns) for panel in row)
        if used and used + height > style.in_force().page_height:
            yield Page(chart, range(first, start), columns)
            first, used = start, 0
        used += height
    yield Page(chart, range(first, len(chart.panels)), columns)


def compose(page: Page) -> Figure:
    """Call it, and `pages`, within `style.applied()`."""
    chart, columns, looks = page.chart, page.columns, page.whole.looks()
    panels, width = chart.panels, _width(chart, chart.panels, columns)
    entries = {name: key for panel in panels for name, key in panel.legend(looks).items()}
    legend = Legend(entries, chart.figure.legend, width)
    title, origin, below = _words(page, width - 2 * _EDGE)
    line = sizes.line_height()
    top = _EDGE + (text.line_count(title) + text.line_count(origin)) * line + legend.room_at("top")
    notes_height = _EDGE + text.line_count(below) * line
    bottom = notes_height + legend.room_at("bottom")

    inches = (width - legend.room_at("right")) / columns
    titles = [text.wrap(each, inches - sizes.margin_left()) for each in _panel_titles(chart)]
    plots, rows_height = _plot_heights(chart, titles, inches, columns, top + bottom)
    height = top + rows_height + bottom

    rect = (0, bottom / height, inches * columns / width, rows_height / height)
    layout = ConstrainedLayoutEngine(rect=rect, wspace=_BETWEEN_COLUMNS)
    figure = StyledFigure((width, height), layout=layout)
    place: Json = {"transform": figure.dpi_scale_trans, "linespacing": 1.25, "va": "top"}
    figure.text(width / 2, height - _EDGE, title, ha="center", weight="bold", **place)
    under_title = height - _EDGE - text.line_count(title) * line
    figure.text(width / 2, under_title, origin, ha="center", **place)
    figure.text(_EDGE, notes_height - 0.01, below, color="0.3", **place)

    grid = figure.add_gridspec(len(plots), columns, height_ratios=plots)
    frames = []
    for number, (panel, name) in enumerate(zip(panels, titles, strict=True)):
        axes = figure.add_subplot(grid[divmod(number, columns)], title=name)
        values = [value for peer in _peers(chart, panel) for value in peer.values()]
        scales = page.whole.scales(panel, values)
        frames.append(Frame(axes, inches, plots[number // columns], looks, values, *scales))
        panel.draw(frames[-1])
    _set_limits(chart, frames)

    # Laid out once, so that all formats agree and what `finish` measures stays true.
    layout.execute(figure)
    figure.set_layout_engine(None)
    for panel, frame in zip(panels, frames, strict=True):
        panel.adjust_limits(frame)
    _set_limits(chart, frames)
    for panel, frame in zip(panels, frames, strict=True):
        text.thin_ticks(frame.axes)
        panel.finish(frame)
        symbols.drop_those_outside(frame.axes)
    legend.add_to(figure, bottom, height - top)
    return figure


def _words(page: Page, room: float) -> tuple[str, str, str]:
    """The title, the line under it and the notes, as far as the style has them in the picture."""
    chart, in_force = page.chart, style.in_force()
    if not in_force.captioned:
        below = text.wrap(f"{notes.notes(chart)} {_share_of_panels(page)}", room)
        return text.wrap(chart.title, room, bold=True), text.wrap(notes.origin(chart), room), below
    foot = [notes.origin(chart), notes.key_to_symbols(chart)] if in_force.shows_origin else []
    return "", "", text.wrap("; ".join(filter(None, foot)), room)


def _columns(chart: Chart) -> int:
    count, measures = len(chart.panels), max(len(chart.figure.y), 1)
    if chart.figure.columns:
        return min(chart.figure.columns, count)
    if any(panel.wide for panel in chart.panels):
        return 1
    crowded = chart.figure.kind in ("heatmap", "split", "ablation", "pareto")
    least = (_CROWDED_PANEL if crowded else _NARROW_PANEL) * sizes.text_scale()
    fitting = max(int((_asked_width(chart) or style.in_force().page_width) / least), 1)
    # A measure's panels share a row if they can.
    if measures > 1 and count // measures in (2, 3):
        return min(count // measures, fitting)
    return min(count, fitting, 2 if crowded or count == 4 else 3)


def _asked_width(chart: Chart) -> float | None:
    in_force = style.in_force()
    named = {"column": in_force.column_width, "page": in_force.page_width}
    return named.get(chart.figure.width) or parse_length(chart.figure.width)


def _width(chart: Chart, panels: Sequence[Panel], columns: int) -> float:
    in_force, wide = style.in_force(), columns > 1 or any(panel.wide for panel in panels)
    return _asked_width(chart) or (in_force.page_width if wide else in_force.column_width)


def _plot_heights(
    chart: Chart, titles: Sequence[str], inches: float, columns: int, others: float
) -> tuple[list[float], float]:
    """The height of each row's axes, and that of all rows with their titles and margins.

    `others` is the height that the rest of the figure takes.
    """
    if inches < sizes.margin_left() + _LEAST_PLOT:
        raise BadInputError(
            "width leaves the figure's panels no room; raise it, or use fewer columns"
        )
    plots, margins = [], 0.0
    for start in range(0, len(titles), columns):
        row = slice(start, start + columns)
        needed = max(panel.height(inches) for panel in chart.panels[row])
        plots.append(max(needed - sizes.margin_below(), 0.1))
        lines = max(map(text.line_count, titles[row]))
        margins += sizes.margin_below() + lines * sizes.line_height()
    if asked := parse_length(chart.figure.height):
        least = others + margins + _LEAST_PLOT * len(plots)
        if asked < least:
            raise BadInputError(
                f"height must be at least {least + 0.05:.1f} in, to hold the text in this style"
            )
        plots = [each * (asked - others - margins) / sum(plots) for each in plots]
    return plots, sum(plots) + margins


def _panel_titles(chart: Chart) -> Iterator[str]:
    """In a paper they have letters, by which its text can name them."""

    def simulated(panels: Sequence[Panel]) -> bool:
        return all(mark.cell.resolved["simulated"] for each in panels for mark in each.marks)

    letters = string.ascii_lowercase
    lettered = not style.in_force().shows_origin and 1 < len(chart.panels) <= len(letters)
    for place, panel in enumerate(chart.panels):
        title = panel.title + SIMULATED * (simulated([panel]) and not simulated(chart.panels))
        yield f"({letters[place]}) {title}" if lettered else title


def _share_of_panels(page: Page) -> str:
    count = len(page.whole.panels)
    if len(page.span) == count:
        return ""
    return f"Panels {page.span.start + 1} to {page.span.stop} of {count:,}."


def _peers(chart: Chart, panel: Panel) -> list[Panel]:
    """The panels that have one scale with this, itself included."""
    shared = panel.shares_y if chart.figure.share_y is None else chart.figure.share_y
    return [each for each in chart.panels if each.measure == panel.measure] if shared else [panel]


def _set_limits(chart: Chart, frames: Sequence[Frame]) -> None:
    """Gives peers the same limits, and then each axis those that the study asks for."""
    axes = {
        panel: frame.axes.xaxis if panel.y_axis == "x" else frame.axes.yaxis
        for panel, frame in zip(chart.panels, frames, strict=True)
        if panel.y_axis
    }
    for panel, axis in axes.items():
        if len(peers := _peers(chart, panel)) > 1:
            lows, highs = zip(*(axes[peer].get_view_interval() for peer in peers), strict=True)
            axis.axes.set(**{f"{panel.y_axis}lim": (min(lows), max(highs))})
    for panel, frame in zip(chart.panels, frames, strict=True):
        if panel in axes:
            frame.scale.impose_bounds(axes[panel])
        if frame.x_scale:
            frame.x_scale.impose_bounds(frame.axes.xaxis)

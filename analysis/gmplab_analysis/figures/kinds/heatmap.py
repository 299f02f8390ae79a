"""A measure over two axes, as a colour and a number. Each series has a panel."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LogNorm, Normalize
from matplotlib.ticker import NullLocator

from ...measures import caveats
from ...measures.formatting import brief, brief_ratio, explain_undecided
from ...measures.naming import axis_name
from ...records.results import Cell
from ...values import Json, Value
from ..drawing import sizes, symbols, text
from ..drawing.looks import Look, ink_on
from ..drawing.panel import Frame, Mark, Panel
from ..drawing.scale import Scale

# The least factor that gets the full colour, so that noise around 1 stays pale.
_LEAST_CONTRAST = 1.25
_COLUMNS_IN_A_COLUMN = 30
# More cells than this are embedded as a picture, which keeps the PDF small.
_MOST_VECTORS = 900


class Heatmap(Panel):
    shares_y = True

    def parts(self) -> Sequence[Self]:
        series = list(dict.fromkeys(mark.series for mark in self.marks))
        series = [name for name in series if not self.relative or name != self.baseline] or series
        parts = []
        for name in series:
            parts.append(part := copy(self))
            part.marks = [mark for mark in self.marks if mark.series == name]
            part.place = self.place | ({self.figure.series: name} if self.figure.series else {})
        return parts

    def row_of(self, mark: Mark) -> Value:
        assert self.figure.rows
        return mark.cell.axes[self.figure.rows]

    def name_of(self, mark: Mark) -> str:
        return f"{self.label_of(mark.x)} by {self.label_of(self.row_of(mark))}"

    def rows(self) -> Iterator[Json]:
        return (self.row(mark, row=self.row_of(mark)) for mark in self.marks)

    def method(self, panels: Sequence[Self]) -> str:
        readings = [mark.reading for panel in panels for mark in panel.marks]
        brackets = explain_undecided(readings, self.among, "in brackets") if self.relative else ""
        return caveats.method(readings, intervals=False) + brackets

    @property
    def wide(self) -> bool:
        return len(self._xs) > _COLUMNS_IN_A_COLUMN

    def height(self, inches: float) -> float:
        return min(max(sizes.plot_height(), len(self._ys) * 0.16), 3) + sizes.margin_below()

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        return {}

    @property
    def y_axis(self) -> None:
        return None

    def draw(self, frame: Frame) -> None:
        axes, scale, (norm, shades) = frame.axes, frame.scale, self._colours(frame)
        grid = np.full((len(self._ys), len(self._xs)), math.nan)
        for mark in self.marks:
            if found := mark.reading.estimate:
                grid[self._at(mark)[::-1]] = scale(found.value)
        edges = (np.arange(count + 1) - 0.5 for count in grid.shape[::-1])
        axes.pcolormesh(*edges, grid, norm=norm, cmap=shades, rasterized=grid.size > _MOST_VECTORS)
        missing = [self._at(mark) for mark in self.marks if mark.reading.missing]
        symbols.crosses(axes, missing, "black", axes.transData)
        for axis, labels in ((axes.xaxis, self._xs), (axes.yaxis, self._ys)):
            step = math.ceil(len(labels) / 30)
            names = [text.wrap(self.label_of(label), 0.8) for label in [*labels][::step]]
            axis.set_ticks(range(0, len(labels), step), names)
        if not text.fits_under([*map(self.label_of, self._xs)], self._room(frame) / len(self._xs)):
            axes.tick_params(axis="x", labelrotation=90)
        axes.tick_params(length=0)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.set_xlabel(text.wrap(self.x_label, self._room(frame)))
        axes.set_ylabel(text.wrap(axis_name(self.figure.rows or ""), frame.tall))
        key = axes.figure.colorbar(ScalarMappable(norm, shades), ax=axes, pad=0.02, aspect=25)
        key.outline.set_linewidth(0.4)
        scale.set_ticks(key.ax.yaxis, 5)
        key.ax.yaxis.set_minor_locator(NullLocator())
        key.set_label(text.wrap(scale.name(self.y_label), frame.tall))

    def finish(self, frame: Frame) -> None:
        """Numbers, if all of them fit. A dagger follows its number, or else stands alone."""
        axes, scale, (norm, shades) = frame.axes, frame.scale, self._colours(frame)
        width, height = np.divide(axes.bbox.size, (len(self._xs), len(self._ys))) / axes.figure.dpi
        found = [(mark, each) for mark in self.marks if (each := mark.reading.estimate)]
        colours = shades(norm(np.array([scale(each.value) for _, each in found]))) if found else ()
        cells = []
        for (mark, estimate), colour in zip(found, colours, strict=True):
            number = (
                brief_ratio(mark.reading, self.among)
                if self.relative
                else brief(scale(estimate.value))
            )
            cells.append(
                (mark, number + symbols.DAGGER * bool(mark.reading.doubts), ink_on(tuple(colour)))
            )
        narrow = all(text.width(number) <= width - 0.02 for _, number, _ in cells)
        if self.figure.numbers and narrow and height >= sizes.line_height() - 0.02:
            for mark, number, ink in cells:
                axes.text(*self._at(mark), number, color=ink, ha="center", va="center")
            return
        for shade in ("black", "white"):
            doubted = [self._at(m) for m, _, ink in cells if m.reading.doubts and ink == shade]
            symbols.daggers(axes, doubted, shade, marker_size=0)

    def y_scale(self, values: Sequence[float]) -> Scale:
        # Half and double are equally far from a baseline.
        asked = self.figure.log_y
        return Scale.of(self.unit, values, True if self.relative and asked is None else asked)

    def _colours(self, frame: Frame) -> tuple[Normalize, Colormap]:
        scale = frame.scale
        low, high = scale(min(frame.values, default=0)), scale(max(frame.values, default=1))
        if self.relative and scale.logarithmic:
            high = max(high, 1 / low, _LEAST_CONTRAST)
            low = 1 / high
        elif self.relative:
            reach = max(high - 1, 1 - low, _LEAST_CONTRAST - 1)
            low, high = 1 - reach, 1 + reach
        elif low == high:
            low, high = sorted((low / 2, 2 * high or 1))
        norm = (LogNorm if scale.logarithmic else Normalize)(low, high)
        return norm, colormaps["RdBu_r" if self.relative else "viridis"]

    def _room(self, frame: Frame) -> float:
        """The width in inches that is left for the cells beside the colour bar."""
        return frame.inches - 2 * sizes.margin_left() - 0.2

    def _at(self, mark: Mark) -> tuple[int, int]:
        return self._xs[mark.x], self._ys[self.row_of(mark)]

    @cached_property
    def _xs(self) -> dict[Value, int]:
        return self._in_order(self.figure.x, {self.x_of(cell): cell for cell in self.cells})

    @cached_property
    def _ys(self) -> dict[Value, int]:
        axis = self.figure.rows or ""
        return self._in_order(axis, {cell.axes[axis]: cell for cell in self.cells})

    def _in_order(self, axis: str | None, cells: Mapping[Value, Cell]) -> dict[Value, int]:
        """As the study lists them. Exclusions can make the points come in another order."""
        assert axis
        listed = {label: place for place, label in enumerate(self.study.labels(axis))}
        ordered = sorted(cells, key=lambda x: (self.rank(x), listed[cells[x].axes[axis]]))
        return {label: place for place, label in enumerate(ordered)}

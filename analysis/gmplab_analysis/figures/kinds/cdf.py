"""The tail of a distribution: the share of all samples at or above each value."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from ... import statistics
from ...design.axes import Design
from ...errors import BadInputError, unknown
from ...measures import caveats
from ...measures.measure import Measure, histograms
from ...measures.readings import Reading, doubts, why_missing
from ...measures.validity import objections
from ...records.results import Cell
from ...statistics import Floats
from ...values import Json
from ..drawing import sizes, symbols
from ..drawing.panel import Frame, Panel
from ..drawing.scale import Scale

_MARKERS = 6


class Cdf(Panel):
    @classmethod
    def choose_measure(cls, study: Design, asked: str | None, cells: Sequence[Cell]) -> Measure:
        """Here `y` names a histogram, and not a metric."""
        runs = [run for cell in cells for run in cell.ok]
        known = sorted({name for run in runs for name in run.get("histograms", {})})
        if runs and (asked or "latency") not in known:
            raise BadInputError(unknown("histogram", asked or "latency", known))
        return Measure(asked or "latency")

    def read(self, cell: Cell) -> Reading:
        measured = histograms(cell.ok, self.measure.name)
        reading = Reading(None, doubts(cell, self.measure), "" if measured else why_missing(cell))
        tail = Measure(f"{self.measure.name}_p99_ns")
        return reading.with_objections(objections(tail, cell, self.series_beside(cell)))

    @cached_property
    def curves(self) -> dict[str, tuple[Floats, Floats]]:
        return {
            mark.series: statistics.survival(histograms(mark.cell.ok, self.measure.name))
            for mark in self.marks
            if not mark.reading.missing
        }

    def values(self) -> list[float]:
        return [float(share) for _, shares in self.curves.values() for share in shares[[0, -1]]]

    @property
    def quantity(self) -> str:
        return f"share of {self.measure} at or above x ns"

    def rows(self) -> Iterator[Json]:
        for mark in self.marks:
            row = self.row(mark)
            if mark.reading.missing:
                yield row
            else:
                points = np.transpose(self.curves[mark.series]).tolist()
                yield from (row | {"x": x, "y": y} for x, y in points)

    def method(self, panels: Sequence[Self]) -> str:
        counts = [len(cell.ok) for panel in panels for cell in panel.cells if cell.ok]
        return f"Merged from {caveats.show_runs(counts)}." if counts else ""

    @property
    def x_unit(self) -> str:
        return "_ns"

    def x_scale(self) -> Scale:
        # A sample of zero lies left of a logarithmic axis, and the curve then starts below 1.
        middles = [max(xs[len(xs) // 2], 1) for xs, _ in self.curves.values()]
        return Scale.of(self.x_unit, middles, self.figure.log_x is not False, self.x_bounds)

    def y_scale(self, values: Sequence[float]) -> Scale:
        return Scale.of("", values, self.figure.log_y is not False, self.y_bounds)

    def draw(self, frame: Frame) -> None:
        axes, figure, x_scale = frame.axes, self.figure, frame.x_scale
        assert x_scale
        room = frame.inches - sizes.margin_left()
        x_scale.apply(axes.xaxis, figure.x_label or self.measure.label, room)
        frame.scale.apply(axes.yaxis, figure.y_label or "share at or above", frame.tall + 0.1)
        for place, mark in enumerate(m for m in self.marks if not m.reading.missing):
            xs, ys = self.curves[mark.series]
            xs = xs / x_scale.size
            # Markers are spread along the curve as it is drawn, and staggered between series.
            every = (place / len(self.curves) / _MARKERS, 1 / _MARKERS) if len(xs) > 1 else 1
            look = frame.looks[mark.series]
            axes.plot(xs, ys, **look.line(marker="", drawstyle="steps-pre"))
            axes.plot(xs, ys, **look.points(markevery=every))
            if mark.reading.doubts:
                # At the last point that the study's limits leave in the picture.
                points = [
                    (x, y) for x, y in zip(xs, ys, strict=True) if self._shows(x * x_scale.size, y)
                ]
                symbols.daggers(axes, points[-1:], look.colour)
        missing = [frame.looks[m.series].colour for m in self.marks if m.reading.missing]
        symbols.crosses_in_corner(axes, missing)

    def _shows(self, x: float, y: float) -> bool:
        return self.x_bounds.holds(x) and self.y_bounds.holds(y)

"""A measure against what it costs, with the front of the points that none beats on both."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from matplotlib.transforms import Bbox

from ...measures import caveats
from ...measures.measure import Measure
from ...measures.naming import short_axis_name
from ...measures.readings import Reading, read
from ...records.results import Cell
from ...statistics import Estimate
from ...values import Json
from ..drawing import sizes, symbols, text
from ..drawing.panel import Frame, Mark, Panel
from ..drawing.scale import Scale

_FRONT = "Pareto front"
_MOST_LABELS = 60


def front(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """From left to right, those for which no other is as low on both and lower on one."""
    kept: list[tuple[float, float]] = []
    for point in sorted(set(points)):
        if not kept or point[1] < kept[-1][1]:
            kept.append(point)
    return kept


class Pareto(Panel):
    @cached_property
    def cost(self) -> Measure:
        return self.choose_measure(self.study, self.figure.cost, self.cells)

    def read(self, cell: Cell) -> Reading:
        own, cost = read(cell, self.measure, self.series_beside(cell)), read(cell, self.cost)
        missing = own.missing or cost.missing
        both = Reading(None if missing else own.estimate, own.doubts | cost.doubts, missing)
        return both.with_objections(own.objections | cost.objections)

    @cached_property
    def points(self) -> list[tuple[Mark, Estimate, Estimate]]:
        """Each with its cost and its measure."""
        found = ((m, self.cost.estimate(m.cell), m.reading.estimate) for m in self.marks)
        return [(mark, cost, value) for mark, cost, value in found if cost and value]

    @cached_property
    def front(self) -> list[tuple[float, float]]:
        """The Pareto front. Being on it is a verdict, so points with objections are left out."""
        across, up = (-1 if each.more_is_better else 1 for each in (self.cost, self.measure))
        losses = [
            (across * cost.value, up * value.value)
            for mark, cost, value in self.points
            if not mark.reading.objections
        ]
        return [(across * x, up * y) for x, y in front(losses)]

    def rows(self) -> Iterator[Json]:
        best = set(self.front)
        for mark in self.marks:
            cost, value = read(mark.cell, self.cost), mark.reading.estimate
            on_front = value and cost.estimate and (cost.estimate.value, value.value) in best
            columns = cost.columns("cost", "cost_")
            yield self.row(mark, **columns, cost_quantity=str(self.cost), on_front=on_front)

    def method(self, panels: Sequence[Self]) -> str:
        readings = (mark.reading for panel in panels for mark in panel.marks)
        labels = f" The labels give {short_axis_name(self.figure.x)}." if self.figure.x else ""
        return caveats.method(readings, intervals=True) + labels

    def references(self) -> list[str]:
        return [*super().references(), _FRONT]

    def reference_style(self, name: str) -> Json:
        band = {"color": "0.8", "lw": 3.5, "zorder": 1, "solid_joinstyle": "miter"}
        # A front can be a single point.
        band |= {"marker": "o", "ms": 8}
        return band if name == _FRONT else super().reference_style(name)

    def draw(self, frame: Frame) -> None:
        axes, x_scale, y_scale = frame.axes, frame.x_scale, frame.scale
        assert x_scale
        x_scale.apply(
            axes.xaxis, self.figure.x_label or self.cost.label, frame.inches - sizes.margin_left()
        )
        y_scale.apply(axes.yaxis, self.y_label, frame.tall + 0.1)
        for name in dict.fromkeys(mark.series for mark, _, _ in self.points):
            look, own = frame.looks[name], [each for each in self.points if each[0].series == name]
            xs = [x_scale(cost.value) for _, cost, _ in own]
            ys = [y_scale(value.value) for _, _, value in own]
            axes.plot(xs, ys, **look.line(lw=0.7))
            spans = [
                (x_scale(c.low), x_scale(c.high), y_scale(v.low), y_scale(v.high))
                for _, c, v in own
            ]
            lefts, rights, lows, highs = zip(*spans, strict=True)
            axes.hlines(ys, lefts, rights, look.colour, lw=0.8)
            axes.vlines(xs, lows, highs, look.colour, lw=0.8)
            doubted = [at for (m, _, _), *at in zip(own, xs, ys, strict=True) if m.reading.doubts]
            symbols.daggers(axes, [(x, y) for x, y in doubted], look.colour, look.marker_size)
        steps = [x_scale(x) for x, _ in self.front], [y_scale(y) for _, y in self.front]
        axes.plot(*steps, drawstyle="steps-post", **self.reference_style(_FRONT))
        for name, level in self.levels.items():
            axes.axhline(y_scale(level), **self.reference_style(name))
        missing = [frame.looks[m.series].colour for m in self.marks if m.reading.missing]
        symbols.crosses_in_corner(axes, missing)
        axes.margins(0.12)

    def finish(self, frame: Frame) -> None:
        """Labels the points that have room for it, those on the front first."""
        if not self.figure.x:
            return
        axes, x_scale, y_scale = frame.axes, frame.x_scale, frame.scale
        assert x_scale
        best = set(self.front)
        points = sorted(self.points, key=lambda each: (each[1].value, each[2].value) not in best)
        places = [(x_scale(cost.value), y_scale(value.value)) for _, cost, value in points]
        radius = 3 * axes.figure.dpi / 72
        taken = [Bbox([at, at]).padded(radius) for at in map(axes.transData.transform, places)]
        for (mark, _, _), at in list(zip(points, places, strict=True))[:_MOST_LABELS]:
            name, colour = self.label_of(mark.x), frame.looks[mark.series].colour
            label = axes.annotate(name, at, (0, 0), textcoords="offset points", color=colour)
            label.set(ha="center", va="center")
            across, up = 36 * text.width(name) + 4.5, 8.5 * sizes.text_scale()
            turns = (1, 0, 2, 7, 5, 6, 3, 4)
            around = [
                (round(math.cos(t * math.pi / 4)), round(math.sin(t * math.pi / 4))) for t in turns
            ]
            text.place_clear(label, [(x * across, y * up) for x, y in around], axes.bbox, taken)

    @property
    def x_unit(self) -> str:
        return self.cost.unit

    def x_number(self, mark: Mark) -> float | None:
        return found.value if (found := self.cost.estimate(mark.cell)) else None

    def x_scale(self) -> Scale:
        costs = [cost.value for _, cost, _ in self.points]
        return Scale.of(self.x_unit, costs, self.figure.log_x, self.x_bounds)

"""A measure against an axis, with a line for each series."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from ...errors import BadInputError
from ...measures.measure import Measure, show_unit
from ...records.grouping import positions
from ...values import Json, Value
from ..drawing import overlay, sizes, symbols, text
from ..drawing.looks import Look
from ..drawing.panel import Frame, Mark, Panel
from ..drawing.scale import Scale, tick

_MOST_MARKERS = 25
# Two markers hide each other if they are nearer than this share of the axis.
_NEAR = 0.025
_INTERVALS = "intervals"
# In points.
_SHORTEST_CAPPED = 7


class Lines(Panel):
    @cached_property
    def theory(self) -> dict[str, overlay.Curve]:
        """The curves from theory that the measurements are compared with, by name."""
        if not self.figure.overlay:
            return {}
        if overlay.has_closed_form(self.measure):
            return overlay.closed_forms(self.figure.overlay, self.cells, self.measure)
        if any(overlay.has_closed_form(Measure.parse(each)) for each in self.figure.y):
            return {}
        raise BadInputError("a queueing overlay needs a mean or a quantile of latency as y")

    def in_theory(self, x: float) -> bool:
        return 0 < x < 1

    def references(self) -> list[str]:
        return [*super().references(), *self.theory]

    def rows(self) -> Iterator[Json]:
        yield from super().rows()
        place = {f"axes.{axis}": label for axis, label in self.place.items()}
        for name, curve in self.theory.items():
            for x in filter(self.in_theory, self._numbers):
                quantity = f"{self.quantity}, in theory"
                yield place | {"series": name, "x": x, "y": curve(x), "quantity": quantity}

    def legend(self, looks: Mapping[str, Look]) -> dict[str, Artist]:
        entries = super().legend(looks)
        if self.relative and (name := self.label_of(self.baseline)) in entries:
            entries[name] = Line2D([], [], color=looks[self.baseline].colour)
        return entries

    @property
    def x_unit(self) -> str | None:
        return found[1] if (found := positions(self._labels)) else None

    def x_number(self, mark: Mark) -> float | None:
        return self._numbers[self._labels.index(mark.x)] if self._numbers else None

    def x_scale(self) -> Scale | None:
        if self.x_unit is None:
            return None
        least = min((number for number in self._numbers if number), default=0)
        unit, size = show_unit(self.x_unit, least)
        scale = Scale.of(self.x_unit, self._numbers, self.log_x, self.x_bounds)
        return replace(scale, unit=unit, size=size)

    def coinciding(self) -> Iterator[tuple[str, str]]:
        """Those that meet at a third of their points or more, and at more than one."""
        values = self.values()
        logarithmic = self.y_scale(values).logarithmic
        height: Callable[[float], float] = math.log if logarithmic else float
        ends = [
            *map(height, filter(None, self.y_bounds.shown(values))),
            *[0] * (not logarithmic and not self.relative),
        ]
        near = _NEAR * (max(ends, default=0) - min(ends, default=0))
        lines: dict[str, dict[Value, float]] = {}
        for mark in self.marks:
            found, is_rule = mark.reading.estimate, self.relative and mark.series == self.baseline
            if found and not is_rule and not self.beyond_limits(mark):
                lines.setdefault(mark.series, {})[mark.x] = height(found.value)
        for (one, these), (other, those) in combinations(lines.items(), 2):
            shared = these.keys() & those.keys()
            if sum(abs(these[x] - those[x]) <= near for x in shared) >= max(len(shared) / 3, 2):
                yield one, other

    def draw(self, frame: Frame) -> None:
        axes, scale = frame.axes, frame.scale
        scale.apply(axes.yaxis, self.y_label, frame.tall + 0.1)
        x_of = self._lay_out_x(frame)
        series: dict[str, list[Mark]] = {}
        for mark in sorted(self.marks, key=lambda mark: x_of[mark.x]):
            series.setdefault(mark.series, []).append(mark)
        row = 0
        for name in dict.fromkeys(mark.series for mark in self.marks):
            marks, look = series[name], frame.looks[name]
            if self.relative and name == self.baseline:
                axes.axhline(1, color=look.colour, zorder=1.8)
            else:
                self._draw_series(frame, [(x_of[mark.x], mark) for mark in marks], scale, look)
            if missing := [x_of[mark.x] for mark in marks if mark.reading.missing]:
                symbols.crosses_on_x_axis(axes, missing, look.colour, row)
                row += 1
        for name, level in self.levels.items():
            axes.axhline(scale(level), **self.reference_style(name))
            axes.update_datalim([(1, scale(level))], updatex=False)
        self._draw_theory(frame, scale)
        if not scale.logarithmic and not self.relative:
            axes.update_datalim([(1, 0)], updatex=False)
            axes.autoscale_view()
            if min(frame.values, default=0) >= 0:
                axes.set_ylim(bottom=0)

    def _draw_series(
        self, frame: Frame, marks: list[tuple[float, Mark]], scale: Scale, look: Look
    ) -> None:
        # A missing point breaks its line.
        found = [(x, mark.reading.estimate) for x, mark in marks]
        ys = [scale(each.value) if each else math.nan for _, each in found]
        every = math.ceil(len(marks) / _MOST_MARKERS) if all(each for _, each in found) else 1
        frame.axes.plot([x for x, _ in found], ys, **look.line(markevery=every))
        if spans := [(x, scale(each.low), scale(each.high)) for x, each in found if each]:
            xs, lows, highs = zip(*spans, strict=True)
            if every > 1:
                # So many error bars would hide the other series.
                frame.axes.fill_between(xs, lows, highs, color=look.colour, alpha=0.2, lw=0)
            else:
                frame.axes.vlines(xs, lows, highs, look.colour, lw=0.7, zorder=3, gid=_INTERVALS)
        doubted = [(x, y) for (x, m), y in zip(marks, ys, strict=True) if m.reading.doubts]
        doubted = [(x, y) for x, y in doubted if not math.isnan(y)]
        symbols.daggers(frame.axes, doubted, look.colour, look.marker_size)
        for x, each in found:
            if each and not self.y_bounds.holds(each.value):
                above = self.y_bounds.high is not None and each.value > self.y_bounds.high
                symbols.arrow_at_edge(frame.axes, x, look.colour, above=above)

    def finish(self, frame: Frame) -> None:
        """Caps the intervals that reach past their markers, so that overlapping ones have ends."""
        axes = frame.axes
        for intervals in [each for each in axes.collections if each.get_gid() == _INTERVALS]:
            assert isinstance(intervals, LineCollection)
            spans = np.array(intervals.get_segments())
            pixels = axes.transData.transform(spans.reshape(-1, 2))[:, 1].reshape(-1, 2)
            long = np.ptp(pixels, axis=1) > _SHORTEST_CAPPED * axes.figure.dpi / 72
            caps: Json = {"marker": "_", "s": 10, "lw": 0.7, "color": intervals.get_color()[0]}
            axes.set_autoscale_on(False)
            axes.scatter(*spans[long].reshape(-1, 2).T, zorder=3, **caps)

    def _draw_theory(self, frame: Frame, scale: Scale) -> None:
        """Draws the theory's curves. They go to infinity, so the runs set the axis's top."""
        if not self.theory:
            return
        xs = np.union1d(np.linspace(min(self._numbers), max(self._numbers), 60), self._numbers)
        xs = xs[[self.in_theory(x) for x in xs]]
        top = max(frame.values, default=math.inf)
        for name, curve in self.theory.items():
            ys = np.array([scale(curve(x)) for x in xs])
            frame.axes.add_artist(Line2D(xs, ys, **self.reference_style(name)))
            frame.axes.update_datalim(np.transpose([xs, ys])[ys <= scale(top)])
        frame.axes.autoscale_view()

    @cached_property
    def _labels(self) -> list[Value]:
        return sorted(dict.fromkeys(mark.x for mark in self.marks), key=self.rank)

    @cached_property
    def _numbers(self) -> list[float]:
        return (positions(self._labels) or ([], ""))[0]

    def _lay_out_x(self, frame: Frame) -> dict[Value, float]:
        """Returns where each label lies."""
        axes, labels, room = frame.axes, self._labels, frame.inches - sizes.margin_left()
        if not (scale := frame.x_scale):
            text.name_ticks(axes, [*map(self.label_of, labels)], room / len(labels) - text.GAP)
            axes.set_xlim(-0.5, len(labels) - 0.5)
            axes.set_xlabel(text.wrap(self.x_label, room))
            return {label: place for place, label in enumerate(labels)}
        scale.apply(axes.xaxis, self.x_label, room)
        xs = [*map(scale, self._numbers)]
        along = sorted(math.log(x) if scale.logarithmic else x for x in xs)
        names = [tick(x, max(xs)) for x in xs[:_MOST_MARKERS]]
        needed = (max(map(text.width, names)) + text.GAP) / (0.85 * room)
        if all(
            after - before > needed * (along[-1] - along[0]) for before, after in pairwise(along)
        ):
            axes.set_xticks(xs, names)
            axes.xaxis.set_minor_locator(NullLocator())
        return dict(zip(labels, xs, strict=True))

    @property
    def log_x(self) -> bool | None:
        # A load lies between 0 and 1, and what happens near 1 matters most.
        return self.figure.log_x or False if self.figure.x == "workload.load" else self.figure.log_x
